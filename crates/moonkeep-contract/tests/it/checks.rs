//! Each check, on types that pass it and on types made to break it.

use std::collections::{BTreeMap, HashMap, HashSet};

use moonkeep_contract::{Id, Registry, Root, Secret, check};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub(crate) fn outcome(verdict: Result<(), check::Faults>) -> String {
    let lines =
        |faults: check::Faults| faults.as_slice().iter().map(|it| format!("{it}\n")).collect();
    verdict.map_or_else(lines, |()| "ok".to_owned())
}

fn defaults<T: Serialize + DeserializeOwned + JsonSchema>() -> String {
    outcome(check::defaults(&Registry::new([Root::stored::<T>("state")]).unwrap()))
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Sound {
    retries: u8,
    tags: HashSet<String>,
    limits: HashMap<String, u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

impl Default for Sound {
    fn default() -> Self {
        let names = || ('a'..='z').map(String::from);
        Self { retries: 3, tags: names().collect(), limits: names().zip(1..).collect(), note: None }
    }
}

/// The attribute on the field gives 0, and `Default` gives 30.
#[derive(Serialize, Deserialize, JsonSchema)]
struct TwoDefaults {
    #[serde(default)]
    timeout: u8,
}

impl Default for TwoDefaults {
    fn default() -> Self {
        Self { timeout: 30 }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Misdeclared {
    #[serde(default)]
    #[schemars(extend("default" = 5))]
    count: u8,
}

#[test]
fn a_schema_is_the_same_in_every_run_even_with_hash_tables() {
    let files = || Registry::new([Root::stored_or_default::<Sound>("a")]).unwrap().files();
    assert_eq!(files(), files());
    assert!(files()["a.json"].contains("https://json-schema.org/draft/2020-12/schema"));
}

#[test]
fn a_printed_schema_describes_writing_and_a_stored_one_reading() {
    assert_eq!(Root::stored::<Sound>("a").schema().get("required"), None);
    assert_eq!(
        Root::printed::<Sound>("a").schema()["required"],
        json!(["retries", "tags", "limits"])
    );
}

#[test]
fn a_name_belongs_to_one_root() {
    let error = Registry::new([Root::printed::<u8>("a"), Root::stored::<bool>("a")]).unwrap_err();
    insta::assert_snapshot!(error, @"two schemas are called `a`; give each a name of its own");
}

#[test]
fn stale_missing_and_left_over_files_name_the_command() {
    let files = |roots: &[Root]| Registry::new(roots.to_vec()).unwrap().files();
    let same = Root::stored::<Sound>("same");
    let mut committed =
        files(&[same.clone(), Root::stored::<u8>("port"), Root::stored::<u8>("old")]);
    committed.values_mut().for_each(|text| *text = text.replace('\n', "\r\n"));
    let generated = files(&[same, Root::stored::<u16>("port"), Root::stored::<u8>("new")]);
    insta::assert_snapshot!(check::fresh(&generated, &committed, "make it").unwrap_err(), @r"
    new.json: it is missing
    port.json: it is stale from line 3
    old.json: nothing generates it any more
    help: run `make it`, and review the difference
    ");
    check::fresh(&generated, &generated, "make it").unwrap();
}

#[test]
fn sound_defaults_pass_in_every_kind_of_container() {
    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(tag = "kind")]
    enum Step {
        Stop,
        Repeat { body: Vec<Step>, sound: Sound },
    }
    #[derive(Serialize, Deserialize, JsonSchema)]
    struct State {
        id: Id,
        key: Secret,
        #[serde(default)]
        sound: Sound,
        by_id: BTreeMap<Id, Sound>,
        by_number: BTreeMap<u8, Sound>,
        pair: (u8, Sound),
        step: Step,
        next: Option<Box<State>>,
    }
    assert_eq!(defaults::<State>(), "ok");
}

#[test]
fn a_wrong_default_is_found_at_every_depth() {
    #[derive(Serialize, Deserialize, JsonSchema)]
    enum Source {
        Nothing,
        Server(Misdeclared),
    }
    #[derive(Serialize, Deserialize, JsonSchema)]
    struct State {
        #[serde(default)]
        network: TwoDefaults,
        list: Vec<BTreeMap<Id, Option<Misdeclared>>>,
        pair: (u8, Misdeclared),
        source: Source,
    }
    insta::assert_snapshot!(defaults::<State>(), @r"
    state: network.timeout: left out, it reads as 0, but as 30 if its table is left out
    state: list[].*.count: left out, it reads as 0, but its schema declares 5
    state: pair[1].count: left out, it reads as 0, but its schema declares 5
    state: source.Server.count: left out, it reads as 0, but its schema declares 5
    ");
}

#[test]
fn a_missing_file_must_read_like_an_empty_one() {
    let registry = Registry::new([Root::stored_or_default::<TwoDefaults>("state")]).unwrap();
    insta::assert_snapshot!(check::defaults(&registry).unwrap_err(), @r"
    state: timeout: left out, it reads as 0, but as 30 if its table is left out
    help: declare each default once, with `#[serde(default)]` on the struct
    ");
}

#[test]
fn a_field_that_only_the_schema_calls_optional_is_found() {
    #[derive(Serialize, Deserialize, JsonSchema)]
    struct State {
        #[schemars(default)]
        count: u8,
    }
    insta::assert_snapshot!(defaults::<State>(), @"state: it cannot be read from its required fields alone: missing field `count`");
}

#[test]
fn an_example_gets_past_a_type_with_rules_of_its_own() {
    #[derive(Serialize, Deserialize, JsonSchema)]
    struct State {
        #[schemars(with = "String", example = &"127.0.0.1:80")]
        address: std::net::SocketAddr,
        inner: Misdeclared,
    }
    insta::assert_snapshot!(defaults::<State>(), @"state: inner.count: left out, it reads as 0, but its schema declares 5");
}

#[test]
fn a_sample_file_must_use_every_field() {
    let schema = Root::stored::<Vec<Sound>>("a").schema();
    let check = |data| outcome(check::populated("sample.json", &schema, &data));
    let first = json!({ "retries": 3, "tags": ["x"], "limits": {}, "note": null });
    insta::assert_snapshot!(check(json!([first])), @r"
    sample.json: [].limits: it has no value
    sample.json: [].note: it has no value
    sample.json: [].retries: it has no value
    ");
    assert_eq!(check(json!([first, { "retries": 4, "limits": { "x": 1 }, "note": "x" }])), "ok");
}

#[test]
fn a_value_that_does_not_survive_is_named() {
    let stored = json!({ "a": [1, { "b": 2, "c": 3 }], "d": "old", "e": null });
    let check = |rewritten| outcome(check::lossless("sample.json", &stored, &rewritten));
    insta::assert_snapshot!(check(json!({ "a": [1, { "b": 2 }], "d": "new" })), @r"
    sample.json: a[1].c: the value is lost
    sample.json: d: the value has changed
    ");
    assert_eq!(check(json!({ "a": [1, { "b": 2, "c": 3, "new": 4 }], "d": "old" })), "ok");
}
