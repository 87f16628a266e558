//! `plugin pack` with several folders, and over earlier archives.

use insta::assert_snapshot;
use moonkeep_tests::{Machine, configuration, machine};

fn pack(machine: &Machine, arguments: &str) -> String {
    let words: Vec<&str> = ["plugin", "pack"].into_iter().chain(arguments.split(' ')).collect();
    machine.run(&words).to_string()
}

#[test]
fn several_folders_are_packed_all_or_none() {
    let machine = machine!();
    machine.write("base/plugin.lua", configuration(1, "Base", ""));
    machine.write("twin/plugin.lua", configuration(1, "Twin", ""));
    machine.write("legal/plugin.lua", configuration(2, "Legal", "S['DataApp.StartPage'] = 1"));
    let mut story = pack(&machine, "base legal -o www") + &pack(&machine, "base twin -o www");
    machine.write("legal/plugin.lua", configuration(2, "Legal", ""));
    story += &pack(&machine, "base legal -o www/all.zip");
    assert!(!machine.path("www").exists());
    assert_snapshot!(story + &pack(&machine, "base legal -o www"));
    assert_eq!(machine.path("www").read_dir().unwrap().count(), 2);
}

#[test]
fn replacing_an_archive_warns_of_an_unchanged_version_and_a_stale_signature() {
    let machine = machine!();
    let codes = |source: &str, options: &[&str]| {
        machine.write("base/plugin.lua", source);
        let packed =
            machine.json(&[&["plugin", "pack", "base", "-o", "base/dist"], options].concat());
        let codes = packed["findings"].as_array().unwrap().iter().map(|it| it["code"].to_string());
        codes.collect::<Vec<_>>().join(" ").replace('"', "")
    };
    machine.json(&["plugin", "keygen", "it.key"]);
    let source = configuration(1, "Base", "");
    assert_eq!([codes(&source, &["--sign", "it.key"]), codes(&source, &[])], ["", ""]);
    assert_eq!(codes(&(source.clone() + "-- Edited."), &["--sign", "it.key"]), "same-version");
    assert_eq!(codes(&source.replace("1.0.0", "1.0.1"), &[]), "stale-signature");
}

#[test]
fn a_file_of_variables_gets_a_warning() {
    let machine = machine!();
    machine.write("a/plugin.lua", configuration(1, "A", ""));
    machine.write("a/.env", "TOKEN=1");
    let run = machine.run(&["plugin", "pack", "a", "-o", "a.zip"]);
    assert!(run.code == 0 && run.stderr.contains("this file is handed out too"), "{run}");
}
