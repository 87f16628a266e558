//! Files that a release wrote, kept to test later ones.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::{Fault, Faults, Place};
use crate::view::{Kind, View};

/// Checks that a sample file uses every field of its `schema`, so that reading it proves
/// something. A field counts where it holds anything but null or its default.
///
/// # Errors
/// Names each field that no part of `data` uses. `name` is what the faults call the file.
pub fn populated(name: &str, schema: &Json, data: &Json) -> Result<(), Faults> {
    let mut fields = Fields::new();
    note_fields(View::root(schema), data, &Place::root(name), &mut fields);
    let unused = fields.into_values().flatten().map(|place| place.fault("it has no value"));
    let mut faults: Vec<Fault> = unused.collect();
    faults.sort_by(|a, b| a.path().cmp(b.path()));
    Faults::verdict(faults, "give each of these fields a value that is not its default")
}

/// For each field of each type that occurs: where it first went unused, unless it is used somewhere.
type Fields = BTreeMap<*const Json, Option<Place>>;

fn note_fields(view: View<'_>, data: &Json, place: &Place, fields: &mut Fields) {
    let Some(choice) = view.choice_for(data).filter(|it| it.kind != Kind::Any) else { return };
    for item in data.as_array().into_iter().flatten() {
        note_fields(choice.items(), item, &place.item(""), fields);
    }
    let Some(entries) = data.as_object() else { return };
    for (name, field) in choice.fields() {
        let (value, place) = (&data[name], place.field(name));
        let is_empty = value.as_array().is_some_and(Vec::is_empty)
            || value.as_object().is_some_and(|it| it.is_empty());
        if value.is_null() || is_empty || field.get("default") == Some(value) {
            fields.entry(field.identity()).or_insert(Some(place));
        } else {
            fields.insert(field.identity(), None);
            note_fields(field, value, &place, fields);
        }
    }
    if let Some(values) = choice.map_values() {
        for (_, value) in entries.iter().filter(|(key, _)| choice.field(key).is_none()) {
            note_fields(values, value, &place.field("*"), fields);
        }
    }
}

/// Checks that every value of a `stored` file is still there, in its place, once it is read and
/// `rewritten`. New keys may have come.
///
/// # Errors
/// Names each value that is lost or changed, without repeating it. `name` is what the faults call
/// the file.
pub fn lossless(name: &str, stored: &Json, rewritten: &Json) -> Result<(), Faults> {
    let mut faults = Vec::new();
    note_losses(stored, rewritten, &Place::root(name), &mut faults);
    Faults::verdict(faults, "keep reading these values, or add a migration")
}

fn note_losses(old: &Json, new: &Json, place: &Place, faults: &mut Vec<Fault>) {
    match (old, new) {
        _ if old == new => {}
        (_, Json::Null) => faults.push(place.fault("the value is lost")),
        (Json::Object(entries), Json::Object(_)) => {
            entries
                .iter()
                .for_each(|(key, it)| note_losses(it, &new[key], &place.field(key), faults));
        }
        (Json::Array(items), Json::Array(_)) => {
            for (index, item) in items.iter().enumerate() {
                note_losses(item, &new[index], &place.item(index), faults);
            }
        }
        _ => faults.push(place.fault("the value has changed")),
    }
}
