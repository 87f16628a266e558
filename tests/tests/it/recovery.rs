//! Backups and restores at the moments when they are needed, and a home on a failing disk.

use std::fs;
use std::process::Stdio;

use moonkeep_tests::{Machine, McpClient, configuration, id, machine};
use serde_json::{Value as Json, json};

use crate::tools::tool_plugin;

const STATE: &str = "home/settings.json";
const PAGE: &str = "DataApp.StartPage";
const AI_STUDIO_SETTINGS: &str =
    r#"{ "Version": "V6", "Providers": [], "App": { "StartPage": "CHAT" } }"#;

fn assert_sound(machine: &Machine, database: &str) {
    let sql = rusqlite::Connection::open(machine.path(database)).unwrap();
    let verdict: String = sql.query_row("PRAGMA integrity_check", [], |row| row.get(0)).unwrap();
    assert_eq!(verdict, "ok");
}

fn document_names(machine: &Machine) -> Vec<Json> {
    assert_sound(machine, "home/knowledge.sqlite");
    machine
        .json(&["knowledge", "list"])
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["name"].clone())
        .collect()
}

/// Kills a `knowledge add` once it has changed the database and not yet committed.
fn kill_an_addition(machine: &Machine) {
    let size = || machine.path("home/knowledge.sqlite").metadata().unwrap().len();
    let (before, mut add) = (size(), machine.command(&["knowledge", "add", "large.txt"]));
    let mut child = add.stdout(Stdio::null()).spawn().unwrap();
    while size() == before {
        assert!(child.try_wait().unwrap().is_none(), "it ended before it wrote anything");
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(machine.path("home/knowledge.sqlite-journal").exists());
}

#[test]
fn a_killed_addition_spoils_neither_a_backup_nor_a_restore() {
    let (machine, other) = (machine!(), machine!());
    machine.write("small.md", "Everyone has 30 days of vacation.");
    machine.write(
        "large.txt",
        String::from_iter((0..200_000).map(|it| format!("Paragraph number {it} is here.\n\n"))),
    );
    machine.json(&["knowledge", "add", "small.md"]);

    kill_an_addition(&machine);
    assert_eq!(machine.json(&["backup", "backup.zip"])["findings"], json!([]));
    other.json(&["restore", machine.path("backup.zip").to_str().unwrap(), "--yes"]);
    assert_eq!(document_names(&other), ["small.md"]);

    machine.write("later.md", "This is not in the backup.");
    machine.json(&["knowledge", "add", "later.md"]);
    kill_an_addition(&machine);
    machine.json(&["restore", "backup.zip", "--yes"]);
    assert!(!machine.path("home/knowledge.sqlite-journal").exists());
    assert_eq!(document_names(&machine), ["small.md"]);
}

#[test]
fn backups_succeed_while_a_tool_writes() {
    let (machine, other) = (machine!(), machine!());
    let write = "Run = function(ctx) for n = 1, math.huge do
        ctx.storage.set('n', { n, ('x'):rep(n % 9000) }) end end";
    machine.install("p", tool_plugin(1, "P", "", &[("write", write)]));
    let mut client = McpClient::connect(&machine, &["--time-limit", "600000"]);
    client.send("tools/call", json!({ "name": "write" }));
    let database = format!("home/tool-storage/{}.sqlite", id(1));
    while !machine.path(&database).exists() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    for _ in 0..10 {
        assert_eq!(machine.json(&["backup", "backup.zip"])["findings"], json!([]));
        other.json(&["restore", machine.path("backup.zip").to_str().unwrap(), "--yes"]);
        assert_sound(&other, &database);
    }
}

#[test]
fn the_last_good_save_of_a_deleted_file_is_kept_and_named() {
    let machine = machine!();
    machine.deploy("base", configuration(1, "Base", ""));
    machine.json(&["set", PAGE, "CHAT"]);
    fs::remove_file(machine.path(STATE)).unwrap();
    let warning = machine.run(&["get", PAGE]).stderr;
    assert!(warning.contains("warning[missing-file]"), "{warning}");
    machine.json(&["set", PAGE, "PLUGINS"]);

    let kept = warning.split_once("to bring it back, copy ").unwrap().1.split(' ').next().unwrap();
    fs::copy(machine.path(kept), machine.path(STATE)).unwrap();
    assert_eq!(machine.get(PAGE), r#""CHAT" user"#);
}

#[test]
fn another_programs_settings_are_refused_and_stay_untouched() {
    for has_last_good_save in [false, true] {
        let machine = machine!();
        machine.deploy("base", configuration(1, "Base", ""));
        if has_last_good_save {
            machine.json(&["apply"]);
        }
        machine.write(STATE, AI_STUDIO_SETTINGS);
        insta::allow_duplicates! { insta::assert_snapshot!(machine.run(&["status"]), @r"
        exit 1
        --- stderr
        error: home/settings.json: the file belongs to another program: it has no `format`, and other keys
        help: choose another folder as the home, or move the file away
        ") };
        assert_eq!(machine.run(&["set", PAGE, "CHAT"]).code, 1);
        assert_eq!(machine.read(STATE), AI_STUDIO_SETTINGS);
    }
}

#[test]
fn a_restore_sets_an_unusable_file_aside_and_still_obeys_the_policy() {
    let source = machine!();
    source.json(&["set", PAGE, "CHAT"]);
    source.json(&["backup", "backup.zip"]);
    let backup = source.path("backup.zip");
    for unusable in [r#"{ "format": 1, "user": "#, AI_STUDIO_SETTINGS] {
        let machine = machine!();
        machine.write(STATE, unusable);
        let restore = || machine.run(&["restore", backup.to_str().unwrap(), "--yes"]);
        machine.deploy(
            "base",
            configuration(1, "Base", "S['DataApp.AllowUserToRestoreData'] = false"),
        );
        assert!(
            restore().stderr.contains("this is not permitted") && machine.read(STATE) == unusable
        );

        machine.withdraw("base");
        let run = restore();
        assert!(run.code == 0 && run.stderr.contains("warning[replaced-unreadable]"), "{run}");
        assert_eq!(machine.get(PAGE), r#""CHAT" user"#);
        let mut kept = fs::read_dir(machine.path("home/damaged")).unwrap();
        assert_eq!(fs::read_to_string(kept.next().unwrap().unwrap().path()).unwrap(), unusable);
    }
}

#[cfg(unix)]
#[test]
fn a_home_that_cannot_be_written_is_still_read_and_backed_up() {
    let refuse_saves = |machine: &Machine| {
        let read_only = std::os::unix::fs::PermissionsExt::from_mode(0o400);
        fs::set_permissions(machine.path(STATE), read_only).unwrap();
    };
    let refuse_locks = |machine: &Machine| {
        fs::remove_file(machine.path("home/.lock")).unwrap();
        std::os::unix::fs::symlink("nowhere/lock", machine.path("home/.lock")).unwrap();
    };
    for fail in [refuse_saves, refuse_locks] {
        let (machine, other) = (machine!(), machine!());
        machine.json(&["set", "DataApp.ShowVision", "false"]);
        fail(&machine);
        machine.deploy("base", configuration(1, "Base", &format!("S['{PAGE}'] = 'CHAT'")));
        assert_eq!(machine.get(PAGE), r#""CHAT" lock"#);
        for command in [&["get", PAGE][..], &["status"], &["backup", "backup.zip"]] {
            let run = machine.run(command);
            assert!(run.code == 0 && run.to_string().contains("warning[not-saved]"), "{run}");
        }
        assert_eq!(machine.run(&["set", "DataApp.ShowVision", "true"]).code, 1);
        assert_eq!(machine.run(&["apply"]).code, 1);
        other.json(&["restore", machine.path("backup.zip").to_str().unwrap(), "--yes"]);
        assert_eq!(other.get("DataApp.ShowVision"), "false user");
    }
}

#[cfg(unix)]
#[test]
fn no_call_runs_unrecorded_when_the_log_cannot_grow() {
    let machine = machine!();
    machine.install("p", tool_plugin(1, "P", "", &[("t", "Run = function() return 'it ran' end")]));
    machine.json(&["apply"]);
    let script =
        "trap '' XFSZ; ulimit -f 1; for _ in $(seq 12); do moonkeep tool run t || true; done";
    let limited = machine.ended(machine.bash(script).output().unwrap());
    let ran = limited.stdout.matches("it ran").count();
    assert!((1..12).contains(&ran) && limited.stderr.contains("no tool runs until"), "{limited}");

    machine.json(&["tool", "run", "t"]);
    let log = machine.read("home/tool-audit/current.jsonl");
    let outcomes =
        log.lines().map(|line| serde_json::from_str::<Json>(line).unwrap()["outcome"].take());
    assert_eq!(Vec::from_iter(outcomes), vec!["OK"; ran + 1]);
}

/// The limit is on the address space that the heap takes.
#[cfg(target_os = "linux")]
#[test]
fn many_small_files_and_a_large_result_need_little_memory() {
    let machine = machine!();
    for number in 0..3000 {
        machine.write(&format!("home/tool-files/many/{number}"), "x".repeat(200));
    }
    let large = "Run = function() return ('a b '):rep(1 << 20) end";
    machine.install("p", tool_plugin(1, "P", "", &[("large", large)]));
    let script = "ulimit -d 80000; moonkeep backup backup.zip; moonkeep tool run large | wc -c";
    let run = machine.ended(machine.bash(script).output().unwrap());
    assert!(run.code == 0 && run.stdout.ends_with("\n4194305\n"), "{run}");
}
