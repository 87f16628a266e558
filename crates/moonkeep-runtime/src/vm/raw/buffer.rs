use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use mlua::ffi;

use super::Stack;

/// A string that grows in Lua's memory, so that it counts and needs no destructor.
///
/// It owns one slot, which must be on top whenever it is written to.
pub(super) struct Buffer<'a> {
    raw: *mut ffi::luaL_Buffer,
    storage: PhantomData<&'a mut ffi::luaL_Buffer>,
}

impl Buffer<'_> {
    #[inline]
    pub(super) unsafe fn add(&mut self, bytes: &[u8]) {
        ffi::luaL_addlstring(self.raw, bytes.as_ptr().cast(), bytes.len());
    }

    /// Pops the string or number that lies above the buffer's slot, and adds it.
    #[inline]
    pub(super) unsafe fn add_top(&mut self) {
        ffi::luaL_addvalue(self.raw);
    }
}

impl Stack<'_> {
    /// Pushes the string that `write` builds. `write` must leave the buffer's slot on top.
    pub(super) unsafe fn push_built(self, write: impl FnOnce(&mut Buffer<'_>)) {
        // The buffer points into itself, so it must not move.
        let mut storage = MaybeUninit::<ffi::luaL_Buffer>::uninit();
        let raw = storage.as_mut_ptr();
        ffi::luaL_buffinit(self.raw, raw);
        write(&mut Buffer { raw, storage: PhantomData });
        ffi::luaL_pushresult(raw);
    }

    pub(super) unsafe fn push_formatted(self, text: fmt::Arguments<'_>) {
        struct Writer<'a, 'b>(&'a mut Buffer<'b>);
        impl fmt::Write for Writer<'_, '_> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                // SAFETY: the only writer is the one below, whose caller keeps the stack rules.
                unsafe { self.0.add(text.as_bytes()) };
                Ok(())
            }
        }
        // A buffer fails by raising, never through its result.
        self.push_built(|buffer| _ = fmt::write(&mut Writer(buffer), text));
    }
}
