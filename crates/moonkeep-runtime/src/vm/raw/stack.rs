//! Values on the stack of a Lua thread.

use std::ffi::{CStr, c_int};
use std::marker::PhantomData;
use std::{ptr, slice};

use mlua::ffi;

use crate::vm::Context;

/// A place on the stack: from 1 at the bottom of the frame, or from -1 at its top.
pub(super) type Slot = c_int;

/// The stack of one Lua thread, as the running function sees it.
///
/// Each method is one call of Lua's C API. The caller must keep the [stack rules](super).
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Stack<'a> {
    pub(super) raw: *mut ffi::lua_State,
    state: PhantomData<&'a Context>,
}

/// The type of a Lua value.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(i32)]
pub(super) enum Type {
    /// An argument that was not given.
    Absent = ffi::LUA_TNONE,
    Nil = ffi::LUA_TNIL,
    Boolean = ffi::LUA_TBOOLEAN,
    Number = ffi::LUA_TNUMBER,
    String = ffi::LUA_TSTRING,
    Table = ffi::LUA_TTABLE,
    Function = ffi::LUA_TFUNCTION,
    Coroutine = ffi::LUA_TTHREAD,
    Userdata = ffi::LUA_TUSERDATA,
}

/// Declares methods that pass the thread to the C API.
macro_rules! api {
    ($raw:ident; $(
        $(#[$attribute:meta])*
        fn $name:ident($($argument:ident: $kind:ty),*) $(-> $result:ty)? $body:block
    )*) => {$(
        $(#[$attribute])*
        #[inline]
        pub(super) unsafe fn $name(self, $($argument: $kind),*) $(-> $result)? {
            let $raw = self.raw;
            $body
        }
    )*};
}
pub(super) use api;

/// The shape of the stack.
impl<'a> Stack<'a> {
    /// The table in which the sandbox keeps what scripts must not reach.
    pub(super) const REGISTRY: Slot = ffi::LUA_REGISTRYINDEX;

    /// # Safety
    /// `raw` is a thread of a [`State`](super::State), and lives for `'a`.
    pub(super) unsafe fn from_raw(raw: *mut ffi::lua_State) -> Self {
        Self { raw, state: PhantomData }
    }

    api! { raw;
        fn context() -> &'a Context {
            let mut context = ptr::null_mut();
            ffi::lua_getallocf(raw, &mut context);
            &*context.cast()
        }
        fn top() -> Slot { ffi::lua_gettop(raw) }
        /// Drops values, or adds nils.
        fn set_top(top: Slot) { ffi::lua_settop(raw, top) }
        fn pop(count: c_int) { ffi::lua_pop(raw, count) }
        /// Makes room for `count` more values, if it can. Never raises.
        #[must_use]
        fn reserve(count: c_int) -> bool { ffi::lua_checkstack(raw, count) != 0 }
        /// Moves the top value to `slot`, and those from there on upwards.
        fn insert(slot: Slot) { ffi::lua_insert(raw, slot) }
        /// Pops the top value into `slot`.
        fn replace(slot: Slot) { ffi::lua_replace(raw, slot) }
    }
}

/// Reading. None of these raises.
impl<'a> Stack<'a> {
    api! { raw;
        fn type_of(slot: Slot) -> Type {
            match ffi::lua_type(raw, slot) {
                ffi::LUA_TNONE => Type::Absent,
                ffi::LUA_TNIL => Type::Nil,
                ffi::LUA_TBOOLEAN => Type::Boolean,
                ffi::LUA_TNUMBER => Type::Number,
                ffi::LUA_TSTRING => Type::String,
                ffi::LUA_TTABLE => Type::Table,
                ffi::LUA_TFUNCTION => Type::Function,
                ffi::LUA_TTHREAD => Type::Coroutine,
                _ => Type::Userdata,
            }
        }
        fn type_name(slot: Slot) -> &'static str {
            CStr::from_ptr(ffi::luaL_typename(raw, slot)).to_str().unwrap_or_default()
        }
        fn is_nil(slot: Slot) -> bool { ffi::lua_type(raw, slot) <= ffi::LUA_TNIL }
        /// Whether the value is a function that is not written in Lua.
        fn is_native(slot: Slot) -> bool { ffi::lua_iscfunction(raw, slot) != 0 }
        fn is_truthy(slot: Slot) -> bool { ffi::lua_toboolean(raw, slot) != 0 }
        /// The value, if it is a number of the integer subtype.
        fn integer(slot: Slot) -> Option<i64> {
            (ffi::lua_isinteger(raw, slot) != 0).then(|| ffi::lua_tointeger(raw, slot))
        }
        fn number(slot: Slot) -> f64 { ffi::lua_tonumber(raw, slot) }
        /// The value, if it is a string.
        fn bytes(slot: Slot) -> Option<&'a [u8]> {
            let mut length = 0;
            (ffi::lua_type(raw, slot) == ffi::LUA_TSTRING).then(|| {
                slice::from_raw_parts(ffi::lua_tolstring(raw, slot, &mut length).cast(), length)
            })
        }
        /// The address of a table, string or userdata, which tells it from all others that are alive.
        fn address(slot: Slot) -> usize { ffi::lua_topointer(raw, slot).addr() }
        /// The address of a userdata, or 0 for any other value.
        fn userdata(slot: Slot) -> usize { ffi::lua_touserdata(raw, slot).addr() }
        /// Pops a key, and pushes the table's next key and value if there are any.
        fn next(table: Slot) -> bool { ffi::lua_next(raw, table) != 0 }
        /// Replaces the key on top with its value, without metamethods.
        fn raw_get(table: Slot) { ffi::lua_rawget(raw, table); }
        fn raw_get_index(table: Slot, index: i64) { ffi::lua_rawgeti(raw, table, index); }
        /// Pushes the value's metatable if it has one.
        fn push_metatable(slot: Slot) -> bool { ffi::lua_getmetatable(raw, slot) != 0 }
        fn push_globals() { ffi::lua_rawgeti(raw, Self::REGISTRY, ffi::LUA_RIDX_GLOBALS); }
        fn push_copy(slot: Slot) { ffi::lua_pushvalue(raw, slot) }
        fn push_nil() { ffi::lua_pushnil(raw) }
        fn push_bool(flag: bool) { ffi::lua_pushboolean(raw, flag.into()) }
        fn push_integer(number: i64) { ffi::lua_pushinteger(raw, number) }
        fn push_number(number: f64) { ffi::lua_pushnumber(raw, number) }
    }
}

