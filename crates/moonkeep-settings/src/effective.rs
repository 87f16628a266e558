//! One setting as it is in force, put together from what is inside it.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::{Fate, Layer, Refusal, Resolved, Setting, Source};

/// One setting as it is in force. `P` identifies a plugin.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Effective<P> {
    /// Its declaration.
    pub setting: Setting,
    /// Its value, and who gives it. Where that differs among its parts, this names the strongest.
    pub resolved: Resolved<P>,
    /// Every value that anyone gives it or a whole around it, strongest first, and what became of
    /// each.
    pub layers: Vec<Layer<P>>,
    /// Whether the user can change it, or some of it.
    pub editable: bool,
    /// The fields of its struct, or each entry of its merged map that anyone mentions.
    pub parts: Vec<Effective<P>>,
    /// Whether anyone gives something inside it a value of its own.
    pub is_split: bool,
}

impl<P: Clone> Effective<P> {
    pub(crate) fn new(
        setting: &Setting,
        layers: Vec<Layer<P>>,
        parts: Vec<Self>,
        is_split: bool,
    ) -> Self {
        let is_open =
            setting.require_unlocked(&layers).is_ok() && !setting.field().is_organization_only();
        let mut whole = Self {
            setting: setting.clone(),
            resolved: setting.resolve(&layers),
            // A merged map that is not locked as a whole can always get another entry.
            editable: match is_split {
                true => {
                    parts.iter().any(|it| it.editable) || (is_open && setting.field().is_merged())
                }
                false => is_open,
            },
            layers,
            parts,
            is_split,
        };
        if is_split {
            whole.compose();
        }
        whole
    }

    /// Takes the value and its giver from the parts.
    pub(crate) fn compose(&mut self) {
        let present = self.parts.iter().filter(|it| !it.setting.is_absent(&it.resolved.value));
        let value: Json =
            present.map(|it| (it.setting.field().name(), it.resolved.value.clone())).collect();
        let strongest =
            self.parts.iter().map(|it| &it.resolved).min_by_key(|it| weakness(it.source));
        self.resolved = match strongest {
            Some(part) => Resolved {
                value,
                source: part.source,
                plugin: part.plugin.clone(),
                label: part.label.clone(),
            },
            None => Resolved::default_of(value),
        };
    }

    /// Says whether the user may change it, or some of it.
    ///
    /// # Errors
    /// It is all locked, or all for the organization to set.
    #[doc(hidden)]
    pub fn require_editable(&self) -> Result<(), Refusal<P>> {
        match self.parts.first().filter(|_| self.is_split) {
            _ if self.editable => Ok(()),
            Some(part) => part.require_editable(),
            None => self.setting.require_unlocked(&self.layers).and(Err(Refusal::OrganizationOnly)),
        }
    }
}

impl<P> Effective<P> {
    /// Its key.
    pub fn key(&self) -> &str {
        self.setting.key()
    }

    /// The strongest plugin that has a valid claim on it, even if the user's value applies.
    #[doc(hidden)]
    pub fn strongest_plugin(&self) -> Option<&P> {
        self.layers.iter().find(|it| it.fate != Fate::Invalid)?.plugin.as_ref()
    }

    /// The largest settings in it that nobody splits further. That may be itself.
    #[doc(hidden)]
    pub fn units(&self) -> Vec<&Self> {
        match self.is_split {
            true => self.parts.iter().flat_map(Self::units).collect(),
            false => vec![self],
        }
    }

    /// This setting, and then everything inside it at any depth.
    #[doc(hidden)]
    pub fn with_parts(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.parts.iter().flat_map(Self::with_parts)).collect()
    }

    /// Pairs this setting with itself at a `later` moment, by the largest settings in it that
    /// neither splits further. An entry of a merged map may be missing on one side.
    #[doc(hidden)]
    pub fn pair_with<'a>(&'a self, later: &'a Self) -> Vec<[Option<&'a Self>; 2]> {
        if !self.is_split && !later.is_split {
            return vec![[Some(self), Some(later)]];
        }
        let mut earlier: BTreeMap<&str, _> = self.parts.iter().map(|it| (it.key(), it)).collect();
        let mut pairs = Vec::new();
        for part in &later.parts {
            match earlier.remove(part.key()) {
                Some(old) => pairs.extend(old.pair_with(part)),
                None => pairs.push([None, Some(part)]),
            }
        }
        pairs.extend(earlier.into_values().map(|old| [Some(old), None]));
        pairs
    }

    /// Puts the app's default in the place of the value that has won.
    pub(crate) fn fall_back(&mut self) {
        for layer in &mut self.layers {
            layer.fate = match (layer.source, layer.fate) {
                (Source::Default, _) => Fate::Applies,
                (_, Fate::Applies) => Fate::Incompatible,
                (_, fate) => fate,
            };
        }
        self.resolved = Resolved::default_of(self.default());
        self.parts.iter_mut().for_each(Self::fall_back);
    }

    /// The app's default, with its paths resolved.
    pub(crate) fn default(&self) -> Json {
        self.layers.last().map(|layer| layer.value.clone()).unwrap_or_default()
    }
}

/// Orders the sources from the one that should prevail to the one that should give way.
pub(crate) fn weakness(source: Source) -> u8 {
    match source {
        Source::Lock => 0,
        Source::Added => 1,
        Source::AppLayer => 2,
        Source::User => 3,
        Source::EditableDefault => 4,
        Source::Default => 5,
    }
}
