//! The user's own values.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;

use moonkeep_contract::redact;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::layers::entries;
use crate::{Fate, Layer, Setting, Source};

/// The values that the user chose. Keys that this build does not know are kept as they are.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct UserSettings {
    /// The user's values, by key.
    #[serde(default)]
    settings: BTreeMap<String, Json>,
    /// The keys whose value the user chose over an editable default.
    #[serde(default)]
    overrides: BTreeSet<String>,
}

/// Why the user may not change a setting.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal<P> {
    /// This plugin locks it.
    Locked(P),
    /// Only the organization sets it.
    OrganizationOnly,
}

impl fmt::Debug for UserSettings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let settings: BTreeMap<_, _> =
            self.settings.iter().map(|(key, value)| (key, redact(value))).collect();
        let mut fields = formatter.debug_struct("UserSettings");
        fields.field("settings", &settings).field("overrides", &self.overrides).finish()
    }
}

impl UserSettings {
    /// Stored values by key, and the keys whose value the user chose over an editable default.
    #[doc(hidden)]
    pub fn new(settings: BTreeMap<String, Json>, overrides: BTreeSet<String>) -> Self {
        Self { settings, overrides }
    }

    /// The keys that have a stored value, known to this build or not.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.settings.keys().map(String::as_str)
    }

    /// The stored value, even if it was stored under a former key.
    pub fn get(&self, setting: &Setting) -> Option<&Json> {
        setting.spellings().find_map(|key| self.settings.get(key))
    }

    /// Stores `value`, which [`Setting::read`] gave, under the setting's present `layers`. Of an
    /// additive setting, only the entries that no plugin contributed become the user's own.
    /// Returns the stored value.
    ///
    /// # Errors
    /// The setting is locked, or not the user's to set.
    pub fn set<P: Clone>(
        &mut self,
        setting: &Setting,
        mut value: Json,
        layers: &[Layer<P>],
    ) -> Result<&mut Json, Refusal<P>> {
        if setting.field().is_organization_only() {
            return Err(Refusal::OrganizationOnly);
        }
        let faces_default = layers
            .iter()
            .any(|layer| layer.source == Source::EditableDefault && layer.fate == Fate::Applies);
        let overrides = faces_default || self.overrides_defaults(setting);
        self.reset(setting, layers)?;

        if let Json::Array(chosen) = &mut value {
            let entries_of = |source| -> HashSet<&Json> {
                let of_source = layers.iter().filter(|layer| layer.source == source);
                let applying = of_source.filter(|layer| layer.fate == Fate::Applies);
                applying.flat_map(|layer| entries(&layer.value)).collect()
            };
            let (contributed, own) = (entries_of(Source::Added), entries_of(Source::User));
            chosen.retain(|entry| own.contains(entry) || !contributed.contains(entry));
        }
        if overrides {
            self.overrides.insert(setting.key().to_owned());
        }
        Ok(self.settings.entry(setting.key().to_owned()).or_insert(value))
    }

    /// Deletes the user's value, so that an editable default applies again.
    ///
    /// # Errors
    /// The setting is locked. The user's value then stays, to return when the lock goes.
    pub fn reset<P: Clone>(
        &mut self,
        setting: &Setting,
        layers: &[Layer<P>],
    ) -> Result<(), Refusal<P>> {
        let lock = layers.iter().find(|it| it.source == Source::Lock && it.fate == Fate::Applies);
        if let Some(plugin) = lock.and_then(|layer| layer.plugin.clone()) {
            return Err(Refusal::Locked(plugin));
        }
        for key in setting.spellings() {
            self.settings.remove(key);
            self.overrides.remove(key);
        }
        Ok(())
    }

    pub(crate) fn overrides_defaults(&self, setting: &Setting) -> bool {
        setting.spellings().any(|key| self.overrides.contains(key))
    }
}
