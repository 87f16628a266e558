//! Data that leaves the sandbox.

use std::collections::BTreeMap;

use insta::assert_snapshot;
use moonkeep_runtime::{ByteString, ErrorKind, Limits, Opaque, Sandbox, Value};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::support::{shown, started};

fn returned<R: DeserializeOwned + std::fmt::Debug>(body: &str) -> String {
    let mut sandbox = started(Sandbox::builder(), &format!("function f() {body} end"));
    sandbox.call::<R>("f", ()).map_or_else(|error| shown(&error), |value| format!("{value:?}"))
}

fn echo<T: Serialize + DeserializeOwned>(value: &T) -> T {
    started(Sandbox::builder(), "function echo(...) return ... end").call("echo", value).unwrap()
}

#[test]
fn json_comes_back_unchanged() {
    let value = json!({"a": [], "b": {}, "c": [9_007_199_254_740_993_i64, 2.0, "x", [[]]]});
    assert_eq!(echo(&value), value);
}

#[test]
fn serde_types_come_back_unchanged() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Shape {
        Dot,
        Circle(f64),
        Line(u8, u8),
        Text { bytes: ByteString, font: Option<String>, at: (i32, i32) },
    }
    let text = Shape::Text { bytes: ByteString(vec![0, 255]), font: None, at: (-1, 2) };
    let value = (vec![Shape::Dot, Shape::Circle(0.5), Shape::Line(1, 2), text], None::<u8>, 'x');
    assert_eq!(echo(&value), value);
}

#[test]
fn a_list_from_the_host_is_an_ordinary_table() {
    let script = "function f(list) return getmetatable(list) == nil, setmetatable(list, {}) end";
    let result = started(Sandbox::builder(), script).call("f", vec![1]);
    assert_eq!(result.ok(), Some((true, vec![1])));
}

#[test]
fn an_empty_table_is_what_the_type_asks_for() {
    assert_eq!(returned::<(Vec<u8>, BTreeMap<String, u8>)>("return {}, {}"), "([], {})");
}

#[test]
fn whole_floats_are_integers() {
    assert_eq!(returned::<u32>("return 7200 / 2"), "3600");
    assert_snapshot!(returned::<u32>("return 1.5"), @"wrong-data: bad result: expected u32, found a float");
    assert_snapshot!(returned::<u8>("return 256"), @"wrong-data: bad result: expected u8, found an integer that does not fit");
    let error = started(Sandbox::builder(), "").call::<()>("type", u64::MAX).unwrap_err();
    assert_snapshot!(shown(&error), @"wrong-data: bad value from the host: Lua's integers have 64 bits and a sign");
}

#[test]
fn what_is_not_data_is_an_error_with_its_path() {
    assert_snapshot!(returned::<Json>("return { rows = { { 'a', total = 1 } } }"), @"wrong-data: bad result at `rows[1]`: a table that mixes list items and named keys is not data");
    assert_snapshot!(returned::<Json>("return { list = { 1, nil, 3 } }"), @"wrong-data: bad result at `list`: a list with gaps is not data");
    assert_snapshot!(returned::<Json>("local t = {} t.again = { t } return t"), @"wrong-data: bad result at `again[1]`: a table that contains itself is not data");
    assert_snapshot!(returned::<Json>("return { ratio = 0 / 0 }"), @"wrong-data: bad result at `ratio`: a number that is not finite is not data");
    assert_snapshot!(returned::<Json>(r"return { name = '\xFF' }"), @"wrong-data: bad result at `name`: expected any valid JSON value, found a string of bytes other than UTF-8");
    assert_snapshot!(returned::<Json>("return { keys = { [true] = 1 } }"), @"wrong-data: bad result at `keys`: a table with a key that is neither text nor a whole number is not data");
    assert_snapshot!(returned::<(u8, Json)>("return 1, { run = print }"), @"wrong-data: bad result #2 at `run`: a function is not data");
    assert_snapshot!(returned::<Vec<u8>>("return { 1, 'sk-secret' }"), @"wrong-data: bad result at `[2]`: expected u8, found a string");
}

#[test]
fn a_global_keeps_what_is_not_data_in_its_place() {
    let script = r"T = { f = print, bytes = '\xFF', mixed = { 1, a = 2 }, late = { [2] = 'b', [1] = 'a' } } T.again = T";
    let expected = Value::map([
        ("f", Value::Opaque(Opaque::Function)),
        ("bytes", Value::Bytes(vec![255])),
        ("mixed", Value::Irregular([(1.into(), 1.into()), ("a".into(), 2.into())].into())),
        ("late", Value::List(vec!["a".into(), "b".into()])),
        ("again", Value::Opaque(Opaque::Cycle)),
    ]);
    assert_eq!(started(Sandbox::builder(), script).global("T").unwrap(), expected);
}

#[test]
fn reading_runs_no_metamethod() {
    let script = "local traps = { __index = error, __len = error, __pairs = error }
                  T = setmetatable({ 1 }, traps) setmetatable(_G, traps)";
    let sandbox = started(Sandbox::builder(), script);
    assert_eq!(sandbox.global("T").unwrap(), Value::List(vec![1.into()]));
    assert_eq!(sandbox.global("ABSENT").unwrap(), Value::Nil);
}

#[test]
fn depth_is_bounded() {
    let nested = |levels| format!("T = {{}} for _ = 2, {levels} do T = {{ T }} end");
    assert!(started(Sandbox::builder(), &nested(64)).global("T").is_ok());
    let error = started(Sandbox::builder(), &nested(65)).global("T").unwrap_err();
    assert_eq!((error.kind(), error.path().unwrap().keys().len()), (ErrorKind::DataLimit, 65));

    let deepest = Sandbox::builder().limits(Limits::default().with_data_depth(usize::MAX));
    let script = nested(200) + " function f() return T end";
    assert!(started(deepest, &script).call::<Json>("f", ()).is_ok());
}

#[test]
fn what_is_shared_counts_each_time() {
    let script = "TABLE = {} for _ = 1, 40 do TABLE = { TABLE, TABLE } end
                  local text = ('x'):rep(1 << 20)
                  TEXT, FEW = {}, { text, text, text, text, text, text }
                  for i = 1, 1000 do TEXT[i] = text end";
    let sandbox = started(Sandbox::builder(), script);
    assert_eq!(sandbox.global("TABLE").unwrap_err().kind(), ErrorKind::DataLimit);
    assert_snapshot!(shown(&sandbox.global("TEXT").unwrap_err()), @"data-limit: cannot read `TEXT[128]`: the data is larger than the limit of 128 MiB");
    let text = Value::from("x".repeat(1 << 20));
    assert!(sandbox.global("FEW").unwrap() == Value::List(vec![text; 6]));
}
