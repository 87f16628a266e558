//! `plugin install`, `remove`, `enable` and `disable`, and approvals.

use insta::assert_snapshot;
use moonkeep_tests::{CONFIGS, Machine, Run, configuration, id, machine, plugin, zip};

const CHAT: &str = r#"S["DataApp.StartPage"] = "CHAT""#;
const MANAGED: &str = "DEPLOYED_USING_CONFIG_SERVER = true";
const APPROVALS: &str = "DataAssistantPluginAudit.EnterpriseApprovedPlugins";

fn install(machine: &Machine, source: &str) -> Run {
    machine.write("new.mwplugin", zip(&[("plugin.lua", source)]));
    machine.run(&["plugin", "install", "new.mwplugin", "--yes"])
}

fn assistant(number: u32, body: &str) -> String {
    moonkeep_tests::assistant(number, "Helper", body)
}

/// What `plugin list` says of the plugin "Helper".
fn helper(machine: &Machine) -> String {
    let list = machine.run(&["plugin", "list"]).stdout;
    let row = list.lines().find(|row| row.starts_with("Helper")).unwrap();
    row.rsplit("  ").next().unwrap().to_owned()
}

/// The line of a refusal that gives its cause.
#[track_caller]
fn refusal(run: Run) -> String {
    assert_eq!(run.code, 1, "{run}");
    let cause = run.stderr.lines().find(|line| line.starts_with("error")).unwrap();
    cause.replace("00000000-0000-4000-8000-00000000000", "#")
}

