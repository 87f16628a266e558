//! Real Lua as the judge, and the settings of the property tests.

use mlua::Lua;
use moonkeep_value::{Key, Value};
use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run. `PROPTEST_CASES` asks for more.
pub(crate) fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// What Lua makes of an expression.
pub(crate) fn evaluate(expression: &str) -> Value {
    let lua = Lua::new();
    let code = format!("return {}", expression.trim_start_matches('\u{feff}'));
    copy(lua.load(code).eval().unwrap())
}

/// What a snippet appends to the list of this name when Lua runs it.
pub(crate) fn run_snippet(snippet: &str, table: &str) -> Value {
    let lua = Lua::new();
    let list = lua.create_table().unwrap();
    lua.globals().set("CONFIG", lua.create_table_from([(table, &list)]).unwrap()).unwrap();
    lua.load(snippet.trim_start_matches('\u{feff}')).exec().unwrap();
    assert_eq!(list.raw_len(), 1);
    copy(list.get(1).unwrap())
}

fn copy(value: mlua::Value) -> Value {
    match value {
        mlua::Value::Nil => Value::Nil,
        mlua::Value::Boolean(flag) => flag.into(),
        mlua::Value::Integer(number) => number.into(),
        mlua::Value::Number(number) => number.into(),
        mlua::Value::String(text) => (*text.to_str().unwrap()).into(),
        mlua::Value::Table(table) => {
            let entries = table.pairs().map(Result::unwrap).map(|(key, value)| match copy(key) {
                Value::Integer(index) => (Key::Index(index), copy(value)),
                Value::String(name) => (Key::Name(name), copy(value)),
                other => panic!("{other:?} as a key"),
            });
            Value::table(entries.collect())
        }
        other => panic!("{other:?} is not data"),
    }
}

/// Stricter than `==`, for which `0.0` and `-0.0` are the same.
#[track_caller]
pub(crate) fn assert_same(left: &Value, right: &Value) {
    assert_eq!(format!("{left:?}"), format!("{right:?}"));
}
