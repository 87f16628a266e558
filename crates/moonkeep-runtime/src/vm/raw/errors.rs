//! Raising the errors of Rust in Lua, and catching those of Lua.

use std::ffi::c_int;

use super::{Stack, Type};
use crate::vm::failure;
use crate::{Error, ErrorKind};

impl Stack<'_> {
    /// Runs the part of a native function that owns Rust values, and raises once they are dropped.
    /// `body` itself must not raise.
    #[inline]
    pub(super) unsafe fn raising<T: Copy>(self, body: impl FnOnce() -> Result<T, Error>) -> T {
        let result = body().map_err(|error| self.push_error(error));
        if self.context().is_stopping() {
            self.throw_stop();
        }
        result.unwrap_or_else(|()| self.throw())
    }

    /// Replaces the running function's values with the text of `error`. Never raises.
    #[cold]
    unsafe fn push_error(self, error: Error) {
        let error = error.or_located(self.location());
        let text = failure::lua_text(&error);
        self.set_top(0);
        // If this fails, it leaves the memory error to raise instead.
        _ = self.protect(0, |lua| lua.push_bytes(text.as_bytes()));
        self.context().trail.note_raised(error);
    }

    /// Pops the value of a caught error. One that Rust raised gets its own kind back; any other has
    /// `kind`. Never raises.
    #[cold]
    pub(super) unsafe fn pop_error(self, kind: ErrorKind) -> Error {
        let error = self.context().explain(self.bytes(-1).ok_or(self.type_name(-1)), kind);
        self.pop(1);
        error
    }
}

/// The outermost message handler. It runs where the error was raised.
pub(super) unsafe extern "C-unwind" fn describe(lua: Stack<'_>) -> c_int {
    if lua.is_stopped() {
        return 1;
    }
    lua.context().trail.note_uncaught(lua.address(1), lua.traceback());
    if lua.type_of(1) == Type::Number || lua.has_metamethod(1, c"__tostring") {
        lua.push_as_text(1);
    } else if lua.type_of(1) == Type::Table {
        lua.push_bytes(b"message");
        lua.raw_get(1);
        if lua.type_of(-1) != Type::String {
            lua.pop(1);
        }
    }
    1
}
