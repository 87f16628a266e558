//! Export and then import gives the same object, and so does export and then Lua.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Any characters, and often those that end a string or a line in Lua.
fn text() -> impl Strategy<Value = String> {
    let tricky = ["]", "]]", "]===]", "=", "[[", "\n", "\r", "\\", "\"", "--", "\0", "\u{feff}"];
    let piece = prop_oneof![
        prop::sample::select(tricky.to_vec()).prop_map(str::to_owned),
        any::<char>().prop_map(String::from),
        "[a-z ]{0,50}",
    ];
    prop::collection::vec(piece, 0..8).prop_map(|pieces| pieces.concat())
}

/// Takes an object of every type that can be imported both ways.
fn assert_comes_back(fields_for: impl Fn(&str) -> Json) {
    let (sender, receiver) = (Home::with(&[]), Home::with(&[]));
    let (host, importer) = (open(&sender), open(&receiver));
    host.edit(|edit| {
        importable_tables().try_for_each(|it| edit.add_object(it, fields_for(it)).map(drop))
    })
    .unwrap();

    let mut plugin = "ID = id(1)\n".to_owned();
    for table in importable_tables() {
        let own = host.objects_in(table).unwrap().remove(0);
        let snippet = export(&host, table, own.id);
        let report = importer.import(preview(&importer, &snippet).unwrap()).unwrap();
        let imported = importer.objects_in(table).unwrap().remove(0);
        assert_eq!(imported.fields, own.fields, "{snippet}");
        assert_eq!((imported.id, imported.num, imported.origin.plugin), (report.id, 1, None));
        assert_ne!(imported.id, own.id);
        plugin += &format!("CONFIG.{table} = {{}}\n{snippet}\n");
    }
    receiver.deploy("1", &plugin);
    importer.reload().unwrap();
    for table in importable_tables() {
        let (own, ran) = (host.objects_in(table).unwrap(), importer.objects_in(table).unwrap());
        assert_eq!(ran[1].fields, own[0].fields, "{plugin}");
    }
}

/// Keeps [`example`] working while every type has a sample of its own.
#[test]
fn a_generated_example_comes_back() {
    assert_comes_back(|it| if it == "PROFILES" { example(it) } else { sample(it, "A") });
}

#[test]
fn brackets_line_breaks_and_windows_paths_come_back_byte_for_byte() {
    let home = Home::with(&[]);
    let host = open(&home);
    for text in ["a\n]]b", "a\nb]===", "\nfirst", "a\r\nb", r"C:\new\table", "a\n]===]b"] {
        assert_comes_back(|table| sample(table, text));
        let id = add(&host, "PROFILES", json!({ "Actions": text }));
        let pending = preview(&host, &export(&host, "PROFILES", id)).unwrap();
        assert_eq!(pending.preview().fields["Actions"], text);
    }
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn any_text_comes_back_in_every_type(text in text()) {
        assert_comes_back(|table| sample(table, &text));
    }
}

#[test]
fn a_mutated_snippet_is_refused_or_can_be_saved() {
    let home = Home::with(&[]);
    let host = open(&home);
    let snippets = CATALOG.object_types().iter().map(|it| snippet(it.table(), json!({})));
    let snippets = prop::sample::select(snippets.collect::<Vec<_>>());
    let mutation = (snippets, any::<prop::sample::Index>(), 0..12_usize, text());
    proptest!(seeded(300), |((snippet, at, length, insert) in mutation)| {
        let (mut snippet, at) = (snippet.clone(), at.index(snippet.len()));
        snippet.replace_range(at..snippet.len().min(at + length), &insert);
        match preview(&host, &snippet) {
            Ok(pending) => prop_assert!(host.import(pending).is_ok(), "{snippet}"),
            Err(error) => prop_assert!(error.hint().is_some(), "{error}"),
        }
    });
}
