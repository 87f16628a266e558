//! Lua functions that the host keeps and calls.

use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

use insta::assert_snapshot;
use moonkeep_runtime::{Callback, CancelHandle, ErrorKind, Limits, Sandbox, SandboxBuilder, Value};
use serde::Deserialize;

use crate::support::{outcome_in, plugin, shown, started, within};

const BRIEF: Duration = Duration::from_millis(150);

fn with_app(builder: SandboxBuilder) -> SandboxBuilder {
    #[derive(Deserialize)]
    struct Command {
        run: Callback,
        check: Option<Callback>,
    }
    builder
        .function("map", |(items, each): (Vec<i64>, Callback)| {
            Ok(items.iter().map(|item| each.call(item)).collect::<Result<Vec<i64>, _>>()?)
        })
        .function("call", |function: Callback| Ok(function.call::<()>(())?))
        .function("briefly", |it: Callback| Ok(it.with_time(BRIEF / 10).call::<()>(())?))
        .function("commands", |commands: Vec<Command>| {
            Ok(commands.into_iter().map(|it| it.check.unwrap_or(it.run)).collect::<Vec<_>>())
        })
}

fn outcome(script: &str) -> String {
    outcome_in(with_app(Sandbox::builder()), script)
}

#[test]
fn a_host_function_calls_back_also_from_a_coroutine() {
    let script = "return table.concat(map({ 1, 2 }, function(a) return map({ a }, math.abs)[1] * 3 end), ',')";
    assert_eq!(outcome(script), "3,6");
    assert_eq!(outcome(&format!("return coroutine.wrap(function() {script} end)()")), "3,6");
    assert_snapshot!(outcome("coroutine.wrap(function() call(coroutine.yield) end)()"), @"runtime-error: plugin.lua:1: attempt to yield across a C-call boundary");
}

#[test]
fn a_function_inside_a_table_comes_back_as_itself() {
    let script = "local found = commands({ { run = print }, { run = print, check = type } })
                  return found[1] == print, found[2] == type";
    assert_eq!(outcome(script), "true true");
}

#[test]
fn a_wrong_argument_names_the_function_the_position_and_the_line() {
    assert_snapshot!(outcome("\nmap({}, 'sk-secret')"), @"wrong-data: plugin.lua:2: bad argument #2 to `map`: expected a function, found a string");
    assert_snapshot!(outcome("\ncommands({ { run = 1 } })"), @"wrong-data: plugin.lua:2: bad argument #1 to `commands` at `[1].run`: expected a function, found a number");
    assert_snapshot!(outcome("\nmap({ 1 }, tostring)"), @"host-error: plugin.lua:2: map: bad result: expected i64, found a string");
}

#[test]
fn the_error_of_a_callback_passes_through_the_host_unchanged() {
    assert_snapshot!(outcome("call(function()\nerror('no') end)"), @"runtime-error: plugin.lua:2: no");
    assert_eq!(
        outcome("return pcall(call, function()\nerror('no') end)"),
        "false plugin.lua:2: no"
    );
}

#[test]
fn a_callback_works_on_any_thread_until_its_sandbox_is_gone() {
    let mut sandbox = Sandbox::builder().build().unwrap();
    let script = plugin("local n = 0 return function(step) n = n + step return n end");
    let count: Callback = sandbox.eval(&script).unwrap();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..250).map(|_| count.call::<i64>(1).unwrap()).max());
        }
    });
    assert_eq!(count.call::<i64>(0).unwrap(), 1000);
    drop(sandbox);
    assert_snapshot!(shown(&count.call::<i64>(0).unwrap_err()), @"expired: the sandbox of this callback is gone");
}

#[test]
fn a_sandbox_that_is_dropped_inside_its_own_callback_lasts_until_that_returns() {
    let (give, given) = mpsc::channel::<Sandbox>();
    let given = Mutex::new(given);
    let unload = move |()| Ok(given.lock().unwrap().recv().map(drop)?);
    let script = "function run() unload() return ('x'):rep(3) end";
    let sandbox = started(Sandbox::builder().function("unload", unload), script);
    let run = sandbox.function("run").unwrap();
    give.send(sandbox).unwrap();
    assert_eq!(run.call::<String>(()).unwrap(), "xxx");
    assert_eq!(run.call::<String>(()).unwrap_err().kind(), ErrorKind::Expired);
}

#[test]
fn a_thread_that_the_sandbox_waits_for_gets_an_error_instead_of_a_deadlock() {
    let elsewhere = |function: Callback| {
        let call = move || function.with_time(BRIEF).call::<()>(());
        Ok(thread::spawn(call).join().unwrap()?)
    };
    assert_snapshot!(outcome_in(Sandbox::builder().function("f", elsewhere), "f(print)"), @"busy: plugin.lua:1: f: the sandbox stayed in use by another thread for the whole time limit");
}

