//! Making a Lua state, handing it to `mlua`, and closing it.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Deref;
use std::ptr::{self, NonNull};

use mlua::{Lua, RegistryKey, Table, ffi};

use super::hook::Pace;
use super::{Failed, Mark, Stack, allocator, internals, library};
use crate::vm::Context;
use crate::{Error, ErrorKind};

/// The part of a [`Context`] that only this module may touch.
pub(in crate::vm) struct Raw {
    /// The Lua thread that is executing, which is the main thread between runs. It is null while
    /// the state is made or closed.
    pub(super) running: Cell<*mut ffi::lua_State>,
    pub(super) main: Cell<*mut ffi::lua_State>,
    /// Whether a yield of the running thread would reach an async call.
    pub(super) can_wait: Cell<bool>,
    pub(super) pace: Pace,
    pub(super) birth: internals::Birth,
    handles: OnceCell<Handles>,
}

/// The state as `mlua` sees it.
pub(in crate::vm) struct Handles {
    pub(in crate::vm) lua: Lua,
    pub(in crate::vm) globals: Table,
    /// The metatable of the lists that come from the host, which lets an empty one come back as a
    /// list. Scripts never see it.
    pub(in crate::vm) list_mark: Table,
    /// For each list that came from the host with nulls, their positions. Its keys are weak.
    pub(in crate::vm) gaps: OnceCell<Table>,
    /// The userdata of each host object, by the object's address. Its values are weak.
    pub(in crate::vm) objects: Table,
    /// The address of `list_mark`.
    pub(super) list_mark_address: usize,
    /// The place in the registry through which a value passes between a stack and `mlua`.
    pub(super) transfer: RefCell<RegistryKey>,
}

/// Owns a Lua state and its context.
pub(in crate::vm) struct State {
    main: NonNull<ffi::lua_State>,
    /// From `Box::leak`, since Lua keeps a copy of the pointer.
    context: NonNull<Context>,
}

// SAFETY: Lua keeps nothing per OS thread, and what the host gave the context is `Send`. The rest
// counts references without atomics, as `mlua` does unless the app turns on its `send` feature. All
// those references move together: no handle of `mlua` and no `Rc` leaves the `vm` module, and none
// outlives a borrow of the state unless it is stored in the context.
unsafe impl Send for State {}

impl State {
    /// A state with the standard library. `context` must put its argument into the context.
    pub(in crate::vm) fn new(context: impl FnOnce(Raw) -> Context) -> Result<Self, Error> {
        let context = context(Raw {
            running: Cell::new(ptr::null_mut()),
            main: Cell::new(ptr::null_mut()),
            can_wait: Cell::new(false),
            pace: Pace::default(),
            birth: internals::Birth::default(),
            handles: OnceCell::new(),
        });
        let limits = context.limits;
        let context = NonNull::from(Box::leak(Box::new(context)));
        // SAFETY: the context outlives the state, as the allocator needs. Without a state, nothing
        // else refers to the box.
        let state = unsafe {
            let Some(main) =
                NonNull::new(ffi::lua_newstate(allocator::allocate, context.as_ptr().cast()))
            else {
                drop(Box::from_raw(context.as_ptr()));
                return Err(Error::out_of_memory(&limits));
            };
            Self { main, context }
        };
        // `mlua` panics if memory runs out while it sets itself up.
        // SAFETY: the state is new, so its stack is empty.
        state.memory.without_limit(|| unsafe { state.furnish() })?;
        if state.memory.headroom() == 0 {
            return Err(Error::out_of_memory(&limits));
        }
        Ok(state)
    }

    unsafe fn furnish(&self) -> Result<(), Error> {
        let main = Stack::from_raw(self.main.as_ptr());
        main.set_mark(Mark::Ordinary);
        self.raw.main.set(main.raw);
        self.raw.running.set(main.raw);
        let install = |lua: Stack<'_>| {
            library::install(lua);
            lua.push_table(0, 0);
            lua.push_table(0, 1);
            lua.disable_weak_tables();
            lua.push_bytes(b"v");
            lua.raw_set(-3);
            lua.set_metatable(-2);
        };
        main.protect(0, install).map_err(|Failed| main.pop_error(ErrorKind::MemoryLimit))?;

        let lua = Lua::get_or_init_from_ptr(main.raw).clone();
        let transfer = lua.create_registry_value(false).map_err(Error::from_mlua)?;
        main.raw_set_index(Stack::REGISTRY, transfer.id().into());
        let list_mark = lua.create_table().map_err(Error::from_mlua)?;
        _ = self.raw.handles.set(Handles {
            globals: lua.globals(),
            gaps: OnceCell::new(),
            objects: lua.registry_value(&transfer).map_err(Error::from_mlua)?,
            list_mark_address: list_mark.to_pointer().addr(),
            list_mark,
            transfer: RefCell::new(transfer),
            lua,
        });
        main.take_over();
        Ok(())
    }
}

impl Deref for State {
    type Target = Context;

    fn deref(&self) -> &Context {
        // SAFETY: the context lives as long as the state.
        unsafe { self.context.as_ref() }
    }
}

impl Drop for State {
    fn drop(&mut self) {
        self.raw.running.set(ptr::null_mut());
        let context = self.context.as_ptr();
        // SAFETY: nothing borrows the context now. The handles go before the state that they point
        // into, and the context after the allocator's last call. Closing runs no script, since no
        // script can set a finalizer and the main stack is empty between runs.
        unsafe {
            drop((*context).raw.handles.take());
            ffi::lua_close(self.main.as_ptr());
            drop(Box::from_raw(context));
        }
    }
}

impl Context {
    #[inline]
    pub(in crate::vm) fn handles(&self) -> &Handles {
        self.raw.handles.get().expect("a context is lent only while its state is open")
    }

    /// The thread that is executing, or the main thread between runs.
    #[inline]
    pub(super) fn running(&self) -> Stack<'_> {
        let running = self.raw.running.get();
        assert!(!running.is_null(), "a context is lent only while its state is open");
        // SAFETY: a thread is alive while it runs.
        unsafe { Stack::from_raw(running) }
    }
}
