//! An app's home folder: safe saves, secrets, relative paths and backups.
//!
//! A [`Home`] is a folder and the list of every [`Entry`] in it. Whoever changes it holds its
//! [`Lock`]. A [`Document`] is a JSON file there with a format version, [`Staging`] swaps whole
//! folders, a [`HomePath`] follows the home when it moves, and [`Backups`] packs and restores it.
//! A [`SecretStore`] keeps the user's secrets, and an [`OrganizationKey`] opens an organization's.
//!
//! **Invariant:** wherever a change is cut off, the next holder of the lock finds the whole old or
//! the whole new state. This crate never interprets what it stores.
//!
//! ```
//! use std::collections::BTreeMap;
//! use moonkeep_store::{Document, Entry, Home};
//!
//! moonkeep_contract::roots! { enum Files { stored "settings" => BTreeMap<String, u32>, } }
//!
//! const SETTINGS: Entry = Entry::file("settings.json");
//! let document = Document::<BTreeMap<String, u32>>::new(SETTINGS, 1);
//! # let folder = tempfile::tempdir()?;
//! let home = Home::new(folder.path(), [SETTINGS]);
//!
//! let lock = home.lock()?;
//! let mut settings = document.load(&lock)?.value;
//! settings.insert("zoom".into(), 125);
//! document.save(&lock, &settings)?;
//!
//! std::fs::write(home.path(&SETTINGS), [0; 200])?; // What a power cut can leave.
//! let loaded = document.load(&lock)?;
//! assert_eq!((loaded.value["zoom"], loaded.warnings.len()), (125, 1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backup;
mod database;
mod disk;
mod document;
mod entry;
mod error;
#[cfg(feature = "fault-injection")]
#[doc(hidden)]
pub mod fault;
mod file_lock;
mod files;
mod home;
mod home_path;
mod journal;
mod random;
mod secret;
mod staging;
mod workspace;

pub use backup::{Backup, Backups, FileChange, FileChangeKind, Phase, Progress, Restore};
pub use document::{Document, Loaded, Migration};
pub use entry::Entry;
pub use error::{Error, ErrorKind};
#[doc(hidden)]
pub use files::roots;
pub use home::{Home, Lock};
pub use home_path::HomePath;
#[cfg(feature = "keyring")]
pub use secret::KeyringSecrets;
pub use secret::{
    EncryptionFormat, FileSecrets, OrganizationKey, Plaintext, SecretName, SecretStore,
};
pub use staging::Staging;
