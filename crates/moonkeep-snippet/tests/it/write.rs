use moonkeep_snippet::{Limits, WriteError, Writer, literal, parse, parse_table};
use moonkeep_value::Value;
use proptest::prelude::*;
use serde_json::{Value as Json, json};

use crate::lua;

#[track_caller]
fn assert_comes_back(writer: &Writer, table: &str, value: &Json) {
    let text = writer.snippet(table, value).unwrap();
    let snippet = parse(&text).unwrap();
    assert_eq!(snippet.table(), table);
    lua::assert_same(snippet.value(), &value.into());
    lua::assert_same(&lua::run_snippet(&text, table), &value.into());
}

fn written(text: &str) -> String {
    let table = Writer::new().table(&json!([text])).unwrap();
    table.strip_prefix("{\n    ").unwrap().strip_suffix(",\n}").unwrap().to_owned()
}

#[test]
fn layout() {
    let value = json!({
        "Name": "Editor",
        "Icon": null,
        "Prompt": "one\ntwo",
        "Files": [{ "Z": "a\nb", "A": 0.5 }, null],
        "Tools": [],
    });
    let writer = Writer::new().comment("Check the IDs:\r\n\n[[a]]\rb\x1b").quote_field("Files");
    insta::assert_snapshot!(writer.snippet("TEMPLATES", &value).unwrap(), @r#"
    -- Check the IDs:
    --
    -- [[a]]
    -- b
    CONFIG["TEMPLATES"][#CONFIG["TEMPLATES"]+1] = {
        ["Name"] = "Editor",
        ["Prompt"] = [===[one
    two]===],
        ["Files"] = {
            {
                ["Z"] = "a\nb",
                ["A"] = 0.5,
            },
        },
        ["Tools"] = {},
    }
    "#);
    assert!(!Writer::new().quote_all().table(&value).unwrap().contains("[==="));
}

#[test]
fn the_form_of_a_string_follows_its_text() {
    assert_eq!(written("\t\\\"'"), "\"\t\\\\\\\"'\"");
    assert_eq!(written("a\r\nb"), r#""a\r\nb""#);
    assert_eq!(written("\na]]"), "[===[\n\na]]]===]");
    assert_eq!(written("a\n]===] ]===="), "[=====[a\n]===] ]====]=====]");
    assert_eq!(written("a\n]=== ]====]"), "[===[a\n]=== ]====]]===]");
    assert!(written(&"🌙".repeat(40)).starts_with('"'));
    assert!(written(&("🌙".repeat(40) + "a")).starts_with('['));
}

#[test]
fn awkward_texts_and_numbers_come_back() {
    let texts = json!(["a]]\nb", "a\n]===", "\nfirst", "a\r\nb", r"C:\new\table", "\0\u{feff}`"]);
    let numbers =
        json!([i64::MAX, -i64::MAX, 1.0, -0.0, 1e23, f64::MAX, f64::MIN_POSITIVE, 5e-324]);
    assert_comes_back(&Writer::new(), "T", &json!([texts, numbers]));
    // Lua has no integer literal for these two, but a float that equals each.
    let edges = Writer::new().table(&json!([i64::MIN, 1_u64 << 63])).unwrap();
    let floats = [-(2_f64.powi(63)), 2_f64.powi(63)].map(Value::Float);
    assert_eq!(parse_table(&edges).unwrap().as_list().unwrap(), floats);
}

#[test]
fn what_could_not_be_read_back_is_refused() {
    let nested = |inner| (0..inner).fold(json!({}), |value, _| json!([value]));
    assert_comes_back(&Writer::new(), "T", &nested(32));
    assert_eq!(Writer::new().table(&nested(33)), Err(WriteError::TooDeep(32)));
    assert_eq!(Writer::new().table(&json!("text")), Err(WriteError::NotATable));
    assert_eq!(Writer::new().table(&json!([u64::MAX])), Err(WriteError::InexactNumber));
    let short = Writer::new().with_limits(Limits::default().with_max_length(20));
    assert_eq!(short.snippet("T", &json!({})), Err(WriteError::TooLong(20)));
}

#[test]
fn literals() {
    let value = json!([null, true, {}, { "a\n": "\t\u{9b}1\u{202e}ü" }]);
    insta::assert_snapshot!(literal(&value), @r#"{ true, {}, { ["a\n"] = "\t\194\1551\226\128\174ü" } }"#);
    assert_eq!(literal(&Json::Null), "nil");
}

fn text() -> impl Strategy<Value = String> {
    prop_oneof!["(?s).{0,90}", r#"([\]\[\n\\"z-]|={1,5}|\]===){0,12}"#, r#"[\x00-\x20\\"1]{0,8}"#]
}

/// Without nulls and empty arrays, which Lua cannot tell from nothing and from empty objects.
fn json() -> impl Strategy<Value = Json> {
    use prop::num::f64::{NEGATIVE, NORMAL, POSITIVE, SUBNORMAL, ZERO};
    let scalar = prop_oneof![
        1 => any::<bool>().prop_map(Json::from),
        1 => (-i64::MAX..).prop_map(Json::from),
        1 => (POSITIVE | NEGATIVE | NORMAL | SUBNORMAL | ZERO).prop_map(Json::from),
        3 => text().prop_map(Json::from),
    ];
    scalar.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 1..4).prop_map(Json::from),
            prop::collection::vec((text(), inner), 0..4).prop_map(Json::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(lua::seeded())]

    #[test]
    fn writing_then_reading_is_the_identity(
        value in json(), table in text(), comment in text(), quotes_all: bool,
    ) {
        let writer = Writer::new().comment(&comment);
        let writer = if quotes_all { writer.quote_all() } else { writer };
        assert_comes_back(&writer, &table, &json!([value]));
    }

    #[test]
    fn a_literal_is_one_printable_line_that_lua_reads_back(value in json()) {
        let text = literal(&value);
        prop_assert!(!text.contains(char::is_control));
        lua::assert_same(&lua::evaluate(&text), &(&value).into());
    }
}
