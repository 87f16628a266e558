//! Errors name the script's line, and say nothing of the sandbox.

use insta::assert_snapshot;
use moonkeep_runtime::{Sandbox, Source};

use crate::support::{outcome, plugin, shown, traced};

#[test]
fn a_runtime_error_has_its_line() {
    assert_snapshot!(outcome("\nreturn MISSING.field"), @"runtime-error: plugin.lua:2: attempt to index a nil value (global 'MISSING')");
    assert_snapshot!(outcome("\nerror('no position', 0)"), @"runtime-error: plugin.lua:2: no position");
    assert_snapshot!(outcome("\nerror({ message = 'in a table' })"), @"runtime-error: plugin.lua:2: in a table");
    assert_snapshot!(outcome("\nerror({})"), @"runtime-error: plugin.lua:2: the script raised a table value");
    assert_snapshot!(outcome("\nerror(setmetatable({}, { __tostring = function() return 'mine' end }))"), @"runtime-error: plugin.lua:2: mine");
    assert_snapshot!(outcome("\nlocal x = ('a'):find({})"), @"runtime-error: plugin.lua:2: bad argument #1 to 'find' (string expected, got table)");
    assert_snapshot!(outcome("\ntable.sort({ 1, 'a' })"), @"runtime-error: plugin.lua:2: attempt to compare string with number");
    assert_snapshot!(outcome("coroutine.wrap(function()\nerror('inner') end)()"), @"runtime-error: plugin.lua:2: inner");
    assert_snapshot!(outcome("\nload('error(\"made up\")', '@other.lua')()"), @"runtime-error: plugin.lua:2: other.lua:1: made up");
}

#[test]
fn a_syntax_error_quotes_no_string() {
    assert_snapshot!(outcome("T = { a = 1\nb = 2 }"), @"syntax-error: plugin.lua:2: '}' expected (to close '{' at line 1) near 'b'");
    assert_snapshot!(outcome("KEY = 'sk-secret"), @"syntax-error: plugin.lua:1: unfinished string near a string");
    assert_snapshot!(outcome("T = { 1 [[sk-secret]] }"), @"syntax-error: plugin.lua:1: '}' expected near a string");
    assert_snapshot!(outcome(&format!("T = {}", "{".repeat(300))), @"syntax-error: plugin.lua: the code is nested too deeply");
}

#[test]
fn a_finding_has_code_place_and_help() {
    let error = Sandbox::builder().build().unwrap().run(&plugin("\r\n\r\nx = = 1")).unwrap_err();
    let finding = error.to_finding();
    assert_snapshot!(format!("{}: {finding}", finding.code), @"syntax-error: plugin.lua:3: unexpected symbol near '='; look for a missing comma, quote, bracket or `end`, here or just above");
}

#[test]
fn a_long_file_name_is_kept_whole() {
    let name = format!("{}main.lua", "bücher/".repeat(12));
    for script in ["\nerror('no')", "\n= no"] {
        let error =
            Sandbox::builder().build().unwrap().run(&Source::new(&*name, script)).unwrap_err();
        assert_eq!(error.location().unwrap().to_string(), format!("{name}:2"));
        assert!(!error.message().contains("main.lua"), "{}", shown(&error));
    }
}

#[test]
fn a_huge_message_is_cut() {
    assert!(outcome("error(('x'):rep(1e6))").len() < 5000);
}

fn traceback_of(script: &str) -> String {
    let limits = moonkeep_runtime::Limits::default()
        .with_time(std::time::Duration::from_millis(150))
        .with_memory(1 << 20);
    let builder = (Sandbox::builder().limits(limits))
        .function("fail", |()| Err::<(), _>("no".into()))
        .function("call", |it: moonkeep_runtime::Callback| Ok(it.call::<()>(())?));
    traced(&builder.build().unwrap().run(&plugin(script)).unwrap_err())
}

#[test]
fn every_kind_of_error_has_the_same_traceback() {
    let frames = "- plugin.lua:1: in `inner`\n- plugin.lua:2: in the function of line 2\n\
                  - plugin.lua:3: at the top level";
    for way in ["call(outer)", "coroutine.wrap(outer)()", "table.sort({ 1, 2 }, outer)"] {
        for fault in [
            "error('no')",
            "error({})",
            "fail()",
            "require('x')",
            "while 1 do end",
            "('x'):rep(1e7)",
        ] {
            let fault = fault.replace("('x'):", "local s = ('x'):");
            let script = format!(
                "local function inner() {fault} end\nlocal function outer() inner() end\n{way}"
            );
            let traceback = traceback_of(&script);
            assert_eq!(traceback.split_once('\n').unwrap().1, frames, "{script}");
        }
    }
}

#[test]
fn a_traceback_shows_no_value_and_no_old_frame() {
    let script = "pcall(coroutine.wrap(function() error('earlier') end))
        local t = { ['sk-secret'] = function(key) load('error(0) -- sk-secret')() end }
        t['sk-secret']('sk-secret')";
    assert_snapshot!(traceback_of(script), @"
    runtime-error: plugin.lua:2: 0
    - plugin.lua:2: in the function of line 2
    - plugin.lua:3: at the top level
    ");
    assert_eq!(traceback_of("local function f() f() end f()").lines().count(), 2);
    let deep = "local function f(n) assert(n > 0) f(n - 1) end f(100)";
    assert_eq!(traceback_of(deep).lines().count(), 1 + 32);
}

#[test]
fn a_missing_library_gets_a_hint_that_names_the_sandbox() {
    let hint = |script| {
        let builder = Sandbox::builder().missing_global_hint("io", "use `ctx.fs`");
        builder.build().unwrap().run(&plugin(script)).unwrap_err().hint().to_owned()
    };
    assert_snapshot!(hint("os.date()"), @"scripts run in a sandbox that has no `os`; use the app's functions instead");
    assert_eq!(hint("local os = os return (function() os.date() end)()"), hint("os.date()"));
    assert_eq!(hint("require('os')"), hint("os.date()"));
    assert_snapshot!(hint("debug.getinfo(1)"), @"scripts run in a sandbox that has no `debug`; use the app's functions instead");
    assert_eq!(hint("io.open('x')"), "use `ctx.fs`");
    assert_eq!(hint("local t = {} t.os.date()"), hint("error('other')"));
}
