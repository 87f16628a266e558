//! The way of a call: gate, arguments, run, filter, restrictions, audit log.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use moonkeep_contract::Id;
use moonkeep_guard::Destination;
use moonkeep_runtime::CancelHandle;
use serde_json::Value as Json;

use super::Toolbox;
use super::inventory::Source;
use crate::answer::Sieve;
use crate::audit::{self, Record};
use crate::conversation::Circumstances;
use crate::ctx::PluginData;
use crate::{Answer, Call, Conversation, Error, ErrorKind, Progress, text};

pub(super) type Listener = Box<dyn Fn(Progress) + Send + Sync>;

impl Toolbox {
    /// Calls a tool for `conversation`, waits for it, and records that in the audit log. A plugin's
    /// tool gets a fresh sandbox on a thread that can be given up. `cancel` stops the call from another thread.
    ///
    /// # Errors
    /// The tool is unknown or held back, the arguments do not fit, the tool fails, or the provider
    /// may not see the result. The error is filtered like a result, and is meant for the model.
    pub fn call(
        &self,
        conversation: &Conversation,
        tool: &str,
        arguments: Json,
        cancel: &CancelHandle,
    ) -> Result<Answer, Error> {
        self.call_with_progress(conversation, tool, arguments, cancel, |_| {})
    }

    /// Like [`call`](Self::call). `listener` hears what the tool reports with `ctx.progress`, on the
    /// tool's thread. A message is filtered like a result.
    ///
    /// # Errors
    /// As for [`call`](Self::call).
    pub fn call_with_progress(
        &self,
        conversation: &Conversation,
        tool: &str,
        arguments: Json,
        cancel: &CancelHandle,
        listener: impl Fn(Progress) + Send + Sync + 'static,
    ) -> Result<Answer, Error> {
        let started = Instant::now();
        let mut record = Record {
            format: audit::FORMAT,
            time: format!("{:.3}", jiff::Timestamp::now()),
            tool: text::shortened(tool),
            plugin: None,
            provider: None,
            outcome: audit::UNFINISHED,
            milliseconds: 0,
            refusals: Vec::new(),
            filtered: 0,
        };
        let pending = self.log.begin(&record)?;
        let outcome =
            self.attempt(conversation, tool, arguments, cancel, Box::new(listener), &mut record);
        record.milliseconds = started.elapsed().as_millis();
        record.outcome = outcome.as_ref().map_or_else(|error| error.kind().code(), |_| "OK");
        // The call has had its effects, so its outcome is worth more than this failure.
        if let Err(error) = pending.finish(&record) {
            log::warn!("the record of a call waits for room in the audit log: {error}");
        }
        outcome
    }

    /// The content of an artifact that a call of `conversation` saved. UTF-8 text passes the
    /// injection filter; the file stays as it is.
    ///
    /// # Errors
    /// The conversation has no such artifact, its provider may no longer see what the conversation
    /// holds, or the file cannot be read.
    pub fn read_artifact(
        &self,
        conversation: &Conversation,
        plugin: Id,
        name: &str,
    ) -> Result<Vec<u8>, Error> {
        // Another conversation's artifact may hold data whose restrictions this one lacks.
        let author = conversation.author_of(plugin, name);
        let author = author.ok_or_else(|| Error::unknown("artifact", name, []))?;
        let provider = conversation.provider(&self.host)?;
        self.inventory()?.policy.admit(&provider, &conversation.restrictions())?;
        let bytes = PluginData::new(self.host.home(), author).read_artifact(name, &self.limits)?;
        Ok(String::from_utf8(bytes).map_or_else(
            |binary| binary.into_bytes(),
            |mut text| {
                Sieve::new(&*self.filter).text(&mut text);
                text.into_bytes()
            },
        ))
    }

    /// Up to `count` of the latest lines of the audit log, newest first. Their schema is
    /// `file/tool-audit`.
    ///
    /// # Errors
    /// The log cannot be read.
    #[doc(hidden)]
    pub fn latest_calls(&self, count: usize) -> Result<Vec<Json>, Error> {
        Ok(self.log.latest(count)?)
    }

    fn attempt(
        &self,
        conversation: &Conversation,
        tool: &str,
        arguments: Json,
        cancel: &CancelHandle,
        listener: Listener,
        record: &mut Record,
    ) -> Result<Answer, Error> {
        let provider = conversation.provider(&self.host)?;
        record.provider = provider.id().map(str::to_owned);
        let inventory = self.inventory()?;
        let entry = inventory.entry(tool)?;
        let plugin = entry.owner().map(|owner| owner.identity);
        record.plugin = plugin.map(|it| it.id);
        inventory.admit(&self.host, entry, &provider, &conversation.restrictions())?;
        let arguments = entry.definition.parameters.check(arguments)?;

        let call = Call::new(Circumstances {
            host: Arc::clone(&self.host),
            policy: inventory.policy.clone(),
            provider,
            cancel: cancel.clone(),
            can_leak: entry.owner().is_some_and(|it| it.destination() != Destination::None),
            demands: Mutex::default(),
        });
        let outcome = match &entry.source {
            Source::Plugin(owner) => {
                self.run(owner, entry, &call, arguments, listener, &mut record.refusals)
            }
            Source::Builtin(builtin) => match (builtin.run)(&call, arguments) {
                Ok(result) => Ok((result, Vec::new())),
                Err(error) => Err(error.downcast().map_or_else(
                    |other| Error::new(ErrorKind::Failed, other.to_string()),
                    |ours| *ours,
                )),
            },
        };

        // An error's text can hold what a result can, so it takes the same way.
        let (mut outcome, mut sieve) =
            (conversation.receive(&call, outcome)?, Sieve::new(&*self.filter));
        match &mut outcome {
            Ok((result, _)) => sieve.json(result),
            Err(error) => error.edit_text(|text| sieve.text(text)),
        }
        record.filtered = sieve.found;
        let (result, artifacts) = outcome?;
        if let Some(plugin) = plugin {
            conversation.add_artifacts(plugin, &artifacts);
        }
        Ok(Answer { result, plugin: record.plugin, artifacts, filtered: sieve.found })
    }
}
