//! The sections about chats.

use moonkeep_contract::Ref;
use moonkeep_contract::policy::{added_after, refers_to, unsure_until};
use moonkeep_guard::{ConfidenceLevel, RetrievalMode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::choices::choices;
use crate::objects::{ChatTemplate, DataSource, LlmProvider, Profile};

/// How a new chat starts.
#[derive(Debug, Clone, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Chat {
    /// Starts with the preselected options of this section.
    pub preselect_options: bool,
    /// The LLM provider to start with.
    pub preselected_provider: Option<Ref<LlmProvider>>,
    /// The profile to start with. Empty means the app's, and the nil GUID means none.
    #[schemars(transform = refers_to::<Profile>)]
    pub preselected_profile: String,
    /// The chat template to start with.
    #[schemars(transform = refers_to::<ChatTemplate>)]
    pub preselected_chat_template: String,
    /// Starts with data sources switched off.
    #[default(true)]
    pub preselected_data_sources_disabled: bool,
    /// Lets an agent pick the data sources.
    pub preselected_data_sources_automatic_selection: bool,
    /// Lets an agent check the retrieved passages.
    pub preselected_data_sources_automatic_validation: bool,
    /// The data sources to start with.
    #[schemars(transform = refers_to::<DataSource>)]
    pub preselected_data_source_ids: Vec<String>,
    /// When the data sources are searched.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub preselected_data_sources_retrieval_mode: RetrievalMode,
    /// Whether a chat that an assistant opens gets these data source options.
    pub send_to_chat_data_source_behavior: SendToChatDataSourceBehavior,
    /// Reads an attached file again after it has changed.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub read_changed_attachments_again: bool,
}

/// Summarizing a chat that outgrows the model's context window.
#[derive(Debug, Clone, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct ChatCompression {
    /// The LLM provider that writes the summary.
    #[schemars(transform = added_after("26.11.1"))]
    pub preselected_provider: Option<Ref<LlmProvider>>,
    /// The confidence that a provider needs to be used for this.
    #[schemars(transform = added_after("26.11.1"))]
    pub minimum_provider_confidence: ConfidenceLevel,
    /// What the summary should concentrate on.
    #[schemars(transform = added_after("26.11.1"))]
    pub preselected_focus: String,
    /// What happens once the context window counts as full.
    #[schemars(transform = added_after("26.11.1"))]
    pub context_window_full_behavior: ContextWindowFullBehavior,
    /// The percentage of the context window from which it counts as full.
    #[schemars(range(min = 50, max = 95), transform = added_after("26.11.1"))]
    #[default(95)]
    pub context_window_threshold_percent: u32,
    /// The greatest length of a summary, in tokens.
    #[schemars(range(min = 1024, max = 32768), transform = added_after("26.11.1"))]
    #[default(8192)]
    pub max_summary_tokens: u32,
}

choices! {
    /// Which data sources a chat has when an assistant opens it.
    #[derive(Default)]
    pub enum SendToChatDataSourceBehavior {
        #[default] NoDataSources, ApplyStandardChatDataSourceOptions,
    }

    /// What to do with a message that no longer fits the context window.
    #[derive(Default)]
    pub enum ContextWindowFullBehavior {
        #[default] Ask, CompressIntoNewChat, CompressAndReplace, SendWithoutAsking,
    }
}
