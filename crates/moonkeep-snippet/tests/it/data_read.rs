//! What `from_str` makes of files that people write.

use std::collections::BTreeMap;
use std::fmt::Write;

use moonkeep_snippet::{ErrorKind, Limits, from_slice, from_str, parse_table, to_string};
use serde::Deserialize;
use serde_json::{Value as Json, json};

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    name: String,
    width: u16,
    servers: Vec<Server>,
    mode: Option<Mode>,
    size: (u8, u8),
    action: Option<Action>,
    labels: BTreeMap<String, String>,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Server {
    port: u16,
}

#[derive(Debug, PartialEq, Deserialize)]
enum Mode {
    Off,
    Every { minutes: u8 },
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(tag = "type")]
enum Action {
    Run {
        arguments: Vec<String>,
        #[serde(default)]
        environment: BTreeMap<String, String>,
        #[serde(default)]
        tries: u8,
    },
}

#[test]
fn every_refusal_names_place_path_cause_and_remedy() {
    let mut report = String::new();
    for text in [
        "",
        "name = 'SECRET'",
        "local t = {} return t",
        "return {}, {}",
        "return { name = 'SECRET'",
        "return { name = [[SECRET",
        "return {} --[[ SECRET",
        "return { name = “SECRET” }",
        "return {\u{a0}}",
        "{\0}\0",
        r#"{ "name": "SECRET" }"#,
        "{ name: 'SECRET' }",
        "{ name = SECRET }",
        "{ name = read('SECRET') }",
        "{ name = 'SECRET' .. 'a' }",
        "{ name = 'C:\\Users\\SECRET' }",
        "{ name = '\\u{fc}SECRET,\n}",
        "{ name = 'a' width = 1 }",
        "{ name = 'a', ['name'] = 'b' }",
        "{ servers = { {}, [1.0] = {} } }",
        "{ servers = { {}, { port = 1.2.3 } } }",
        "{ width = 60 * 2 }",
        "{ width = math.pi }",
        "{ end = 1 }",
        "{ [{}] = 1 }",
        "{ 'SECRET' }",
        "{ width = 'SECRET' }",
        "{ width = 70000 }",
        "{ width = 1.5 }",
        "{ name = '\\xff' }",
        "{ nmae = 'SECRET' }",
        "{\r\n servers = {\r\n  { port = 1 },\r\n  {},\r\n } }",
        "{ servers = { port = 1 } }",
        "{ mode = 'SECRET' }",
        "{ mode = { Every = { minutes = -1 } } }",
        "{ size = { 1, 2, 3 } }",
        "{ labels = { 'SECRET' } }",
        "{ width = nil, name = 5 }",
        "{ action = { type = 'Run', arguments = {}, tries = 'SECRET' } }",
        "{ action = { type = 'Run', arguments = {}, environment = {} } }",
    ] {
        let error = from_str::<Config>(text).unwrap_err();
        assert!(!format!("{error} {error:?}").contains("SECRET"), "{text}");
        writeln!(report, "{text:?}\n  {:?} {error}\n  {}", error.kind(), error.hint()).unwrap();
    }
    insta::assert_snapshot!(report);
}

#[test]
fn an_error_has_its_line_and_path_as_data() {
    let error = from_str::<Config>("return {\n  servers = { { port = true } },\n}").unwrap_err();
    assert_eq!((error.line(), error.column()), (2, 24));
    assert_eq!(error.path().keys(), ["servers".into(), 1.into(), "port".into()]);
    assert_eq!(error.to_finding().code, ErrorKind::WrongType.code());
}

#[test]
fn files_are_read_however_they_were_saved() {
    let clean = "-- A list.\nreturn {\n  'ü',\n  [[\na\nb]],\n}\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants = [
        format!("\u{feff}{clean}"),
        format!("\u{feff}#!/usr/bin/env lua\r\n{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        clean.replace("return ", ""),
        clean.replace('}', "}; -- The end."),
    ];
    for bytes in variants.map(String::into_bytes).iter().chain([&utf16]) {
        assert_eq!(from_slice::<Vec<String>>(bytes).unwrap(), ["ü", "a\nb"]);
    }
    assert_eq!(from_str::<u8>("#!/usr/bin/env lua\nreturn x").unwrap_err().line(), 2);

    let latin1 = from_slice::<String>(b"\nreturn 'B\xfcro'").unwrap_err();
    assert_eq!((latin1.kind(), latin1.line(), latin1.column()), (ErrorKind::Encoding, 2, 10));
}

