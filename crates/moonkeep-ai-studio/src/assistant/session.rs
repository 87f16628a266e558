//! One filling-in of a form.

use std::collections::BTreeMap;
use std::fmt;

use moonkeep_host::{Object, Plugin};
use moonkeep_runtime::{Sandbox, Worker};
use moonkeep_value::{Finding, KeyPath, Severity};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::definition::path;
use super::state::State;
use super::tree::PROFILE;
use super::{Body, ComponentType, Error, ErrorKind, Form, InputValue, helpers, prompt};
use crate::codes::INVALID_RESULT;
use crate::objects::Profile;
use crate::plugins::Assistant;

/// A form while it is filled in: its values, and the Lua state that its callbacks share.
///
/// Callbacks run under the host's limits, where they cannot hang the caller. What is wrong with one
/// is a [`Finding`] and changes nothing, so the form stays usable.
pub struct Session {
    plugin: Plugin,
    /// The form as the plugin wrote it.
    original: Form,
    state: State,
    profile: Option<Object<Profile>>,
    /// Present between calls, unless a callback had to be given up with it.
    sandbox: Option<Sandbox>,
    worker: Worker,
}

/// What a form sends to the model.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename = "AssistantRequest")]
#[non_exhaustive]
pub struct Request {
    /// The system prompt.
    pub system: String,
    /// The user's message.
    pub prompt: String,
    /// The value of each input, by its name.
    pub values: BTreeMap<String, InputValue>,
    /// The paths of the files that the user has attached.
    #[serde(skip)]
    pub attachments: Vec<String>,
    /// Why the prompt is the default one although the form has a `BuildPrompt`.
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

impl Session {
    /// Opens an assistant's form with its start values. Ask [`usability`](super::usability) first.
    ///
    /// # Errors
    /// The plugin is no active assistant, has an error, is a launcher, or fails when it is started.
    pub fn open(plugin: &Plugin) -> Result<Self, Error> {
        let assistant = plugin.content::<Assistant>();
        let Some(definition) = assistant.and_then(Assistant::definition) else {
            return Err(match plugin.findings.iter().find(|it| it.is_error()) {
                Some(fault) => {
                    Error::new(ErrorKind::Unusable, fault.to_string(), "mend the plugin")
                }
                None => Error::new(
                    ErrorKind::Unusable,
                    "the plugin is no active assistant",
                    "see that its type is `ASSISTANT`, and that it is enabled",
                ),
            });
        };
        let Body::Form(form) = &definition.body else {
            return Err(Error::new(
                ErrorKind::NoForm,
                "the assistant is a launcher, which has no form",
                "name another assistant",
            ));
        };
        let (mut worker, own) = (Worker::new(), plugin.clone());
        let started = worker.run(move || {
            let name = own.name.as_deref().unwrap_or_default();
            let mut sandbox = own.start(|sandbox| sandbox.globals(helpers::of_host(name)))?;
            sandbox.run(&helpers::in_lua())?;
            Ok::<_, moonkeep_host::Error>(sandbox)
        });
        let sandbox = started.map_err(Into::into).flatten();
        let sandbox = sandbox.map_err(|error| {
            Error::new(ErrorKind::Unusable, error.to_string(), error.hint().unwrap_or_default())
        })?;
        Ok(Self {
            plugin: plugin.clone(),
            original: form.clone(),
            state: State::new(form.clone()),
            profile: None,
            sandbox: Some(sandbox),
            worker,
        })
    }

    /// The form, with the props as callbacks have left them.
    pub fn form(&self) -> &Form {
        &self.state.form
    }

    /// The value of each input, by its name.
    pub fn values(&self) -> &BTreeMap<String, InputValue> {
        &self.state.values
    }

    /// Chooses the user's profile. It has no effect on a form that allows none.
    pub fn set_profile(&mut self, profile: Option<Object<Profile>>) {
        self.profile = profile.filter(|_| self.original.allows_profiles);
    }

    /// Gives an input the user's value, and runs the `OnChanged` of a switch that it flips. A
    /// dropdown also takes an item's label, and a picker formats a date or time in ISO 8601.
    ///
    /// # Errors
    /// There is no such input, or the user could not enter this on the page.
    pub fn set(&mut self, name: &str, value: InputValue) -> Result<Vec<Finding>, Error> {
        let has_changed = self.state.enter(name, value)?;
        let input = self.state.find(name, "input", ComponentType::is_input)?;
        let callback = input.callback.filter(|_| has_changed).map(|it| input.path_of(it));
        Ok(callback.map(|it| self.run_callback(it)).unwrap_or_default())
    }

