//! What one plugin asks of the settings.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::Setting;

/// On whose behalf a plugin speaks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Author {
    /// Whoever put it on this machine.
    Local,
    /// The organization.
    Organization,
    /// The organization, from a place that the user cannot change. Where it adds to a setting that
    /// is for the organization only, the additions of other authors do not count.
    System,
}

/// What a plugin asks of one setting.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Claim {
    /// This value, which the user cannot change. For an entry of a merged map, null forbids it.
    Lock(Json),
    /// This value, until the user chooses another.
    EditableDefault(Json),
    /// These entries, beside everyone else's.
    Add(Json),
}

impl Claim {
    /// The value asked for.
    pub fn value(&self) -> &Json {
        let (Self::Lock(value) | Self::EditableDefault(value) | Self::Add(value)) = self;
        value
    }
}

impl std::fmt::Debug for Claim {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = match self {
            Self::Lock(_) => "Lock",
            Self::EditableDefault(_) => "EditableDefault",
            Self::Add(_) => "Add",
        };
        formatter.debug_tuple(name).field(&moonkeep_contract::redact(self.value())).finish()
    }
}

/// One plugin's claims, by key.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Claims(pub(crate) BTreeMap<String, Claim>);

impl Claims {
    /// The claim on a setting, even if it was stored under a former key.
    pub fn get(&self, setting: &Setting) -> Option<&Claim> {
        setting.spellings().find_map(|key| self.0.get(key))
    }

    /// The claim on a setting, or else on the nearest struct or map that it is in.
    #[doc(hidden)]
    pub fn covering(&self, setting: &Setting) -> Option<&Claim> {
        setting.and_wholes().find_map(|it| self.get(it))
    }

    /// Every claim, in the order of the keys.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Claim)> {
        self.0.iter().map(|(key, claim)| (key.as_str(), claim))
    }

    /// Whether the plugin claims nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Makes claims without reading a table. A value is checked when it is resolved, and one that is
/// not valid then has the fate [`Invalid`](crate::Fate::Invalid).
impl<K: Into<String>> FromIterator<(K, Claim)> for Claims {
    fn from_iter<I: IntoIterator<Item = (K, Claim)>>(claims: I) -> Self {
        Self(claims.into_iter().map(|(key, claim)| (key.into(), claim)).collect())
    }
}
