//! Rust values whose methods scripts call.

use std::sync::Arc;

use insta::assert_snapshot;
use moonkeep_runtime::{
    Callback, Class, ErrorKind, HostError, Limits, Object, Opaque, Sandbox, SandboxBuilder, Value,
};

use crate::support::{outcome_in, plugin, shown, started, within};

struct Buffer(Vec<String>);

struct Window;

fn editor(builder: SandboxBuilder) -> SandboxBuilder {
    let buffer = Class::<Buffer>::new("Buffer")
        .method("line", |buffer, number: usize| Ok(buffer.0.get(number - 1).cloned()))
        .method("each", |buffer, visit: Callback| {
            Ok(buffer.0.iter().try_for_each(|line| visit.call::<()>(line))?)
        })
        .method_mut("append", |buffer, line: String| {
            buffer.0.push(line);
            Ok(())
        })
        .method_mut("clear", |buffer, ()| Ok(std::mem::take(&mut buffer.0).len()))
        .size(|buffer| buffer.0.iter().map(String::len).sum());
    builder
        .class(buffer)
        .class(Class::<Window>::new("Window"))
        .value("window", Object::new(Window))
        .function("open", |lines: Vec<String>| Ok(Object::new(Buffer(lines))))
        .function("same", |buffers: Vec<Object<Buffer>>| Ok(buffers))
        .function("pad", |(buffer, size): (Object<Buffer>, usize)| {
            Ok(buffer.with_mut(|buffer| buffer.0.push(" ".repeat(size)))?)
        })
}

fn outcome(script: &str) -> String {
    let builder = editor(within(Limits::default().with_memory(1 << 20)));
    outcome_in(builder, &format!("local buffer = open({{ 'a' }}) {script}"))
}

#[test]
fn methods_read_and_change_the_value() {
    assert_eq!(outcome("buffer:append('b') return buffer:line(2), buffer:line(3)"), "b nil");
    assert_eq!(outcome("buffer:each(function() X = buffer:line(1) end) return X"), "a");
    assert_snapshot!(outcome("buffer:each(function()\nbuffer:clear() end)"), @"busy: plugin.lua:2: Buffer:clear: the Buffer is in use by another call");
}

#[test]
fn an_object_keeps_its_identity_and_hides_its_inside() {
    assert_eq!(
        outcome("return ({ [buffer] = 1 })[same({ buffer })[1]], buffer == open({})"),
        "1 false"
    );
    let script =
        "return type(buffer), getmetatable(buffer), tostring(buffer):match('%a+'), buffer.__gc";
    assert_eq!(outcome(script), "userdata false Buffer nil");
    assert_snapshot!(outcome("buffer.line = nil"), @"runtime-error: plugin.lua:1: attempt to index a Buffer value (local 'buffer')");
    let sandbox = started(editor(Sandbox::builder()), "");
    assert_eq!(sandbox.global("window").unwrap(), Value::Opaque(Opaque::Userdata));
}

#[test]
fn a_wrong_call_names_the_method_the_position_and_the_line() {
    assert_snapshot!(outcome("\nbuffer:line('x')"), @"wrong-data: plugin.lua:2: bad argument #1 to `Buffer:line`: expected usize, found a string");
    assert_snapshot!(outcome("\nbuffer.line(1)"), @"wrong-data: plugin.lua:2: bad object for `Buffer:line`: expected Buffer, found a number");
    assert_snapshot!(outcome("\nbuffer.line(window, 1)"), @"wrong-data: plugin.lua:2: bad object for `Buffer:line`: expected Buffer, found Window");
    assert_snapshot!(outcome("\nsame({ buffer, window })"), @"wrong-data: plugin.lua:2: bad argument #1 to `same` at `[2]`: expected Buffer, found Window");
    assert_snapshot!(outcome("\npad({}, 1)"), @"wrong-data: plugin.lua:2: bad argument #1 to `pad`: expected Buffer, found an empty table");
    assert_snapshot!(outcome("\nbuffer:append(window)"), @"wrong-data: plugin.lua:2: bad argument #1 to `Buffer:append`: a value of the host is not data");
    let error =
        started(Sandbox::builder(), "").call::<()>("type", Object::new(Window)).unwrap_err();
    assert_snapshot!(format!("{}; {}", shown(&error), error.hint()), @"wrong-data: bad value from the host: Window has no class here; give the sandbox a `Class` for the type, with `SandboxBuilder::class`");
}

#[test]
fn a_lent_object_gives_an_error_afterwards() {
    let script = "function save(buffer) KEPT = buffer buffer:append('end') end
                  function later() return KEPT:line(1) end";
    let mut sandbox = started(editor(Sandbox::builder()), script);
    let mut buffer = Buffer(Vec::new());
    let escaped = Object::lend(&mut buffer, |buffer| {
        sandbox.call::<()>("save", buffer).unwrap();
        assert_eq!(buffer.take().err().unwrap().kind(), ErrorKind::Busy);
        buffer.clone()
    });
    assert_eq!(buffer.0, ["end"]);
    let error = sandbox.call::<()>("later", ()).unwrap_err();
    assert_snapshot!(format!("{}; {}", shown(&error), error.hint()), @"expired: plugin.lua:2: Buffer:line: the Buffer was lent for a call that has ended; use it only during the call that it was given to");
    assert_eq!(escaped.with(|_| ()).unwrap_err().kind(), ErrorKind::Expired);

    let owned = Object::new(buffer);
    sandbox.call::<()>("save", &owned).unwrap();
    assert_eq!(owned.take().unwrap().0, ["end", "end"]);
    assert_snapshot!(shown(&sandbox.call::<()>("later", ()).unwrap_err()), @"expired: plugin.lua:2: Buffer:line: the Buffer has been taken back");
}

