//! The page of the assistants, and the assistants that have few settings.

use moonkeep_contract::policy::{added_after, existing_file, unsure_until};
use moonkeep_contract::{Id, PluginPath, Ref};
use moonkeep_guard::ConfidenceLevel;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::choices::choices;
use crate::objects::LlmProvider;

/// The page that lists the assistants.
#[derive(Debug, Clone, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct AssistantsPage {
    /// Whether the assistants of a collapsed category are still offered elsewhere.
    #[schemars(transform = added_after("26.11.1"))]
    pub collapsed_category_assistants: OfferBehavior,
    /// Whether the assistants of a hidden category are still offered elsewhere.
    #[schemars(transform = added_after("26.11.1"))]
    #[default(OfferBehavior::TreatAsAbsent)]
    pub hidden_category_assistants: OfferBehavior,
    /// What becomes of an assistant's inputs when the user leaves it.
    #[schemars(transform = added_after("26.11.1"))]
    pub inputs_when_leaving: InputsWhenLeaving,
}

/// The Beyond Facts Lab assistant.
#[derive(Debug, Clone, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct BeyondFactsLab {
    /// The LLM provider to start with.
    #[schemars(transform = added_after("26.11.1"))]
    pub preselected_provider: Option<Ref<LlmProvider>>,
    /// The confidence that a provider needs to be used for this.
    #[schemars(transform = added_after("26.11.1"))]
    #[default(ConfidenceLevel::Medium)]
    pub minimum_provider_confidence: ConfidenceLevel,
    /// Lets the user replace the assistant's prompts.
    #[schemars(transform = added_after("26.11.1"))]
    pub allow_prompt_overrides: bool,
    /// The organization's own rules for the assistant.
    #[schemars(length(max = 2000), transform = added_after("26.11.1"))]
    pub organization_rules: String,
}

/// The assistant that compares the answers of models.
#[derive(Debug, Clone, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct ModelComparison {
    /// Starts with the preselected options of this section.
    #[schemars(transform = added_after("26.11.1"))]
    pub preselect_options: bool,
    /// The confidence that a provider needs to be used for this.
    #[schemars(transform = added_after("26.11.1"))]
    pub minimum_provider_confidence: ConfidenceLevel,
    /// The LLM provider to start with.
    #[schemars(transform = added_after("26.11.1"))]
    #[default(Some(Id::NIL.into()))]
    pub preselected_provider: Option<Ref<LlmProvider>>,
    /// The LLM provider that judges the answers.
    #[schemars(transform = added_after("26.11.1"))]
    #[default(Some(Id::NIL.into()))]
    pub preselected_judge_provider: Option<Ref<LlmProvider>>,
}

/// The assistant that drafts assistant plugins.
#[derive(Debug, Clone, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct AssistantBuilder {
    /// Starts with the preselected options of this section.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    #[default(true)]
    pub preselect_options: bool,
    /// The LLM provider to start with.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub preselected_provider: Option<Ref<LlmProvider>>,
    /// The language of the drafted assistant.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub preselected_output_language: OutputLanguage,
    /// The language that `OTHER` stands for.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub preselected_other_output_language: String,
    /// The confidence that a provider needs to be used for this.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub minimum_provider_confidence: ConfidenceLevel,
}

/// The assistant that improves a prompt.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct PromptOptimizer {
    /// Starts with the preselected options of this section.
    #[schemars(transform = added_after("26.10.1"))]
    pub preselect_options: bool,
    /// The language of the improved prompt.
    #[schemars(transform = added_after("26.10.1"))]
    pub preselected_target_language: OutputLanguage,
    /// The language that `OTHER` stands for.
    #[schemars(transform = added_after("26.10.1"))]
    pub preselected_other_language: String,
    /// What the improvement should pay attention to.
    #[schemars(transform = added_after("26.10.1"))]
    pub preselected_important_aspects: String,
    /// A guide to writing prompts, to use in place of the built-in one.
    #[schemars(transform = existing_file, transform = added_after("26.10.1"))]
    pub preselected_custom_prompt_guide_path: PluginPath,
    /// The confidence that a provider needs to be used for this.
    #[schemars(transform = added_after("26.10.1"))]
    pub minimum_provider_confidence: ConfidenceLevel,
    /// The LLM provider to start with.
    #[schemars(transform = added_after("26.10.1"))]
    pub preselected_provider: Option<Ref<LlmProvider>>,
}

choices! {
    /// Whether an assistant that is out of sight is still offered.
    #[derive(Default)]
    pub enum OfferBehavior { #[default] KeepOffering, TreatAsAbsent }

    /// What becomes of an assistant's inputs when the user leaves it.
    #[derive(Default)]
    pub enum InputsWhenLeaving { #[default] KeepInputs, DiscardInputs }

    /// The language that an assistant writes in. `AS_IS` keeps that of its input.
    #[derive(Default)]
    pub enum OutputLanguage {
        #[default] AsIs, EnUs, EnGb, ZhCn, HiIn, EsEs, FrFr, DeDe, DeCh, DeAt, JaJp, RuRu, Other,
    }
}
