use std::collections::BTreeMap;
use std::ffi::c_void;

use moonkeep_value::{Key, Opaque, Value};

const DEEPEST: usize = 64;

/// Copies a value out of Lua. `open` holds the tables around it.
pub(crate) fn copy(value: mlua::Value, open: &mut Vec<*const c_void>) -> mlua::Result<Value> {
    Ok(match value {
        mlua::Value::Nil => Value::Nil,
        mlua::Value::Boolean(flag) => flag.into(),
        mlua::Value::Integer(number) => number.into(),
        mlua::Value::Number(number) => number.into(),
        mlua::Value::String(text) => String::from_utf8(text.as_bytes().to_vec())
            .map_or_else(|error| Value::Bytes(error.into_bytes()), Value::String),
        mlua::Value::Table(table) if open.contains(&table.to_pointer()) => {
            Value::Opaque(Opaque::Cycle)
        }
        mlua::Value::Table(_) if open.len() == DEEPEST => {
            return Err(mlua::Error::runtime("tables are nested too deeply"));
        }
        mlua::Value::Table(table) => {
            open.push(table.to_pointer());
            let mut entries = BTreeMap::new();
            let mut has_odd_key = false;
            table.for_each(|key, value| {
                match copy(key, open)? {
                    Value::Integer(index) => entries.insert(Key::Index(index), copy(value, open)?),
                    Value::String(name) => entries.insert(Key::Name(name), copy(value, open)?),
                    _ => {
                        has_odd_key = true;
                        None
                    }
                };
                Ok(())
            })?;
            open.pop();
            if has_odd_key { Value::Opaque(Opaque::OddKey) } else { Value::table(entries) }
        }
        mlua::Value::Function(_) => Value::Opaque(Opaque::Function),
        mlua::Value::Thread(_) => Value::Opaque(Opaque::Coroutine),
        _ => Value::Opaque(Opaque::Userdata),
    })
}
