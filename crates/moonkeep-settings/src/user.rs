//! The user's own values.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;

use moonkeep_contract::{Reader, redact};
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::layers::entries;
use crate::parties::names_inside;
use crate::{Effective, Layer, Setting, Source, codes};

/// The values that the user chose. Keys that this build does not know are kept as they are.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct UserSettings {
    /// The user's values, by key.
    #[serde(default)]
    pub(crate) settings: BTreeMap<String, Json>,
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
    pub(crate) fn require_unlocked<P: Clone>(&self, layers: &[Layer<P>]) -> Result<(), Refusal<P>> {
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

    /// The stored value, to change its form.
    #[doc(hidden)]
    pub fn get_mut(&mut self, setting: &Setting) -> Option<&mut Json> {
        self.settings.get_mut(setting.key())
    }

    /// Checks a value that the user has entered for a setting as it is `now`, and stores it. Give
    /// `reader` the mode [`UserInput`](moonkeep_contract::Mode::UserInput). It also gets a warning
    /// if one of the app's layers hides the value.
    ///
    /// A struct or a merged map may have locked parts, if `value` leaves those as they are. Nor is a
    /// part stored that it leaves as a layer gives it. Returns the settings under
    /// which something was stored.
    ///
    /// # Errors
    /// The setting is locked or not the user's to set, or the value is not valid. A lock is the
    /// answer even to an invalid value, since mending that would not help. Nothing is then stored.
    pub fn choose<P: Clone>(
        &mut self,
        now: &Effective<P>,
        value: &Json,
        reader: &mut Reader<'_>,
    ) -> Result<Vec<Setting>, Refusal<P>> {
        now.require_editable()?;
        let value =
            now.setting.read(&value.into(), &now.key().into(), reader).ok_or(Refusal::Invalid)?;
        let (mut changed, mut stored) = (self.clone(), Vec::new());
        changed.store(now, value, &mut stored)?;
        *self = changed;

        let is_saved = |key: &str| {
            let mut rests = stored.iter().filter_map(|it| key.strip_prefix(it.key()));
            rests.any(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        for unit in now.units() {
            let Some(label) = unit.resolved.label.as_ref().filter(|_| is_saved(unit.key())) else {
                continue;
            };
            let message = format!("`{}` is saved, but the layer {label:?} hides it", unit.key());
            let finding = Finding::warning(codes::HIDDEN_BY_LAYER, message);
            reader.report(finding.with_help("take it out of that layer").at(unit.key().into()));
        }
        Ok(stored)
    }

    /// Stores a valid `value` whole where it can, and part by part where the parts have different
    /// rules or claims.
    fn store<P: Clone>(
        &mut self,
        now: &Effective<P>,
        value: Json,
        stored: &mut Vec<Setting>,
    ) -> Result<(), Refusal<P>> {
        let has_own_rules = |it: &&Effective<P>| it.setting.field().is_organization_only();
        if now.parts.is_empty() || !(now.is_split || now.with_parts().iter().any(has_own_rules)) {
            self.set(&now.setting, value, &now.layers)?;
            stored.push(now.setting.clone());
            return Ok(());
        }
        for part in &now.parts {
            let value = value[part.setting.field().name()].clone();
            // A layer's value is never saved, and what is absent needs no mark that it is.
            let is_given = !part.editable || part.resolved.source == Source::AppLayer;
            let stays =
                value == part.resolved.value && (is_given || part.setting.is_absent(&value));
            if !stays {
                self.store(part, value, stored)?;
            }
        }
        let names = value.as_object().into_iter().flat_map(|it| it.keys());
        let known: HashSet<&str> = now.parts.iter().map(|it| it.setting.field().name()).collect();
        for entry in
            names.filter(|it| !known.contains(it.as_str())).filter_map(|it| now.setting.entry(it))
        {
            // Nobody mentions this entry, so only the claims on the whole map bear on it.
            self.set(&entry, value[entry.field().name()].clone(), &now.layers)?;
            stored.push(entry);
        }
        Ok(())
    }

    /// Deletes the user's value of a setting as it is `now`, so that a default applies again. Of a
    /// struct or a merged map, the values under a lock stay, to return when the lock goes.
    ///
    /// # Errors
    /// All of it is locked.
    pub fn clear<P: Clone>(&mut self, now: &Effective<P>) -> Result<(), Refusal<P>> {
        let units = now.units();
        let open: Vec<_> =
            units.iter().filter(|it| it.setting.require_unlocked(&it.layers).is_ok()).collect();
        if open.len() == units.len() {
            return self.reset::<P>(&now.setting, &[]);
        }
        if open.is_empty() && !now.editable {
            return now.require_editable();
        }
        open.into_iter().try_for_each(|unit| self.reset(&unit.setting, &unit.layers))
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
        setting.require_unlocked(layers)?;
        self.remove(setting);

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
        if let Some(whole) = setting.whole() {
            self.split(whole);
        }
        self.remove(setting);
        Ok(())
    }

    /// Deletes what is stored under the keys of `setting` and of everything inside it.
    fn remove(&mut self, setting: &Setting) {
        let entries = setting.spellings().filter(|_| setting.field().is_merged()).flat_map(|key| {
            names_inside(&self.settings, key).into_iter().map(move |name| format!("{key}.{name}"))
        });
        for key in setting.spellings().map(str::to_owned).chain(entries).collect::<Vec<_>>() {
            self.settings.remove(&key);
            self.overrides.remove(&key);
        }
        for part in setting.parts() {
            self.remove(part);
        }
    }

    /// Replaces the user's value for a `whole` struct or map, and for any around that, by one for
    /// each thing in it. The result stays the same, and each can then be reset alone.
    fn split(&mut self, whole: &Setting) {
        if let Some(outer) = whole.whole() {
            self.split(outer);
        }
        let Some(stored) = self.get(whole).cloned() else { return };
        let Some(Json::Object(mut values)) = whole.revalidate(&stored) else { return };
        if whole.field().is_merged() {
            // A whole map also says that the default's other entries are absent.
            for name in whole.default().as_object().into_iter().flat_map(|it| it.keys()) {
                values.entry(name).or_insert(Json::Null);
            }
        } else {
            // These belong to another build.
            for (name, value) in stored.as_object().into_iter().flatten() {
                values.entry(name).or_insert_with(|| value.clone());
            }
        }
        let overrides = self.overrides_defaults(whole);
        for key in whole.spellings() {
            self.settings.remove(key);
            self.overrides.remove(key);
        }
        for (name, value) in values {
            let key = format!("{}.{name}", whole.key());
            self.overrides.extend(overrides.then(|| key.clone()));
            self.settings.entry(key).or_insert(value);
        }
    }

    pub(crate) fn overrides_defaults(&self, setting: &Setting) -> bool {
        !self.overrides.is_empty()
            && setting
                .and_wholes()
                .flat_map(Setting::spellings)
                .any(|key| self.overrides.contains(key))
    }
}
