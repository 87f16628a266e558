//! Applies a package's rules entry by entry, whether they come from an archive or a folder.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Read};

use moonkeep_value::Finding;

use super::{Entry, Package, PackageError, PackageErrorKind, PackageLimits, name};
use crate::layout;

pub(super) struct Collector {
    limits: PackageLimits,
    bytes_left: u64,
    entries: BTreeMap<String, Entry>,
    /// The paths in lower case, since on Windows and macOS those that differ in case collide.
    taken: HashSet<String>,
}

impl Collector {
    pub(super) fn new(limits: PackageLimits) -> Self {
        Self { limits, bytes_left: limits.bytes, entries: BTreeMap::new(), taken: HashSet::new() }
    }

    pub(super) fn add_folder(&mut self, name: &str) -> Result<(), PackageErrorKind> {
        admit(name)?.map_or(Ok(()), |path| self.insert_folders(&path))
    }

    /// `stated_size` only makes a refusal quicker. What counts is what `content` yields.
    pub(super) fn add_file(
        &mut self,
        name: &str,
        stated_size: u64,
        content: impl Read,
        failed: fn(io::Error) -> PackageErrorKind,
    ) -> Result<(), PackageErrorKind> {
        let Some(path) = admit(name)? else { return Ok(()) };
        if path.is_empty() {
            return Err(PackageErrorKind::BadName);
        }
        let too_large = PackageErrorKind::TooLarge(self.limits.bytes);
        if stated_size > self.bytes_left {
            return Err(too_large);
        }
        let mut bytes = Vec::new();
        content.take(self.bytes_left.saturating_add(1)).read_to_end(&mut bytes).map_err(failed)?;
        self.bytes_left = self.bytes_left.checked_sub(bytes.len() as u64).ok_or(too_large)?;
        self.insert_folders(name::split(&path).0)?;
        self.insert(path, Entry::File(bytes))
    }

    pub(super) fn finish(self, warnings: Vec<Finding>) -> Result<Package, PackageError> {
        let package = Package { entries: self.entries, warnings };
        if package.plugins().next().is_some() {
            return Ok(package);
        }
        let mut paths = package.files().map(|(path, _)| path);
        Err(match paths.find(|path| layout::resembles_entry_file(name::split(path).1)) {
            Some(near_miss) => PackageErrorKind::NoPlugin.at(near_miss),
            None => PackageErrorKind::NoPlugin.into(),
        })
    }

    /// Adds a folder and those above it. Archives need not list them, but they count all the same.
    fn insert_folders(&mut self, mut path: &str) -> Result<(), PackageErrorKind> {
        while !path.is_empty() && !matches!(self.entries.get(path), Some(Entry::Folder)) {
            self.insert(path.to_owned(), Entry::Folder)?;
            path = name::split(path).0;
        }
        Ok(())
    }

    fn insert(&mut self, path: String, entry: Entry) -> Result<(), PackageErrorKind> {
        if !self.taken.insert(path.to_lowercase()) {
            return Err(PackageErrorKind::Duplicate);
        }
        if self.entries.len() >= self.limits.entries {
            return Err(PackageErrorKind::TooManyEntries(self.limits.entries));
        }
        self.entries.insert(path, entry);
        Ok(())
    }
}

/// The path for a name, or nothing if the entry is litter.
fn admit(name: &str) -> Result<Option<String>, PackageErrorKind> {
    let path = name::normalize(name)?;
    if path.split('/').any(layout::is_litter) {
        Ok(None)
    } else if cfg!(windows) && name::is_reserved_on_windows(&path) {
        Err(PackageErrorKind::ReservedName)
    } else {
        Ok(Some(path))
    }
}
