//! Every file that an administrator ships counts in `check` and `plan`.

use moonkeep_ai_studio::plugins::Language;
use moonkeep_tests::{Machine, assistant, configuration, id, machine, plugin};
use serde_json::json;

const SECRET: &str = "MINDWORK_AI_STUDIO_ENTERPRISE_CONFIG_ENCRYPTION_SECRET";
const PLAN: &[&str] = &["plan", "--from", "before", "--to", "after"];

fn sides(bodies: [&str; 2]) -> Machine {
    let machine = machine!();
    for (side, body) in ["before", "after"].into_iter().zip(bodies) {
        machine.write(&format!("{side}/plugin.lua"), configuration(1, "Base", body));
    }
    machine
}

#[test]
fn an_attachment_must_exist_and_its_changes_are_planned() {
    let template = "CONFIG.CHAT_TEMPLATES = { { Id = ID, Name = 'Review', SystemPrompt = '', PredefinedUserPrompt = '',
        AllowProfileUsage = true, FileAttachments = { 'attachments/Guidelines.md' } } }";
    let machine = sides([template; 2]);
    machine.write("before/attachments/Guidelines.md", "Be careful.");
    insta::assert_snapshot!(machine.run(&["check", "after", "--strict"]));
    machine.write("after/attachments/Guidelines.md", "Be careful.");
    assert!(machine.run(PLAN).stdout.starts_with("No changes."));
    machine.write("after/attachments/Guidelines.md", "Be very careful.");
    machine.write("after/helper/plugin.lua", assistant(2, "Helper", ""));
    let plan = machine.run(PLAN).stdout;
    assert!(plan.contains(r#"the file "attachments/Guidelines.md" of "Base" changes"#), "{plan}");
    assert!(plan.contains(r#"plugin "Helper" is new"#) && !plan.contains("No changes"), "{plan}");
}

#[test]
fn a_key_that_was_only_encrypted_again_is_told_from_a_new_one() {
    let mut machine = machine!();
    machine.set_variable(SECRET, machine.json(&["secret", "generate"])["value"].as_str().unwrap());
    let write = |machine: &Machine, side: &str, key: &str| {
        let key =
            machine.run_with_input(&["secret", "encrypt", "--json"], key).json()["value"].take();
        let provider = format!(
            "CONFIG.LLM_PROVIDERS = {{ {{ Id = ID, InstanceName = 'Chat', UsedLLMProvider = 'OPEN_AI', Host = 'NONE',
                Hostname = '', Model = {{ Id = 'm', DisplayName = 'M' }}, APIKey = {key} }} }}"
        );
        machine.write(&format!("{side}/plugin.lua"), configuration(1, "Base", &provider));
    };
    write(&machine, "before", "sk-one");
    for (key, verdict) in [("sk-one", "is the same secret"), ("sk-two", "is another secret")] {
        write(&machine, "after", key);
        let plan = machine.run(PLAN).stdout;
        assert!(plan.contains(verdict) && !plan.contains("sk-"), "{plan}");
    }
    machine.set_variable(SECRET, "");
    assert!(machine.run(PLAN).stdout.contains("may be another secret"));
}

#[test]
fn a_department_that_replaces_a_lock_of_the_base_gets_a_note() {
    let machine = sides([
        "S['DataApp.StartPage'] = 'CHAT' S['DataApp.ShowVision'] = false",
        "ID = ID:sub(1, -2) .. '2' PRIORITY = 1\nS['DataApp.StartPage'] = 'HOME'\nS['DataApp.ShowVision'] = false",
    ]);
    insta::assert_snapshot!(machine.run(&["check", "before", "--each", "after", "--strict"]));
}

#[test]
fn plan_each_covers_departments_that_come_change_and_go() {
    let machine = machine!();
    for (path, number, body) in [
        ("before/base", 1, ""),
        ("base", 1, ""),
        ("before/teams/legal", 2, "S['DataApp.StartPage'] = 'CHAT'"),
        ("teams/legal", 2, "S['DataApp.StartPage'] = 'ASSISTANTS'"),
        ("before/teams/old", 3, "S['DataApp.ShowVision'] = false"),
        ("teams/new", 4, "S['DataApp.ShowVision'] = false"),
    ] {
        machine.write(&format!("{path}/plugin.lua"), configuration(number, "Team", body));
    }
    let line = "plan --from before/base --to base --each before/teams/legal before/teams/old teams/legal teams/new";
    insta::assert_snapshot!(machine.run(&Vec::from_iter(line.split(' '))));
    assert_eq!(machine.run(&Vec::from_iter(line.split(' ').chain(["teams/lgeal"]))).code, 1);
}

#[test]
fn a_language_is_held_against_its_base() {
    let machine = machine!();
    let language = |number, tag: &str, texts: &str| {
        let body =
            format!("IETF_TAG, LANG_NAME = '{tag}', 'Name'\nUI_TEXT_CONTENT = {{ {texts} }}");
        plugin(number, tag, "LANGUAGE", &body)
    };
    let base =
        language(1, "en-US", "['A::T1'] = '{0} of {1}', ['A::T2'] = 'Two', ['A::T3'] = 'Three'");
    machine.write("all/en/plugin.lua", base.replace(&id(1), &Language::BASE.to_string()));
    machine.write(
        "all/de/plugin.lua",
        language(2, "de-DE", "['A::T1'] = '{0} von {2}', ['A::T9'] = 'Neun'"),
    );
    insta::assert_snapshot!(machine.run(&["check", "all"]));
    let findings = machine.json(&["check", "all"])["findings"].take();
    let lists = findings.as_array().unwrap().iter().filter_map(|it| it.get("items"));
    assert_eq!(json!(Vec::from_iter(lists)), json!([["A::T2", "A::T3"], ["A::T9"]]));
}

#[test]
fn a_capital_true_in_the_metadata_is_named() {
    let machine = sides(["IS_MAINTAINED = True"; 2]);
    let check = machine.run(&["check", "after"]);
    assert!(check.stdout.contains("plugin.lua:3:") && check.stdout.contains("`true`"), "{check}");
}

#[test]
fn explain_finds_keys_by_words_and_objects_by_name() {
    let machine = machine!();
    machine.copy_in("fixtures/acme", "home");
    insta::assert_snapshot!(machine.run(&["explain", "add provider"]));
    insta::assert_snapshot!(machine.run(&["explain", "Acme Chat"]));
}

#[test]
fn github_shows_ten_errors_and_the_reader_learns_of_all() {
    let tables = (1..=30).map(|number| format!("CONFIG.PROFILES[{number}] = {number}\n"));
    let machine = sides(["", &format!("CONFIG.PROFILES = {{}}\n{}", tables.collect::<String>())]);
    let output = machine.run(&["check", "after", "--format", "github"]).stdout;
    let shown = output.lines().filter(|it| it.starts_with("::error")).take(10).collect::<String>();
    assert!((1..=30).all(|number| shown.contains(&format!("PROFILES[{number}]"))), "{output}");
}
