//! What `t.equal` says about two values.

use std::collections::BTreeSet;

use moonkeep_value::KeyPath;
use serde_json::Value as Json;

const MOST_DIFFERENCES: usize = 10;

/// How many characters of a value are shown.
const LONGEST: usize = 200;

/// One line for each place at which the values differ.
pub(super) fn differences(actual: &Json, expected: &Json) -> Vec<String> {
    let mut found = Vec::new();
    compare(actual, expected, &KeyPath::from("actual"), &mut found);
    if found.len() > MOST_DIFFERENCES {
        let more = found.split_off(MOST_DIFFERENCES).len();
        found.push(format!("and {more} more"));
    }
    found
}

fn compare(actual: &Json, expected: &Json, path: &KeyPath, found: &mut Vec<String>) {
    let is_empty = |it: &Json| *it == Json::Array(Vec::new()) || *it == serde_json::json!({});
    match (actual, expected) {
        (Json::Object(left), Json::Object(right)) => {
            for key in BTreeSet::from_iter(left.keys().chain(right.keys())) {
                compare(&actual[key], &expected[key], &path.join(key.as_str()), found);
            }
        }
        (Json::Array(left), Json::Array(right)) => {
            for (at, position) in (0..left.len().max(right.len())).zip(1_i64..) {
                compare(&actual[at], &expected[at], &path.join(position), found);
            }
        }
        // Lua has one empty table for both, and 1 equals 1.0.
        _ if actual == expected || (is_empty(actual) && is_empty(expected)) => {}
        (Json::Number(left), Json::Number(right))
            if left.is_f64() != right.is_f64() && left.as_f64() == right.as_f64() => {}
        _ => {
            let same = actual.as_str().zip(expected.as_str()).map_or(0, |(left, right)| {
                left.chars().zip(right.chars()).take_while(|(left, right)| left == right).count()
            });
            // Two long texts are shown from shortly before their first difference.
            let skipped = same.saturating_sub(LONGEST / 2);
            let [actual, expected] = [actual, expected].map(|it| shown(it, skipped));
            found.push(format!("{path} is {actual}, expected {expected}"));
        }
    }
}

pub(super) fn shown(value: &Json, skipped: usize) -> String {
    let text = match value {
        Json::Null => "nil".to_owned(),
        Json::String(text) if skipped > 0 => {
            format!("…{}", Json::from(String::from_iter(text.chars().skip(skipped))))
        }
        other => other.to_string(),
    };
    text.char_indices().nth(LONGEST).map_or(text.clone(), |(end, _)| format!("{}…", &text[..end]))
}
