//! `math`, with the `pow` of Lua 5.2.

use std::ffi::c_int;

use super::Namespace;
use crate::vm::raw::{Library, Slot, Stack};

pub(super) const NAMESPACE: Namespace = Namespace {
    name: c"math",
    library: Some(Library::Math),
    kept: &[
        "abs",
        "acos",
        "asin",
        "atan",
        "ceil",
        "cos",
        "deg",
        "exp",
        "floor",
        "fmod",
        "huge",
        "log",
        "maxinteger",
        "mininteger",
        "modf",
        "pi",
        "rad",
        "random",
        "randomseed",
        "sin",
        "sqrt",
        "tan",
        "tointeger",
        "type",
        "ult",
    ],
    ours: &[(c"max", max), (c"min", min), (c"pow", pow)],
};

unsafe extern "C-unwind" fn max(lua: Stack<'_>) -> c_int {
    choose(lua, |best, other| lua.less(best, other))
}

unsafe extern "C-unwind" fn min(lua: Stack<'_>) -> c_int {
    choose(lua, |best, other| lua.less(other, best))
}

/// Lua compares whatever it is given, and that may be one long string a million times.
unsafe fn choose(lua: Stack<'_>, is_beaten: impl Fn(Slot, Slot) -> bool) -> c_int {
    let best = (1..=lua.top()).reduce(|best, other| {
        lua.step();
        if is_beaten(best, other) { other } else { best }
    });
    match best {
        Some(best) => lua.push_copy(best),
        None => return lua.run_original(),
    }
    1
}

unsafe extern "C-unwind" fn pow(lua: Stack<'_>) -> c_int {
    lua.push_number(lua.expect_number(1).powf(lua.expect_number(2)));
    1
}
