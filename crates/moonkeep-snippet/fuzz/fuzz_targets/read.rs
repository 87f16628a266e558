//! Gives arbitrary text to everything that reads. None may panic, and what the parser accepts must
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

use moonkeep_snippet::{
    KeyPath, Locator, Snippet, Source, Value, Writer, global_uses, literal_string, newer_syntax,
    parse, parse_table,
};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let source = Source::new("m.lua", text);
    let _ = (literal_string(&source, "ID"), newer_syntax(&source));

    // The text is its own module too, so that `require "m"` leads somewhere.
    let locator = Locator::new(&source, std::slice::from_ref(&source));
    for used in global_uses(&source) {
        locator.find(&used.path);
    }

    let table = parse_table(text);
    if let Ok(table) = &table {
        assert_located(&locator, &KeyPath::root(), table);
    }
    for value in [table, parse(text).map(Snippet::into_value)].into_iter().flatten() {
        if let Ok(json) = value.to_json() {
            let written = Writer::new().table(&json).unwrap();
            assert_eq!(parse_table(&written).unwrap(), value);
        }
    }
});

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
