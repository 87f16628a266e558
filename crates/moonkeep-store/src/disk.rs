//! Every step that changes the disk. Each passes [`step`] first, so that a test can stop there.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use walkdir::WalkDir;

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

/// Creates a folder and its missing parents, durably.
pub(crate) fn create_folders(path: &Path) -> Result<(), Error> {
    let is_missing = |folder: &&Path| !folder.is_dir();
    let missing: Vec<&Path> = path.ancestors().take_while(is_missing).collect();
    missing.into_iter().rev().try_for_each(|folder| {
        step().and_then(|()| fs::create_dir_all(folder)).cannot("create", folder)?;
        sync_folder(parent(folder))
    })
}

/// Creates one folder with these Unix permissions, less the umask.
#[cfg_attr(not(unix), expect(unused_variables, unused_mut))]
pub(crate) fn create_folder(path: &Path, mode: u32) -> Result<(), Error> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, mode);
    step().and_then(|()| builder.create(path)).cannot("create", path)
}

pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    step().and_then(|()| when_released(|| fs::rename(from, to)))
}

/// Windows refuses to move what another program has open. Virus scanners and indexers open each new
/// file for a moment, so this tries for a second.
fn when_released(act: impl Fn() -> io::Result<()>) -> io::Result<()> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    let is_held = |error: &io::Error| {
        cfg!(windows) && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION))
    };
    for _ in 0..20 {
        match act() {
            Err(error) if is_held(&error) => std::thread::sleep(Duration::from_millis(50)),
            other => return other,
        }
    }
    let cause = "another program has it open, or you may not change it";
    Err(io::Error::new(ErrorKind::PermissionDenied, cause))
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

/// Makes a folder durable with all that is in it.
pub(crate) fn sync_tree(folder: &Path) -> Result<(), Error> {
    WalkDir::new(folder).contents_first(true).into_iter().try_for_each(|item| {
        let item = item.map_err(io::Error::from).cannot("read", folder)?;
        if item.file_type().is_file() {
            // Windows syncs only what is open for writing.
            let open = || File::options().read(true).write(cfg!(windows)).open(item.path());
            step().and_then(|()| open()?.sync_all()).cannot("sync", item.path())?;
        }
        if item.file_type().is_dir() { sync_folder(item.path()) } else { Ok(()) }
    })
}

/// What is directly in `folder`, in order. Nothing, if there is no such folder.
pub(crate) fn children(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let items = found(fs::read_dir(folder)).cannot("read", folder)?.into_iter().flatten();
    let paths: io::Result<Vec<PathBuf>> = items.map(|item| Ok(item?.path())).collect();
    let mut paths = paths.cannot("read", folder)?;
    paths.sort();
    Ok(paths)
}

/// The file that `path` leads to, even if it does not exist yet.
pub(crate) fn follow_links(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let next = |link: &PathBuf| Some(parent(link).join(fs::read_link(link).ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), next);
    chain.take(MAX_LINKS).last().unwrap_or_default()
}

/// The path whose name is that of `path`, followed by `suffix`.
pub(crate) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut path = path.to_owned();
    path.as_mut_os_string().push(suffix);
    path
}

/// Where the next content of the real file `path` is prepared.
pub(crate) fn draft_of(path: &Path) -> PathBuf {
    let mut name = OsString::from(".");
    name.extend([path.file_name().unwrap_or_default(), ".saving".as_ref()]);
    path.with_file_name(name)
}

/// Replaces the file that `path` leads to, atomically and durably.
pub(crate) fn write(path: &Path, bytes: &[u8], readers: Readers) -> Result<(), Error> {
    write_with(path, readers, |file| file.write_all(bytes).cannot("write", path))
}

/// Like [`write`], for content that `fill` produces.
pub(crate) fn write_with(
    path: &Path,
    readers: Readers,
    fill: impl FnOnce(&mut File) -> Result<(), Error>,
) -> Result<(), Error> {
    let path = &follow_links(path);
    let old = replaceable(path)?;
    let model = old.filter(|_| matches!(readers, Readers::Same));
    let draft = draft_of(path);
    create_folders(parent(path))?;
    remove(&draft)?;
    let replaced = create(&draft, model.as_ref().map_or(Access::Mode(0o600), Access::Like), fill)
        .and_then(|()| rename(&draft, path).cannot("write", path));
    if replaced.is_err() {
        let _ = remove(&draft);
    }
    replaced.and_then(|()| sync_folder(parent(path)))
}

/// The file at `path`, if any. A rename would replace a read-only file or a device just as well.
fn replaceable(path: &Path) -> Result<Option<Metadata>, Error> {
    match found(path.metadata()) {
        Ok(Some(old)) if !old.is_file() => Err(io::Error::other("it is not a regular file")),
        Ok(Some(old)) if old.permissions().readonly() => {
            Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"))
        }
        other => other,
    }
    .cannot("write", path)
}

/// Who may use a new file.
#[derive(Clone, Copy)]
pub(crate) enum Access<'a> {
    /// Whoever may use this other file.
    Like(&'a Metadata),
    /// These Unix permissions, less the umask.
    Mode(#[cfg_attr(not(unix), expect(dead_code))] u32),
}

/// Creates a file where there is none, and makes its content durable.
pub(crate) fn create(
    path: &Path,
    access: Access<'_>,
    fill: impl FnOnce(&mut File) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut options = File::options();
    options.read(true).write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(
        &mut options,
        if let Access::Mode(mode) = access { mode } else { 0o600 },
    );
    let mut file = step().and_then(|()| options.open(path)).cannot("write", path)?;
    step().cannot("write", path)?;
    fill(&mut file)?;
    if let Access::Like(model) = access {
        step().and_then(|()| copy_access(model, &file)).cannot("write", path)?;
    }
    step().and_then(|()| file.sync_all()).cannot("write", path)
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
