//! How the live content of two sets of plugins differs. It is never stored, so it is no
//! [`Change`](crate::Change), and only a comparison has both sides of it.

use std::collections::HashMap;

use moonkeep_contract::Id;
use moonkeep_objects::LiveType;
use moonkeep_value::{Finding, Severity};
use serde_json::Value as Json;

use crate::catalog::Catalog;
use crate::codes;
use crate::pass::{Live, Outcome};

/// A note for each entry that comes, changes or goes.
pub(super) fn differences(catalog: &Catalog, old: &Outcome, new: &Outcome) -> Vec<Finding> {
    let mut notes = Vec::new();
    for live_type in catalog.live_types() {
        let (old, new) = (old.live.get(live_type), new.live.get(live_type));
        let mut before: HashMap<Id, &Json> = old.iter().map(|it| (it.id, &it.fields)).collect();
        for entry in new {
            let previous = before.remove(&entry.id);
            if previous == Some(&entry.fields) {
                continue;
            }
            let mut note = describe(live_type, entry, previous.map_or("is new", |_| "changes"));
            let terms = |fields| live_type.terms(fields).map(|terms| terms.hash());
            if terms(&entry.fields) != previous.and_then(terms) {
                note = note.with_note("every user is asked to accept it");
            }
            notes.push(note);
        }
        let gone = old.iter().filter(|entry| before.contains_key(&entry.id));
        notes.extend(gone.map(|entry| describe(live_type, entry, "is no longer shown")));
    }
    notes
}

fn describe(live_type: &LiveType, entry: &Live<Json>, fate: &str) -> Finding {
    let id = if live_type.is_single() { String::new() } else { format!(" {}", entry.id) };
    let message = format!("{}{id} of {} {fate}", live_type.table(), entry.origin);
    Finding::new(Severity::Note, codes::LIVE_CONTENT, message)
}
