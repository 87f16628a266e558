//! A home through crashes, second processes, backups and moves.

use std::process::Stdio;
use std::time::Instant;

use moonkeep_tests::{Machine, configuration, id, machine};
use serde_json::{Value as Json, json};

const STATE: &str = "home/settings.json";
const PAGE: &str = "DataApp.StartPage";

fn stored(machine: &Machine) -> Json {
    serde_json::from_str(&machine.read(STATE)).unwrap()
}

fn add_profile(machine: &Machine, name: &str) -> Json {
    machine.json(&["object", "add", "PROFILES", &format!("Name={name}"), "NeedToKnow=", "Actions="])
}

#[test]
fn a_newer_format_is_refused_and_left_as_it_is() {
    let machine = machine!();
    let newer = r#"{ "format": 99, "user": "in another shape" }"#;
    machine.write(STATE, newer);
    insta::assert_snapshot!(machine.run(&["set", PAGE, "CHAT"]), @r"
    exit 1
    --- stderr
    error: home/settings.json has format 99, and this release reads formats up to 1
    help: use the newer release that wrote it; the file was not changed
    ");
    assert_eq!(machine.read(STATE), newer);
}

#[test]
fn an_unknown_key_survives_a_save() {
    let machine = machine!();
    machine
        .write(STATE, r#"{ "format": 1, "later": 1, "user": { "settings": { "Later.Key": 2 } } }"#);
    machine.json(&["set", PAGE, "CHAT"]);
    let stored = stored(&machine);
    assert_eq!(
        (&stored["later"], &stored["user"]["settings"]["Later.Key"]),
        (&json!(1), &json!(2))
    );
}

#[test]
fn a_slip_in_a_hand_edit_gets_its_line_and_column() {
    let machine = machine!();
    machine.json(&["set", PAGE, "CHAT"]);
    machine.write(STATE, machine.read(STATE).replace("\"CHAT\"", "\"HOME\","));
    let run = machine.run(&["get", PAGE]);
    assert!(run.stdout.contains("\"CHAT\"") && run.stderr.contains("settings.json:6:5"), "{run}");
}

#[test]
fn eight_processes_at_once_lose_no_change() {
    let machine = machine!();
    let keys = [
        "ShowVision",
        "ShowIntroduction",
        "ShowQuickStartGuide",
        "ShowLastChangelog",
        "ShowPromptInjectionAlert",
        "AllowUserToAddProvider",
        "AllowUserToAddMailbox",
        "AllowUserToSharePlugins",
    ]
    .map(|name| format!("DataApp.{name}"));
    let start = |key: &String| {
        machine.command(&["set", key, "false"]).stdout(Stdio::null()).spawn().unwrap()
    };
    for mut child in keys.each_ref().map(start) {
        assert!(child.wait().unwrap().success());
    }
    let stored = stored(&machine);
    assert!(keys.iter().all(|key| stored["user"]["settings"][key] == false), "{stored}");
}

#[test]
fn after_a_power_cut_the_last_good_save_takes_over() {
    for wreck in [vec![], vec![0; 200]] {
        let machine = machine!();
        machine.json(&["set", PAGE, "CHAT"]);
        machine.write(STATE, &wreck);
        assert!(machine.run(&["get", PAGE]).stderr.contains("warning[damaged-file]"));
        for _ in 0..5 {
            assert_eq!(machine.get(PAGE), "\"CHAT\" user");
        }
        let kept = std::fs::read_dir(machine.path("home/damaged")).unwrap();
        let kept: Vec<_> = kept.map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
        assert_eq!(kept, [wreck]);
    }
}

#[test]
fn killing_a_process_at_any_moment_loses_no_acknowledged_change() {
    const KEY: &str = "DataApp.ShortcutVoiceRecording";
    let machine = machine!();
    machine.json(&["set", PAGE, "CHAT"]);
    let start = Instant::now();
    machine.json(&["set", KEY, "0"]);
    let mut typical = start.elapsed();

    let (mut kills, mut acknowledged, mut value, mut seed) = (0, 0, 0, 1_u32);
    while kills < 200 {
        value += 1;
        let mut child = machine
            .command(&["set", KEY, &value.to_string()])
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        std::thread::sleep(typical.mul_f64(0.5 + f64::from(seed >> 16) / 65_536.0));
        child.kill().unwrap();
        // The moment drifts towards the end of a run, where the save is, whatever the machine's load.
        if child.wait().unwrap().success() {
            (acknowledged, typical) = (value, typical.mul_f64(0.8));
        } else {
            (kills, typical) = (kills + 1, typical.mul_f64(1.05));
        }
        let settings = &stored(&machine)["user"]["settings"];
        let found: u32 = settings[KEY].as_str().unwrap().parse().unwrap();
        assert!(
            (acknowledged..=value).contains(&found),
            "{found} after {acknowledged} was acknowledged"
        );
        assert_eq!(settings[PAGE], "CHAT");
    }
    assert!(acknowledged > 0, "every process was killed before it could save");
    assert_eq!(machine.run(&["set", KEY, "last"]).stderr, "");
}

#[test]
fn a_restore_brings_the_users_data_and_lifts_no_policy() {
    let (old, new) = (machine!(), machine!());
    old.json(&["set", PAGE, "ASSISTANTS"]);
    let profile = add_profile(&old, "Mine");
    old.install("mine", configuration(3, "Mine", "S['DataApp.ShowVision'] = false"));
    old.deploy("old", configuration(1, "Old employer", "S['DataApp.ShowIntroduction'] = false"));
    old.write("home/secrets.json", "{}");
    let backup = old.path("backup.zip").display().to_string();
    assert_eq!(old.json(&["backup", &backup])["file_count"], 2);

    new.deploy("new", configuration(2, "New employer", &format!("S['{PAGE}'] = 'CHAT'")));
    ["One", "Two"].into_iter().for_each(|name| _ = add_profile(&new, name));
    let before = new.read(STATE);
    let refused = new.run(&["restore", &backup]);
    assert!(refused.code == 1 && refused.stderr.contains("+ plugins/mine/plugin.lua"), "{refused}");
    assert_eq!(new.read(STATE), before);

    // Only its last good version holds the lock now, and that is in the file being replaced.
    new.deploy("new", "CONFIG[");
    assert_eq!(new.json(&["restore", &backup, "--yes"])["restored"], true);
    assert_eq!(new.get(PAGE), "\"CHAT\" lock");
    assert_eq!(new.get("DataApp.ShowVision"), "false lock");
    assert!(!new.read(STATE).contains(&id(1)) && !new.path("home/secrets.json").exists());
    let profiles = new.json(&["object", "list", "PROFILES"]);
    assert_eq!((profiles.as_array().unwrap().len(), &profiles[0]["id"]), (1, &profile["id"]));
    assert!(add_profile(&new, "Next")["num"].as_u64().unwrap() > 2, "a number is reused");

    new.withdraw("new");
    assert_eq!(new.get(PAGE), "\"ASSISTANTS\" user");
}

#[test]
fn a_damaged_backup_changes_nothing() {
    let machine = machine!();
    machine.json(&["set", PAGE, "CHAT"]);
    machine.json(&["backup", "backup.zip"]);
    machine.json(&["set", PAGE, "PLUGINS"]);
    let mut bytes = std::fs::read(machine.path("backup.zip")).unwrap();
    bytes[80] ^= 1;
    machine.write("backup.zip", bytes);
    assert_eq!(machine.run(&["restore", "backup.zip", "--yes"]).code, 1);
    assert_eq!(machine.get(PAGE), "\"PLUGINS\" user");
}

#[test]
fn the_organization_can_forbid_backups_and_restores() {
    let machine = machine!();
    machine.json(&["backup", "before.zip"]);
    let body =
        "S['DataApp.AllowUserToBackUpData'] = false S['DataApp.AllowUserToRestoreData'] = false";
    machine.deploy("base", configuration(1, "Base", body));
    insta::assert_snapshot!(machine.run(&["restore", "before.zip", "--yes"]), @r#"
    exit 1
    --- stderr
    error: this is not permitted, because `DataApp.AllowUserToRestoreData` is false
    help: "Base" locks that setting; to have it changed, ask it@example.org
    "#);
    assert_eq!(machine.run(&["backup", "after.zip"]).code, 1);
    assert!(!machine.path("after.zip").exists());
}

#[test]
fn status_lists_all_that_commands_leave_in_the_home() {
    let machine = machine!();
    machine.install("mine", configuration(1, "Mine", ""));
    machine.json(&["backup", "backup.zip"]);
    machine.write(STATE, "");
    machine.json(&["restore", "backup.zip", "--yes"]);
    let listing = machine.run(&["status", "--files"]).stdout;
    let listed: Vec<&str> =
        listing.lines().filter_map(|line| line.split([' ', '/']).next()).collect();
    for entry in std::fs::read_dir(machine.path("home")).unwrap() {
        let name = entry.unwrap().file_name();
        assert!(listed.contains(&name.to_str().unwrap()), "{name:?} is not in:\n{listing}");
    }
    assert!(listing.contains("no: the organization deploys it again"));
}
