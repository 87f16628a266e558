//! The section `DataTools`.

use std::collections::{BTreeMap, BTreeSet};

use moonkeep_contract::policy::{added_after, except, no_override, user_only};
use moonkeep_guard::ConfidenceLevel;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

/// Which tools a model may call, and how they are set up.
#[derive(Debug, Clone, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Tools {
    /// Lets models call tools at all.
    #[schemars(transform = added_after("26.8.2"))]
    #[default(true)]
    pub enable_tools: bool,
    /// The tools and collections that the organization switches off.
    #[schemars(transform = no_override, transform = added_after("26.8.2"))]
    pub disabled_tool_ids: BTreeSet<String>,
    /// The tools and collections that the user switches off.
    #[schemars(transform = user_only, transform = added_after("26.8.2"))]
    pub user_disabled_tool_ids: BTreeSet<String>,
    /// The confidence that a provider needs to be offered a tool, by tool or collection.
    #[schemars(transform = except("UNKNOWN"), transform = added_after("26.8.2"))]
    pub minimum_provider_confidence_by_tool_id: BTreeMap<String, ConfidenceLevel>,
    /// Tool settings that beat the user's, keyed `toolId.fieldName`.
    #[schemars(transform = added_after("26.8.2"))]
    pub locked_tool_settings: BTreeMap<String, String>,
    /// Tool settings that apply where the user has none, keyed `toolId.fieldName`.
    #[schemars(transform = added_after("26.8.2"))]
    pub default_tool_settings: BTreeMap<String, String>,
}
