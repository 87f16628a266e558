//! How the live content of two sets of plugins differs. It is never stored, so it is no
//! [`Change`](crate::Change), and only a comparison has both sides of it.

use std::collections::HashMap;
use std::time::Duration;

use moonkeep_contract::{Id, redact};
use moonkeep_objects::LiveType;
use moonkeep_value::{Finding, Severity};
use serde_json::Value as Json;
use similar::{ChangeTag, TextDiff};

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
            note.notes
                .extend(previous.map(|it| differing_lines(it, &entry.fields)).unwrap_or_default());
            if terms(&entry.fields) != previous.and_then(terms) {
                note = note.with_note(format!(
                    "every user is asked to accept it{}",
                    previous.map_or("", |_| " again")
                ));
            }
            notes.push(note);
        }
        let gone = old.iter().filter(|entry| before.contains_key(&entry.id));
        notes.extend(gone.map(|entry| describe(live_type, entry, "is no longer shown")));
    }
    notes
}

/// The lines that go and come in each field, as `Field: - text` and `Field: + text`.
fn differing_lines(old: &Json, new: &Json) -> Vec<String> {
    const MOST_SHOWN: usize = 40;
    let (old, new) = (redact(old), redact(new));
    let mut lines = Vec::new();
    for (field, after) in new.as_object().into_iter().flatten() {
        let [before, after] = [&old[field], after]
            .map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned) + "\n");
        let difference =
            TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&before, &after);
        let changes = difference.iter_all_changes().filter(|it| it.tag() != ChangeTag::Equal);
        lines.extend(changes.map(|it| format!("{field}: {} {}", it.tag(), it.value().trim_end())));
    }
    let rest = lines.drain(MOST_SHOWN.min(lines.len())..).count();
    lines.extend((rest > 0).then(|| format!("and {rest} more lines")));
    lines
}

fn describe(live_type: &LiveType, entry: &Live<Json>, fate: &str) -> Finding {
    let id = if live_type.is_single() { String::new() } else { format!(" {}", entry.id) };
    let message = format!("{}{id} of {} {fate}", live_type.table(), entry.origin);
    Finding::new(Severity::Note, codes::LIVE_CONTENT, message)
}
