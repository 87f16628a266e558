//! `mcp`, as a client sees it.

use std::time::Duration;

use moonkeep_tests::{Machine, McpClient, configuration, machine};
use serde_json::json;

use crate::tools::{ONE, tool_plugin};

const CHANGED: &str = "tools/list_changed";

fn serving(tools: &[(&str, &str)]) -> Machine {
    let machine = machine!();
    machine.deploy("tools", tool_plugin(1, "Tools", "'shell'", tools));
    machine
}

pub(crate) fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let pause = || std::thread::sleep(Duration::from_millis(10));
    (0..3000).find_map(|_| look().or_else(|| (pause(), None).1)).expect("it happens in the end")
}

#[test]
fn the_organization_switches_a_tool_off_while_the_server_runs() {
    let machine = serving(&[("a", ONE), ("b", ONE)]);
    let mut client = McpClient::connect(&machine, &[]);
    assert_eq!(client.text("a"), "1");

    machine
        .deploy("policy", configuration(9, "Policy", "S['DataTools.DisabledToolIds'] = { 'a' }"));
    client.hear(CHANGED);
    assert_eq!(client.tools(), ["b"]);
    insta::assert_snapshot!(client.call("a", json!({})), @r#"{"content":[{"type":"text","text":"the organization has switched the tool off; ask your administrator to allow it"}],"isError":true}"#);
    assert!(machine.read("home/tool-audit/current.jsonl").contains("TOOL_SWITCHED_OFF"));
    insta::assert_snapshot!(client.call("c", json!({})), @r#"{"code":-32602,"message":"there is no tool `c`; did you mean `a`?"}"#);
}

#[test]
fn a_client_of_the_later_protocol_subscribes_to_changes() {
    let machine = serving(&[("a", ONE)]);
    let mut client = McpClient::start(&machine, &[]);
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": { "name": "test", "version": "1" },
    });
    client.send(
        "subscriptions/listen",
        json!({ "_meta": meta, "notifications": { "toolsListChanged": true } }),
    );
    client.hear("subscriptions/acknowledged");
    machine.json(&["tool", "off", "a"]);
    client.hear(CHANGED);
    assert_eq!(client.request("tools/list", json!({ "_meta": meta }))["tools"], json!([]));
}

#[test]
fn eight_processes_change_the_home_beside_the_server() {
    let names = ["a", "b", "c", "d", "e", "f", "g", "h"];
    let tool = format!("Settings = {{ x = {{}} }}, {ONE}");
    let machine = serving(&names.map(|name| (name, tool.as_str())));
    let mut client = McpClient::connect(&machine, &[]);
    std::thread::scope(|scope| {
        for name in names {
            let machine = &machine;
            scope.spawn(move || {
                machine.json(&["tool", "set", &format!("{name}.x"), name]);
                machine.json(&["tool", "off", name]);
            });
        }
    });
    assert_eq!(client.tools(), [""; 0]);
    let tools = machine.json(&["tool", "list"]);
    assert_eq!(Vec::from_iter((0..8).map(|at| &tools[at]["settings"][0]["value"])), names);
}

#[test]
fn stdout_carries_only_the_protocol() {
    let machine = machine!();
    let command = if cfg!(windows) { "echo hi" } else { "echo hi; cat" };
    let noisy = &*format!(
        "Run = function(ctx) print('called') return ctx.shell.exec('{command}').stdout end"
    );
    machine.deploy(
        "tools",
        tool_plugin(1, "Tools", "'shell', 'shell:unconfined'", &[("noisy", noisy)])
            + "print('loaded')",
    );
    let mut client = McpClient::connect(&machine, &["--verbose"]);
    assert_eq!(client.text("noisy"), "hi");
    assert_eq!(client.request("ping", json!({})), json!({}));
    assert!(client.close().success());
    let log = machine.read("mcp.log");
    assert!(log.contains("loaded") && log.contains("noisy: called"), "{log}");
}

