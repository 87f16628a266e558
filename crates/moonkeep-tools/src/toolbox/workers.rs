//! The threads on which tools run, and the tools that have cost one.

use std::sync::{Arc, Mutex, Weak};

use moonkeep_plugins::PluginHash;
use moonkeep_runtime::{CancelHandle, Worker};

use super::inventory::Owner;
use super::loaded::Loaded;
use crate::threads::lock;
use crate::{Error, ErrorKind};

/// How many idle workers keep a sandbox ready. Each may hold much memory.
const MOST_PREPARED: usize = 4;

#[derive(Default)]
pub(super) struct Workers {
    /// The one that has been idle for the longest time comes first.
    idle: Mutex<Vec<Idle>>,
    /// Each tool that could not be stopped, with the hash that its plugin had then. A process can
    /// abandon only a few threads, and a model that tries again must not use them up.
    hung: Mutex<Vec<(String, Option<PluginHash>)>>,
}

/// A worker between two calls. It loads the plugin of its last call again, for the next one.
#[derive(Default)]
struct Idle {
    worker: Worker,
    /// Any change to the plugins or the policy makes new owners, and so voids the sandbox.
    prepared_for: Weak<Owner>,
    prepared: Arc<Mutex<Option<Loaded>>>,
}

impl Workers {
    /// Runs `job`, which calls `tool` in an unused sandbox, where it cannot hang this thread.
    pub(super) fn run<T: Send + 'static>(
        &self,
        owner: &Arc<Owner>,
        tool: &str,
        cancel: CancelHandle,
        job: impl FnOnce(&Loaded) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let code = || PluginHash::of_folder(&owner.plugin.folder).ok();
        if lock(&self.hung).iter().any(|(name, earlier)| name == tool && *earlier == code()) {
            let message =
                format!("`{tool}` is not run, because an earlier call could not be stopped");
            return Err(Error::new(ErrorKind::Failed, message)
                .with_hint("change the plugin's code, or start this program again"));
        }
        let Idle { mut worker, prepared, .. } = self.take(owner);
        let plugin = Arc::clone(owner);
        let outcome = worker.run(move || {
            let prepared = lock(&prepared).take();
            let loaded = prepared.map_or_else(|| Loaded::new(&plugin.plugin, cancel), Ok)?;
            Ok::<_, Error>((job(&loaded), loaded))
        });
        if outcome.as_ref().is_err_and(|it| it.kind() == moonkeep_runtime::ErrorKind::Abandoned) {
            lock(&self.hung).push((tool.to_owned(), code()));
        }
        let (result, used) = outcome??;
        worker.discard(used);
        self.put_back(worker, owner);
        result
    }

    /// The worker that is ready for `owner`, or else one without a sandbox.
    fn take(&self, owner: &Arc<Owner>) -> Idle {
        let mut idle = lock(&self.idle);
        if let Some(at) = idle.iter().rposition(|it| it.prepared_for.as_ptr() == Arc::as_ptr(owner))
        {
            return idle.remove(at);
        }
        let spare = idle.iter().position(|it| it.prepared_for.strong_count() == 0);
        let Some(at) = spare.or((idle.len() >= MOST_PREPARED).then_some(0)) else {
            return Idle::default();
        };
        let Idle { mut worker, prepared, .. } = idle.remove(at);
        worker.discard(prepared);
        Idle { worker, ..Idle::default() }
    }

    fn put_back(&self, worker: Worker, owner: &Arc<Owner>) {
        let (mut idle, mut next) = (lock(&self.idle), Idle { worker, ..Idle::default() });
        if idle.iter().filter(|it| it.prepared_for.strong_count() > 0).count() < MOST_PREPARED {
            next.prepared_for = Arc::downgrade(owner);
            let (owner, prepared) = (Arc::clone(owner), Arc::clone(&next.prepared));
            // If this fails, the next call loads the plugin itself and reports the cause.
            next.worker.run_later(move || {
                *lock(&prepared) = Loaded::new(&owner.plugin, CancelHandle::new()).ok();
            });
        }
        idle.push(next);
    }
}
