//! Naming the plugin that a value or a refusal comes from.

use std::fmt;

use moonkeep_contract::Id;
use schemars::JsonSchema;
use serde::Serialize;

/// The plugin that something comes from. All is empty where none does.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Origin {
    /// The plugin's ID.
    pub plugin: Option<Id>,
    /// The plugin's name.
    pub plugin_name: Option<String>,
    /// Whom to ask about the plugin.
    pub contact: Option<String>,
}

/// The plugin's name in quotes, or "the user".
impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.plugin_name {
            Some(name) => write!(formatter, "{name:?}"),
            None => formatter.write_str("the user"),
        }
    }
}
