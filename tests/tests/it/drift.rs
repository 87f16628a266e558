//! Synced configurations that are changed on the machine.

use insta::assert_snapshot;
use moonkeep_tests::{Answer, CONFIGS, Machine, Server, configuration, id, zip};
use serde_json::{Value as Json, json};

use crate::syncing::{PAGE, assigned, locking, printed, sync};

/// A machine that has synced a configuration with a module and an attachment.
fn synced() -> (Machine, Server) {
    let (machine, server) = assigned();
    let files =
        [("plugin.lua", &*locking(1, "CHAT")), ("lib/a.lua", ""), ("docs/guide.md", "Be kind.")];
    server.answer(1, Answer::Tagged(zip(&files)));
    sync(&machine);
    (machine, server)
}

fn file(name: &str) -> String {
    format!("home/plugins/.config/{}/{name}", id(1))
}

/// The severity and message of each finding of `command`, without the ID.
fn findings(machine: &Machine, command: &str) -> String {
    let findings = machine.run(&[command, "--json"]).json()["findings"].clone();
    let lines = findings
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {}", it["severity"], it["message"]));
    lines.collect::<Vec<_>>().join("\n").replace(&id(1), "ID").replace('"', "")
}

#[test]
fn edited_lua_is_not_taken_for_the_organizations_and_is_repaired() {
    let (machine, server) = synced();
    machine.write(&file("plugin.lua"), locking(1, "PLUGINS"));
    assert_eq!(machine.get(PAGE), r#""CHAT" lock"#);
    let story = ["status", "sync", "sync"].map(|command| printed(&machine, &server, command));
    assert_snapshot!(story.concat());
    assert_eq!(machine.read(&file("plugin.lua")), locking(1, "CHAT"));
}

#[test]
fn every_kind_of_change_is_reported_and_repaired() {
    let changes: [fn(&Machine); 6] = [
        |it| it.delete(&file("docs/guide.md")),
        |it| it.write(&file("docs/guide.md"), "Be rude."),
        |it| it.write(&file("lib/a.lua"), "x = 1"),
        |it| it.delete(&file("plugin.lua")),
        |it| it.withdraw(&id(1)),
        |it| it.write(&file("mine/plugin.lua"), locking(2, "PLUGINS") + "PRIORITY = 9"),
    ];
    let (machine, _server) = synced();
    let mut story = Vec::new();
    for change in changes {
        change(&machine);
        assert_eq!(machine.get(PAGE), r#""CHAT" lock"#);
        assert_eq!(
            machine.run(&["report", "--json"]).json()["configurations"][0]["modified"],
            true
        );
        story.extend([findings(&machine, "status"), findings(&machine, "sync"), String::new()]);
        assert_eq!(findings(&machine, "status"), "");
        assert_eq!(machine.read(&file("docs/guide.md")), "Be kind.");
    }
    assert_snapshot!(story.join("\n"));
}

#[test]
fn what_a_file_manager_leaves_is_no_change() {
    let (machine, _server) = synced();
    machine.write(&file(".DS_Store"), "x");
    machine.write(&file("docs/Thumbs.db"), "x");
    assert_eq!(
        (findings(&machine, "status"), sync(&machine)),
        ("".into(), "1 unchanged (exit 0)".into())
    );
}

#[test]
#[cfg(unix)]
fn a_link_to_a_plugin_counts_as_lua() {
    let (machine, _server) = synced();
    machine.write("mine/plugin.lua", locking(2, "PLUGINS") + "PRIORITY = 9");
    std::os::unix::fs::symlink(machine.path("mine"), machine.path(&file("more"))).unwrap();
    assert_eq!(machine.get(PAGE), r#""CHAT" lock"#);
}

#[test]
fn a_folder_that_is_no_longer_assigned_may_be_deleted_by_hand() {
    let (mut machine, _server) = synced();
    machine.set_variable(CONFIGS, "");
    machine.withdraw(&id(1));
    assert_eq!(
        (machine.get(PAGE).as_str(), &*findings(&machine, "status")),
        (r#""HOME" default"#, "")
    );
}

#[test]
fn an_installation_by_the_first_release_is_no_drift_and_gets_its_files_listed() {
    let (machine, server) = synced();
    let forget_the_files = || {
        let mut ledger: Json = machine.read("home/deployments.json").parse().unwrap();
        let installed = ledger["configurations"][id(1)]["installed"].as_object_mut().unwrap();
        installed.remove("files").unwrap();
        machine.write("home/deployments.json", ledger.to_string());
    };
    forget_the_files();
    assert_eq!(machine.json(&["status"])["findings"], json!([]));
    server.statuses();
    assert_eq!([sync(&machine), sync(&machine)], ["1 unchanged (exit 0)"; 2]);
    assert_eq!(server.statuses(), [200, 304]);

    forget_the_files();
    machine.delete(&file("docs/guide.md"));
    assert_snapshot!(findings(&machine, "sync"), @"warning configuration ID had been modified: `docs/guide.md` was deleted");

    forget_the_files();
    machine.write(&file("plugin.lua"), configuration(1, "Mine", ""));
    assert_eq!(machine.get(PAGE), r#""CHAT" lock"#);
}

#[test]
#[cfg(unix)]
fn a_link_in_the_folders_place_is_reported_and_repaired() {
    let (machine, _server) = synced();
    let folder = machine.path(&format!("home/plugins/.config/{}", id(1)));
    std::fs::rename(&folder, folder.with_file_name("x.backup-1")).unwrap();
    std::os::unix::fs::symlink("x.backup-1", &folder).unwrap();
    assert_eq!(machine.get(PAGE), r#""CHAT" lock"#);
    assert_eq!(machine.run(&["report"]).code, 1);
    assert!(findings(&machine, "sync").contains("replaced by a link"));
    assert!(!folder.is_symlink());
    assert_eq!((machine.get(PAGE).as_str(), machine.run(&["report"]).code), (r#""CHAT" lock"#, 0));
}
