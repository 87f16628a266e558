//! What is wrong with a plugin only because of the others around it.

use std::collections::{HashMap, HashSet};

use moonkeep_contract::{Contract, Id, Marker};
use moonkeep_objects::{Reading, Stored};
use moonkeep_plugins::Authority;
use moonkeep_settings::Claim;
use moonkeep_value::{Finding, KeyPath, Severity};
use serde_json::Value as Json;

use crate::reconcile::{Running, Standing};
use crate::state::{Place, Record};
use crate::view::{Origin, View};
use crate::{Catalog, codes};

/// Who wins each setting and object of one view.
pub(crate) struct Review<'a> {
    catalog: &'a Catalog,
    claims: HashMap<&'a str, (&'a Record, &'a Claim)>,
    entries: HashMap<(&'a str, Id), (&'a Record, &'a Stored)>,
    objects: HashSet<(&'a str, Id)>,
}

impl<'a> Review<'a> {
    pub(crate) fn new(catalog: &'a Catalog, view: &'a View, standings: &'a [Standing]) -> Self {
        let running = standings.iter().filter_map(Standing::running);
        let running: HashMap<Id, Running<'_>> = running.map(|it| (it.record.id, it)).collect();
        let (mut claims, mut entries) = (HashMap::new(), HashMap::new());
        for record in view.state.in_force() {
            for (key, claim) in record.settings.iter() {
                claims.entry(key).or_insert((record, claim));
            }
            let readings = running.get(&record.id).map_or(&[][..], |it| &it.contribution.live);
            let live =
                catalog.live_types().iter().zip(readings).flat_map(|(live_type, reading)| {
                    reading.entries().iter().map(|(entry, _)| (live_type.table(), entry))
                });
            for (table, entry) in
                record.objects.iter().chain(live.map(|(table, it)| (table as &str, it)))
            {
                entries.entry((table, entry.id)).or_insert((record, entry));
            }
        }
        let tables = view.objects.iter();
        let objects =
            tables.flat_map(|(table, all)| all.iter().map(|it| (*table, it.id))).collect();
        Self { catalog, claims, entries, objects }
    }

    /// The findings have paths, but no locations yet.
    pub(crate) fn findings(&self, standing: &Standing) -> Vec<Finding> {
        let mut findings = Vec::from_iter(
            standing.superseded_by.as_ref().map(|holder| duplicate(&standing.place, holder)),
        );
        let Some(Running { contribution, record, .. }) = standing.running() else {
            return findings;
        };

        for (key, claim) in contribution.settings.claims().iter() {
            let (Some(setting), Some(path)) =
                (self.catalog.settings().get(key), contribution.settings.path_of(key))
            else {
                continue;
            };
            findings.extend(self.dangling(setting.field().contract(), claim.value(), path));
            if let Some((winner, winning)) = self.claims.get(key)
                && *winning != claim
                && !setting.field().is_additive()
            {
                findings.extend(defeat(&format!("`{key}`"), record, winner, path));
            }
        }
        let objects = self.catalog.object_types().iter().map(|it| (it.table(), it.contract()));
        let live = self.catalog.live_types().iter().map(|it| (it.table(), it.contract()));
        for ((table, contract), reading) in
            objects.zip(&contribution.objects).chain(live.zip(&contribution.live))
        {
            self.review_table(table, contract, reading, record, &mut findings);
        }
        findings
    }

    fn review_table(
        &self,
        table: &str,
        contract: &Contract,
        reading: &Reading,
        record: &Record,
        findings: &mut Vec<Finding>,
    ) {
        for (entry, path) in reading.entries() {
            findings.extend(self.dangling(contract, &entry.fields, path));
            if let Some((winner, winning)) = self.entries.get(&(table, entry.id))
                && winning.fields != entry.fields
            {
                findings.extend(defeat(&format!("the entry `{path}`"), record, winner, path));
            }
        }
    }

    fn dangling(&self, contract: &Contract, value: &Json, path: &KeyPath) -> Vec<Finding> {
        let exists = |table: &str, id| self.objects.contains(&(table, id));
        dangling_references(self.catalog, contract, value, path, exists)
    }
}

/// A warning for each reference in `value`, which lies at `path`, whose object does not exist.
pub(crate) fn dangling_references(
    catalog: &Catalog,
    contract: &Contract,
    value: &Json,
    path: &KeyPath,
    exists: impl Fn(&str, Id) -> bool,
) -> Vec<Finding> {
    let findings = contract.marked(value).into_iter().filter_map(|marked| {
        let Marker::Reference(types) = marked.marker else { return None };
        let tables: Vec<&str> = catalog.referred_types(types).map(|it| it.table()).collect();
        let target = match marked.text.parse() {
            Ok(id) if id == Id::NIL || tables.iter().any(|table| exists(table, id)) => return None,
            Ok(id) => format!("refers to {id}, which is"),
            Err(_) => "is no GUID, and so".to_owned(),
        };
        // A set is stored in its own order, so an item's index would point at the wrong line.
        let named =
            marked.path.keys().iter().take_while(|it| matches!(it, moonkeep_value::Key::Name(_)));
        let path: KeyPath = path.keys().iter().chain(named).cloned().collect();
        let message = format!("`{path}` {target} not in {}", tables.join(" or "));
        let finding = Finding::warning(codes::DANGLING_REFERENCE, message).at(path);
        Some(finding.with_help("correct the ID, or add that object; until then it has no effect"))
    });
    findings.collect()
}

/// Losing to a higher priority or to a staged plugin is what those are for, and no finding.
fn defeat(subject: &str, loser: &Record, winner: &Record, path: &KeyPath) -> Option<Finding> {
    let name = Origin::of(Some(winner));
    let (ours, theirs) = (loser.place.authority, winner.place.authority);
    let finding = if !ours.is_organization() && theirs.is_organization() {
        Finding::warning(
            codes::OVERRULED,
            format!("{subject} is managed by the organization, in {name}"),
        )
        .with_help("remove it; a local plugin cannot overrule the organization")
    } else if ours == theirs && loser.priority == winner.priority {
        Finding::warning(
            codes::CONFLICT,
            format!("{subject} differs from that of {name}, at equal priority"),
        )
        .with_help("give one of the two plugins a higher `PRIORITY`")
        .with_note(format!("{name} wins only because its path sorts later"))
    } else {
        return None;
    };
    Some(finding.at(path.clone()))
}

fn duplicate(place: &Place, holder: &Place) -> Finding {
    let is_pilot = holder.authority == Authority::Staged && place.authority == Authority::Deployed;
    let (severity, help) = if is_pilot {
        (Severity::Warning, "remove the staged copy when its test is over")
    } else {
        (Severity::Error, "give this plugin a fresh `ID`, or remove one of the two")
    };
    let message =
        format!("the plugin in {} has the same `ID`, so this one has no effect", holder.path());
    Finding::new(severity, codes::DUPLICATE_PLUGIN, message).with_help(help).at("ID".into())
}