#[test]
fn the_text_always_carries_the_data() {
    let machine = serving(&[
        ("object", "Run = function() return { n = 1 } end"),
        ("list", "Run = function() return { 1, 2 } end"),
        ("long", "Run = function() return string.rep('→', 1000000) end"),
    ]);
    let mut client = McpClient::connect(&machine, &[]);
    insta::assert_snapshot!(client.call("object", json!({})), @r#"{"content":[{"type":"text","text":"{\"n\":1}"}],"structuredContent":{"n":1},"isError":false}"#);
    insta::assert_snapshot!(client.call("list", json!({})), @r#"{"content":[{"type":"text","text":"[1,2]"}],"isError":false}"#);
    assert!(
        client.text("long") == "→".repeat(100_000) + "\n[cut after 100000 of 1000000 characters]"
    );
}

#[test]
fn an_artifact_is_a_resource() {
    let machine =
        serving(&[("draw", r"Run = function(ctx) ctx.fs.saveArtifact('a b#.png', '\xff\0') end")]);
    let mut client = McpClient::connect(&machine, &[]);
    let link = client.call("draw", json!({}))["content"][1].clone();
    client.hear("resources/list_changed");
    assert_eq!(client.request("resources/list", json!({}))["resources"][0]["uri"], link["uri"]);
    insta::assert_snapshot!(client.request("resources/read", json!({ "uri": link["uri"] })), @r#"{"contents":[{"uri":"artifact://00000000-0000-4000-8000-000000000001/a%20b%23.png","mimeType":"image/png","blob":"/wA="}]}"#);
    assert_eq!(
        client.request("resources/read", json!({ "uri": "artifact://x/y" }))["code"],
        -32002
    );
}

#[test]
fn a_runaway_tool_fails_alone() {
    let machine = serving(&[
        ("spin", "Run = function() while true do end end"),
        ("hog", "Run = function() local text = 'x' while true do text = text .. text end end"),
        (
            "recurse",
            "Run = function() local function f() return (('x'):gsub('x', f)) end return f() end",
        ),
        ("one", ONE),
    ]);
    let mut client = McpClient::connect(&machine, &["--time-limit", "1000"]);
    for tool in ["spin", "hog", "recurse"] {
        assert_eq!(client.call(tool, json!({}))["isError"], true);
        assert_eq!(client.text("one"), "1");
    }
}

#[test]
fn a_tried_folder_reloads_on_save() {
    let machine = machine!();
    machine.write("mine/plugin.lua", tool_plugin(1, "Mine", "", &[("a", ONE)]));
    let mut client = McpClient::connect(&machine, &["--plugin", "mine"]);
    machine.write("mine/plugin.lua", "TOOLS = {");
    client.hear(CHANGED);
    assert!(machine.read("mcp.log").contains("plugin.lua:1"), "{}", machine.read("mcp.log"));
    machine.write("mine/plugin.lua", tool_plugin(1, "Mine", "", &[("b", ONE)]));
    client.hear(CHANGED);
    assert_eq!(client.tools(), ["b"]);
}

#[test]
fn the_printed_configuration_works_from_any_folder() {
    let machine = machine!();
    machine.write("mine/plugin.lua", tool_plugin(1, "Mine", "", &[("a", ONE)]));
    let mut command = machine.command(&["mcp", "--plugin", "mine", "--print-config"]);
    let printed: serde_json::Value =
        serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
    let arguments: Vec<String> =
        serde_json::from_value(printed["mcpServers"]["moonkeep"]["args"].clone()).unwrap();
    let arguments: Vec<&str> = arguments[1..].iter().map(String::as_str).collect();
    assert_eq!(McpClient::connect(&machine!(), &arguments).tools(), ["a"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_call_holds_up_no_other_and_its_program_ends_with_it() {
    let machine = serving(&[
        ("wait", "Run = function(ctx) ctx.shell.exec('echo $$ > pid; exec sleep 600', 600000) end"),
        ("pid", "Run = function(ctx) return ctx.fs.exists('pid') and ctx.fs.readFile('pid') end"),
        ("forget", "Run = function(ctx) ctx.fs.deleteFile('pid') end"),
    ]);
    for ending in ["cancellation", "end of input", "signal"] {
        let mut client = McpClient::connect(&machine, &[]);
        client.text("forget");
        let request = client.send("tools/call", json!({ "name": "wait" }));
        let program: u32 = eventually(|| client.text("pid").trim().parse().ok());
        let is_running = || std::path::Path::new(&format!("/proc/{program}")).exists();
        assert!(is_running());
        match ending {
            "cancellation" => {
                client.notify("notifications/cancelled", json!({ "requestId": request }))
            }
            "signal" => {
                let kill = format!("kill {}", client.process());
                assert!(
                    std::process::Command::new("sh")
                        .args(["-c", &kill])
                        .status()
                        .unwrap()
                        .success()
                );
            }
            _ => assert!(client.close().success()),
        }
        eventually(|| (!is_running()).then_some(()));
    }
}
