//! A plugin that no stop reaches locks nobody out.

use moonkeep_tests::{Machine, McpClient, Run, configuration, machine};
use serde_json::json;

use crate::tools::{ONE, tool_plugin};

/// Lua follows this `__call` for hours, without a look at the clock.
const HANG: &str = "print('it runs') local big = table.pack(table.unpack({}, 1, 900000)) \
                    local t = {} setmetatable(t, { __call = t }) t()";

/// Long enough for a busy machine to reach the cycle.
const LIMIT: [&str; 2] = ["--time-limit", "1000"];

fn run(machine: &Machine, command: &str) -> Run {
    let words: Vec<&str> = command.split(' ').collect();
    machine.run(&[&LIMIT, &words[..], &["--verbose"]].concat())
}

fn runs(run: &Run) -> usize {
    run.stderr.matches("it runs").count()
}

fn hanging_tool_plugin() -> String {
    tool_plugin(1, "Stuck", "", &[("one", ONE)]) + HANG
}

#[test]
fn the_first_command_gives_the_plugin_up_and_later_ones_do_not_run_it() {
    let machine = machine!();
    let lock = "S['DataApp.StartPage'] = 'CHAT'";
    machine.deploy("base", configuration(1, "Base", lock));
    machine.json(&["apply"]);
    machine.deploy("base", configuration(1, "Base", "require 'stuck'"));
    machine.write("home/plugins/.config/base/stuck.lua", HANG);

    let first = run(&machine, "get DataApp.StartPage");
    assert!(runs(&first) == 1 && first.stdout.contains(r#""CHAT"  (locked"#), "{first}");
    insta::assert_snapshot!(run(&machine, "plan"));
    assert_eq!(runs(&run(&machine, "status")), 0);

    assert_eq!(runs(&run(&machine, "apply")), 1);
    assert_eq!(runs(&run(&machine, "status")), 0);
    machine.write("home/plugins/.config/base/stuck.lua", "print('it runs')");
    assert_eq!(runs(&run(&machine, "status")), 1);
    assert_eq!(machine.get("DataApp.StartPage"), r#""HOME" default"#);
}

#[test]
fn a_plugin_that_has_never_loaded_is_disabled_removed_and_restored_over() {
    let machine = machine!();
    machine.json(&["backup", "before.zip"]);
    machine.install("stuck", hanging_tool_plugin());
    let disabled = run(&machine, "plugin disable Stuck");
    assert_eq!((disabled.stdout.as_str(), runs(&disabled)), ("\"Stuck\" 1.0.0: disabled.\n", 1));
    let applied = run(&machine, "apply");
    assert_eq!((applied.code, runs(&applied)), (0, 0), "{applied}");

    for command in ["plugin remove Stuck", "restore before.zip --yes"] {
        machine.install("stuck", hanging_tool_plugin());
        let done = run(&machine, command);
        assert!(done.code == 0 && !machine.path("home/plugins/stuck").exists(), "{done}");
    }
}

#[test]
fn a_plugin_without_an_id_is_removed_by_its_folder() {
    let machine = machine!();
    machine.install("stuck", HANG);
    let removed = run(&machine, "plugin remove home/plugins/stuck");
    assert_eq!(removed.stdout, "Removed the plugin in home/plugins/stuck.\n", "{removed}");
    assert_eq!(machine.json(&["plugin", "list"]), json!([]));
}

fn serving_a_hanging_tool(arguments: &[&str]) -> (Machine, McpClient) {
    let machine = machine!();
    let hang = format!("Run = function(ctx) ctx.fs.writeFile('started', '') {HANG} end");
    machine.install("p", tool_plugin(1, "P", "", &[("hang", &hang), ("one", ONE)]));
    let client = McpClient::connect(&machine, arguments);
    (machine, client)
}

#[test]
fn a_call_that_hangs_fails_alone_and_is_not_run_again() {
    let (_machine, mut client) = serving_a_hanging_tool(&LIMIT);
    assert!(client.text("hang").contains("could not be stopped, so it was given up"));
    assert!(client.text("hang").contains("an earlier call could not be stopped"));
    assert_eq!(client.text("one"), "1");
    assert!(client.close().success());
}

#[cfg(target_os = "linux")]
#[test]
fn the_server_ends_with_its_client_or_on_a_signal_while_a_call_hangs() {
    for is_signalled in [false, true] {
        let (machine, mut client) = serving_a_hanging_tool(&["--time-limit", "600000"]);
        client.send("tools/call", json!({ "name": "hang" }));
        while !machine
            .path(&format!("home/tool-files/{}/sandbox/started", moonkeep_tests::id(1)))
            .exists()
        {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        if is_signalled {
            let wait = format!(
                "kill {0}; until grep -q zombie /proc/{0}/status; do sleep 0.1; done",
                client.process()
            );
            assert!(machine.bash(&wait).status().unwrap().success());
        }
        assert!(client.close().success());
        assert_eq!(machine.read("home/tool-audit/current.jsonl").lines().count(), 1);
    }
}
