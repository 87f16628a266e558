//! JSON contracts: one Rust declaration gives the schema, the reader and the reference.
//!
//! A [`Contract`] is compiled from a type's JSON Schema. A [`Reader`] holds a Lua or JSON value
//! against it, reports every fault with its path, and only then lets serde build the type. Marker
//! types such as [`Id`], [`Ref`] and [`Secret`] describe values; the attributes in [`policy`]
//! describe the rules around them.
//!
//! A [`Registry`] of [`Root`]s publishes the schema of all that a program stores or prints, and
//! [`check`] holds those against the committed ones, against serde and against the last release.
//! That part serves any project that keeps JSON.
//!
//! With the feature `outline`, the same contracts give a plugin's author editor help, a reference
//! page and examples. With the feature `locate`, `Sources` gives a finding its line in Lua code.
//!
//! **Invariant:** this crate does no I/O, and no finding repeats a secret.
//!
//! ```
//! use moonkeep_contract::value::{KeyPath, Value};
//! use moonkeep_contract::{Contract, Mode, Reader};
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Server {
//!     host: String,
//!     port: u16,
//! }
//!
//! let contract = Contract::of::<Server>()?;
//! let value = Value::map([("host", "example.org".into()), ("port", 70_000.into())]);
//! let mut reader = Reader::new(Mode::Strict);
//! assert!(reader.read::<Server>(&contract, &value, &KeyPath::from("server")).is_none());
//! assert_eq!(
//!     reader.findings()[0].message,
//!     "`server.port` must be a whole number from 0 to 65535, found 70000",
//! );
//! # Ok::<(), moonkeep_contract::Unsupported>(())
//! ```

pub mod check;
pub mod codes;
mod compile;
mod convert;
#[cfg(feature = "locate")]
mod locate;
mod marked;
mod markers;
#[cfg(feature = "outline")]
pub mod outline;
pub mod policy;
mod read;
mod release;
mod roots;
mod shape;
mod tidy;
mod union;
mod view;

pub use compile::Unsupported;
#[cfg(feature = "locate")]
pub use locate::Sources;
pub use marked::{Marked, Marker, redact};
pub use markers::{Id, InvalidValue, Markdown, PluginPath, Ref, Secret, Text};
pub use moonkeep_value as value;
pub use read::{Found, Mode, Reader};
pub use release::{History, Naming, Target, Version};
pub use roots::{DuplicateRoot, Listed, Registry, Root};
pub use shape::{Contract, Field};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
