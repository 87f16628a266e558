//! Live content, which only running plugins show.

use std::cmp::Reverse;
use std::collections::HashSet;

use moonkeep_contract::Id;
use moonkeep_objects::{Acceptance, Acceptances, Terms};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use super::Origin;
use crate::Catalog;
use crate::layout::make_absolute;
use crate::reconcile::Standing;

/// One entry of live content.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Live<T> {
    /// Its identity within its table. Nil for a table that is a single entry.
    pub id: Id,
    /// The plugin that shows it.
    pub origin: Origin,
    /// Its fields.
    pub fields: T,
}

/// Terms that a plugin asks the user to accept.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Info {
    /// The `Id` of the entry that asks.
    pub id: Id,
    /// The plugin that shows it.
    #[serde(flatten)]
    pub origin: Origin,
    /// What is to be accepted.
    #[serde(flatten)]
    pub terms: Terms,
    /// Absent until the user has accepted exactly these terms.
    pub acceptance: Option<Acceptance>,
}

/// For each of the catalog's live types, the strongest plugin's entry of each `Id`.
pub(crate) fn live_entries(catalog: &Catalog, standings: &[Standing]) -> Vec<Vec<Live<Json>>> {
    let mut running: Vec<_> = standings.iter().filter_map(Standing::running).collect();
    running.sort_by_cached_key(|it| Reverse(it.record.place.strength(it.record.priority)));
    let tables = catalog.live_types().iter().enumerate().map(|(position, live_type)| {
        let (mut entries, mut taken) = (Vec::new(), HashSet::new());
        for plugin in &running {
            let written =
                plugin.contribution.live.get(position).into_iter().flat_map(|it| it.entries());
            for (entry, _) in written.filter(|(entry, _)| taken.insert(entry.id)) {
                let mut fields = entry.fields.clone();
                make_absolute(live_type.contract(), &mut fields, &plugin.candidate.path);
                entries.push(Live {
                    id: entry.id,
                    origin: Origin::of(Some(plugin.record)),
                    fields,
                });
            }
        }
        entries
    });
    tables.collect()
}

pub(crate) fn infos(
    catalog: &Catalog,
    live: &[Vec<Live<Json>>],
    acceptances: &Acceptances,
) -> Vec<Info> {
    let tables = catalog.live_types().iter().zip(live);
    let entries = tables.flat_map(|(live_type, all)| all.iter().map(move |it| (live_type, it)));
    let infos = entries.filter_map(|(live_type, entry)| {
        let terms = live_type.terms(&entry.fields)?;
        let acceptance = acceptances.get(entry.id, &terms).cloned();
        Some(Info { id: entry.id, origin: entry.origin.clone(), terms, acceptance })
    });
    infos.collect()
}