#[test]
fn a_callback_belongs_to_one_sandbox_and_no_other_format() {
    let owner = started(Sandbox::builder(), "");
    let callback = owner.function("print").unwrap();
    let error = started(Sandbox::builder(), "").call::<()>("type", &callback).unwrap_err();
    assert_snapshot!(shown(&error), @"wrong-data: a callback cannot be given to another sandbox");
    assert_snapshot!(serde_json::to_string(&callback).unwrap_err(), @"a callback, an object or a host table can only be given to Lua");
    assert!(serde_json::from_str::<Callback>("null").is_err());
}

#[test]
fn dropping_a_callback_frees_it() {
    let script =
        "function make() local text = ('x'):rep(1 << 18) return function() return #text end end";
    let mut sandbox = started(within(Limits::default().with_memory(2 << 20)), script);
    let mut make = || sandbox.call::<Callback>("make", ());
    for _ in 0..100 {
        assert_eq!(make().unwrap().call::<i64>(()).unwrap(), 1 << 18);
    }
    let kept: Result<Vec<_>, _> = (0..100).map(|_| make()).collect();
    assert_eq!(kept.unwrap_err().kind(), ErrorKind::MemoryLimit);
}

#[test]
fn a_callback_that_is_kept_a_million_times_meets_the_memory_limit() {
    let kept = Mutex::new(Vec::new());
    let keep = move |function: Callback| {
        kept.lock().unwrap().push(function);
        Ok(())
    };
    let builder = within(Limits::default().with_memory(4 << 20)).function("keep", keep);
    assert_snapshot!(outcome_in(builder, "for _ = 1, 1e6 do pcall(keep, print) end"), @"memory-limit: plugin.lua:1: the script passed its memory limit of 4 MiB");
}

#[test]
fn one_call_is_limited_or_cancelled_and_the_sandbox_goes_on() {
    let handle = CancelHandle::new();
    let canceller = handle.clone();
    let builder = with_app(Sandbox::builder()).on_print(move |_| canceller.cancel());
    let script = "function spin() while true do end end
                  function nested() pcall(call, function() print() spin() end) AFTER = true end";
    let mut sandbox = started(builder, script);
    let spin = sandbox.function("spin").unwrap();
    assert_snapshot!(shown(&spin.with_time(BRIEF).call::<()>(()).unwrap_err()), @"time-limit: plugin.lua:1: the script passed its time limit of 150ms");
    assert_snapshot!(shown(&spin.with_total_time(BRIEF).call::<()>(()).unwrap_err()), @"time-limit: plugin.lua:1: the script passed its total time limit of 150ms");

    let nested = sandbox.function("nested").unwrap().with_cancel_handle(handle);
    let error = nested.call::<()>(()).unwrap_err();
    assert_snapshot!(format!("{}; {}", shown(&error), error.hint()), @"cancelled: plugin.lua:2: the script was cancelled; call it again with a new handle");
    assert_eq!(sandbox.global("AFTER").unwrap(), Value::Nil);
    assert_eq!(sandbox.call::<String>("type", 1).unwrap(), "number");
}

#[test]
fn an_inner_limit_ends_only_the_inner_call() {
    assert_snapshot!(outcome("return pcall(briefly, function() while true do end end)"), @"false plugin.lua:1: briefly: plugin.lua:1: the script passed its time limit of 15ms");
}

#[test]
fn inner_calls_spend_the_time_of_the_outer_one() {
    let builder = with_app(within(Limits::default().with_time(BRIEF)));
    let script = "while true do pcall(briefly, function()\nwhile true do end end) end";
    assert!(outcome_in(builder, script).ends_with("the script passed its time limit of 150ms"));
}

#[test]
fn recursion_through_many_sandboxes_fits_a_small_stack() {
    fn dive() -> String {
        let script = "local data = {} for _ = 2, 200 do data = { inner = data } end
            local function dive(levels)
              if levels == 0 then return next_sandbox() end
              return (string.gsub('a', 'a', function() return dive(levels - 1) end))
            end
            local function deepest()
              echo(data)
              string.find(('ab'):rep(199), ('a+b'):rep(199))
              string.gsub('a', 'a', deepest)
            end
            local inner = dive(3)
            if inner:find('depth%-limit') then pcall(deepest) return 'reached' end
            return inner";
        let builder = within(Limits::default().with_data_depth(200).with_time(Duration::MAX))
            .function("echo", |it: serde_json::Value| Ok(it))
            .function("next_sandbox", |()| Ok(dive()));
        let mut sandbox = builder.build().unwrap();
        sandbox.eval(&plugin(script)).unwrap_or_else(|error| shown(&error))
    }
    let small = crate::small_thread();
    assert_eq!(small.spawn(dive).unwrap().join().unwrap(), "reached");
}
