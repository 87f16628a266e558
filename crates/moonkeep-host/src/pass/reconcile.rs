//! Which plugin is which, and what each contributes from now on. No I/O.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use moonkeep_contract::Id;
use moonkeep_plugins::{Authority, Manifest};

use crate::catalog::Catalog;
use crate::pass::{Candidate, Contribution, Literals, Place, Record};

/// One plugin, whether it was found now, known from before, or both.
pub(crate) struct Identified {
    pub(crate) place: Place,
    /// Unknown only for a plugin that has never loaded and has no literal `ID`.
    pub(crate) id: Option<Id>,
    /// Absent if this pass could not look into its folder.
    pub(crate) candidate: Option<Arc<Candidate>>,
    pub(crate) record: Option<Record>,
    /// Where the plugin is that has the same `ID` and counts instead.
    pub(crate) superseded_by: Option<Place>,
}

/// A plugin that has loaded in this pass, and counts.
pub(crate) struct Running<'a> {
    pub(crate) candidate: &'a Candidate,
    pub(crate) contribution: &'a Contribution,
    pub(crate) record: &'a Record,
}

impl Identified {
    pub(crate) fn running(&self) -> Option<Running<'_>> {
        let candidate = self.candidate.as_deref()?;
        let record = self.record.as_ref().filter(|record| !record.dormant)?;
        Some(Running { candidate, contribution: candidate.loaded()?.1, record })
    }

    /// Whether it is a system plugin of which only the stored record can speak.
    fn is_unconfirmed(&self) -> bool {
        let is_loaded = self.candidate.as_ref().is_some_and(|it| it.loaded().is_some());
        self.place.authority == Authority::System && !is_loaded
    }
}

/// The plugins after a pass: stronger locations first, and within one by path. A stored record that
/// is not among them belonged to a plugin that is gone.
pub(crate) fn reconcile(
    catalog: &Catalog,
    stored: &[Record],
    candidates: &[Arc<Candidate>],
    is_out_of_sight: impl Fn(&Record) -> bool,
) -> Vec<Identified> {
    let mut identified = identify(stored, candidates, is_out_of_sight);
    identified.sort_by_cached_key(|it| {
        (Reverse(it.place.authority), it.is_unconfirmed(), it.place.path_order())
    });

    // For a plugin that has moved: its location's record of its ID, if possible the one in force.
    let mut by_id = HashMap::new();
    for record in stored.iter().filter(|it| !it.dormant).chain(stored) {
        by_id.entry((record.place.authority, record.id)).or_insert(record);
    }
    let mut holders: HashMap<Id, Place> = HashMap::new();
    for plugin in &mut identified {
        let Some(id) = plugin.id else { continue };
        let moved = by_id.remove(&(plugin.place.authority, id));
        let previous = plugin.record.take().or_else(|| moved.cloned());
        plugin.superseded_by = holders.get(&id).cloned();
        holders.entry(id).or_insert_with(|| plugin.place.clone());

        let dormant = plugin.superseded_by.is_some();
        let candidate = plugin.candidate.as_deref().filter(|_| !dormant);
        let (place, unconfirmed) = (plugin.place.clone(), plugin.is_unconfirmed());
        plugin.record = match candidate.and_then(Candidate::loaded) {
            Some((manifest, it)) => Some(renew(catalog, previous, place, manifest, it)),
            None => previous.map(|record| Record { place, dormant, unconfirmed, ..record }),
        };
        if let (Some(record), Some(candidate)) = (&mut plugin.record, candidate) {
            if candidate.is_skipped {
                let Literals { name, version, .. } = &candidate.literals;
                record.name = name.as_ref().map_or(record.name.clone(), ToString::to_string);
                record.version = version.unwrap_or(record.version);
            } else if candidate.loaded().is_some() {
                record.declared_settings.clone_from(&candidate.declared.settings);
                record.managed = candidate.is_managed && !record.place.authority.is_organization();
                record.code = catalog.api(&record.plugin_type).map(|_| candidate.digest());
            } else {
                record.code = None;
            }
        }
    }
    identified
}

/// Pairs each candidate with the record of its folder, and adds the records that nobody can check.
fn identify(
    stored: &[Record],
    candidates: &[Arc<Candidate>],
    is_out_of_sight: impl Fn(&Record) -> bool,
) -> Vec<Identified> {
    // A dormant record can share its folder with one in force, which then takes precedence.
    let in_force_last = stored.iter().chain(stored.iter().filter(|record| !record.dormant));
    let by_place: HashMap<&Place, &Record> = in_force_last.map(|it| (&it.place, it)).collect();
    let found = candidates.iter().map(|candidate| {
        let here = by_place.get(&candidate.place).copied();
        let id = match candidate.loaded() {
            Some((manifest, _)) => Some(manifest.id),
            None if candidate.is_skipped => candidate.claimed_id,
            None => here.map(|record| record.id).or(candidate.claimed_id),
        };
        Identified {
            place: candidate.place.clone(),
            id,
            candidate: Some(Arc::clone(candidate)),
            record: here.filter(|record| Some(record.id) == id).cloned(),
            superseded_by: None,
        }
    });
    let seen: HashSet<&Place> = candidates.iter().map(|candidate| &candidate.place).collect();
    let unseen = stored.iter().filter(|it| !seen.contains(&it.place) && is_out_of_sight(it));
    found
        .chain(unseen.map(|record| Identified {
            place: record.place.clone(),
            id: Some(record.id),
            candidate: None,
            record: Some(record.clone()),
            superseded_by: None,
        }))
        .collect()
}

/// The record of a plugin that has just loaded. What is invalid today keeps its `previous` version.
fn renew(
    catalog: &Catalog,
    previous: Option<Record>,
    place: Place,
    manifest: &Manifest,
    contribution: &Contribution,
) -> Record {
    // A system plugin that loads takes nothing over from the home, where it could be forged.
    let is_system = place.authority == Authority::System;
    let (settings, objects, terms, unknown) = previous
        .filter(|_| !is_system)
        .filter(|record| record.plugin_type == manifest.plugin_type.as_str())
        .map(|record| (record.settings, record.objects, record.terms, record.unknown))
        .unwrap_or_default();
    Record {
        id: manifest.id,
        name: manifest.name.to_string(),
        version: manifest.version,
        plugin_type: manifest.plugin_type.to_string(),
        priority: manifest.priority,
        contact: manifest.support_contact.as_ref().map(ToString::to_string),
        place,
        root_path: None,
        dormant: false,
        managed: false,
        unconfirmed: false,
        unsynced_are_local: is_system && contribution.unsynced_are_local,
        settings: contribution.settings.succeeding(&settings, catalog.settings()),
        objects: contribution.tables.succeeding(objects),
        terms: contribution.tables.succeeding_terms(terms),
        declared_settings: BTreeMap::new(),
        code: None,
        unknown,
    }
}
