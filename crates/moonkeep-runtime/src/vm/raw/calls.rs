//! Calls and errors, in both directions.

use std::ffi::{CStr, c_int};
use std::{fmt, mem};

use mlua::ffi;

use super::stack::api;
use super::{Slot, Stack, Type};

/// A function for Lua to call. It returns how many results it has pushed.
pub(super) type Native = unsafe extern "C-unwind" fn(Stack<'_>) -> c_int;

/// An error was caught. Its value is on top of the stack.
pub(super) struct Failed;

/// The parts of Lua's standard library that reach nothing outside the state.
#[derive(Clone, Copy)]
pub(super) enum Library {
    Base,
    Coroutine,
    Math,
    String,
    Table,
    Utf8,
}

impl Stack<'_> {
    /// Where the running function finds a value that it has captured, counting from 1.
    pub(super) const fn upvalue(number: c_int) -> Slot {
        ffi::lua_upvalueindex(number)
    }

    api! { raw;
        /// Pushes a function, which captures the top `upvalues` values.
        fn push_native(native: Native, upvalues: c_int) {
            // `Stack` is a transparent wrapper of the pointer that Lua passes.
            ffi::lua_pushcclosure(raw, mem::transmute::<Native, ffi::lua_CFunction>(native), upvalues)
        }
        /// Calls the function below the top `arguments` values.
        fn call(arguments: c_int, results: c_int) { ffi::lua_call(raw, arguments, results) }
        /// Raises the value on top.
        fn throw() -> ! { ffi::lua_error(raw) }
        /// Pushes `file:line: ` of a frame: 1 is the running function's caller.
        fn push_position(level: c_int) { ffi::luaL_where(raw, level) }
        /// Pops a value, which becomes the globals of the chunk in `slot`.
        fn set_environment(slot: Slot) {
            if ffi::lua_setupvalue(raw, slot, 1).is_null() {
                ffi::lua_pop(raw, 1);
            }
        }
        /// Opens a library under a global name, and pushes its table.
        fn open(library: Library, name: &CStr) {
            let open = match library {
                Library::Base => ffi::luaopen_base,
                Library::Coroutine => ffi::luaopen_coroutine,
                Library::Math => ffi::luaopen_math,
                Library::String => ffi::luaopen_string,
                Library::Table => ffi::luaopen_table,
                Library::Utf8 => ffi::luaopen_utf8,
            };
            ffi::luaL_requiref(raw, name.as_ptr(), open, 1)
        }
        /// Goes on as the function of Lua's own that is the first upvalue. That gets no frame of its
        /// own, so its messages name the script's line and call.
        fn run_original() -> c_int {
            ffi::lua_tocfunction(raw, Self::upvalue(1)).map_or(0, |original| original(raw))
        }
    }

    /// Raises a message, with the caller's position before it.
    #[cold]
    pub(super) unsafe fn raise(self, message: fmt::Arguments<'_>) -> ! {
        self.push_position(1);
        self.push_formatted(message);
        self.concat(2);
        self.throw()
    }

    /// Raises `bad argument #n to 'name' (reason)`.
    #[cold]
    pub(super) unsafe fn refuse(self, argument: Slot, reason: fmt::Arguments<'_>) -> ! {
        self.push_formatted(reason);
        ffi::luaL_argerror(self.raw, argument, ffi::lua_tostring(self.raw, -1));
        unreachable!("luaL_argerror always raises")
    }

    /// Raises `bad argument #n to 'name' (x expected, got y)`.
    #[cold]
    pub(super) unsafe fn refuse_type(self, argument: Slot, expected: &str) -> ! {
        let mut found = self.type_name(argument);
        if self.type_of(argument) == Type::Table && self.push_metatable(argument) {
            self.push_bytes(b"__name");
            self.raw_get(-2);
            found = self.bytes(-1).and_then(|name| str::from_utf8(name).ok()).unwrap_or(found);
        }
        self.refuse(argument, format_args!("{expected} expected, got {found}"))
    }

    /// Runs `body` in a new frame, which takes the top `arguments` values. What it leaves in that
    /// frame stays on the stack. Never raises.
    ///
    /// `body` is `Copy`, so it owns nothing that an error could fail to drop.
    pub(super) unsafe fn protect<F>(self, arguments: c_int, body: F) -> Result<(), Failed>
    where
        F: FnOnce(Stack<'_>) + Copy,
    {
        unsafe extern "C-unwind" fn enter<F: FnOnce(Stack<'_>) + Copy>(lua: Stack<'_>) -> c_int {
            // The last argument points at `body`, which outlives this call.
            let body = *ffi::lua_touserdata(lua.raw, -1).cast::<F>();
            lua.pop(1);
            body(lua);
            lua.top()
        }
        self.push_native(enter::<F>, 0);
        self.insert(-arguments - 1);
        ffi::lua_pushlightuserdata(self.raw, (&raw const body).cast_mut().cast());
        self.try_call(arguments + 1, 0)
    }

    /// Calls the function below the top `arguments` values, with the message handler in the slot
    /// `handler`, or none for 0. Never raises.
    #[inline]
    pub(super) unsafe fn try_call(self, arguments: c_int, handler: Slot) -> Result<(), Failed> {
        let status = ffi::lua_pcall(self.raw, arguments, ffi::LUA_MULTRET, handler);
        if status == ffi::LUA_OK { Ok(()) } else { Err(Failed) }
    }
}
