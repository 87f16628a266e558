use std::collections::BTreeSet;

use moonkeep_contract::Text;
use moonkeep_contract::policy::{added_after, refers_to, strict, trimmed};
use moonkeep_guard::ConfidenceLevel;
use moonkeep_objects::{Descriptor, Exporting, Import};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{LlmProvider, Profile};

/// Rules by which a model analyzes documents.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct DocumentAnalysisPolicy {
    /// The name that the user sees.
    pub policy_name: Text,
    /// What the policy is for.
    pub policy_description: Text,
    /// What the model looks for.
    pub analysis_rules: Text,
    /// How the model presents its results.
    pub output_rules: Text,
    /// The confidence that a provider needs to see the documents.
    #[serde(default)]
    #[schemars(transform = strict)]
    pub minimum_provider_confidence: ConfidenceLevel,
    /// The only tools and collections that the analysis may use.
    #[serde(default)]
    #[schemars(transform = trimmed, transform = added_after("26.8.2"))]
    pub allowed_tool_ids: BTreeSet<Text>,
    /// The LLM provider to start with.
    #[serde(default)]
    #[schemars(transform = refers_to::<LlmProvider>)]
    pub preselected_provider: String,
    /// The profile to start with. The nil GUID means none.
    #[serde(default)]
    #[schemars(transform = refers_to::<Profile>)]
    pub preselected_profile: String,
    /// Keeps the rules out of the user's sight.
    #[serde(default)]
    #[schemars(transform = strict)]
    pub hide_policy_definition: bool,
}

impl Descriptor for DocumentAnalysisPolicy {
    const TABLE: &str = "DOCUMENT_ANALYSIS_POLICIES";
    const IMPORT: Import = Import::Allowed(&["DataApp.AllowUserToImportDocumentAnalysisPolicy"]);

    fn name(&self) -> &str {
        &self.policy_name
    }

    fn export(&mut self, exporting: &mut Exporting) {
        exporting.keep_id();
    }
}
