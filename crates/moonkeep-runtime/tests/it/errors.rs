//! Errors name the script's line, and say nothing of the sandbox.

use insta::assert_snapshot;
use moonkeep_runtime::{Sandbox, Source};

use crate::support::{outcome, plugin, shown};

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
