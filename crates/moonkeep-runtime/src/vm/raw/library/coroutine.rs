//! The functions that switch threads or tell about them.
//!
//! An async host function waits by yielding through all coroutines, up to the thread of its async
//! call. These functions pass that yield on, and hide both it and that thread from scripts.

use std::ffi::c_int;

use mlua::ffi;

use super::Namespace;
use crate::vm::raw::{Coroutine, Library, Mark, Outcome, Stack, Status, Type};

pub(super) const NAMESPACE: Namespace = Namespace {
    name: c"coroutine",
    library: Some(Library::Coroutine),
    kept: &["create"],
    ours: &[
        (c"close", close),
        (c"isyieldable", isyieldable),
        (c"resume", resume),
        (c"running", running),
        (c"status", status),
        (c"wrap", wrap),
        (c"yield", suspend),
    ],
};

unsafe fn first_argument(lua: Stack<'_>) -> Coroutine<'_> {
    lua.coroutine(1).unwrap_or_else(|| lua.refuse_type(1, "thread"))
}

unsafe extern "C-unwind" fn status(lua: Stack<'_>) -> c_int {
    lua.push_bytes(match first_argument(lua).status(lua) {
        Status::Running => b"running",
        Status::Normal => b"normal",
        Status::Suspended => b"suspended",
        Status::Dead => b"dead",
    });
    1
}

unsafe extern "C-unwind" fn running(lua: Stack<'_>) -> c_int {
    let is_main = ffi::lua_pushthread(lua.raw) != 0;
    lua.push_bool(is_main || lua.mark() == Mark::Root);
    2
}

unsafe extern "C-unwind" fn isyieldable(lua: Stack<'_>) -> c_int {
    let thread = if lua.top() == 0 { lua } else { first_argument(lua).0 };
    lua.push_bool(thread.mark() != Mark::Root && ffi::lua_isyieldable(thread.raw) != 0);
    1
}

unsafe extern "C-unwind" fn suspend(lua: Stack<'_>) -> c_int {
    if lua.mark() == Mark::Root {
        lua.push_bytes(b"attempt to yield from outside a coroutine");
        lua.throw();
    }
    lua.run_original()
}

unsafe extern "C-unwind" fn resume(lua: Stack<'_>) -> c_int {
    report(lua, first_argument(lua).resume(lua, lua.top() - 1))
}

unsafe extern "C-unwind" fn close(lua: Stack<'_>) -> c_int {
    match first_argument(lua).close(lua) {
        Outcome::Refused(reason) => lua.raise(format_args!("{reason}")),
        outcome => report(lua, outcome),
    }
}

/// Returns `true` and the values, or `false` and the error.
unsafe fn report(lua: Stack<'_>, outcome: Outcome) -> c_int {
    unsafe extern "C-unwind" fn go_on(raw: *mut ffi::lua_State, _: c_int, _: isize) -> c_int {
        let lua = Stack::from_raw(raw);
        lua.pop(1);
        report(lua, first_argument(lua).resume_after_wait(lua))
    }
    let (is_fine, count) = match outcome {
        Outcome::Values(count) => (true, count),
        Outcome::Error => (false, 1),
        Outcome::Refused(reason) => {
            lua.push_bytes(reason.as_bytes());
            (false, 1)
        }
        Outcome::Waiting => return lua.wait_for(1, go_on),
    };
    lua.push_bool(is_fine);
    lua.insert(-count - 1);
    count + 1
}

unsafe extern "C-unwind" fn wrap(lua: Stack<'_>) -> c_int {
    unsafe extern "C-unwind" fn wrapped(lua: Stack<'_>) -> c_int {
        pass_on(lua, |coroutine| coroutine.resume(lua, lua.top()))
    }
    lua.expect(1, Type::Function);
    lua.push_coroutine(1);
    lua.push_native(wrapped, 1);
    1
}

/// Resumes the coroutine that is the first upvalue, and returns its values or raises its error.
unsafe fn pass_on(lua: Stack<'_>, resume: impl FnOnce(Coroutine<'_>) -> Outcome + Copy) -> c_int {
    unsafe extern "C-unwind" fn go_on(raw: *mut ffi::lua_State, _: c_int, _: isize) -> c_int {
        let lua = Stack::from_raw(raw);
        lua.pop(1);
        pass_on(lua, |coroutine| coroutine.resume_after_wait(lua))
    }
    let Some(coroutine) = lua.coroutine(Stack::upvalue(1)) else { return 0 };
    match resume(coroutine) {
        Outcome::Values(count) => return count,
        Outcome::Refused(reason) => lua.raise(format_args!("{reason}")),
        Outcome::Waiting => return lua.wait_for(Stack::upvalue(1), go_on),
        Outcome::Error => {}
    }
    let trail = &lua.context().trail;
    trail.note_leaving_coroutine(lua.address(-1), coroutine.0.traceback());
    if coroutine.status(lua) == Status::Dead {
        // Closing leaves the error on top again, or one from a `__close` handler.
        coroutine.close(lua);
    }
    if lua.type_of(-1) == Type::String {
        let before = lua.address(-1);
        lua.push_position(1);
        lua.insert(-2);
        lua.concat(2);
        trail.note_reworded(before, lua.address(-1));
    }
    lua.throw()
}
