//! The Lua side of an async call.
//!
//! The call runs on a Lua thread of its own, its root. An async host function leaves its future in
//! the context and yields, and each coroutine between it and the root yields in turn. When the
//! future has its answer, the root is resumed, and each coroutine resumes the next.

use std::any::Any;
use std::ffi::c_int;
use std::sync::Arc;
use std::task::Poll;

use mlua::ffi;

use super::{Callee, Coroutine, Mark, Stack};
use crate::data::{Data, Row, Subject};
use crate::host::Function;
use crate::vm::{Context, Kept};
use crate::{Error, ErrorKind};

impl<'a> Stack<'a> {
    /// Starts an async host function, if this thread can wait for it. Never raises.
    pub(super) unsafe fn start_waiting(
        self,
        function: &Arc<Function>,
        receiver: &dyn Any,
        arguments: &mut [Data],
    ) -> Result<(), Error> {
        let context = self.context();
        if !context.raw.can_wait.get() || ffi::lua_isyieldable(self.raw) == 0 {
            return Err(function.cannot_wait());
        }
        context.start_host(function, receiver, arguments)
    }

    /// Yields until the future has its answer, and then returns that from the running function.
    pub(super) unsafe fn wait(self) -> c_int {
        unsafe extern "C-unwind" fn go_on(raw: *mut ffi::lua_State, _: c_int, _: isize) -> c_int {
            let lua = Stack::from_raw(raw);
            lua.checkpoint();
            lua.raising(|| {
                let results = lua.context().take_answer()?;
                lua.push_row(lua.context(), &results)?;
                Ok(results.len() as c_int)
            })
        }
        self.push_nil();
        ffi::lua_yieldk(self.raw, 1, 0, Some(go_on))
    }

    /// Pushes a kept value, and returns it if it is the root of a call that has not ended.
    unsafe fn push_root(self, root: &Kept) -> Result<Option<Coroutine<'a>>, Error> {
        self.push_kept(self.context(), root)?;
        Ok(self.coroutine(-1).filter(|root| root.0.mark() == Mark::Root))
    }
}

/// The body of a root. Its arguments are those that `Stack::push_call` pushes.
unsafe extern "C-unwind" fn run_root(lua: Stack<'_>) -> c_int {
    unsafe extern "C-unwind" fn finish(raw: *mut ffi::lua_State, code: c_int, _: isize) -> c_int {
        let lua = Stack::from_raw(raw);
        if code == ffi::LUA_OK || code == ffi::LUA_YIELD { lua.top() - 1 } else { lua.throw() }
    }
    let code = ffi::lua_pcallk(lua.raw, lua.top() - 2, ffi::LUA_MULTRET, 1, 0, Some(finish));
    finish(lua.raw, code, 0)
}

impl Context {
    /// The root of a new call, which has not started yet.
    pub(in crate::vm) fn new_root(
        &self,
        function: &Kept,
        arguments: &[Data],
    ) -> Result<Kept, Error> {
        // SAFETY: `mlua` protects the closure, which owns nothing. The new thread has room for the
        // first values, `push_call` makes more and never raises, and the handle keeps it alive.
        unsafe {
            let thread: mlua::Thread = (self.handles().lua)
                .exec_raw((), |raw| _ = ffi::lua_newthread(raw))
                .map_err(Error::from_mlua)?;
            let root = Stack::from_raw(thread.to_pointer().cast_mut().cast());
            root.set_mark(Mark::Root);
            root.push_native(run_root, 0);
            root.push_call(self, Callee::Kept(function), arguments)?;
            self.keep(thread)
        }
    }

    /// Starts or resumes a call, until it ends or waits for a host function.
    pub(in crate::vm) fn resume_root(&self, root: &Kept) -> Result<Poll<Row>, Error> {
        let lua = self.running();
        // SAFETY: the guard makes room, the root stays on the stack, and nothing here raises. The
        // root's status is checked before its stack is read.
        unsafe {
            let _guard = lua.guard()?;
            let ended = || Error::new(ErrorKind::Runtime, "the async call has already ended");
            let root = lua.push_root(root)?.ok_or_else(ended)?;
            let Coroutine(thread) = root;
            let arguments = match ffi::lua_status(thread.raw) {
                ffi::LUA_YIELD => 1,
                ffi::LUA_OK if !thread.has_frame(0) => thread.top() - 1,
                _ => return Err(ended()),
            };
            let (code, _) = root.run(lua, arguments, true);
            if code == ffi::LUA_YIELD {
                return Ok(Poll::Pending);
            }
            thread.set_mark(Mark::Ended);
            if code != ffi::LUA_OK {
                return Err(thread.pop_error(ErrorKind::Runtime));
            }
            let mut results = Row::new();
            thread.read_row(self, 1, Subject::Results, &mut results)?;
            Ok(Poll::Ready(results))
        }
    }

    /// If the thread is the root of a call that still waits, ends it and the coroutines in it.
    pub(in crate::vm) fn end_root(&self, root: &mlua::Thread) {
        // SAFETY: the handle keeps the root alive, and each waiting thread keeps the next one alive.
        // A thread that has yielded with one of these marks has a value on top.
        unsafe {
            let mut next = Some(Coroutine(Stack::from_raw(root.to_pointer().cast_mut().cast())));
            while let Some(Coroutine(thread)) = next
                && matches!(thread.mark(), Mark::Root | Mark::Waiting)
                && ffi::lua_status(thread.raw) == ffi::LUA_YIELD
            {
                thread.set_mark(Mark::Ended);
                next = thread.coroutine(-1);
            }
        }
    }
}
