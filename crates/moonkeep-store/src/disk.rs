//! Every step that changes the disk. Each passes [`step`] first, so that a test can stop there.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use crate::Error;
use crate::error::Context;
#[cfg(feature = "fault-injection")]
use crate::fault::step;

#[cfg(not(feature = "fault-injection"))]
fn step() -> io::Result<()> {
    Ok(())
}

/// Who may read a file that is written.
#[derive(Clone, Copy)]
pub(crate) enum Readers {
    /// Whoever may read it now. Its owner alone, if it is new.
    Same,
    /// Its owner alone.
    Owner,
}

/// `None` for a path where there is nothing.
pub(crate) fn found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub(crate) fn read(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    found(fs::read(path)).cannot("read", path)
}

/// Whether anything is at `path`, be it a link to nothing.
pub(crate) fn exists(path: &Path) -> Result<bool, Error> {
    Ok(found(path.symlink_metadata()).cannot("read", path)?.is_some())
}

pub(crate) fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Opens a file to lock, creating it if need be. A home that cannot be written can still be locked.
pub(crate) fn open_lock_file(path: &Path) -> Result<File, Error> {
    create_folders(parent(path))?;
    File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)
        .or_else(|error| File::open(path).map_err(|_| error))
        .cannot("create", path)
}

/// Creates a folder and its missing parents, durably.
pub(crate) fn create_folders(path: &Path) -> Result<(), Error> {
    let is_missing = |folder: &&Path| !folder.is_dir();
    let missing: Vec<&Path> = path.ancestors().take_while(is_missing).collect();
    missing.into_iter().rev().try_for_each(|folder| {
        step().and_then(|()| fs::create_dir_all(folder)).cannot("create", folder)?;
        sync_folder(parent(folder))
    })
}

pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    step().and_then(|()| fs::rename(from, to))
}

/// Removes whatever is at `path`. Links are removed, never followed.
pub(crate) fn remove(path: &Path) -> Result<(), Error> {
    let Some(metadata) = found(path.symlink_metadata()).cannot("remove", path)? else {
        return Ok(());
    };
    let remove = if metadata.is_file() { fs::remove_file } else { fs::remove_dir_all };
    step().and_then(|()| remove(path)).cannot("remove", path)
}

/// Makes the names in a folder durable.
pub(crate) fn sync_folder(path: &Path) -> Result<(), Error> {
    // Windows cannot open a folder as a file, and some network file systems cannot sync one.
    let sync = || if cfg!(unix) { File::open(path)?.sync_all() } else { Ok(()) };
    match step().and_then(|()| sync()) {
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => {
            Ok(())
        }
        other => other.cannot("sync", path),
    }
}

/// The file that `path` leads to, even if it does not exist yet.
pub(crate) fn follow_links(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let next = |link: &PathBuf| Some(parent(link).join(fs::read_link(link).ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), next);
    chain.take(MAX_LINKS).last().unwrap_or_default()
}

/// Where the next content of the real file `path` is prepared.
pub(crate) fn draft_of(path: &Path) -> PathBuf {
    let mut name = OsString::from(".");
    name.extend([path.file_name().unwrap_or_default(), ".saving".as_ref()]);
    path.with_file_name(name)
}

/// Replaces the file that `path` leads to, atomically and durably.
pub(crate) fn write(path: &Path, content: impl Read, readers: Readers) -> Result<(), Error> {
    let path = &follow_links(path);
    let old = found(path.metadata()).cannot("write", path)?;
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        let cause = io::Error::new(ErrorKind::PermissionDenied, "the file is read-only");
        return Err(cause).cannot("write", path);
    }
    let model = old.filter(|_| matches!(readers, Readers::Same));
    let draft = draft_of(path);
    create_folders(parent(path))?;
    remove(&draft)?;
    if let Err(error) = fill(&draft, content, model).and_then(|()| rename(&draft, path)) {
        let _ = remove(&draft);
        return Err(error).cannot("write", path);
    }
    sync_folder(parent(path))
}

fn fill(path: &Path, mut content: impl Read, model: Option<Metadata>) -> io::Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = step().and_then(|()| options.write(true).create_new(true).open(path))?;
    step().and_then(|()| io::copy(&mut content, &mut file))?;
    if let Some(model) = model {
        step().and_then(|()| copy_access(&model, &file))?;
    }
    step().and_then(|()| file.sync_all())
}

#[cfg(unix)]
fn copy_access(model: &Metadata, file: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    // Only root can give a file away, and must, or one `sudo` would lock the user out.
    let _ = fchown(file, Some(model.uid()), None);
    let _ = fchown(file, None, Some(model.gid()));
    let draft = file.metadata()?;
    // What one group was allowed must not pass to another.
    let mode = if draft.gid() == model.gid() { model.mode() } else { model.mode() & !0o070 };
    // File systems without permissions refuse to set them, even to what they are.
    if mode == draft.mode() {
        Ok(())
    } else {
        file.set_permissions(PermissionsExt::from_mode(mode))
    }
}

#[cfg(not(unix))]
fn copy_access(model: &Metadata, file: &File) -> io::Result<()> {
    file.set_permissions(model.permissions())
}

/// Like [`write`], but an error means that the file still has its `old` content.
pub(crate) fn rewrite(
    path: &Path,
    old: Option<&[u8]>,
    new: &[u8],
    readers: Readers,
) -> Result<(), Error> {
    write(path, new, readers).inspect_err(|_| {
        // The new file is in place if only the sync of its folder failed.
        if fs::read(path).is_ok_and(|now| now == new) {
            let _ = match old {
                Some(old) => write(path, old, readers),
                None => remove(&follow_links(path)),
            };
        }
    })
}