#[test]
fn a_plugin_is_previewed_installed_updated_and_removed() {
    let machine = machine!();
    let source = configuration(1, "Mein Büro!", CHAT);
    machine.write("mine/plugin.lua", &source);
    let mut story = machine.run(&["plugin", "install", "mine"]).to_string();
    assert_eq!(machine.get("DataApp.StartPage"), r#""HOME" default"#);

    story += &machine.run(&["plugin", "install", "mine", "--yes"]).to_string();
    story += &install(&machine, &source.replace("1.0.0", "2.0.0").replace("CHAT", "PLUGINS"))
        .to_string();
    story += &machine.run(&["plugin", "remove", "mein büro!"]).to_string();
    assert_snapshot!(story);
    assert_eq!(machine.json(&["plugin", "list"]), serde_json::json!([]));
}

#[test]
fn a_failed_update_keeps_the_old_version() {
    let machine = machine!();
    let source = configuration(1, "Mine", CHAT);
    machine.install("by-hand", &source);
    assert_snapshot!(install(&machine, &configuration(1, "Mine", "error('no')")));
    assert_eq!(machine.read("home/plugins/by-hand/plugin.lua"), source);

    machine.install("by-hand", configuration(1, "Mine", "broken by hand"));
    assert_eq!(install(&machine, &source).code, 0);
    assert_eq!(machine.read("home/plugins/by-hand/plugin.lua"), source);
}

#[test]
fn archives_from_windows_and_macos_install_like_clean_ones() {
    let (source, module) =
        (configuration(1, "Mine", r#"S["DataApp.StartPage"] = require("lib/a")"#), "return 'CHAT'");
    let windows = zip(&[(r"cfg\", ""), (r"cfg\plugin.lua", &source), (r"cfg\lib\a.lua", module)]);
    let macos = zip(&[
        ("cfg/plugin.lua", &source),
        ("cfg/lib/a.lua", module),
        ("cfg/.DS_Store", ""),
        ("__MACOSX/cfg/._plugin.lua", "\0"),
    ]);
    for archive in [windows, macos] {
        let machine = machine!();
        machine.write("cfg.zip", archive);
        let installed = machine.json(&["plugin", "install", "cfg.zip", "--yes"]);
        assert_eq!(installed["findings"], serde_json::json!([]));
        assert_eq!(machine.get("DataApp.StartPage"), r#""CHAT" lock"#);
    }
}

#[test]
fn installing_needs_no_temporary_folder() {
    let mut machine = machine!();
    // Stricter than a folder on another disk, from which no rename would reach the home.
    machine.set_variable("TMPDIR", machine.path("missing").to_str().unwrap());
    assert_eq!(install(&machine, &assistant(1, "")).code, 0);
    assert_eq!(helper(&machine), "active, not approved");
}

#[test]
fn what_is_the_organizations_cannot_be_taken_removed_or_shared() {
    let mut machine = machine!();
    machine.deploy("base", configuration(1, "Base", ""));
    machine.deploy(&id(2), "broken, and without an ID");
    machine.set_variable(CONFIGS, &format!("{}@http://127.0.0.1:9", id(3)));
    machine.write("home/plugins/.config-tests/pilot/plugin.lua", configuration(4, "Pilot", ""));
    machine.install("delivered", assistant(5, MANAGED));
    machine.install(".internal/own", assistant(6, ""));
    machine.install("mine", assistant(7, ""));

    let mut refusals: Vec<_> =
        (1..=7).map(|it| refusal(install(&machine, &configuration(it, "Mine", "")))).collect();
    refusals.push(refusal(install(&machine, &assistant(8, MANAGED))));
    refusals.push(refusal(install(&machine, &plugin(9, "Models", "MODEL", "MODELS = {}"))));
    for id in [1, 5].map(id) {
        refusals.push(refusal(machine.run(&["plugin", "remove", &id])));
        refusals.push(refusal(machine.run(&["plugin", "pack", "--installed", &id])));
    }
    assert_snapshot!(refusals.join("\n"));
    machine.json(&["plugin", "pack", "--installed", &id(7), "-o", "mine.mwplugin"]);
}

#[test]
fn the_organizations_permissions_apply() {
    let machine = machine!();
    let forbid = |key: &str| {
        machine.deploy("base", configuration(9, "Base", &format!("S['DataApp.{key}'] = false")));
    };
    forbid("AllowUserToImportConfigurationPlugins");
    assert!(refusal(install(&machine, &configuration(1, "Mine", ""))).contains("Configuration"));
    assert_eq!(install(&machine, &assistant(2, "")).code, 0);
    forbid("AllowUserToImportPlugins");
    assert_snapshot!(install(&machine, &assistant(2, "")));
    forbid("AllowUserToSharePlugins");
    assert!(refusal(machine.run(&["plugin", "pack", "--installed", "Helper"])).contains("Share"));
}

#[test]
fn no_other_plugin_is_lost_with_the_one_that_is_removed_or_replaced() {
    let machine = machine!();
    machine.install("outer", assistant(1, ""));
    machine.install("outer/inner", assistant(2, ""));
    assert!(refusal(machine.run(&["plugin", "remove", &id(1)])).contains("outer/inner"));
    assert!(refusal(install(&machine, &assistant(1, ""))).contains("outer/inner"));

    let place = format!("home/plugins/assistants/helper-{}", id(3).replace('-', ""));
    machine.write(&format!("{place}/plugin.lua"), assistant(4, ""));
    assert!(refusal(install(&machine, &assistant(3, ""))).ends_with("is in the way"));
}

#[cfg(unix)]
#[test]
fn nothing_is_written_or_deleted_through_a_link() {
    let machine = machine!();
    let link = |to, at| std::os::unix::fs::symlink(machine.path(to), machine.path(at)).unwrap();
    machine.deploy("base", configuration(9, "Base", ""));
    link("home/plugins/.config", "home/plugins/configurations");
    assert!(refusal(install(&machine, &configuration(1, "Mine", ""))).contains("user's own"));

    machine.write("work/plugin.lua", assistant(2, ""));
    link("work", "home/plugins/linked");
    machine.json(&["plugin", "remove", "Helper"]);
    assert!(machine.path("work/plugin.lua").exists());
}

#[test]
fn a_disabled_plugin_stays_so_through_an_update_but_not_past_its_removal() {
    let machine = machine!();
    install(&machine, &assistant(1, ""));
    assert_snapshot!(machine.run(&["plugin", "disable", "Helper"]));
    install(&machine, &assistant(1, "-- newer"));
    assert_eq!(helper(&machine), "disabled, not approved");
    assert_eq!(machine.json(&["plugin", "enable", "Helper"])["state"], "active");

    machine.json(&["plugin", "disable", "Helper"]);
    machine.json(&["plugin", "remove", "Helper"]);
    install(&machine, &assistant(1, ""));
    assert_eq!(helper(&machine), "active, not approved");
}

#[test]
fn a_configuration_cannot_be_disabled_even_by_editing_the_state() {
    let machine = machine!();
    machine.install("mine", configuration(1, "Mine", CHAT));
    assert_snapshot!(machine.run(&["plugin", "disable", "Mine"]));
    let mut state: serde_json::Value =
        serde_json::from_str(&machine.read("home/settings.json")).unwrap();
    state["user"]["disabled_plugins"] = serde_json::json!([id(1)]);
    machine.write("home/settings.json", state.to_string());
    assert_eq!(machine.json(&["plugin", "list"])[0]["state"], "active");
}

#[test]
fn only_the_organization_approves_and_only_the_code_that_it_saw() {
    let machine = machine!();
    machine.install("helper", assistant(1, ""));
    let snippet = machine.run(&["plugin", "hash", "home/plugins/helper", "--snippet"]).stdout;
    assert_snapshot!(snippet);
    machine.install("mine", configuration(2, "Mine", &snippet));
    assert_eq!(helper(&machine), "active, not approved");
    machine.deploy("base", configuration(3, "Base", &snippet));
    assert_eq!(helper(&machine), "active, approved");
    machine.write("home/plugins/helper/more.lua", "");
    assert_eq!(helper(&machine), "active, not approved");
}

#[test]
fn an_approval_can_keep_a_plugin_enabled() {
    let machine = machine!();
    machine.install("helper", assistant(1, ""));
    machine.json(&["plugin", "disable", "Helper"]);
    let hash = machine.json(&["plugin", "hash", "home/plugins/helper"])["hash"].to_string();
    let approve = |fields: &str| {
        let hash = hash.to_lowercase();
        let body = format!("S['{APPROVALS}'] = {{ {{ PluginHash = {hash}, {fields} }} }}");
        machine.deploy("base", configuration(2, "Base", &body));
    };
    approve("Activate = true");
    assert_eq!(helper(&machine), "active, approved and required");
    assert!(refusal(machine.run(&["plugin", "disable", "Helper"])).contains("required"));
    approve("Activate = true, AllowUserOverride = true");
    assert_eq!(helper(&machine), "disabled, approved");
}
