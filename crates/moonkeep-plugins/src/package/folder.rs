//! Reads and writes a package as a folder.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::collector::Collector;
use super::{Entry, Package, PackageError, PackageErrorKind, PackageLimits};
use crate::layout;

pub(super) fn write(package: &Package, folder: &Path) -> Result<(), PackageError> {
    package.entries.iter().try_for_each(|(name, entry)| {
        let path = folder.join(name);
        let written = match entry {
            Entry::Folder => fs::create_dir(&path),
            Entry::File(content) => {
                File::create_new(&path).and_then(|mut it| it.write_all(content))
            }
        };
        written.map_err(|error| PackageError::io(&path, error))
    })
}

pub(super) fn read(folder: &Path, limits: PackageLimits) -> Result<Package, PackageError> {
    let mut collector = Collector::new(limits);
    let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| !layout::is_litter(&entry.file_name().to_string_lossy()))
    {
        let entry = entry.map_err(|error| {
            let path = error.path().unwrap_or(folder).to_owned();
            PackageError::io(&path, error.into())
        })?;
        let name = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        add(&mut collector, name, &entry).map_err(|kind| match kind {
            PackageErrorKind::Io(error) => PackageError::io(entry.path(), error),
            kind => kind.at(&name.to_string_lossy()),
        })?;
    }
    collector.finish(Vec::new())
}

fn add(collector: &mut Collector, name: &Path, entry: &DirEntry) -> Result<(), PackageErrorKind> {
    let name = name.to_str().ok_or(PackageErrorKind::BadName)?;
    if entry.file_type().is_dir() {
        collector.add_folder(name)
    } else if entry.file_type().is_file() {
        let file = File::open(entry.path()).map_err(PackageErrorKind::Io)?;
        let size = file.metadata().map_err(PackageErrorKind::Io)?.len();
        collector.add_file(name, size, file, PackageErrorKind::Io)
    } else {
        Err(PackageErrorKind::Link)
    }
}
