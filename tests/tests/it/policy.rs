//! Policy lies over the user's data. Each command is a fresh process, and so a restart.

use moonkeep_tests::{Machine, configuration, id, machine};
use serde_json::json;

const PAGE: &str = "DataApp.StartPage";
const PREVIEWS: &str = "DataApp.EnabledPreviewFeatures";

fn lock(page: &str) -> String {
    format!("S['{PAGE}'] = '{page}'\n")
}

fn offer(page: &str) -> String {
    lock(page) + &format!("S['{PAGE}.AllowUserOverride'] = true\n")
}

fn profile(number: u32, name: &str) -> String {
    let fields = format!("Id = '{}', Name = '{name}', NeedToKnow = '', Actions = ''", id(number));
    format!(
        "CONFIG.PROFILES = CONFIG.PROFILES or {{}} table.insert(CONFIG.PROFILES, {{ {fields} }})\n"
    )
}

fn names(machine: &Machine, table: &str) -> Vec<String> {
    let objects = machine.json(&["object", "list", table]);
    objects.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_users_earlier_choice_returns_when_a_configuration_is_withdrawn() {
    let machine = machine!();
    machine.json(&["set", PAGE, "assistants"]);
    for page in ["CHAT", "HOME"] {
        machine.deploy("base", configuration(1, "Base", &lock(page)));
        assert_eq!(machine.get(PAGE), format!("\"{page}\" lock"));
    }
    insta::assert_snapshot!(machine.run(&["--json", "set", PAGE, "CHAT"]));
    machine.withdraw("base");
    insta::assert_snapshot!(machine.run(&["apply"]));
    assert_eq!(machine.get(PAGE), "\"ASSISTANTS\" user");
    machine.json(&["set", PAGE, "CHAT"]);
}

#[test]
fn a_broken_plugin_stays_in_force_and_a_deleted_one_does_not() {
    let machine = machine!();
    let provider = format!(
        "CONFIG.LLM_PROVIDERS = {{ {{ Id = '{}', InstanceName = 'House', UsedLLMProvider = 'self_hosted', \
         Host = 'vllm', Hostname = 'https://llm.example.org', AdditionalJsonApiParameters = '', \
         Model = {{ Id = 'm', DisplayName = 'M' }} }} }}",
        id(7)
    );
    let good = configuration(1, "Base", &(lock("CHAT") + &provider));
    machine.deploy("base", &good);
    machine.json(&["apply"]);

    machine.deploy("base", good + "CONFIG[");
    insta::assert_snapshot!(machine.run(&["status"]));
    assert_eq!(machine.run(&["apply"]).code, 1);
    assert_eq!(
        (machine.get(PAGE), names(&machine, "LLM_PROVIDERS")),
        ("\"CHAT\" lock".into(), vec!["House".into()])
    );

    machine.withdraw("base");
    assert_eq!(
        (machine.get(PAGE), names(&machine, "LLM_PROVIDERS")),
        ("\"HOME\" default".into(), vec![])
    );
}

#[test]
fn location_and_priority_decide_and_every_addition_counts() {
    let plugin = |number, name, priority: u32, page, preview: &str| {
        let body =
            format!("PRIORITY = {priority} S['{PREVIEWS}'] = {{ {preview} }} {}", lock(page));
        configuration(number, name, &body)
    };
    for [a, b] in [["a", "b"], ["z", "B"]] {
        let machine = machine!();
        machine.install("mine", plugin(3, "Mine", 999, "PLUGINS", ""));
        machine.deploy(b, plugin(2, "B", 100, "CHAT", "'PRE_WRITER_MODE_2024'"));
        machine.deploy(a, plugin(1, "A", 0, "HOME", "'PRE_RAG_2024'"));
        assert_eq!(machine.get(PREVIEWS), r#"["PRE_WRITER_MODE_2024","PRE_RAG_2024"] added"#);
        insta::allow_duplicates! {
            insta::assert_snapshot!(machine.run(&["explain", PAGE]), @r#"
            exit 0
            DataApp.StartPage = "CHAT"  (locked by "B")
            The page that opens at start.

            LAYER                                   VALUE      OUTCOME
            locked by "B" (deployed, priority 100)  "CHAT"     applies
            locked by "A" (deployed, priority 0)    "HOME"     loses: "B" has a higher priority
            locked by "Mine" (local, priority 999)  "PLUGINS"  loses: "B" is in a stronger location
            the app's default                       "HOME"     not needed

            To have it changed, ask it@example.org
            "#);
        }
        machine.withdraw(b);
        assert_eq!(machine.get(PAGE), "\"HOME\" lock");
        assert_eq!(machine.get(PREVIEWS), r#"["PRE_RAG_2024"] added"#);
    }
}

#[test]
fn a_users_choice_outlives_a_new_default_and_explain_says_how_to_end_it() {
    let (chooser, follower) = (machine!(), machine!());
    for machine in [&chooser, &follower] {
        machine.deploy("base", configuration(1, "Base", &offer("CHAT")));
        assert_eq!(machine.get(PAGE), "\"CHAT\" editable_default");
    }
    chooser.json(&["set", PAGE, "PLUGINS"]);
    for machine in [&chooser, &follower] {
        machine.deploy("base", configuration(1, "Base", &offer("HOME")));
    }
    assert_eq!(follower.get(PAGE), "\"HOME\" editable_default");
    insta::assert_snapshot!(chooser.run(&["explain", PAGE]));
    assert_eq!(chooser.json(&["reset", PAGE])["value"], "HOME");
}

#[test]
fn a_plan_shows_values_causes_and_dropped_entries_and_writes_nothing() {
    let machine = machine!();
    let hide = |names: &str| format!("S['DataApp.HiddenAssistants'] = {{ {names} }}\n");
    let old = lock("CHAT")
        + &hide("'ERI_ASSISTANT', 'EMAIL_ASSISTANT'")
        + &profile(7, "Old")
        + &profile(8, "Going");
    machine.deploy("base", configuration(1, "Base", &old));
    machine.deploy("lab", configuration(2, "Lab", "S['DataApp.ShowVision'] = false"));
    machine.json(&["plan"]);
    assert!(!machine.path("home/settings.json").exists() && !machine.path("home/.lock").exists());

    machine.json(&["apply"]);
    let stored = machine.read("home/settings.json");
    let new = hide("'ERI_ASSISTANT'") + &profile(7, "New") + &profile(9, "Coming");
    machine.write("next/plugin.lua", configuration(1, "Base", &new));
    insta::assert_snapshot!(machine.run(&["plan", "--with", "next", "--without", "lab"]));
    assert_eq!(machine.read("home/settings.json"), stored);
}

#[test]
fn a_plugins_object_shadows_the_users_until_it_goes() {
    let machine = machine!();
    let add = ["object", "add", "PROFILES", "Name=Mine", r#"{"NeedToKnow": "", "Actions": "a=b"}"#];
    let own = machine.json(&add);
    assert_eq!(
        (&own["num"], &own["plugin"], &own["fields"]["Actions"]),
        (&json!(1), &json!(null), &json!("a=b"))
    );

    let shouted = own["id"].as_str().unwrap().to_uppercase();
    machine.deploy("base", configuration(1, "Base", &profile(7, "Ours").replace(&id(7), &shouted)));
    assert_eq!(names(&machine, "PROFILES"), ["Ours"]);
    insta::assert_snapshot!(machine.run(&["object", "remove", "profiles", "ours"]), @r#"
    exit 1
    --- stderr
    error: `Ours` is managed by "Base"
    help: to have it changed, ask it@example.org
    "#);

    machine.withdraw("base");
    assert_eq!(machine.json(&["object", "list", "PROFILES"]), json!([own]));
    machine.json(&["object", "edit", "PROFILES", &shouted, "Name=Renamed"]);
    machine.json(&["object", "remove", "PROFILES", "Renamed"]);
    assert_eq!(machine.json(&add)["num"], 2);
}

#[test]
fn terms_are_shown_until_they_are_accepted() {
    let machine = machine!();
    let info = format!(
        "CONFIG.MANDATORY_INFOS = {{ {{ Id = '{}', Title = 'Rules', Version = '1', \
         Markdown = '  # Use\\n\\n  Be kind.', AcceptButtonText = 'Yes', RejectButtonText = 'No' }} }}",
        id(7)
    );
    machine.deploy("base", configuration(1, "Base", &info));
    insta::assert_snapshot!(machine.run(&["info", "list"]), @r#"
    exit 0
    Rules, version 1 (00000000-0000-4000-8000-000000000007)
      from "Base", not accepted
      | # Use
      |
      | Be kind.
    "#);
    machine.json(&["info", "accept", "Rules"]);
    // The SHA-256 of `Version:1\nTitle:Rules\nMarkdown:# Use\n\nBe kind.`, from `sha256sum`.
    assert_eq!(
        machine.json(&["info", "list"])[0]["acceptance"]["hash"],
        "DA3868CB9A489B8D1B06B2CEC5FEF59F14C5DA19397E23688FE1CF7BDEC9C41A"
    );
}
