//! The plugins of the system folder, which nothing in the home may outrank, break or imitate.

use std::collections::HashSet;
use std::sync::Arc;

use moonkeep_contract::Id;
use moonkeep_plugins::deployed::Ledger;
use moonkeep_plugins::{Authority, Discovery, ENTRY_FILE, disk};
use moonkeep_runtime::Limits;
use moonkeep_settings::Author;
use moonkeep_value::Finding;

use super::load::{Disabled, Hangs};
use super::{Candidate, DEPLOYED, Layout, Loader, Place, Record, STAGED, SYSTEM, State, Survey};
use crate::catalog::Catalog;
use crate::codes;

/// The system plugins, loaded.
pub(super) struct System {
    candidates: Vec<Candidate>,
    demotion: Option<Demotion>,
}

/// A system plugin's word that the home's staged and hand-deployed plugins count as local.
#[derive(Clone)]
pub(super) struct Demotion {
    /// The name of that plugin.
    declared_by: String,
    /// The configurations that a sync has installed.
    synced: HashSet<Id>,
}

impl Demotion {
    fn applies_to(&self, place: &Place) -> bool {
        let is_synced = place.configuration().is_some_and(|id| self.synced.contains(&id));
        place.root == STAGED.name() || (place.root == DEPLOYED.name() && !is_synced)
    }
}

/// Takes the system plugins out of `discovery` and runs them, before any other plugin has run. The
/// folders that are left have the authority which the system plugins allow them.
pub(super) fn load(
    loader: &Loader,
    discovery: &mut Discovery,
    stored: &State,
    ledger: &Ledger,
) -> System {
    let first = discovery.folders.partition_point(|it| it.authority < Authority::System);
    let folders = discovery.folders.split_off(first);
    let mut candidates = Vec::new();
    if !folders.is_empty() {
        // The list of hangs is in the home, so it is neither asked nor told.
        let (limits, hangs) = (at_least_default(loader.limits), Hangs::default());
        let loader = Loader { limits, hangs, is_for_system: true, ..loader.clone() };
        candidates = loader.load_all(&folders, &Disabled::default());
    }

    let is_broken = |place: &Place| {
        candidates.iter().any(|it| it.place == *place && it.loaded().is_none())
            || discovery.unreadable.iter().any(|it| it.contains(&place.root, &place.folder))
    };
    let working = candidates.iter().filter_map(Candidate::loaded);
    let working =
        working.filter(|(_, it)| it.unsynced_are_local).map(|(it, _)| it.name.to_string());
    let broken = stored.plugins.iter().filter(|it| it.unsynced_are_local && is_broken(&it.place));
    let declared_by = working.chain(broken.map(|it| it.name.clone())).next();
    let demotion = declared_by.map(|declared_by| {
        let synced = ledger.configurations.keys().copied().filter(|id| ledger.has_synced(*id));
        Demotion { declared_by, synced: synced.collect() }
    });
    for folder in &mut discovery.folders {
        if demotion.as_ref().is_some_and(|it| it.applies_to(&Place::of(folder))) {
            folder.authority = Authority::Local;
        }
    }
    System { candidates, demotion }
}

/// The user may choose the limits, and could break a plugin by lowering them.
fn at_least_default(limits: Limits) -> Limits {
    let default = Limits::default();
    limits
        .with_time(limits.time().max(default.time()))
        .with_total_time(limits.total_time().max(default.total_time()))
        .with_memory(limits.memory().max(default.memory()))
        .with_source_size(limits.source_size().max(default.source_size()))
        .with_data_size(limits.data_size().max(default.data_size()))
        .with_data_depth(limits.data_depth().max(default.data_depth()))
}

impl Survey {
    /// Adds the system plugins after all others, and tells those others if they count as local.
    pub(super) fn add_system(&mut self, System { candidates, demotion }: System) {
        for candidate in self.candidates.iter_mut().filter_map(Arc::get_mut) {
            let Some(demotion) = demotion.as_ref().filter(|it| it.applies_to(&candidate.place))
            else {
                continue;
            };
            let name = &demotion.declared_by;
            let message =
                format!("this plugin was not synced, and {name:?} makes it count as local");
            let finding = Finding::warning(codes::COUNTS_AS_LOCAL, message)
                .with_help("have it assigned and synced, or put into the system folder");
            candidate.findings.push(disk::at(&candidate.path.join(ENTRY_FILE), finding));
        }
        self.candidates.extend(candidates.into_iter().map(Arc::new));
        self.demotion = demotion;
    }
}

/// Takes from the stored `records` any authority that their places cannot have. The user can write
/// anything into them.
pub(super) fn vet(records: &mut Vec<Record>, layout: Option<&Layout>, demotion: Option<&Demotion>) {
    let root_of = |place: &Place| layout?.root(&place.root);
    records.retain(|Record { place, .. }| match place.authority {
        Authority::System => place.root == SYSTEM && root_of(place).is_some(),
        _ => place.root != SYSTEM,
    });
    let Some(demotion) = demotion else { return };
    for Record { place, .. } in records {
        let searched = root_of(place).filter(|_| !demotion.applies_to(place));
        place.authority =
            place.authority.min(searched.map_or(Authority::Local, |it| it.authority()));
    }
}

impl State {
    /// On whose behalf `record` speaks. That of a broken system plugin comes from the home, so it
    /// must not get its additions in among those that a working one reserves for the system.
    pub(super) fn author_of(&self, record: &Record, catalog: &Catalog) -> Author {
        let intrudes = || {
            let working = (self.plugins.iter())
                .filter(|it| it.place.authority == Authority::System && !it.unconfirmed);
            catalog.settings().with_parts().any(|setting| {
                let is_claimed_by = |record: &Record| record.settings.get(setting).is_some();
                setting.field().is_additive()
                    && setting.field().is_organization_only()
                    && is_claimed_by(record)
                    && working.clone().any(is_claimed_by)
            })
        };
        match record.place.author() {
            Author::System if record.unconfirmed && intrudes() => Author::Organization,
            author => author,
        }
    }
}
