//! The threads on which tools run, and the tools that have cost one.

use std::sync::Mutex;

use moonkeep_host::Plugin;
use moonkeep_plugins::PluginHash;
use moonkeep_runtime::Worker;

use crate::threads::lock;
use crate::{Error, ErrorKind};

#[derive(Default)]
pub(super) struct Workers {
    idle: Mutex<Vec<Worker>>,
    /// Each tool that could not be stopped, with the hash that its plugin had then. A process can
    /// abandon only a few threads, and a model that tries again must not use them up.
    hung: Mutex<Vec<(String, Option<PluginHash>)>>,
}

impl Workers {
    /// Runs `job`, which calls `tool` of `plugin`, where it cannot hang this thread.
    pub(super) fn run<T: Send + 'static>(
        &self,
        plugin: &Plugin,
        tool: &str,
        job: impl FnOnce() -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let code = || PluginHash::of_folder(&plugin.folder).ok();
        if lock(&self.hung).iter().any(|(name, earlier)| name == tool && *earlier == code()) {
            let message =
                format!("`{tool}` is not run, because an earlier call could not be stopped");
            return Err(Error::new(ErrorKind::Failed, message)
                .with_hint("change the plugin's code, or start this program again"));
        }
        let mut worker = lock(&self.idle).pop().unwrap_or_default();
        let outcome = worker.run(job);
        lock(&self.idle).push(worker);
        if outcome.as_ref().is_err_and(|it| it.kind() == moonkeep_runtime::ErrorKind::Abandoned) {
            lock(&self.hung).push((tool.to_owned(), code()));
        }
        outcome?
    }
}
