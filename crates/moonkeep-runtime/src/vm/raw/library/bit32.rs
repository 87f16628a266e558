//! The `bit32` library of Lua 5.2, which later releases replaced with operators.

use std::ffi::c_int;

use super::Namespace;
use crate::vm::raw::{Slot, Stack};

pub(super) const NAMESPACE: Namespace = Namespace {
    name: c"bit32",
    library: None,
    kept: &[],
    ours: &[
        (c"arshift", arshift),
        (c"band", band),
        (c"bnot", bnot),
        (c"bor", bor),
        (c"btest", btest),
        (c"bxor", bxor),
        (c"extract", extract),
        (c"lrotate", lrotate),
        (c"lshift", lshift),
        (c"replace", replace),
        (c"rrotate", rrotate),
        (c"rshift", rshift),
    ],
};

/// An argument, modulo 2^32.
unsafe fn word(lua: Stack<'_>, argument: Slot) -> u32 {
    match lua.integer(argument) {
        Some(number) => number as u32,
        None => lua.expect_number(argument).floor().rem_euclid(4_294_967_296.0) as u32,
    }
}

unsafe fn answer(lua: Stack<'_>, word: u32) -> c_int {
    lua.push_integer(word.into());
    1
}

unsafe fn fold(lua: Stack<'_>, start: u32, combine: fn(u32, u32) -> u32) -> u32 {
    (1..=lua.top()).inspect(|_| lua.step()).map(|argument| word(lua, argument)).fold(start, combine)
}

unsafe extern "C-unwind" fn band(lua: Stack<'_>) -> c_int {
    answer(lua, fold(lua, u32::MAX, |left, right| left & right))
}

unsafe extern "C-unwind" fn bor(lua: Stack<'_>) -> c_int {
    answer(lua, fold(lua, 0, |left, right| left | right))
}

unsafe extern "C-unwind" fn bxor(lua: Stack<'_>) -> c_int {
    answer(lua, fold(lua, 0, |left, right| left ^ right))
}

unsafe extern "C-unwind" fn btest(lua: Stack<'_>) -> c_int {
    lua.push_bool(fold(lua, u32::MAX, |left, right| left & right) != 0);
    1
}

unsafe extern "C-unwind" fn bnot(lua: Stack<'_>) -> c_int {
    answer(lua, !word(lua, 1))
}

/// The second argument. Any shift by more than 32 bits is like one by 32.
unsafe fn distance(lua: Stack<'_>) -> i64 {
    lua.expect_integer(2).clamp(-32, 32)
}

/// Shifts a number that has room above its 32 bits; a negative distance goes right.
fn shifted(number: i64, left: i64) -> u32 {
    (if left < 0 { number >> -left } else { number << left }) as u32
}

unsafe extern "C-unwind" fn lshift(lua: Stack<'_>) -> c_int {
    answer(lua, shifted(word(lua, 1).into(), distance(lua)))
}

unsafe extern "C-unwind" fn rshift(lua: Stack<'_>) -> c_int {
    answer(lua, shifted(word(lua, 1).into(), -distance(lua)))
}

unsafe extern "C-unwind" fn arshift(lua: Stack<'_>) -> c_int {
    answer(lua, shifted(word(lua, 1).cast_signed().into(), -distance(lua)))
}

unsafe extern "C-unwind" fn lrotate(lua: Stack<'_>) -> c_int {
    answer(lua, word(lua, 1).rotate_left(lua.expect_integer(2) as u32))
}

unsafe extern "C-unwind" fn rrotate(lua: Stack<'_>) -> c_int {
    answer(lua, word(lua, 1).rotate_right(lua.expect_integer(2) as u32))
}

/// The lowest bit and the mask of the field that two arguments describe.
unsafe fn field(lua: Stack<'_>, first: Slot) -> (i64, u32) {
    match (lua.expect_integer(first), lua.integer_or(first + 1, 1)) {
        (..0, _) => lua.refuse(first, format_args!("field cannot be negative")),
        (_, ..1) => lua.refuse(first + 1, format_args!("width must be positive")),
        (low, width) if low > 32 - width => {
            lua.raise(format_args!("trying to access non-existent bits"))
        }
        (low, width) => (low, u32::MAX >> (32 - width) << low),
    }
}

unsafe extern "C-unwind" fn extract(lua: Stack<'_>) -> c_int {
    let (number, (low, mask)) = (word(lua, 1), field(lua, 2));
    answer(lua, (number & mask) >> low)
}

unsafe extern "C-unwind" fn replace(lua: Stack<'_>) -> c_int {
    let (number, bits, (low, mask)) = (word(lua, 1), word(lua, 2), field(lua, 3));
    answer(lua, number & !mask | bits << low & mask)
}
