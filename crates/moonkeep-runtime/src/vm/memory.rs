//! Lua's allocator, which keeps the memory limit.

use std::alloc::{self, Layout};
use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::ptr;

use mlua_sys as ffi;
use moonkeep_value::Location;

use super::{Context, Stack, internals};
use crate::{Error, Limits};

/// What `malloc` guarantees, and so what Lua may rely on.
const ALIGNMENT: usize = 2 * size_of::<usize>();

/// Counted for each block, as the system's allocator needs about this much beside it.
const OVERHEAD: usize = 16;

/// A table or stack of n bytes is walked about as fast as a string of n / 16 bytes is compared.
const BYTES_PER_ENTRY: usize = 16;

/// Reading the clock costs nothing beside filling a block of this size.
const LARGE: usize = 32 << 10;

#[derive(Default)]
pub(super) struct Memory {
    used: Cell<usize>,
    /// The weight of the heaviest block so far: how many bytes or entries there are to walk in it.
    heaviest: Cell<usize>,
    /// A request that was refused. Lua may collect garbage and repeat it, which then clears this.
    refused: Cell<Option<(*mut c_void, usize)>>,
    /// Where the script was last seen while its memory was running short.
    last_line: RefCell<Option<Location>>,
    pub(super) birth: internals::Birth,
}

impl Memory {
    /// How many bytes one instruction may have to work through.
    pub(super) fn weight(&self) -> usize {
        self.heaviest.get().min(self.used.get())
    }

    /// The error for a request that Lua could not make room for.
    pub(super) fn take_refusal(&self, limits: &Limits) -> Option<Error> {
        let line = self.last_line.take();
        self.refused.take().map(|_| Error::out_of_memory(limits).or_located(line))
    }

    /// Notes the current line, if one more doubling of a table or stack could pass the limit.
    pub(super) fn watch(&self, lua: Stack<'_>) {
        if self.used.get() > lua.context().limits.memory() / 4 {
            self.last_line.replace(lua.location());
        }
    }
}

/// Lua's `lua_Alloc`. For a new block, `old_size` is the type of the object instead.
pub(super) unsafe extern "C" fn allocate(
    context: *mut c_void,
    block: *mut c_void,
    old_size: usize,
    size: usize,
) -> *mut c_void {
    // SAFETY: `State::new` gave Lua this pointer, and the context outlives the state.
    let context = unsafe { &*context.cast::<Context>() };
    let memory = &context.memory;
    // SAFETY: a block's size is the one that it was allocated with, in a valid layout.
    let old = (!block.is_null())
        .then(|| unsafe { Layout::from_size_align_unchecked(old_size, ALIGNMENT) });
    let others = memory.used.get() - old.map_or(0, |old| old.size() + OVERHEAD);
    if size == 0 {
        if let Some(old) = old {
            // SAFETY: the block came from this function, with this layout.
            unsafe { alloc::dealloc(block.cast(), old) };
        }
        memory.used.set(others);
        return ptr::null_mut();
    }

    let used = others.saturating_add(size).saturating_add(OVERHEAD);
    let granted = match (Layout::from_size_align(size, ALIGNMENT), old) {
        _ if used > context.limits.memory() => ptr::null_mut(),
        // Some loops of Lua's own run no hook, but do keep allocating: a `__call` that leads to itself.
        _ if size > LARGE && used > memory.used.get() && context.meter.is_overdue() => {
            ptr::null_mut()
        }
        (Err(_), _) => ptr::null_mut(),
        // SAFETY: the size is not zero.
        (Ok(layout), None) => unsafe { alloc::alloc(layout) },
        // SAFETY: the block came from this function with the layout `old`, and the size is valid.
        (Ok(_), Some(old)) => unsafe { alloc::realloc(block.cast(), old, size) },
    };
    if granted.is_null() {
        refuse(context, block, size);
        return ptr::null_mut();
    }
    memory.used.set(used);
    if memory.refused.get() == Some((block, size)) {
        memory.refused.set(None);
    }
    let is_string = block.is_null() && old_size == ffi::LUA_TSTRING as usize;
    let weight = if is_string { size } else { size / BYTES_PER_ENTRY };
    if weight > memory.heaviest.get().min(others) {
        memory.heaviest.set(weight.max(memory.heaviest.get()));
        context.meter.tighten(memory.weight());
    }
    if context.meter.running.get().is_null() {
        // SAFETY: no thread runs yet, so this block was granted to `lua_newstate`.
        unsafe { memory.birth.observe(context, granted, size) };
    }
    granted.cast()
}

#[cold]
fn refuse(context: &Context, block: *mut c_void, size: usize) {
    let (memory, thread) = (&context.memory, context.meter.running.get());
    memory.refused.set(Some((block, size)));
    // The error unwinds without a message handler, so this is the last chance to see the line. But
    // a block that is being resized may be the stack, whose frames cannot be read meanwhile.
    if !thread.is_null() && block.is_null() {
        // SAFETY: a running thread is alive.
        memory.last_line.replace(unsafe { Stack::from_raw(thread) }.location());
    }
    context.meter.hurry();
}
