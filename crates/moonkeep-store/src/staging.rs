//! Adding, replacing and removing whole folders.

use std::path::{Path, PathBuf};

use crate::entry::stays_inside;
use crate::error::Context;
use crate::home::join;
use crate::journal::{self, Direction, Move};
use crate::workspace::{self, Workspace};
use crate::{Entry, Error, ErrorKind, Home, Lock, disk};

/// A folder to fill, and then to put into an entry of the home in one step.
///
/// It is on the entry's disk but not inside the entry, so nothing that searches or watches the
/// entry sees it. Dropping it removes it; after a crash, a later [`Home::lock`] does.
///
/// ```
/// use moonkeep_store::{Entry, Home};
///
/// const PLUGINS: Entry = Entry::folder("plugins");
/// # let folder = tempfile::tempdir()?;
/// let home = Home::new(folder.path(), [PLUGINS]);
///
/// let staging = home.stage(&PLUGINS)?; // No lock is held during the download.
/// std::fs::write(staging.path().join("plugin.lua"), "NAME = 'Reports'")?;
/// let installed = staging.commit(&home.lock()?, "tools/reports")?;
/// assert!(installed.join("plugin.lua").is_file());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Staging {
    workspace: Workspace,
    entry: Entry,
    path: PathBuf,
}

impl Home {
    /// An empty folder that can later become part of `entry`. Works with or without the lock.
    ///
    /// # Errors
    /// The folder cannot be created.
    pub fn stage(&self, entry: &Entry) -> Result<Staging, Error> {
        let workspace = Workspace::new(self)?;
        // No name in the home starts like this one, so it is in no commit's way.
        let path = workspace.incoming(entry, crate::entry::STAGING.name());
        disk::create_folders(&path)?;
        Ok(Staging { workspace, entry: *entry, path })
    }
}

impl Staging {
    /// The folder to fill.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Makes the folder `inside` the entry, in place of whatever is there, and returns its path.
    ///
    /// # Errors
    /// `inside` leads out of the entry or into another, or the disk fails. Nothing has changed then.
    ///
    /// # Panics
    /// If `lock` belongs to another home.
    pub fn commit(self, lock: &Lock, inside: impl AsRef<Path>) -> Result<PathBuf, Error> {
        let Self { workspace, entry, path } = self;
        let name = name_inside(lock.home(), &entry, inside.as_ref())?;
        journal::roll_back(lock)?;
        let incoming = workspace.incoming(&entry, &name);
        disk::create_folders(disk::parent(&incoming))?;
        disk::rename(&path, &incoming).cannot("move", &path)?;
        disk::sync_tree(disk::parent(&incoming))?;

        let target = join(lock.home().root(), &name);
        let directions = disk::exists(&target)?.then_some(Direction::Out).into_iter();
        let moves = directions.chain([Direction::In]).map(|way| Move::new(way, &entry, &name));
        journal::commit(lock, workspace, moves.collect())?;
        Ok(target)
    }
}

impl Lock {
    /// Removes the folder `inside` an entry in one step. Returns whether there was one.
    ///
    /// A link is removed, and what it leads to stays.
    ///
    /// # Errors
    /// `inside` leads out of the entry or into another, or the disk fails. Nothing has changed then.
    pub fn remove_folder(&self, entry: &Entry, inside: impl AsRef<Path>) -> Result<bool, Error> {
        let name = name_inside(self.home(), entry, inside.as_ref())?;
        journal::roll_back(self)?;
        let exists = disk::exists(&join(self.home().root(), &name))?;
        if exists {
            let moves = vec![Move::new(Direction::Out, entry, &name)];
            journal::commit(self, Workspace::new(self.home())?, moves)?;
        }
        Ok(exists)
    }

    /// Removes everything in the folder `entry` but other entries, and returns how many items went.
    ///
    /// # Errors
    /// The disk fails. Each item is then either whole or gone.
    pub fn empty_folder(&self, entry: &Entry) -> Result<usize, Error> {
        journal::roll_back(self)?;
        let (home, folder) = (self.home(), self.home().path(entry));
        let mut items = disk::children(&folder)?;
        items.retain(|item| {
            let name = item.file_name().unwrap_or_default().display();
            !home.leads_to_entry(&format!("{}/{name}", entry.name()))
        });
        if items.is_empty() {
            return Ok(0);
        }
        let workspace = Workspace::new(home)?;
        for (number, item) in items.iter().enumerate() {
            let bin = workspace::outgoing(home, &workspace.id, entry.name(), number);
            disk::create_folders(disk::parent(&bin))?;
            disk::rename(item, &bin).cannot("remove", item)?;
        }
        disk::sync_folder(&folder)?;
        Ok(items.len())
    }
}

/// `inside` as a name relative to the home, if it belongs to `entry` and to no other.
fn name_inside(home: &Home, entry: &Entry, inside: &Path) -> Result<String, Error> {
    let name = crate::home_path::with_slashes(inside)
        .filter(|inside| stays_inside(inside))
        .map(|inside| format!("{}/{inside}", entry.name()));
    name.filter(|name| {
        let owner = home.entry_of(name).map(Entry::name);
        owner == Some(entry.name()) && !home.leads_to_entry(name)
    })
    .ok_or_else(|| {
        let message = format!("{inside:?} is not a folder of its own in `{}`", entry.name());
        let hint = "use a relative name without `..` that the home does not reserve";
        Error::new(ErrorKind::InvalidPath, message, hint)
    })
}
