//! `string`, without `dump`.

use std::ffi::c_int;

use super::{Namespace, pattern};
use crate::limits::Size;
use crate::vm::raw::{Library, Stack};

pub(super) const NAMESPACE: Namespace = Namespace {
    name: c"string",
    library: Some(Library::String),
    kept: &["byte", "len", "lower", "packsize", "reverse", "sub", "unpack", "upper"],
    ours: &[
        (c"char", with_bounded_arguments),
        (c"find", pattern::find),
        (c"format", with_bounded_arguments),
        (c"gmatch", pattern::gmatch),
        (c"gsub", pattern::gsub),
        (c"match", pattern::first_match),
        (c"pack", with_bounded_arguments),
        (c"rep", rep),
    ],
};

/// For a function that reads each argument to its end, though it may keep little of it. The bound
/// can be passed only by giving the same string many times.
pub(super) unsafe extern "C-unwind" fn with_bounded_arguments(lua: Stack<'_>) -> c_int {
    let limit = lua.context().limits.memory();
    let mut left = limit;
    for argument in 1..=lua.top() {
        lua.step();
        left = left.checked_sub(lua.bytes(argument).map_or(0, <[u8]>::len)).unwrap_or_else(|| {
            lua.refuse(argument, format_args!("the arguments together pass {}", Size(limit)))
        });
    }
    lua.run_original()
}

/// Repeating anything but nothing is bounded by the memory limit.
unsafe extern "C-unwind" fn rep(lua: Stack<'_>) -> c_int {
    let (text, _, separator) = (lua.expect_bytes(1), lua.expect_integer(2), lua.bytes_or(3, b""));
    if text.is_empty() && separator.is_empty() {
        lua.push_copy(1);
        return 1;
    }
    lua.run_original()
}
