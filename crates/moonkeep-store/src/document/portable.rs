//! A document on its way into a backup and back.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Document, Loaded};
use crate::{Entry, Error, Home, Lock};

/// A document and the app's say in it, whatever its type.
pub(crate) trait Portable {
    fn entry(&self) -> &Entry;

    /// Sets an unreadable file aside, or makes a readable one the last good save.
    fn load(&self, lock: &Lock) -> Result<(), Error>;

    /// What a backup holds of the document.
    fn export(&self, home: &Home) -> Result<Loaded<Vec<u8>>, Error>;

    /// Whether this release can read a backup's `bytes`.
    fn check(&self, bytes: &[u8]) -> Result<(), Error>;

    /// What a restore stores, given what the backup holds.
    fn import(&self, home: &Home, bytes: Option<&[u8]>) -> Result<Vec<u8>, Error>;
}

pub(crate) struct Edited<T, ForBackup, Merge> {
    pub(crate) document: Document<T>,
    pub(crate) for_backup: ForBackup,
    pub(crate) merge: Merge,
}

impl<T, ForBackup, Merge> Portable for Edited<T, ForBackup, Merge>
where
    T: Serialize + DeserializeOwned + Default,
    ForBackup: Fn(T) -> T,
    Merge: Fn(T, T) -> T,
{
    fn entry(&self) -> &Entry {
        self.document.entry()
    }

    fn load(&self, lock: &Lock) -> Result<(), Error> {
        self.document.load(lock).map(drop)
    }

    fn export(&self, home: &Home) -> Result<Loaded<Vec<u8>>, Error> {
        let found = self.document.find(home)?;
        let warnings = Vec::from_iter(found.warning());
        let value = self.document.edit(found.state.unwrap_or_default(), &self.for_backup)?;
        Ok(Loaded { value, warnings })
    }

    fn check(&self, bytes: &[u8]) -> Result<(), Error> {
        self.document.decode(bytes).map(drop)
    }

    fn import(&self, home: &Home, bytes: Option<&[u8]>) -> Result<Vec<u8>, Error> {
        let restored = bytes.map(|bytes| self.document.decode_whole(bytes)).transpose()?;
        let current = self.document.peek(home)?.value;
        self.document.edit(restored.unwrap_or_default(), |restored| (self.merge)(restored, current))
    }
}
