//! The official MCP clients and the official conformance suite, against `mcp`.

use std::path::Path;
use std::process::Command;

use moonkeep_tests::{Machine, assistant, configuration, machine, repository};

use crate::programs::{node_project, succeed};

/// Runs `client`, which gets the server's command line as its arguments.
fn drive(machine: &Machine, client: &mut Command, arguments: &[&str]) -> String {
    let server = machine.command(&[&["mcp"], arguments].concat());
    client.arg(server.get_program()).args(server.get_args()).current_dir(machine.path(""));
    succeed(client.env_clear().envs(server.get_envs().filter_map(|(name, it)| Some((name, it?)))))
}

/// A home with the tools and prompts that the conformance suite asks for by name.
fn conformance_home() -> Machine {
    let mut machine = machine!();
    machine.set_variable("PATH", &std::env::var("PATH").unwrap());
    machine.copy_in("tests/mcp-sdk/conformance.lua", "home/plugins/tools/plugin.lua");
    let inputs = "DESCRIPTION, ASSISTANT.Description = 'A test', 'A test'
        for at, name in ipairs({ 'arg1', 'arg2' }) do
            ASSISTANT.UI.Children[at] = { Type = 'TEXT_AREA', Props = { Name = name, Label = name } }
        end";
    machine.deploy("simple", assistant(1, "Test simple prompt", inputs));
    machine.deploy("arguments", assistant(2, "Test prompt with arguments", inputs));
    let no_audit = "S['DataAssistantPluginAudit.RequireAuditBeforeActivation'] = false";
    machine.deploy("base", configuration(3, "Base", no_audit));
    machine
}

#[test]
fn the_python_client_speaks_the_old_protocol_and_the_new() {
    let (sdk, scratch) =
        (repository().join("tests/mcp-sdk"), Path::new(env!("CARGO_TARGET_TMPDIR")));
    let python = scratch.join("mcp-python/bin/python");
    if !python.exists() {
        succeed(Command::new("python3").args(["-m", "venv"]).arg(scratch.join("mcp-python")));
    }
    succeed(
        Command::new(&python)
            .args(["-m", "pip", "install", "-r"])
            .arg(sdk.join("requirements.txt")),
    );
    let revisions =
        drive(&conformance_home(), Command::new(python).arg(sdk.join("client.py")), &[]);
    assert_eq!(revisions, "2025-11-25\n2026-07-28\n");
}

#[test]
fn the_conformance_suite_passes() {
    let script = node_project("mcp-sdk").join("conformance.mjs");
    let verdicts = drive(&conformance_home(), Command::new("node").arg(script), &[]);
    assert_eq!(verdicts.matches(", 0 failed, 0 warnings").count(), 17, "{verdicts}");
}

#[test]
fn the_typescript_client_lists_calls_cancels_reads_and_hears() {
    let mut machine = machine!();
    machine.set_variable("PATH", &std::env::var("PATH").unwrap());
    machine.copy_in("fixtures/acme/plugins", "home/plugins");
    machine.json(&["plugin", "grant", "Python", "shell"]);
    let script = node_project("mcp-sdk").join("client.mjs");
    let steps = drive(&machine, Command::new("node").arg(script), &["--provider", "Acme Chat"]);
    assert_eq!(
        steps,
        "listed\ncalled\nread an artifact\nlisted and got a prompt\ncancelled\nsaw the list change\n"
    );
}
