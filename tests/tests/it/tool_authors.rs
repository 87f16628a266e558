//! Writing a tool, testing it, and taking it to another machine.

use moonkeep_tests::{Machine, machine};
use serde_json::json;

use crate::tools::{ONE, tool_plugin};

fn with_programs() -> Machine {
    let mut machine = machine!();
    machine.set_variable("PATH", &std::env::var("PATH").unwrap());
    machine
}

#[test]
fn a_new_plugin_has_a_test_that_passes() {
    let machine = machine!();
    for kind in ["TOOL", "ASSISTANT"] {
        machine.json(&["plugin", "new", kind, kind]);
        let run = machine.json(&["plugin", "test", kind]);
        assert!(run["passed"] != 0 && run["failed"] == 0, "{run}");
    }
    assert!(!machine.path("home").exists());
}

#[test]
fn tests_have_canned_answers_and_show_the_line_and_the_difference() {
    let rate = "MinimumConfidence = 'HIGH', Settings = { key = { Secret = true, Required = true } },
        Run = function(ctx, it)
            local answer = ctx.http.get('https://rates.example/v1', { query = it, headers = { Key = ctx.config.key } })
            if not answer.ok then return nil, 'status ' .. answer.status end
            ctx.time.sleep(3600000)
            ctx.fs.saveArtifact('rates.json', answer.body)
            return { at = ctx.time.format(), rates = ctx.json.decode(answer.body) }
        end";
    let count = "Run = function(ctx)
        ctx.storage.set('n', ctx.storage.get('n', 0) + 1) return { ctx.storage.get('n'), ctx.env.HOME } end";
    let machine = machine!();
    let permissions = "'net:rates.example', 'env:HOME'";
    machine.write(
        "p/plugin.lua",
        tool_plugin(1, "P", permissions, &[("rate", rate), ("count", count)]),
    );
    machine.write(
        "p/tests/a.lua",
        r#"
test("fetches", function(t)
    t.set("rate.key", "hunter2")
    t.time("2026-03-01")
    t.http("GET", "https://rates.example/*", { json = { 1, 2.5 } })
    t.http("GET", "https://rates.example/v1?base=X", { status = 404 })
    t.equal(t.call("rate", { base = "EUR" }), { at = "2026-03-01T01:00:00Z", rates = { 1.0, 2.5 } })
    t.equal(t.artifact("rates.json"), "[1,2.5]")
    t.equal(t.requests()[1].headers.key, "hunter2")
    t.equal(t.fails("rate", { base = "X" }), "status 404")
    t.equal(t.call("count"), { 1 })
end)
test("differs", function(t)
    t.equal({ count = t.call("count"), more = true }, { count = { 2 } })
end)
test("has no answer", function(t) t.set("rate.key", "hunter2") t.call("rate") end)
test("does not fail", function(t) t.fails("count") end)
test("never ends", function(t) while true do end end)
"#,
    );
    machine.write("p/tests/b.lua", "test(");
    machine.write("p/tests/c.lua", "-- Nothing yet.");
    insta::assert_snapshot!(machine.run(&["plugin", "test", "p", "--time-limit", "2000"]));

    std::fs::remove_dir_all(machine.path("p/tests")).unwrap();
    let run = machine.run(&["plugin", "test", "p"]);
    assert!(run.code == 1 && run.stderr.contains("has no test"), "{run}");
}

