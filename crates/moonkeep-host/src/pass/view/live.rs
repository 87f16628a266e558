//! Live content, which only running plugins show.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use moonkeep_contract::Id;
use moonkeep_contract::codes::INVALID_VALUE;
use moonkeep_objects::{Acceptance, Acceptances, LiveType, Terms, Unusable};
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use crate::catalog::Catalog;
use crate::error::Origin;
use crate::pass::Identified;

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

/// The strongest plugin's entry of each `Id`, by table.
#[derive(Default, PartialEq)]
pub(crate) struct LiveTables(BTreeMap<&'static str, Vec<Live<Json>>>);

impl LiveTables {
    pub(in crate::pass) fn new(
        catalog: &Catalog,
        plugins: &[Identified],
        findings: &mut Vec<Finding>,
    ) -> Self {
        let mut running: Vec<_> = plugins.iter().filter_map(Identified::running).collect();
        running.sort_by_cached_key(|it| Reverse(it.record.place.strength(it.record.priority)));
        let mut tables = BTreeMap::new();
        for live_type in catalog.live_types() {
            let plugins =
                running.iter().map(|it| (it.record, &it.contribution.tables, &*it.candidate.path));
            let (table, merged) = (live_type.table(), live_type.merge(plugins));
            let entries = (merged.entries.into_iter()).map(|(record, it)| Live {
                id: it.id,
                origin: record.origin(),
                fields: it.fields,
            });
            tables.insert(table, entries.collect());
            for Unusable { id, reason, .. } in merged.unusable {
                let message = format!(
                    "the entry {id} of `{table}` is not shown: {}",
                    reason.unwrap_or_default()
                );
                let help = "tell the app's makers that its type refuses what it has written";
                findings.push(Finding::error(INVALID_VALUE, message).with_help(help));
            }
        }
        Self(tables)
    }

    pub(crate) fn get(&self, live_type: &LiveType) -> &[Live<Json>] {
        self.0.get(live_type.table()).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn infos(&self, catalog: &Catalog, acceptances: &Acceptances) -> Vec<Info> {
        let infos = catalog.live_types().iter().flat_map(|live_type| {
            self.get(live_type).iter().filter_map(|entry| {
                let terms = live_type.terms(&entry.fields)?;
                let acceptance = acceptances.get(entry.id, &terms).cloned();
                Some(Info { id: entry.id, origin: entry.origin.clone(), terms, acceptance })
            })
        });
        infos.collect()
    }
}
