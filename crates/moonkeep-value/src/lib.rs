//! Lua data as a Rust value, and the words to say what is wrong with it.
//!
//! A [`Value`] is what a Lua script produced, a [`KeyPath`] names a place inside one, and a
//! [`Finding`] reports a fault there, at a [`Location`] in a [`Source`].
//!
//! **Invariant:** this crate neither runs nor parses Lua, and converting a value never drops a part
//! of it: what has no place in JSON is an error with its path.
//!
//! ```
//! use moonkeep_value::{Opaque, Value};
//!
//! let value = Value::map([("hooks", Value::List(vec![Value::Opaque(Opaque::Function)]))]);
//! let error = value.to_json().unwrap_err();
//! assert_eq!(error.path().to_string(), "hooks[1]");
//! ```

mod finding;
mod json;
mod names;
mod path;
mod source;
mod value;

pub use finding::{Code, Finding, Remedy, Severity};
pub use json::NotData;
pub use names::nearest;
pub use path::{Key, KeyPath};
pub use source::{EncodingError, Location, Source, decode_text};
pub use value::{Opaque, Value};
