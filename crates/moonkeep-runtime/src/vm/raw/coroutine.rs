//! Switching between Lua threads, so that the hook and the allocator always know which one runs.

use std::ffi::c_int;

use mlua::ffi;

use super::{Slot, Stack};

/// A Lua thread other than the running one, unless its status says so.
#[derive(Clone, Copy)]
pub(super) struct Coroutine<'a>(pub(super) Stack<'a>);

/// What `coroutine.status` tells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    Running,
    /// It has resumed another, or waits for an async host function.
    Normal,
    Suspended,
    Dead,
}

/// What the sandbox knows about a thread. It is kept in the bytes that Lua sets aside for the host
/// in each thread, which a new thread copies from the main one.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Mark {
    Ordinary,
    /// A stop has ended it, or the async call in which it waited was dropped. It is dead, and its
    /// `__close` handlers must never run: an error from a hook leaves a thread's hooks off for good.
    Ended,
    /// It has yielded to wait for an async host function, so no script may resume it.
    Waiting,
    /// It runs an async call. To scripts it looks like the main thread.
    Root,
}

/// How a switch to a coroutine ended.
pub(super) enum Outcome {
    /// This many values have moved to the caller's stack.
    Values(c_int),
    /// The coroutine failed, and its error has moved to the caller's stack.
    Error,
    /// The switch is not possible.
    Refused(&'static str),
    /// The coroutine waits for an async host function, so the caller must wait too.
    Waiting,
}

impl<'a> Stack<'a> {
    pub(super) unsafe fn mark(self) -> Mark {
        ffi::lua_getextraspace(self.raw).cast::<Mark>().read()
    }

    pub(super) unsafe fn set_mark(self, mark: Mark) {
        ffi::lua_getextraspace(self.raw).cast::<Mark>().write(mark);
    }

    /// The value, if it is a coroutine.
    pub(super) unsafe fn coroutine(self, slot: Slot) -> Option<Coroutine<'a>> {
        let raw = ffi::lua_tothread(self.raw, slot);
        (!raw.is_null()).then(|| Coroutine(Stack::from_raw(raw)))
    }

    /// Pushes a new coroutine, whose body is the function in `slot`.
    pub(super) unsafe fn push_coroutine(self, slot: Slot) {
        let thread = ffi::lua_newthread(self.raw);
        self.push_copy(slot);
        ffi::lua_xmove(self.raw, thread, 1);
    }

    /// Yields because the coroutine in `slot` waits. `continuation` finds that coroutine on top.
    ///
    /// So each waiting thread has on top the one that it waits for, and the innermost has `nil`.
    pub(super) unsafe fn wait_for(self, slot: Slot, continuation: ffi::lua_KFunction) -> c_int {
        self.push_copy(slot);
        ffi::lua_yieldk(self.raw, 1, 0, Some(continuation))
    }
}

impl Coroutine<'_> {
    pub(super) unsafe fn status(self, caller: Stack<'_>) -> Status {
        let Self(thread) = self;
        match (thread.mark(), ffi::lua_status(thread.raw)) {
            _ if thread.raw == caller.raw => Status::Running,
            // During an async call it has values and no frame, like a coroutine that has not started.
            _ if thread.raw == caller.context().raw.main.get() => Status::Normal,
            (Mark::Ended, _) => Status::Dead,
            (Mark::Waiting | Mark::Root, _) => Status::Normal,
            (_, ffi::LUA_OK) if thread.has_frame(0) => Status::Normal,
            (_, ffi::LUA_OK) if thread.top() > 0 => Status::Suspended,
            (_, ffi::LUA_YIELD) => Status::Suspended,
            _ => Status::Dead,
        }
    }

    /// Runs the coroutine with the caller's top `arguments` values, until it yields or ends.
    pub(super) unsafe fn resume(self, caller: Stack<'_>, arguments: c_int) -> Outcome {
        let Self(thread) = self;
        match self.status(caller) {
            Status::Dead => return Outcome::Refused("cannot resume dead coroutine"),
            Status::Suspended if thread.reserve(arguments) => {}
            Status::Suspended => return Outcome::Refused("too many arguments to resume"),
            _ => return Outcome::Refused("cannot resume non-suspended coroutine"),
        }
        // Each thread counts its own instructions, so many short ones would never reach a hook.
        caller.checkpoint();
        ffi::lua_xmove(caller.raw, thread.raw, arguments);
        self.proceed(caller, arguments)
    }

    /// Goes on after [`Outcome::Waiting`].
    pub(super) unsafe fn resume_after_wait(self, caller: Stack<'_>) -> Outcome {
        self.0.set_mark(Mark::Ordinary);
        self.proceed(caller, 1)
    }

    unsafe fn proceed(self, caller: Stack<'_>, arguments: c_int) -> Outcome {
        let Self(thread) = self;
        let context = caller.context();
        let can_wait = context.raw.can_wait.get() && ffi::lua_isyieldable(caller.raw) != 0;
        let (code, results) = self.run(caller, arguments, can_wait);
        if code == ffi::LUA_YIELD && can_wait && context.is_waiting() {
            thread.set_mark(Mark::Waiting);
            Outcome::Waiting
        } else if code != ffi::LUA_OK && code != ffi::LUA_YIELD {
            ffi::lua_xmove(thread.raw, caller.raw, 1);
            Outcome::Error
        } else if caller.reserve(results + 1) {
            ffi::lua_xmove(thread.raw, caller.raw, results);
            Outcome::Values(results)
        } else {
            thread.pop(results);
            Outcome::Refused("too many results to resume")
        }
    }

    /// `lua_resume`, with its status and its number of results. Never raises.
    pub(super) unsafe fn run(
        self,
        caller: Stack<'_>,
        arguments: c_int,
        can_wait: bool,
    ) -> (c_int, c_int) {
        let raw = &caller.context().raw;
        let could_wait = raw.can_wait.replace(can_wait);
        let mut results = 0;
        let code = self
            .switch(caller, || ffi::lua_resume(self.0.raw, caller.raw, arguments, &mut results));
        raw.can_wait.set(could_wait);
        (code, results)
    }

    /// Closes the pending variables of a suspended or dead coroutine.
    pub(super) unsafe fn close(self, caller: Stack<'_>) -> Outcome {
        let Self(thread) = self;
        match self.status(caller) {
            Status::Running => return Outcome::Refused("cannot close a running coroutine"),
            Status::Normal => return Outcome::Refused("cannot close a normal coroutine"),
            _ if thread.mark() == Mark::Ended => return Outcome::Values(0),
            _ => {}
        }
        caller.checkpoint();
        if self.switch(caller, || ffi::lua_closethread(thread.raw, caller.raw)) == ffi::LUA_OK {
            return Outcome::Values(0);
        }
        ffi::lua_xmove(thread.raw, caller.raw, 1);
        Outcome::Error
    }

    /// Runs `enter`, which never raises, with the coroutine as the running thread.
    unsafe fn switch(self, caller: Stack<'_>, enter: impl FnOnce() -> c_int) -> c_int {
        self.0.take_over();
        let code = enter();
        if code != ffi::LUA_OK && code != ffi::LUA_YIELD && self.0.is_stopped() {
            self.0.set_mark(Mark::Ended);
            caller.context().meter.extend_traceback(caller.traceback());
        }
        caller.take_over();
        code
    }
}
