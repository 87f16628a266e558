//! Whatever the parser accepts, Lua reads as the same table.

use moonkeep_snippet::{parse, parse_table};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::lua;
use crate::parse::SAMPLE;

/// Pieces on which lexers tend to disagree.
pub(crate) const PIECES: &[&str] = &[
    "{", "}", "[", "]", "[[", "]]", "[=[", "]=]", "=", ",", ";", "\"", "'", "\\", "\\z", "\\n",
    "\\u{41}", "\\65", "--", "--[[", "-", ".", "..", "0", "1", "e", "x", "0x", " ", "\n", "\r",
    "\r\n", "\x0b", "\0", "`", "#!", "ü", "“", "\u{a0}", "\u{feff}", "true", "nil", "CONFIG",
];

/// `text` with a few ranges replaced by some of the pieces.
pub(crate) fn mutated(
    text: impl Strategy<Value = String>,
    pieces: Vec<&'static str>,
) -> impl Strategy<Value = String> {
    let edit = (any::<Index>(), 0..3_usize, prop::option::weighted(0.8, select(pieces)));
    (text, prop::collection::vec(edit, 1..4)).prop_map(|(text, edits)| {
        let mut text: Vec<char> = text.chars().collect();
        for (position, length, piece) in edits {
            let start = position.index(text.len() + 1);
            text.splice(start..text.len().min(start + length), piece.unwrap_or("").chars());
        }
        String::from_iter(text)
    })
}

/// Tables within the grammar, in every spelling.
fn table() -> impl Strategy<Value = String> {
    let scalar = prop_oneof![
        "true|false",
        r"-?([0-9]{1,22}|[0-9]{1,20}\.[0-9]{0,20}|\.[0-9]{1,5})",
        r#""([a-cz'\]`\x00ü🌙 -]|\\[abfnrtv\\"']){0,8}""#,
        r#"'([a-c"\[\t]|\\[n\\"']){0,8}'"#,
        r"\[\[[a\r\n\\z\[=]{0,8}\]\]",
        r"\[==\[([a\r\n`]|\]a|\]=\]a){0,8}\]==\]",
    ];
    let table = |value: BoxedStrategy<String>| {
        let gap = r"([ \t\r\n\x0b\x0c]|--( [a\[\]'`\\z]{0,4})?\r?\n){0,2}";
        let entry = (any::<bool>(), gap, value, gap, "[,;]");
        (prop::collection::vec(entry, 0..5), any::<bool>()).prop_map(|(entries, is_trailing)| {
            let mut body = String::new();
            for (number, (has_key, before, value, after, separator)) in entries.iter().enumerate() {
                let key = if *has_key { format!("[{after}'k{number}'] =") } else { String::new() };
                body += &format!("{key}{before}{value}{after}{separator}");
            }
            if !is_trailing {
                body.pop();
            }
            format!("{{{body}}}")
        })
    };
    table(scalar.prop_recursive(3, 16, 4, table).boxed())
}

proptest! {
    #![proptest_config(lua::seeded())]

    #[test]
    fn all_of_the_grammar_is_accepted(text in table()) {
        lua::assert_same(&parse_table(&text).unwrap(), &lua::evaluate(&text));
    }

    #[test]
    fn damaged_tables_are_refused_or_agree(text in mutated(table(), PIECES.to_vec())) {
        if let Ok(value) = parse_table(&text) {
            lua::assert_same(&value, &lua::evaluate(&text));
        }
    }

    #[test]
    fn damaged_snippets_are_refused_or_agree(text in mutated(Just(SAMPLE.into()), PIECES.to_vec())) {
        match parse(&text) {
            Ok(snippet) => lua::assert_same(snippet.value(), &lua::run_snippet(&text, snippet.table())),
            Err(error) => prop_assert!(error.line() as usize <= text.split(['\r', '\n']).count()),
        }
    }
}
