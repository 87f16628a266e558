//! Workers. This is a program of its own, because the threads that it abandons keep running.

#![cfg(test)]

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use moonkeep_runtime::{
    CancelHandle, Error, ErrorKind, Limits, Sandbox, SandboxBuilder, Source, Worker,
};

/// Follows a `__call` cycle on a stack that has room for `slots` values. That takes quadratic time,
/// and calls no hook.
fn call_cycle(slots: u32) -> String {
    format!(
        "local big = table.pack(table.unpack({{}}, 1, {slots}))
         local t = {{}} setmetatable(t, {{ __call = t }}) pcall(t)"
    )
}

fn short_limit() -> SandboxBuilder {
    Sandbox::builder().limits(Limits::default().with_time(Duration::from_millis(300)))
}

fn run(worker: &mut Worker, builder: SandboxBuilder, script: &str) -> Result<(), ErrorKind> {
    let source = Source::new("plugin.lua", script);
    let job = move || builder.build()?.run(&source);
    worker.run(job).flatten().map_err(|error: Error| error.kind())
}

/// One test, since the bound on abandoned workers holds for the whole process.
#[test]
fn only_a_stop_that_does_not_arrive_costs_a_worker() {
    let mut worker = Worker::new();
    assert_eq!(run(&mut worker, short_limit(), "while true do end"), Err(ErrorKind::TimeLimit));

    // A host function may take longer than the limit and the grace together.
    let nap = |()| {
        thread::sleep(Duration::from_millis(1800));
        Ok(())
    };
    assert_eq!(run(&mut worker, short_limit().function("nap", nap), "nap()"), Ok(()));

    let panic = std::panic::catch_unwind(|| Worker::new().run(|| panic!("in the job")));
    assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"in the job"));

    // Cancelling counts like a passed limit, also after a host function has returned.
    let cancel = CancelHandle::new();
    let (started, has_started) = mpsc::channel();
    let builder = (Sandbox::builder().cancel_handle(cancel.clone()))
        .limits(Limits::default().with_time(Duration::MAX).with_total_time(Duration::MAX))
        .function("started", move |()| Ok(started.send(())?));
    let canceller = thread::spawn(move || {
        has_started.recv().unwrap();
        thread::sleep(Duration::from_millis(500));
        cancel.cancel();
    });
    let script = call_cycle(900_000).replace("pcall(t)", "started() pcall(t)");
    assert_eq!(run(&mut worker, builder, &script), Err(ErrorKind::Abandoned));
    canceller.join().unwrap();
    assert_eq!(run(&mut worker, Sandbox::builder(), "x = 1"), Ok(()));

    // On a busy machine a script can be stopped before it reaches the cycle, so some may need a
    // second try.
    let hang = || {
        let builder =
            Sandbox::builder().limits(Limits::default().with_time(Duration::from_secs(1)));
        run(&mut Worker::new(), builder, &call_cycle(900_000))
    };
    let mut abandoned = 1;
    for _ in 0..5 {
        let runs: Vec<_> = (abandoned..8).map(|_| thread::spawn(hang)).collect();
        let ends = runs.into_iter().map(|run| run.join().unwrap());
        abandoned += ends.filter(|end| *end == Err(ErrorKind::Abandoned)).count();
    }
    assert_eq!(abandoned, 8);
    assert_eq!(run(&mut worker, Sandbox::builder(), "x = 1"), Err(ErrorKind::WorkerLimit));
    assert_eq!(run(&mut Worker::with_reserve(), Sandbox::builder(), "x = 1"), Ok(()));
}
