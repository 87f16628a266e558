//! What is wrong with a plugin only because of the others around it.

use std::collections::{HashMap, HashSet};

use moonkeep_contract::codes::{INVALID_VALUE, UNKNOWN_KEY};
use moonkeep_contract::{Contract, Id, Mode, Reader};
use moonkeep_objects::{Reading, Stored};
use moonkeep_plugins::Authority;
use moonkeep_settings::Resolution;
use moonkeep_value::{Finding, KeyPath, Severity};
use serde_json::Value as Json;

use crate::catalog::{Catalog, PluginRules, choice, split_key};
use crate::codes;
use crate::pass::{Identified, Place, Record, Running, View};

/// Who wins each setting and object of one view.
pub(crate) struct Review<'a> {
    catalog: &'a Catalog,
    view: &'a View,
    entries: HashMap<(&'a str, Id), (&'a Record, &'a Stored)>,
    objects: HashSet<(&'a str, Id)>,
}

impl<'a> Review<'a> {
    pub(crate) fn new(catalog: &'a Catalog, view: &'a View, identified: &'a [Identified]) -> Self {
        let running = identified.iter().filter_map(Identified::running);
        let running: HashMap<Id, Running<'_>> = running.map(|it| (it.record.id, it)).collect();
        let mut entries = HashMap::new();
        for record in view.state.in_force() {
            let tables = running.get(&record.id).map(|it| &it.contribution.tables);
            let live = catalog.live_types().iter().flat_map(|live_type| {
                let reading = tables.and_then(|it| it.get(live_type.table()));
                let entries = reading.into_iter().flat_map(Reading::entries);
                entries.map(|(entry, _)| (live_type.table() as &str, entry))
            });
            for (table, entry) in record.objects.iter().chain(live) {
                entries.entry((table, entry.id)).or_insert((record, entry));
            }
        }
        let tables = view.objects.iter();
        let objects =
            tables.flat_map(|(table, all)| all.iter().map(|it| (*table, it.id))).collect();
        Self { catalog, view, entries, objects }
    }

    /// The findings have paths, but no locations yet.
    pub(crate) fn findings(&self, plugin: &Identified) -> Vec<Finding> {
        let mut findings = Vec::from_iter(
            plugin.superseded_by.as_ref().map(|holder| duplicate(&plugin.place, holder)),
        );
        let Some(Running { contribution, record, .. }) = plugin.running() else {
            return findings;
        };

        for (key, claim) in contribution.settings.claims().iter() {
            let Some(path) = contribution.settings.path_of(key) else { continue };
            if let Some((plugin, name)) = split_key(key) {
                findings.extend(self.judge_for(plugin, name, claim.value(), path));
            } else if key == PluginRules::CAP {
                findings.extend(self.unknown_permissions(claim.value(), path));
            }
            let Some(now) = self.view.setting(key) else { continue };
            findings.extend(self.dangling(now.setting.field().contract(), claim.value(), path));
            for unit in now.units().into_iter().filter(|it| !it.setting.field().is_additive()) {
                if let Some(winner) =
                    unit.strongest_plugin().map(|it| &self.view.state.plugins[*it])
                    && winner.settings.covering(&unit.setting)
                        != record.settings.covering(&unit.setting)
                {
                    findings.extend(defeat(&format!("`{}`", unit.key()), record, winner, path));
                }
            }
        }
        for (table, contract) in self.catalog.objects().tables() {
            for (entry, path) in
                contribution.tables.get(table).into_iter().flat_map(Reading::entries)
            {
                findings.extend(self.dangling(contract, &entry.fields, path));
                if let Some((winner, winning)) = self.entries.get(&(table, entry.id))
                    && winning.fields != entry.fields
                {
                    findings.extend(defeat(&format!("the entry `{path}`"), record, winner, path));
                }
            }
        }
        findings
    }

    /// Holds a `value` against the declaration of another plugin's setting.
    fn judge_for(&self, plugin: Id, name: &str, value: &Json, path: &KeyPath) -> Vec<Finding> {
        let declared = self.view.of_plugins.get(&plugin).map_or(&[][..], Resolution::settings);
        if let Some(found) = declared.iter().find(|it| it.setting.field().name() == name) {
            let mut reader = Reader::new(Mode::Strict);
            found.setting.read(&value.into(), path, &mut reader);
            return reader.into_findings();
        }
        let finding = match self.view.state.plugins.iter().find(|it| it.id == plugin) {
            Some(record) => {
                let names = Vec::from_iter(declared.iter().map(|it| it.setting.field().name()));
                Finding::warning(
                    UNKNOWN_KEY,
                    format!("{} declares no setting `{name}`", record.origin()),
                )
                .with_help(choice(name, &names))
            }
            None => {
                let message =
                    format!("`{name}` is not checked, because the plugin {plugin} is not here");
                Finding::new(Severity::Note, codes::ABSENT_PLUGIN, message)
                    .with_help("to have it checked, check the two plugins together")
            }
        };
        vec![finding.at(path.clone())]
    }

    /// Each entry of a `cap` that no API has.
    fn unknown_permissions(&self, cap: &Json, path: &KeyPath) -> Vec<Finding> {
        let rules = self.catalog.plugin_types().iter().filter_map(|it| it.permissions.as_ref());
        let rules = rules.filter(|it| it.cap == PluginRules::CAP);
        let unknown = cap.as_array().into_iter().flatten().filter_map(|entry| {
            let causes = rules.clone().map(|it| it.language.usual_spelling(entry.as_str()?).err());
            causes.collect::<Option<Vec<_>>>()?.pop()
        });
        unknown.map(|cause| Finding::warning(INVALID_VALUE, cause).at(path.clone())).collect()
    }

    fn dangling(&self, contract: &Contract, value: &Json, path: &KeyPath) -> Vec<Finding> {
        let exists = |table: &str, id| self.objects.contains(&(table, id));
        self.catalog.objects().dangling_references(contract, value, path, exists)
    }
}

/// Losing to a higher priority or to a staged plugin is what those are for, and no finding.
fn defeat(subject: &str, loser: &Record, winner: &Record, path: &KeyPath) -> Option<Finding> {
    let name = winner.origin();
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
