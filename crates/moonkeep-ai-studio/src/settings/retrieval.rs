//! The sections about indexing data, and the agents that prepare it for a chat.

use moonkeep_contract::Ref;
use moonkeep_contract::policy::{added_after, advisory, formerly, unsure_until};
use moonkeep_guard::ConfidenceLevel;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::objects::LlmProvider;

/// The pace at which local data sources are indexed.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct DataSourceIndexing {
    /// The shortest pause between two steps, in seconds.
    #[schemars(range(max = 300), transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub minimum_pause_between_steps_seconds: u32,
    /// The longest pause between two steps, in seconds.
    #[schemars(range(max = 300), transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub maximum_pause_between_steps_seconds: u32,
}

/// The agent that reduces a web page to its content.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct TextContentCleaner {
    /// Starts with the preselected options of this section.
    #[schemars(transform = added_after("26.11.1"))]
    pub preselect_options: bool,
    /// The LLM provider to start with.
    #[schemars(transform = added_after("26.11.1"))]
    pub preselected_provider: Option<Ref<LlmProvider>>,
    /// The confidence that a provider needs to be used for this.
    #[schemars(transform = added_after("26.11.1"))]
    pub minimum_provider_confidence: ConfidenceLevel,
}

/// The agent that picks the data sources for a message.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct DataSourceSelection {
    /// Starts with the preselected options of this section.
    #[schemars(transform = formerly("DataAgentDataSourceSelection.PreselectAgentOptions", "26.11.1"))]
    pub preselect_options: bool,
    /// The LLM provider to start with.
    #[schemars(transform = formerly("DataAgentDataSourceSelection.PreselectedAgentProvider", "26.11.1"))]
    pub preselected_provider: Option<Ref<LlmProvider>>,
    /// The confidence that a provider needs to be used for this.
    #[schemars(transform = added_after("26.11.1"))]
    pub minimum_provider_confidence: ConfidenceLevel,
}

/// The agent that checks whether a retrieved passage is relevant.
#[derive(Debug, Clone, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct RetrievalContextValidation {
    /// Checks retrieved passages before they reach the chat.
    #[schemars(transform = formerly("DataAgentRetrievalContextValidation.EnableRetrievalContextValidation", "26.11.1"))]
    pub enable_retrieval_context_validation: bool,
    /// Starts with the preselected options of this section.
    #[schemars(transform = formerly("DataAgentRetrievalContextValidation.PreselectAgentOptions", "26.11.1"))]
    pub preselect_options: bool,
    /// The LLM provider to start with.
    #[schemars(transform = formerly("DataAgentRetrievalContextValidation.PreselectedAgentProvider", "26.11.1"))]
    pub preselected_provider: Option<Ref<LlmProvider>>,
    /// The confidence that a provider needs to be used for this.
    #[schemars(transform = added_after("26.11.1"))]
    pub minimum_provider_confidence: ConfidenceLevel,
    /// How many passages are checked at once.
    #[schemars(transform = advisory(1, 100))]
    #[schemars(transform = formerly("DataAgentRetrievalContextValidation.NumParallelValidations", "26.11.1"))]
    #[default(3)]
    pub num_parallel_validations: i32,
}
