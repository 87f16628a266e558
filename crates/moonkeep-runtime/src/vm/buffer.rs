use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use mlua_sys as ffi;

use super::Stack;

/// A string that grows in Lua's memory, so that it counts and needs no destructor.
///
/// It owns one slot, which must be on top whenever it is written to.
pub(crate) struct Buffer<'a> {
    raw: *mut ffi::luaL_Buffer,
    storage: PhantomData<&'a mut ffi::luaL_Buffer>,
}

impl Buffer<'_> {
    #[inline]
    pub(crate) fn add(&mut self, bytes: &[u8]) {
        // SAFETY: the buffer is initialised, and the caller keeps the stack rules.
        unsafe { ffi::luaL_addlstring(self.raw, bytes.as_ptr().cast(), bytes.len()) }
    }

    /// Pops the string or number that lies above the buffer's slot, and adds it.
    #[inline]
    pub(crate) fn add_top(&mut self) {
        // SAFETY: as in `add`.
        unsafe { ffi::luaL_addvalue(self.raw) }
    }
}

impl fmt::Write for Buffer<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.add(text.as_bytes());
        Ok(())
    }
}

impl Stack<'_> {
    /// Pushes the string that `write` builds.
    pub(crate) fn push_built(self, write: impl FnOnce(&mut Buffer<'_>)) {
        let mut storage = MaybeUninit::<ffi::luaL_Buffer>::uninit();
        let raw = storage.as_mut_ptr();
        // SAFETY: the buffer points into itself, and `storage` does not move.
        unsafe { ffi::luaL_buffinit(self.raw, raw) };
        write(&mut Buffer { raw, storage: PhantomData });
        // SAFETY: `write` has left the buffer's slot on top.
        unsafe { ffi::luaL_pushresult(raw) };
    }

    pub(crate) fn push_formatted(self, text: fmt::Arguments<'_>) {
        // A buffer fails by raising, never through its result.
        self.push_built(|buffer| _ = fmt::write(buffer, text));
    }
}
