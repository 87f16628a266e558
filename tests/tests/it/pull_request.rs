//! A repository with a base and departments, as its CI sees it.

use moonkeep_tests::{Machine, assistant, configuration, id, machine};

fn profile(number: u32, name: &str) -> String {
    let fields =
        format!(r#"Id = "{}", Name = {name:?}, NeedToKnow = "", Actions = """#, id(number));
    format!("CONFIG.PROFILES = {{ {{ {fields} }} }}\n")
}

fn preselects(number: u32) -> String {
    format!("S[\"DataApp.PreselectedProfile\"] = \"{}\"\n", id(number))
}

/// Writes a base, and the departments `legal` and `sales`, below `root`.
fn write_fleet(machine: &Machine, root: &str, [base, legal, sales]: [&str; 3]) {
    machine.write(&format!("{root}base/plugin.lua"), configuration(1, "Base", base));
    for (number, name, body) in [(2, "legal", legal), (3, "sales", sales)] {
        let source = configuration(number, name, &format!("PRIORITY = 100\n{body}"));
        machine.write(&format!("{root}departments/{name}/plugin.lua"), source);
    }
}

fn fleet(bodies: [&str; 3]) -> Machine {
    let machine = machine!();
    write_fleet(&machine, "", bodies);
    machine
}

const EACH: &[&str] =
    &["check", "base", "--each", "departments/legal", "departments/sales", "--strict"];

#[test]
fn departments_never_conflict() {
    let machine =
        fleet(["", r#"S["DataApp.StartPage"] = "CHAT""#, r#"S["DataApp.StartPage"] = "HOME""#]);
    insta::assert_snapshot!(machine.run(EACH), @r"
    exit 0
    Checked 3 plugins for target latest: 0 errors, 0 warnings.
    ");
    assert_eq!(machine.run(&["check", "base", "departments", "--strict"]).code, 1);
    // The departments lie below this base path, and still do not meet.
    assert_eq!(machine.run(&[&["check", "."], &EACH[2..]].concat()).code, 0);
}

#[test]
fn a_reference_into_another_department_dangles() {
    let machine = fleet(["", &profile(7, "Counsel"), &preselects(7)]);
    insta::assert_snapshot!(machine.run(EACH), @r#"
    exit 1
    warning[dangling-reference]: `CONFIG.SETTINGS["DataApp.PreselectedProfile"]` refers to 00000000-0000-4000-8000-000000000007, which is not in PROFILES
     --> departments/sales/plugin.lua:4:35
      |
    4 | S["DataApp.PreselectedProfile"] = "00000000-0000-4000-8000-000000000007"
      |                                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
      |
      = help: correct the ID, or add that object; until then it has no effect

    Checked 3 plugins for target latest: 0 errors, 1 warning.
    "#);
    assert_eq!(machine.run(&["check", "base", "departments", "--strict"]).code, 0);
    assert_eq!(fleet([&profile(7, "Staff"), "", &preselects(7)]).run(EACH).code, 0);
}

#[test]
fn the_base_is_reported_once_with_the_departments_that_it_fails_beside() {
    let base = preselects(7) + r#"S["DataApp.StartPgae"] = "CHAT""#;
    let check =
        fleet([&base, &profile(7, "Counsel"), ""]).run(&[EACH, &["--json"]].concat()).json();
    let names: Vec<_> = check["plugins"].as_array().unwrap().iter().map(|it| &it["name"]).collect();
    assert_eq!(names, ["Base", "legal", "sales"]);
    let findings = check["findings"].as_array().unwrap().iter();
    let findings: Vec<_> = findings.map(|it| format!("{} {}", it["code"], it["notes"])).collect();
    insta::assert_snapshot!(findings.join("\n"), @r#"
    "dangling-reference" ["this is so only beside `departments/sales`"]
    "unknown-key" []
    "#);
}

#[test]
fn a_department_without_a_plugin_is_an_error() {
    let run = fleet(["", "", ""]).run(&[
        "check",
        "base",
        "--each",
        "departments/legal",
        "departments/hr",
    ]);
    assert_eq!(run.code, 1);
    assert!(run.stdout.contains("`departments/hr` does not exist"), "{run}");
}

#[test]
fn a_department_outside_both_sides_is_the_same_on_both() {
    let machine = machine!();
    machine.write("v1/plugin.lua", configuration(1, "Base", ""));
    machine.write("v2/plugin.lua", configuration(1, "Base", "S['DataApp.ShowVision'] = false"));
    machine.write("legal/plugin.lua", configuration(2, "Legal", "S['DataApp.StartPage'] = 'CHAT'"));
    let run = machine.run(&["plan", "--from", "v1", "--to", "v2", "--each", "legal"]);
    let shown = ["ShowVision", "StartPage"].map(|it| run.stdout.contains(it));
    assert_eq!((run.code, shown), (0, [true, false]), "{run}");
}

#[test]
fn a_line_in_the_wrong_place_is_told_where_it_belongs() {
    let machine = machine!();
    for (line, help) in [
        ("CONFIG['DataApp.StartPage'] = 'CHAT'", "move it into `CONFIG.SETTINGS`"),
        ("CONFIG.PRIORITY = 1", "write it without `CONFIG`"),
        ("CONFIG.PROFILES[#CONFIG.PROFILES + 1] = {}", "set 'PROFILES' to `{}` before"),
    ] {
        machine.write("a/plugin.lua", configuration(1, "A", line));
        let run = machine.run(&["check", "a"]).to_string();
        assert!(run.contains(help), "{run}");
    }
}

#[test]
fn an_archive_is_linted_like_its_folder() {
    let machine = fleet(["", "", ""]);
    machine.write("base/helper/plugin.lua", assistant(4, "Helper", ""));
    let hash = machine.json(&["plugin", "hash", "base/helper"])["hash"].clone();
    let misnamed = format!("{}.zip", id(9));
    machine.json(&["plugin", "pack", "base", "--output", &misnamed]);
    let findings = machine.json(&["check", &misnamed])["findings"].clone();
    let codes: Vec<_> = findings.as_array().unwrap().iter().map(|it| &it["code"]).collect();
    assert_eq!(codes, ["misplaced-configuration", "unapproved-assistant"]);
    assert!(findings[1]["help"].as_str().unwrap().contains(hash.as_str().unwrap()));
}

#[test]
fn an_annotation_is_one_line_whatever_the_plugin_says() {
    let machine = machine!();
    let body = r#"S["DataApp.StartPage"] = "100%0A"
S["a\n::add-mask::b"] = 1"#;
    machine.write("a,b/plugin.lua", configuration(1, "Base", body));
    machine.write("c/plugin.lua", "error('first\\r\\n::stop-commands::x ##[error]y')");
    machine.write("d/plugin.lua", assistant(2, "Helper", ""));
    let run = machine.run(&["check", "./a,b", "c", "--format", "github"]);
    insta::assert_snapshot!(run);
    assert!(run.stdout.lines().rev().skip(1).all(|line| line.contains(" title=")), "{run}");
    let run = machine.run(&["check", "d", "--format", "github"]);
    assert!(
        run.stdout.starts_with("::notice title=unapproved-assistant,file=d/plugin.lua"),
        "{run}"
    );
}

const PLAN: &[&str] = &["plan", "--from", "before/base", "--to", "base", "--format", "markdown"];

fn change(before: &str, after: &str) -> Machine {
    let machine = fleet([after, "", ""]);
    write_fleet(&machine, "before/", [before, "", ""]);
    machine
}

#[test]
fn a_comment_keeps_a_plugins_text_in_code_and_holds_no_secret() {
    let provider = |key: &str| {
        format!(
            r#"CONFIG.LLM_PROVIDERS = {{ {{ Id = ID, InstanceName = "Chat", UsedLLMProvider = "OPEN_AI",
  Host = "NONE", Hostname = "", Model = {{ Id = "m", DisplayName = "M" }}, APIKey = "{key}" }} }}
"#
        )
    };
    let before = provider("ENC:v1:AAAAAAAAAAAAAAAAAAAAAH6ypy3yNiPEqmkC6PrNUW8=")
        + r#"S["DataApp.EnabledPreviewFeatures"] = { "PRE_RAG_2024" }"#;
    let after = provider("ENC:v1:BBBBBBBBBBBBBBBBBBBBBH6ypy3yNiPEqmkC6PrNUW8=")
        + &profile(7, "\n````\n# @everyone <img src=x> [a](b)")
        + r#"local token = "sk-plain" S["DataApp.StartPage"] = "CHATT""#;
    let mut machine = change(&before, &after);
    machine.set_variable("CLICOLOR_FORCE", "1");
    let run = machine.run(PLAN);
    for secret in ["AAAA", "BBBB", "sk-plain", "\u{1b}"] {
        assert!(!run.stdout.contains(secret), "{run}");
    }
    insta::assert_snapshot!(run);
    assert!(!machine.path("home").exists());
}

#[test]
fn a_comment_without_changes_is_short_and_a_long_one_fits() {
    insta::assert_snapshot!(change("", "").run(PLAN), @r"
    exit 0
    ### Plan from ` before/base ` to ` base `

    **No changes.** 0 errors, 0 warnings for target latest.
    ");
    let many = r#"CONFIG.PROFILES = {}
for n = 1, 300 do
  CONFIG.PROFILES[n] = { Id = ("%032d"):format(n), Name = ("ü"):rep(900), NeedToKnow = "", Actions = "" }
  S["Unknown" .. ("x"):rep(200) .. n] = 1
end"#;
    let comment = change("", many).run(PLAN).stdout;
    assert!(comment.chars().count() < 65_536);
    assert!(comment.contains("**300 to add") && comment.matches("more lines").count() == 2);
}

#[test]
fn a_plan_tells_of_texts_that_users_must_accept_again() {
    let terms = |text: &str, button: &str| {
        format!(
            r#"CONFIG.MANDATORY_INFOS = {{ {{ Id = ID, Title = "Rules", Version = "1",
  Markdown = "{text}", AcceptButtonText = "{button}", RejectButtonText = "No" }} }}"#
        )
    };
    let old = terms("Be careful.", "Yes");
    let plan = |after: &str| change(&old, after).run(&PLAN[..5]).stdout;
    let edits =
        [terms("Be very careful.", "Yes"), terms("Be careful.", "OK"), String::new(), old.clone()];
    insta::assert_snapshot!(edits.map(|it| plan(&it)).join("---\n"), @r#"
    note[live-content]: MANDATORY_INFOS 00000000-0000-4000-8000-000000000001 of "Base" changes
     |
     = note: Markdown: - Be careful.
     = note: Markdown: + Be very careful.
     = note: every user is asked to accept it again

    Plan: 1 text to change. 0 errors, 0 warnings for target latest.
    ---
    note[live-content]: MANDATORY_INFOS 00000000-0000-4000-8000-000000000001 of "Base" changes
     |
     = note: AcceptButtonText: - Yes
     = note: AcceptButtonText: + OK

    Plan: 1 text to change. 0 errors, 0 warnings for target latest.
    ---
    note[live-content]: MANDATORY_INFOS 00000000-0000-4000-8000-000000000001 of "Base" is no longer shown

    Plan: 1 text to change. 0 errors, 0 warnings for target latest.
    ---
    No changes. 0 errors, 0 warnings for target latest.
    "#);
}

