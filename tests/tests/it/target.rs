//! Judging for a release of AI Studio.

use moonkeep_tests::{Machine, configuration, machine};

const FORMER: &str = r#"S["DataAgentDataSourceSelection.PreselectAgentOptions"] = true"#;
const CURRENT: &str = r#"S["DataDataSourceSelection.PreselectOptions"] = true"#;

fn with(body: &str) -> Machine {
    let machine = machine!();
    machine.write("base/plugin.lua", configuration(1, "Base", body));
    machine
}

#[test]
fn a_newer_key_field_table_or_value_is_an_error_for_the_old_release_only() {
    let machine = with(
        r#"S["DataTools.EnableTools"] = false
S["DataBatchProcessing.OutputMode"] = "INDIVIDUAL_FILES"
S["DataApp.PreselectedProfile"] = ""
CONFIG.CHAT_TEMPLATES = { { Id = ID, Name = "T", SystemPrompt = "", WorkspaceName = "W" } }
CONFIG.MAILBOX_PROVIDERS = { { Id = ID, Name = "Mail", Host = "imap.example.org" } }"#,
    );
    insta::assert_snapshot!(machine.run(&["check", "base", "--target", "26.8.1"]));
    insta::assert_snapshot!(machine.run(&["check", "base", "--strict"]), @r"
    exit 0
    Checked 1 plugin for target latest: 0 errors, 0 warnings.
    ");
}

#[test]
fn each_release_wants_its_own_name_for_a_key() {
    let code =
        |body, target| with(body).run(&["check", "base", "--strict", "--target", target]).code;
    assert_eq!([code(FORMER, "26.8.1"), code(FORMER, "latest")], [0, 1]);
    assert_eq!([code(CURRENT, "26.8.1"), code(CURRENT, "latest")], [1, 0]);
    assert_eq!(with(FORMER).run(&["check", "base"]).code, 0);
}

#[test]
fn the_variable_names_the_target_unless_the_flag_does() {
    let mut machine = with(FORMER);
    machine.set_variable("MOONKEEP_TARGET", "26.8.1");
    assert!(
        machine.run(&["check", "base"]).stdout.contains("for target 26.8.1: 0 errors, 0 warnings")
    );
    assert!(
        machine.run(&["check", "base", "--target", "latest"]).stdout.contains("for target latest")
    );
}

#[test]
fn an_unknown_release_is_wrong_usage() {
    let run = with("").run(&["check", "base", "--target", "26.9.2"]);
    assert_eq!(run.code, 2);
    assert!(run.stderr.contains("26.11.2 or latest"), "{run}");
}

#[test]
fn a_plan_leaves_out_what_the_release_would_ignore() {
    let machine = with(CURRENT);
    machine.write("old/plugin.lua", configuration(1, "Base", ""));
    for plan in [&["plan", "--from", "old", "--to", "base"][..], &["plan", "--with", "base"]] {
        assert_eq!(
            machine.json(plan)["changes"][0]["key"],
            "DataDataSourceSelection.PreselectOptions"
        );
        let run = machine.run(&[plan, &["--target", "26.8.1"]].concat());
        assert_eq!(run.code, 1);
        assert!(
            run.stdout.ends_with("No changes. 1 error, 0 warnings for target 26.8.1.\n"),
            "{run}"
        );
    }
}
