//! The table `ASSISTANT`.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::LazyLock;

use moonkeep_contract::codes::MISSING_FIELD;
use moonkeep_contract::policy::{added_after, read_apart, trimmed, unsure_until};
use moonkeep_contract::{Contract, Id, Mode, Reader, Target, Text};
use moonkeep_value::{Finding, KeyPath, Opaque, Severity, Value};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;

use super::component::walk;
use super::{ASSISTANT, Component, tree};
use crate::V26_8_1;
use crate::codes::INVALID_FORM;

/// What an assistant plugin offers.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Definition {
    /// The name on its tile and its page.
    pub title: String,
    /// What it is for.
    pub description: String,
    /// The tools that a form fixes, or that a launcher preselects. Empty leaves them to the user.
    /// This grants nothing.
    pub tool_ids: Vec<Text>,
    /// What it is.
    pub body: Body,
}

/// The two kinds of assistant.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Body {
    /// Inputs that become one request.
    Form(Form),
    /// A tile that opens a prepared chat.
    Launcher(Launcher),
}

/// Inputs that become one request to a model.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Form {
    /// The author's instructions for the model.
    pub system_prompt: String,
    /// The label of the button that sends the request.
    pub submit_text: String,
    /// Whether the user's profile reaches the model and the callbacks.
    pub allows_profiles: bool,
    /// What a chat that continues the result is told.
    pub chat_system_prompt: ChatSystemPrompt,
    /// Its outermost components.
    pub children: Vec<Component>,
    pub(super) has_build_prompt: bool,
}

/// The instructions for a chat that continues an assistant's result.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChatSystemPrompt {
    /// The app's usual ones.
    AppDefault,
    /// The assistant's own.
    Assistant,
    /// These.
    Custom(Text),
}

/// A tile that opens a prepared chat. What it does not name is as in any new chat.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Launcher {
    /// The workspace that keeps the chat. Without one, the chat is temporary.
    pub workspace: Option<String>,
    /// The LLM provider.
    pub provider: Option<Id>,
    /// The profile. The nil GUID means none.
    pub profile: Option<Id>,
    /// The chat template. The nil GUID means none.
    pub chat_template: Option<Id>,
    /// The data sources.
    pub data_sources: Vec<Id>,
}

impl Form {
    /// Every component at any depth, in the order in which they are shown.
    pub fn components(&self) -> impl Iterator<Item = &Component> {
        walk(&self.children)
    }
}

