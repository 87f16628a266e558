//! What differs between two views, and why.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use moonkeep_contract::{Id, redact};
use moonkeep_settings::{Claim, Setting};
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use crate::catalog::Catalog;
use crate::error::Origin;
use crate::pass::{Object, PluginChange, Record, SettingState, View};

/// What a pass or an edit changed, or would change.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// One for each setting or object.
    pub changes: Vec<Change>,
    /// Everything that is wrong afterwards.
    pub findings: Vec<Finding>,
    /// The plugins that came, changed, broke, were switched or went. A host's first pass and a plan
    /// know only those that came, went or have another `VERSION`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub plugins: Vec<PluginChange>,
}

/// One setting or object that differs. It holds no secret.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Change {
    /// A setting has another value, source or plugin.
    Setting(SettingChange),
    /// An object came, went, or has other fields or another owner.
    Object(ObjectChange),
}

/// How a setting differs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SettingChange {
    /// The setting.
    pub key: String,
    /// Its state before.
    pub old: SettingState,
    /// Its state afterwards.
    pub new: SettingState,
    /// The entries of a list, or the keys of a map, that it no longer has.
    pub dropped: Vec<Json>,
    /// What brought the change about.
    pub cause: Cause,
    /// Further consequences.
    pub notes: Vec<String>,
}

/// How an object differs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ObjectChange {
    /// The object's table.
    pub table: String,
    /// The object's `Id`.
    pub id: Id,
    /// The object before, unless it is new.
    pub old: Option<Object>,
    /// The object afterwards, unless it is gone.
    pub new: Option<Object>,
    /// Where there is both, the fields that differ, secrets included.
    pub changed_fields: Vec<String>,
    /// What brought the change about.
    pub cause: Cause,
    /// Further consequences.
    pub notes: Vec<String>,
}

/// What brought a change about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Cause {
    /// What happened.
    pub reason: Reason,
    /// The plugin that it happened to.
    #[serde(flatten)]
    pub origin: Origin,
}

/// What happened to bring a change about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// A plugin says so.
    Claimed,
    /// A plugin no longer mentions it.
    Unmentioned,
    /// A plugin is gone.
    PluginGone,
    /// The user changed it.
    User,
    /// The app replaced its own layers.
    AppLayer,
}

/// The changes from `old` to `new`: settings, then objects, each in the catalog's order.
pub(crate) fn between(catalog: &Catalog, old: &View, new: &View) -> Vec<Change> {
    let sides = Sides::new(old, new);
    let mut changes = Vec::new();
    let settings = old.settings.settings().iter().zip(new.settings.settings());
    let of_plugins = new.of_plugins.values().flat_map(|it| it.settings());
    let of_plugins = of_plugins.filter_map(|new| Some((old.setting(new.key())?, new)));
    for [before, after] in settings.chain(of_plugins).flat_map(|(old, new)| old.pair_with(new)) {
        let Some(either) = after.or(before) else { continue };
        let state = |it: Option<_>, view: &View| {
            it.map_or_else(
                || SettingState::absent(either.key()),
                |it| SettingState::new(it, &view.state),
            )
        };
        let (old, new) = (&state(before, old), &state(after, new));
        if (&old.value, old.source, old.origin.plugin, &old.layer)
            != (&new.value, new.source, new.origin.plugin, &new.layer)
        {
            changes.push(Change::Setting(SettingChange {
                key: new.key.clone(),
                old: old.redacted(),
                new: new.redacted(),
                dropped: dropped(&old.value, &new.value),
                cause: sides.cause_of_setting(&either.setting, old, new),
                notes: Vec::new(),
            }));
        }
    }
    for object_type in catalog.object_types() {
        let (table, old, new) =
            (object_type.table(), old.objects(object_type), new.objects(object_type));
        let mut before: HashMap<Id, &Object> =
            old.iter().map(|object| (object.id, object)).collect();
        let mut pairs: Vec<_> =
            new.iter().map(|it| (it.id, before.remove(&it.id), Some(it))).collect();
        pairs.extend(
            old.iter().filter(|it| before.contains_key(&it.id)).map(|it| (it.id, Some(it), None)),
        );
        changes.extend(
            pairs.into_iter().filter_map(|(id, old, new)| sides.object_change(table, id, old, new)),
        );
    }
    changes
}

/// The records in force before and afterwards, strongest first.
struct Sides<'a> {
    old: Vec<&'a Record>,
    new: Vec<&'a Record>,
    remaining: HashSet<Id>,
    has_other_layers: bool,
    /// Which plugin still has which object.
    holdings: HashSet<(Id, &'a str, Id)>,
}

