//! One connection's conversation, kept up with the home.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use anyhow::{Context as _, Result};
use moonkeep_host::Checker;
use moonkeep_plugins::{Root, Watch, Watcher};
use moonkeep_runtime::CancelHandle;
use moonkeep_tools::{Annotations, Answer, Conversation, Error, Progress, Toolbox};
use rmcp::model::{Prompt, Tool, ToolAnnotations};
use serde_json::Value as Json;
use tokio::sync::watch;

use crate::commands::tools::{Recipient, Trial, toolbox};
use crate::context::Context;
use crate::output;

/// Long enough for an editor's save, and short enough that no call notices the wait.
const QUIET: Duration = Duration::from_millis(100);

pub(super) struct Session {
    pub(super) toolbox: Toolbox,
    pub(super) conversation: Conversation,
    /// One that never holds anything. MCP forbids a list that depends on earlier requests.
    untouched: Conversation,
    /// What the client is offered. It changes only when the client must be told.
    pub(super) offer: watch::Sender<Vec<Tool>>,
    /// The same for the assistants.
    pub(super) prompts: watch::Sender<Vec<Prompt>>,
    /// Changes when a call has saved an artifact.
    pub(super) artifacts: watch::Sender<()>,
    trial: Trial,
    checker: Checker,
    state_file: PathBuf,
    /// When the stored state was written, as of the last reload. Held during each reload.
    seen: Mutex<Option<SystemTime>>,
}

impl Session {
    /// The session follows the home for as long as the watcher lives.
    pub(super) fn start(
        context: &Context,
        recipient: &Recipient,
        trial: Trial,
    ) -> Result<(Arc<Self>, Watcher)> {
        let toolbox = toolbox(context, context.host_builder()?.build()?)?;
        let (host, home) = (Arc::clone(toolbox.host()), toolbox.host().home().root().to_owned());
        let session = Arc::new(Self {
            toolbox,
            conversation: recipient.conversation(),
            untouched: recipient.conversation(),
            offer: watch::Sender::default(),
            prompts: watch::Sender::default(),
            artifacts: watch::Sender::default(),
            trial,
            checker: context.checker(),
            state_file: home.join("settings.json"),
            seen: Mutex::default(),
        });

        // The watch starts before the first pass, so that no change can fall between the two.
        let files = [session.state_file.clone(), home.join("tools.json")];
        let folders =
            host.roots().iter().map(Root::path).chain(session.trial.plugin.iter().map(|it| &**it));
        let paths = folders.map(PathBuf::from).chain(files);
        let follower = Arc::clone(&session);
        let watcher = (paths.fold(Watch::new(), Watch::path).with_quiet_period(QUIET))
            .start(move || follower.reload_now())
            .context("cannot watch the home for changes of policy")?;

        let mut seen = session.seen.lock().unwrap_or_else(PoisonError::into_inner);
        session.reload(&mut seen)?;
        drop(seen);
        context.warn_of_home(&host);
        let tools = session.toolbox.list(&session.conversation)?;
        for (id, why) in tools.iter().filter_map(|it| Some((&it.id, it.held_back.as_ref()?))) {
            output::note(&format!("`{id}` is held back: {}", why.reason));
        }
        recipient.explain(tools.iter().filter_map(|it| Some(it.held_back.as_ref()?.code)));
        session.announce();
        Ok((session, watcher))
    }

    pub(super) fn list(&self) -> Result<Vec<Tool>, Error> {
        self.catch_up();
        self.offered()
    }

    pub(super) fn call(
        &self,
        tool: &str,
        arguments: Json,
        cancel: &CancelHandle,
        listener: impl Fn(Progress) + Send + Sync + 'static,
    ) -> Result<Answer, Error> {
        self.catch_up();
        let outcome =
            self.toolbox.call_with_progress(&self.conversation, tool, arguments, cancel, listener);
        if outcome.as_ref().is_ok_and(|answer| !answer.artifacts.is_empty()) {
            self.artifacts.send_replace(());
        }
        outcome
    }

    /// Whether only the data that this connection has seen keeps `tool` from being called.
    pub(super) fn is_held_back_by_its_past(&self, tool: &str) -> bool {
        let is_offered = |conversation| {
            let tools = self.toolbox.list(conversation).unwrap_or_default();
            tools.iter().any(|it| it.id == tool && it.held_back.is_none())
        };
        self.conversation.restrictions() != self.untouched.restrictions()
            && is_offered(&self.untouched)
            && !is_offered(&self.conversation)
    }

    /// What another command has saved counts from the next request on, without the watch's delay.
    pub(super) fn catch_up(&self) {
        self.follow(|seen| seen != self.written());
    }

    /// Reloads whatever the watch has seen so far, so that a withdrawn approval counts at once.
    pub(super) fn reload_now(&self) {
        self.follow(|_| true);
    }

    fn follow(&self, is_stale: impl FnOnce(Option<SystemTime>) -> bool) {
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        if is_stale(*seen) {
            if let Err(error) = self.reload(&mut seen) {
                output::note(&format!("cannot reload: {error:#}"));
            }
            self.announce();
        }
    }

    fn reload(&self, seen: &mut Option<SystemTime>) -> Result<()> {
        *seen = self.written();
        self.toolbox.host().reload()?;
        self.trial.load(&self.toolbox, &self.checker)
    }

    fn written(&self) -> Option<SystemTime> {
        self.state_file.metadata().and_then(|file| file.modified()).ok()
    }

    fn announce(&self) {
        #[cfg(feature = "ai-studio")]
        self.prompts.send_if_modified(|prompts| {
            std::mem::replace(prompts, super::prompts::list(self.toolbox.host())) != *prompts
        });
        self.offer.send_if_modified(|offer| {
            let now = self.offered().unwrap_or_default();
            std::mem::replace(offer, now) != *offer
        });
    }

    fn offered(&self) -> Result<Vec<Tool>, Error> {
        Ok(self.toolbox.list(&self.untouched)?.into_iter().filter_map(publish).collect())
    }
}

fn publish(tool: moonkeep_tools::Tool) -> Option<Tool> {
    let (None, Json::Object(schema)) = (tool.held_back, tool.parameters) else { return None };
    let Annotations { read_only, destructive, idempotent, .. } = tool.annotations;
    let hints =
        ToolAnnotations::from_raw(None, read_only, destructive, idempotent, tool.open_world);
    let mut published = Tool::new(tool.id, tool.description, schema).with_annotations(hints);
    published.title = tool.title;
    published.output_schema =
        tool.output_schema.and_then(|it| it.as_object().cloned()).map(Arc::new);
    Some(published)
}
