//! Two changes for which Lua 5.4 has no API.
//!
//! An app's lock file chooses the release of Lua, so neither change may do harm in another one. The
//! seed is set only in a state that looks exactly as expected, and the other change writes only to
//! the bytes of a string. Each has a test that fails if a release makes it miss.

use std::cell::Cell;
use std::ffi::{c_uint, c_void};
use std::hash::{BuildHasher, RandomState};
use std::ptr;

use mlua::ffi;

use super::Stack;
use crate::vm::Context;

/// The layout of Lua's `global_State`, to a little beyond the seed of its string hashes.
#[repr(C)]
struct GlobalState {
    allocator: *const c_void,
    context: *const Context,
    total_bytes: usize,
    collector: [usize; 3],
    strings: *const c_void,
    string_counts: [c_uint; 2],
    registry: TaggedValue,
    nil: TaggedValue,
    seed: c_uint,
    current_white: u8,
    collector_state: u8,
}

#[repr(C)]
struct TaggedValue {
    value: i64,
    tag: u8,
}

impl GlobalState {
    /// Whether the fields on both sides of the seed hold what `lua_newstate` writes there, for a
    /// block of `size` bytes. A field that a release adds, drops or moves would shift some of them.
    fn is_newborn(&self, context: *const Context, size: usize) -> bool {
        const FIRST_WHITE: u8 = 1 << 3;
        const PAUSED: u8 = 8;
        ptr::eq(self.context, context)
            && self.total_bytes == size
            && self.strings.is_null()
            && self.string_counts == [0, 0]
            && self.registry.tag == ffi::LUA_TNIL as u8
            // While a state is being built, its `nil` holds the integer 0.
            && (self.nil.tag, self.nil.value) == (ffi::LUA_TNUMBER as u8, 0)
            && (self.current_white, self.collector_state) == (FIRST_WHITE, PAUSED)
    }
}

/// Fixes the seed of string hashes, and with it the order in which `pairs` visits string keys.
///
/// `lua_newstate` allocates the state, derives the seed from the time and from addresses, and then
/// allocates a stack before it hashes anything. So the allocator's second call can set the seed.
#[derive(Default)]
pub(super) struct Birth {
    state: Cell<Option<(*mut u8, usize)>>,
    is_over: Cell<bool>,
}

impl Birth {
    /// # Safety
    /// It is called with each block that `lua_newstate` is granted, before Lua has seen the block.
    #[cold]
    pub(super) unsafe fn observe(&self, context: *const Context, block: *mut u8, size: usize) {
        let Some((state, size)) = self.state.get() else {
            // Zeroing the block lets the search below read all of it.
            block.write_bytes(0, size);
            return self.state.set(Some((block, size)));
        };
        if self.is_over.replace(true) {
            return;
        }
        let offsets =
            (0..size.saturating_sub(size_of::<GlobalState>())).step_by(align_of::<GlobalState>());
        for offset in offsets {
            // The candidate is aligned and lies within the initialised block, any bytes are
            // valid in its fields, and Lua is waiting for the allocator.
            let global = &mut *state.add(offset).cast::<GlobalState>();
            if global.is_newborn(context, size) {
                global.seed = 0;
                return;
            }
        }
    }
}

impl Stack<'_> {
    /// Makes every table hold its entries strongly. Must come before anything else uses `"__mode"`.
    ///
    /// Collecting a chain of weak keys takes quadratic time, and nothing can interrupt the
    /// collector. A script can add `__mode` to a metatable at any time, so `setmetatable` cannot
    /// refuse it. The collector knows that key by the address of one interned string, though. Once
    /// that string has other bytes, a script's `"__mode"` is a different string, and a plain field.
    ///
    /// Pushes the changed string, with which the sandbox can still make a weak table of its own.
    pub(super) unsafe fn disable_weak_tables(self) {
        const KEY: &[u8] = b"__mode";
        let unguessable = RandomState::new().hash_one(KEY).to_le_bytes();
        self.push_bytes(KEY);
        // The string lies in a block from our allocator. Lua never frees it, and finds its bucket
        // by the hash that it has stored.
        let bytes = ffi::lua_tostring(self.raw, -1).cast_mut().cast::<u8>();
        bytes.copy_from_nonoverlapping(unguessable.as_ptr(), KEY.len());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is at the seed's usual place after the birth of a state with `gap` more bytes there.
    fn after_birth(gap: usize) -> [u8; 4] {
        let context = ptr::dangling();
        let mut block = [0_u64; 64];
        let (size, state) = (size_of_val(&block), block.as_mut_ptr().cast::<u8>());
        let birth = Birth::default();
        // SAFETY: the block is aligned, and much larger than what is written to it.
        unsafe {
            birth.observe(context, state, size);
            let global = state.cast::<GlobalState>();
            ((*global).context, (*global).total_bytes) = (context, size);
            (*global).nil.tag = ffi::LUA_TNUMBER as u8;
            let place = state.add(std::mem::offset_of!(GlobalState, seed));
            place.write_bytes(7, gap + 4);
            place.add(gap + 4).write_bytes(8, 2);
            birth.observe(context, ptr::null_mut(), 0);
            place.cast::<[u8; 4]>().read()
        }
    }

    #[test]
    fn a_state_with_another_layout_is_left_alone() {
        assert_eq!([0, 4, 8].map(after_birth), [[0; 4], [7; 4], [7; 4]]);
    }
}