impl<'a> Sides<'a> {
    fn new(old: &'a View, new: &'a View) -> Self {
        let has_other_layers = !Arc::ptr_eq(&old.layers, &new.layers) && old.state == new.state;
        let (old, new) = (old.state.in_force(), new.state.in_force());
        let holdings = new.iter().flat_map(|record| {
            record.objects.iter().map(|(table, object)| (record.id, table, object.id))
        });
        Self {
            remaining: new.iter().map(|it| it.id).collect(),
            holdings: holdings.collect(),
            has_other_layers,
            old,
            new,
        }
    }

    fn withdrawal(&self, origin: Origin) -> Cause {
        let remains = origin.plugin.is_some_and(|id| self.remaining.contains(&id));
        Cause { reason: if remains { Reason::Unmentioned } else { Reason::PluginGone }, origin }
    }

    fn cause_of_setting(&self, setting: &Setting, old: &SettingState, new: &SettingState) -> Cause {
        let claims = |records: &[&'a Record]| -> HashMap<Id, &'a Claim> {
            records.iter().filter_map(|it| Some((it.id, it.settings.covering(setting)?))).collect()
        };
        let (before, after) = (claims(&self.old), claims(&self.new));
        // Of an additive setting every claim matters, and of any other only the strongest.
        let matters = |id: Id, state: &SettingState| {
            setting.field().is_additive() || state.origin.plugin == Some(id)
        };
        let withdrawn = (self.old.iter()).find(|it| {
            matters(it.id, old) && before.contains_key(&it.id) && !after.contains_key(&it.id)
        });
        let changed = (self.new.iter())
            .filter(|it| matters(it.id, new) && after.contains_key(&it.id))
            .find(|it| before.get(&it.id) != after.get(&it.id));
        let is_reordered = old.origin.plugin.is_some()
            && new.origin.plugin.is_some_and(|id| Some(id) != old.origin.plugin);
        match (changed, withdrawn) {
            (Some(record), _) => Cause { reason: Reason::Claimed, origin: record.origin() },
            (_, Some(record)) => self.withdrawal(record.origin()),
            _ if is_reordered => Cause { reason: Reason::Claimed, origin: new.origin.clone() },
            _ if self.has_other_layers => {
                Cause { reason: Reason::AppLayer, origin: Origin::default() }
            }
            _ if old.source == new.source || before == after => {
                Cause { reason: Reason::User, origin: Origin::default() }
            }
            // A lock gave way to a default that the user had overridden earlier.
            _ => {
                let strongest = self.new.iter().find(|it| after.contains_key(&it.id)).copied();
                Cause {
                    reason: Reason::Claimed,
                    origin: strongest.map(Record::origin).unwrap_or_default(),
                }
            }
        }
    }

    fn object_change(
        &self,
        table: &str,
        id: Id,
        old: Option<&Object>,
        new: Option<&Object>,
    ) -> Option<Change> {
        let owner = |object: Option<&Object>| object.and_then(|it| it.origin.plugin);
        if owner(old) == owner(new) && old.map(|it| &it.fields) == new.map(|it| &it.fields) {
            return None;
        }
        let origin =
            |object: Option<&Object>| object.map(|it| it.origin.clone()).unwrap_or_default();
        let cause = match (owner(old), owner(new)) {
            (Some(plugin), _) if !self.holdings.contains(&(plugin, table, id)) => {
                self.withdrawal(origin(old))
            }
            (_, Some(_)) => Cause { reason: Reason::Claimed, origin: origin(new) },
            _ => Cause { reason: Reason::User, origin: Origin::default() },
        };
        Some(Change::Object(ObjectChange {
            table: table.to_owned(),
            id,
            old: old.map(Object::redacted),
            new: new.map(Object::redacted),
            changed_fields: old
                .zip(new)
                .map(|(old, new)| changed_fields(&old.fields, &new.fields))
                .unwrap_or_default(),
            cause,
            notes: Vec::new(),
        }))
    }
}

fn changed_fields(old: &Json, new: &Json) -> Vec<String> {
    let names = [new, old].into_iter().filter_map(Json::as_object).flat_map(|fields| fields.keys());
    let mut seen = HashSet::new();
    names.filter(|name| old[name] != new[name] && seen.insert(*name)).cloned().collect()
}

fn dropped(old: &Json, new: &Json) -> Vec<Json> {
    match (old, new) {
        (Json::Array(old), Json::Array(new)) => {
            let kept: HashSet<&Json> = new.iter().collect();
            old.iter().filter(|entry| !kept.contains(entry)).map(redact).collect()
        }
        (Json::Object(old), Json::Object(new)) => old
            .keys()
            .filter(|key| !new.contains_key(*key))
            .map(|key| key.as_str().into())
            .collect(),
        _ => Vec::new(),
    }
}
