//! What differs on Windows: long paths, and files that another program holds open.

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt as _;
use std::time::Duration;

use moonkeep_tests::{Answer, Machine, id, machine};

use crate::syncing::{PAGE, assigned, locking, sync};

/// Opens a file as editors and virus scanners do: others may read it, but not rename or replace it.
fn hold(machine: &Machine, path: &str) -> File {
    const FILE_SHARE_READ: u32 = 1;
    File::options().read(true).share_mode(FILE_SHARE_READ).open(machine.path(path)).unwrap()
}

fn deeper_than_260_characters() -> String {
    ["a folder with a long name"; 12].join("/")
}

#[test]
fn a_synced_configuration_may_have_long_paths() {
    let (machine, server) = assigned();
    let deep = format!("{}/rules.md", deeper_than_260_characters());
    machine.write("p/plugin.lua", locking(1, "CHAT"));
    machine.write(&format!("p/{deep}"), "Be kind.");
    machine.json(&["plugin", "pack", "p", "-o", "p.zip"]);
    server.answer(1, Answer::Tagged(std::fs::read(machine.path("p.zip")).unwrap()));
    assert_eq!(sync(&machine), "1 updated (exit 0)");
    assert_eq!(machine.read(&format!("home/plugins/.config/{}/{deep}", id(1))), "Be kind.");
}

/// It has no plugins, since Wine 8 cannot resolve the links in such a path.
#[test]
fn a_home_may_have_a_long_path() {
    let mut machine = machine!();
    machine.set_variable("MOONKEEP_HOME", &deeper_than_260_characters());
    machine.write("leave.md", "Everyone gets thirty days of vacation.");
    machine.json(&["knowledge", "add", "leave.md"]);
    machine.json(&["set", "DataApp.ShowVision", "false"]);
    machine.json(&["backup", "all.zip"]);
    machine.json(&["reset", "DataApp.ShowVision"]);
    machine.json(&["restore", "all.zip", "--yes"]);
    assert_eq!(machine.get("DataApp.ShowVision"), "false user");
    assert!(machine.run(&["knowledge", "search", "vacation"]).stdout.contains("thirty days"));
}

#[test]
fn a_save_waits_for_a_program_that_holds_the_file_for_a_moment() {
    let machine = machine!();
    machine.json(&["set", PAGE, "CHAT"]);
    let held = hold(&machine, "home/settings.json");
    std::thread::scope(|scope| {
        let saving = scope.spawn(|| machine.run(&["set", PAGE, "PLUGINS"]));
        while !machine.path("home/.settings.json.saving").exists() && !saving.is_finished() {
            std::thread::sleep(Duration::from_millis(5));
        }
        std::thread::sleep(Duration::from_millis(100));
        drop(held);
    });
    assert_eq!(machine.get(PAGE), r#""PLUGINS" user"#);
}

#[test]
fn a_file_that_stays_open_is_named_and_keeps_its_content() {
    let machine = machine!();
    machine.json(&["set", PAGE, "CHAT"]);
    let held = hold(&machine, "home/settings.json");
    let refused = machine.run(&["set", PAGE, "PLUGINS"]);
    let names_both = ["settings.json", "another program"].map(|it| refused.stderr.contains(it));
    assert_eq!((refused.code, names_both), (1, [true; 2]), "{refused}");
    drop(held);
    assert_eq!(machine.get(PAGE), r#""CHAT" user"#);
}

#[test]
fn an_open_plugin_file_leaves_one_whole_version_in_force() {
    let (machine, server) = assigned();
    sync(&machine);
    let held = hold(&machine, &format!("home/plugins/.config/{}/plugin.lua", id(1)));
    server.upload(1, &locking(1, "PLUGINS"));
    // Windows refuses to rename the folder, and Wine allows it.
    let page = if machine.run(&["sync"]).code == 0 { "PLUGINS" } else { "CHAT" };
    assert_eq!(machine.get(PAGE), format!("\"{page}\" lock"));
    drop(held);
    sync(&machine);
    assert_eq!(machine.get(PAGE), r#""PLUGINS" lock"#);
}
