//! Data on its way in and out: serde types ↔ [`Value`](moonkeep_value::Value) ↔ Lua.

mod bytes;
mod copy;
mod de;
mod fault;
mod push;
mod ser;

pub use bytes::ByteString;
pub(crate) use copy::copy_out;
pub(crate) use de::from_values;
pub(crate) use fault::Subject;
pub(crate) use push::{install_list_mark, is_list, push, push_key};
pub(crate) use ser::{to_value, to_values};
