//! Objects as they are stored, and which of them are in force.

use std::collections::{BTreeMap, HashSet};

use moonkeep_contract::{Id, redact};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// One object of one owner.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename = "StoredObject")]
#[non_exhaustive]
pub struct Stored {
    /// Its identity within its table.
    pub id: Id,
    /// Its fields, under their Lua names.
    pub fields: Json,
}

impl Stored {
    /// An object with these fields.
    pub fn new(id: Id, fields: Json) -> Self {
        Self { id, fields }
    }
}

impl std::fmt::Debug for Stored {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let fields = redact(&self.fields);
        formatter.debug_struct("Stored").field("id", &self.id).field("fields", &fields).finish()
    }
}

/// One owner's objects, by table. Tables that this build does not know are kept as they are.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tables(BTreeMap<String, Vec<Stored>>);

impl Tables {
    /// The objects of one table.
    pub fn get(&self, table: &str) -> &[Stored] {
        self.0.get(table).map_or(&[], Vec::as_slice)
    }

    /// Every object, with its table.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Stored)> {
        self.0
            .iter()
            .flat_map(|(table, objects)| objects.iter().map(move |it| (table.as_str(), it)))
    }

    /// Whether there is no object at all.
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    /// Replaces all the objects of one table.
    pub fn replace(&mut self, table: &str, objects: Vec<Stored>) {
        if objects.is_empty() {
            self.0.remove(table);
        } else {
            self.0.insert(table.to_owned(), objects);
        }
    }

    /// Adds an object, or replaces the one with its `Id`.
    pub fn put(&mut self, table: &str, object: Stored) {
        let objects = self.0.entry(table.to_owned()).or_default();
        match objects.iter_mut().find(|other| other.id == object.id) {
            Some(other) => *other = object,
            None => objects.push(object),
        }
    }

    /// Removes the first object with this `Id`, if there is one. An edit by hand can leave several.
    pub fn remove(&mut self, table: &str, id: Id) {
        let mut objects = self.0.remove(table).unwrap_or_default();
        if let Some(position) = objects.iter().position(|object| object.id == id) {
            objects.remove(position);
        }
        self.replace(table, objects);
    }
}

/// The first object of each `Id` among `owners`, who come strongest first and the user last.
pub fn in_force<'a, O: Clone>(
    owners: impl IntoIterator<Item = (O, &'a [Stored])>,
) -> Vec<(O, &'a Stored)> {
    let mut taken = HashSet::new();
    let all =
        owners.into_iter().flat_map(|(owner, all)| all.iter().map(move |it| (owner.clone(), it)));
    all.filter(|(_, object)| taken.insert(object.id)).collect()
}
