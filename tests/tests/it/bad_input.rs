//! Plugins with faults, and plugins as editors really save them.

use moonkeep_tests::{Machine, Run, configuration, id, machine};

fn check(body: &str) -> Run {
    let machine = machine!();
    machine.write("base/plugin.lua", configuration(1, "Base", body));
    machine.run(&["check", "base"])
}

/// Each finding of `apply` as `code file:line`.
fn places(machine: &Machine) -> Vec<String> {
    let report = machine.run(&["--json", "apply"]).json();
    let place = |it: &serde_json::Value| {
        let file = it["file"].as_str().unwrap().rsplit("/base/").next().unwrap().to_owned();
        format!("{} {file}:{}", it["code"].as_str().unwrap(), it["line"])
    };
    report["findings"].as_array().unwrap().iter().map(place).collect()
}

#[test]
fn a_misspelt_key_and_a_wrong_type_are_both_shown_and_the_rest_applies() {
    let body = "S['DataApp.StartPgae'] = 'CHAT'\nS['DataApp.HiddenAssistants'] = 'ERI_ASSISTANT'\n\
                S['DataApp.ShowVision'] = false";
    insta::assert_snapshot!(check(body));
    let machine = machine!();
    machine.deploy("base", configuration(1, "Base", body));
    assert_eq!(places(&machine), ["unknown-key plugin.lua:3", "wrong-type plugin.lua:4"]);
    insta::assert_snapshot!(machine.run(&["get", "DataApp.ShowVision"]), @r#"
    exit 0
    DataApp.ShowVision = false  (locked by "Base")
    --- stderr
    note: errors in 1 plugin; `moonkeep status` shows them
    "#);
}

#[test]
fn object_tables_are_optional_and_an_unknown_one_only_warns() {
    assert_eq!(check("S['DataApp.StartPage'] = 'CHAT'").stdout.lines().count(), 1);
    insta::assert_snapshot!(check("CONFIG.FUTURE_THINGS = {}"));

    let machine = machine!();
    machine.write("base/plugin.lua", configuration(1, "Base", "CONFIG.FUTURE_THINGS = {}"));
    assert_eq!(machine.run(&["check", "base", "--strict"]).code, 1);
}

#[test]
fn what_is_not_data_is_refused_with_its_place() {
    insta::assert_snapshot!(check(
        "S['DataApp.HiddenAssistants'] = { 'ERI_ASSISTANT', total = 1 }\n\
         S['DataApp.ProhibitedProviders'] = { 'X', S }\n\
         S['DataApp.ShowVision'] = function() end\n\
         S['DataApp.HttpClientTimeoutSeconds'] = 1.5\n\
         S.DataChat = { PreselectOptions = true }\n\
         S['DataApp.ShowIntroduction.AllowUserOverride'] = true\n\
         CONFIG.PROFILES = { Name = 'One', NeedToKnow = '', Actions = '' }"
    ));
}

#[test]
fn numbers_and_empty_tables_mean_what_they_mean_in_lua() {
    let machine = machine!();
    let body = "S['DataApp.HttpClientTimeoutSeconds'] = 7200 / 2\nS['DataApp.HiddenAssistants'] = {}\n\
                S['DataTools.DefaultToolSettings'] = {}";
    machine.deploy("base", configuration(1, "Base", body));
    assert_eq!(machine.get("DataApp.HttpClientTimeoutSeconds"), "3600 lock");
    assert_eq!(machine.get("DataApp.HiddenAssistants"), "[] lock");
    assert_eq!(machine.get("DataTools.DefaultToolSettings"), "{} lock");
}

#[test]
fn one_broken_plugin_stops_no_other() {
    let machine = machine!();
    machine.deploy("base", configuration(1, "Base", "while true do end"));
    machine.deploy("lab", configuration(2, "Lab", "S['DataApp.ShowVision'] = false"));
    let report = machine.run(&["--json", "--time-limit", "300", "apply"]).json();
    assert_eq!(
        (&report["findings"][0]["code"], &report["findings"][0]["line"]),
        (&"time-limit".into(), &3.into())
    );
    assert_eq!(report["changes"][0]["new"]["plugin"], id(2));
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_keep_their_lines() {
    let machine = machine!();
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let body = "ICON_SVG = require('icon')\nS['DataApp.ShowVision'] = 'maybe'";
    machine.deploy("base", windows(&configuration(1, "Base", body)));
    let module = "-- The icon\nCONFIG.SETTINGS['DataApp.StartPage'] = 'NOWHERE'\nreturn '<svg/>'";
    machine.write("home/plugins/.config/base/icon.lua", windows(module));
    assert_eq!(places(&machine), ["invalid-value icon.lua:2", "invalid-value plugin.lua:4"]);

    machine.json(&["set", "DataApp.StartPage", "CHAT"]);
    machine.write(
        "home/settings.json",
        windows(&machine.read("home/settings.json").replace("CHAT", "PLUGINS")),
    );
    assert_eq!(machine.get("DataApp.StartPage"), "\"PLUGINS\" user");
}

#[test]
fn utf_16_loads_and_another_encoding_withdraws_nothing() {
    let machine = machine!();
    let source = configuration(1, "Büro", "S['DataApp.StartPage'] = 'CHAT'");
    let units = format!("\u{feff}{source}").encode_utf16().collect::<Vec<_>>();
    machine.deploy("base", units.into_iter().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(machine.json(&["get", "DataApp.StartPage"])["plugin_name"], "Büro");

    let windows_1252: Vec<u8> = source.chars().map(|it| u8::try_from(it).unwrap()).collect();
    machine.deploy("base", windows_1252);
    let run = machine.run(&["apply"]);
    assert!(run.code == 1 && run.stdout.contains("encoding"), "{run}");
    assert_eq!(machine.get("DataApp.StartPage"), "\"CHAT\" lock");
}

#[test]
fn a_plugin_reaches_neither_the_system_nor_the_working_directory() {
    let machine = machine!();
    machine.write("lib/helpers.lua", "return 'from the working directory'");
    machine.write("extra.lua", "return 'extra'");
    machine.write("home/plugins/.config/base/lib/helpers.lua", "return 'own'");
    let body = "S['DataApp.ShortcutVoiceRecording'] = table.concat({ require('lib/helpers'), \
                tostring(io or os or debug or dofile or loadfile), tostring((pcall(require, 'extra'))) }, ' ')";
    machine.deploy("base", configuration(1, "Base", body));
    assert_eq!(machine.get("DataApp.ShortcutVoiceRecording"), "\"own nil false\" lock");

    machine.deploy("base", configuration(1, "Base", "require('lib.helpers')"));
    let run = machine.run(&["apply"]);
    assert!(run.code == 1 && run.stdout.contains("lib/helpers"), "{run}");
}

#[test]
fn a_plugins_text_cannot_steer_the_terminal() {
    let mut machine = machine!();
    machine.set_variable("CLICOLOR_FORCE", "1");
    let body = "print('\\27[2J') S['\\27[2J'] = 1 -- \u{1b}[2J\nS['DataApp.ShortcutVoiceRecording'] = '\\27[2J\\u{9b}'";
    machine.deploy("base", configuration(1, "\\27[2J", body));
    let key = "DataApp.ShortcutVoiceRecording";
    for command in [
        &["-v", "apply"][..],
        &["status"],
        &["plugin", "list"],
        &["explain", key],
        &["set", key, "x"],
    ] {
        let printed = machine.run(command).to_string();
        assert!(printed.contains("\u{1b}[0m"), "no colour in {printed}");
        assert!(!printed.contains("\u{1b}[2J") && !printed.contains('\u{9b}'), "{printed:?}");
    }
    machine.set_variable("NO_COLOR", "1");
    assert!(!machine.run(&["status"]).to_string().contains('\u{1b}'));
}

#[test]
fn a_path_without_plugins_is_no_clean_check_and_wrong_usage_exits_with_2() {
    let machine = machine!();
    machine.write("empty/notes.txt", "");
    insta::assert_snapshot!(machine.run(&["check", "empty", "missing"]));
    assert_eq!(machine.run(&["check"]).code, 2);
    assert_eq!(machine.run(&["check", "empty", "--target", "1.2.3"]).code, 2);
}

#[test]
fn json_and_another_format_are_wrong_usage_in_either_order() {
    for line in ["--json check base --format github", "plan --format markdown --json"] {
        let run = machine!().run(&line.split(' ').collect::<Vec<_>>());
        assert!(run.code == 2 && run.stderr.contains("give one of them"), "{run}");
    }
}

#[test]
fn piped_fields_are_one_json_object_of_a_bounded_size() {
    let add = |input: &str| machine!().run_with_input(&["object", "add", "PROFILES", "-"], input);
    let inputs = ["", "\"sk-live\"", "{\n  Name: 1", &" ".repeat(17 << 20)];
    insta::assert_snapshot!(inputs.map(|it| add(it).stderr).concat(), @r#"
    error: the fields are not a JSON object, from line 1, column 0
    help: write them as `{"Name": "value"}`
    error: the fields are not a JSON object, from line 1, column 9
    help: write them as `{"Name": "value"}`
    error: the fields are not a JSON object, from line 2, column 3
    help: write them as `{"Name": "value"}`
    error: cannot read stdin: it is longer than the limit of 16 MiB
    help: shorten its texts
    "#);
    let added = add("\u{feff}{\"Name\": \"A=B\", \"NeedToKnow\": \"\", \"Actions\": \"\"}\r\n");
    assert!(added.stdout.starts_with("Added \"A=B\""), "{added}");
}
