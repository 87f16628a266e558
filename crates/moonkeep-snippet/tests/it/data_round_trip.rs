//! Whatever `to_string` writes, `from_str` reads back, and Lua reads alike.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::fmt::Debug;

use moonkeep_snippet::{from_str, to_string};
use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::data_against_lua::assert_agrees;

#[track_caller]
fn assert_round_trip<T: Serialize + DeserializeOwned + Debug>(value: &T) {
    let text = to_string(value).unwrap();
    let read: T = from_str(&text).unwrap_or_else(|error| panic!("{error} in {text}"));
    assert_eq!(format!("{read:?}"), format!("{value:?}"), "{text}");
    assert_agrees(&text);
}

/// Every type of serde's data model that can stand anywhere.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Fields {
    numbers: (i64, u64, f64, f32),
    text: String,
    letter: char,
    bytes: CString,
    list: Vec<Option<bool>>,
    by_name: BTreeMap<String, Option<u8>>,
    by_number: BTreeMap<i64, Vec<u8>>,
    by_flag: BTreeMap<bool, ()>,
    #[serde(default = "some_default")]
    end: Option<Wrapper>,
    nothing: Nothing,
    choice: Vec<External>,
}

fn some_default() -> Option<Wrapper> {
    Some(Wrapper(5))
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Wrapper(i8);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Nothing;

#[derive(Debug, Clone, Serialize, Deserialize)]
enum External {
    Unit,
    Newtype(Option<Vec<u8>>),
    Tuple(u8, Option<u8>),
    Struct { only: Option<u8> },
    Empty {},
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Internal {
    Unit,
    Newtype(Box<Fields>),
    Struct { fields: Box<Fields> },
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", content = "content")]
enum Adjacent {
    Unit,
    Newtype(Option<Box<Fields>>),
    Tuple(Box<Fields>, Option<u8>),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged {
    Unit,
    Integer(i64),
    Float(f64),
    Map(BTreeMap<i64, u8>),
    List(Vec<u8>),
    Fields(Box<Fields>),
}

#[derive(Debug, Serialize, Deserialize)]
struct Flattened {
    id: u8,
    #[serde(flatten)]
    fields: Fields,
}

fn text() -> impl Strategy<Value = String> {
    r#"([a\]=\[\n\r\t"\\0ü\x00\x1b\u{2028}\u{feff}]|\]===\]|end|nil){0,5}"#
}

fn fields() -> impl Strategy<Value = Fields> {
    let integer = prop_oneof![any::<i64>(), Just(i64::MIN), Just(i64::MAX)];
    let numbers = (integer, 0..=i64::MAX as u64, prop::num::f64::ANY, prop::num::f32::ANY);
    let byte = option::of(any::<u8>());
    let choice = prop_oneof![
        Just(External::Unit),
        option::of(vec(any::<u8>(), 0..2)).prop_map(External::Newtype),
        byte.clone().prop_map(|last| External::Tuple(1, last)),
        byte.clone().prop_map(|only| External::Struct { only }),
        Just(External::Empty {}),
    ];
    let maps = (
        btree_map(text(), byte, 0..3),
        btree_map(-1..4_i64, vec(any::<u8>(), 0..30), 0..3),
        btree_map(any::<bool>(), Just(()), 0..2),
    );
    let strings = (text(), any::<char>(), vec(1..=255_u8, 0..4));
    let list = vec(any::<Option<bool>>(), 0..3);
    (numbers, strings, list, maps, any::<Option<i8>>(), vec(choice, 0..3)).prop_map(
        |(numbers, (text, letter, bytes), list, (by_name, by_number, by_flag), end, choice)| {
            Fields {
                numbers,
                text,
                letter,
                bytes: CString::new(bytes).unwrap(),
                list,
                by_name,
                by_number,
                by_flag,
                end: end.map(Wrapper),
                nothing: Nothing,
                choice,
            }
        },
    )
}

proptest! {
    #![proptest_config(crate::lua::seeded())]

    #[test]
    fn every_type_comes_back_in_every_representation(fields in fields()) {
        let boxed = || Box::new(fields.clone());
        assert_round_trip(&fields);
        assert_round_trip(&[Internal::Newtype(boxed()), Internal::Struct { fields: boxed() }]);
        assert_round_trip(&[Adjacent::Newtype(Some(boxed())), Adjacent::Tuple(boxed(), None)]);
        assert_round_trip(&Untagged::Fields(boxed()));
        assert_round_trip(&Flattened { id: 1, fields });
    }
}

#[test]
fn values_that_lua_hardly_tells_apart_come_back() {
    assert_round_trip(&(Internal::Unit, Adjacent::Unit, Adjacent::Newtype(None), Untagged::Unit));
    assert_round_trip(&[Untagged::Integer(1), Untagged::Float(1.0), Untagged::Float(-0.0)]);
    assert_round_trip(&[Untagged::Map([].into()), Untagged::List(vec![])]);
    assert_round_trip(&[Untagged::Map([(1, 7)].into()), Untagged::List(vec![7])]);
    assert_round_trip(&serde_json::json!({ "z": [], "a": {}, "n": null, "l": [null, [null]] }));
    assert_round_trip(&(f64::NAN, f64::NEG_INFINITY, f64::MAX, 5e-324, 7.038531e-26_f32));
    assert_round_trip(&(i128::from(i64::MIN), u128::from(u32::MAX)));
    assert_round_trip(&None::<u8>);
}
