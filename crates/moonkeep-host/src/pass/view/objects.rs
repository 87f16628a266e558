//! Objects, as an app shows them.

use std::collections::BTreeMap;

use moonkeep_contract::{Id, redact};
use moonkeep_objects::{ObjectType, Resolved, Unusable};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use super::View;
use crate::catalog::Catalog;
use crate::error::{Error, ItemKind, Origin};
use crate::pass::{Layout, State};

/// An object that is in force: a plugin's, or the user's own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(rename = "Object")]
#[non_exhaustive]
pub struct Object<T = Json> {
    /// Its identity within its table.
    pub id: Id,
    /// Its running number, which it keeps for life.
    pub num: u64,
    /// What people call it.
    pub name: String,
    /// The plugin that manages it.
    #[serde(flatten)]
    pub origin: Origin,
    /// Its fields. As JSON they have their Lua names, and an encrypted value reads `<secret>`.
    pub fields: T,
}

impl Object {
    pub(crate) fn with_fields<T>(&self, fields: T) -> Object<T> {
        let (name, origin) = (self.name.clone(), self.origin.clone());
        Object { id: self.id, num: self.num, name, origin, fields }
    }

    pub(crate) fn redacted(&self) -> Self {
        self.with_fields(redact(&self.fields))
    }
}

impl View {
    pub(crate) fn objects(&self, object_type: &ObjectType) -> &[Object] {
        self.objects.get(object_type.table()).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn object(&self, object_type: &ObjectType, id: Id) -> Result<&Object, Error> {
        let found = self.objects(object_type).iter().find(|object| object.id == id);
        found.ok_or_else(|| Error::unknown(ItemKind::Object, &id.to_string(), []))
    }
}

/// The objects in force by table, and a message for each stored one that has no effect.
pub(super) fn resolve(
    catalog: &Catalog,
    state: &State,
    layout: Option<&Layout>,
) -> (BTreeMap<&'static str, Vec<Object>>, Vec<String>) {
    let resolver = state.objects(layout);
    let (mut tables, mut faults) = (BTreeMap::new(), Vec::new());
    for object_type in catalog.object_types() {
        let (table, merged) = (object_type.table(), resolver.objects(object_type));
        let objects = merged.entries.into_iter().map(
            |Resolved { id, number, name, plugin, fields, .. }| Object {
                id,
                num: number,
                name,
                origin: state.origin(plugin),
                fields,
            },
        );
        tables.insert(table, objects.collect());
        for Unusable { id, plugin, reason, .. } in merged.unusable {
            let owner = state.origin(plugin);
            faults.push(match reason {
                Some(reason) => format!(
                    "the object {id} of `{table}` stored for {owner} is not valid: {reason}"
                ),
                None => format!("a further object of `{table}` has the `id` {id}"),
            });
        }
    }
    (tables, faults)
}