/// The recipe of docs/ci.md.
#[cfg(unix)]
mod recipe {
    use std::os::unix::fs::PermissionsExt;
    use std::process::Output;

    use super::*;

    /// The script of each step, and the workflow's target.
    fn workflow() -> (Vec<String>, &'static str) {
        let page = include_str!("../../../docs/ci.md");
        let yaml = page.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
        let script = |rest: &str| {
            let lines = rest.lines().take_while(|line| line.starts_with("          "));
            lines.collect::<Vec<_>>().join("\n")
        };
        let target =
            yaml.lines().find_map(|it| it.trim().strip_prefix("MOONKEEP_TARGET: ")).unwrap();
        (yaml.split("run: |\n").skip(1).map(script).collect(), target)
    }

    /// Runs the steps as GitHub does, with a `gh` that keeps the comment in `posted.md`.
    fn run(machine: &Machine) -> Vec<Output> {
        machine.write("bin/gh", "#!/bin/sh\nfor last; do :; done\ncp \"$last\" posted.md\n");
        std::fs::set_permissions(machine.path("bin/gh"), PermissionsExt::from_mode(0o755)).unwrap();
        let (scripts, target) = workflow();
        let step = |script: &String| {
            let variables = [("MOONKEEP_TARGET", target), ("PULL_REQUEST", "1")];
            machine.bash(script).envs(variables).output().unwrap()
        };
        scripts.iter().map(step).collect()
    }

