//! Plugin folders: where they are, and what they may do.
//!
//! A plugin is a folder with a `plugin.lua`. [`discover`] finds them below some [`Root`]s, and each
//! gets the [`Authority`] of its root.
//!
//! **Invariant:** location alone gives authority, and what could not be read is never reported as
//! absent. This crate knows neither settings nor objects.
//!
//! ```
//! use moonkeep_plugins::{Authority, Root, discover};
//!
//! let plugins = tempfile::tempdir()?;
//! let deployed = plugins.path().join(".config");
//! std::fs::create_dir_all(deployed.join("base"))?;
//! std::fs::write(deployed.join("base/plugin.lua"), "")?;
//!
//! let found = discover(&[
//!     Root::new("local", plugins.path(), Authority::Local),
//!     Root::new("deployed", deployed, Authority::Deployed),
//! ]);
//! assert_eq!(found.folders.len(), 1);
//! assert_eq!((found.folders[0].key.as_str(), found.folders[0].authority), ("base", Authority::Deployed));
//! # Ok::<(), std::io::Error>(())
//! ```

mod absence;
mod authority;
mod discovery;
mod layout;
mod manifest;

pub use authority::Authority;
pub use discovery::{Discovery, Fingerprint, Folder, Root, discover};
pub use layout::ENTRY_FILE;
pub use manifest::Manifest;
