//! Managed settings: what plugins claim, laid over what the user chose.
//!
//! A [`Registry`] turns ordinary structs into [`Setting`]s. Each plugin's table is read into
//! [`Claims`], and the user's values are [`UserSettings`]. The two are stored apart and meet only
//! as the [`Layer`]s of one key.
//!
//! **Invariant:** a claim never changes the user's data, so dropping a plugin's claims is all the
//! clean-up there is. This crate does no I/O and names no concrete setting.
//!
//! ```
//! use moonkeep_contract::{Mode, Reader};
//! use moonkeep_settings::{Author, Registry, UserSettings};
//! use moonkeep_value::{KeyPath, Value};
//!
//! #[derive(Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
//! #[serde(default)]
//! struct Editor {
//!     width: u16,
//! }
//!
//! let mut registry = Registry::default();
//! registry.add::<Editor>("Editor")?;
//! let width = registry.get("Editor.width").unwrap();
//! let mut user = UserSettings::default();
//! user.set::<&str>(width, 100.into(), &[]).unwrap();
//!
//! let table = Value::map([("Editor.width", 80.into())]);
//! let mut reader = Reader::new(Mode::Strict);
//! let reading = registry.read(&table, &KeyPath::root(), Author::Organization, &mut reader);
//!
//! let managed = width.layers(&user, [("IT", Author::Organization, reading.claims())]);
//! assert_eq!(width.resolve(&managed).value, 80);
//! assert!(user.set(width, 120.into(), &managed).is_err());
//!
//! let withdrawn = width.layers::<&str>(&user, []);
//! assert_eq!(width.resolve(&withdrawn).value, 100);
//! # Ok::<(), moonkeep_settings::DeclarationError>(())
//! ```

mod aliases;
mod claims;
pub mod codes;
mod layers;
mod read;
mod registry;
mod user;

pub use claims::{Author, Claim, Claims};
pub use layers::{Fate, Layer, Resolved, Source};
pub use read::Reading;
pub use registry::{DeclarationError, Registry, Section, Setting, Settings};
pub use user::{Refusal, UserSettings};