#[test]
fn a_loan_ends_when_its_scope_panics() {
    let mut escaped = None;
    let scope = std::panic::AssertUnwindSafe(|| {
        Object::lend(&mut Window, |window| {
            escaped = Some(window.clone());
            panic!("in the scope");
        })
    });
    assert!(std::panic::catch_unwind(scope).is_err());
    assert_eq!(escaped.unwrap().with(|_| ()).unwrap_err().kind(), ErrorKind::Expired);
}

#[test]
fn an_object_lives_as_long_as_lua_reaches_it() {
    let alive = Arc::new(());
    let builder = Sandbox::builder().class(Class::<Arc<()>>::new("Token"));
    let mut sandbox = started(builder, "function keep(it) KEPT = it collectgarbage() end");
    let mut keep = |token: Option<Object<Arc<()>>>| {
        sandbox.call::<()>("keep", token).unwrap();
        Arc::strong_count(&alive) - 1
    };
    assert_eq!(keep(Some(Object::new(alive.clone()))), 1);
    assert_eq!(keep(None), 0);
    assert_eq!(keep(Some(Object::new(alive.clone()))), 1);
    drop(sandbox);
    assert_eq!(Arc::strong_count(&alive), 1);
}

#[test]
fn the_size_of_an_object_counts_while_lua_holds_it() {
    let limit = "memory-limit: plugin.lua:1: the script passed its memory limit of 1 MiB";
    let repeated = |step| {
        outcome(&format!(
            "local all, text = {{}}, ('x'):rep(1e5) for i = 1, 50 do {step} end return 'fits'"
        ))
    };
    assert_eq!(repeated("all[i] = open({ text })"), limit);
    assert_eq!(repeated("pcall(buffer.append, buffer, text)"), limit);
    assert_eq!(repeated("pad(buffer, 1e5)"), limit);
    assert_eq!(repeated("open({ text })"), "fits");
    assert_eq!(repeated("buffer:append(text) buffer:clear()"), "fits");
}

#[test]
fn only_the_growth_of_a_lent_object_counts() {
    let script = "function grow(buffer, size) pad(buffer, size) end";
    let mut sandbox = started(editor(within(Limits::default().with_memory(1 << 20))), script);
    let mut large = Buffer(vec![" ".repeat(4 << 20)]);
    let mut grow = |size| Object::lend(&mut large, |it| sandbox.call::<()>("grow", (it, size)));
    grow(1000).unwrap();
    assert_eq!(grow(2 << 20).unwrap_err().kind(), ErrorKind::MemoryLimit);
}

#[test]
fn a_panic_in_a_method_a_size_or_a_destructor_does_not_reach_lua() {
    struct Bomb(bool);
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("in the destructor");
        }
    }
    let class = Class::<Bomb>::new("Bomb")
        .method_mut("go", |_, ()| -> Result<(), HostError> { panic!("sk-secret") })
        .size(|bomb| if bomb.0 { panic!("sk-secret") } else { 0 });
    let builder = || {
        (Sandbox::builder().class(class.clone()))
            .function("bomb", |has_bad_size: bool| Ok(Object::new(Bomb(has_bad_size))))
    };
    assert_snapshot!(outcome_in(builder(), "KEPT = bomb(false) pcall(KEPT.go, KEPT) KEPT:go()"), @"host-error: plugin.lua:1: the host function `Bomb:go` panicked");
    assert_snapshot!(outcome_in(builder(), "bomb(true)"), @"host-error: plugin.lua:1: the host function `size` panicked");
    let classless = Sandbox::builder().function("bomb", |()| Ok(Object::new(Bomb(false))));
    assert_eq!(outcome_in(classless, "return (pcall(bomb))"), "false");
    assert_eq!(outcome_in(builder(), "bomb(false) collectgarbage() return 'alive'"), "alive");
}

#[test]
fn a_destructor_that_calls_a_script_is_under_the_limits() {
    struct Guard(Callback, std::sync::mpsc::Sender<ErrorKind>);
    impl Drop for Guard {
        fn drop(&mut self) {
            let brief = self.0.with_time(std::time::Duration::from_millis(10));
            self.1.send(brief.call::<()>(()).unwrap_err().kind()).unwrap();
        }
    }
    let (sender, ends) = std::sync::mpsc::channel();
    let builder = (Sandbox::builder().class(Class::<Guard>::new("Guard")))
        .function("guard", move |it: Callback| Ok(Object::new(Guard(it, sender.clone()))));
    let mut sandbox = started(builder, "function spin() while true do end end KEPT = guard(spin)");
    sandbox.run(&plugin("guard(spin) collectgarbage()")).unwrap();
    drop(sandbox);
    assert_eq!(ends.iter().collect::<Vec<_>>(), [ErrorKind::TimeLimit, ErrorKind::Expired]);
}

#[test]
fn memory_may_run_out_at_any_point() {
    let script = plugin(
        "local buffer = open({ ('ab'):rep(400) })
         coroutine.wrap(function() buffer:each(function(line) same({ buffer, open({ line }) }) end) end)()
         local deep = {} for _ = 1, 30 do deep = { deep } end pcall(same, deep)
         return buffer, function() end",
    );
    let mut successes = 0;
    for memory in (15_000..60_000).step_by(53) {
        let sandbox = editor(within(Limits::default().with_memory(memory))).build();
        match sandbox.and_then(|mut it| it.eval::<(Object<Buffer>, Callback)>(&script)) {
            Ok((buffer, _)) => successes += buffer.with(|buffer| buffer.0.len()).unwrap(),
            Err(error) => assert_eq!(error.kind(), ErrorKind::MemoryLimit, "{memory}: {error}"),
        }
    }
    assert!(successes > 0);
}
