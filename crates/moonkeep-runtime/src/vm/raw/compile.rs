//! Compiling text under the time limit.

use std::ffi::{CStr, CString, c_char, c_void};

use mlua::ffi;
use moonkeep_value::{Location, Source};

use super::{Failed, Stack};
use crate::{Error, ErrorKind};

/// Some code, such as a long chain of `or`, compiles in quadratic time. The compiler runs no hook,
/// so it gets its text in pieces this small, and the clock is read between them.
const PIECE: usize = 512;

impl Stack<'_> {
    /// Pushes the function that `text` compiles to, or the message. Never raises.
    ///
    /// A binary chunk is refused, because Lua does not verify bytecode.
    pub(super) unsafe fn compile(self, mut text: &[u8], chunk_name: &CStr) -> Result<(), Failed> {
        let rest = (&raw mut text).cast();
        let status = ffi::lua_load(self.raw, next_piece, rest, chunk_name.as_ptr(), c"t".as_ptr());
        // A text that was cut short may well have compiled.
        if status == ffi::LUA_OK && !self.is_stopped() { Ok(()) } else { Err(Failed) }
    }

    /// Pushes the function that a file compiles to. Never raises.
    pub(super) unsafe fn compile_file(self, source: &Source) -> Result<(), Error> {
        let context = self.context();
        let file = Location::file(source.name());
        if source.text().len() > context.limits.source_size() {
            return Err(Error::source_too_large(&context.limits).or_located(file));
        }
        context.files.borrow_mut().insert(source.name().to_owned());
        let chunk_name = CString::new(format!("@{}", source.name())).unwrap_or_default();
        self.compile(code_of(source.text()).as_bytes(), &chunk_name)
            .map_err(|Failed| self.pop_error(ErrorKind::Syntax).or_located(file))
    }
}

/// The text without a byte order mark or a `#!` line. The lines keep their numbers.
fn code_of(text: &str) -> &str {
    let text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
    if text.starts_with("#!") {
        text.trim_start_matches(|it| it != '\n' && it != '\r')
    } else {
        text
    }
}

unsafe extern "C-unwind" fn next_piece(
    raw: *mut ffi::lua_State,
    rest: *mut c_void,
    length: *mut usize,
) -> *const c_char {
    // `rest` points at the text in `compile`, which outlives the compilation.
    let rest = &mut *rest.cast::<&[u8]>();
    *length = if Stack::from_raw(raw).is_stopped() { 0 } else { rest.len().min(PIECE) };
    let piece;
    (piece, *rest) = rest.split_at(*length);
    piece.as_ptr().cast()
}
