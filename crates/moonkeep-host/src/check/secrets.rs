//! Telling a new secret from one that was only encrypted again.

use std::cell::LazyCell;

use moonkeep_contract::Secret;
use serde_json::Value as Json;

use crate::pass::{Change, Loader, View};

/// Adds a note for each encrypted value that differs between the two views.
pub(super) fn annotate(loader: &Loader, [old, new]: [&View; 2], changes: &mut [Change]) {
    let key = LazyCell::new(|| loader.organization_key().ok());
    let compare = |name: &str, values: [Option<&Json>; 2]| {
        let mut pairs = Vec::new();
        if let [Some(old), Some(new)] = values {
            differing(name, old, new, &mut pairs);
        }
        let notes = pairs.into_iter().map(|(name, secrets)| {
            let verdict = match secrets.map(|it| key.as_ref()?.decrypt(it.sealed()).ok()) {
                [Some(old), Some(new)] if old.expose() == new.expose() => "is the same secret, encrypted again",
                [Some(_), Some(_)] => "is another secret",
                _ => "may be another secret, or the same one encrypted again; only the organization's secret can tell",
            };
            format!("`{name}` {verdict}")
        });
        Vec::from_iter(notes)
    };
    for change in changes {
        match change {
            Change::Setting(change) => {
                let values =
                    [old, new].map(|view| Some(&view.setting(&change.key)?.resolved.value));
                change.notes.extend(compare(&change.key, values));
            }
            Change::Object(change) => {
                for field in &change.changed_fields {
                    // Looking an object up is slow, and its redacted fields tell where that is needed.
                    if !change
                        .new
                        .as_ref()
                        .is_some_and(|it| it.fields[field].to_string().contains("<secret>"))
                    {
                        continue;
                    }
                    let values = [old, new].map(|view| {
                        view.objects
                            .get(change.table.as_str())?
                            .iter()
                            .find(|it| it.id == change.id)?
                            .fields
                            .get(field)
                    });
                    change.notes.extend(compare(field, values));
                }
            }
        }
    }
}

fn differing(name: &str, old: &Json, new: &Json, pairs: &mut Vec<(String, [Secret; 2])>) {
    match (old, new) {
        (Json::String(old), Json::String(new)) if old != new => {
            pairs.extend(
                old.parse()
                    .ok()
                    .zip(new.parse().ok())
                    .map(|(old, new)| (name.to_owned(), [old, new])),
            );
        }
        (Json::Object(old), _) => {
            old.iter().for_each(|(key, old)| differing(key, old, &new[key], pairs))
        }
        _ => {}
    }
}
