//! Managed objects and live content, each type described by one struct.
//!
//! A [`Descriptor`] is an ordinary struct, plus what its fields cannot say. Its [`ObjectType`]
//! reads a plugin's table into [`Stored`] objects. Each owner's objects are stored apart, as
//! [`Tables`], and [`in_force`] picks the strongest of each `Id`. [`LiveContent`] is read the same
//! way, but never stored. The same descriptor shapes an object's snippet, through [`Exporting`] and
//! [`Importing`].
//!
//! **Invariant:** a plugin's object shadows the user's and never replaces it. This crate does no
//! I/O and names no concrete type.
//!
//! ```
//! use moonkeep_contract::{Mode, Reader};
//! use moonkeep_objects::{Descriptor, Import, ObjectType};
//! use moonkeep_value::{KeyPath, Value};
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
//! let id = ("Id", "7d1c0b52-3f0e-4a58-9a55-0c1f6f1d2a01".into());
//! let read = |entry| {
//!     let (table, mut reader) = (Value::List(vec![entry]), Reader::new(Mode::Forgiving));
//!     ObjectType::of::<Tag>().unwrap().read_table(&table, &KeyPath::root(), &mut reader)
//! };
//! let good = read(Value::map([id.clone(), ("Name", "Urgent".into())])).succeeding(&[]);
//! let after_a_slip = read(Value::map([id, ("Name", 7.into())])).succeeding(&good);
//! assert_eq!(after_a_slip[0].fields["Name"], "Urgent");
//! ```

mod acceptances;
pub mod codes;
mod descriptor;
mod export;
mod import;
mod live;
mod numbers;
mod rules;
mod stored;
mod table;

pub use acceptances::{Acceptance, Acceptances, Terms};
pub use descriptor::{Descriptor, Import, ObjectType, UserSecret};
pub use export::{Exported, Exporting};
pub use import::{Imported, Importing};
pub use live::{LiveContent, LiveType};
pub use numbers::Numbers;
pub use rules::{Owner, Rules};
pub use stored::{Stored, Tables, in_force};
pub use table::{DeclarationError, Reading};
