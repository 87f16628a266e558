//! The slips of clients and models whose meaning is plain.

use moonkeep_value::Value;
use serde_json::{Map, Value as Json};

use super::{Schema, Type};

/// What a value of another type stands for.
pub(super) fn convert(value: &Json, wanted: Type) -> Option<Json> {
    match (value, wanted) {
        (Json::Null, _) => None,
        (Json::Number(_), Type::Integer) => {
            // Beyond this, a float no longer says which integer was meant.
            const EXACT: u64 = 1 << 53;
            Value::from(value).as_i64().filter(|it| it.unsigned_abs() < EXACT).map(Json::from)
        }
        // A float is left alone: `1.10` has already lost its last digit.
        (Json::Number(number), Type::String) if !number.is_f64() => Some(number.to_string().into()),
        (Json::String(text), Type::Boolean) => {
            text.trim().to_lowercase().parse().ok().map(Json::Bool)
        }
        (Json::String(text), Type::Integer | Type::Number | Type::Object) => {
            let parsed: Json = serde_json::from_str(text).ok()?;
            match parsed {
                _ if wanted.holds(&parsed) => Some(parsed),
                Json::Number(_) => convert(&parsed, wanted),
                _ => None,
            }
        }
        (Json::String(text), Type::Array) if text.trim_start().starts_with('[') => {
            serde_json::from_str(text).ok()
        }
        // "a, b" may be one item or two.
        (Json::String(text), Type::Array) if text.contains([',', '\n']) || text.is_empty() => None,
        (Json::Object(entries), Type::Array) if entries.is_empty() => Some(Json::Array(Vec::new())),
        (Json::Array(items), Type::Object) if items.is_empty() => Some(Map::new().into()),
        (_, Type::Array) => Some(Json::Array(vec![value.clone()])),
        _ => None,
    }
}

/// Equality as JSON Schema has it, where `1` is `1.0`.
pub(super) fn is_same(left: &Json, right: &Json) -> bool {
    left == right || ((left.is_f64() || right.is_f64()) && left.as_f64() == right.as_f64())
}

/// The one choice that differs from `value` only in letter case, outer spaces or quotes.
pub(super) fn choice<'a>(value: &Json, choices: &'a [Json]) -> Option<&'a Json> {
    let loose = |it: &Json| it.as_str().map_or(it.to_string(), |it| it.trim().to_lowercase());
    let written = loose(value);
    only(choices.iter().filter(|choice| loose(choice) == written))
}

/// Gives `file_name` to a schema that asks for `fileName`, and drops what stands for "not given".
pub(super) fn mend_entries(schema: &Schema, entries: &mut Map<String, Json>) {
    let loose = |name: &str| name.replace(['_', '-'], "").to_lowercase();
    let takes_any_name = schema.other_properties.as_ref().is_some_and(|it| !it.is_impossible);
    for name in schema.properties.keys().filter(|_| !takes_any_name) {
        if entries.contains_key(name) {
            continue;
        }
        let strays = entries.keys().filter(|key| !schema.properties.contains_key(*key));
        let written = only(strays.filter(|key| loose(key) == loose(name))).cloned();
        if let Some(value) = written.and_then(|key| entries.remove(&key)) {
            entries.insert(name.clone(), value);
        }
    }
    entries.retain(|name, value| {
        let is_blank = value.is_null() || value == "";
        !is_blank || schema.properties.get(name).is_none_or(|rules| takes(rules, value))
    });
}

fn takes(schema: &Schema, blank: &Json) -> bool {
    (schema.types.is_empty() || schema.types.iter().any(|it| it.holds(blank)))
        && schema.choices.as_ref().is_none_or(|choices| choices.contains(blank))
}

fn only<T>(mut candidates: impl Iterator<Item = T>) -> Option<T> {
    candidates.next().filter(|_| candidates.next().is_none())
}