/// Making and changing values. Any of these may raise.
impl<'a> Stack<'a> {
    api! { raw;
        fn push_bytes(bytes: &[u8]) { ffi::lua_pushlstring(raw, bytes.as_ptr().cast(), bytes.len()); }
        fn push_table(items: usize, fields: usize) {
            ffi::lua_createtable(raw, items.try_into().unwrap_or(0), fields.try_into().unwrap_or(0))
        }
        /// Pushes what `tostring` gives.
        fn push_as_text(slot: Slot) -> &'a [u8] {
            let mut length = 0;
            slice::from_raw_parts(ffi::luaL_tolstring(raw, slot, &mut length).cast(), length)
        }
        /// Joins the top `count` strings.
        fn concat(count: c_int) { ffi::lua_concat(raw, count) }
        /// Pops a value and the key below it into the table, without metamethods.
        fn raw_set(table: Slot) { ffi::lua_rawset(raw, table) }
        fn raw_set_index(table: Slot, index: i64) { ffi::lua_rawseti(raw, table, index) }
        /// Pops a table, which becomes the value's metatable.
        fn set_metatable(slot: Slot) { ffi::lua_setmetatable(raw, slot); }
        fn get(table: Slot) { ffi::lua_gettable(raw, table); }
        fn get_field(table: Slot, name: &CStr) { ffi::lua_getfield(raw, table, name.as_ptr()); }
        fn set_field(table: Slot, name: &CStr) { ffi::lua_setfield(raw, table, name.as_ptr()) }
        fn get_index(table: Slot, index: i64) { ffi::lua_geti(raw, table, index); }
        fn set_index(table: Slot, index: i64) { ffi::lua_seti(raw, table, index) }
        /// Whether the value's metatable has the field.
        fn has_metamethod(slot: Slot, name: &CStr) -> bool {
            let is_there = ffi::luaL_getmetafield(raw, slot, name.as_ptr()) != ffi::LUA_TNIL;
            ffi::lua_pop(raw, is_there.into());
            is_there
        }
        /// The `#` operator.
        fn length(slot: Slot) -> i64 { ffi::luaL_len(raw, slot) }
        fn equal(left: Slot, right: Slot) -> bool { ffi::lua_compare(raw, left, right, ffi::LUA_OPEQ) != 0 }
        fn less(left: Slot, right: Slot) -> bool { ffi::lua_compare(raw, left, right, ffi::LUA_OPLT) != 0 }
    }
}

/// Arguments. These raise Lua's own messages.
impl<'a> Stack<'a> {
    api! { raw;
        fn expect_any(argument: Slot) { ffi::luaL_checkany(raw, argument) }
        fn expect(argument: Slot, kind: Type) { ffi::luaL_checktype(raw, argument, kind as c_int) }
        fn expect_integer(argument: Slot) -> i64 { ffi::luaL_checkinteger(raw, argument) }
        fn expect_number(argument: Slot) -> f64 { ffi::luaL_checknumber(raw, argument) }
        fn integer_or(argument: Slot, default: i64) -> i64 { ffi::luaL_optinteger(raw, argument, default) }
        /// A number in the slot becomes a string.
        fn expect_bytes(argument: Slot) -> &'a [u8] {
            let mut length = 0;
            slice::from_raw_parts(ffi::luaL_checklstring(raw, argument, &mut length).cast(), length)
        }
        fn c_string_or(argument: Slot, default: &'a CStr) -> &'a CStr {
            CStr::from_ptr(ffi::luaL_optlstring(raw, argument, default.as_ptr(), ptr::null_mut()))
        }
    }

    pub(super) unsafe fn bytes_or(self, argument: Slot, default: &'a [u8]) -> &'a [u8] {
        if self.is_nil(argument) { default } else { self.expect_bytes(argument) }
    }
}
