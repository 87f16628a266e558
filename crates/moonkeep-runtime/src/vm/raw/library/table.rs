//! `table`. A length or a range can be 2^63 without taking any memory, so every loop counts steps.

use std::ffi::{CStr, c_int};
use std::mem;

use super::Namespace;
use crate::vm::raw::{Library, Slot, Stack, Type};

pub(super) const NAMESPACE: Namespace = Namespace {
    name: c"table",
    library: Some(Library::Table),
    kept: &["pack"],
    ours: &[
        (c"concat", concat),
        (c"insert", insert),
        (c"move", move_range),
        (c"remove", remove),
        (c"sort", sort),
        (c"unpack", unpack),
    ],
};

/// A run of items in the table of one argument.
#[derive(Clone, Copy)]
struct Run {
    table: Slot,
    first: i64,
}

/// Copies `count` items, beginning with the last if `is_backwards`.
unsafe fn copy(lua: Stack<'_>, from: Run, to: Run, count: i64, is_backwards: bool) {
    for done in 0..count {
        lua.step();
        let offset = if is_backwards { count - 1 - done } else { done };
        lua.get_index(from.table, from.first.wrapping_add(offset));
        lua.set_index(to.table, to.first.wrapping_add(offset));
    }
}

fn at(first: i64) -> Run {
    Run { table: 1, first }
}

/// The length of the first argument, which is asked for only once: `__len` may change its answer.
unsafe fn length(lua: Stack<'_>) -> i64 {
    lua.expect(1, Type::Table);
    lua.length(1)
}

/// Whether `position` is an item of a list of `length`, or just behind it.
fn is_within(position: i64, length: i64) -> bool {
    position.wrapping_sub(1).cast_unsigned() <= length.cast_unsigned()
}

unsafe extern "C-unwind" fn insert(lua: Stack<'_>) -> c_int {
    let length = length(lua);
    let end = length.wrapping_add(1);
    let position = match lua.top() {
        2 => end,
        3 => lua.expect_integer(2),
        _ => lua.raise(format_args!("wrong number of arguments to 'insert'")),
    };
    if lua.top() == 3 && (end == 0 || !is_within(position, length)) {
        lua.refuse(2, format_args!("position out of bounds"));
    }
    copy(lua, at(position), at(position.wrapping_add(1)), end.saturating_sub(position), true);
    lua.set_index(1, position);
    0
}

unsafe extern "C-unwind" fn remove(lua: Stack<'_>) -> c_int {
    let length = length(lua);
    let position = lua.integer_or(2, length);
    if position != length && !is_within(position, length) {
        lua.refuse(2, format_args!("position out of bounds"));
    }
    lua.get_index(1, position);
    copy(lua, at(position.wrapping_add(1)), at(position), length.saturating_sub(position), false);
    lua.push_nil();
    lua.set_index(1, position.max(length));
    1
}

unsafe extern "C-unwind" fn move_range(lua: Stack<'_>) -> c_int {
    let expect_table = |argument: Slot, or_metamethod: &CStr| {
        if lua.type_of(argument) == Type::Absent || !lua.has_metamethod(argument, or_metamethod) {
            lua.expect(argument, Type::Table);
        }
    };
    let [first, last, target] = [2, 3, 4].map(|argument| lua.expect_integer(argument));
    let to = Run { table: if lua.is_nil(5) { 1 } else { 5 }, first: target };
    expect_table(1, c"__index");
    expect_table(to.table, c"__newindex");
    if first <= last {
        let Some(count) = last.checked_sub(first).and_then(|span| span.checked_add(1)) else {
            lua.refuse(3, format_args!("too many elements to move"));
        };
        if target.checked_add(count - 1).is_none() {
            lua.refuse(4, format_args!("destination wrap around"));
        }
        let would_overwrite = first < target && target <= last && lua.equal(1, to.table);
        copy(lua, at(first), to, count, would_overwrite);
    }
    lua.push_copy(to.table);
    1
}

