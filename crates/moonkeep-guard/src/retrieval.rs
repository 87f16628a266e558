//! How a conversation reaches its data sources.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// When data sources are searched.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
// Under the names that plugins write.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename = "DataSourceRetrievalMode", rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum RetrievalMode {
    /// When the model calls the search tool.
    #[default]
    SemanticSearch,
    /// For every message.
    EveryMessage,
}

display_as_serialized!(RetrievalMode);
