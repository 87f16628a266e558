//! The globals of a sandbox.
//!
//! No hook fires inside a C function, so each function of Lua's that can loop for long is replaced
//! by one that counts its steps. These are C functions to Lua, and not functions of `mlua`, because
//! only so do they have the messages and the speed of the originals.

mod base;
mod bit32;
mod coroutine;
mod math;
mod pattern;
mod require;
mod string;
mod table;

use std::ffi::CStr;

use crate::vm::raw::{Library, Native, Stack};

/// One table of the standard library. A name that is not listed here is removed from it.
struct Namespace {
    name: &'static CStr,
    library: Option<Library>,
    /// Lua's own, as they are.
    kept: &'static [&'static str],
    /// Ours. Each has what Lua had under its name as its first upvalue.
    ours: &'static [(&'static CStr, Native)],
}

const NAMESPACES: &[Namespace] = &[
    base::NAMESPACE,
    bit32::NAMESPACE,
    coroutine::NAMESPACE,
    math::NAMESPACE,
    string::NAMESPACE,
    table::NAMESPACE,
    UTF8,
];

const UTF8: Namespace = Namespace {
    name: c"utf8",
    library: Some(Library::Utf8),
    kept: &["charpattern", "codepoint", "codes", "len", "offset"],
    ours: &[(c"char", string::with_bounded_arguments)],
};

/// Fills the globals of a new state. May raise.
pub(super) unsafe fn install(lua: Stack<'_>) {
    require::install_cache(lua);
    for namespace in NAMESPACES {
        namespace.install(lua);
    }

    // The host's own reading of errors must not depend on what a script has done to strings.
    lua.push_bytes(b"");
    lua.push_metatable(-1);
    lua.push_bool(false);
    lua.set_field(-2, c"__metatable");

    // The same numbers in every run, until the script calls `math.randomseed()`.
    lua.push_globals();
    lua.get_field(-1, c"math");
    lua.get_field(-1, c"randomseed");
    lua.push_integer(0);
    lua.call(1, 0);
    lua.set_top(0);
}

/// Whether every sandbox starts with this global.
pub(in crate::vm) fn has_global(name: &str) -> bool {
    let is_named = |known: &CStr| known.to_bytes() == name.as_bytes();
    base::NAMESPACE.kept.contains(&name)
        || base::NAMESPACE.ours.iter().any(|(known, _)| is_named(known))
        || NAMESPACES.iter().any(|namespace| is_named(namespace.name))
}

impl Namespace {
    unsafe fn install(&self, lua: Stack<'_>) {
        match self.library {
            Some(library) => lua.open(library, self.name),
            None => {
                lua.push_table(0, self.ours.len());
                lua.push_globals();
                lua.push_copy(1);
                lua.set_field(2, self.name);
                lua.pop(1);
            }
        }
        lua.push_nil();
        while lua.next(1) {
            lua.pop(1);
            if !lua.bytes(2).is_some_and(|name| self.lists(name)) {
                lua.push_copy(2);
                lua.push_nil();
                lua.raw_set(1);
            }
        }
        for (name, native) in self.ours {
            lua.get_field(1, name);
            lua.push_native(*native, 1);
            lua.set_field(1, name);
        }
        lua.pop(1);
    }

    fn lists(&self, name: &[u8]) -> bool {
        self.kept.iter().any(|kept| kept.as_bytes() == name)
            || self.ours.iter().any(|(ours, _)| ours.to_bytes() == name)
    }
}
