//! A plugin whose folder is missing loses its permissions, and nothing else.

use std::fs;

use moonkeep_tests::{Machine, id, machine};
use serde_json::{Value as Json, json};

use crate::tools::tool_plugin;

const COUNT: &str = "Settings = { key = { Secret = true }, city = {} }, Run = function(ctx)
    ctx.storage.set('n', ctx.storage.get('n', 0) + 1)
    ctx.fs.saveArtifact(ctx.storage.get('n') .. '.txt', '')
    pcall(ctx.rag.ingest, 'minutes', 'The board met.')
    return { #ctx.fs.listArtifactFiles(), ctx.config.city or false, ctx.env.A or false, ctx.config.key or false } end";

fn source() -> String {
    tool_plugin(1, "Keeper", "'env:A', 'rag'", &[("count", COUNT)])
}

fn count(machine: &Machine) -> Json {
    machine.json(&["tool", "run", "count"])["result"].take()
}

fn documents(machine: &Machine) -> usize {
    machine.json(&["knowledge", "list"]).as_array().unwrap().len()
}

/// A home whose one plugin has stored something everywhere, and whose `plugins/` is then moved away.
fn deserted() -> Machine {
    let mut machine = machine!();
    machine.set_variable("A", "set");
    machine.install("p", source());
    machine.json(&["plugin", "grant", "Keeper", "env:A", "rag"]);
    machine.json(&["tool", "set", "count.city", "Bonn"]);
    machine.run_with_input(&["tool", "set", "count.key"], "hunter2");
    assert_eq!(count(&machine), json!([1, "Bonn", "set", "hunter2"]));
    fs::rename(machine.path("home/plugins"), machine.path("elsewhere")).unwrap();
    machine
}

#[test]
fn plan_and_apply_name_what_lapses_and_the_rest_returns_with_the_plugin() {
    let machine = deserted();
    insta::assert_snapshot!(machine.run(&["plan"]));
    let applied = machine.run(&["apply"]).stdout;
    assert!(applied.contains("Applied: permissions of 1 plugin withdrawn."), "{applied}");
    insta::assert_snapshot!(machine.run(&["status"]));

    fs::rename(machine.path("elsewhere"), machine.path("home/plugins")).unwrap();
    assert_eq!((count(&machine), documents(&machine)), (json!([2, "Bonn", false, "hunter2"]), 1));
    assert_eq!(machine.json(&["status"])["leftovers"], json!([]));
}

#[test]
fn any_command_that_finds_the_plugin_gone_says_so() {
    let stderr = deserted().run(&["get", "DataApp.StartPage"]).stderr;
    assert!(stderr.contains("its permissions lapse: `env:A`, `rag`"), "{stderr}");
}

#[test]
fn one_command_deletes_the_leftovers_after_asking() {
    let machine = deserted();
    machine.json(&["apply"]);
    insta::assert_snapshot!(machine.run(&["plugin", "remove", "Keeper"]));
    let install = machine.run(&["plugin", "install", "elsewhere/p"]).stderr;
    assert!(install.contains(r#"has the `ID` of "Keeper", and gets what that left"#), "{install}");

    machine.json(&["plugin", "remove", "keeper", "--yes", "--export", "kept.json"]);
    assert_eq!(machine.read("kept.json"), "{\n  \"n\": 1\n}\n");
    assert_eq!(machine.json(&["status"])["leftovers"], json!([]));
    assert!(!machine.read("home/secrets.json").contains("hunter2"));
    assert!(!machine.read("home/settings.json").contains(&id(1)));
    machine.install("p", source());
    assert_eq!((documents(&machine), count(&machine)), (0, json!([1, false, false, false])));
}

#[test]
fn a_withdrawn_plugin_and_a_tried_folder_leave_theirs_too() {
    let machine = machine!();
    machine.write("tried/plugin.lua", source());
    machine.json(&["tool", "run", "count", "--plugin", "tried"]);
    machine.deploy("p", source());
    count(&machine);
    let sides = || {
        let leftovers = machine.json(&["status"])["leftovers"].take();
        Vec::from_iter(leftovers.as_array().unwrap().iter().map(|it| it["organization"] == true))
    };
    assert_eq!(sides(), [false]);
    machine.json(&["plugin", "remove", &id(1), "--yes"]);
    assert_eq!(count(&machine)[0], 2, "the deployed plugin keeps its own");

    machine.withdraw("p");
    assert_eq!(sides(), [true]);
    machine.json(&["plugin", "remove", "Keeper", "--yes"]);
    assert_eq!((sides(), documents(&machine)), (vec![], 0));
}

#[test]
fn a_removal_that_cannot_clear_everything_fails_and_says_why() {
    let machine = machine!();
    machine.install("p", source());
    count(&machine);
    machine.write("home/tools.json", r#"{"format": 99}"#);
    let removal = machine.run(&["plugin", "remove", "Keeper", "--yes"]);
    assert!(
        removal.stderr.contains("tools.json") && !removal.stderr.contains("are cleared"),
        "{removal}"
    );
    assert_eq!(fs::read_dir(machine.path("home/tool-storage")).unwrap().count(), 0);
}

#[test]
fn listing_documents_creates_no_database() {
    let machine = machine!();
    assert_eq!(documents(&machine), 0);
    assert!(!machine.path("home/knowledge.sqlite").exists());
}
