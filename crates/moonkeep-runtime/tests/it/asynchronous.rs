//! Host functions that await, and the calls that wait for them.

use std::future::{pending, poll_fn};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::thread;
use std::time::Duration;

use futures_executor::block_on;
use insta::assert_snapshot;
use moonkeep_runtime::{
    Callback, CancelHandle, Class, ErrorKind, HostError, HostTable, Limits, Object, Sandbox, Value,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::{plugin, shown, started, traced, within};

const BRIEF: Duration = Duration::from_millis(150);

/// Is pending once.
async fn pause() {
    let mut has_paused = false;
    poll_fn(|task| {
        task.waker().wake_by_ref();
        if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

fn api() -> HostTable {
    HostTable::new()
        .async_function("double", async |number: i64| {
            pause().await;
            Ok(2 * number)
        })
        .async_function("never", async |()| Ok(pending::<bool>().await))
        .async_function("fail", async |()| Err::<(), _>("no".into()))
        .async_function("crash", async |()| -> Result<(), HostError> {
            pause().await;
            panic!("sk-secret")
        })
        .async_function("later", async |it: Callback| Ok(it.call_async::<i64>(()).await?))
        .function("now", |it: Callback| Ok(it.call::<i64>(())?))
}

fn sandbox(script: &str) -> Sandbox {
    started(Sandbox::builder().globals(api()), script)
}

fn outcome_within(limits: Limits, script: &str) -> String {
    let mut sandbox = within(limits).globals(api()).build().unwrap();
    let results = block_on(sandbox.load(&plugin(script)).unwrap().call_async(()));
    results.map_or_else(|error| traced(&error), |json: serde_json::Value| json.to_string())
}

fn outcome(script: &str) -> String {
    outcome_within(Limits::default(), script)
}

fn poll_once<F: Future>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

#[test]
fn a_call_that_waits_can_move_to_another_thread() {
    let sandbox =
        sandbox("function run(n) return double(n) + later(function() return double(1) end) end");
    let mut call = Box::pin(sandbox.call_async::<i64>("run", 20));
    assert!(poll_once(call.as_mut()).is_pending());
    assert_eq!(thread::scope(|scope| scope.spawn(|| block_on(call)).join()).unwrap().unwrap(), 42);
}

#[test]
fn a_script_cannot_tell_an_async_function_from_a_blocking_one() {
    let step = prop::sample::select(vec![
        "note(double(1))",
        "note(pcall(double, 'x'))",
        "note(pcall(coroutine.yield, double(2)))",
        "note(coroutine.isyieldable(), select(2, coroutine.running()))",
        "note(coroutine.status(main), coroutine.resume(main))",
        "note(xpcall(function() double(3) error('no') end, tostring))",
        "do local x <close> = setmetatable({}, { __close = function() note(double(4)) end }) end",
    ]);
    let body = step.prop_map(str::to_owned).prop_recursive(4, 24, 4, |inner| {
        let ways = prop::sample::select(vec![
            "BODY",
            "for n in coroutine.wrap(function() BODY end) do note(n) end",
            "note(pcall(coroutine.wrap(function() BODY error('late') end)))",
            "do local co = coroutine.create(function() BODY end)
               repeat note(coroutine.resume(co, 5)) until coroutine.status(co) == 'dead' end",
        ]);
        (ways, prop::collection::vec(inner, 1..4))
            .prop_map(|(way, steps)| way.replace("BODY", &steps.join(" ")))
    });
    let config =
        Config { rng_seed: RngSeed::Fixed(16), failure_persistence: None, ..Config::default() };
    let verdict = TestRunner::new(config).run(&body, |body| {
        let script = plugin(&format!(
            "local log, main = {{}}, coroutine.running()
             local function note(...) for _, it in pairs({{ ... }}) do log[#log + 1] = tostring(it) end end
             {body} return log"
        ));
        let blocking = Sandbox::builder().function("double", |number: i64| Ok(2 * number));
        let expected: Vec<String> = blocking.build()?.eval(&script)?;
        let mut waiting = sandbox("");
        prop_assert_eq!(block_on(waiting.load(&script)?.call_async::<Vec<String>>(()))?, expected);
        Ok(())
    });
    verdict.unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn a_failure_or_a_panic_is_an_error_with_its_line() {
    assert_snapshot!(outcome("coroutine.wrap(function()\nfail() end)()"), @"
    host-error: plugin.lua:2: fail: no
    - plugin.lua:2: in the function of line 1
    - plugin.lua:2: at the top level
    ");
    assert_snapshot!(outcome("\ncrash()"), @"
    host-error: plugin.lua:2: the host function `crash` panicked
    - plugin.lua:2: at the top level
    ");
    assert_snapshot!(outcome("return { pcall(crash) }"), @r#"[false,"plugin.lua:1: the host function `crash` panicked"]"#);
}

#[test]
fn where_a_script_cannot_wait_it_gets_an_error() {
    let refusal = "host-error: plugin.lua:1: `double` is async, and the script cannot wait here";
    let inner = "function() return coroutine.wrap(double)(1) end";
    for script in [format!("now({inner})"), format!("table.sort({{ 1, 2 }}, {inner})")] {
        assert!(outcome(&script).starts_with(refusal), "{script}");
    }
    let error = sandbox("").run(&plugin("double(1)")).unwrap_err();
    assert_eq!(shown(&error), refusal);
    assert_snapshot!(error.hint(), @"use it in an async call, and not while a module loads or in a function that `table.sort`, `string.gsub` or a blocking host function calls");
}

#[test]
fn the_limits_hold_across_waits() {
    let limits = Limits::default().with_time(BRIEF).with_memory(1 << 20);
    let in_coroutine =
        |body| format!("while true do pcall(coroutine.wrap(function()\n{body} end)) end");
    let kind = |limits, body| {
        outcome_within(limits, &in_coroutine(body)).lines().next().unwrap().to_owned()
    };
    assert_snapshot!(kind(limits, "while true do double(1) for _ = 1, 1e4 do end end"), @"time-limit: plugin.lua:2: the script passed its time limit of 150ms");
    assert_snapshot!(kind(limits, "double(1) local text = ('x'):rep(1e7)"), @"memory-limit: plugin.lua:2: the script passed its memory limit of 1 MiB");
    assert_snapshot!(outcome_within(limits.with_total_time(BRIEF), &in_coroutine("never()")), @"
    time-limit: plugin.lua:2: the script passed its total time limit of 150ms
    - plugin.lua:2: in the function of line 1
    - plugin.lua:1: at the top level
    ");
}

#[test]
fn waiting_counts_only_towards_the_total_time() {
    let mut sandbox = within(Limits::default().with_time(BRIEF)).globals(api()).build().unwrap();
    let script = sandbox.load(&plugin("return double(double(1))")).unwrap();
    let mut call = pin!(script.call_async::<i64>(()));
    assert!(poll_once(call.as_mut()).is_pending());
    thread::sleep(2 * BRIEF);
    assert_eq!(block_on(call).unwrap(), 4);
}

#[test]
fn cancelling_wakes_a_call_that_waits() {
    for is_final in [false, true] {
        let (waits, is_waiting) = std::sync::mpsc::channel();
        let wait = HostTable::new().async_function("wait", move |()| {
            waits.send(()).unwrap();
            pending::<Result<(), HostError>>()
        });
        let mut sandbox =
            started(Sandbox::builder().globals(wait), "function run() pcall(wait) end");
        let own = CancelHandle::new();
        let run = sandbox.function("run").unwrap().with_cancel_handle(own.clone());
        let call = thread::spawn(move || block_on(run.call_async::<()>(())));
        is_waiting.recv().unwrap();
        thread::sleep(BRIEF);
        if is_final { sandbox.cancel_handle() } else { own }.cancel();
        let error = call.join().unwrap().unwrap_err();
        assert_eq!(shown(&error), "cancelled: plugin.lua:1: the script was cancelled");
        assert_eq!(sandbox.run(&plugin("")).is_err(), is_final);
    }
}

const WAITER: &str = "
    function run()
      ROOT = coroutine.running()
      CO = coroutine.create(function()
        local x <close> = setmetatable({}, { __close = function() CLOSED = true end })
        return wait()
      end)
      return select(2, coroutine.resume(CO))
    end
    function meddle()
      local said = {}
      for _, co in ipairs({ CO, ROOT }) do
        local status, _, cause = coroutine.status(co), coroutine.resume(co, 1)
        said[#said + 1] = ('%s: %s, %s'):format(status, cause, pcall(coroutine.close, co))
      end
      return said
    end";

#[test]
fn other_calls_run_meanwhile_and_cannot_disturb_one_that_waits() {
    let mut sandbox = sandbox(&format!("function wait() return double(21) end {WAITER}"));
    let run = sandbox.function("run").unwrap();
    let mut first = pin!(run.call_async::<i64>(()));
    assert!(poll_once(first.as_mut()).is_pending());
    let said: Vec<String> = sandbox.call("meddle", ()).unwrap();
    assert_eq!(said, ["normal: cannot resume non-suspended coroutine, false"; 2]);
    assert_eq!(block_on(run.call_async::<i64>(())).unwrap(), 42);
    assert_eq!(block_on(first).unwrap(), 42);
}

#[test]
fn an_async_call_cannot_resume_or_close_the_idle_main_thread() {
    let mut sandbox =
        sandbox(&format!("{WAITER} CO, ROOT = coroutine.running(), coroutine.running()"));
    let said: Vec<String> = block_on(sandbox.call_async("meddle", ())).unwrap();
    assert_eq!(said, ["normal: cannot resume non-suspended coroutine, false"; 2]);
    assert_eq!(sandbox.call::<String>("type", 1).unwrap(), "number");
}

#[test]
fn dropping_the_future_drops_the_hosts_and_runs_no_more_lua() {
    let alive = Arc::new(());
    let token = Arc::downgrade(&alive);
    let wait = HostTable::new().async_function("wait", move |()| {
        let token = token.upgrade();
        async move { Ok(pending::<bool>().await && token.is_some()) }
    });
    let mut sandbox = started(within(Limits::default().with_memory(1 << 20)).globals(wait), WAITER);
    for _ in 0..3000 {
        let mut call = pin!(sandbox.call_async::<bool>("run", ()));
        assert!(poll_once(call.as_mut()).is_pending());
        assert_eq!(Arc::strong_count(&alive), 2);
    }
    assert_eq!(Arc::strong_count(&alive), 1);
    let said: Vec<String> = sandbox.call("meddle", ()).unwrap();
    assert_eq!(said, ["dead: cannot resume dead coroutine, true"; 2]);
    assert_eq!(sandbox.global("CLOSED").unwrap(), Value::Nil);
}

#[test]
fn a_call_whose_sandbox_goes_while_it_waits_is_an_error() {
    let sandbox = sandbox("");
    let double = sandbox.function("double").unwrap();
    let mut call = pin!(double.call_async::<i64>(1));
    assert!(poll_once(call.as_mut()).is_pending());
    drop(sandbox);
    assert_eq!(block_on(call).unwrap_err().kind(), ErrorKind::Expired);
}

#[test]
fn calls_from_many_threads_take_turns() {
    let sandbox = sandbox("SUM = 0 function add() local more = double(1) SUM = SUM + more end");
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..50).for_each(|_| block_on(sandbox.call_async("add", ())).unwrap()));
        }
    });
    assert_eq!(sandbox.global("SUM").unwrap(), Value::Integer(400));
}

#[test]
fn an_async_method_is_charged_for_what_it_adds() {
    let class = Class::<Vec<u8>>::new("Bytes").size(Vec::len).async_method(
        "receive",
        async |bytes: Object<Vec<u8>>, count: usize| {
            pause().await;
            Ok(bytes.with_mut(|bytes| bytes.resize(count, 0))?)
        },
    );
    let builder = within(Limits::default().with_memory(1 << 20)).class(class);
    let sandbox = started(builder, "function run(bytes, count) bytes:receive(count) end");
    let bytes = Object::new(Vec::<u8>::new());
    block_on(sandbox.call_async::<()>("run", (&bytes, 3))).unwrap();
    assert_eq!(bytes.with(Vec::len).unwrap(), 3);
    let error = block_on(sandbox.call_async::<()>("run", (&bytes, 2 << 20))).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::MemoryLimit);
}

#[test]
fn memory_may_run_out_at_any_point() {
    let script = "return coroutine.wrap(later)(function() return double(#('ab'):rep(900)) end)";
    let mut successes = 0;
    for memory in (15_000..60_000).step_by(53) {
        let run = async {
            let mut sandbox =
                within(Limits::default().with_memory(memory)).globals(api()).build()?;
            sandbox.load(&plugin(script))?.call_async::<i64>(()).await
        };
        match block_on(run) {
            Ok(result) => successes += i32::from(result == 3600),
            Err(error) => assert_eq!(error.kind(), ErrorKind::MemoryLimit, "{memory}: {error}"),
        }
    }
    assert!(successes > 0);
}
