//! The section `DataAssistantPluginAudit`.

use moonkeep_contract::Ref;
use moonkeep_contract::policy::{added_after, additive, formerly, organization_only};
use moonkeep_guard::ConfidenceLevel;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::Approval;
use crate::choices::choices;
use crate::objects::LlmProvider;

/// The security audit of assistant plugins.
#[derive(Debug, Clone, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct AssistantPluginAudit {
    /// Demands an audit before an assistant plugin is switched on.
    #[default(true)]
    pub require_audit_before_activation: bool,
    /// The LLM provider that does the audit.
    #[schemars(transform = formerly("DataAssistantPluginAudit.PreselectedAgentProvider", "26.11.1"))]
    pub preselected_provider: Option<Ref<LlmProvider>>,
    /// The confidence that a provider needs to be used for this.
    #[schemars(transform = added_after("26.11.1"))]
    pub minimum_provider_confidence: ConfidenceLevel,
    /// The lowest result with which a plugin passes.
    pub minimum_level: AuditLevel,
    /// Keeps a plugin off when it does not pass.
    #[default(true)]
    pub block_activation_below_minimum: bool,
    /// Audits assistant plugins without being asked.
    pub automatically_audit_assistants: bool,
    /// The assistant plugins that the organization vouches for, by their hash.
    #[schemars(transform = additive, transform = organization_only)]
    pub enterprise_approved_plugins: Vec<Approval>,
}

choices! {
    /// The result of an audit, worst first.
    #[derive(Default)]
    pub enum AuditLevel { Unknown, Dangerous, #[default] Caution, Safe }
}
