//! The operating system's lock on a file. It ends with its process, so none is ever stale.

use std::fs::File;
use std::path::Path;

use crate::error::Context;
use crate::{Error, disk};

#[derive(Debug)]
pub(crate) struct FileLock(File);

impl FileLock {
    pub(crate) fn exclusive(path: &Path) -> Result<Self, Error> {
        let file = open(path)?;
        file.lock().cannot("lock", path).map(|()| Self(file))
    }

    pub(crate) fn shared(path: &Path) -> Result<Self, Error> {
        let file = open(path)?;
        file.lock_shared().cannot("lock", path).map(|()| Self(file))
    }

    /// The exclusive lock, if that takes no waiting.
    pub(crate) fn if_free(path: &Path) -> Result<Option<Self>, Error> {
        let file = open(path)?;
        Ok(file.try_lock().ok().map(|()| Self(file)))
    }
}

fn open(path: &Path) -> Result<File, Error> {
    disk::create_folders(disk::parent(path))?;
    let writable = File::options().read(true).write(true).create(true).truncate(false).open(path);
    // A home that cannot be written can still be locked and read.
    writable.or_else(|error| File::open(path).map_err(|_| error)).cannot("create", path)
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // Closing alone is not enough while a child that is just starting shares the descriptor.
        let _ = self.0.unlock();
    }
}