#[cfg(target_os = "linux")]
#[test]
fn missing_packages_are_named_and_a_named_environment_is_kept() {
    let machine = with_programs();
    let run = "Run = function(ctx)
        local run = ctx.shell.runPython('import moon_dust; print(moon_dust.kind)')
        return run.error or run.stdout end";
    let source = tool_plugin(1, "Dust", "'shell'", &[("a", run)]);
    machine.write("p/plugin.lua", source + "PYTHON_PACKAGES = { 'Moon-Dust >= 1.2' }");
    let installed = machine.run(&["plugin", "install", "p", "--yes"]);
    assert!(installed.stderr.contains(r#"-m pip install "Moon-Dust>=1.2""#), "{installed}");
    machine.json(&["plugin", "grant", "Dust", "shell"]);
    assert_eq!(machine.json(&["tool", "list"])[0]["missing_packages"], json!(["Moon-Dust>=1.2"]));
    assert!(
        machine.run(&["tool", "run", "a"]).stdout.contains("No module named 'moon_dust'; the user")
    );

    let script = "python3 -m venv --without-pip env; cd env/lib/python3*/site-packages
        echo 'kind = \"grey\"' > moon_dust.py; mkdir moon_dust-1.10.dist-info
        printf 'Name: moon_dust\\nVersion: 1.10\\n' > moon_dust-1.10.dist-info/METADATA";
    assert!(machine.bash(script).status().unwrap().success());
    assert_eq!(
        machine.json(&["tool", "list", "--python", "env"])[0]["missing_packages"],
        json!([])
    );
    assert_eq!(machine.json(&["tool", "run", "a", "--python", "env"])["result"], "grey");
    let printed = machine.run(&["mcp", "--print-config", "--python", "env"]).json();
    let arguments = printed["mcpServers"]["moonkeep"]["args"].to_string();
    assert!(arguments.contains(r#""--python","env/bin/python""#), "{arguments}");
    assert!(
        machine.run(&["tool", "run", "a", "--python", "p"]).stderr.contains("no working Python")
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_plugin_reads_the_one_folder_that_the_user_names() {
    let machine = with_programs();
    let read = "Run = function(ctx, it) return ctx.fs.readFile(it.path) end";
    let cat = "Run = function(ctx, it) return ctx.shell.exec({ 'cat', it.path }).stdout end";
    let list = "Run = function(ctx) return ctx.fs.listFiles(ctx.fs.getReadDirs()[1]) end";
    let tools = [("cat", cat), ("list", list), ("read", read)];
    machine.install("p", tool_plugin(1, "P", "'read', 'shell'", &tools));
    machine.write("user/My Notes/a.txt", "open");
    machine.write("user/private.txt", "closed");
    let run = |tool: &str, path: &str| {
        machine.run(&["tool", "run", tool, &json!({ "path": machine.path(path) }).to_string()])
    };
    machine.json(&["plugin", "grant", "P", "read", "shell"]);
    assert_eq!(machine.json(&["tool", "list"])[0]["permissions"]["ungranted"], json!(["read"]));
    assert_eq!(run("read", "user/My Notes/a.txt").code, 1);

    let home = format!("read:{}", machine.path("home").display());
    machine.json(&["plugin", "grant", "P", "read:~/My Notes", &home]);
    assert_eq!(machine.json(&["tool", "list"])[0]["permissions"]["ungranted"], json!([]));
    assert_eq!(machine.json(&["tool", "run", "list"])["result"], json!(["a.txt"]));
    for tool in ["read", "cat"] {
        assert_eq!(run(tool, "user/My Notes/a.txt").stdout, "open\n");
        assert_eq!(run(tool, "user/private.txt").stdout, "");
        assert_eq!(run(tool, "home/tools.json").stdout, "");
    }
    let refused = run("read", "user/private.txt").stderr;
    assert!(refused.contains("stay inside") && refused.contains("`user/My Notes`"), "{refused}");
}

#[test]
fn several_folders_can_be_on_trial_and_errors_keep_their_lines() {
    let machine = machine!();
    machine.write("a/plugin.lua", tool_plugin(1, "A", "", &[("a", ONE)]));
    let fails = r"Run = function() error('first\nerror: second\27[2J', 0) end";
    machine.write("b/plugin.lua", tool_plugin(2, "B", "", &[("b", fails)]));
    let both = ["--plugin", "a", "--plugin", "b"];
    assert_eq!(machine.json(&[&["tool", "list"][..], &both].concat()).as_array().unwrap().len(), 2);
    let failed = machine.run(&[&["tool", "run", "b"][..], &both].concat());
    assert!(failed.stderr.contains("first\n    error: second\\u{1b}[2J"), "{failed}");
    let twice = machine.run(&["tool", "list", "--plugin", "a", "--plugin", "a"]);
    assert!(twice.stderr.contains("two of the folders have the ID"), "{twice}");
}

#[test]
fn a_test_brings_its_documents_and_the_apps_settings() {
    let machine = machine!();
    let find = "Run = function(ctx) return { ctx.rag.search('leave')[1].text } end";
    machine.write("p/plugin.lua", tool_plugin(1, "P", "'rag', 'net:a.example'", &[("find", find)]));
    let test = "test('finds', function(t)
        t.document('handbook', 'Leave is paid.')
        t.contains(t.fails('find'), 'OutboundDataRestriction')
        t.set('Knowledge.OutboundDataRestriction', 'UNRESTRICTED')
        t.equal(t.call('find'), { 'Leave is paid.' })
    end)";
    machine.write("p/tests/a.lua", test);
    assert_eq!(machine.json(&["plugin", "test", "p"])["passed"], 1);
}

#[test]
fn a_plugin_that_asks_for_a_folder_is_told_how_to_get_one() {
    let machine = machine!();
    let read = "Run = function(ctx, it) return ctx.fs.readFile(it.path) end";
    machine.install("p", tool_plugin(1, "P", "'read'", &[("show", read)]));
    machine.write("notes/a.txt", "");
    let path = json!({ "path": machine.path("notes/a.txt") }).to_string();
    assert!(machine.run(&["tool", "run", "show", &path]).stderr.contains("`read:FOLDER`"));
    let grant = |permission: &str| machine.run(&["plugin", "grant", "P", permission]).stderr;
    assert!(grant(&format!("read:{}", machine.path("nots").display())).contains("no folder"));
    assert_eq!(grant(&format!("read:{}", machine.path("notes").display())), "");
    assert!(grant("read").contains("opens nothing"));
}
