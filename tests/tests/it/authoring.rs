//! `plugin new` and `contract`, as a plugin's author uses them.

use insta::assert_snapshot;
use moonkeep_contract::Id;
use moonkeep_tests::{Machine, machine};
use serde_json::Value as Json;

const TARGETS: [&str; 2] = ["26.8.1", "latest"];

/// The types that the binary offers for `target`, from its refusal of another.
fn plugin_types(machine: &Machine, target: &str) -> Vec<String> {
    let refusal = machine.run(&["plugin", "new", "?", "none", "--target", target]).stderr;
    refusal.trim_end().split_once("; choose ").unwrap().1.split(", ").map(str::to_owned).collect()
}

#[test]
fn a_new_plugin_of_every_type_is_clean_as_written_and_with_all_its_examples() {
    for target in TARGETS {
        let machine = machine!();
        for plugin_type in plugin_types(&machine, target) {
            machine.json(&["plugin", "new", &plugin_type, &plugin_type, "--target", target]);
            if (plugin_type.as_str(), target) == ("TOOL", "26.8.1") {
                // Only Moonkeep runs these, so a fleet on that release is told so.
                let check = machine.run(&["check", "TOOL", "--target", target, "--json"]).json();
                assert_eq!(check["findings"][0]["code"], "not-in-release");
                continue;
            }
            let check = || machine.json(&["check", "--strict", &plugin_type, "--target", target]);
            assert_eq!(check()["plugins"][0]["type"], plugin_type);
            machine.uncomment(&format!("{plugin_type}/plugin.lua"));
            assert_eq!(check()["plugins"][0]["type"], plugin_type);
        }
    }
}

#[test]
fn the_examples_of_a_configuration_use_every_setting_and_table() {
    let machine = machine!();
    let folder = "home/plugins/.config/all";
    let id = machine.json(&["plugin", "new", "configuration", folder])["id"].clone();
    assert_eq!(machine.json(&["apply"])["changes"], Json::Array(Vec::new()));
    machine.uncomment(&format!("{folder}/plugin.lua"));

    let catalog = moonkeep_ai_studio::catalog();
    let host = moonkeep_host::Host::open(catalog.clone(), machine.path("home")).unwrap();
    let state: Json = serde_json::from_str(&machine.read("home/settings.json")).unwrap();
    assert_eq!(state["plugins"][0]["id"], id);
    for setting in catalog.settings().settings() {
        let is_claimed = state["plugins"][0]["settings"].get(setting.key()).is_some();
        assert_eq!(is_claimed, !setting.field().is_user_only(), "{}", setting.key());
    }
    for table in catalog.object_types().iter().map(|it| it.table()) {
        assert_eq!(host.objects_in(table).unwrap().len(), 1, "{table}");
    }
    let source = machine.read(&format!("{folder}/plugin.lua"));
    for live in catalog.live_types() {
        let index = if live.is_single() { " = " } else { "[#" };
        assert!(source.contains(&format!("\nCONFIG[\"{}\"]{index}", live.table())));
    }
}

#[test]
fn two_new_plugins_share_no_id() {
    let machine = machine!();
    let [first, second] = ["a", "b"].map(|folder| {
        machine.json(&["plugin", "new", "CONFIGURATION", folder]);
        machine.read(&format!("{folder}/plugin.lua"))
    });
    let is_id = |text: &&str| text.parse().is_ok_and(|id: Id| id != Id::NIL);
    let ids: Vec<&str> = first.split('"').filter(is_id).collect();
    assert!(ids.len() > 10 && ids.iter().all(|id| !second.contains(id)), "{ids:?}");
}

#[test]
fn a_folders_name_stays_text() {
    let machine = machine!();
    let name = "it's ]] -- #1 Büro";
    assert_eq!(machine.json(&["plugin", "new", "LANGUAGE", name])["name"], name);
    assert_eq!(machine.json(&["check", "--strict", name])["plugins"][0]["name"], name);
}

#[test]
fn nothing_is_replaced_and_each_refusal_has_its_remedy() {
    let machine = machine!();
    machine.write("taken/.luarc.json", "mine");
    let refusals = [
        &["plugin", "new", "LANGUAGE", "taken"][..],
        &["plugin", "new", "MODEL", "models", "--target", "26.8.1"],
        &["contract", "schema", "check"],
        &["contract", "schema", "banana"],
    ];
    assert_snapshot!(refusals.map(|it| machine.run(it).to_string()).concat(), @r"
    exit 1
    --- stderr
    error: taken/.luarc.json exists already; choose another folder
    exit 1
    --- stderr
    error: there is no plugin type `MODEL`; choose CONFIGURATION, LANGUAGE, ASSISTANT, TOOL
    exit 1
    --- stderr
    error: there is no schema `check`
    help: did you mean `output/check`?
    exit 1
    --- stderr
    error: there is no schema `banana`
    help: `moonkeep contract schema --list` names them all
    ");
    assert_eq!(machine.read("taken/.luarc.json"), "mine");
    assert_eq!(machine.path("taken").read_dir().unwrap().count(), 1);
    assert!(!machine.path("models").exists() && !machine.path("home").exists());
}

#[test]
fn definitions_and_reference_follow_the_target() {
    let machine = machine!();
    for command in ["lua", "markdown"] {
        let [old, new] =
            TARGETS.map(|it| machine.run(&["contract", command, "--target", it]).stdout);
        for newer in ["DataApp.IsSavingEnergy", "MAILBOX_PROVIDERS", "LITE_LLM"] {
            assert!(new.contains(newer) && !old.contains(newer), "{newer} in {command}");
        }
        assert!(old.contains("SAMBANOVA") && !new.contains("SAMBANOVA"));
    }
}
