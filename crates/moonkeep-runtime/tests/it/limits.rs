//! A stop cannot be caught, and leaves the sandbox usable.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use insta::assert_snapshot;
use moonkeep_runtime::{CancelHandle, ErrorKind, Limits, Sandbox, Value};

use crate::support::{outcome_in, plugin, shown, started, within};

const BRIEF: Duration = Duration::from_millis(150);

#[test]
fn a_loop_ends_wherever_it_hides_and_the_next_call_works() {
    let script = "function spin() while true do end end
        function in_coroutine() coroutine.wrap(spin)() AFTER = true end
        function in_pcall() while true do pcall(spin) AFTER = true end end
        function in_xpcall() xpcall(spin, function() AFTER = true end) end
        function in_close() local x <close> = setmetatable({}, { __close = mark }) spin() end
        function mark() AFTER = true end
        function add(a, b) return a + b end";
    let mut sandbox = started(within(Limits::default().with_time(BRIEF)), script);
    for function in ["in_coroutine", "in_pcall", "in_xpcall", "in_close"] {
        let error = sandbox.call::<()>(function, ()).unwrap_err();
        assert_eq!(
            shown(&error),
            "time-limit: plugin.lua:1: the script passed its time limit of 150ms"
        );
        assert_eq!(sandbox.global("AFTER").unwrap(), Value::Nil, "{function}");
        assert_eq!(sandbox.call::<i64>("add", (1, 2)).unwrap(), 3);
    }
}

#[test]
fn a_later_call_cannot_close_a_stopped_coroutine() {
    let script = "CO = coroutine.create(function()
          local x <close> = setmetatable({}, { __close = function() CLOSED = true end })
          while true do end
        end)
        function start() coroutine.resume(CO) end
        function close() coroutine.close(CO) return CLOSED end";
    let mut sandbox = started(within(Limits::default().with_time(BRIEF)), script);
    assert_eq!(sandbox.call::<()>("start", ()).unwrap_err().kind(), ErrorKind::TimeLimit);
    assert_eq!(sandbox.call::<Option<bool>>("close", ()).unwrap(), None);
}

#[test]
fn running_out_of_memory_cannot_be_caught() {
    let small = || within(Limits::default().with_memory(1 << 20));
    assert_snapshot!(outcome_in(small(), "pcall(function()\nlocal s = ('x'):rep(2e6) end)"), @"memory-limit: plugin.lua:2: the script passed its memory limit of 1 MiB");
    assert_snapshot!(outcome_in(small(), "pcall(function() local t = {}\nfor i = 1, 1e9 do t[i] = i end end)"), @"memory-limit: plugin.lua:2: the script passed its memory limit of 1 MiB");
    assert_snapshot!(outcome_in(small(), "local function f()\nreturn 1 + f() end pcall(f)"), @"memory-limit: plugin.lua:2: the script passed its memory limit of 1 MiB");
}

#[test]
fn what_a_stopped_run_was_building_does_not_count_against_the_next() {
    let script = "local text = ('x'):rep(1 << 19)
                  function flood() ('x'):rep(99):gsub('x', text) end
                  function modest() return #text:rep(4) end";
    let mut sandbox = started(within(Limits::default().with_memory(8 << 20)), script);
    assert_eq!(sandbox.call::<()>("flood", ()).unwrap_err().kind(), ErrorKind::MemoryLimit);
    assert_eq!(sandbox.call::<i64>("modest", ()).unwrap(), 1 << 21);
}

#[test]
fn garbage_does_not_count() {
    let script = "local keep = {} for i = 1, 8000 do keep[i] = {} end
                  for i = 1, 50000 do local garbage = { i } end return #keep";
    assert_eq!(outcome_in(within(Limits::default().with_memory(1 << 20)), script), "8000");
}

#[test]
fn memory_may_run_out_at_any_point() {
    let script = plugin(
        "local co = coroutine.wrap(function(...) return app.echo({ ..., ('ab'):rep(900):gsub('a', '%0%0') }) end)
         RESULT = select(2, xpcall(co, print, load('return 1')())) pcall(require, 'absent')",
    );
    let mut successes = 0;
    for memory in (0..70_000).step_by(61) {
        let builder = within(Limits::default().with_memory(memory));
        let sandbox = builder.function("app.echo", |it: serde_json::Value| Ok(it)).build();
        match sandbox.and_then(|mut it| it.run(&script).and_then(|()| it.global("RESULT"))) {
            Ok(result) => successes += result.as_list().map(|_| 1).unwrap(),
            Err(error) => assert_eq!(error.kind(), ErrorKind::MemoryLimit, "{memory}: {error}"),
        }
    }
    assert!(successes > 0);
}

