//! Reloading when something else has changed the plugins or the stored state.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError};

use moonkeep_plugins::{Root, Watch, Watcher, discover};
use moonkeep_value::Finding;

use super::Host;
use crate::codes;
use crate::error::{Error, Refusal};
use crate::pass::{Report, STATE};

impl Host {
    /// Reloads whenever the plugins or the stored state have changed and then been quiet for a
    /// second, until the watcher or the host is dropped. This host's own reads and writes cause no
    /// reload.
    ///
    /// [Subscribers](Self::subscribe) hear of each reload. One that fails changes nothing, and
    /// reaches them as a report with a `reload-failed` finding.
    ///
    /// ```
    /// # use moonkeep_host::{Catalog, Host};
    /// # let (catalog, home) = (Catalog::builder("notes").build()?, tempfile::tempdir()?);
    /// let host = std::sync::Arc::new(Host::open(catalog, home.path())?);
    /// let (reports, _watcher) = (host.subscribe(), host.watch()?);
    ///
    /// std::fs::create_dir_all(home.path().join("plugins/new"))?;
    /// std::fs::write(home.path().join("plugins/new/plugin.lua"), "NAME =")?;
    /// assert!(reports.recv()?.findings[0].is_error());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// The system has no watches left, or cannot watch this file system.
    pub fn watch(self: &Arc<Self>) -> Result<Watcher, Error> {
        self.watch_with(Watch::new())
    }

    /// Like [`watch`](Self::watch), with the options of `watch`. The paths are added here.
    ///
    /// # Errors
    /// As for `watch`.
    pub fn watch_with(self: &Arc<Self>, watch: Watch) -> Result<Watcher, Error> {
        let watch = self.roots().iter().map(Root::path).fold(watch, Watch::path);
        let (host, has_failed) = (Arc::downgrade(self), Arc::new(AtomicBool::new(false)));
        let catch_up = move || host.upgrade().iter().for_each(|host| host.catch_up(&has_failed));
        let watcher = (watch.path(self.home().path(STATE.entry())).start(catch_up.clone()))
            .map_err(|cause| Refusal::file("watch", self.home().root(), cause))?;
        // For what has changed between the last pass and the start of the watch.
        catch_up();
        Ok(watcher)
    }

    fn catch_up(&self, has_failed: &AtomicBool) {
        let error = if self.is_current() { None } else { self.reload().err() };
        // The end of a failure is news even if all is as it was before.
        if has_failed.swap(error.is_some(), Ordering::Relaxed) || error.is_some() {
            let failure = error.map(|error| {
                let finding = Finding::error(codes::RELOAD_FAILED, error.to_string());
                error.hint().into_iter().fold(finding, Finding::with_help)
            });
            let findings = failure.into_iter().chain(self.findings()).collect();
            let report = Report { findings, ..Report::default() };
            let mut subscribers = self.subscribers.lock().unwrap_or_else(PoisonError::into_inner);
            subscribers.retain(|subscriber| subscriber.send(report.clone()).is_ok());
        }
    }

    /// Whether the disk has what this host last saw or wrote.
    fn is_current(&self) -> bool {
        // A change of this host's own may be under way, and the lock waits for its end.
        let Ok(_lock) = self.home().lock() else { return false };
        let seen = self.snapshot();
        let is_same_state = STATE.peek(self.home()).is_ok_and(|stored| {
            stored.value == seen.view.state
                && stored.warnings.is_empty()
                && !seen.outcome.state_was_unreadable
        });
        is_same_state && seen.outcome.fingerprint == Some(discover(self.roots()).fingerprint)
    }
}
