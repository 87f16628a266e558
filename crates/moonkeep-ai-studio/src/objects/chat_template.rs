use std::collections::{BTreeSet, HashSet};

use moonkeep_contract::policy::{added_after, refers_to, trimmed, unsure_until};
use moonkeep_contract::{Id, PluginPath, Ref, Text};
use moonkeep_guard::RetrievalMode;
use moonkeep_objects::{Descriptor, Exporting, Import, Importing, Rules};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DataSource, LlmProvider, Profile};
use crate::V26_8_1;
use crate::choices::choices;

/// A prepared start for a chat.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct ChatTemplate {
    /// The name that the user sees.
    pub name: String,
    /// The model's instructions.
    pub system_prompt: String,
    /// The text that waits in the input field.
    #[serde(default)]
    pub predefined_user_prompt: String,
    /// Lets a profile add to the instructions.
    #[serde(default)]
    pub allow_profile_usage: bool,
    /// Messages that show the model what is wanted.
    #[serde(default)]
    pub example_conversation: Vec<ExampleMessage>,
    /// Files to attach: absolute paths, or paths inside the plugin. They need not exist.
    #[serde(default)]
    pub file_attachments: Vec<PluginPath>,
    /// The tools and collections to start with. Absent means the chat's usual ones, and empty none.
    #[schemars(transform = trimmed, transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub tool_ids: Option<BTreeSet<Text>>,
    /// The LLM provider to start with.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub provider_id: Option<Ref<LlmProvider>>,
    /// The profile to start with. The nil GUID means none.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub profile_id: Option<Ref<Profile>>,
    /// The workspace in which the chat is kept.
    #[schemars(transform = trimmed, transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub workspace_name: Option<Text>,
    /// The data sources to start with. Absent means the chat's usual options.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub data_source_options: Option<DataSourceOptions>,
}

/// One message of an example conversation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct ExampleMessage {
    /// Who speaks.
    pub role: Role,
    /// What they say.
    pub content: Text,
}

/// How a chat uses data sources.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct DataSourceOptions {
    /// Switches data sources off.
    pub disable_data_sources: bool,
    /// Lets an agent pick the data sources.
    pub automatic_data_source_selection: bool,
    /// Lets an agent check the retrieved passages.
    pub automatic_validation: bool,
    /// When the data sources are searched.
    pub retrieval_mode: RetrievalMode,
    /// The data sources to start with.
    #[schemars(transform = refers_to::<DataSource>)]
    pub preselected_data_source_ids: Vec<Text>,
}

choices! {
    /// Who speaks in a conversation. An example needs only `SYSTEM`, `USER` and `AI`.
    pub enum Role { System, User, Ai, Agent, None, Unknown }
}

impl Descriptor for ChatTemplate {
    const TABLE: &str = "CHAT_TEMPLATES";
    const IMPORT: Import = Import::Allowed(&["DataApp.AllowUserToImportChatTemplate"]);

    fn name(&self) -> &str {
        &self.name
    }

    fn check(&mut self, rules: &mut Rules<'_>) {
        self.provider_id.take_if(|provider| provider.id() == Id::NIL);
        if self.file_attachments.iter().any(PluginPath::is_empty) {
            self.file_attachments.retain(|path| !path.is_empty());
            rules.warn("FileAttachments", "a blank attachment is skipped", "remove it");
        }
        if !self.allow_profile_usage && self.profile_id.is_some_and(|it| it.id() != Id::NIL) {
            rules.warn(
                "ProfileId",
                "`ProfileId` has no effect, because the template allows no profile",
                "set `AllowProfileUsage` to true, or remove `ProfileId`",
            );
        }
    }

    fn export(&mut self, exporting: &mut Exporting) {
        if self.example_conversation.iter().any(|it| !matches!(it.role, Role::User | Role::Ai)) {
            exporting.refuse(
                "an example message is neither the user's nor the AI's",
                "give each message the `Role` USER or AI",
            );
        }
        exporting.quote_field("FileAttachments");
        if exporting.bundles_files() {
            let folder = format!("attachments/{}", exporting.id());
            self.file_attachments.iter_mut().for_each(|path| exporting.bundle(path, &folder));
        }
        let sources = self.data_source_options.as_ref().map(|it| &it.preselected_data_source_ids);
        let references = [
            ("ProviderId", self.provider_id.is_some()),
            ("ProfileId", self.profile_id.is_some_and(|it| it.id() != Id::NIL)),
            ("PreselectedDataSourceIds", sources.is_some_and(|it| !it.is_empty())),
        ];
        for (field, is_set) in references {
            if is_set && exporting.target().is_after(V26_8_1) {
                exporting.comment(&format!("{field} refers to the sender's objects; check it."));
            }
        }
    }

    fn import(&mut self, _: &mut Importing<'_>) {
        let mut seen = HashSet::new();
        self.file_attachments.retain(|path| seen.insert(path.clone()));
    }
}
