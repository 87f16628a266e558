//! Tools as real clients, model vendors and Lua libraries need them.

use moonkeep_tests::{Machine, McpClient, machine};
use serde_json::json;

use crate::tools::{ONE, tool_plugin};

fn serve(permissions: &str, tools: &[(&str, &str)]) -> (Machine, McpClient) {
    let mut machine = machine!();
    machine.set_variable("PATH", &std::env::var("PATH").unwrap());
    machine.deploy("tools", tool_plugin(1, "Tools", permissions, tools));
    let client = McpClient::connect(&machine, &[]);
    (machine, client)
}

#[test]
fn every_request_gets_an_answer() {
    let (_machine, mut client) = serve("", &[("a", ONE)]);
    let deep = "[".repeat(200) + &"]".repeat(200);
    for argument in [r#""\ud83d""#, "1e999", &deep, &format!("\"{}\"", "x".repeat(40 << 20))] {
        let params = format!(r#"{{"name":"a","arguments":{{"x":{argument}}}}}"#);
        let answer = client.provoke(&format!(
            r#"{{"jsonrpc":"2.0","id":"x","method":"tools/call","params":{params}}}"#
        ));
        assert_eq!(
            (&answer["id"], &answer["error"]["code"]),
            (&json!("x"), &json!(-32600)),
            "{answer}"
        );
    }
    for (line, code) in [("hello", -32700), ("5", -32600), (r#"{"jsonrpc":"2.0"}"#, -32600)] {
        let answer = client.provoke(line);
        assert_eq!(
            (&answer["id"], &answer["error"]["code"]),
            (&json!(null), &json!(code)),
            "{line}"
        );
    }
    assert_eq!(client.text("a"), "1");
}

#[test]
fn a_schema_is_listed_in_the_form_that_clients_take() {
    let fields = format!(
        "Title = 'Look up', Annotations = {{ ReadOnly = true }}, OutputSchema = {{ required = {{ 'sum' }} }},
        Parameters = {{ additionalProperties = false, properties = {{ any = true, never = false, list = {{ type = 'array' }} }} }}, {ONE}"
    );
    let (_machine, mut client) = serve("'net:example.org'", &[("a", &fields)]);
    insta::assert_snapshot!(format!("{:#}", client.request("tools/list", json!({}))["tools"]));
}

#[test]
fn check_names_who_refuses_a_union_at_the_root() {
    let fields = format!("Parameters = {{ anyOf = {{ {{ required = {{ 'a' }} }} }} }}, {ONE}");
    let machine = machine!();
    machine.write("a/plugin.lua", tool_plugin(1, "Tools", "", &[("a", &fields)]));
    let check = machine.run(&["check", "a", "--strict"]);
    assert!(check.code == 1 && check.stdout.contains("Anthropic's and OpenAI's"), "{check}");
}

#[test]
fn a_result_must_fit_the_output_schema() {
    let fields =
        "OutputSchema = { properties = { rows = { type = 'array' } }, required = { 'rows' } },
        Run = function(_, params) return { rows = params.give and {} or nil } end";
    let (_machine, mut client) = serve("", &[("a", fields)]);
    assert_eq!(
        client.call("a", json!({ "give": true }))["structuredContent"],
        json!({ "rows": [] })
    );
    assert!(client.text("a").starts_with("the result does not fit `OutputSchema`"));
}

#[test]
fn a_secret_in_a_result_is_masked() {
    let fields = "Settings = { key = { Secret = true } },
        Run = function(ctx) return { [ctx.config.key] = { 'Bearer ' .. ctx.config.key } } end";
    let (machine, mut client) = serve("", &[("a", fields)]);
    machine.run_with_input(&["tool", "set", "a.key"], "hunter2");
    assert_eq!(client.text("a"), r#"{"[secret]":["Bearer [secret]"]}"#);
}

#[test]
fn random_numbers_differ_between_calls_and_not_between_loads() {
    let tools = [
        ("call", "Run = function() return math.random(1 << 50) end"),
        (
            "load",
            "Run = (function(number) return function() return number end end)(math.random(1 << 50))",
        ),
    ];
    let (_machine, mut client) = serve("", &tools);
    assert_ne!(client.text("call"), client.text("call"));
    assert_eq!(client.text("load"), client.text("load"));
}

#[test]
fn a_missing_library_leads_to_its_substitute() {
    let tools =
        [("os", "Run = function() os.date() end"), ("io", "Run = function() io.open('a') end")];
    let (_machine, mut client) = serve("", &tools);
    assert!(client.text("os").contains("the sandbox has no `os`; use `ctx.time`"));
    assert!(client.text("io").contains("the sandbox has no `io`; use `ctx.fs`"));
}

#[test]
fn nulls_in_lists_pass_through_a_tool() {
    let fields = "Run = function(ctx, params)
        local decoded = ctx.json.decode(ctx.json.encode(params.list))
        ctx.storage.set('list', decoded)
        local filled = ctx.json.decode('[null,null,3]')
        filled[2], filled[4] = 2, 4
        collectgarbage()
        return { list = ctx.storage.get('list'), filled = filled, is_nil = decoded[2] == nil } end";
    let (_machine, mut client) = serve("", &[("a", fields)]);
    for list in [json!([1.5, null, 2]), json!(["a", null]), json!([[null], null, [null, [null]]])] {
        let result = client.call("a", json!({ "list": list }))["structuredContent"].take();
        assert_eq!(result, json!({ "list": list, "filled": [null, 2, 3, 4], "is_nil": true }));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn pythons_pools_run_or_say_what_to_use() {
    let fields = "Run = function(ctx, params) local it = ctx.shell.runPython(params.code) return it.error or it.stdout end";
    let (_machine, mut client) = serve("'shell'", &[("a", fields)]);
    let mut run = |module: &str, pool: &str| {
        let code = format!("from {module} import {pool}\nprint(list({pool}(2).map(abs, [-1])))");
        client.call("a", json!({ "code": code }))["content"][0]["text"].as_str().unwrap().to_owned()
    };
    assert_eq!(run("concurrent.futures", "ThreadPoolExecutor"), "[1]");
    for (module, pool) in
        [("multiprocessing.pool", "ThreadPool"), ("concurrent.futures", "ProcessPoolExecutor")]
    {
        assert!(
            run(module, pool).contains("use `concurrent.futures.ThreadPoolExecutor`"),
            "{pool}"
        );
    }
}
