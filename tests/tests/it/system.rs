//! The system folder, as the commands show it.

use std::os::unix::fs::PermissionsExt as _;

use insta::assert_snapshot;
use moonkeep_tests::{CONFIGS, Machine, Server, id, machine};

use crate::syncing::{PAGE, locking, sync};

/// A machine whose system plugin, which has the number 9, says this.
fn managed(source: &str) -> Machine {
    let machine = Machine::new(env!("CARGO_BIN_EXE_managed-under-test"));
    machine.write("system/plugins/base/plugin.lua", source);
    protect(&machine);
    machine
}

fn protect(machine: &Machine) {
    assert!(machine.bash("chmod go-w . && chmod -R go-w system").status().unwrap().success());
}

#[test]
#[cfg(target_os = "linux")]
fn the_command_line_searches_the_apps_folder_in_etc() {
    let folders = machine!().json(&["status"])["folders"].clone();
    let strongest = folders.as_array().unwrap().last().unwrap();
    assert_eq!(
        [&strongest["authority"], &strongest["path"]],
        ["system", "/etc/mindwork-ai-studio/plugins"]
    );
}

#[test]
fn status_explain_and_report_show_a_system_plugin() {
    let machine = managed(&locking(9, "CHAT"));
    machine.write(
        "home/plugins/.config-tests/mine/plugin.lua",
        locking(2, "PLUGINS") + "PRIORITY = 99",
    );
    assert_snapshot!(format!("{}{}", machine.run(&["status"]), machine.run(&["explain", PAGE])));

    machine.delete("home/plugins/.config-tests/mine/plugin.lua");
    assert_eq!(machine.json(&["report"])["configurations"][0]["location"], "system");
    machine.write("system/plugins/base/plugin.lua", "broken");
    assert_eq!((machine.get(PAGE).as_str(), machine.run(&["report"]).code), (r#""CHAT" lock"#, 1));

    machine.write("system/plugins/base/plugin.lua", locking(9, "CHAT"));
    std::fs::set_permissions(machine.path("system"), std::fs::Permissions::from_mode(0o777))
        .unwrap();
    let report = machine.run(&["report", "--json"]);
    assert!(report.code == 1 && report.stdout.contains("anyone can write it"), "{report}");
    assert!(report.json()["configurations"][0]["error"].is_string(), "{report}");
}

#[test]
fn what_is_synced_stays_the_organizations_where_the_rest_counts_as_local() {
    let mut machine = managed(&(locking(9, "CHAT") + "UNSYNCED_PLUGINS_ARE_LOCAL = true"));
    let server = Server::start();
    machine.set_variable(CONFIGS, &server.assigning(&[1]));
    machine.deploy(&id(1), locking(1, "PLUGINS"));
    let location = || machine.json(&["plugin", "list"])[0]["authority"].clone();
    assert_eq!((sync(&machine), location()), ("1 failed (exit 1)".into(), "local".into()));
    server.upload(1, &locking(1, "PLUGINS"));
    assert_eq!((sync(&machine), location()), ("1 updated (exit 0)".into(), "deployed".into()));
}

#[test]
fn keys_beside_the_system_folder_shut_out_those_of_the_policy_folders() {
    let (mut machine, server) = (managed(&locking(9, "CHAT")), Server::start());
    machine.set_variable(CONFIGS, &server.assigning(&[1]));
    machine.write("base/plugin.lua", locking(1, "PLUGINS"));
    for (key, folder) in [("it", "system"), ("mine", "etc/mindwork-ai-studio")] {
        machine.json(&["plugin", "keygen", key]);
        machine.write(
            &format!("{folder}/trusted_keys/{key}.pub"),
            machine.read(&format!("{key}.pub")),
        );
    }
    protect(&machine);
    let sync_signed_with = |key| {
        machine.json(&["plugin", "pack", "base", "--output", "www", "--sign", key]);
        server.mirror(&machine.path("www"));
        sync(&machine)
    };
    assert_eq!(["mine", "it"].map(sync_signed_with), ["1 failed (exit 1)", "1 updated (exit 0)"]);

    let open = std::fs::Permissions::from_mode(0o777);
    std::fs::set_permissions(machine.path("system/trusted_keys"), open).unwrap();
    assert_eq!(sync(&machine), "1 failed (exit 1)");
}
