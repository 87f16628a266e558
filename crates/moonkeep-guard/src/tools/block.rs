//! Why a tool is not offered.

use crate::{ConfidenceLevel, OutboundRestriction};

/// Why a tool is neither listed nor called. It displays as the cause.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Block {
    /// The policy allows no tools.
    #[error("all tools are switched off")]
    ToolsSwitchedOff,
    /// The model's profile says that it cannot call tools.
    #[error("the model cannot use tools")]
    ModelCannotUseTools,
    /// The tool is unknown, belongs to another part of the app, or is missing from this build.
    #[error("the tool is not available here")]
    NotAvailableHere,
    /// The organization has switched the tool off.
    #[error("the organization has switched the tool off")]
    ToolSwitchedOff,
    /// The user has switched the tool off.
    #[error("the user has switched the tool off")]
    ToolSwitchedOffByUser,
    /// The tool lacks a setting or a grant.
    #[error("the tool is not configured")]
    NotConfigured,
    /// The provider is not trusted enough.
    #[error("the provider's confidence is {level}, and at least {required} is needed")]
    #[non_exhaustive]
    ProviderConfidenceTooLow {
        /// The provider's level.
        level: ConfidenceLevel,
        /// The tool's minimum, or the global one if that is higher.
        required: ConfidenceLevel,
    },
    /// The tool could carry restricted data out of the conversation.
    #[error(
        "the tool can send data out, and the conversation holds data{} restricted to {restriction}",
        data_source.as_ref().map(|id| format!(" from {id:?}")).unwrap_or_default()
    )]
    #[non_exhaustive]
    OutboundDataRestricted {
        /// The conversation's restriction.
        restriction: OutboundRestriction,
        /// The ID of the data source that demands it.
        data_source: Option<String>,
    },
    /// Nothing forbids the tool, but the request's selection leaves it out.
    #[error("the tool is not selected")]
    NotSelected,
}

impl Block {
    /// The reason's stable name, such as `TOOL_SWITCHED_OFF`.
    pub fn code(&self) -> &'static str {
        match self {
            Self::ToolsSwitchedOff => "TOOLS_SWITCHED_OFF",
            Self::ModelCannotUseTools => "MODEL_CANNOT_USE_TOOLS",
            Self::NotAvailableHere => "NOT_AVAILABLE_HERE",
            Self::ToolSwitchedOff => "TOOL_SWITCHED_OFF",
            Self::ToolSwitchedOffByUser => "TOOL_SWITCHED_OFF_BY_USER",
            Self::NotConfigured => "NOT_CONFIGURED",
            Self::ProviderConfidenceTooLow { .. } => "PROVIDER_CONFIDENCE_TOO_LOW",
            Self::OutboundDataRestricted { .. } => "OUTBOUND_DATA_RESTRICTED",
            Self::NotSelected => "NOT_SELECTED",
        }
    }

    /// The remedy.
    pub fn hint(&self) -> &'static str {
        match self {
            Self::ToolsSwitchedOff => "switch tools on, or ask your administrator to",
            Self::ModelCannotUseTools => "choose a model that can call functions",
            Self::NotAvailableHere => "check the tool's ID, and that it is installed",
            Self::ToolSwitchedOff => "ask your administrator to allow it",
            Self::ToolSwitchedOffByUser => "switch it on",
            Self::NotConfigured => "give it the settings and permissions that it needs",
            Self::ProviderConfidenceTooLow { .. } => "choose a provider that is trusted more",
            Self::OutboundDataRestricted { .. } => "use the tool in a new conversation",
            Self::NotSelected => "select it",
        }
    }
}
