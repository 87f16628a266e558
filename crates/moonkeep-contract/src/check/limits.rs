//! The keywords that restrict the values of one type.

use serde_json::{Value as Json, json};

use crate::view::{Choice, Kind};

const LOWER_BOUNDS: &[&str] =
    &["minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"];

const UPPER_BOUNDS: &[&str] =
    &["maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"];

/// Rules of which no version can be told to be looser than another.
const RULES: &[&str] = &[
    "x-marker",
    "format",
    "pattern",
    "multipleOf",
    "uniqueItems",
    "x-existing",
    "x-file-of",
    "x-inside-plugin",
];

/// The keywords by which `reader` refuses something that `writer` allows.
pub(super) fn tighter(reader: &Choice<'_>, writer: &Choice<'_>) -> Vec<&'static str> {
    let number = |choice, keyword| limit(choice, keyword).and_then(|it| it.as_f64());
    let lower = LOWER_BOUNDS.iter().filter(|it| {
        number(reader, it).is_some_and(|bound| number(writer, it).is_none_or(|it| it < bound))
    });
    let upper = UPPER_BOUNDS.iter().filter(|it| {
        number(reader, it).is_some_and(|bound| number(writer, it).is_none_or(|it| it > bound))
    });
    // A marker brings a pattern or a format with it, so the first rule that differs says it all.
    let rule = RULES
        .iter()
        .find(|it| limit(reader, it).is_some_and(|rule| limit(writer, it) != Some(rule)));
    lower.chain(upper).chain(rule).copied().collect()
}

/// The value of a keyword. schemars gives the bounds of wider integers only as a `format`.
pub(super) fn limit(choice: &Choice<'_>, keyword: &str) -> Option<Json> {
    let written = choice.get(keyword).cloned();
    if !Kind::Number.covers(choice.kind) {
        return written;
    }
    match (keyword, choice.get("format").and_then(Json::as_str)) {
        ("format", _) => None,
        ("minimum", Some("int32")) => written.or(Some(json!(i32::MIN))),
        ("maximum", Some("int32")) => written.or(Some(json!(i32::MAX))),
        ("maximum", Some("uint32")) => written.or(Some(json!(u32::MAX))),
        ("minimum", Some("int64" | "int")) => written.or(Some(json!(i64::MIN))),
        ("maximum", Some("int64" | "int")) => written.or(Some(json!(i64::MAX))),
        ("maximum", Some("uint64" | "uint")) => written.or(Some(json!(u64::MAX))),
        _ => written,
    }
}