#[test]
fn an_entry_that_is_nil_is_absent_where_the_type_has_no_none() {
    let text = "{ width = nil, labels = { a = nil }, servers = { { port = 1 }, nil }, old = nil }";
    let expected = Config { servers: vec![Server { port: 1 }], ..Config::default() };
    assert_eq!(from_str::<Config>(text).unwrap(), expected);
    assert_eq!(from_str::<Vec<Option<u8>>>("{ 1, nil, 3 }").unwrap(), [Some(1), None, Some(3)]);
    assert_eq!(from_str::<Vec<u8>>("{ 1, nil, 3 }").unwrap_err().path().to_string(), "[2]");
}

#[test]
fn the_type_decides_between_list_and_map() {
    assert_eq!(from_str::<Vec<u8>>("{ [2] = 8, [1] = 7 }").unwrap(), [7, 8]);
    assert_eq!(from_str::<BTreeMap<u8, u8>>("{ 7, 8 }").unwrap(), [(1, 7), (2, 8)].into());
    let untyped = from_str::<Json>("{ {}, { --[[ list ]] }, { [1] = 7 } }").unwrap();
    assert_eq!(untyped, json!([{}, [], [7]]));

    let run = Action::Run { arguments: vec![], environment: [].into(), tries: 0 };
    assert_eq!(from_str::<Action>("{ type = 'Run', arguments = {}, tries = nil }").unwrap(), run);
    let marked = "{ type = 'Run', arguments = { --[[list]] }, environment = {} }";
    assert_eq!(from_str::<Action>(marked).unwrap(), run);
}

#[test]
fn a_float_is_an_integer_only_if_no_digit_can_be_lost() {
    assert_eq!(from_str::<(u16, i64)>("{ 1e3, -9223372036854775808 }").unwrap(), (1000, i64::MIN));
    for text in ["9007199254740993.0", "18446744073709551615", "0.5", "1/0"] {
        assert_eq!(from_str::<u64>(text).unwrap_err().kind(), ErrorKind::WrongType, "{text}");
    }
}

#[test]
fn strings_without_escapes_can_be_borrowed() {
    assert_eq!(from_str::<(&str, &[u8])>("{ 'a', [[b]] }").unwrap(), ("a", &b"b"[..]));
}

#[test]
fn a_repeated_key_is_found_in_a_large_table() {
    let entries: String = (0..100).map(|number| format!("k{number} = 1,\n")).collect();
    let error = from_str::<Json>(&format!("{{ {entries} k7 = 2 }}")).unwrap_err();
    assert_eq!(error.to_string(), "101:2: k7: the table already has this key");
}

#[test]
fn limits_hold_and_no_nesting_overflows_the_stack() {
    let nested = |depth: usize| format!("{}{}", "{".repeat(depth + 1), "}".repeat(depth + 1));
    assert!(to_string(&from_str::<Json>(&nested(128)).unwrap()).is_ok());
    let error = from_str::<Json>(&nested(129)).unwrap_err();
    assert_eq!(error.to_string(), "1:130: tables nest deeper than the limit of 128 levels");

    let deepest = Limits::for_data_files().with_max_depth(usize::MAX);
    assert!(deepest.deserialize::<Json>(&nested(190)).is_ok());
    assert_eq!(
        deepest.deserialize::<Json>(&nested(50_000)).unwrap_err().kind(),
        ErrorKind::TooDeep
    );
    for opening in ["(", "- ", "{["] {
        assert!(from_str::<Json>(&opening.repeat(50_000)).is_err());
    }

    let long = format!("'{}'", "a".repeat(1_100_000));
    assert_eq!(from_str::<&str>(&long).unwrap().len(), 1_100_000);
    assert_eq!(
        Limits::default().deserialize::<&str>(&long).unwrap_err().kind(),
        ErrorKind::TooLong
    );

    #[derive(Debug, PartialEq, Deserialize)]
    struct Endless(Option<Box<Endless>>);
    assert_eq!(from_str::<Endless>("1").unwrap_err().kind(), ErrorKind::TooDeep);
}

#[test]
fn snippets_keep_their_strict_grammar() {
    for text in [
        "return {}",
        "{};",
        "{ a = 1 }",
        "{ [1] = 1 }",
        "{ 0x1 }",
        "{ nil }",
        r"{ '\65' }",
        "{ --[[list]] }",
        "#!\n{}",
    ] {
        assert!(from_str::<Json>(text).is_ok(), "{text}");
        assert!(parse_table(text).is_err(), "{text}");
    }
}
