//! What every plugin says about itself.

use std::sync::LazyLock;

use moonkeep_contract::codes::INVALID_VALUE;
use moonkeep_contract::policy::trimmed;
use moonkeep_contract::{Contract, Id, Reader, Text, Version};
use moonkeep_value::{Finding, KeyPath, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The globals that a plugin of any type sets.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub struct Manifest {
    /// The plugin's identity. It stays the same through all its versions.
    pub id: Id,
    /// What people call the plugin.
    pub name: Text,
    /// The plugin's own version.
    pub version: Version,
    /// What kind of plugin it is, such as `CONFIGURATION`.
    #[serde(rename = "TYPE")]
    pub plugin_type: Text,
    /// Among the plugins of one location, a higher priority wins.
    #[serde(default)]
    pub priority: i64,
    /// Whom to ask about the plugin. It is shown beside what the plugin locks.
    #[serde(default)]
    #[schemars(transform = trimmed)]
    pub support_contact: Option<Text>,
}

impl Manifest {
    /// Its fields, which are the names of the globals.
    #[doc(hidden)]
    pub fn contract() -> &'static Contract {
        static CONTRACT: LazyLock<Contract> =
            LazyLock::new(|| Contract::of::<Manifest>().expect("a manifest has a supported shape"));
        &CONTRACT
    }

    /// Reads a map of those globals. `None` comes with at least one error in `reader`.
    pub fn read(globals: &Value, reader: &mut Reader<'_>) -> Option<Self> {
        let manifest: Self = reader.read(Self::contract(), globals, &KeyPath::root())?;
        let placeholders = [
            (manifest.id == Id::NIL, "ID", "give the plugin a fresh GUID"),
            (manifest.version == Version::new(0, 0, 0), "VERSION", "start at \"1.0.0\""),
        ];
        let mut is_valid = true;
        for (_, global, help) in placeholders.into_iter().filter(|(is_zero, ..)| *is_zero) {
            let finding = Finding::error(INVALID_VALUE, format!("`{global}` is all zeros"));
            reader.report(finding.with_help(help).at(global.into()));
            is_valid = false;
        }
        is_valid.then_some(manifest)
    }
}
