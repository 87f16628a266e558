//! The values of all settings at one moment, and where each comes from.

use std::any::{TypeId, type_name};
use std::collections::HashMap;
use std::fmt;
use std::sync::OnceLock;

use moonkeep_contract::{Mode, Reader};
use moonkeep_value::{Finding, Location};
use serde_json::Value as Json;

use crate::{Conflict, Effective, Fate, Settings, Source, codes};

/// What a [`Resolver`](crate::Resolver) has worked out. `P` identifies a plugin.
#[derive(Clone)]
pub struct Resolution<P> {
    settings: Vec<Effective<P>>,
    /// Where each key is: its position in `settings`, then among the parts of that, and so on.
    positions: OnceLock<HashMap<String, Vec<usize>>>,
    /// What is wrong with the app's layers by themselves.
    findings: Vec<Finding>,
    sections: Vec<SectionValues>,
    conflicts: Vec<Conflict<P>>,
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
        findings: Vec<Finding>,
    ) -> Self {
        Self { settings, positions: OnceLock::new(), findings, sections, conflicts }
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

    /// The setting with this key, as [`Setting::key`](crate::Setting::key) gives it. An entry of a
    /// merged map is here only if someone mentions it.
    pub fn get(&self, key: &str) -> Option<&Effective<P>> {
        fn index<P>(
            settings: &[Effective<P>],
            start: &[usize],
            all: &mut HashMap<String, Vec<usize>>,
        ) {
            for (number, it) in settings.iter().enumerate() {
                let position = [start, &[number]].concat();
                index(&it.parts, &position, all);
                all.insert(it.key().to_owned(), position);
            }
        }
        let positions = self.positions.get_or_init(|| {
            let mut all = HashMap::new();
            index(&self.settings, &[], &mut all);
            all
        });
        let (first, rest) = positions.get(key)?.split_first()?;
        Some(rest.iter().fold(&self.settings[*first], |setting, part| &setting.parts[*part]))
    }

    /// What is wrong with the app's layers, and each of their values that a lock beats. `describe`
    /// names a plugin.
    pub fn layer_findings(&self, describe: impl Fn(&P) -> String) -> Vec<Finding> {
        let mut findings = self.findings.clone();
        for unit in self.settings.iter().flat_map(Effective::units) {
            let Some(plugin) = &unit.resolved.plugin else { continue };
            let beaten = unit.layers.iter().filter(|it| {
                it.source == Source::AppLayer
                    && it.fate == Fate::UnderLock
                    && it.value != unit.resolved.value
            });
            for label in beaten.filter_map(|it| it.label.as_deref()) {
                let message = format!(
                    "`{}` is locked by {}, so this value has no effect",
                    unit.key(),
                    describe(plugin)
                );
                let finding = Finding::warning(codes::LAYER_LOCKED, message).with_help("remove it");
                findings.push(finding.at(unit.key().into()).located(Location::file(label)));
            }
        }
        findings
    }

    /// Every field of every section, in the order of declaration.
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