unsafe extern "C-unwind" fn concat(lua: Stack<'_>) -> c_int {
    let length = length(lua);
    let separator = lua.bytes_or(2, b"");
    let (first, last) = (lua.integer_or(3, 1), lua.integer_or(4, length));
    lua.push_built(|text| {
        for index in first..=last {
            lua.step();
            lua.get_index(1, index);
            if !matches!(lua.type_of(-1), Type::String | Type::Number) {
                let found = lua.type_name(-1);
                lua.raise(format_args!(
                    "invalid value ({found}) at index {index} in table for 'concat'"
                ));
            }
            text.add_top();
            if index < last {
                text.add(separator);
            }
        }
    });
    1
}

unsafe extern "C-unwind" fn unpack(lua: Stack<'_>) -> c_int {
    let first = lua.integer_or(2, 1);
    let last = if lua.is_nil(3) { lua.length(1) } else { lua.expect_integer(3) };
    let count = c_int::try_from((i128::from(last) - i128::from(first) + 1).max(0));
    let Some(count) = count.ok().filter(|count| lua.reserve(*count)) else {
        lua.raise(format_args!("too many results to unpack"));
    };
    for index in first..=last {
        lua.step();
        lua.get_index(1, index);
    }
    count
}

/// Sorts a plain list of strings without a call for each comparison, and tells whether it has.
///
/// Equal strings cannot be told apart, so the result is that of Lua's own sort. Sorting takes
/// n log n comparisons that nothing interrupts, so the list must not be too large.
unsafe fn sort_strings(lua: Stack<'_>) -> bool {
    const MOST_BYTES: usize = 2 << 20;
    const BYTES_PER_ITEM: usize = size_of::<(&[u8], i64)>();
    if !lua.is_list(1) && lua.push_metatable(1) {
        lua.pop(1);
        return false;
    }
    let length = lua.length(1);
    if length < 32 {
        return false;
    }
    lua.checkpoint();
    // Nothing below raises, and the list keeps the strings alive until they are sorted.
    let mut items = Vec::new();
    let mut bytes = 0;
    for index in 1..=length {
        lua.raw_get_index(1, index);
        let text = lua.bytes(-1);
        lua.pop(1);
        bytes += BYTES_PER_ITEM + text.map_or(0, <[u8]>::len);
        let Some(text) = text.filter(|_| bytes <= MOST_BYTES) else { return false };
        items.push((text, index));
    }
    items.sort_unstable_by_key(|(text, _)| *text);
    // Lua compares by the locale of the process, which may have another order than that of bytes.
    let is_in_order = items.array_windows().all(|[(before, first), (after, second)]| {
        lua.raw_get_index(1, *first);
        lua.raw_get_index(1, *second);
        let is_in_order = before == after || lua.less(-2, -1);
        lua.pop(2);
        is_in_order
    });
    if !is_in_order {
        return false;
    }
    // Each circle of the permutation is followed once. An item that has its place gets the source 0.
    for start in 1..=length {
        let mut place = start;
        lua.raw_get_index(1, start);
        while let source @ 1.. = mem::take(&mut items[place as usize - 1].1) {
            if source == start {
                lua.push_copy(-1)
            } else {
                lua.raw_get_index(1, source)
            }
            lua.raw_set_index(1, place);
            place = source;
        }
        lua.pop(1);
    }
    true
}

/// Lua's own sort, with a comparator that counts. One that is written in Lua counts already.
unsafe extern "C-unwind" fn sort(lua: Stack<'_>) -> c_int {
    unsafe extern "C-unwind" fn less(lua: Stack<'_>) -> c_int {
        lua.step();
        lua.push_bool(lua.less(1, 2));
        1
    }
    unsafe extern "C-unwind" fn compare_natively(lua: Stack<'_>) -> c_int {
        lua.step();
        lua.push_copy(Stack::upvalue(1));
        lua.insert(1);
        lua.call(2, 1);
        1
    }
    lua.expect(1, Type::Table);
    lua.set_top(2);
    if lua.is_nil(2) {
        lua.pop(1);
        if sort_strings(lua) {
            return 0;
        }
        lua.push_native(less, 0);
    } else if lua.is_native(2) {
        lua.push_native(compare_natively, 1);
    }
    lua.run_original()
}
