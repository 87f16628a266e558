//! `moonkeep_cli::run` with a catalog that has nothing but one setting.

use moonkeep_tests::Machine;

fn team_notes() -> Machine {
    Machine::new(env!("CARGO_BIN_EXE_team-notes-under-test"))
}

#[test]
fn the_help_has_the_apps_name_and_only_commands_that_it_has_a_use_for() {
    let machine = team_notes();
    insta::assert_snapshot!(machine.commands().join(", "), @"check, plan, apply, status, watch, report, fleet, ui, backup, restore, explain, get, set, reset, plugin new, plugin list, plugin install, plugin remove, plugin enable, plugin disable, plugin pack, plugin hash, contract schema, contract lua, contract markdown, completions");
    for (command, help) in machine.help_pages() {
        assert!(help.contains(&format!("\n  team-notes {command}")), "{help}");
        assert!(!help.to_lowercase().contains("moonkeep"), "{help}");
    }
}

#[test]
fn the_app_has_a_home_and_variables_of_its_own() {
    let mut machine = team_notes();
    machine.set_variable("TEAM_NOTES_HOME", "notes");
    machine.json(&["set", "Editor.Width", "100"]);
    assert_eq!(machine.get("Editor.Width"), "100 user");
    assert!(machine.path("notes/settings.json").exists());
    assert!(!machine.path("home").exists(), "that is MOONKEEP_HOME");
}

#[cfg(target_os = "linux")]
#[test]
fn its_default_home_is_named_after_it() {
    let machine = team_notes();
    assert_eq!(machine.json(&["status"])["home"], "user/.local/share/team-notes");
}

#[test]
fn a_command_that_it_has_no_use_for_fails_without_a_panic() {
    let mut machine = team_notes();
    machine.set_variable("TEAM_NOTES_HOME", "notes");
    machine.set_variable("TEAM_NOTES_SECRETS", "file");
    let lines = ["sync", "object list X", "secret encrypt", "tool list", "mcp", "knowledge list"];
    let runs = lines.map(|line| machine.run(&line.split(' ').collect::<Vec<_>>()).to_string());
    insta::assert_snapshot!(runs.concat(), @r"
    exit 1
    --- stderr
    error: this app has no configuration servers
    help: bind `DeploymentNames` as a role of the catalog
    exit 1
    --- stderr
    error: there is no table `X`
    help: `team-notes object list --help` names them all
    exit 1
    --- stderr
    error: this machine does not have the organization's secret
    help: bind `DeploymentNames` as a role of the catalog
    exit 1
    --- stderr
    error: Team Notes has no tool plugins
    exit 1
    --- stderr
    error: Team Notes has no tool plugins
    exit 1
    --- stderr
    error: Team Notes has no knowledge base
    ");
}

#[cfg(unix)]
#[test]
fn bash_completes_its_name_commands_and_keys() {
    let machine = team_notes();
    assert_eq!(crate::help::complete(&machine, "team-notes s"), "status set");
    assert_eq!(crate::help::complete(&machine, "team-notes plugin re"), "remove");
    assert_eq!(crate::help::complete(&machine, "team-notes set Ed"), "Editor.Width");
}