    fn codes(steps: &[Output]) -> Vec<i32> {
        steps.iter().map(|step| step.status.code().unwrap()).collect()
    }

    #[test]
    fn a_sound_change_passes_and_gets_a_plan_for_each_department() {
        let machine = fleet([r#"S["DataApp.StartPage"] = "CHAT""#, "", &profile(7, "Seller")]);
        write_fleet(&machine, "before/", ["", r#"S["DataApp.ShowVision"] = false"#, ""]);
        let rename = |from, to| std::fs::rename(machine.path(from), machine.path(to)).unwrap();
        rename("departments/sales", "departments/field sales");
        let steps = run(&machine);
        assert_eq!(codes(&steps), [0, 0], "{steps:?}");
        insta::assert_snapshot!(machine.read("posted.md"));
    }

    #[test]
    fn a_key_that_the_fleet_does_not_know_fails_and_is_still_planned() {
        let machine = change("", r#"S["DataTools.EnableTools"] = false"#);
        let steps = run(&machine);
        assert_eq!(codes(&steps), [1, 0], "{steps:?}");
        let annotation = b"::error title=not-in-release,file=base/plugin.lua,line=3,";
        assert!(steps[0].stdout.starts_with(annotation), "{steps:?}");
        assert!(machine.read("posted.md").contains("AI Studio ignores this key"));
    }
}
