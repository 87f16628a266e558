use std::collections::{BTreeMap, BTreeSet};

use moonkeep_contract::policy::*;
use moonkeep_contract::{
    Contract, Found, Marker, Mode, PluginPath, Reader, Ref, Secret, Text, redact,
};
use moonkeep_value::{KeyPath, Value};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

const SEALED: &str = "ENC:v1:AAAAAAAAAAAAAAAAAAAAAH6ypy3yNiPEqmkC6PrNUW8=";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Level {
    Low,
    #[schemars(transform = formerly("MIDDLE", "1.0.0"))]
    Medium,
    #[schemars(transform = added_after("1.0.0"))]
    High,
    #[schemars(transform = removed_after("1.0.0"))]
    Extreme,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
enum Side {
    Left,
    Right,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(transform = shorthand("name"))]
struct Person {
    name: Text,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Everything {
    flag: bool,
    #[schemars(range(min = 1), transform = advisory(1, 100))]
    count: Option<u32>,
    ratio: Option<f64>,
    #[schemars(length(max = 5), transform = trimmed)]
    word: String,
    level: Option<Level>,
    #[schemars(transform = strict, transform = except("LOW"))]
    guards: BTreeSet<Level>,
    #[schemars(transform = keyed_by::<Level>)]
    by_level: BTreeMap<Level, u8>,
    by_side: BTreeMap<Side, u8>,
    by_number: BTreeMap<u32, bool>,
    people: Vec<Person>,
    friend: Option<Ref<Person>>,
    key: Option<Secret>,
    #[schemars(transform = existing_file)]
    files: Vec<PluginPath>,
    #[schemars(transform = inside_plugin, transform = file_of("svg", 10))]
    icon: Option<PluginPath>,
    #[schemars(transform = formerly("colour", "1.0.0"))]
    color: String,
    #[schemars(transform = added_after("1.0.0"))]
    extra: Json,
}

fn look_up(path: &str) -> Found {
    match path {
        "a/b.txt" | "small.svg" => Found::File(10),
        "large.svg" => Found::File(11),
        "a" => Found::Folder,
        "link" => Found::Outside,
        _ => Found::Nothing,
    }
}

fn read(reader: Reader<'static>, data: &Json) -> String {
    let contract = Contract::of::<Everything>().unwrap();
    let mut reader = reader.with_files(&look_up);
    let data = reader.normalize(&contract, &Value::from(data), &KeyPath::root());
    let typed = data.as_ref().and_then(|it| reader.deserialize::<Everything>(it, &KeyPath::root()));
    assert_eq!(typed.is_none(), reader.findings().iter().any(|finding| finding.is_error()));
    let findings =
        reader.findings().iter().map(|it| format!("\n{}[{}]: {it}", it.severity, it.code));
    data.map_or("refused".to_owned(), |data| data.to_string()) + &findings.collect::<String>()
}

fn strictly(data: Json) -> String {
    read(Reader::new(Mode::Strict), &data)
}

fn forgivingly(data: Json) -> String {
    read(Reader::new(Mode::Forgiving), &data)
}

#[test]
fn values_are_brought_into_one_stored_form() {
    insta::assert_snapshot!(strictly(json!({
        "flag": "TRUE", "count": 3.0, "ratio": "0.5", "word": " hello ", "level": " medium",
        "guards": ["high", "HIGH"], "by_level": {"low": 1}, "by_side": {"LEFT": "2"},
        "by_number": [true], "people": ["Ada"], "friend": "{A0000000000000000000000000000001}",
        "key": "", "files": ["a\\b.txt", "C:\\x", "\\\\share\\y"], "icon": "small.svg",
    })), @r#"{"flag":true,"count":3,"ratio":0.5,"word":"hello","level":"MEDIUM","guards":["HIGH"],"by_level":{"LOW":1},"by_side":{"Left":2},"by_number":{"1":true},"people":[{"name":"Ada"}],"friend":"a0000000-0000-0000-0000-000000000001","key":null,"files":["a/b.txt","C:\\x","\\\\share\\y"],"icon":"small.svg"}"#);
    insta::assert_snapshot!(strictly(json!({"friend": "", "icon": ""})), @r#"{"friend":null,"icon":null}"#);
}

#[test]
fn one_run_reports_every_fault() {
    insta::assert_snapshot!(strictly(json!({
        "flag": "yes", "count": 1.5, "word": "too long", "level": "LWO", "guards": "HIGH",
        "by_level": {"low": 1, "LOW": 2}, "by_side": {"Up": 1}, "by_number": {"one": true},
        "people": [{}, " "], "friend": "Ada", "wrod": "",
    })), @r#"
    refused
    error[invalid-value]: `flag` must be true or false, found "yes"; write true or false
    error[invalid-value]: `count` must be a whole number from 1 to 4294967295, found 1.5; write a whole number from 1 to 4294967295
    error[invalid-value]: `word` must be a string of at most 5 characters, found 8; write a string of at most 5 characters
    error[invalid-value]: `level` must be one of LOW, MEDIUM, HIGH, found "LWO"; did you mean "LOW"?
    error[wrong-type]: `guards` must be a list, found a string; write the items in braces, even a single one
    error[invalid-value]: `by_level.low` repeats the key `LOW`; keep one of the two
    error[invalid-value]: `by_side.Up` must be one of Left, Right, found "Up"; write one of these names, as a string
    error[invalid-value]: the key of `by_number.one` must be a whole number; write it as `[1] = …`
    error[missing-field]: `people[1]` lacks the field `name`; set `name` to a non-blank string
    error[invalid-value]: `people[2].name` must be a non-blank string, found " "; write a non-blank string
    error[invalid-value]: `friend` must be a GUID, found "Ada"; write a GUID
    warning[unknown-key]: unknown field `wrod`; did you mean `word`?
    "#);
}

#[test]
fn a_forgiving_reader_does_without_optional_parts() {
    insta::assert_snapshot!(forgivingly(json!({
        "flag": "true", "count": 101, "level": "EXTREME", "people": [{"name": 1}, "Ada"],
    })), @r#"
    {"count":101,"people":[{"name":"Ada"}]}
    warning[wrong-type]: `flag` must be true or false, found a string; write true or false, without quotes
    warning[unusual-value]: `count` is 101, outside its usual range; choose a number from 1 to 100
    warning[not-in-release]: `EXTREME` was removed after release 1.0.0; remove or replace it
    warning[wrong-type]: `people[1].name` must be a non-blank string, found a number; put it in quotes
    "#);
}

#[test]
fn secrets_and_guards_are_never_forgiven_or_repeated() {
    insta::assert_snapshot!(forgivingly(json!({"guards": ["HIGH", "LOW"]})), @r#"
    refused
    error[invalid-value]: `guards[2]` must be one of MEDIUM, HIGH, found "LOW"; write one of these names, as a string
    "#);
    insta::assert_snapshot!(forgivingly(json!({"key": "sk-plain"})), @r"
    refused
    error[plaintext-secret]: `key` is a secret, and is not encrypted; encrypt it with the organization's secret, and write the `ENC:` value
    ");
    insta::assert_snapshot!(forgivingly(json!({"KEY": "sk-plain"})), @r"
    refused
    warning[unknown-key]: unknown field `KEY`; did you mean `key`?
    error[plaintext-secret]: `KEY` is a secret, and is not encrypted; encrypt it with the organization's secret, and write the `ENC:` value
    ");
    insta::assert_snapshot!(forgivingly(json!({"key": &SEALED[..35]})), @r"
    refused
    error[malformed-secret]: `key` is not a whole encrypted value: expected the whole Base64 text after the prefix; copy it again, or encrypt the secret anew
    ");
    insta::assert_snapshot!(forgivingly(json!({"key": "ENC:v9:AAAA", "level": SEALED})), @r"
    refused
    warning[invalid-value]: `level` must be one of LOW, MEDIUM, HIGH, found an encrypted value; write one of these names, as a string
    error[malformed-secret]: `key` is not a whole encrypted value: expected the prefix `ENC:v1:` or `ENC:v2:`; copy it again, or encrypt the secret anew
    ");
    assert_eq!(format!("{:?}", SEALED.parse::<Secret>().unwrap()), "Secret(..)");
    assert_eq!(redact(&json!({"a": [SEALED, "b"]})), json!({"a": ["<secret>", "b"]}));
}

#[test]
fn paths_stay_inside_their_folder() {
    insta::assert_snapshot!(strictly(json!({
        "files": ["..\\up", "\\rooted", "C:drive", "link", "a", "none"], "icon": "large.svg",
    })), @r#"
    refused
    error[invalid-path]: `files[1]` is "..\\up", which leads out of its folder; give an absolute path, or one inside the plugin's folder
    error[invalid-path]: `files[2]` is "\\rooted", which leads out of its folder; give an absolute path, or one inside the plugin's folder
    error[invalid-path]: `files[3]` is "C:drive", which leads out of its folder; give an absolute path, or one inside the plugin's folder
    error[invalid-path]: `files[4]` is "link", which is a link that leads out of its folder; give an absolute path, or one inside the plugin's folder
    error[invalid-path]: `files[5]` is "a", which is a folder, not a file; give an absolute path, or one inside the plugin's folder
    error[invalid-path]: `files[6]` is "none", which does not exist; give an absolute path, or one inside the plugin's folder
    error[invalid-path]: `icon` is "large.svg", which is larger than 10 bytes; give a path inside the plugin's folder, relative to it
    "#);
    insta::assert_snapshot!(strictly(json!({"icon": "/etc/icon.svg"})), @r#"
    refused
    error[invalid-path]: `icon` is "/etc/icon.svg", which is absolute; give a path inside the plugin's folder, relative to it
    "#);
    insta::assert_snapshot!(strictly(json!({"icon": "a/b.txt"})), @r#"
    refused
    error[invalid-path]: `icon` is "a/b.txt", which does not end in `.svg`; give a path inside the plugin's folder, relative to it
    "#);
}

#[test]
fn names_are_judged_for_the_targeted_release() {
    let old = json!({"level": "MIDDLE", "colour": "red"});
    let new = json!({"level": "HIGH", "color": "red", "extra": 1});
    let first_release = || Reader::new(Mode::Forgiving).for_target("1.0.0".parse().unwrap());
    insta::assert_snapshot!(forgivingly(old.clone()), @r#"
    {"level":"MEDIUM","color":"red"}
    warning[former-name]: `MIDDLE` is a former name; write `MEDIUM`
    warning[former-name]: `colour` is a former name; write `color`
    "#);
    insta::assert_snapshot!(forgivingly(new.clone()), @r#"{"level":"HIGH","color":"red","extra":1}"#);
    insta::assert_snapshot!(read(first_release(), &old), @r#"{"level":"MEDIUM","color":"red"}"#);
    insta::assert_snapshot!(read(first_release(), &new), @r"
    refused
    error[not-in-release]: `HIGH` is newer than release 1.0.0; remove it, or target a later release
    error[not-in-release]: release 1.0.0 does not know the name `color`; write `colour`
    error[not-in-release]: `extra` is newer than release 1.0.0; remove it, or target a later release
    ");
}

#[test]
fn a_users_misspelt_field_is_an_error() {
    insta::assert_snapshot!(read(Reader::new(Mode::UserInput), &json!({"falg": true})), @r"
    refused
    error[unknown-key]: unknown field `falg`; did you mean `flag`?
    ");
}

#[test]
fn marked_strings_are_found_and_replaced() {
    let contract = Contract::of::<Everything>().unwrap();
    let mut data = json!({"word": "w", "friend": "f", "key": SEALED, "files": ["", "a"]});
    let paths: Vec<String> = contract.marked(&data).iter().map(|it| it.path.to_string()).collect();
    assert_eq!(paths, ["friend", "key", "files[2]"]);

    contract.replace_marked(&mut data, |marked| {
        (marked.marker == Marker::Path).then(|| format!("/root/{}", marked.text).into())
    });
    assert_eq!(data["files"], json!(["", "/root/a"]));
    assert!(contract.markers().contains(&(Some("key"), Marker::Secret)));
}

fn any_data() -> impl Strategy<Value = Json> {
    let word = prop::sample::select(vec!["", "true", "7", "low", "MIDDLE", "Left", "name"]);
    let leaf = prop_oneof![
        any::<bool>().prop_map(Json::from),
        (-2..300).prop_map(Json::from),
        any::<i64>().prop_map(Json::from),
        word.clone().prop_map(Json::from),
        Just(Json::from(SEALED)),
        ".{0,8}".prop_map(Json::from),
    ];
    leaf.prop_recursive(2, 8, 3, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Json::from),
            prop::collection::vec((word.clone(), inner), 0..3).prop_map(Json::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 600, ..Default::default() })]

    #[test]
    fn what_is_accepted_reads_back_unchanged(field in any::<prop::sample::Index>(), data in any_data()) {
        let contract = Contract::of::<Everything>().unwrap();
        let root = KeyPath::root();
        let value = Value::map([(field.get(contract.fields()).name(), Value::from(&data))]);
        let mut reader = Reader::new(Mode::Forgiving);
        if let Some(stored) = reader.normalize(&contract, &value, &root) {
            let mut again = Reader::new(Mode::Strict);
            prop_assert!(again.deserialize::<Everything>(&stored, &root).is_some());
            prop_assert_eq!(again.normalize(&contract, &Value::from(&stored), &root), Some(stored));
        }
        prop_assert!(reader.findings().iter().all(|finding| !finding.message.contains("AAAA")));
    }
}
