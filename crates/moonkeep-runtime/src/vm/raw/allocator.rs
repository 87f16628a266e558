//! Lua's allocator, which keeps the memory limit.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::ptr;

use mlua::ffi;

use super::Stack;
use super::blocks::Blocks;
use crate::Frame;
use crate::vm::Context;

/// How many bytes of freed blocks are kept beside the limit. A debug build keeps none, so that a
/// sanitizer sees every use of freed memory.
const KEPT_BYTES: usize = if cfg!(debug_assertions) { 0 } else { 64 << 10 };

/// Counted for each block, as the system's allocator needs about this much beside it.
const OVERHEAD: usize = 16;

/// A table or stack of n bytes is walked about as fast as a string of n / 16 bytes is compared.
const BYTES_PER_ENTRY: usize = 16;

/// Reading the clock costs nothing beside filling a block of this size.
const LARGE: usize = 32 << 10;

/// How much memory a sandbox uses, in Lua and on its behalf in the host.
pub(in crate::vm) struct Memory {
    limit: Cell<usize>,
    used: Cell<usize>,
    /// The weight of the heaviest block so far: how many bytes or entries there are to walk in it.
    heaviest: Cell<usize>,
    /// A request that was refused. Lua may collect garbage and repeat it, which then clears this.
    refused: Cell<Option<(*mut c_void, usize)>>,
    /// Where the script was last seen while its memory was running short.
    last_seen: RefCell<Vec<Frame>>,
    blocks: Blocks,
}

impl Memory {
    pub(in crate::vm) fn new(limit: usize) -> Self {
        Self {
            limit: Cell::new(limit),
            used: Cell::default(),
            heaviest: Cell::default(),
            refused: Cell::default(),
            last_seen: RefCell::default(),
            blocks: Blocks::new(KEPT_BYTES),
        }
    }

    pub(in crate::vm) fn used(&self) -> usize {
        self.used.get()
    }

    pub(in crate::vm) fn headroom(&self) -> usize {
        self.limit.get().saturating_sub(self.used.get())
    }

    /// Counts bytes that the host holds for the script, if they fit.
    #[must_use]
    pub(in crate::vm) fn charge(&self, bytes: usize) -> bool {
        let fits = bytes <= self.headroom();
        if fits {
            self.used.set(self.used.get() + bytes);
        }
        fits
    }

    /// Takes back a [charge](Self::charge).
    pub(in crate::vm) fn refund(&self, bytes: usize) {
        self.used.set(self.used.get().saturating_sub(bytes));
    }

    /// For the sandbox's own work that needs little memory, and has no way to fail.
    pub(in crate::vm) fn without_limit<T>(&self, work: impl FnOnce() -> T) -> T {
        let limit = self.limit.replace(usize::MAX);
        let result = work();
        self.limit.set(limit);
        result
    }

    /// Whether Lua could not make room for a request.
    #[inline]
    pub(in crate::vm) fn has_refused(&self) -> bool {
        self.refused.get().is_some()
    }

    /// Forgets the refusal, and tells where the script was at the time.
    pub(in crate::vm) fn take_refusal(&self) -> Vec<Frame> {
        self.refused.set(None);
        self.last_seen.take()
    }

    /// How many bytes one instruction may have to work through.
    pub(super) fn weight(&self) -> usize {
        self.heaviest.get().min(self.used.get())
    }

    /// Notes the current line, if one more doubling of a table or stack could pass the limit.
    pub(super) unsafe fn watch(&self, lua: Stack<'_>) {
        if self.used.get() > self.limit.get() / 4 {
            self.last_seen.replace(lua.innermost_frame().into_iter().collect());
        } else {
            self.last_seen.borrow_mut().clear();
        }
    }
}

/// Lua's `lua_Alloc`, with the context as its data. For a new block, `old_size` is the type of the
/// object instead.
pub(super) unsafe extern "C" fn allocate(
    context: *mut c_void,
    block: *mut c_void,
    old_size: usize,
    size: usize,
) -> *mut c_void {
    let context = &*context.cast::<Context>();
    if size > 0 {
        return grant(context, block, old_size, size);
    }
    if !block.is_null() {
        context.memory.refund(old_size + OVERHEAD);
        context.memory.blocks.free(block.cast(), old_size);
    }
    ptr::null_mut()
}

#[inline(never)]
unsafe fn grant(
    context: &Context,
    block: *mut c_void,
    old_size: usize,
    size: usize,
) -> *mut c_void {
    let memory = &context.memory;
    let before = memory.used.get();
    let others = before.saturating_sub(if block.is_null() { 0 } else { old_size + OVERHEAD });
    let used = others.saturating_add(size).saturating_add(OVERHEAD);
    // Some loops of Lua's own run no hook, but do keep allocating: a `__call` that leads to itself.
    let is_refused =
        used > before && (used > memory.limit.get() || size > LARGE && context.meter.is_overdue());
    let granted = if is_refused {
        ptr::null_mut()
    } else {
        memory.blocks.resize(block.cast(), old_size, size)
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
    if context.raw.running.get().is_null() {
        context.raw.birth.observe(context, granted, size);
    } else if weight > memory.heaviest.get().min(others) {
        memory.heaviest.set(weight.max(memory.heaviest.get()));
        context.running().tighten();
    }
    granted.cast()
}

#[cold]
unsafe fn refuse(context: &Context, block: *mut c_void, size: usize) {
    context.memory.refused.set(Some((block, size)));
    if context.raw.running.get().is_null() {
        return;
    }
    // The error unwinds without a message handler, so this is the last chance to see the line. But
    // a block that is being resized may be the stack, whose frames cannot be read meanwhile.
    if block.is_null() {
        context.memory.last_seen.replace(context.running().traceback());
    }
    context.running().hurry();
}
