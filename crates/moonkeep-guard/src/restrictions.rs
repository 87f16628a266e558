//! What data demands of the conversation that it enters.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where tools may send data once this data is in a conversation, loosest first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)] //
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename = "OutboundDataRestriction", rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum OutboundRestriction {
    /// Anywhere.
    #[default]
    Unrestricted,
    /// To configured services, and to addresses that the model did not write.
    OnlyLinksFromChat,
    /// To configured services only.
    OnlyConfiguredServices,
}

/// Which providers may see data, loosest first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)] //
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum SecurityPolicy {
    /// Nothing has been demanded.
    #[default]
    NotSpecified,
    /// Any provider.
    AllowAny,
    /// Self-hosted providers, and those that the organization lists as trusted.
    SelfHosted,
}
