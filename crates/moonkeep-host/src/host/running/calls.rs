//! Sending events, and calling commands.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use moonkeep_runtime::{Arguments, Error as ScriptError, ErrorKind};
use moonkeep_value::Finding;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::instance::Target;
use super::notice::traced;
use super::{Notice, NoticeKind, Runner, lock};
use crate::codes;
use crate::error::{Error, ItemKind};
use crate::pass::Plugin;

/// What one handler has made of an event.
#[derive(Debug)]
#[non_exhaustive]
pub struct Answer<R> {
    /// The plugin that has added the handler.
    pub plugin: Arc<Plugin>,
    /// What it has returned, or why it has failed.
    pub result: Result<R, ScriptError>,
}

impl Runner {
    /// Calls every handler of `event`, one after the other, and collects their answers. One that
    /// fails or passes a limit does not keep the event from the others.
    ///
    /// Arguments and results are as for [`Callback::call`](moonkeep_runtime::Callback::call). Give `R`
    /// as `()` to ignore the results, and as an `Option` if a handler may return nothing.
    ///
    /// # Errors
    /// The API has no such event, or Lua cannot hold the arguments.
    pub fn emit<R: DeserializeOwned + Send + 'static>(
        &self,
        event: &str,
        arguments: impl Serialize,
    ) -> Result<Vec<Answer<R>>, Error> {
        Ok(self.deliver(self.handlers_of(event)?, Arguments::new(arguments)?))
    }

    /// Calls the command that a plugin has added under `name`. Of several, the first plugin's counts.
    ///
    /// # Errors
    /// No running plugin has it, or it fails.
    pub fn call<R: DeserializeOwned + Send + 'static>(
        &self,
        name: &str,
        arguments: impl Serialize,
    ) -> Result<R, Error> {
        let (target, arguments) = (self.command(name)?, Arguments::new(arguments)?);
        let handler = Arc::clone(&target.handler);
        let result = self.threads.run(move || handler.callback.apply(&arguments)).flatten();
        self.judge_command(&target, result)
    }

    /// The names of the running plugins' commands.
    pub fn commands(&self) -> BTreeSet<String> {
        self.roster().running().flat_map(|it| it.command_names()).collect()
    }

    /// Like [`emit`](Self::emit), but handlers may use async host functions. Lua runs on the
    /// executor's thread, as with [`on_calling_thread`](Self::on_calling_thread).
    ///
    /// # Errors
    /// As for `emit`.
    #[cfg(feature = "async")]
    pub fn emit_async<R: DeserializeOwned + Send>(
        &self,
        event: &str,
        arguments: impl Serialize,
    ) -> impl Future<Output = Result<Vec<Answer<R>>, Error>> + Send {
        let arguments = Arguments::new(arguments);
        async move {
            let (targets, arguments) = (self.handlers_of(event)?, arguments?);
            let mut answers = Vec::with_capacity(targets.len());
            for target in targets.iter() {
                if target.instance.is_running() {
                    let result =
                        self.threads.wait(target.handler.callback.apply_async(&arguments)).await;
                    answers.push(self.answer(target, result));
                }
            }
            Ok(answers)
        }
    }

    /// Like [`call`](Self::call), in the manner of [`emit_async`](Self::emit_async).
    ///
    /// # Errors
    /// As for `call`.
    #[cfg(feature = "async")]
    pub fn call_async<R: DeserializeOwned + Send>(
        &self,
        name: &str,
        arguments: impl Serialize,
    ) -> impl Future<Output = Result<R, Error>> + Send {
        let arguments = Arguments::new(arguments);
        async move {
            let target = self.command(name)?;
            let call = target.handler.callback.apply_async(&arguments?);
            self.judge_command(&target, self.threads.wait(call).await)
        }
    }

    /// Calls all `targets` in one job. After one that hung and has been judged, a new job goes on.
    pub(super) fn deliver<R: DeserializeOwned + Send + 'static>(
        &self,
        targets: Arc<[Target]>,
        arguments: Arguments,
    ) -> Vec<Answer<R>> {
        let arguments = Arc::new(arguments);
        let (mut answers, mut done) = (Vec::with_capacity(targets.len()), 0);
        while done < targets.len() {
            // There is one for each target, and it is `None` for one whose plugin has stopped.
            let results = Arc::new(Mutex::new(Some(Vec::with_capacity(targets.len() - done))));
            let job = (Arc::clone(&targets), Arc::clone(&arguments), Arc::clone(&results));
            let ending = self.threads.run(move || {
                let (targets, arguments, results) = job;
                for Target { instance, handler } in &targets[done..] {
                    let result = instance.is_running().then(|| handler.callback.apply(&arguments));
                    let hung =
                        matches!(&result, Some(Err(it)) if it.kind() == ErrorKind::TimeLimit);
                    // The results are gone if this job was given up meanwhile.
                    let Some(results) = &mut *lock(&results) else { return };
                    results.push(result);
                    if hung {
                        return;
                    }
                }
            });
            let mut results = lock(&results).take().unwrap_or_default();
            results.extend(ending.err().map(|error| Some(Err(error))));
            for (target, result) in targets[done..].iter().zip(results) {
                done += 1;
                answers.extend(result.map(|result| self.answer(target, result)));
            }
        }
        answers
    }

    fn handlers_of(&self, event: &str) -> Result<Arc<[Target]>, Error> {
        let events = &self.api.events;
        let (event, _) = events
            .get_key_value(event)
            .ok_or_else(|| Error::unknown(ItemKind::Event, event, events.keys().copied()))?;
        Ok(self.handlers(event))
    }

    fn command(&self, name: &str) -> Result<Target, Error> {
        let found = self.roster().running().find_map(|it| it.command(name));
        found.ok_or_else(|| {
            Error::unknown(ItemKind::Command, name, self.commands().iter().map(String::as_str))
        })
    }

    fn answer<R>(&self, target: &Target, result: Result<R, ScriptError>) -> Answer<R> {
        self.judge(target, result.as_ref().err());
        Answer { plugin: Arc::clone(&target.instance.plugin), result }
    }

    /// A command may well refuse what the user asks of it, so only a passed limit counts against it.
    fn judge_command<R>(
        &self,
        target: &Target,
        result: Result<R, ScriptError>,
    ) -> Result<R, Error> {
        use ErrorKind::*;
        self.judge(
            target,
            result
                .as_ref()
                .err()
                .filter(|it| matches!(it.kind(), TimeLimit | MemoryLimit | Abandoned)),
        );
        Ok(result?)
    }

    /// Tells of a handler's failure, and stops a plugin that keeps failing.
    fn judge(&self, Target { instance, handler }: &Target, error: Option<&ScriptError>) {
        use ErrorKind::*;
        let count = |counter: &AtomicU32| counter.fetch_add(1, Ordering::Relaxed).saturating_add(1);
        let Some(error) = error else {
            if handler.failures.swap(0, Ordering::Relaxed) > 0 {
                let forgiven = handler.timeouts.swap(0, Ordering::Relaxed);
                instance.timeouts.fetch_sub(forgiven, Ordering::Relaxed);
            }
            return;
        };
        if !instance.is_running() {
            return;
        }
        let plugin = &instance.plugin;
        (self.listener)(Notice::new(NoticeKind::Failed, plugin, Some(traced(error))));
        let cause = match error.kind() {
            // These are not this plugin's doing.
            Busy | WorkerLimit => return,
            Abandoned => "it could not be interrupted".to_owned(),
            kind => {
                // Time limits add up over its functions, or each could hold the app up in turn.
                let timeouts = (kind == TimeLimit).then(|| {
                    let timeouts = count(&instance.timeouts);
                    count(&handler.timeouts);
                    timeouts
                });
                match (count(&handler.failures), timeouts) {
                    (failures, _) if failures >= self.most_failures => {
                        format!("one of its functions has failed {failures} times in a row")
                    }
                    (_, Some(timeouts)) if timeouts >= self.most_failures => {
                        format!("its functions have passed the time limit {timeouts} times")
                    }
                    _ => return,
                }
            }
        };
        instance.stop();
        let finding = Finding::error(codes::KEEPS_FAILING, cause)
            .with_help("it starts again when its code or its permissions change");
        (self.listener)(Notice::new(NoticeKind::Stopped, plugin, Some(finding)));
    }
}
