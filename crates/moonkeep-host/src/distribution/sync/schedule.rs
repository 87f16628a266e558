//! Syncing again and again, without a whole fleet asking at once.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread;
use std::time::Duration;

use moonkeep_plugins::deployed::jittered;

use super::Synced;
use crate::error::{Error, Refusal};
use crate::host::Host;

/// A host's repeated syncs. Dropping it ends them, without waiting for one that is under way.
#[derive(Debug)]
#[must_use = "dropping a schedule ends it"]
pub struct SyncSchedule {
    _running: Sender<()>,
}

impl SyncSchedule {
    /// The interval at which AI Studio syncs.
    pub const USUAL_INTERVAL: Duration = Duration::from_mins(16);
}

impl Host {
    /// [Syncs](Self::sync) on a thread of its own: now, and then each time after `interval`, give
    /// or take a random tenth. `done` gets each result. Subscribers hear of the changes as well.
    ///
    /// # Errors
    /// The catalog has no `DeploymentNames`, or the system has no thread to spare.
    pub fn sync_every(
        self: &Arc<Self>,
        interval: Duration,
        mut done: impl FnMut(Result<Synced, Error>) + Send + 'static,
    ) -> Result<SyncSchedule, Error> {
        self.assigning_policy()?;
        let (host, (running, ended)) = (Arc::downgrade(self), channel());
        let work = move || {
            while let Some(result) = host.upgrade().map(|host| host.sync()) {
                done(result);
                if ended.recv_timeout(jittered(interval)) != Err(RecvTimeoutError::Timeout) {
                    break;
                }
            }
        };
        let started = thread::Builder::new().name("moonkeep-sync".into()).spawn(work);
        started.map_err(|cause| Refusal::file("start syncing", self.home().root(), cause))?;
        Ok(SyncSchedule { _running: running })
    }
}
