//! Functions that the host gives, and calls that it makes.

use std::sync::{Arc, mpsc};

use insta::assert_snapshot;
use moonkeep_runtime::{HostError, HostTable, KeyPath, Limits, Sandbox};

use crate::support::{outcome_in, plugin, shown, started, within};

fn with_app(script: &str) -> String {
    let builder = Sandbox::builder()
        .value("app.version", "1.2")
        .function("app.math.divide", |(a, b): (i64, Option<i64>)| match b.unwrap_or(2) {
            0 => Err("division by zero".into()),
            b => Ok((a / b, a % b)),
        })
        .function("app.sum", |numbers: Vec<i64>| Ok(numbers.iter().sum::<i64>()))
        .function("app.crash", |()| -> Result<(), HostError> { panic!("sk-secret") });
    outcome_in(builder, script)
}

#[test]
fn arguments_and_results_are_typed() {
    assert_eq!(with_app("return app.version, app.sum({ 1, 2 }), app.math.divide(7)"), "1.2 3 3 1");
    assert_snapshot!(with_app("app.math.divide(7, 'x')"), @"wrong-data: plugin.lua:1: bad argument #2 to `app.math.divide`: expected i64, found a string");
    assert_snapshot!(with_app("app.sum({ 1, {} })"), @"wrong-data: plugin.lua:1: bad argument #1 to `app.sum` at `[2]`: expected i64, found a table");
    assert_snapshot!(with_app("app.sum()"), @"wrong-data: plugin.lua:1: bad argument #1 to `app.sum`: expected a sequence, found nil");
}

#[test]
fn a_failure_is_an_error_that_the_script_may_catch() {
    assert_snapshot!(with_app("\napp.math.divide(1, 0)"), @"host-error: plugin.lua:2: app.math.divide: division by zero");
    assert_snapshot!(with_app("return pcall(app.math.divide, 1, 0)"), @"false plugin.lua:1: app.math.divide: division by zero");
    assert_snapshot!(with_app("pcall(app.math.divide, 1, 0) error('other')"), @"runtime-error: plugin.lua:1: other");
}

#[test]
fn a_failure_keeps_its_kind_unless_the_script_adds_words() {
    let caught = "local _, cause = pcall(app.math.divide, 1, 0)\n";
    assert_snapshot!(with_app(&format!("{caught}error(cause)")), @"host-error: plugin.lua:1: app.math.divide: division by zero");
    assert_snapshot!(with_app("coroutine.wrap(function()\napp.math.divide(1, 0) end)()"), @"host-error: plugin.lua:2: app.math.divide: division by zero");
    assert_snapshot!(with_app(&format!("{caught}error('no average: ' .. cause)")), @"runtime-error: plugin.lua:2: no average: plugin.lua:1: app.math.divide: division by zero");
}

#[test]
fn a_panic_whose_payload_panics_is_an_error() {
    struct Fuse;
    impl Drop for Fuse {
        fn drop(&mut self) {
            panic!("again");
        }
    }
    let crash = |()| -> Result<(), HostError> { std::panic::panic_any(Fuse) };
    assert_snapshot!(outcome_in(Sandbox::builder().function("crash", crash), "crash()"), @"host-error: plugin.lua:1: the host function `crash` panicked");
}

#[test]
fn a_panic_in_the_printer_or_in_dropping_a_function_does_not_reach_lua() {
    struct Fuse;
    impl Drop for Fuse {
        fn drop(&mut self) {
            panic!("in the destructor");
        }
    }
    let make = |()| {
        let fuse = Fuse;
        Ok(HostTable::new().function("run", move |()| Ok(size_of_val(&fuse))))
    };
    let builder = Sandbox::builder().on_print(|_| panic!("sk-secret")).function("make", make);
    let script = "make().run() collectgarbage() make()\nprint()";
    assert_snapshot!(outcome_in(builder, script), @"host-error: plugin.lua:2: the host function `print` panicked");
}

#[test]
fn a_panic_is_an_error() {
    assert_snapshot!(with_app("app.crash()"), @"host-error: plugin.lua:1: the host function `app.crash` panicked");
    assert_eq!(with_app("pcall(app.crash) return app.sum({ 1 })"), "1");
}

#[test]
fn print_goes_to_the_host() {
    let (sender, lines) = mpsc::channel();
    let builder = Sandbox::builder().on_print(move |line| sender.send(line.to_owned()).unwrap());
    started(builder, r"print('a', 1, nil, '\xFF') print()");
    assert_eq!(lines.iter().collect::<Vec<_>>(), ["a\t1\tnil\t\u{FFFD}", ""]);
}

#[test]
fn a_table_of_functions_is_an_argument_and_no_global() {
    let script = "TOOLS = { { Run = function(context, n) return context.double(n), double end } }";
    let mut sandbox = started(Sandbox::builder(), script);
    let context = HostTable::new().function("double", |number: i64| Ok(2 * number));
    let run = KeyPath::from("TOOLS").join(1).join("Run");
    assert_eq!(sandbox.call_with::<(i64, ())>(run, &context, 21).unwrap(), (42, ()));
    let error = sandbox.call::<()>(KeyPath::from("TOOLS").join(2).join("Run"), ()).unwrap_err();
    assert_snapshot!(shown(&error), @"wrong-data: `TOOLS[2].Run` must be a function, but is nil");
    let dotted = sandbox.call::<()>("math.abs", 1).unwrap_err();
    assert_snapshot!(dotted.hint(), @"name a function inside a table by a `KeyPath`");
}

#[test]
fn a_script_returns_values_and_its_functions_can_be_asked_for() {
    let mut sandbox = started(Sandbox::builder(), "T = { run = print, size = 1 }");
    assert_eq!(sandbox.eval::<(i64, String)>(&plugin("return 1, 'a'")).unwrap(), (1, "a".into()));
    assert_snapshot!(shown(&sandbox.eval::<i64>(&plugin("return {}")).unwrap_err()), @"wrong-data: plugin.lua: bad result: expected i64, found a table");
    let has = |name| sandbox.has_function(KeyPath::from("T").join(name)).unwrap();
    assert_eq!(["run", "size", "absent"].map(has), [true, false, false]);
}

#[test]
fn the_functions_of_a_table_go_when_lua_no_longer_reaches_them() {
    const HELD: usize = 10_000;
    // A large heap makes Lua's own collections rare.
    let script = "BALLAST = ('x'):rep(1 << 20)
                  function run(ctx) FIRST = FIRST or ctx return ctx.size() + FIRST.size() end";
    let mut sandbox = started(within(Limits::default().with_memory(8 << 20)), script);
    let tables = Arc::new(());
    let mut most = 0;
    for _ in 0..20_000 {
        let held = (vec![0_u8; HELD], tables.clone());
        let ctx = HostTable::new().function("size", move |()| Ok(held.clone().0.len()));
        assert_eq!(sandbox.call_with::<usize>("run", &ctx, ()).unwrap(), 2 * HELD);
        most = most.max(Arc::strong_count(&tables));
    }
    assert!(most * HELD < 8 << 20, "{most} tables were alive at once");
    drop(sandbox);
    assert_eq!(Arc::strong_count(&tables), 1);
}
