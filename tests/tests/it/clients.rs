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

#[test]
fn check_names_an_argument_whose_name_is_refused() {
    let fields = format!("Parameters = {{ properties = {{ ['$top'] = {{}} }} }}, {ONE}");
    let machine = machine!();
    machine.write("a/plugin.lua", tool_plugin(1, "Tools", "", &[("a", &fields)]));
    let check = machine.run(&["check", "a", "--strict"]);
    assert!(check.code == 1 && check.stdout.contains("the argument `$top`"), "{check}");
}

#[test]
fn harmless_slips_are_forgiven() {
    let (_machine, mut client) = serve("", &[("a", "Run = function(_, it) return it.n or 0 end")]);
    for (rest, text) in [
        (r#""id":7,"params":{"name":"a","arguments":"{\"n\":1}"}"#, "1"),
        (r#""id":7,"params":{"name":"a","arguments":null,"_meta":null}"#, "0"),
        (r#""id":7.0,"params":{"name":"a","arguments":[]}"#, "0"),
    ] {
        let answer = client.exchange(&format!(r#"{{"method":"tools/call",{rest}}}"#));
        assert_eq!(
            [&answer["id"], &answer["result"]["content"][0]["text"]],
            [&json!(7), &json!(text)]
        );
    }
    assert_eq!(client.request("tools/list", json!([]))["tools"][0]["name"], "a");
    assert_eq!(
        client.request("tools/call", json!({ "name": "a", "arguments": 5 }))["code"],
        -32602
    );
    assert_eq!(client.provoke(r#"{"id":1.5,"method":"ping"}"#)["error"]["code"], -32600);
}

#[test]
fn a_batch_gets_one_answer_without_its_cancelled_calls() {
    let slow = "Run = function(ctx) ctx.time.sleep(600000) end";
    let (_machine, mut client) = serve("", &[("a", ONE), ("slow", slow)]);
    let call = |id, name| json!({ "id": id, "method": "tools/call", "params": { "name": name } });
    let cancel = json!({ "method": "notifications/cancelled", "params": { "requestId": 12 } });
    let answers = client.exchange(&json!([call(11, "a"), 5, call(12, "slow"), cancel]).to_string());
    assert_eq!(answers.as_array().map(Vec::len), Some(2), "{answers}");
    assert_eq!([&answers[0]["error"]["code"], &answers[1]["id"]], [-32600, 11]);
    assert_eq!(client.provoke("[]")["error"]["code"], -32600);
}

#[test]
fn progress_only_grows_and_hides_secrets() {
    let run = "Settings = { key = { Secret = true } }, Run = function(ctx)
        ctx.progress(2, 4, 'using ' .. ctx.config.key) ctx.progress(1) return 'done' end";
    let (machine, mut client) = serve("", &[("a", run)]);
    assert_eq!(machine.run_with_input(&["tool", "set", "a.key"], "hunter2").code, 0);
    client.request("tools/call", json!({ "name": "a", "_meta": { "progressToken": "p" } }));
    assert_eq!(
        client.hear("progress"),
        json!({ "progressToken": "p", "progress": 2.0, "total": 4.0, "message": "using [secret]" })
    );
}

#[test]
fn attachments_are_content_that_the_clients_revision_has() {
    let run = r"Run = function(ctx)
        ctx.attach('a.jpg', '\x89PNG') ctx.attach('b.wav', '\xff') ctx.attach('c.png', 'text')
        ctx.fs.saveArtifact('d.png', '\x89PNG')
    end";
    let large = "Run = function(ctx) ctx.attach('e.png', ('x'):rep(4 << 20)) end";
    let (machine, mut client) = serve("", &[("a", run), ("large", large)]);
    let kinds = |client: &mut McpClient| {
        let result = client.call("a", json!({}));
        let image = json!({ "type": "image", "data": "iVBORw==", "mimeType": "image/png" });
        assert_eq!(result["content"][1], image);
        json!(Vec::from_iter(result["content"].as_array().unwrap().iter().map(|it| &it["type"])))
    };
    assert_eq!(kinds(&mut client), json!(["text", "image", "audio", "resource", "resource_link"]));
    assert!(client.text("large").contains("3 MiB"));

    let mut old = McpClient::start(&machine, &[]);
    let identity = json!({ "name": "test", "version": "1" });
    let hello =
        json!({ "protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": identity });
    old.request("initialize", hello);
    assert_eq!(kinds(&mut old), json!(["text", "image", "resource", "resource", "text"]));
}

#[test]
fn a_prepared_sandbox_is_unused_and_follows_each_change() {
    let count =
        "Run = function(ctx) N = (N or 0) + 1 return N .. tostring(ctx.env.PATH ~= nil) end";
    let mut machine = machine!();
    machine.set_variable("PATH", "/bin");
    machine.install("tools", tool_plugin(1, "Tools", "'env:PATH'", &[("a", count)]));
    let mut client = McpClient::connect(&machine, &[]);
    for (command, expected) in [("revoke", "1false"), ("grant", "1true"), ("revoke", "1false")] {
        machine.json(&["plugin", command, "Tools", "env:PATH"]);
        assert_eq!([client.text("a"), client.text("a")], [expected; 2]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn waiting_requests_hold_no_thread() {
    let (_machine, mut client) = serve("", &[("a", "Run = function(c) c.time.sleep(600000) end")]);
    for _ in 0..300 {
        client.send("tools/call", json!({ "name": "a" }));
        client.send("tools/list", json!({}));
    }
    client.tools();
    let threads = std::fs::read_dir(format!("/proc/{}/task", client.process())).unwrap().count();
    assert!(threads < 64, "{threads} threads");
}
