//! No text causes a panic, a stack overflow or runaway work.

use moonkeep_snippet::{Locator, global_uses, literal_string, newer_syntax, parse, parse_table};
use moonkeep_value::Source;
use proptest::prelude::*;

use crate::locate_against_lua::program;
use crate::parse_against_lua::{PIECES, mutated};

/// Gives a text to every reader, on a stack of 2 MiB. Tells whether the global `C` is found.
fn read_everywhere(text: &str) -> bool {
    let source = Source::new("m.lua", text);
    let read = move || {
        let _ = (parse(source.text()), parse_table(source.text()));
        let _ = (literal_string(&source, "C"), newer_syntax(&source), global_uses(&source));
        Locator::new(&source, std::slice::from_ref(&source)).find(&"C".into()).is_some()
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(read).unwrap().join().unwrap()
}

#[test]
fn nesting_is_followed_as_deep_as_is_usual_and_then_refused() {
    for (open, close) in [
        ("{", "}"),
        ("(", ")"),
        ("f(", ")"),
        ("f{", "}"),
        ("t[", "]"),
        ("{[", "]=1}"),
        ("(x or ", ")"),
        ("function() return ", " end"),
        ("(function() for _ in x do if x then y.z = ", " end end end)()"),
        ("pcall(function() x = ", " end)"),
    ] {
        let nested = |depth| format!("X = {}1{} C = 1", open.repeat(depth), close.repeat(depth));
        assert!(read_everywhere(&nested(5)), "{open}");
        for depth in [49, 99, 198] {
            read_everywhere(&nested(depth));
        }
        assert!(!read_everywhere(&nested(1000)), "{open}");
    }
}

#[test]
fn chains_may_be_of_any_length() {
    for link in [" .. 'a'", " or x", " + - -1", ".a", "()", ":m''", "; x = { x }"] {
        assert!(read_everywhere(&format!("C = x{}", link.repeat(10_000))), "{link}");
    }
}

#[test]
fn programs_that_multiply_work_are_given_up() {
    let calls = |count, body: &str| -> String {
        let define =
            |n: usize| format!("function f{n}() {} end\n", body.replace('$', &(n + 1).to_string()));
        (0..count).map(define).collect::<String>() + "f0() C = 1"
    };
    assert!(read_everywhere(&calls(5, "f$() f$()")));
    assert!(!read_everywhere(&calls(60, "f$() f$()")));
    assert!(!read_everywhere(&calls(1000, "f$()")));
    assert!(read_everywhere(&format!("s = 'a' {} C = 1", "s = s .. s ".repeat(100))));
}

#[test]
fn a_file_of_over_a_million_tokens_is_scanned_but_not_traced() {
    let source = Source::new("a.lua", format!("C = {{ {} }} return utf8", "1,".repeat(500_000)));
    assert_eq!(Locator::new(&source, &[]).find(&"C".into()), None);
    assert!(global_uses(&source)[1].is_within("utf8"));
}

fn damaged_program() -> impl Strategy<Value = String> {
    let words = ["(", ")", " end ", " function ", " local ", "::", "<", "<const>", " until ", ":"];
    mutated(program().prop_map(|text| text.replace('@', "'a'")), [PIECES, &words].concat())
}

proptest! {
    #![proptest_config(crate::lua::seeded())]

    #[test]
    fn damaged_programs_cause_no_panic(text in damaged_program()) {
        read_everywhere(&text);
    }

    #[test]
    fn noise_causes_no_panic(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..12)) {
        read_everywhere(&pieces.concat());
    }
}