/// The table as plugins write it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Written {
    /// The name on its tile and its page.
    title: String,
    /// What it is for.
    description: String,
    /// The model's instructions. A form needs it.
    system_prompt: Option<String>,
    /// The label of the button that sends the request. A form needs it.
    submit_text: Option<String>,
    /// Lets the user's profile reach the model. A form needs it.
    allow_profiles: Option<bool>,
    /// `{ Type = "FORM", Children = { … } }`. A form needs it.
    #[serde(skip)]
    #[schemars(!skip, rename = "UI", transform = read_apart)]
    _ui: Option<Json>,
    /// A function that gets `input` and returns the prompt. Without it, the prompt lists every input.
    #[serde(skip)]
    #[schemars(!skip, rename = "BuildPrompt", transform = read_apart)]
    _build_prompt: Option<Json>,
    /// `OPEN_WORKSPACE_CHAT_BY_NAME` or `OPEN_TEMPORARY_CHAT` makes it a launcher.
    launch_behavior: Option<LaunchBehavior>,
    /// The workspace of a launcher's chat.
    #[schemars(transform = trimmed)]
    workspace_name: Option<String>,
    /// The LLM provider of a launcher's chat.
    #[schemars(transform = added_after("26.8.1"))]
    provider_id: Option<Id>,
    /// The profile of a launcher's chat. The nil GUID means none.
    #[schemars(transform = added_after("26.8.1"))]
    profile_id: Option<Id>,
    /// The template of a launcher's chat. The nil GUID means none.
    #[schemars(transform = added_after("26.8.1"))]
    chat_template_id: Option<Id>,
    /// The data sources of a launcher's chat.
    #[schemars(length(min = 1), transform = added_after("26.8.1"))]
    data_source_ids: Option<Vec<Id>>,
    /// The tools that a form fixes, or that a launcher preselects.
    #[schemars(length(min = 1), transform = trimmed, transform = added_after("26.8.2"))]
    tool_ids: Option<Vec<Text>>,
    /// What a chat that continues the result is told: `AI_STUDIO_DEFAULT`, `ASSISTANT` or `CUSTOM`.
    #[schemars(transform = added_after("26.10.1"))]
    chat_system_prompt: Option<ChatPromptChoice>,
    /// The instructions for `CUSTOM`.
    #[schemars(transform = added_after("26.10.1"))]
    custom_chat_system_prompt: Option<Text>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum LaunchBehavior {
    None,
    OpenWorkspaceChatByName,
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    OpenTemporaryChat,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum ChatPromptChoice {
    AiStudioDefault,
    Assistant,
    Custom,
}

pub(super) static CONTRACT: LazyLock<Contract> =
    LazyLock::new(|| Contract::of::<Written>().expect("the table has a supported shape"));

const FORM_NEEDS: [&str; 4] = ["SystemPrompt", "SubmitText", "AllowProfiles", "UI"];
const ONLY_FOR_FORMS: [&str; 3] = ["BuildPrompt", "ChatSystemPrompt", "CustomChatSystemPrompt"];
const ONLY_FOR_LAUNCHERS: [&str; 5] =
    ["WorkspaceName", "ProviderId", "ProfileId", "ChatTemplateId", "DataSourceIds"];

impl Definition {
    /// Reads the global. The result must not be used if one of the findings is an error.
    pub(crate) fn read(table: &Value, target: Target) -> (Option<Self>, Vec<Finding>) {
        if table.is_nil() {
            let finding = Finding::error(MISSING_FIELD, format!("`{ASSISTANT}` is missing"));
            return (
                None,
                vec![
                    finding
                        .with_help("write `ASSISTANT = { Title = …, Description = …, … }`")
                        .at("TYPE".into()),
                ],
            );
        }
        let mut reading = Reading { table, reader: Reader::new(Mode::Strict).for_target(target) };
        (reading.definition(), reading.reader.into_findings())
    }
}

struct Reading<'a> {
    table: &'a Value,
    reader: Reader<'a>,
}

