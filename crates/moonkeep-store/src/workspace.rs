//! Scratch space from which one rename reaches an entry of the home.

use std::path::{Path, PathBuf};

use crate::file_lock::FileLock;
use crate::home::join;
use crate::{Entry, Error, Home, Lock, disk, entry, random};

/// Everyone with a workspace shares a lock on this file, so whoever gets it alone may clear up.
const IN_USE: &str = "in-use.lock";

/// The scratch space of one change. Dropping it removes it.
#[derive(Debug)]
pub(crate) struct Workspace {
    pub(crate) home: Home,
    pub(crate) id: String,
    /// A journal may still need the content, so dropping must leave it.
    pub(crate) is_journalled: bool,
    _in_use: FileLock,
}

impl Workspace {
    pub(crate) fn new(home: &Home) -> Result<Self, Error> {
        let staging = home.path(&entry::STAGING);
        let _in_use = FileLock::shared(&staging.join(IN_USE))?;
        let id = random::id()?;
        let workspace = Self { home: home.clone(), id, is_journalled: false, _in_use };
        disk::create_folders(&staging.join(&workspace.id))?;
        Ok(workspace)
    }

    /// Where the new content of `name`, which is `entry` or lies in it, is prepared.
    pub(crate) fn incoming(&self, entry: &Entry, name: &str) -> PathBuf {
        incoming(&self.home, &self.id, entry.name(), name)
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        if !self.is_journalled {
            let _ = remove(&self.home, &self.id);
        }
    }
}

pub(crate) fn incoming(home: &Home, id: &str, entry: &str, name: &str) -> PathBuf {
    join(&folder(home, id, entry).join("new"), name)
}

pub(crate) fn outgoing(home: &Home, id: &str, entry: &str, number: usize) -> PathBuf {
    folder(home, id, entry).join("old").join(number.to_string())
}

/// The part of workspace `id` that serves `entry`. It is in the home, unless the user has linked
/// the entry to another disk, which no rename from the home reaches: then it is beside the real one.
fn folder(home: &Home, id: &str, entry: &str) -> PathBuf {
    let path = join(home.root(), entry);
    let link = path.ancestors().take_while(|path| *path != home.root()).find(|p| p.is_symlink());
    let real = link.map(|link| link.canonicalize().unwrap_or_else(|_| disk::follow_links(link)));
    match real.as_deref().map(disk::parent) {
        Some(beside) if !is_same_disk(beside, home.root()) => {
            beside.join(format!(".moonkeep-staging-{id}"))
        }
        _ => home.path(&entry::STAGING).join(id),
    }
}

#[cfg(unix)]
fn is_same_disk(one: &Path, other: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    matches!((one.metadata(), other.metadata()), (Ok(one), Ok(other)) if one.dev() == other.dev())
}

#[cfg(not(unix))]
fn is_same_disk(one: &Path, other: &Path) -> bool {
    let drive = |path: &Path| Some(path.canonicalize().ok()?.ancestors().last()?.to_owned());
    drive(one) == drive(other)
}

fn remove(home: &Home, id: &str) -> Result<(), Error> {
    // The part in the home goes last, because it is how the others are found.
    let main = home.path(&entry::STAGING).join(id);
    let parts = home.entries().iter().map(|entry| folder(home, id, entry.name()));
    parts.filter(|part| *part != main).try_for_each(|part| disk::remove(&part))?;
    disk::remove(&main)
}

/// Removes what ended processes left, unless some workspace is in use. No journal may be pending.
pub(crate) fn clear_abandoned(lock: &Lock) -> Result<(), Error> {
    let staging = lock.home().path(&entry::STAGING);
    let mut leftovers = disk::children(&staging)?;
    leftovers.retain(|path| !path.ends_with(IN_USE));
    if leftovers.is_empty() {
        return Ok(());
    }
    let Some(_alone) = FileLock::if_free(&staging.join(IN_USE))? else { return Ok(()) };
    // A power cut must not bring back a journal whose workspace is gone.
    disk::sync_folder(&staging)?;
    let mut ids = leftovers.iter().filter_map(|path| path.file_name()?.to_str());
    ids.try_for_each(|id| remove(lock.home(), id))
}
