//! Where a script is. Only the code of source files has frames, so the sandbox's own are left out.

use std::ffi::{CStr, c_int};
use std::{mem, slice};

use mlua::ffi;
use moonkeep_value::Location;

use super::Stack;
use crate::Frame;
use crate::traceback::MOST_FRAMES;
use crate::vm::Context;

/// How many levels of the stack are searched. Finding one takes as long as it is deep.
const LEVELS: c_int = 250;

/// None of these raises or needs a slot.
impl Stack<'_> {
    pub(super) unsafe fn has_frame(self, level: c_int) -> bool {
        ffi::lua_getstack(self.raw, level, &mut mem::zeroed()) != 0
    }

    /// The innermost line of a source file that this thread is running.
    pub(super) unsafe fn location(self) -> Option<Location> {
        self.innermost_frame().map(|frame| frame.location().clone())
    }

    /// Leaves out the function's name, which takes long to find in a long function.
    pub(super) unsafe fn innermost_frame(self) -> Option<Frame> {
        self.find_frame(|file, record| self.frame(file, record, None))
    }

    /// This thread's frames, innermost first.
    pub(super) unsafe fn traceback(self) -> Vec<Frame> {
        let mut frames = Vec::new();
        self.find_frame(|file, record| {
            ffi::lua_getinfo(self.raw, c"n".as_ptr(), record);
            let name = (!record.name.is_null()).then(|| CStr::from_ptr(record.name));
            frames.extend(self.frame(file, record, name.and_then(|name| name.to_str().ok())));
            (frames.len() == MOST_FRAMES).then_some(())
        });
        frames
    }

    /// Whether this thread is in the middle of the top-level code of a file.
    pub(super) unsafe fn is_loading(self, wanted: &[u8]) -> bool {
        self.find_frame(|file, record| (file == wanted && record.linedefined == 0).then_some(()))
            .is_some()
    }

    unsafe fn frame(
        self,
        file: &[u8],
        record: &ffi::lua_Debug,
        name: Option<&str>,
    ) -> Option<Frame> {
        // A script can give `load` any name, so only those of real files count.
        let files = self.context().files.try_borrow().ok()?;
        let file = files.get(str::from_utf8(file).ok()?)?;
        let location = Location::file(file).at_line(record.currentline.try_into().ok()?);
        Some(Frame::new(location, name, record.linedefined.try_into().ok()?))
    }

    /// Shows `look` the frames of code from files, innermost first, each with the file's name.
    unsafe fn find_frame<T>(
        self,
        mut look: impl FnMut(&[u8], &mut ffi::lua_Debug) -> Option<T>,
    ) -> Option<T> {
        let mut record: ffi::lua_Debug = mem::zeroed();
        for level in 0..LEVELS {
            if ffi::lua_getstack(self.raw, level, &mut record) == 0 {
                break;
            }
            ffi::lua_getinfo(self.raw, c"Sl".as_ptr(), &mut record);
            let chunk: &[u8] = slice::from_raw_parts(record.source.cast(), record.srclen);
            if let Some(found) = chunk.strip_prefix(b"@").and_then(|file| look(file, &mut record)) {
                return Some(found);
            }
        }
        None
    }
}

impl Context {
    /// The frames of the running thread, innermost first.
    pub(in crate::vm) fn traceback(&self) -> Vec<Frame> {
        // SAFETY: this needs no slot, and never raises.
        unsafe { self.running().traceback() }
    }
}