impl Reading<'_> {
    fn definition(&mut self) -> Option<Definition> {
        let written: Option<Written> = self.reader.read(&CONTRACT, self.table, &ASSISTANT.into());
        // The components are read in any case, so that one run reports every fault.
        let children = match &self.table["UI"] {
            Value::Nil => Vec::new(),
            ui => tree::read(ui, &path("UI"), &mut self.reader),
        };
        let mut written = written?;
        let (title, description) =
            (std::mem::take(&mut written.title), std::mem::take(&mut written.description));
        let tool_ids = self.distinct("ToolIds", written.tool_ids.take());
        let body = match written.launch_behavior {
            None | Some(LaunchBehavior::None) => Body::Form(self.form(written, children)),
            Some(behavior) => Body::Launcher(self.launcher(written, behavior)),
        };
        Some(Definition { title, description, tool_ids, body })
    }

    fn form(&mut self, written: Written, children: Vec<Component>) -> Form {
        self.demand("a form");
        self.ignore(&ONLY_FOR_LAUNCHERS, "a form");
        let has_build_prompt = self.table["BuildPrompt"] == Value::Opaque(Opaque::Function);
        if !has_build_prompt && !self.table["BuildPrompt"].is_nil() {
            self.report(
                Severity::Warning,
                "BuildPrompt",
                "`BuildPrompt` is no function, so it is ignored",
                "write `BuildPrompt = function(input) … end`",
            );
        }
        let chat_system_prompt =
            match (written.chat_system_prompt, written.custom_chat_system_prompt) {
                (Some(ChatPromptChoice::Custom), Some(text)) => ChatSystemPrompt::Custom(text),
                (Some(ChatPromptChoice::Assistant), None) => ChatSystemPrompt::Assistant,
                (Some(ChatPromptChoice::AiStudioDefault) | None, None) => {
                    ChatSystemPrompt::AppDefault
                }
                (_, text) => {
                    let field =
                        if text.is_some() { "CustomChatSystemPrompt" } else { "ChatSystemPrompt" };
                    self.report(
                    Severity::Error,
                    field,
                    "`CustomChatSystemPrompt` and `ChatSystemPrompt = \"CUSTOM\"` need each other",
                    "write both, or neither",
                );
                    ChatSystemPrompt::AppDefault
                }
            };
        Form {
            system_prompt: written.system_prompt.unwrap_or_default().trim().to_owned(),
            submit_text: written.submit_text.unwrap_or_default(),
            allows_profiles: written.allow_profiles.unwrap_or_default(),
            chat_system_prompt,
            children,
            has_build_prompt,
        }
    }

    fn launcher(&mut self, written: Written, behavior: LaunchBehavior) -> Launcher {
        if !self.reader.target().is_after(V26_8_1) {
            self.demand("in release 26.8.1, a launcher");
        }
        self.ignore(&ONLY_FOR_FORMS, "a launcher");
        let workspace = written.workspace_name.filter(|name| !name.is_empty());
        match (behavior, &workspace) {
            (LaunchBehavior::OpenWorkspaceChatByName, None) => self.report(
                Severity::Error,
                "LaunchBehavior",
                "this launcher needs a `WorkspaceName`",
                "name the workspace",
            ),
            (LaunchBehavior::OpenTemporaryChat, Some(_)) => self.report(
                Severity::Error,
                "WorkspaceName",
                "a temporary chat has no workspace",
                "remove it",
            ),
            _ => {}
        }
        let data_sources = self.distinct("DataSourceIds", written.data_source_ids);
        for (field, is_nil) in [
            ("ProviderId", written.provider_id == Some(Id::NIL)),
            ("DataSourceIds", data_sources.contains(&Id::NIL)),
        ] {
            if is_nil {
                self.report(
                    Severity::Error,
                    field,
                    &format!("`{field}` cannot have the nil GUID"),
                    "write an object's `Id`, or remove it",
                );
            }
        }
        Launcher {
            workspace,
            provider: written.provider_id,
            profile: written.profile_id,
            chat_template: written.chat_template_id,
            data_sources,
        }
    }

    /// Demands the fields of a form, for `whom`.
    fn demand(&mut self, whom: &str) {
        for field in FORM_NEEDS.into_iter().filter(|field| self.table[field].is_nil()) {
            let finding = Finding::error(MISSING_FIELD, format!("{whom} needs `{field}`"));
            self.reader.report(finding.with_help("add it").at(ASSISTANT.into()));
        }
        if self.table["AllowProfiles"].as_str().is_some() {
            self.report(
                Severity::Error,
                "AllowProfiles",
                "`AllowProfiles` is written in quotes",
                "remove the quotes",
            );
        }
    }

    fn ignore(&mut self, fields: &[&str], whom: &str) {
        for field in fields.iter().filter(|field| !self.table[field].is_nil()) {
            self.report(
                Severity::Warning,
                field,
                &format!("{whom} ignores `{field}`"),
                "remove it, or change `LaunchBehavior`",
            );
        }
    }

    fn distinct<T: Eq + Hash>(&mut self, field: &str, list: Option<Vec<T>>) -> Vec<T> {
        let list = list.unwrap_or_default();
        if list.iter().collect::<HashSet<_>>().len() < list.len() {
            self.report(
                Severity::Error,
                field,
                &format!("`{field}` has an entry twice"),
                "remove one of the two",
            );
        }
        list
    }

    fn report(&mut self, severity: Severity, field: &str, cause: &str, help: &str) {
        self.reader
            .report(Finding::new(severity, INVALID_FORM, cause).with_help(help).at(path(field)));
    }
}

pub(super) fn path(field: &str) -> KeyPath {
    KeyPath::from(ASSISTANT).join(field)
}
