//! Plugin folders: where they are, what they may do, and how they get there.
//!
//! A plugin is a folder with a `plugin.lua`. [`discover`] finds them below some [`Root`]s, and each
//! gets the [`Authority`] of its root. A [`Package`] carries plugins between archives and folders, a
//! [`PluginHash`] names one's code, and the [`Policy`] says which ones the organization assigns to
//! this machine. The feature `sync` adds a `Client` that downloads those and a `SigningKey` that
//! signs them, and `watch` adds a `Watch` that signals changes.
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
#[doc(hidden)]
pub mod deployed;
mod discovery;
#[doc(hidden)]
pub mod disk;
mod hash;
mod layout;
mod manifest;
mod package;
mod policy;
mod revision;
#[cfg(feature = "sync")]
mod signature;
#[cfg(feature = "sync")]
mod sync;
mod system;
#[cfg(feature = "watch")]
mod watch;

pub use authority::Authority;
pub use discovery::{Discovery, Fingerprint, Folder, Root, discover};
pub use hash::PluginHash;
pub use layout::{ENTRY_FILE, is_litter};
pub use manifest::Manifest;
pub use moonkeep_http::{ExtraRoots, Network, NetworkError};
pub use package::{Package, PackageError, PackageErrorKind, PackageLimits};
pub use policy::{Assignment, DeploymentNames, Environment, OrganizationSecret, Policy};
#[cfg(feature = "sync")]
pub use revision::Revision;
#[cfg(feature = "sync")]
pub use signature::{KeyFiles, SignatureError, SignatureErrorKind, SignedArchive, SigningKey};
#[cfg(feature = "sync")]
pub use sync::{Client, Download, DownloadError, DownloadErrorKind};
#[cfg(feature = "watch")]
pub use watch::{Watch, Watcher};
