//! New plugins in the real Lua language server.

use std::process::Command;

use moonkeep_tests::{Machine, machine};
use serde_json::Value as Json;

/// The code of each complaint about the plugin in `folder`, with the line that it is about.
fn complaints(machine: &Machine, folder: &str) -> Vec<String> {
    let report = format!("{folder}.json");
    machine.write(&report, "");
    let mut server = Command::new("lua-language-server");
    server.args(["--checklevel=Information", "--check_format=json"]);
    for (option, path) in
        [("check", folder), ("check_out_path", &report), ("logpath", "log"), ("metapath", "meta")]
    {
        server.arg(format!("--{option}={}", machine.path(path).display()));
    }
    server.output().expect("lua-language-server is on the PATH; `.ci/run` installs it");

    let report: Json = serde_json::from_str(&machine.read(&report)).expect("the server reports");
    let source = machine.read(&format!("{folder}/plugin.lua"));
    let all = report.as_object().into_iter().flatten().flat_map(|(_, it)| it.as_array().unwrap());
    let mut complaints: Vec<String> = all
        .map(|complaint| {
            let line = complaint["range"]["start"]["line"].as_u64().unwrap() as usize;
            let line = source.lines().nth(line).unwrap_or_default().trim();
            format!("{}: {line}", complaint["code"].as_str().unwrap())
        })
        .collect();
    complaints.sort();
    complaints
}

#[test]
fn a_new_plugin_passes_as_written_and_with_all_its_examples() {
    let machine = machine!();
    for (plugin_type, target) in [
        ("CONFIGURATION", "latest"),
        ("CONFIGURATION", "26.8.1"),
        ("LANGUAGE", "latest"),
        ("MODEL", "latest"),
        ("TOOL", "latest"),
    ] {
        let folder = format!("{plugin_type}-{target}");
        machine.json(&["plugin", "new", plugin_type, &folder, "--target", target]);
        assert_eq!(complaints(&machine, &folder), [""; 0], "{folder}");
        machine.uncomment(&format!("{folder}/plugin.lua"));
        assert_eq!(complaints(&machine, &folder), [""; 0], "{folder}");
    }
}

#[test]
fn wrong_values_wrong_types_and_absent_libraries_are_flagged() {
    let machine = machine!();
    machine.json(&["plugin", "new", "CONFIGURATION", "base"]);
    let source = machine.read("base/plugin.lua").replace(r#"{ "CORE" }"#, r#"{ "KORE" }"#);
    let slips = r#"
        CONFIG["SETTINGS"]["DataApp.StartPage"] = "CHAT"
        CONFIG["SETTINGS"]["DataApp.UpdateInterval"] = "YEARLY"
        CONFIG["SETTINGS"]["DataApp.ShowIntroduction"] = 1
        CONFIG["PROFILES"][#CONFIG["PROFILES"]+1] = { Id = "", Name = "No actions", NeedToKnow = "" }
        CONFIG["PROFILES"][#CONFIG["PROFILES"]+1] = { Id = "", Name = 7, NeedToKnow = "", Actions = "" }
        print(os.time())
    "#;
    machine.write("base/plugin.lua", source + slips);
    insta::assert_snapshot!(complaints(&machine, "base").join("\n"), @r#"
    assign-type-mismatch: CATEGORIES = { "KORE" } ---@type CONFIGURATION.CATEGORIES[]
    assign-type-mismatch: CONFIG["PROFILES"][#CONFIG["PROFILES"]+1] = { Id = "", Name = 7, NeedToKnow = "", Actions = "" }
    assign-type-mismatch: CONFIG["SETTINGS"]["DataApp.ShowIntroduction"] = 1
    assign-type-mismatch: CONFIG["SETTINGS"]["DataApp.UpdateInterval"] = "YEARLY"
    missing-fields: CONFIG["PROFILES"][#CONFIG["PROFILES"]+1] = { Id = "", Name = "No actions", NeedToKnow = "" }
    undefined-global: print(os.time())
    "#);
}
