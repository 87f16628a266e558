//! `report` on a device, and `fleet` over what was collected.

use insta::assert_snapshot;
use moonkeep_tests::{Answer, CONFIGS, Machine, configuration, id, machine};
use serde_json::{Value as Json, json};

use crate::syncing::{assigned, locking, sync};

fn report(machine: &Machine, device: &str) -> Json {
    let run = machine.run(&["report", "--json", "--device", device]);
    assert_eq!(run.code == 0, run.json()["healthy"], "{run}");
    run.json()
}

#[test]
fn a_report_has_the_policy_and_nothing_of_the_users() {
    let (machine, _server) = assigned();
    assert_eq!(report(&machine, "pc")["configurations"][0]["error"], "it has not been synced");
    sync(&machine);
    machine.deploy("by-hand", configuration(2, "By hand", ""));
    machine.install("private", configuration(3, "private", "error('private')"));
    machine.json(&["object", "add", "PROFILES", "Name=private", "NeedToKnow=", "Actions="]);
    let mut healthy = report(&machine, "pc");
    assert!(healthy["time"].take().as_str().unwrap().ends_with('Z'));
    assert!(healthy["configurations"][0]["synced_at"].take().is_string());
    // That of an archive depends on the compressor.
    assert_eq!(healthy["configurations"][0]["hash"].take().as_str().unwrap().len(), 64);
    assert_snapshot!(format!("{healthy:#}"));

    machine.write(&format!("home/plugins/.config/{}/private.lua", id(1)), "");
    machine.deploy("by-hand", configuration(2, "By hand", "error('broken')"));
    machine.write("home/plugins/.config-tests/a/plugin.lua", configuration(4, "Staged", ""));
    let text = report(&machine, "pc").to_string();
    assert!(!text.contains("private") && !text.contains("home/"), "{text}");
    let text = machine.run(&["report", "--device", "pc"]).stdout;
    assert_snapshot!(text.split_once("Z: ").unwrap().1);
}

#[test]
fn a_fleet_is_summed_up_and_each_other_file_is_named() {
    let (mut device, server) = assigned();
    let desk = machine!();
    let collect =
        |name: &str, report: &Json| desk.write(&format!("reports/{name}.json"), report.to_string());
    sync(&device);
    let sound = report(&device, "sound");
    let changed = |name: &str, pointer: &str, value: Json| {
        let mut report = sound.clone();
        report["device"] = name.into();
        *report.pointer_mut(pointer).unwrap() = value;
        report
    };
    let long_ago = json!("2020-01-01T00:00:00Z");
    collect("sound", &sound);
    collect("old/sound", &changed("sound", "/time", long_ago.clone()));
    collect("wrong-clock", &changed("locked-out", "/time", json!("9000-01-01T00:00:00Z")));
    collect("silent", &changed("silent", "/time", long_ago.clone()));
    collect("asleep", &changed("asleep", "/configurations/0/synced_at", long_ago));
    let mut locked_out = changed("locked-out", "/undecryptable", true.into());
    locked_out["healthy"] = false.into();
    // As PowerShell redirects it.
    let utf16 = format!("\u{FEFF}{locked_out:#}\r\n");
    desk.write(
        "reports/locked-out.txt",
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );

    server.upload(1, &locking(1, "CHAT").replace("1.0.0", "1.1.0"));
    sync(&device);
    device.deploy(&id(1), locking(1, "PLUGINS"));
    let edited = report(&device, "edited\u{1b}[2J");
    sync(&device);
    server.answer(1, Answer::Status(503));
    sync(&device);
    let mut offline = report(&device, "offline");
    assert!(offline["configurations"][0]["error"].as_str().unwrap().contains("status 503"));
    offline["configurations"][0]["error"] = "status 503".into();
    device.set_variable(CONFIGS, "");
    sync(&device);
    desk.write(
        "reports/export.jsonl",
        format!("{edited}\n{offline}\n{}\n", report(&device, "bare")),
    );

    assert_eq!(desk.json(&["fleet", "reports", "--stale-after", "4000000"])["stale"], json!([]));
    desk.write("reports/empty.json", "");
    desk.write("reports/cut.json", &sound.to_string()[..40]);
    desk.write("reports/text.json", device.run(&["report"]).stdout);
    desk.write("reports/status.json", device.json(&["status"]).to_string());
    desk.write("reports/photo.jpg", [0xFF, 0xD8, 0xFF]);
    let hash =
        |report: &Json| report["configurations"][0]["hash"].as_str().unwrap()[..12].to_owned();
    let text = desk.run(&["fleet", "reports", "missing"]).to_string();
    assert_snapshot!(
        text.replace(&hash(&sound), "[first hash]").replace(&hash(&edited), "[other hash]")
    );
}

#[test]
fn a_configuration_that_a_staged_copy_supersedes_is_not_in_force() {
    let (machine, _server) = crate::syncing::assigned();
    machine.json(&["sync"]);
    machine.write("home/plugins/.config-tests/a/plugin.lua", crate::syncing::locking(1, "HOME"));
    let report = machine.run(&["report", "--json"]).json();
    assert_eq!(report["configurations"][0]["error"], "another plugin with its ID supersedes it");
}
