//! The values of all settings at one moment, and where each comes from.

use std::any::{TypeId, type_name};
use std::collections::HashMap;
use std::fmt;

use moonkeep_contract::{Mode, Reader};
use serde_json::Value as Json;

use crate::{Layer, Resolved, Settings};

/// What a [`Resolver`](crate::Resolver) has worked out. `P` identifies a plugin.
#[derive(Clone)]
pub struct Resolution<P> {
    settings: Vec<Effective<P>>,
    /// Positions in `settings`, by key.
    positions: HashMap<String, usize>,
    sections: Vec<SectionValues>,
    conflicts: Vec<Conflict<P>>,
}

/// One setting as it is in force.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effective<P> {
    /// The setting's key.
    pub key: String,
    /// Its value, and who gives it.
    pub resolved: Resolved<P>,
    /// Every value that anyone gives it, strongest first, and what became of each.
    pub layers: Vec<Layer<P>>,
    /// Whether the user can change it.
    pub editable: bool,
}

/// A value that won its setting, but that its section's struct refuses beside stronger values. The
/// app's default applies in its place.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conflict<P> {
    /// The setting's key.
    pub key: String,
    /// The value, and who gives it.
    pub refused: Resolved<P>,
    /// What the struct's `Deserialize` said.
    pub objection: String,
}

/// Why a [`Resolution`] cannot give a struct.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SectionError {
    /// The struct with this name was never added to the registry.
    #[error("`{0}` is not a section of settings; add it to the registry")]
    Unregistered(&'static str),
    /// The struct refuses its values for this reason, even with the app's defaults in their place.
    #[error("{0}; give the struct defaults that go together")]
    Refused(String),
}

#[derive(Clone)]
pub(crate) struct SectionValues {
    pub(crate) name: String,
    pub(crate) type_id: TypeId,
    pub(crate) fields: Json,
    /// Why the struct refuses even these fields.
    pub(crate) objection: Option<String>,
}

impl<P> Resolution<P> {
    pub(crate) fn new(
        settings: Vec<Effective<P>>,
        sections: Vec<SectionValues>,
        conflicts: Vec<Conflict<P>>,
    ) -> Self {
        let positions = settings.iter().map(|it| it.key.clone()).zip(0..).collect();
        Self { settings, positions, sections, conflicts }
    }

    /// The struct of one section, with the values that are in force.
    ///
    /// # Errors
    /// `T` is not in the registry, or refuses even its own defaults.
    pub fn section<T: Settings>(&self) -> Result<T, SectionError> {
        let section = self.sections.iter().find(|it| it.type_id == TypeId::of::<T>());
        let section = section.ok_or(SectionError::Unregistered(type_name::<T>()))?;
        let mut reader = Reader::new(Mode::Strict);
        reader.deserialize(&section.fields, &section.name.as_str().into()).ok_or_else(|| {
            SectionError::Refused(reader.into_findings().into_iter().map(|it| it.message).collect())
        })
    }

    /// The error that [`section`](Self::section) would give for each section that has one.
    pub fn errors(&self) -> impl Iterator<Item = SectionError> {
        self.sections.iter().filter_map(|it| it.objection.clone()).map(SectionError::Refused)
    }

    /// The setting with this key, as [`Setting::key`](crate::Setting::key) gives it.
    pub fn get(&self, key: &str) -> Option<&Effective<P>> {
        self.positions.get(key).map(|position| &self.settings[*position])
    }

    /// Every setting, in the order of declaration.
    pub fn settings(&self) -> &[Effective<P>] {
        &self.settings
    }

    /// The values that gave way for the sake of others in their section.
    pub fn conflicts(&self) -> &[Conflict<P>] {
        &self.conflicts
    }

    /// The first conflict that `earlier` did not have. Refuse a change of the user's that brings
    /// one. The earlier conflicts are not their doing, and must not keep them from other changes.
    pub fn new_conflict(&self, earlier: &Self) -> Option<&Conflict<P>>
    where
        P: PartialEq,
    {
        let is_known = |new: &Conflict<P>| {
            earlier.conflicts.iter().any(|old| old.key == new.key && old.refused == new.refused)
        };
        self.conflicts.iter().find(|new| !is_known(new))
    }
}

/// Leaves out the sections, whose encrypted values would show.
impl<P: fmt::Debug> fmt::Debug for Resolution<P> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Resolution");
        fields.field("settings", &self.settings).field("conflicts", &self.conflicts);
        fields.finish_non_exhaustive()
    }
}
