//! Running numbers.

use std::collections::{BTreeMap, HashSet};

use moonkeep_contract::Id;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use crate::{Stored, Tables};

/// The running numbers of objects, by table. An object keeps its number for life, whoever owns it,
/// and no number is given twice.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Numbers(BTreeMap<String, Counter>);

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Counter {
    /// The highest number ever given.
    last: u64,
    /// The numbers of the objects that exist, by their `Id`.
    assigned: BTreeMap<Id, u64>,
    /// What another build wrote.
    #[serde(flatten)]
    unknown: Map<String, Json>,
}

impl Numbers {
    /// The number of an object.
    pub fn get(&self, table: &str, id: Id) -> Option<u64> {
        self.0.get(table)?.assigned.get(&id).copied()
    }

    /// Takes in the numbers of a backup. Each counter becomes the higher of the two, and an object
    /// that has a number here keeps it. Any other gets its old number back, unless that is taken.
    #[doc(hidden)]
    pub fn adopt(&mut self, backup: &Self) {
        for (table, theirs) in &backup.0 {
            let ours = self.0.entry(table.clone()).or_default();
            ours.last = ours.last.max(theirs.last);
            let mut taken: HashSet<u64> = ours.assigned.values().copied().collect();
            for (id, number) in theirs.assigned.iter().filter(|(_, number)| taken.insert(**number))
            {
                ours.assigned.entry(*id).or_insert(*number);
            }
        }
    }

    /// Numbers the new objects of all `owners`, in the given order, and retires the numbers of
    /// objects that none of them has any more. Call it after every change.
    pub fn settle<'a>(&mut self, owners: impl IntoIterator<Item = &'a Tables>) {
        for counter in self.0.values_mut() {
            // An edit by hand may have left the counter behind.
            counter.last = counter.assigned.values().copied().fold(counter.last, u64::max);
        }
        let mut alive = HashSet::new();
        for (table, &Stored { id, .. }) in owners.into_iter().flat_map(Tables::iter) {
            alive.insert((table, id));
            if self.get(table, id).is_none() {
                let counter = self.0.entry(table.to_owned()).or_default();
                counter.last = counter.last.saturating_add(1);
                counter.assigned.insert(id, counter.last);
            }
        }
        for (table, counter) in &mut self.0 {
            counter.assigned.retain(|id, _| alive.contains(&(table.as_str(), *id)));
        }
    }
}
