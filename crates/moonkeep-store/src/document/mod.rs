//! A JSON file with a format version and a last good copy.

mod codec;
mod found;
mod portable;
mod unreadable;

use std::fmt;
use std::marker::PhantomData;
use std::path::PathBuf;

use moonkeep_contract::Listed;
use moonkeep_value::Finding;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value as Json};
use sha2::{Digest, Sha256};

use self::codec::Decoded;
use self::found::Found;
pub(crate) use self::portable::{Edited, Portable};
use self::unreadable::Fault;
use crate::disk::{self, Readers};
use crate::home::join;
use crate::{Entry, Error, Home, Lock, entry, journal};

/// Changes a document's JSON from the format `from` to the next one.
pub type Migration = fn(from: u32, object: &mut Map<String, Json>);

/// A file of the home that holds one `T` as a JSON object.
///
/// The top-level key `format` belongs to the store. Other top-level keys that `T` does not know
/// survive a save; to keep deeper ones, give the struct that holds them a flattened map.
pub struct Document<T> {
    entry: Entry,
    format: u32,
    migration: Option<Migration>,
    keys: &'static [&'static str],
    value: PhantomData<fn() -> T>,
}

/// A document's value, and what the user should hear about reading it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Loaded<T> {
    /// The stored value.
    pub value: T,
    /// Says so if the file was unreadable or has gone missing.
    pub warnings: Vec<Finding>,
}

impl<T> Document<T> {
    /// The document in the file `entry`, whose current `format` counts from 1.
    ///
    /// `T` must be on a list of [`roots!`](moonkeep_contract::roots), so that the file has a schema:
    ///
    /// ```compile_fail,E0277
    /// # use moonkeep_store::{Document, Entry};
    /// #[derive(Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
    /// struct Unlisted {}
    ///
    /// Document::<Unlisted>::new(Entry::file("settings.json"), 1);
    /// ```
    pub const fn new<List>(entry: Entry, format: u32) -> Self
    where
        T: Listed<List>,
    {
        Self { entry, format, migration: None, keys: &[], value: PhantomData }
    }

    /// Reads older formats by calling `migration` once for each, oldest first.
    ///
    /// The file keeps its old format until its value changes. Test a migration by giving
    /// [`Document::decode`] a file that the older release wrote.
    #[must_use]
    pub const fn with_migration(self, migration: Migration) -> Self {
        Self { migration: Some(migration), ..self }
    }

    /// Names the top-level keys of `T`, for a file whose name other programs use too. A file without
    /// `format` in which most keys are others is then refused as [`Foreign`](crate::ErrorKind::Foreign).
    #[must_use]
    #[doc(hidden)]
    pub const fn with_keys(self, keys: &'static [&'static str]) -> Self {
        Self { keys, ..self }
    }

    /// The file.
    pub const fn entry(&self) -> &Entry {
        &self.entry
    }
}

impl<T: Serialize + DeserializeOwned + Default> Document<T> {
    /// What [`Document::load`] would give, without a lock and without writing anything.
    ///
    /// # Errors
    /// As [`Document::load`].
    pub fn peek(&self, home: &Home) -> Result<Loaded<T>, Error> {
        let found = self.find(home)?;
        let warning = found.warning(home, &self.entry, None);
        Ok(found.into_loaded(warning.into_iter().chain(journal::warning(home))))
    }

    /// The stored value, or the default if there is no file.
    ///
    /// An unreadable file is copied to the folder `damaged`, and the last good save takes over
    /// with a warning. A file that holds nothing is then replaced. One with a slip stays for the
    /// user to correct, until a change is saved. If the file is missing, its last good save is
    /// copied to that folder, and a warning says so.
    ///
    /// # Errors
    /// The file cannot be read, has a newer format, is another program's, or has a slip and no last
    /// good save.
    pub fn load(&self, lock: &Lock) -> Result<Loaded<T>, Error> {
        journal::roll_back(lock)?;
        let home = lock.home();
        let found = self.find(home)?;
        // Reading works on a full disk, so no failure to write is an error here.
        let copy = found.endangered().and_then(|bytes| self.set_aside(home, bytes).ok());
        match (&found.bytes, &found.fault) {
            (Some(bytes), None) => self.remember(home, bytes),
            (_, Some(fault)) if fault.kind == Fault::Damage && copy.is_some() => {
                let _ = self.repair(home, found.state.as_ref());
            }
            _ => {}
        }
        let warning = found.warning(home, &self.entry, copy.as_deref());
        Ok(found.into_loaded(warning))
    }

