//! From a [`Value`] into Lua.

use moonkeep_value::{Key, Value};

use crate::vm::{Slot, Stack};

/// Where the registry keeps the metatable of the lists that come from the host. It lets an empty
/// list come back as a list. Scripts never see it.
const LIST_MARK: i64 = -1;

pub(crate) fn install_list_mark(lua: Stack<'_>) {
    lua.push_table(0, 0);
    lua.raw_set_index(Stack::REGISTRY, LIST_MARK);
}

/// Whether the value came from the host as a list. Never raises.
pub(crate) fn is_list(lua: Stack<'_>, slot: Slot) -> bool {
    lua.push_metatable(slot) && {
        lua.raw_get_index(Stack::REGISTRY, LIST_MARK);
        let is_marked = lua.raw_equal(-1, -2);
        lua.pop(2);
        is_marked
    }
}

/// Pushes a copy of `value`. May raise.
pub(crate) fn push(lua: Stack<'_>, value: &Value) {
    if !lua.reserve(8) {
        lua.raise(format_args!("stack overflow"));
    }
    match value {
        Value::Bool(flag) => lua.push_bool(*flag),
        Value::Integer(number) => lua.push_integer(*number),
        Value::Float(number) => lua.push_number(*number),
        Value::String(text) => lua.push_bytes(text.as_bytes()),
        Value::Bytes(bytes) => lua.push_bytes(bytes),
        Value::List(items) => {
            lua.push_table(items.len(), 0);
            for (index, item) in (1..).zip(items) {
                push(lua, item);
                lua.raw_set_index(-2, index);
            }
            lua.raw_get_index(Stack::REGISTRY, LIST_MARK);
            lua.set_metatable(-2);
        }
        Value::Map(entries) => {
            lua.push_table(0, entries.len());
            for (name, entry) in entries {
                lua.push_bytes(name.as_bytes());
                push(lua, entry);
                lua.raw_set(-3);
            }
        }
        Value::Irregular(entries) => {
            lua.push_table(0, entries.len());
            for (key, entry) in entries {
                push_key(lua, key);
                push(lua, entry);
                lua.raw_set(-3);
            }
        }
        _ => lua.push_nil(),
    }
}

pub(crate) fn push_key(lua: Stack<'_>, key: &Key) {
    match key {
        Key::Index(index) => lua.push_integer(*index),
        Key::Name(name) => lua.push_bytes(name.as_bytes()),
    }
}