    /// Like [`set`](Self::set), for text: `true` or `false` for a switch, and a JSON list or one
    /// member for a set. A reader's value is the text itself, and never a file or an address to open.
    ///
    /// # Errors
    /// As for `set`.
    pub fn set_text(&mut self, name: &str, text: &str) -> Result<Vec<Finding>, Error> {
        self.set(name, self.state.parse(name, text)?)
    }

    /// Runs a button's `Action`.
    ///
    /// # Errors
    /// There is no such button.
    pub fn click(&mut self, name: &str) -> Result<Vec<Finding>, Error> {
        let action =
            self.state.find(name, "button", |it| it == ComponentType::Button)?.path_of("Action");
        Ok(self.run_callback(action))
    }

    /// Puts every value and prop back as it was at the start.
    pub fn reset(&mut self) {
        self.state = State::new(self.original.clone());
    }

    /// What submitting the form would send now.
    pub fn request(&mut self) -> Request {
        let (built, finding) = self.build_prompt();
        let attached = self
            .state
            .form
            .components()
            .filter(|it| it.component_type == ComponentType::FileAttachments);
        let attachments = attached.filter_map(|it| match self.state.values.get(it.name()?)? {
            InputValue::Set(paths) => Some(paths),
            _ => None,
        });
        Request {
            system: prompt::system(&self.state.form, self.profile.as_ref().map(|it| &it.fields)),
            prompt: built.unwrap_or_else(|| prompt::default(&self.state)),
            values: self.state.values.clone(),
            attachments: attachments.flatten().cloned().collect(),
            findings: Vec::from_iter(finding.map(|it| self.plugin.locate(it))),
        }
    }

    /// What is wrong with `BuildPrompt` on the start values. The findings have no file yet.
    pub(crate) fn try_out(plugin: &Plugin) -> Vec<Finding> {
        match Self::open(plugin) {
            Ok(mut session) => Vec::from_iter(session.build_prompt().1),
            Err(error) => {
                vec![Finding::error(INVALID_RESULT, error.to_string()).with_help(error.hint())]
            }
        }
    }

    fn build_prompt(&mut self) -> (Option<String>, Option<Finding>) {
        let function = path("BuildPrompt");
        let finding = match self.original.has_build_prompt.then(|| self.call(&function)) {
            None => return (None, None),
            Some(Ok(Json::String(prompt))) if !prompt.trim().is_empty() => {
                return (Some(prompt), None);
            }
            Some(Ok(Json::String(_))) => Finding::new(
                Severity::Note,
                INVALID_RESULT,
                "`BuildPrompt` gives a blank prompt for these values",
            )
            .at(function),
            Some(Ok(_)) => Finding::error(INVALID_RESULT, "`BuildPrompt` returns no string")
                .with_help("end it with `return` and the prompt")
                .at(function),
            Some(Err(finding)) => *finding,
        };
        (None, Some(finding.with_note("the default prompt is used")))
    }

    fn run_callback(&mut self, function: KeyPath) -> Vec<Finding> {
        let skipped = |cause| {
            let finding = Finding::error(INVALID_RESULT, cause)
                .with_help("return `{ state = { NAME = { Value = …, Props = { … } } } }`");
            let note = format!("this part of the result of `{function}` is skipped");
            finding.with_note(note).at(function.clone())
        };
        let findings = match self.call(&function) {
            Ok(result) => self.state.update(&result).into_iter().take(100).map(skipped).collect(),
            Err(finding) => vec![*finding],
        };
        findings.into_iter().map(|it| self.plugin.locate(it)).collect()
    }

    fn call(&mut self, function: &KeyPath) -> Result<Json, Box<Finding>> {
        let Some(mut sandbox) = self.sandbox.take() else {
            let finding = Finding::error(
                INVALID_RESULT,
                "an earlier callback could not be stopped, so this one is not run",
            );
            return Err(finding.with_help("open the assistant again").at(function.clone()).into());
        };
        let (mut input, path) = (self.state.input(), function.clone());
        let profile = match &self.profile {
            Some(Object { num, fields, .. }) => {
                json!({ "Name": fields.name, "NeedToKnow": fields.need_to_know, "Actions": fields.actions, "Num": num })
            }
            None => {
                json!({ "Name": "Use no profile", "NeedToKnow": "", "Actions": "", "Num": u32::MAX })
            }
        };
        input.insert(PROFILE.to_owned(), profile);
        let called = self.worker.run(move || (sandbox.call::<Json>(path, input), sandbox));
        let result = called.and_then(|(result, sandbox)| {
            self.sandbox = Some(sandbox);
            result
        });
        // An error without a line gets that of the function.
        result.map_err(|error| error.to_finding().at(function.clone()).into())
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Session").field("plugin", &self.plugin.name).finish_non_exhaustive()
    }
}
