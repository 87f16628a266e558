//! The generated files, and today's contracts against the released ones.
//!
//! `cargo xtask generate` runs this with `MOONKEEP_GENERATE=1`, which writes the files first.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Once;
use std::{env, fs};

use moonkeep_contract::{Registry, check};
use moonkeep_tests::{machine, repository};
use serde_json::Value as Json;

const SCHEMAS: &str = "schemas";
const REFERENCE: &str = "docs/reference.md";
/// Holds `contracts.json` for 0.1.0, and `contracts.VERSION.json` for each later release.
const RELEASED: &str = "fixtures/released";
/// Holds `NAME.FORMAT.json` for each format that the schema `file/NAME` has had, and
/// `NAME.FORMAT.vVERSION.json` for each later release that added fields to that format.
const SAMPLES: &str = "fixtures/released/files";

fn is_set(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| value == "1")
}

/// What the binary says, so that nothing it adds to the catalog is missed.
fn published() -> BTreeMap<String, Json> {
    serde_json::from_value(machine!().json(&["contract", "schema"])).unwrap()
}

/// The schemas of each release. Recording a baseline adds this version's, unless they exist.
fn releases() -> Vec<BTreeMap<String, Json>> {
    static RECORD: Once = Once::new();
    RECORD.call_once(|| {
        let this = format!("{RELEASED}/contracts.{}.json", env!("CARGO_PKG_VERSION"));
        if is_set("MOONKEEP_BASELINE") && !repository().join(&this).exists() {
            // One line for each: people review the same changes in `schemas/`.
            let lines =
                Vec::from_iter(published().iter().map(|(name, it)| format!("\"{name}\":{it}")));
            write(&this, &format!("{{\n{}\n}}\n", lines.join(",\n")));
        }
    });
    let files = fs::read_dir(repository().join(RELEASED)).unwrap().map(|it| it.unwrap().path());
    let files = files.filter(|path| path.file_prefix().is_some_and(|it| it == "contracts"));
    files.map(|path| serde_json::from_slice(&fs::read(path).unwrap()).unwrap()).collect()
}

fn registry() -> Registry {
    let catalog = moonkeep_tools::register(moonkeep_ai_studio::builder());
    let catalog = moonkeep_tools::knowledge::register(catalog).build().unwrap();
    Registry::new(catalog.roots()).unwrap()
}

/// The text of each file at or below `path`, by its path in the repository.
fn files_at(path: &str) -> BTreeMap<String, String> {
    let Ok(entries) = fs::read_dir(repository().join(path)) else {
        let text = fs::read_to_string(repository().join(path));
        return text.into_iter().map(|text| (path.to_owned(), text)).collect();
    };
    entries
        .flat_map(|it| files_at(&format!("{path}/{}", it.unwrap().file_name().display())))
        .collect()
}

