//! Which plugins differ between two passes.

use std::collections::{HashMap, HashSet};

use moonkeep_contract::Id;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Outcome, Plugin, PluginState, Record, State};

/// What has happened to one plugin.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PluginChange {
    /// What has happened.
    pub kind: PluginChangeKind,
    /// Its `ID`, if that is known.
    pub id: Option<Id>,
    /// Its `NAME`, if that is known.
    pub name: Option<String>,
}

/// The kinds of [`PluginChange`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PluginChangeKind {
    /// It is new.
    Added,
    /// It loads, and has other code than before.
    Changed,
    /// It does not load, and was not broken before.
    Broke,
    /// It was disabled or blocked, and is active again.
    Enabled,
    /// The user has disabled it.
    Disabled,
    /// The organization's policy now keeps it from running.
    Blocked,
    /// It is gone.
    Removed,
}

impl Outcome {
    /// What has happened since the `earlier` pass.
    pub(crate) fn plugins_since(&self, earlier: &Self) -> Vec<PluginChange> {
        let counts = |plugin: &&Plugin| plugin.state != PluginState::Superseded;
        let old: Vec<&Plugin> = earlier.plugins.iter().filter(counts).collect();
        let by_id: HashMap<_, _> =
            old.iter().zip(0..).filter_map(|(it, at)| Some((it.id?, at))).collect();
        // A plugin that has never loaded may have no ID.
        let unidentified: HashMap<_, _> = old
            .iter()
            .zip(0..)
            .filter(|(it, _)| it.id.is_none())
            .map(|(it, at)| (&it.folder, at))
            .collect();
        let change =
            |kind, plugin: &Plugin| PluginChange { kind, id: plugin.id, name: plugin.name.clone() };

        let (mut changes, mut remaining) = (Vec::new(), HashSet::<usize>::new());
        for new in self.plugins.iter().filter(counts) {
            let position = new.id.and_then(|id| by_id.get(&id)).or(unidentified.get(&new.folder));
            remaining.extend(position);
            changes.extend(kind_of(position.map(|at| old[*at]), new).map(|kind| change(kind, new)));
        }
        let gone = old.iter().zip(0..).filter(|(_, at)| !remaining.contains(at));
        changes.extend(gone.map(|(plugin, _)| change(PluginChangeKind::Removed, plugin)));
        changes
    }
}

fn kind_of(old: Option<&Plugin>, new: &Plugin) -> Option<PluginChangeKind> {
    use PluginState::*;
    Some(match (old.map(|it| it.state), new.state) {
        (Some(Broken | LastGood), Broken | LastGood)
        | (Some(Disabled), Disabled)
        | (Some(Blocked), Blocked)
        | (_, Unreachable) => return None,
        (_, Broken | LastGood) => PluginChangeKind::Broke,
        (None, _) => PluginChangeKind::Added,
        (_, Disabled) => PluginChangeKind::Disabled,
        (_, Blocked) => PluginChangeKind::Blocked,
        (Some(Disabled | Blocked), _) => PluginChangeKind::Enabled,
        (Some(Active), _) if old?.has_code_of(new) => return None,
        _ => PluginChangeKind::Changed,
    })
}

impl State {
    /// What the records alone tell of that, for whoever has not seen an earlier pass.
    pub(crate) fn plugins_since(&self, earlier: &Self) -> Vec<PluginChange> {
        let change = |kind, record: &Record| PluginChange {
            kind,
            id: Some(record.id),
            name: Some(record.name.clone()),
        };
        let in_force = |record: &&Record| !record.dormant;
        let mut old: HashMap<_, _> =
            earlier.plugins.iter().filter(in_force).map(|it| (it.id, it)).collect();
        let mut changes = Vec::new();
        for record in self.plugins.iter().filter(in_force) {
            let kind = match old.remove(&record.id) {
                None => PluginChangeKind::Added,
                Some(old) if old.code.is_some() && record.code.is_none() => PluginChangeKind::Broke,
                Some(old) if (old.version, &old.code) == (record.version, &record.code) => continue,
                Some(_) => PluginChangeKind::Changed,
            };
            changes.push(change(kind, record));
        }
        let gone = earlier.plugins.iter().filter(in_force).filter(|it| old.contains_key(&it.id));
        changes.extend(gone.map(|record| change(PluginChangeKind::Removed, record)));
        changes
    }
}