    /// Stores `value` durably. Returns `false`, and writes nothing, if it is what is stored.
    ///
    /// # Errors
    /// As [`Document::load`], or the file cannot be written. The old value is then still stored.
    pub fn save(&self, lock: &Lock, value: &T) -> Result<bool, Error> {
        journal::roll_back(lock)?;
        let home = lock.home();
        let mut found = self.find(home)?;
        let old = found.state.take().unwrap_or_default();
        let (known, object) = (self.object_of(&old.value)?, self.object_of(value)?);
        if object == known {
            return Ok(false);
        }
        let bytes = self.replacement(old.object, &known, object)?;
        if let Some(endangered) = found.endangered() {
            self.set_aside(home, endangered)?;
        }
        disk::rewrite(&home.path(&self.entry), found.bytes.as_deref(), &bytes, Readers::Same)?;
        self.remember(home, &bytes);
        Ok(true)
    }

    /// What is on disk, unless that gives no value to work with.
    fn find(&self, home: &Home) -> Result<Found<T>, Error> {
        let found = self.inspect(home)?;
        found.blocking_fault().cloned().map_or(Ok(found), |fault| Err(fault.into()))
    }

    fn inspect(&self, home: &Home) -> Result<Found<T>, Error> {
        let (path, last_good) = (home.path(&self.entry), last_good(home, &self.entry));
        let Some(bytes) = disk::read(&path)? else {
            return Ok(Found {
                bytes: None,
                fault: None,
                state: None,
                orphan: disk::read(&last_good)?,
            });
        };
        let (fault, state) = match self.parse(&path, &bytes)? {
            Ok(state) => (None, Some(state)),
            Err(fault) => match disk::read(&last_good)? {
                Some(copy) => (Some(fault), self.parse(&path, &copy)?.ok()),
                None => (Some(fault), None),
            },
        };
        Ok(Found { bytes: Some(bytes), fault, state, orphan: None })
    }

    /// Makes `bytes` the last good save. If that fails, the next load tries again.
    fn remember(&self, home: &Home, bytes: &[u8]) {
        let path = last_good(home, &self.entry);
        if disk::read(&path).is_ok_and(|copy| copy.as_deref() != Some(bytes)) {
            let _ = disk::write(&path, bytes, Readers::Owner);
        }
    }

    /// Copies `bytes` to a file named after them, so that no copy replaces or repeats another.
    fn set_aside(&self, home: &Home, bytes: &[u8]) -> Result<PathBuf, Error> {
        let name = format!("{}.{:.12x}", self.entry.name(), Sha256::digest(bytes));
        let path = join(&home.path(&entry::DAMAGED), &name);
        if !disk::exists(&path)? {
            disk::write(&path, bytes, Readers::Owner)?;
        }
        Ok(path)
    }

    fn repair(&self, home: &Home, state: Option<&Decoded<T>>) -> Result<(), Error> {
        let bytes = match state {
            Some(state) => self.bytes_of(state.object.clone())?,
            None => {
                if let Some(unreadable) = disk::read(&last_good(home, &self.entry))? {
                    self.set_aside(home, &unreadable)?;
                }
                self.encode(&T::default())?
            }
        };
        disk::write(&home.path(&self.entry), &bytes, Readers::Same)
    }
}

/// Where the last good save of the document in `file` is.
pub(crate) fn last_good(home: &Home, file: &Entry) -> PathBuf {
    join(&home.path(&entry::LAST_GOOD), file.name())
}

impl<T> Clone for Document<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Document<T> {}

impl<T> fmt::Debug for Document<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Document({:?}, format {})", self.entry.name(), self.format)
    }
}
