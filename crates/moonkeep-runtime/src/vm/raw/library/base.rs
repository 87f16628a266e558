//! The global functions.

use std::ffi::c_int;

use super::{Namespace, require};
use crate::limits::Size;
use crate::vm::raw::{Library, Stack, Type};

pub(super) const NAMESPACE: Namespace = Namespace {
    name: c"_G",
    library: Some(Library::Base),
    kept: &[
        "_G", "_VERSION", "assert", "error", "ipairs", "next", "pairs", "pcall", "rawequal",
        "rawget", "rawlen", "rawset", "select", "tonumber", "tostring", "type",
    ],
    ours: &[
        (c"collectgarbage", collectgarbage),
        (c"getmetatable", getmetatable),
        (c"load", load),
        (c"print", print),
        (c"require", require::require),
        (c"setmetatable", setmetatable),
        (c"xpcall", xpcall),
    ],
};

/// Ignores the options that tune the collector, which could make it run at every allocation.
unsafe extern "C-unwind" fn collectgarbage(lua: Stack<'_>) -> c_int {
    match lua.c_string_or(1, c"collect").to_bytes() {
        b"generational" | b"incremental" => lua.push_bytes(b"incremental"),
        b"stop" | b"restart" | b"setpause" | b"setstepmul" => lua.push_integer(0),
        _ => {
            lua.checkpoint();
            return lua.run_original();
        }
    }
    1
}

unsafe extern "C-unwind" fn getmetatable(lua: Stack<'_>) -> c_int {
    lua.expect_any(1);
    if lua.is_list(1) {
        lua.push_nil();
        return 1;
    }
    lua.run_original()
}

/// Refuses finalizers, since Lua runs them with hooks off. It heeds only a `__gc` that is there now.
unsafe extern "C-unwind" fn setmetatable(lua: Stack<'_>) -> c_int {
    if lua.type_of(1) == Type::Table && lua.type_of(2) == Type::Table {
        lua.push_bytes(b"__gc");
        lua.raw_get(2);
        if !lua.is_nil(-1) {
            lua.refuse(2, format_args!("__gc is not available; use a <close> variable"));
        }
        lua.pop(1);
    }
    lua.run_original()
}

/// A stop skips the message handler, which Lua would run inside the hook, with hooks off.
unsafe extern "C-unwind" fn xpcall(lua: Stack<'_>) -> c_int {
    unsafe extern "C-unwind" fn handle(lua: Stack<'_>) -> c_int {
        if !lua.is_stopped() {
            lua.push_copy(Stack::upvalue(1));
            lua.insert(1);
            lua.call(lua.top() - 1, 1);
        }
        1
    }
    lua.expect(2, Type::Function);
    lua.push_copy(2);
    lua.push_native(handle, 1);
    lua.replace(2);
    lua.run_original()
}

unsafe extern "C-unwind" fn print(lua: Stack<'_>) -> c_int {
    let count = lua.top();
    lua.push_built(|line| {
        for argument in 1..=count {
            lua.step();
            line.add(if argument > 1 { b"\t" } else { b"" });
            lua.push_as_text(argument);
            line.add_top();
        }
    });
    lua.raising(|| {
        lua.context().print(&String::from_utf8_lossy(lua.bytes(-1).unwrap_or_default()))
    });
    0
}

/// Takes text only, whatever the mode says.
unsafe extern "C-unwind" fn load(lua: Stack<'_>) -> c_int {
    let has_environment = lua.top() >= 4;
    let mode = lua.c_string_or(3, c"t");
    let is_text = matches!(lua.type_of(1), Type::String | Type::Number);
    let name = lua.c_string_or(2, if is_text { lua.c_string_or(1, c"") } else { c"=(load)" });
    if !is_text {
        lua.expect(1, Type::Function);
    }
    lua.push_copy(1);
    let gathered = if is_text { Ok(()) } else { lua.protect(1, |lua| gather(lua)) };
    let limit = lua.context().limits.source_size();
    match gathered.map(|()| lua.expect_bytes(-1)) {
        Err(_) => {}
        Ok(text) if text.len() > limit => {
            lua.push_formatted(format_args!(
                "the source is larger than the limit of {}",
                Size(limit)
            ));
        }
        Ok(_) if !mode.to_bytes().contains(&b't') => {
            let mode = mode.to_str().unwrap_or_default();
            lua.push_formatted(format_args!("attempt to load a text chunk (mode is '{mode}')"));
        }
        Ok(text) if lua.compile(text, name).is_ok() => {
            if has_environment {
                lua.push_copy(4);
                lua.set_environment(-2);
            }
            return 1;
        }
        Ok(_) => {}
    }
    lua.checkpoint();
    lua.push_nil();
    lua.insert(-2);
    2
}

/// Replaces a reader function with the text that it gives.
unsafe fn gather(lua: Stack<'_>) {
    lua.push_built(|text| {
        let mut length = 0;
        while length <= lua.context().limits.source_size() {
            lua.step();
            lua.push_copy(1);
            lua.call(0, 1);
            if !matches!(lua.type_of(-1), Type::Nil | Type::String | Type::Number) {
                // The caller of this frame is `load`.
                lua.push_position(2);
                lua.push_bytes(b"reader function must return a string");
                lua.concat(2);
                lua.throw();
            }
            match lua.bytes_or(-1, b"").len() {
                0 => return lua.pop(1),
                more => length += more,
            }
            text.add_top();
        }
    });
    lua.replace(1);
}
