//! What is known of a plugin without running it, and which plugins are not to be run.

use std::collections::{BTreeSet, HashMap};

use moonkeep_contract::{Id, Text, Version};
use moonkeep_snippet::literal_string;
use moonkeep_value::Source;

use crate::catalog::CONFIGURATION;
use crate::state::{Place, Record, State};

/// The parts of a manifest that `plugin.lua` writes as plain strings.
#[derive(Default)]
pub(crate) struct Literals {
    pub(crate) id: Option<Id>,
    pub(crate) name: Option<Text>,
    pub(crate) version: Option<Version>,
    pub(crate) plugin_type: Option<String>,
}

impl Literals {
    pub(super) fn of(entry: Option<&Source>) -> Self {
        let Some(entry) = entry else { return Self::default() };
        let [id, name, version, plugin_type] =
            ["ID", "NAME", "VERSION", "TYPE"].map(|global| literal_string(entry, global));
        Self {
            id: id.and_then(|it| it.parse().ok()),
            name: name.and_then(|it| it.parse().ok()),
            version: version.and_then(|it| it.parse().ok()),
            plugin_type,
        }
    }
}

/// The plugins that the user has disabled. The default has none.
#[derive(Default)]
pub(crate) struct Disabled<'a> {
    ids: BTreeSet<Id>,
    records: HashMap<&'a Place, &'a Record>,
}

/// A plugin that is left alone, because it is disabled.
pub(super) struct Skipped {
    pub(super) literals: Literals,
    pub(super) is_managed: bool,
}

impl<'a> Disabled<'a> {
    /// Those of `state`, except for the ones that the app cannot do without.
    pub(crate) fn new(state: &'a State, essential: &[Id]) -> Self {
        let mut ids = state.user.disabled_plugins.clone();
        ids.retain(|id| !essential.contains(id));
        let records = state.plugins.iter().filter(|_| !ids.is_empty());
        Self { records: records.map(|record| (&record.place, record)).collect(), ids }
    }

    /// Recognises a disabled plugin by what its source writes, and else by its folder's record.
    pub(super) fn skip(&self, place: &Place, entry: Option<&Source>) -> Option<Skipped> {
        let record = self.records.get(place);
        if self.ids.is_empty() || record.is_some_and(|it| !self.ids.contains(&it.id)) {
            return None;
        }
        let mut literals = Literals::of(entry);
        literals.id = literals.id.or(record.map(|it| it.id));
        literals.plugin_type = literals.plugin_type.or(record.map(|it| it.plugin_type.clone()));
        let may_be_policy = match &literals.plugin_type {
            Some(plugin_type) => plugin_type == CONFIGURATION,
            None => place.authority.is_organization(),
        };
        (self.ids.contains(&literals.id?) && !may_be_policy)
            .then(|| Skipped { literals, is_managed: record.is_some_and(|it| it.managed) })
    }
}
