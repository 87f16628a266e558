//! Switching between Lua threads, so that the meter always knows which one runs.

use std::ffi::c_int;
use std::mem;

use mlua_sys as ffi;

use super::{Slot, Stack};

/// A Lua thread other than the running one, unless its status says so.
#[derive(Clone, Copy)]
pub(crate) struct Coroutine<'a>(Stack<'a>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Running,
    /// It has resumed another.
    Normal,
    Suspended,
    Dead,
}

/// How a switch to a coroutine ended.
pub(crate) enum Outcome {
    /// This many values have moved to the caller's stack.
    Values(c_int),
    /// The coroutine failed, and its error has moved to the caller's stack.
    Error,
    /// The switch is not possible.
    Refused(&'static str),
}

/// The byte that Lua sets aside for the host in each thread; a new thread copies the main thread's.
///
/// It marks a coroutine that a stop has ended. An error from a hook leaves that thread's hooks off
/// for good, so its `__close` handlers must never run.
fn mark(thread: Stack<'_>) -> *mut bool {
    // SAFETY: the thread is alive.
    unsafe { ffi::lua_getextraspace(thread.raw).cast() }
}

pub(super) fn clear_mark(thread: Stack<'_>) {
    // SAFETY: the extra space is as large as a pointer, and nothing else uses it.
    unsafe { mark(thread).write(false) }
}

impl<'a> Stack<'a> {
    /// The value, if it is a coroutine. It must stay in its slot while it is used.
    pub(crate) fn coroutine(self, slot: Slot) -> Option<Coroutine<'a>> {
        // SAFETY: the slot keeps the thread alive.
        unsafe {
            let raw = ffi::lua_tothread(self.raw, slot);
            (!raw.is_null()).then(|| Coroutine(Stack::from_raw(raw)))
        }
    }

    /// Pushes a new coroutine, whose body is the function in `slot`.
    pub(crate) fn push_coroutine(self, slot: Slot) {
        // SAFETY: the caller keeps the stack rules, and a new thread has room for one value.
        unsafe {
            let thread = ffi::lua_newthread(self.raw);
            ffi::lua_pushvalue(self.raw, slot);
            ffi::lua_xmove(self.raw, thread, 1);
        }
    }
}

impl Coroutine<'_> {
    pub(crate) fn status(self, caller: Stack<'_>) -> Status {
        let Self(thread) = self;
        // SAFETY: the thread is alive, and all zeroes is a valid `lua_Debug`.
        let (code, has_frames) = unsafe {
            (ffi::lua_status(thread.raw), ffi::lua_getstack(thread.raw, 0, &mut mem::zeroed()) != 0)
        };
        match code {
            _ if thread.raw == caller.raw => Status::Running,
            ffi::LUA_OK if has_frames => Status::Normal,
            ffi::LUA_OK if thread.top() > 0 => Status::Suspended,
            ffi::LUA_YIELD => Status::Suspended,
            _ => Status::Dead,
        }
    }

    /// Runs the coroutine with the caller's top `arguments` values, until it yields or ends.
    pub(crate) fn resume(self, caller: Stack<'_>, arguments: c_int) -> Outcome {
        let Self(thread) = self;
        match self.status(caller) {
            Status::Dead => return Outcome::Refused("cannot resume dead coroutine"),
            Status::Suspended if thread.reserve(arguments) => {}
            Status::Suspended => return Outcome::Refused("too many arguments to resume"),
            _ => return Outcome::Refused("cannot resume non-suspended coroutine"),
        }
        let mut results = 0;
        // SAFETY: the coroutine is suspended, and has room for the arguments.
        let code = self.switch(caller, || unsafe {
            ffi::lua_xmove(caller.raw, thread.raw, arguments);
            ffi::lua_resume(thread.raw, caller.raw, arguments, &mut results)
        });
        if code != ffi::LUA_OK && code != ffi::LUA_YIELD {
            self.hand_over(caller, 1);
            Outcome::Error
        } else if caller.reserve(results + 1) {
            self.hand_over(caller, results);
            Outcome::Values(results)
        } else {
            thread.pop(results);
            Outcome::Refused("too many results to resume")
        }
    }

    /// Closes the pending variables of a suspended or dead coroutine.
    pub(crate) fn close(self, caller: Stack<'_>) -> Outcome {
        let Self(thread) = self;
        match self.status(caller) {
            Status::Running => return Outcome::Refused("cannot close a running coroutine"),
            Status::Normal => return Outcome::Refused("cannot close a normal coroutine"),
            // SAFETY: every thread's mark is initialised, by `clear_mark` or as a copy.
            _ if unsafe { mark(thread).read() } => return Outcome::Values(0),
            _ => {}
        }
        // SAFETY: the coroutine is not active.
        match self.switch(caller, || unsafe { ffi::lua_closethread(thread.raw, caller.raw) }) {
            ffi::LUA_OK => Outcome::Values(0),
            _ => {
                self.hand_over(caller, 1);
                Outcome::Error
            }
        }
    }

    /// Runs `enter`, which never raises, with the coroutine as the running thread.
    fn switch(self, caller: Stack<'_>, enter: impl FnOnce() -> c_int) -> c_int {
        // Each thread counts its own instructions, so many short ones would never reach a hook.
        caller.checkpoint();
        self.0.take_over();
        let code = enter();
        if code != ffi::LUA_OK && code != ffi::LUA_YIELD && self.0.is_stopped() {
            // SAFETY: as in `clear_mark`.
            unsafe { mark(self.0).write(true) };
        }
        caller.take_over();
        code
    }

    fn hand_over(self, caller: Stack<'_>, count: c_int) {
        // SAFETY: the coroutine has the values, and the caller has room for them.
        unsafe { ffi::lua_xmove(self.0.raw, caller.raw, count) }
    }
}
