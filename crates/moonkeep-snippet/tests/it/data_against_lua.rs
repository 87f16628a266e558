//! Whatever `from_str` accepts, Lua reads as the same data.

use mlua::Lua;
use moonkeep_snippet::{ErrorKind, from_str};
use proptest::prelude::*;
use proptest::test_runner::Config;

use crate::any::Any;
use crate::parse_against_lua::{PIECES, mutated};

/// A text that is the same for two values exactly if they are the same data to Lua.
fn canonical(value: &Any) -> String {
    let entries: Vec<(Any, Any)> = match value {
        Any::List(items) => (1..).map(Any::Integer).zip(items.iter().cloned()).collect(),
        Any::Map(entries) => entries.clone(),
        scalar => return format!("{scalar:?}"),
    };
    let present = entries.iter().filter(|(_, value)| !matches!(value, Any::Nil));
    let mut lines: Vec<_> =
        present.map(|(key, value)| format!("{key:?} = {}", canonical(value))).collect();
    lines.sort();
    format!("{{{}}}", lines.join(", "))
}

fn copy(value: mlua::Value) -> Any {
    match value {
        mlua::Value::Nil => Any::Nil,
        mlua::Value::Boolean(flag) => Any::Bool(flag),
        mlua::Value::Integer(number) => Any::Integer(number),
        mlua::Value::Number(number) => Any::Float(number),
        mlua::Value::String(text) => Any::String(text.as_bytes().to_vec()),
        mlua::Value::Table(table) => {
            let entries = table.pairs().map(Result::unwrap);
            Any::Map(entries.map(|(key, value)| (copy(key), copy(value))).collect())
        }
        other => panic!("{other:?} is not data"),
    }
}

/// What Lua makes of a file, or of a bare value.
fn run(text: &str) -> Option<String> {
    let lua = Lua::new();
    let value = lua.load(text).eval().ok()?;
    Some(canonical(&copy(value)))
}

#[track_caller]
pub(crate) fn assert_agrees(text: &str) {
    assert_eq!(Some(canonical(&from_str(text).unwrap())), run(text), "{text}");
}

fn numeral() -> impl Strategy<Value = String> {
    prop_oneof![
        r"[0-9]{1,21}",
        r"([0-9]{1,20}\.?[0-9]{0,20}|\.[0-9]{1,5})([eE][+-]?[0-9]{1,3})?",
        r"0[xX][0-9a-fA-F]{1,20}",
        r"0[xX]([0-9a-fA-F]{1,20}\.?[0-9a-f]{0,20}|\.[0-9a-f]{1,20})([pP][+-]?[0-9]{1,4})?",
        // These are ties and near ties, also at both ends of the range of floats.
        r"0x[01]\.[0f]{12}[0-3ef][078]0{0,6}[01]?p(0|102[2-4]|-102[1-4]|-107[3-6])",
        r"922337203685477580[789]|math\.(huge|maxinteger|mininteger)",
    ]
}

fn string() -> impl Strategy<Value = String> {
    let escape = r#"\\([abfnrtv\\"']|x[0-9a-fA-F]{2}|[01][0-9]{2}|[0-9]a|u\{[0-7]?[0-9a-fA-F]{1,7}\}|z[ \r\n\x0c]{0,3}|\r\n?|\n\r?)"#;
    let pattern = [
        format!(r#""([az'\]`\x00ü🌙 -]|{escape}){{0,6}}""#),
        format!(r#"'([a"\[\t]|{escape}){{0,6}}'"#),
        r"\[\[[a\r\n\\z\[='-]{0,8}\]\]".to_owned(),
        r"\[==\[([a\r\n`]|\]a|\]=\]a){0,8}\]==\]".to_owned(),
    ];
    prop::string::string_regex(&pattern.join("|")).unwrap()
}

const GAP: &str = r#"( |\t|\r\n|\r|\n|\x0c|--( [a\[\]'"]{0,3})?[\r\n]|--\[\[[a\n"]{0,3}\]\]|--\[=\[\]\]\]=\]){0,2}"#;

/// Files within the grammar, in every spelling. A table may have a key twice.
fn file() -> impl Strategy<Value = String> {
    let number = ("(- ?)?", numeral()).prop_map(|(sign, numeral)| sign + &numeral);
    let scalar = prop_oneof!["true|false|-?1/0", number, string()].boxed();
    let key = prop_oneof![
        Just(String::new()),
        "[k_][a-z0-9_]{0,3} ?=",
        r"\[[1-4](\.0)?\]=",
        scalar.clone().prop_map(|key| format!("[ {key} ] =")),
    ]
    .boxed();
    let gap = prop::string::string_regex(GAP).unwrap().boxed();
    let leaf = prop_oneof![5 => scalar, 1 => r"nil|\(0/0\)"];
    let value = leaf.prop_recursive(3, 24, 5, move |value| {
        let entry = (key.clone(), gap.clone(), value, gap.clone(), "[,;]");
        (prop::collection::vec(entry, 0..6), any::<bool>()).prop_map(|(entries, is_trailing)| {
            let parts = entries.into_iter().flat_map(<[String; 5]>::from);
            let mut body: String = parts.collect();
            if !is_trailing {
                body.pop();
            }
            format!("{{{body}}}")
        })
    });
    (GAP, value, ";?", GAP).prop_map(|(a, value, end, b)| format!("{a}return {value}{end}{b}"))
}

proptest! {
    #![proptest_config(crate::lua::seeded())]

    #[test]
    #[cfg_attr(all(windows, target_env = "gnu"), ignore = "with MinGW, Lua misrounds hexadecimal floats")]
    fn all_of_the_grammar_is_accepted(text in file()) {
        if !from_str::<Any>(&text).is_err_and(|error| error.kind() == ErrorKind::RepeatedKey) {
            assert_agrees(&text);
        }
    }

    #[test]
    fn damaged_files_are_refused_or_agree(
        text in mutated(file(), [PIECES, &["(", ")", "/0", "p", "math.", " return "]].concat()),
    ) {
        // Lua skips these only in a file, and the judge is given a string.
        prop_assume!(!text.starts_with(['#', '\u{feff}']));
        match from_str::<Any>(&text) {
            Ok(_) => assert_agrees(&text),
            Err(error) => prop_assert!(error.line() as usize <= text.split(['\r', '\n']).count()),
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: Config::default().cases * 4, ..crate::lua::seeded() })]

    #[test]
    #[cfg_attr(all(windows, target_env = "gnu"), ignore = "with MinGW, Lua misrounds hexadecimal floats")]
    fn numerals_have_the_value_that_lua_gives_them(numeral in numeral()) {
        assert_agrees(&format!("return {{ {numeral}, -{numeral} }}"));
    }
}

#[test]
fn malformed_literals_are_refused_by_both() {
    for literal in [
        "0x",
        "0x.p1",
        "0x1p",
        "0x1p+",
        "1e",
        "1..2",
        "1.2.3",
        "1f",
        "0b1",
        "1_000",
        r"'\256'",
        r"'\xf'",
        r"'\u{}'",
        r"'\u{80000000}'",
        r"'\q'",
        "'a\nb'",
        "'\\n\nb'",
        "[=[a]]",
        "1 --[[",
        "{ [0/0] = 1 }",
        "{ [nil] = 1 }",
        "{ , }",
        "{ 1,, }",
        "{ goto = 1 }",
        "1;;",
    ] {
        let text = format!("return {literal}");
        assert_eq!(run(&text), None, "{literal}");
        assert!(from_str::<Any>(&text).is_err(), "{literal}");
    }
}
