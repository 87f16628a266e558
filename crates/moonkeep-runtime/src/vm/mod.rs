//! A Lua state, through Lua's C API. All of the crate's `unsafe` is here.
//!
//! `mlua`'s safe layer has no allocator of the host's own and no way to replace a library function
//! at the original's speed and with its messages. The limits need both.

mod buffer;
mod calls;
mod compile;
mod coroutine;
mod internals;
mod memory;
mod meter;
mod stack;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ptr::{self, NonNull};

use mlua_sys as ffi;

pub(crate) use self::buffer::Buffer;
pub(crate) use self::calls::{Failed, Library, Native};
pub(crate) use self::coroutine::{Coroutine, Outcome, Status};
use self::memory::Memory;
use self::meter::Meter;
pub(crate) use self::stack::{Slot, Stack, Type};
use crate::failure::Trail;
use crate::host::Function;
use crate::{CancelHandle, Error, Limits, Modules};

/// Takes what a script prints.
pub(crate) type Printer = Box<dyn Fn(&str) + Send>;

/// The Rust side of a sandbox, which every function that Lua calls can reach.
pub(crate) struct Context {
    pub(crate) limits: Limits,
    pub(crate) modules: Modules,
    pub(crate) print: Printer,
    /// The host functions that Lua has been given, by their addresses.
    pub(crate) functions: RefCell<BTreeMap<usize, Function>>,
    /// The names of the sources that have been compiled. Only these appear in locations.
    pub(crate) files: RefCell<BTreeSet<String>>,
    pub(crate) trail: Trail,
    pub(crate) meter: Meter,
    memory: Memory,
}

impl Context {
    pub(crate) fn new(
        limits: Limits,
        modules: Modules,
        print: Printer,
        cancel: CancelHandle,
    ) -> Self {
        Self {
            limits,
            modules,
            print,
            functions: RefCell::default(),
            files: RefCell::default(),
            trail: Trail::default(),
            meter: Meter::new(limits, cancel),
            memory: Memory::default(),
        }
    }
}

/// Owns a Lua state and its context.
pub(crate) struct State {
    main: NonNull<ffi::lua_State>,
    /// From `Box::leak`, since Lua keeps a copy of the pointer.
    context: NonNull<Context>,
}

// SAFETY: Lua keeps nothing per OS thread, the context's only pointers lead into this state, and
// the closures in it are `Send`.
unsafe impl Send for State {}

impl State {
    /// A state without any globals.
    pub(crate) fn new(context: Context) -> Result<Self, Error> {
        let limits = context.limits;
        let context = NonNull::from(Box::leak(Box::new(context)));
        // SAFETY: the context outlives the state, as the allocator needs.
        let main = unsafe { ffi::lua_newstate(memory::allocate, context.as_ptr().cast()) };
        let Some(main) = NonNull::new(main) else {
            // SAFETY: there is no state that could still use the box.
            drop(unsafe { Box::from_raw(context.as_ptr()) });
            return Err(Error::out_of_memory(&limits));
        };
        let state = Self { main, context };
        coroutine::clear_mark(state.stack());
        state.stack().take_over();
        Ok(state)
    }

    /// The stack of the main thread.
    pub(crate) fn stack(&self) -> Stack<'_> {
        // SAFETY: `new` made the state, and it lives as long as `self`.
        unsafe { Stack::from_raw(self.main.as_ptr()) }
    }
}

impl Drop for State {
    fn drop(&mut self) {
        self.stack().context().meter.running.set(ptr::null_mut());
        // SAFETY: no `Stack` outlives `self`, and the context goes after its last user. Closing runs
        // no script: nothing has a finalizer, and the main stack is empty between runs.
        unsafe {
            ffi::lua_close(self.main.as_ptr());
            drop(Box::from_raw(self.context.as_ptr()));
        }
    }
}
