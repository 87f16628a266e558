//! The folder in which a package waits for its check.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use moonkeep_contract::Id;
use tempfile::TempDir;

use super::{Entry, Package, PackageError};
use crate::absence::is_absent;
use crate::layout::STAGING_MARK;

/// A [`Package`] on disk, under a name that discovery and the watcher ignore.
///
/// Dropping it deletes the folder, unless that has been renamed.
#[derive(Debug)]
pub struct Staging(TempDir);

impl Staging {
    /// The folder. As a [`Root`](crate::Root) of its own, it can be searched for plugins.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub(super) fn write(package: &Package, parent: &Path) -> Result<Self, PackageError> {
        let top = fs::create_dir_all(parent)
            .and_then(|()| TempDir::with_prefix_in(STAGING_MARK, parent))
            .map_err(|error| PackageError::io(parent, error))?;
        let mut folders = vec![top.path().to_owned()];
        for (name, entry) in &package.entries {
            let path = top.path().join(name);
            match entry {
                Entry::Folder => fs::create_dir(&path).map(|()| folders.push(path.clone())),
                Entry::File(content) => write_file(&path, content),
            }
            .map_err(|error| PackageError::io(&path, error))?;
        }
        // Windows cannot open a folder to flush it, and some network file systems refuse.
        for folder in folders {
            let _ = File::open(folder).and_then(|folder| folder.sync_all());
        }
        Ok(Self(top))
    }
}

fn write_file(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    file.write_all(content)?;
    file.sync_all()
}

/// Deletes the staging folders that a crash left directly in `parent`, AI Studio's included. Backups
/// stay, since one may be the only copy of a plugin.
///
/// Call it only under a lock that keeps others from installing there.
///
/// # Errors
/// `parent` cannot be listed, or a folder cannot be deleted.
pub fn clear_staging(parent: &Path) -> io::Result<()> {
    let entries = match fs::read_dir(parent) {
        Err(error) if is_absent(parent, &error) => return Ok(()),
        entries => entries?,
    };
    for entry in entries {
        let entry = entry?;
        // Stricter than discovery, because a user's `site.staging-notes` must survive.
        let name = entry.file_name();
        let owner = name.to_str().and_then(|name| name.split_once(STAGING_MARK));
        let is_staging = owner.is_some_and(|(id, _)| id.is_empty() || id.parse::<Id>().is_ok());
        if is_staging && entry.file_type()?.is_dir() {
            fs::remove_dir_all(entry.path())?;
        }
    }
    Ok(())
}
