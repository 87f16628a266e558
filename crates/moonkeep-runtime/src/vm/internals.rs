//! Two changes for which Lua 5.4 has no API. They rely on the vendored release, and each has a
//! test that fails if another release makes it miss.

use std::cell::Cell;
use std::ffi::{c_uint, c_void};
use std::hash::{BuildHasher, RandomState};
use std::ptr;

use mlua_sys as ffi;

use super::{Context, Stack};

/// The layout of Lua's `global_State`, as far as the seed of its string hashes.
#[repr(C)]
struct GlobalState {
    allocator: *const c_void,
    context: *const Context,
    collector: [usize; 4],
    strings: *const c_void,
    string_counts: [c_uint; 2],
    registry: TaggedValue,
    nil: TaggedValue,
    seed: c_uint,
}

#[repr(C)]
struct TaggedValue {
    value: i64,
    tag: u8,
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
    pub(super) unsafe fn observe(&self, context: &Context, block: *mut u8, size: usize) {
        let Some((state, size)) = self.state.get() else {
            // SAFETY: the block is this large. Zeroing it lets the search below read all of it.
            unsafe { block.write_bytes(0, size) };
            return self.state.set(Some((block, size)));
        };
        if self.is_over.replace(true) {
            return;
        }
        let offsets =
            (0..size.saturating_sub(size_of::<GlobalState>())).step_by(align_of::<GlobalState>());
        for offset in offsets {
            // SAFETY: the candidate is aligned, and lies within the initialised block.
            unsafe {
                let global = state.add(offset).cast::<GlobalState>();
                // While a state is being built, its `nil` holds the integer 0.
                let is_being_built = (*global).nil.tag == ffi::LUA_TNUMBER as u8;
                if ptr::eq((*global).context, context) && is_being_built {
                    (*global).seed = 0;
                    return;
                }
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
    pub(crate) fn disable_weak_tables(self) {
        const KEY: &[u8] = b"__mode";
        let unguessable = RandomState::new().hash_one(KEY).to_le_bytes();
        self.push_bytes(KEY);
        // SAFETY: the string is this long and lies in a block from our allocator. Lua never frees
        // it, and finds its bucket by the hash that it has stored.
        unsafe {
            let bytes = ffi::lua_tostring(self.raw, -1).cast_mut().cast::<u8>();
            bytes.copy_from_nonoverlapping(unguessable.as_ptr(), KEY.len());
        }
        self.pop(1);
    }
}
