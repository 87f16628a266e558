//! Approvals. An approval says that the organization has reviewed the plugin with a certain hash.

use std::collections::BTreeMap;

use moonkeep_plugins::PluginHash;
use moonkeep_snippet::literal;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

/// A [role](crate::CatalogBuilder::role) that tells where an organization approves plugins, by the
/// hash of their code.
#[derive(Debug, Clone, Copy)]
pub struct Approvals {
    pub(crate) plugin_type: &'static str,
    pub(crate) key: &'static str,
    read: fn(&Json) -> BTreeMap<String, Approval>,
    write: fn(&PluginHash, &str) -> Json,
}

/// The organization vouches for a plugin as it is now.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Approval {
    /// Who approved it.
    pub approved_by: Option<String>,
    /// Why.
    pub comment: Option<String>,
    /// The plugin is enabled, whatever the user chose.
    pub required: bool,
}

impl Approvals {
    /// Plugins of `plugin_type` are approved in the list setting `key`, which should be
    /// `organization_only`. `read` turns its value into approvals by hash, and `write` makes its
    /// entry for a plugin's hash and name.
    pub fn new(
        plugin_type: &'static str,
        key: &'static str,
        read: fn(&Json) -> BTreeMap<String, Approval>,
        write: fn(&PluginHash, &str) -> Json,
    ) -> Self {
        Self { plugin_type, key, read, write }
    }

    /// The approvals in the setting's `value`, by hash in upper case.
    pub(crate) fn listed_in(&self, value: &Json) -> BTreeMap<String, Approval> {
        (self.read)(value).into_iter().map(|(hash, it)| (hash.trim().to_uppercase(), it)).collect()
    }

    /// It adds to the list, so that several snippets can follow each other.
    pub(crate) fn snippet(&self, hash: &PluginHash, name: &str) -> String {
        let list = format!("CONFIG[\"SETTINGS\"][{}]", literal(&self.key.into()));
        let entry = literal(&(self.write)(hash, name));
        format!("{list} = {list} or {{}}\ntable.insert({list}, {entry})\n")
    }
}
