//! Files that must not be copied or replaced as plain files, because others write to them without
//! the home's lock.

#[cfg(feature = "sqlite")]
mod sqlite;

use std::any::Any;
use std::io::Read;
use std::path::Path;

use crate::Error;

/// A kind of database. A build without the feature `sqlite` has none.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Database {
    #[cfg(feature = "sqlite")]
    Sqlite,
}

/// The content of a database is not sound. This says how.
pub(crate) struct Damage(pub(crate) String);

/// A copy of a database's last commit, which is deleted when its reader is dropped.
pub(crate) struct Snapshot {
    pub(crate) size: u64,
    pub(crate) content: Box<dyn Read>,
}

#[cfg_attr(not(feature = "sqlite"), expect(unused_variables))]
impl Database {
    /// What is added to a database's name to give the files that belong to it, such as its journal.
    pub(crate) fn sidecars(self) -> &'static [&'static str] {
        match self {
            #[cfg(feature = "sqlite")]
            Self::Sqlite => sqlite::SIDECARS,
        }
    }

    /// Copies the database in `file` to a private folder in `scratch`, and checks the copy.
    pub(crate) fn snapshot(
        self,
        file: &Path,
        scratch: &Path,
    ) -> Result<Result<Snapshot, Damage>, Error> {
        match self {
            #[cfg(feature = "sqlite")]
            Self::Sqlite => sqlite::snapshot(file, scratch),
        }
    }

    /// Brings a database that nobody else uses to its last commit, so that it is one file, and
    /// checks it.
    pub(crate) fn recover_and_check(self, file: &Path) -> Result<Result<(), Damage>, Error> {
        match self {
            #[cfg(feature = "sqlite")]
            Self::Sqlite => sqlite::recover_and_check(file),
        }
    }

    /// Checks a database that others may be using.
    pub(crate) fn check(self, file: &Path) -> Result<Result<(), Damage>, Error> {
        match self {
            #[cfg(feature = "sqlite")]
            Self::Sqlite => sqlite::check(file),
        }
    }

    /// Waits for running transactions, and keeps others from starting until the result is dropped.
    pub(crate) fn hold(self, file: &Path) -> Result<Box<dyn Any>, Error> {
        match self {
            #[cfg(feature = "sqlite")]
            Self::Sqlite => Ok(Box::new(sqlite::hold(file)?)),
        }
    }
}
