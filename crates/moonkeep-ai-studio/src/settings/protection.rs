//! The sections that say which data may reach which provider.

use std::collections::{BTreeMap, BTreeSet};

use moonkeep_contract::policy::{added_after, keyed_by, no_override, refers_to, unsure_until};
use moonkeep_guard::{ConfidenceLevel, ConfidenceScheme, OutboundRestriction, ProviderFamily};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::objects::{EmbeddingProvider, LlmProvider, TranscriptionProvider};

/// How far providers are trusted.
#[derive(Debug, Clone, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Confidence {
    /// Holds every provider to the global minimum.
    pub enforce_global_minimum_confidence: bool,
    /// The confidence that every provider needs, while that is enforced.
    pub global_minimum_confidence: ConfidenceLevel,
    /// Shows each provider's confidence level.
    #[default(true)]
    pub show_provider_confidence: bool,
    /// The scheme that gives each provider family its level.
    pub confidence_scheme: ConfidenceScheme,
    /// The level of each provider family under the scheme `CUSTOM`.
    #[schemars(transform = keyed_by::<ProviderFamily>)]
    pub custom_confidence_scheme: BTreeMap<ProviderFamily, ConfidenceLevel>,
}

/// Where the content of data sources may go.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct DataSourceSecurity {
    /// The providers that may see data meant for self-hosted providers only.
    #[schemars(transform = refers_to::<LlmProvider>)]
    #[schemars(transform = refers_to::<EmbeddingProvider>)]
    #[schemars(transform = refers_to::<TranscriptionProvider>)]
    #[schemars(transform = no_override)]
    pub trusted_provider_ids: BTreeSet<String>,
    /// The loosest restriction on tools that any data source can have.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub minimum_outbound_data_restriction: OutboundRestriction,
}

/// Which mailboxes may be connected, and where their content may go.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Mailboxes {
    /// The loosest restriction on tools that any mailbox can have.
    #[schemars(transform = added_after("26.9.1"))]
    pub minimum_outbound_data_restriction: OutboundRestriction,
    /// Admits only the mail servers listed in `MAILBOX_PROVIDERS`.
    #[schemars(transform = added_after("26.9.1"))]
    pub allow_only_organization_mail_servers: bool,
}