fn write(path: &str, text: &str) {
    let path = repository().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// The samples of the schema `file/NAME`, oldest format first.
fn samples(name: &str) -> Vec<(String, Json)> {
    let is_wanted = |path: &str| Path::new(path).file_prefix().is_some_and(|it| it == name);
    let files = files_at(SAMPLES).into_iter().filter(|(path, _)| is_wanted(path));
    let mut samples: Vec<(String, Json)> =
        files.map(|(path, text)| (path, serde_json::from_str(&text).unwrap())).collect();
    samples.sort_by_key(|(_, data)| data["format"].as_u64());
    assert!(!samples.is_empty(), "keep a fully populated file as {SAMPLES}/{name}.1.json");
    samples
}

#[test]
fn the_committed_files_are_the_generated_ones() {
    let file = |(name, schema)| (format!("{SCHEMAS}/{name}.json"), format!("{schema:#}\n"));
    let mut generated: BTreeMap<_, _> = published().into_iter().map(file).collect();
    let reference = machine!().run(&["contract", "markdown"]);
    assert_eq!(reference.code, 0, "{reference}");
    generated.insert(REFERENCE.to_owned(), reference.stdout);

    let committed =
        || [SCHEMAS, REFERENCE].into_iter().flat_map(files_at).collect::<BTreeMap<_, _>>();
    if is_set("MOONKEEP_GENERATE") {
        for left_over in committed().keys().filter(|path| !generated.contains_key(*path)) {
            fs::remove_file(repository().join(left_over)).unwrap();
        }
        generated.iter().for_each(|(path, text)| write(path, text));
    }
    check::fresh(&generated, &committed(), "cargo xtask generate").unwrap();
}

#[test]
fn what_is_left_out_reads_as_its_declared_default() {
    let registry = registry();
    check::defaults(&registry).unwrap();
    for (name, _) in published().iter().filter(|(_, schema)| schema["x-role"] == "stored") {
        assert!(registry.get(name).is_some(), "the binary has `{name}`; add it to `registry()`");
    }
}

#[test]
fn nothing_that_is_released_breaks() {
    let (releases, published) = (releases(), published());
    assert!(!releases.is_empty());
    for released in releases {
        check::compatible(&released, &published).unwrap();
    }
}

#[test]
fn each_released_file_has_a_full_sample_that_loses_nothing() {
    let registry = registry();
    for (name, schema) in releases().into_iter().flatten() {
        let Some(file) = name.strip_prefix("file/").filter(|_| schema["x-role"] == "stored") else {
            continue;
        };
        let mut samples = samples(file);
        let newest = samples.last().unwrap().1["format"].clone();
        samples.retain(|(_, sample)| sample["format"] == newest);
        for (path, sample) in &mut samples {
            sample.as_object_mut().unwrap().remove("format");
            let rewritten = registry.get(&name).unwrap().rewrite(sample).unwrap().unwrap();
            check::lossless(path, sample, &rewritten).unwrap();
        }
        let (path, fullest) = samples.last().unwrap();
        check::populated(path, &schema, fullest).unwrap();
    }
}

/// The state keeps what it does not understand, so surviving a save is only half the proof. Each
/// value must also still be in force.
#[test]
fn the_binary_opens_the_settings_of_each_format_and_uses_every_value() {
    for (path, stored) in samples("settings") {
        let machine = machine!();
        machine.write("home/settings.json", stored.to_string());
        let shown = machine.json(&["get"]);
        let value_of = |it: &Json| (it["key"].as_str().unwrap().to_owned(), it["value"].clone());
        let shown: Json = shown.as_array().unwrap().iter().map(value_of).collect();
        check::lossless(&path, &stored["user"]["settings"], &shown).unwrap();

        let base = &stored["plugins"][0];
        for (key, claim) in base["settings"].as_object().unwrap() {
            let claimed = claim.as_object().unwrap().values().next().unwrap();
            check::lossless(&format!("{path}: {key}"), claimed, &shown[key]).unwrap();
        }

        for owner in [base, &stored["user"]] {
            for (table, objects) in owner["objects"].as_object().unwrap() {
                let shown = machine.json(&["object", "list", table]);
                for object in objects.as_array().unwrap() {
                    let same = shown.as_array().unwrap().iter().find(|it| it["id"] == object["id"]);
                    let same = same.unwrap_or_else(|| panic!("{path} loses an entry of {table}"));
                    check::lossless(&path, &moonkeep_contract::redact(object), same).unwrap();
                    let id = object["id"].as_str().unwrap();
                    assert_eq!(same["num"], stored["numbers"][table]["assigned"][id]);
                }
            }
        }

        let added =
            machine.json(&["object", "add", "PROFILES", "Name=New", "NeedToKnow=", "Actions="]);
        let saved: Json = serde_json::from_str(&machine.read("home/settings.json")).unwrap();
        assert!(saved.to_string().contains(added["id"].as_str().unwrap()), "it was saved anew");
        let mut expected = stored.clone();
        // This machine's system folder is empty, so a system plugin is gone.
        expected["plugins"].as_array_mut().unwrap().retain(|it| it["authority"] != "system");
        expected["format"] = saved["format"].clone();
        expected["numbers"]["PROFILES"]["last"] = added["num"].clone();
        check::lossless(&path, &expected, &saved).unwrap();
    }
}
