//! `assistant`, and assistants as the prompts of `mcp`.

use moonkeep_tests::{Machine, McpClient, assistant, configuration, machine};
use serde_json::json;

fn acme() -> Machine {
    let machine = machine!();
    machine.copy_in("fixtures/acme", "home");
    machine
}

#[test]
fn run_takes_its_steps_in_order_and_prints_what_the_model_would_get() {
    let machine = acme();
    insta::assert_snapshot!(machine.run(&["assistant", "list"]));
    let run = |steps: &[&str]| machine.run(&[&["assistant", "run", "Minutes"], steps].concat());
    insta::assert_snapshot!(run(&[
        "--click",
        "example",
        "--set",
        "language=German",
        "--profile",
        "Acme employee"
    ]));
    let notes =
        |steps: &[&str]| run(&[steps, &["--json"]].concat()).json()["values"]["notes"].take();
    assert_eq!(notes(&["--click", "example", "--set", "notes=a=b"]), "a=b");
    assert_ne!(notes(&["--set", "notes=a=b", "--click", "example"]), "a=b");
    insta::assert_snapshot!(run(&["--set", "langauge=German"]));
}

#[test]
fn a_failing_callback_fails_the_run_with_its_line() {
    let machine = machine!();
    let body = "ASSISTANT.BuildPrompt = function(input) return input.txet.Value end";
    machine.write("a/plugin.lua", assistant(1, "A", body));
    insta::assert_snapshot!(machine.run(&["assistant", "run", "a", "--set", "text=\u{1b}[2J"]));
    assert_eq!(machine.run(&["check", "a"]).code, 1);
}

#[test]
fn a_new_assistant_passes_with_all_its_examples() {
    let machine = machine!();
    machine.json(&["plugin", "new", "ASSISTANT", "a"]);
    machine.json(&["check", "a", "--strict"]);
    machine.uncomment("a/plugin.lua");
    machine.json(&["assistant", "run", "a"]);
}

#[test]
fn mcp_offers_an_assistant_only_while_it_is_approved() {
    let machine = machine!();
    let files = "table.insert(ASSISTANT.UI.Children, { Type = 'FILE_ATTACHMENTS', Props = { Name = 'files' } })
        table.insert(ASSISTANT.UI.Children, { Type = 'FILE_CONTENT_READER', Props = { Name = 'file' } })
        ASSISTANT.BuildPrompt = function(input) return input.text.Value .. input.file.Value end";
    machine.install("a", assistant(1, "Say it", files));
    let mut client = McpClient::connect(&machine, &[]);
    assert_eq!(client.request("prompts/list", json!({}))["prompts"], json!([]));

    let hash = machine.json(&["plugin", "hash", "home/plugins/a"])["hash"].take();
    let approval = format!(
        "S['DataAssistantPluginAudit.EnterpriseApprovedPlugins'] = {{ {{ PluginHash = {hash} }} }}"
    );
    machine.deploy("policy", configuration(2, "Policy", &approval));
    client.hear("prompts/list_changed");
    insta::assert_snapshot!(format!("{:#}", client.request("prompts/list", json!({}))));
    let mut get = |arguments| {
        client.request("prompts/get", json!({ "name": "say_it", "arguments": arguments }))
    };
    let prompt = get(json!({ "text": "Read ", "file": "home/settings.json" }));
    assert_eq!(prompt["messages"][1]["content"]["text"], "Read home/settings.json");
    assert_eq!(get(json!({ "files": "home/settings.json" }))["code"], -32602);

    machine.install("a", assistant(1, "Say it", "-- An edit."));
    assert!(get(json!({}))["message"].as_str().unwrap().contains("approval"));
}
