//! Compiling text under the time limit.

use std::ffi::{CStr, c_char, c_void};

use mlua_sys as ffi;

use super::{Failed, Stack};

/// Some code, such as a long chain of `or`, compiles in quadratic time. The compiler runs no hook,
/// so it gets its text in pieces this small, and the clock is read between them.
const PIECE: usize = 512;

impl Stack<'_> {
    /// Pushes the function that `text` compiles to, or the message. Never raises.
    ///
    /// A binary chunk is refused, because Lua does not verify bytecode.
    pub(crate) fn compile(self, mut text: &[u8], chunk_name: &CStr) -> Result<(), Failed> {
        let rest = (&raw mut text).cast();
        // SAFETY: `next_piece` gets the pointer to `text`, which outlives the call.
        let status = unsafe {
            ffi::lua_load(self.raw, next_piece, rest, chunk_name.as_ptr(), c"t".as_ptr())
        };
        // A text that was cut short may well have compiled.
        if status == ffi::LUA_OK && !self.is_stopped() { Ok(()) } else { Err(Failed) }
    }
}

unsafe extern "C-unwind" fn next_piece(
    raw: *mut ffi::lua_State,
    rest: *mut c_void,
    length: *mut usize,
) -> *const c_char {
    // SAFETY: Lua passes a live thread, the pointer from `compile`, and a place for the length.
    let (lua, rest, length) =
        unsafe { (Stack::from_raw(raw), &mut *rest.cast::<&[u8]>(), &mut *length) };
    *length = if lua.is_stopped() { 0 } else { rest.len().min(PIECE) };
    let piece;
    (piece, *rest) = rest.split_at(*length);
    piece.as_ptr().cast()
}
