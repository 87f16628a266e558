//! A folder that no path or link leads out of.

use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions};
use moonkeep_contract::Id;

use crate::ctx::error::if_present;
use crate::ctx::limits::size;
use crate::ctx::{Error, Refusal, Result};

/// The folder need not exist. What is inside may change at any moment, since a program of the same
/// plugin may be running, so every access goes through a [`Dir`].
#[derive(Clone)]
pub(in crate::ctx) struct Folder(PathBuf);

impl Folder {
    pub(in crate::ctx) fn new(path: PathBuf) -> Self {
        Self(std::path::absolute(&path).unwrap_or(path))
    }

    pub(in crate::ctx) fn path(&self) -> &Path {
        &self.0
    }

    /// Creates the folder, for this user alone, unless it exists.
    pub(in crate::ctx) fn create(&self) -> Result<&Path> {
        let mut builder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder
            .recursive(true)
            .create(&self.0)
            .map_err(|it| Error::cannot("create", &self.0, it))?;
        Ok(&self.0)
    }

    /// `path` as seen from this folder, unless its text alone shows that it lies elsewhere.
    pub(super) fn relative(&self, path: &Path) -> Option<PathBuf> {
        let rest = if path.is_absolute() {
            // A program reports its paths with every link resolved.
            let by_real_path = || path.strip_prefix(self.0.canonicalize().ok()?).ok();
            path.strip_prefix(&self.0).ok().or_else(by_real_path)?
        } else {
            path
        };
        let mut relative = PathBuf::new();
        for component in rest.components() {
            match component {
                Component::Normal(name) => relative.push(name),
                Component::CurDir => {}
                Component::ParentDir if relative.pop() => {}
                _ => return None,
            }
        }
        Some(relative)
    }

    /// The real path of what is at `relative`, if anything is.
    pub(super) fn resolve(&self, relative: &Path) -> Result<Option<PathBuf>> {
        self.within("look at", relative, |dir, path| {
            if_present(
                dir().and_then(|dir| Ok(self.0.canonicalize()?.join(dir.canonicalize(path)?))),
            )
        })
    }

    /// The size of the plain file at `relative`, if there is one.
    pub(super) fn file_size(&self, relative: &Path) -> Option<u64> {
        let metadata = self.open().and_then(|dir| dir.symlink_metadata(relative)).ok()?;
        metadata.is_file().then(|| metadata.len())
    }

    pub(in crate::ctx) fn read(&self, relative: &Path, limit: u64) -> Result<Vec<u8>> {
        let content = self.within("read", relative, |dir, path| {
            let mut options = OpenOptions::new();
            // Opening a named pipe would wait for a writer.
            #[cfg(unix)]
            cap_std::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
            let (dir, not_a_file) = (dir()?, || io::Error::other("it is not a file"));
            // Windows only says that access to a folder is denied.
            let file = (dir.open_with(path, options.read(true)))
                .map_err(|error| if dir.is_dir(path) { not_a_file() } else { error })?;
            let metadata = file.metadata()?;
            if !metadata.is_file() {
                return Err(not_a_file());
            }
            if metadata.len() > limit {
                return Ok(None);
            }
            let mut content = Vec::new();
            file.take(limit.saturating_add(1)).read_to_end(&mut content)?;
            Ok((content.len() as u64 <= limit).then_some(content))
        })?;
        content.ok_or_else(|| Error::limit("a file to read", size(limit), "let a program read it"))
    }

    /// Creates or replaces a file in one step, with the folders on its way.
    pub(super) fn write(&self, relative: &Path, content: &[u8]) -> Result<()> {
        self.create()?;
        self.within("write", relative, |dir, path| {
            let dir = dir()?;
            if relative.file_name().is_none() {
                return Err(io::ErrorKind::IsADirectory.into());
            }
            // Asked first, because creating hides a link that leads out behind "already exists".
            if if_present(dir.metadata(path.with_file_name(".")))?.is_none() {
                dir.create_dir_all(path.with_file_name(""))?;
            }
            let draft = path.with_file_name(format!(".{}", Id::random()));
            dir.open_with(&draft, OpenOptions::new().write(true).create_new(true))
                .and_then(|mut file| file.write_all(content))
                .and_then(|()| dir.rename(&draft, &dir, path))
                .inspect_err(|_| drop(dir.remove_file(&draft)))
        })
    }

    /// Deletes a file, a link or an empty folder. False if there is none.
    pub(super) fn delete(&self, relative: &Path) -> Result<bool> {
        self.within("delete", relative, |dir, path| {
            let deleted = dir().and_then(|dir| {
                let is_folder = dir.symlink_metadata(path)?.is_dir();
                if is_folder { dir.remove_dir(path) } else { dir.remove_file(path) }
            });
            Ok(if_present(deleted)?.is_some())
        })
    }

    /// The sorted names in a folder, without those that start with a dot.
    pub(in crate::ctx) fn list(&self, relative: &Path) -> Result<Vec<String>> {
        self.within("list", relative, |dir, path| {
            let entries = match dir().and_then(|dir| dir.read_dir(path)) {
                Err(_) if path == Path::new(".") && !self.0.try_exists()? => return Ok(Vec::new()),
                entries => entries?,
            };
            let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
            let mut names = names.collect::<io::Result<Vec<_>>>()?;
            names.retain(|name| !name.starts_with('.'));
            names.sort_unstable();
            Ok(names)
        })
    }

    fn open(&self) -> io::Result<Dir> {
        Dir::open_ambient_dir(&self.0, ambient_authority())
    }

    /// Runs one access, and words its failure.
    fn within<T>(
        &self,
        verb: &str,
        relative: &Path,
        access: impl FnOnce(&dyn Fn() -> io::Result<Dir>, &Path) -> io::Result<T>,
    ) -> Result<T> {
        let path = if relative.as_os_str().is_empty() { Path::new(".") } else { relative };
        access(&|| self.open(), path).map_err(|cause| {
            // The system's own denials have a number, and those of `cap-std` have none.
            if cause.kind() == io::ErrorKind::PermissionDenied && cause.raw_os_error().is_none() {
                let message = format!("{path:?} goes through a link that is absolute or leads out");
                Error::refused(Refusal::Path, message)
            } else {
                Error::cannot(verb, self.0.join(relative), cause)
            }
        })
    }
}
