//! A document on its way into a backup and back.

use moonkeep_value::{Code, Finding};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Document, Loaded};
use crate::{Entry, Error, Home, Lock};

/// A document and the app's say in it, whatever its type.
pub(crate) trait Portable {
    fn entry(&self) -> &Entry;

    /// Makes sure that replacing the file loses nothing: an unreadable one is copied aside, and a
    /// readable one becomes the last good save.
    fn preserve(&self, lock: &Lock) -> Result<(), Error>;

    /// Tells that the home's file cannot be used, and what a restore does with it.
    fn unreadable_warning(&self, home: &Home) -> Result<Option<Finding>, Error>;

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

    fn preserve(&self, lock: &Lock) -> Result<(), Error> {
        let (home, document) = (lock.home(), &self.document);
        let found = document.inspect(home)?;
        if let Some(bytes) = found.endangered() {
            document.set_aside(home, bytes)?;
        } else if let Some(bytes) = &found.bytes {
            document.remember(home, bytes);
        }
        Ok(())
    }

    fn unreadable_warning(&self, home: &Home) -> Result<Option<Finding>, Error> {
        let found = self.document.inspect(home)?;
        Ok(found.blocking_fault().map(|fault| {
            Finding::warning(Code::new("replaced-unreadable"), fault.cause.clone())
                .with_note("a restore replaces it, and keeps a copy in the home's folder `damaged`")
                .located(fault.location.clone())
        }))
    }

    fn export(&self, home: &Home) -> Result<Loaded<Vec<u8>>, Error> {
        let found = self.document.find(home)?;
        let warnings = Vec::from_iter(found.warning(home, self.entry(), None));
        let value = self.document.edit(found.state.unwrap_or_default(), &self.for_backup)?;
        Ok(Loaded { value, warnings })
    }

    fn check(&self, bytes: &[u8]) -> Result<(), Error> {
        self.document.decode(bytes).map(drop)
    }

    fn import(&self, home: &Home, bytes: Option<&[u8]>) -> Result<Vec<u8>, Error> {
        let restored = bytes.map(|bytes| self.document.decode_whole(bytes)).transpose()?;
        let current = self.document.inspect(home)?.state.unwrap_or_default().value;
        self.document.edit(restored.unwrap_or_default(), |restored| (self.merge)(restored, current))
    }
}
