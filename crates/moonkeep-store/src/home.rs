//! The home folder and its lock.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::entry::{self, Entry};
use crate::file_lock::FileLock;
use crate::{Error, disk, journal, workspace};

/// A folder, and the list of everything in it. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Home {
    root: Arc<Path>,
    entries: Arc<[Entry]>,
}

impl Home {
    /// The home at `root` with the app's `entries` and the store's own. Touches no disk.
    ///
    /// An entry given twice counts once, and is left out of backups if either says so.
    pub fn new(root: impl Into<PathBuf>, entries: impl IntoIterator<Item = Entry>) -> Self {
        let root = root.into();
        let mut entries: Vec<Entry> = entry::OWN.into_iter().chain(entries).collect();
        entries.sort_by_key(|entry| (entry.name(), entry.is_included()));
        entries.dedup_by_key(|entry| entry.name());
        Self { root: std::path::absolute(&root).unwrap_or(root).into(), entries: entries.into() }
    }

    /// The folder, as an absolute path.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Everything that the home may hold, ordered by name.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Where `entry` is, whether or not it exists.
    ///
    /// # Panics
    /// If `entry` was not given to [`Home::new`], because a backup would silently miss it.
    pub fn path(&self, entry: &Entry) -> PathBuf {
        let name = entry.name();
        let is_listed = self.entries.iter().any(|listed| listed.name() == name);
        assert!(is_listed, "`{name}` is not among the entries given to `Home::new`");
        join(&self.root, name)
    }

    /// Waits until no other process or thread holds the lock, and takes it.
    ///
    /// Creates the home, and clears up after any change that was cut off. The lock is not
    /// reentrant: a thread that asks for it twice waits forever.
    ///
    /// # Errors
    /// The home cannot be created or locked, or a cut-off change cannot be undone.
    pub fn lock(&self) -> Result<Lock, Error> {
        let file = FileLock::exclusive(&self.path(&entry::LOCK))?;
        let lock = Lock { home: self.clone(), _file: file };
        journal::roll_back(&lock)?;
        // Leftovers only take up space, so failing to clear them stops nothing.
        let _ = workspace::clear_abandoned(&lock);
        // The secret stores have a lock of their own, and may be saving right now.
        let is_saved_under_this_lock =
            |entry: &&Entry| !entry.is_folder() && !entry::OWN.contains(entry);
        for file in self.entries.iter().filter(is_saved_under_this_lock) {
            let _ = disk::remove(&disk::draft_of(&disk::follow_links(&self.path(file))));
        }
        Ok(lock)
    }

    /// The innermost entry that is `name` or holds it.
    pub(crate) fn entry_of(&self, name: &str) -> Option<&Entry> {
        let around = self.entries.iter().filter(|entry| entry::is_within(name, entry.name()));
        around.max_by_key(|entry| entry.name().len())
    }

    /// Whether `name` is an entry, or a folder on the way to one.
    pub(crate) fn leads_to_entry(&self, name: &str) -> bool {
        self.entries.iter().any(|entry| entry::is_within(entry.name(), name))
    }
}

/// The right to change a [`Home`], until this is dropped or its process ends.
#[derive(Debug)]
pub struct Lock {
    home: Home,
    _file: FileLock,
}

impl Lock {
    /// The home that is locked.
    pub fn home(&self) -> &Home {
        &self.home
    }
}

/// `folder` and a name with `/`, joined with this system's separator.
pub(crate) fn join(folder: &Path, name: &str) -> PathBuf {
    let mut path = folder.to_owned();
    path.extend(name.split_terminator('/'));
    path
}