#[test]
fn host_calls_count_only_towards_the_total_time() {
    let waiting = |limits| {
        within(limits).function("wait", |()| {
            thread::sleep(BRIEF);
            Ok(())
        })
    };
    let limits = Limits::default().with_time(BRIEF);
    assert_eq!(outcome_in(waiting(limits), "wait() wait() return 'done'"), "done");
    assert_snapshot!(outcome_in(waiting(limits.with_total_time(BRIEF)), "while true do wait() end"), @"time-limit: plugin.lua:1: the script passed its total time limit of 150ms");
}

#[test]
fn another_thread_cancels_for_good() {
    let (sender, has_started) = mpsc::channel();
    let builder = within(Limits::default().with_time(Duration::MAX));
    let mut sandbox = builder.on_print(move |_| sender.send(()).unwrap()).build().unwrap();
    let handle = sandbox.cancel_handle();
    let runner = thread::spawn(move || {
        ["print() while true do end", "X = 1"]
            .map(|script| sandbox.run(&plugin(script)).unwrap_err().kind())
    });
    has_started.recv().unwrap();
    handle.cancel();
    assert_eq!(runner.join().unwrap(), [ErrorKind::Cancelled; 2]);
}

#[test]
fn a_source_has_a_size_limit() {
    let small = || within(Limits::default().with_source_size(1024));
    assert_snapshot!(outcome_in(small(), &" ".repeat(1024)), @"source-limit: plugin.lua: the source is larger than the limit of 1 KiB");
    assert_snapshot!(outcome_in(small(), "return load((' '):rep(1025))"), @"nil the source is larger than the limit of 1 KiB");
}

#[test]
fn a_stop_needs_no_room_on_a_stack_full_of_results() {
    let handle = CancelHandle::new();
    let builder = Sandbox::builder().cancel_handle(handle.clone()).function("many", move |()| {
        handle.cancel();
        Ok([0; 32])
    });
    assert_snapshot!(outcome_in(builder, "many()"), @"cancelled: plugin.lua:1: the script was cancelled");
}

#[test]
fn copying_data_out_has_the_time_limit() {
    // An emptied table keeps its slots, so it is slow to walk though it adds nothing to the copy.
    let script = "local hollow = { table.unpack({}, 1, 200000) }
                  T = { hollow, hollow } for _ = 1, 20 do T = { T, T } end
                  function get() return T end";
    let limits = Limits::default().with_time(Duration::from_secs(1));
    let mut sandbox = started(within(limits.with_data_size(usize::MAX)), script);
    assert_eq!(sandbox.global("T").unwrap_err().kind(), ErrorKind::TimeLimit);
    assert_eq!(sandbox.call::<()>("get", ()).unwrap_err().kind(), ErrorKind::TimeLimit);
    assert_eq!(sandbox.global("_VERSION").unwrap(), Value::from("Lua 5.4"));
}

#[test]
fn the_deepest_data_from_the_deepest_call_fits_a_small_stack() {
    let script = "local data = {} for _ = 2, 200 do data = { inner = data } end
                  local levels = 0
                  local function dive() levels = levels + 1 echo(data) string.gsub('a', 'a', dive) end
                  return select(2, pcall(dive)):match('C stack overflow'), levels > 190";
    let run = move || {
        let builder = within(Limits::default().with_data_depth(200).with_time(Duration::MAX));
        outcome_in(builder.function("echo", |it: serde_json::Value| Ok(it)), script)
    };
    let small = crate::small_thread();
    assert_eq!(small.spawn(run).unwrap().join().unwrap(), "C stack overflow true");
}

/// Lua before 5.4.9 skips the buffer's finalizer there, and the memory outlives the sandbox.
#[test]
fn an_unfinished_string_is_freed_by_a_collection_at_the_deepest_call() {
    let script = "local big = ('x'):rep(1 << 20)
                  local function dive() if not pcall(dive) then collectgarbage() end end
                  for _ = 1, 20 do
                    coroutine.resume(coroutine.create(table.concat), { big, true })
                    dive() collectgarbage()
                  end
                  return 'done'";
    assert_eq!(outcome_in(within(Limits::default().with_memory(8 << 20)), script), "done");
}
