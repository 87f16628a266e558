//! The section `Plugins`, in which an organization rules the plugins that run inside the app.

use std::collections::BTreeSet;

use moonkeep_contract::Id;
use moonkeep_contract::policy::{additive, organization_only};
use moonkeep_plugins::PluginHash;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const HASH_DIGITS: usize = 64;

/// Which plugins may run inside the app, and what they may do.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
pub(crate) struct PluginRules {
    /// The only permissions that any such plugin can have, the organization's too. Without this list
    /// there is no cap, and an empty one allows none.
    #[schemars(transform = organization_only)]
    allowed_permissions: Option<BTreeSet<String>>,
    /// The only local plugins that may run, each by its hash or its ID. Any plugin can write any ID,
    /// so only a hash allows one securely. Without this list, all may.
    #[schemars(transform = organization_only)]
    allowed: Option<BTreeSet<HashOrId>>,
    /// Local plugins that may not run, each by its hash or its ID.
    #[schemars(transform = organization_only, transform = additive)]
    forbidden: BTreeSet<HashOrId>,
    /// The IDs of the organization's plugins that the user cannot disable.
    #[schemars(transform = organization_only, transform = additive)]
    pub(crate) required: BTreeSet<Id>,
}

/// A plugin's hash in upper case, or its ID as that displays.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, description = "", example = &"7d1c0b52-3f0e-4a58-9a55-0c1f6f1d2a01")]
struct HashOrId(String);

impl TryFrom<String> for HashOrId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = text.trim();
        if text.len() == HASH_DIGITS && text.chars().all(|it| it.is_ascii_hexdigit()) {
            return Ok(Self(text.to_uppercase()));
        }
        let id =
            text.parse::<Id>().map_err(|_| "expected a plugin's ID, or its hash of 64 digits")?;
        Ok(Self(id.to_string()))
    }
}

impl PluginRules {
    pub(crate) const SECTION: &str = "Plugins";
    pub(crate) const CAP: &str = "Plugins.AllowedPermissions";

    /// The key of the setting that keeps this local plugin from running, if one does.
    pub(crate) fn forbidding_key(&self, id: Id, hash: Option<&PluginHash>) -> Option<&'static str> {
        let names =
            [id.to_string(), hash.map(PluginHash::to_string).unwrap_or_default()].map(HashOrId);
        let is_in = |list: &BTreeSet<HashOrId>| names.iter().any(|name| list.contains(name));
        // A plugin must not escape the list by a file that keeps it from being hashed.
        let may_be_in = hash.is_none() && self.forbidden.iter().any(|it| it.0.len() == HASH_DIGITS);
        if is_in(&self.forbidden) || may_be_in {
            return Some("Plugins.Forbidden");
        }
        self.allowed.as_ref().is_some_and(|it| !is_in(it)).then_some("Plugins.Allowed")
    }
}
