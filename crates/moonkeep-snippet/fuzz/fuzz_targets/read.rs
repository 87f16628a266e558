//! Gives arbitrary text to everything that reads. None may panic, and what a parser accepts must
//! survive being written and read again.
//!
//! From `crates/moonkeep-snippet`, with `cargo-fuzz` installed:
//!
//! ```text
//! mkdir -p fuzz/corpus/read
//! cargo fuzz run --sanitizer none read fuzz/corpus/read fuzz/seeds -- \
//!     -dict=fuzz/lua.dict -max_total_time=600 -timeout=10
//! ```

#![no_main]

#[path = "../../tests/it/any.rs"]
mod any;

use std::collections::BTreeMap;

use any::Any;
use moonkeep_snippet::{
    KeyPath, Locator, Snippet, Source, Value, WriteError, Writer, from_str, global_uses,
    literal_string, newer_syntax, overwrites, parse, parse_table, to_string,
};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let source = Source::new("m.lua", text);
    let _ = (literal_string(&source, "ID"), newer_syntax(&source), overwrites(&source, "CONFIG"));

    // The text is its own module too, so that `require "m"` leads somewhere.
    let locator = Locator::new(&source, std::slice::from_ref(&source));
    for used in global_uses(&source) {
        locator.find(&used.path);
    }

    let table = parse_table(text);
    if let Ok(table) = &table {
        assert_located(&locator, &KeyPath::root(), table);
        assert!(from_str::<Any>(text).is_ok(), "a snippet's table is a data file too");
    }
    read_as_data_file(text);
    for value in [table, parse(text).map(Snippet::into_value)].into_iter().flatten() {
        if let Ok(json) = value.to_json() {
            let written = Writer::new().table(&json).unwrap();
            assert_eq!(parse_table(&written).unwrap(), value);
        }
    }
});

/// A type that refuses most data, so that errors and second readings are reached.
#[derive(serde::Deserialize, serde::Serialize)]
enum Typed {
    A(Vec<Typed>),
    B(u8, Option<f32>),
    C {
        a: Option<Box<Typed>>,
        #[serde(flatten)]
        rest: BTreeMap<String, Vec<i64>>,
    },
    D(BTreeMap<i64, String>),
    E,
}

fn read_as_data_file(text: &str) {
    if let Ok(value) = from_str::<Any>(text) {
        match to_string(&value) {
            Ok(written) => {
                let again = from_str::<Any>(&written).unwrap();
                assert_eq!(format!("{again:?}"), format!("{value:?}"));
            }
            // A float can be read as a key, and is not written as one.
            Err(error) => assert!(matches!(error, WriteError::InvalidKey { .. }), "{error}"),
        }
    }
    if let Ok(value) = from_str::<Typed>(text) {
        let written = to_string(&value).unwrap();
        assert_eq!(to_string(&from_str::<Typed>(&written).unwrap()).unwrap(), written);
    }
}

/// In plain data every entry has a place, unless the table has a key too long to track.
fn assert_located(locator: &Locator, path: &KeyPath, table: &Value) {
    let entries = table.entries().unwrap_or_default();
    if entries.iter().any(|(key, _)| path.join(key.clone()).to_string().len() > 1024) {
        return;
    }
    for (key, value) in entries {
        let path = path.join(key);
        assert!(locator.find(&path).is_some(), "{path} has no place");
        assert_located(locator, &path, value);
    }
}
