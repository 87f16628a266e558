//! The user's own values.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;

use moonkeep_contract::{Reader, redact};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::layers::entries;
use crate::{Layer, Setting, Source};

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
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal<P> {
    /// This plugin locks it.
    #[error("the setting is locked; ask whoever manages it")]
    Locked(P),
    /// Only the organization sets it.
    #[error("only the organization may set this")]
    OrganizationOnly,
    /// The value is not valid. The reader's findings say why.
    #[error("the value is not valid for this setting")]
    Invalid,
}

/// The kinds of [`Refusal`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RefusalKind {
    /// A plugin locks the setting.
    Locked,
    /// Only the organization sets it.
    OrganizationOnly,
    /// The value is not valid.
    Invalid,
}

impl<P> Refusal<P> {
    /// What kind of refusal this is.
    pub fn kind(&self) -> RefusalKind {
        match self {
            Self::Locked(_) => RefusalKind::Locked,
            Self::OrganizationOnly => RefusalKind::OrganizationOnly,
            Self::Invalid => RefusalKind::Invalid,
        }
    }
}

impl Setting {
    /// Says whether a lock is in force among this setting's `layers`.
    ///
    /// # Errors
    /// One is.
    pub fn require_unlocked<P: Clone>(&self, layers: &[Layer<P>]) -> Result<(), Refusal<P>> {
        let lock = layers.iter().find(|it| it.source == Source::Lock && it.wins());
        lock.and_then(|layer| layer.plugin.clone()).map_or(Ok(()), |it| Err(Refusal::Locked(it)))
    }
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

    /// Checks a value that the user has entered, and [stores](Self::set) it under the setting's
    /// present `layers`. Give `reader` the mode [`UserInput`](moonkeep_contract::Mode::UserInput).
    ///
    /// # Errors
    /// The setting is locked or not the user's to set, or the value is not valid. A lock is the
    /// answer even to an invalid value, since mending that would not help.
    pub fn choose<P: Clone>(
        &mut self,
        setting: &Setting,
        value: &Json,
        layers: &[Layer<P>],
        reader: &mut Reader<'_>,
    ) -> Result<&mut Json, Refusal<P>> {
        setting.require_unlocked(layers)?;
        let value = setting.read(&value.into(), &setting.key().into(), reader);
        self.set(setting, value.ok_or(Refusal::Invalid)?, layers)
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
        let faces_default =
            layers.iter().any(|layer| layer.source == Source::EditableDefault && layer.wins());
        let overrides = faces_default || self.overrides_defaults(setting);
        self.reset(setting, layers)?;

        if let Json::Array(chosen) = &mut value {
            let entries_of = |source| -> HashSet<&Json> {
                let of_source = layers.iter().filter(|layer| layer.source == source);
                let applying = of_source.filter(|layer| layer.wins());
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
        setting.require_unlocked(layers)?;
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
