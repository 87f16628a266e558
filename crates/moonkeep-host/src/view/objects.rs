//! Objects, as an app shows them.

use std::collections::HashSet;

use moonkeep_contract::{Id, redact};
use moonkeep_objects::{ObjectType, in_force};
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use super::{Origin, Resolver};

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

impl Resolver<'_> {
    pub(crate) fn objects(
        &self,
        object_type: &ObjectType,
        warnings: &mut Vec<Finding>,
    ) -> Vec<Object> {
        let table = object_type.table();
        let managed = self.records.iter().map(|record| (Some(*record), record.objects.get(table)));
        let (own, mut seen) = (self.state.user.objects.get(table), HashSet::new());
        for id in own.iter().map(|object| object.id).filter(|id| !seen.insert(*id)) {
            warnings
                .push(self.unusable(format!("a further object of `{table}` has the `id` {id}")));
        }
        let mut objects = in_force(managed.chain([(None, own)]), |&owner, stored| {
            let (id, origin) = (stored.id, Origin::of(owner));
            match object_type.revive(&stored.fields) {
                Ok((name, mut fields)) => {
                    self.resolve_paths(object_type.contract(), &mut fields, owner);
                    let num = self.state.numbers.get(table, id).unwrap_or_default();
                    Some(Object { id, num, name, origin, fields })
                }
                Err(reason) => {
                    warnings.push(self.unusable(format!(
                        "the object {id} of `{table}` stored for {origin} is not valid: {reason}"
                    )));
                    None
                }
            }
        });
        objects.sort_by_key(|object| object.num);
        objects
    }
}
