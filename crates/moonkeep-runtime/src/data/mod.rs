//! Values on their way in and out: serde types ↔ [`Data`] ↔ Lua.

mod bytes;
mod de;
mod fault;
pub(crate) mod handle;
mod row;
mod ser;

use std::sync::Arc;

pub use bytes::ByteString;
pub(crate) use de::from_row;
pub(crate) use fault::{Fault, Subject};
use moonkeep_value::{Key, Opaque, Value};
pub(crate) use row::Row;
pub(crate) use ser::{to_data, to_row};

use crate::HostTable;
use crate::host::AnyObject;
use crate::vm::Kept;

/// A [`Value`] that can also hold functions and objects.
#[derive(Clone, Default)]
pub(crate) enum Data {
    #[default]
    Nil,
    Bool(bool),
    Integer(i64),
    Float(f64),
    String(String),
    Bytes(Vec<u8>),
    List(Vec<Data>),
    Map(Vec<(String, Data)>),
    Irregular(Vec<(Key, Data)>),
    Opaque(Opaque),
    Function(Arc<Kept>),
    Object(AnyObject),
    HostTable(HostTable),
}

impl Data {
    /// A map, a list or an irregular table, as the keys decide. No key may occur twice.
    pub(crate) fn table(mut entries: Vec<(Key, Self)>) -> Self {
        if entries.iter().all(|(key, _)| matches!(key, Key::Name(_))) {
            let named = entries.into_iter().filter_map(|(key, value)| match key {
                Key::Name(name) => Some((name, value)),
                Key::Index(_) => None,
            });
            return Self::Map(named.collect());
        }
        entries.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        if entries.iter().zip(1..).all(|((key, _), index)| *key == Key::Index(index)) {
            Self::List(entries.into_iter().map(|(_, value)| value).collect())
        } else {
            Self::Irregular(entries)
        }
    }

    /// The number, if it is an integer or a float such as `3.0`.
    #[inline]
    fn as_integer(&self) -> Option<i64> {
        match self {
            Self::Integer(number) => Some(*number),
            Self::Float(number) => Value::Float(*number).as_i64(),
            _ => None,
        }
    }

    /// What the value is, for a message.
    pub(crate) fn kind(self) -> &'static str {
        match self {
            Self::Nil => "nil",
            Self::Object(object) => object.type_name(),
            other => other.into_value().kind(),
        }
    }

    /// Functions and objects become opaque.
    pub(crate) fn into_value(self) -> Value {
        match self {
            Self::Nil => Value::Nil,
            Self::Bool(flag) => Value::Bool(flag),
            Self::Integer(number) => Value::Integer(number),
            Self::Float(number) => Value::Float(number),
            Self::String(text) => Value::String(text),
            Self::Bytes(bytes) => Value::Bytes(bytes),
            Self::List(items) => Value::List(items.into_iter().map(Self::into_value).collect()),
            Self::Map(entries) => {
                Value::Map(entries.into_iter().map(|(name, it)| (name, it.into_value())).collect())
            }
            Self::Irregular(entries) => Value::Irregular(
                entries.into_iter().map(|(key, it)| (key, it.into_value())).collect(),
            ),
            Self::Opaque(opaque) => Value::Opaque(opaque),
            Self::Function(_) => Value::Opaque(Opaque::Function),
            Self::Object(_) | Self::HostTable(_) => Value::Opaque(Opaque::Userdata),
        }
    }
}
