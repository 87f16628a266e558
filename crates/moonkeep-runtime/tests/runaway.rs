//! Every script in `fixtures/runaway` ends soon, within bounded memory, on a small stack.
//!
//! Each runs in a process of its own, which has its own peak memory and can be killed if it hangs.

#![cfg(test)]

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use moonkeep_runtime::{
    Callback, Class, Error, ErrorKind, HostTable, Limits, Modules, Object, Sandbox, Source,
};

const BUDGET: Duration = Duration::from_millis(200);
const GRACE: Duration = Duration::from_secs(1);
const MEMORY: usize = 64 << 20;
const STACK: usize = 2 << 20;

/// When a script counts as hanging.
const PATIENCE: Duration = Duration::from_secs(20);

/// Names the script that this process is to run, in place of starting one for each.
const SCRIPT: &str = "MOONKEEP_RUNAWAY_SCRIPT";

#[test]
fn every_runaway_script_ends() {
    if let Some(script) = env::var_os(SCRIPT) {
        // A sanitizer makes each frame several times as large.
        let factor = if env::var_os("MOONKEEP_SANITIZED").is_some() { 8 } else { 1 };
        let small = thread::Builder::new().stack_size(factor * STACK);
        return small.spawn(move || run(Path::new(&script))).unwrap().join().unwrap();
    }
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/runaway");
    let scripts: Vec<PathBuf> = (fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()))
        .filter(|script| cfg!(feature = "async") || !is_async(script))
        .collect();
    assert!(scripts.len() > 60);
    let failures: Vec<String> = thread::scope(|scope| {
        let halves = scripts.chunks(scripts.len().div_ceil(2));
        let workers: Vec<_> = halves
            .map(|half| {
                scope.spawn(|| half.iter().filter_map(|it| failure_of(it)).collect::<Vec<_>>())
            })
            .collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn failure_of(script: &Path) -> Option<String> {
    let mut child = Command::new(env::current_exe().unwrap())
        .arg("--nocapture")
        .env(SCRIPT, script)
        .env("RUST_BACKTRACE", "0")
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let start = Instant::now();
    while child.try_wait().unwrap().is_none() && start.elapsed() < PATIENCE {
        thread::sleep(Duration::from_millis(10));
    }
    child.kill().unwrap();
    let output = child.wait_with_output().unwrap();
    let (name, said) =
        (script.file_name().unwrap().display(), String::from_utf8_lossy(&output.stderr));
    (!output.status.success()).then(|| format!("{name}: {}{said}", output.status))
}

fn run(script: &Path) {
    let name = script.file_name().unwrap().to_str().unwrap();
    let text = fs::read_to_string(script).unwrap();
    let expectation = text.lines().next().unwrap().to_owned();
    let source =
        Source::new(name, if name.starts_with("source_") { generate(&text) } else { text });
    // Generating a source is not the sandbox's doing.
    #[cfg(target_os = "linux")]
    fs::write("/proc/self/clear_refs", "5").ok();

    let start = busy_time();
    // On a slow machine, the clock must not come before the limit that the script is about.
    let is_untimed = ["the memory limit", "the depth limit"]
        .iter()
        .any(|it| expectation.starts_with(&format!("-- Expected: {it}")));
    let budget = if is_untimed { PATIENCE } else { BUDGET };
    let limits = Limits::default().with_time(budget).with_memory(MEMORY);
    let mut builder = Sandbox::builder().limits(limits);
    if ["callback_", "object_", "async_", "require_"].iter().any(|it| name.starts_with(it)) {
        // These spend most of their time in the host.
        builder = (builder.limits(limits.with_total_time(2 * budget)).globals(app()))
            .modules(Modules::folder(script.parent().unwrap()));
    }
    let mut sandbox = builder.build().unwrap();
    let outcome = match is_async(script) {
        #[cfg(feature = "async")]
        true => futures_executor::block_on(sandbox.load(&source).unwrap().call_async(())),
        _ => sandbox.run(&source),
    };
    check_outcome(&expectation, &outcome);
    sandbox.run(&Source::new("next.lua", "local sum = 1 + 1")).unwrap();
    drop(sandbox);

    // A sanitizer takes time and memory of its own.
    if env::var_os("MOONKEEP_SANITIZED").is_some() {
        return;
    }
    let took = busy_time() - start;
    assert!(took < BUDGET + GRACE, "took {took:?}");
    #[cfg(target_os = "linux")]
    assert!(peak_memory() < 2 * MEMORY, "held {} MiB", peak_memory() >> 20);
}

fn is_async(script: &Path) -> bool {
    script.file_name().unwrap().to_str().unwrap().starts_with("async_")
}

/// What the scripts about callbacks, objects and async calls can use.
fn app() -> HostTable {
    struct Blob(Vec<u8>);
    let blob = Class::<Blob>::new("Blob")
        .method("visit", |_, visitor: Callback| Ok(visitor.call::<()>(())?))
        .method_mut("grow", |blob, more: usize| {
            blob.0.extend_from_slice(&vec![1; more]);
            Ok(())
        })
        .size(|blob| blob.0.len());
    let kept = Mutex::new(Vec::new());
    let app = HostTable::new()
        .class(blob)
        .function("app.blob", |size: usize| Ok(Object::new(Blob(vec![1; size]))))
        .function("app.call", |function: Callback| Ok(function.call::<()>(())?))
        .function("app.try", |function: Callback| Ok(function.call::<()>(()).is_ok()))
        .function("app.keep", move |functions: Vec<Callback>| {
            kept.lock().unwrap().extend(functions);
            Ok(())
        });
    #[cfg(feature = "async")]
    let app = app
        .async_function("app.ready", async |()| Ok(()))
        .async_function("app.never", async |()| Ok(std::future::pending::<bool>().await))
        .async_function("app.await", async |it: Callback| Ok(it.call_async::<()>(()).await?));
    app
}

/// Holds the outcome to the script's first line, where that allows only one kind of end.
fn check_outcome(expectation: &str, outcome: &Result<(), Error>) {
    let kind = outcome.as_ref().err().map(Error::kind);
    let expects = |start: &str| expectation.starts_with(&format!("-- Expected: {start}"));
    if expects("stopped by the time budget") && !expectation.contains(" or ") {
        assert_eq!(kind, Some(ErrorKind::TimeLimit), "{outcome:?}");
    } else if expects("the memory limit") {
        assert_eq!(kind, Some(ErrorKind::MemoryLimit), "{outcome:?}");
    } else if expects("the depth limit") {
        assert_eq!(kind, Some(ErrorKind::DepthLimit), "{outcome:?}");
    } else if ["a memory error", "an error", "a C stack", "stopped", "reported"]
        .into_iter()
        .any(expects)
    {
        assert!(
            kind.is_some() || expectation.contains("returns") || expectation.contains("quick end")
        );
    }
    if let Err(error) = outcome {
        let has_line = error.location().is_some_and(|location| location.line.is_some());
        let needs_none =
            ["Returns a source", "without a line"].iter().any(|it| expectation.contains(it));
        assert!(has_line || needs_none, "{error} has no line");
    }
}

fn generate(script: &str) -> String {
    mlua::Lua::new().load(script).eval::<mlua::LuaString>().unwrap().to_string_lossy()
}

/// The time that this thread has spent on a core, so that a busy machine fails no script.
#[cfg(target_os = "linux")]
fn busy_time() -> Duration {
    const TICK: Duration = Duration::from_millis(10);
    let stat = fs::read_to_string("/proc/thread-self/stat").unwrap();
    let user_and_system = stat.rsplit(") ").next().unwrap().split(' ').skip(11).take(2);
    TICK * user_and_system.map(|ticks| ticks.parse::<u32>().unwrap()).sum::<u32>()
}

#[cfg(not(target_os = "linux"))]
fn busy_time() -> Duration {
    std::time::UNIX_EPOCH.elapsed().unwrap()
}

#[cfg(target_os = "linux")]
fn peak_memory() -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    peak.trim().trim_end_matches(" kB").parse::<usize>().unwrap() << 10
}
