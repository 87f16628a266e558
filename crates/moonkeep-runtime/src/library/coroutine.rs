//! The functions that switch threads.

use std::ffi::c_int;

use super::Shelf;
use crate::vm::{Coroutine, Library, Outcome, Stack, Status, Type};

pub(super) const SHELF: Shelf = Shelf {
    name: c"coroutine",
    library: Some(Library::Coroutine),
    kept: &["create", "isyieldable", "running", "status", "yield"],
    ours: &[(c"close", close), (c"resume", resume), (c"wrap", wrap)],
};

fn first_argument(lua: Stack<'_>) -> Coroutine<'_> {
    lua.coroutine(1).unwrap_or_else(|| lua.refuse_type(1, "thread"))
}

extern "C-unwind" fn resume(lua: Stack<'_>) -> c_int {
    report(lua, first_argument(lua).resume(lua, lua.top() - 1))
}

extern "C-unwind" fn close(lua: Stack<'_>) -> c_int {
    match first_argument(lua).close(lua) {
        Outcome::Refused(reason) => lua.raise(format_args!("{reason}")),
        outcome => report(lua, outcome),
    }
}

/// Returns `true` and the values, or `false` and the error.
fn report(lua: Stack<'_>, outcome: Outcome) -> c_int {
    let (is_fine, count) = match outcome {
        Outcome::Values(count) => (true, count),
        Outcome::Error => (false, 1),
        Outcome::Refused(reason) => {
            lua.push_bytes(reason.as_bytes());
            (false, 1)
        }
    };
    lua.push_bool(is_fine);
    lua.insert(-count - 1);
    count + 1
}

extern "C-unwind" fn wrap(lua: Stack<'_>) -> c_int {
    lua.expect(1, Type::Function);
    lua.push_coroutine(1);
    lua.push_native(resume_wrapped, 1);
    1
}

extern "C-unwind" fn resume_wrapped(lua: Stack<'_>) -> c_int {
    let Some(coroutine) = lua.coroutine(Stack::upvalue(1)) else { return 0 };
    match coroutine.resume(lua, lua.top()) {
        Outcome::Values(count) => return count,
        Outcome::Refused(reason) => lua.raise(format_args!("{reason}")),
        // Closing leaves the error on top again, or one from a `__close` handler.
        Outcome::Error if coroutine.status(lua) == Status::Dead => _ = coroutine.close(lua),
        Outcome::Error => {}
    }
    if lua.type_of(-1) == Type::String {
        lua.push_position(1);
        lua.insert(-2);
        lua.concat(2);
    }
    lua.throw()
}
