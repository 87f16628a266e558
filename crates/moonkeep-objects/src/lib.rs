//! Managed objects and live content, each type described by one struct.
//!
//! A [`Descriptor`] is an ordinary struct, plus what its fields cannot say. A [`Registry`] of them
//! reads the tables of a *plugin*, which can be any owner other than the user. Each owner's objects
//! are stored apart, as [`Tables`]. A [`Resolver`] picks the strongest of each `Id`, and
//! [`Numbers`] gives each a running number. [`LiveContent`] is read the same way, but never stored.
//!
//! The same descriptor checks what the user enters ([`ObjectType::create`]), writes an object as a
//! snippet ([`ObjectType::export`]), and reads someone else's ([`Importer`]).
//!
//! **Invariant:** a plugin's object hides the user's and never replaces it. This crate does no I/O
//! and names no concrete type.
//!
//! ```
//! use moonkeep_objects::contract::{Id, Mode, Reader};
//! use moonkeep_objects::value::KeyPath;
//! use moonkeep_objects::{Descriptor, Import, Numbers, Registry, Resolver, Tables};
//! use serde_json::json;
//!
//! #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
//! #[serde(rename_all = "PascalCase")]
//! struct Tag {
//!     name: String,
//! }
//!
//! impl Descriptor for Tag {
//!     const TABLE: &str = "TAGS";
//!     const IMPORT: Import = Import::Allowed(&[]);
//!
//!     fn name(&self) -> &str {
//!         &self.name
//!     }
//! }
//!
//! let mut registry = Registry::default();
//! registry.add::<Tag>()?;
//! let (tags, id) = (registry.object_type::<Tag>().unwrap(), Id::random());
//!
//! let mut user = Tables::default();
//! let own = tags.create(id, &json!({ "Name": "Mine" }), &mut Reader::new(Mode::UserInput));
//! user.put(Tag::TABLE, own.unwrap());
//!
//! let config = json!({ "TAGS": [{ "Id": id, "Name": "Urgent" }] });
//! let mut reader = Reader::new(Mode::Forgiving);
//! let readings = registry.read(&(&config).into(), &KeyPath::root(), &mut reader);
//! let managed = readings.succeeding(Tables::default());
//!
//! let mut numbers = Numbers::default();
//! numbers.settle([&managed, &user]);
//! let resolver = || Resolver::new(&user, &numbers);
//! assert_eq!(resolver().plugin("IT", &managed).objects(tags).entries[0].name, "Urgent");
//! assert_eq!(resolver().objects(tags).entries[0].name, "Mine");
//! # Ok::<(), moonkeep_objects::DeclarationError>(())
//! ```

mod acceptances;
pub mod codes;
mod descriptor;
mod export;
mod import;
mod live;
mod numbers;
mod own;
mod registry;
mod resolver;
mod rules;
mod stored;
mod table;

pub use acceptances::{Acceptance, Acceptances, Terms};
pub use descriptor::{Descriptor, Import, ObjectType, UserSecret};
pub use export::{ExportOptions, Exported, Exporting};
pub use import::{Imported, Importer, Importing, ParsedSnippet};
pub use live::{LiveContent, LiveType};
pub use moonkeep_contract as contract;
pub use moonkeep_value as value;
pub use numbers::Numbers;
pub use registry::{Readings, Registry};
pub use resolver::{Merged, Refusal, RefusalKind, Resolved, Resolver, Unusable};
pub use rules::{Owner, Rules};
pub use stored::{Stored, Tables, in_force};
pub use table::{DeclarationError, Reading};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
