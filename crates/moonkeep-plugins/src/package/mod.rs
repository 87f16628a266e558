//! A plugin's files on their way between archives and folders.

mod archive;
mod collector;
mod error;
mod folder;
mod name;

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use moonkeep_value::Finding;

#[cfg(feature = "sync")]
pub(crate) use self::error::Size;
pub(crate) use self::error::printable;
pub use self::error::{PackageError, PackageErrorKind};
use crate::{ENTRY_FILE, layout};

/// How large a [`Package`] may be. Both limits are counted while reading.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PackageLimits {
    bytes: u64,
    entries: usize,
}

/// 256 MiB and 10,000 entries.
impl Default for PackageLimits {
    fn default() -> Self {
        Self { bytes: 256 << 20, entries: 10_000 }
    }
}

impl PackageLimits {
    /// Limits the size of all files together, unpacked.
    #[must_use]
    pub fn with_bytes(self, bytes: u64) -> Self {
        Self { bytes, ..self }
    }

    /// Limits the number of files and folders.
    #[must_use]
    pub fn with_entries(self, entries: usize) -> Self {
        Self { entries, ..self }
    }

    /// The size of the largest archive that could be within the limits, with all its headers.
    fn archive_bytes(self) -> u64 {
        let per_entry = 2 * name::MAX_PATH_BYTES as u64 + 256;
        self.bytes.saturating_add(per_entry.saturating_mul(self.entries as u64))
    }
}

/// The files of one or more plugins, checked and held in memory.
///
/// A package has at least one `plugin.lua`, no link, no name that leaves its folder and no two names
/// that differ only in case. It leaves out `.git`, `__MACOSX`, `.DS_Store` and the like, and it keeps
/// neither times nor permissions. Nothing touches the disk before [`write_to`](Self::write_to),
/// so a refused archive leaves nothing behind.
///
/// ```
/// use moonkeep_plugins::{Package, PackageLimits};
///
/// let (source, target) = (tempfile::tempdir()?, tempfile::tempdir()?);
/// std::fs::write(source.path().join("plugin.lua"), "x=1")?;
/// let archive = Package::read(source.path(), PackageLimits::default())?.to_zip()?;
///
/// Package::from_zip(&archive, PackageLimits::default())?.write_to(target.path())?;
/// assert!(target.path().join("plugin.lua").is_file());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Package {
    /// By path, with `/`. Every folder is listed, and so sorts before what it holds.
    entries: BTreeMap<String, Entry>,
    warnings: Vec<Finding>,
}

#[derive(Clone, PartialEq, Eq)]
enum Entry {
    Folder,
    File(Vec<u8>),
}

impl Package {
    /// Reads a folder, or a ZIP archive of any name.
    ///
    /// # Errors
    /// It cannot be read, passes a limit, or holds something that a package must not.
    pub fn read(path: &Path, limits: PackageLimits) -> Result<Self, PackageError> {
        if path.is_dir() {
            return folder::read(path, limits);
        }
        let failed = |error| PackageError::io(path, error);
        let file = File::open(path).map_err(failed)?;
        let most = limits.archive_bytes();
        if file.metadata().map_err(failed)?.len() > most {
            return Err(PackageErrorKind::TooLarge(limits.bytes).into());
        }
        let mut bytes = Vec::new();
        file.take(most).read_to_end(&mut bytes).map_err(failed)?;
        Self::from_zip(&bytes, limits)
    }

    /// Unpacks a ZIP archive. `\` in a name is read as `/`.
    ///
    /// # Errors
    /// It is damaged, passes a limit, or holds something that a package must not.
    pub fn from_zip(archive: &[u8], limits: PackageLimits) -> Result<Self, PackageError> {
        archive::unpack(archive, limits)
    }

    /// Packs the files. The same names and contents give the same bytes.
    ///
    /// # Errors
    /// A name could not be unpacked on Windows.
    pub fn to_zip(&self) -> Result<Vec<u8>, PackageError> {
        archive::pack(self)
    }

    /// Writes the files into `folder`, which exists and is empty.
    ///
    /// # Errors
    /// Writing failed. What was written stays, so choose a folder that can be thrown away.
    pub fn write_to(&self, folder: &Path) -> Result<(), PackageError> {
        folder::write(self, folder)
    }

    /// The paths of the files, with `/`, and their contents.
    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.entries.iter().filter_map(|(path, entry)| match entry {
            Entry::File(content) => Some((path.as_str(), content.as_slice())),
            Entry::Folder => None,
        })
    }

    /// The folders that hold a `plugin.lua`. The top folder is the empty path.
    pub fn plugins(&self) -> impl Iterator<Item = &str> {
        self.files()
            .map(|(path, _)| name::split(path))
            .filter(|(folder, file)| {
                *file == ENTRY_FILE && !folder.split('/').any(layout::is_leftover)
            })
            .map(|(folder, _)| folder)
    }

    /// What was accepted here, though AI Studio would refuse it.
    pub fn warnings(&self) -> &[Finding] {
        &self.warnings
    }

    /// The only plugin, with its folder as the top one. Whatever lies around it is dropped.
    ///
    /// # Errors
    /// There are several.
    pub fn into_single_plugin(self) -> Result<Self, PackageError> {
        let prefix = match self.plugins().collect::<Vec<_>>()[..] {
            [] | [""] => return Ok(self),
            [folder] => format!("{folder}/"),
            ref folders @ [.., last] => {
                return Err(PackageErrorKind::SeveralPlugins(folders.len())
                    .at(&name::join(last, ENTRY_FILE)));
            }
        };
        let entries = self.entries.into_iter();
        let inside = entries
            .filter_map(|(path, entry)| Some((path.strip_prefix(&prefix)?.to_owned(), entry)));
        Ok(Self { entries: inside.collect(), warnings: self.warnings })
    }

    /// Leaves out one file that is not a `plugin.lua`, such as the result of an earlier packing,
    /// and the folders around it that hold nothing else.
    #[must_use]
    pub fn without_file(mut self, mut path: &str) -> Self {
        while !path.is_empty() && name::split(path).1 != ENTRY_FILE {
            let inside = format!("{path}/");
            if self.entries.keys().any(|other| other.starts_with(&inside)) {
                break;
            }
            self.entries.remove(path);
            path = name::split(path).0;
        }
        self
    }
}

/// Leaves out the contents, which may hold secrets.
impl fmt::Debug for Package {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Package").field(&self.entries.keys()).finish()
    }
}
