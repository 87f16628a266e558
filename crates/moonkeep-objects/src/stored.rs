//! Objects as they are stored, and which of them are in force.

use std::collections::{BTreeMap, HashSet};

use moonkeep_contract::{Id, redact};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

/// One object of one owner.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename = "StoredObject")]
#[non_exhaustive]
pub struct Stored {
    /// Its identity within its table.
    pub id: Id,
    /// Its fields, under their Lua names.
    pub fields: Json,
    /// What another build wrote.
    #[serde(flatten)]
    pub(crate) unknown: Map<String, Json>,
}

impl Stored {
    /// An object with these fields.
    pub fn new(id: Id, fields: Json) -> Self {
        Self { id, fields, unknown: Map::new() }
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

    /// Adds an object, or replaces the fields of the one with its `Id`.
    pub fn put(&mut self, table: &str, object: Stored) {
        let objects = self.0.entry(table.to_owned()).or_default();
        match objects.iter_mut().find(|other| other.id == object.id) {
            Some(other) => other.fields = object.fields,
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

/// What `revive` makes of the first usable object of each `Id` among `owners`, who come strongest
/// first and the user last. An object that it refuses shadows nothing.
pub fn in_force<'a, O, T>(
    owners: impl IntoIterator<Item = (O, &'a [Stored])>,
    mut revive: impl FnMut(&O, &Stored) -> Option<T>,
) -> Vec<T> {
    let (mut taken, mut revived) = (HashSet::new(), Vec::new());
    for (owner, objects) in owners {
        // An edit by hand can repeat an `Id`. Only the first counts, since that is the one edited.
        let mut seen = HashSet::new();
        for object in objects.iter().filter(|it| seen.insert(it.id)) {
            if !taken.contains(&object.id)
                && let Some(usable) = revive(&owner, object)
            {
                taken.insert(object.id);
                revived.push(usable);
            }
        }
    }
    revived
}
