//! Managed settings: what plugins claim, laid over what the user chose.
//!
//! A [`Registry`] turns ordinary structs into [`Setting`]s. A *plugin*, which can be any source of
//! policy, has [`Claims`] on them: locks, editable defaults and additions. The user's own values
//! are [`UserSettings`]. The two are stored apart. A [`Resolver`] lays them over each other, and
//! its [`Resolution`] has your structs and the origin of each key. An [`AppLayer`] adds a file, the
//! environment or flags.
//!
//! **Invariant:** a claim never changes the user's data, so dropping a plugin's claims is all the
//! clean-up there is. This crate does no I/O and names no concrete setting.
//!
//! ```
//! use moonkeep_settings::contract::{Mode, Reader};
//! use moonkeep_settings::{Author, Claim, Claims, Registry, Resolver, UserSettings};
//!
//! #[derive(Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
//! #[serde(default)]
//! struct Editor {
//!     width: u16,
//! }
//!
//! let mut registry = Registry::default();
//! registry.add::<Editor>("Editor")?;
//! let mut user = UserSettings::default();
//! let mut reader = Reader::new(Mode::UserInput);
//! let unmanaged = Resolver::<&str>::new(&registry, &user).resolve();
//! user.choose(unmanaged.get("Editor.width").unwrap(), &100.into(), &mut reader)?;
//!
//! let policy = Claims::from_iter([("Editor.width", Claim::Lock(80.into()))]);
//! let managed =
//!     Resolver::new(&registry, &user).plugin("IT", Author::Organization, &policy).resolve();
//! assert_eq!(managed.section::<Editor>()?.width, 80);
//! let locked = managed.get("Editor.width").unwrap();
//! assert_eq!(locked.resolved.plugin, Some("IT"));
//! assert!(user.choose(locked, &120.into(), &mut reader).is_err());
//!
//! let withdrawn = Resolver::<&str>::new(&registry, &user).resolve();
//! assert_eq!(withdrawn.section::<Editor>()?.width, 100);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod aliases;
mod app_layer;
mod claims;
pub mod codes;
mod conflicts;
mod effective;
mod layers;
mod parties;
mod read;
mod registry;
mod resolution;
mod resolver;
mod setting;
mod user;

pub use app_layer::AppLayer;
pub use claims::{Author, Claim, Claims};
pub use conflicts::Conflict;
pub use effective::Effective;
pub use layers::{Fate, Layer, Resolved, Source};
pub use moonkeep_contract as contract;
pub use moonkeep_value as value;
pub use read::Reading;
pub use registry::{DeclarationError, Registry, Section, Settings};
pub use resolution::{Resolution, SectionError};
pub use resolver::Resolver;
pub use setting::Setting;
pub use user::{Refusal, RefusalKind, UserSettings};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
