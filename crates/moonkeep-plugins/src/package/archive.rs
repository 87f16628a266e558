//! Reads and writes a package as a ZIP archive.

use std::collections::HashSet;
use std::io::{Cursor, Write};

use moonkeep_value::{Code, Finding};
use unicode_normalization::UnicodeNormalization;
use zip::result::{ZipError, ZipResult};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipArchive, ZipWriter};

use super::PackageErrorKind::{self, Damaged};
use super::collector::Collector;
use super::error::printable;
use super::{Entry, Package, PackageError, PackageLimits, name};

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

pub(super) fn pack(package: &Package) -> Result<Vec<u8>, PackageError> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    let failed = |error: ZipError| PackageErrorKind::Io(error.into());
    for (path, entry) in &package.entries {
        // An archive is for every machine, whichever one packs it.
        if name::is_reserved_on_windows(path) {
            return Err(PackageErrorKind::ReservedName.at(path));
        }
        write(&mut writer, path, entry).map_err(|error| failed(error).at(path))?;
    }
    Ok(writer.finish().map_err(failed)?.into_inner())
}

fn write(writer: &mut ZipWriter<Cursor<Vec<u8>>>, path: &str, entry: &Entry) -> ZipResult<()> {
    let options = SimpleFileOptions::default().last_modified_time(DateTime::default());
    match entry {
        Entry::Folder => writer.add_directory(path, options),
        Entry::File(content) => {
            writer.start_file(path, options.compression_method(CompressionMethod::Deflated))?;
            Ok(writer.write_all(content)?)
        }
    }
}

pub(super) fn unpack(bytes: &[u8], limits: PackageLimits) -> Result<Package, PackageError> {
    if !bytes.starts_with(b"PK") {
        return Err(PackageError::not_an_archive(other_format(bytes)));
    }
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| Damaged)?;
    // In an archive that lost its end, the reader may have found another one stored inside it.
    if archive.offset() != 0 {
        return Err(Damaged.into());
    }
    let names = names(&mut archive, bytes, limits)?;
    let mut collector = Collector::new(limits);
    for (index, name) in names.iter().enumerate() {
        add(&mut collector, &mut archive, index, name).map_err(|kind| kind.at(name))?;
    }
    let dotted = names.iter().find(|name| name.split(name::SEPARATORS).any(|it| it == "."));
    collector.finish(dotted.map(|name| dot_warning(name)).into_iter().collect())
}

/// What people commonly have under the name of a ZIP archive, if these bytes are that.
fn other_format(bytes: &[u8]) -> Option<&'static str> {
    let text = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes).trim_ascii_start();
    Some(match bytes {
        [0x1f, 0x8b, ..] => "a gzip file",
        [b'7', b'z', 0xbc, 0xaf, ..] => "a 7z archive",
        _ if bytes.get(257..262) == Some(b"ustar") => "a tar archive",
        _ if text.starts_with(b"version https://git-lfs") => "a pointer of Git LFS",
        _ if text.starts_with(b"<") => "a web page, perhaps a proxy's or one that asks for a login",
        _ => return None,
    })
}

/// The entries' names, by index.
fn names(
    archive: &mut Archive,
    bytes: &[u8],
    limits: PackageLimits,
) -> Result<Vec<String>, PackageError> {
    if let Some(name) = archive.name_for_index(limits.entries) {
        return Err(PackageErrorKind::TooManyEntries(limits.entries).at(name));
    }
    let mut names = Vec::new();
    let mut known = HashSet::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(|_| Damaged)?;
        // macOS writes UTF-8 without saying so, and splits `ü` in two, which no Lua source does.
        names.push(str::from_utf8(entry.name_raw()).unwrap_or(entry.name()).nfc().collect());
        known.insert(entry.central_header_start());
    }
    // Of entries with one name, the reader shows only the last.
    let mut records = directory(bytes, archive.central_directory_start());
    match records.find(|(start, _)| !known.contains(start)) {
        Some((_, name)) => Err(PackageErrorKind::Duplicate.at(&String::from_utf8_lossy(name))),
        None => Ok(names),
    }
}

/// The offset and the name of each record in the central directory.
fn directory(bytes: &[u8], mut next: u64) -> impl Iterator<Item = (u64, &[u8])> {
    std::iter::from_fn(move || {
        let start = next;
        let record = bytes.get(usize::try_from(start).ok()?..)?;
        let (fixed, rest) =
            record.split_at_checked(46).filter(|_| record.starts_with(b"PK\x01\x02"))?;
        let [name, extra, comment] =
            [28, 30, 32].map(|at| usize::from(u16::from_le_bytes([fixed[at], fixed[at + 1]])));
        next += (fixed.len() + name + extra + comment) as u64;
        Some((start, rest.get(..name)?))
    })
}

fn add(
    collector: &mut Collector,
    archive: &mut Archive,
    index: usize,
    name: &str,
) -> Result<(), PackageErrorKind> {
    const TYPE_BITS: u32 = 0o170_000;
    const FILE: u32 = 0o100_000;
    const FOLDER: u32 = 0o040_000;

    let entry = archive.by_index(index).map_err(|error| match error {
        ZipError::UnsupportedArchive(_) => PackageErrorKind::Unsupported,
        _ => Damaged,
    })?;
    let file_type = entry.unix_mode().unwrap_or(0) & TYPE_BITS;
    let is_folder = file_type == FOLDER || name.ends_with(name::SEPARATORS);
    match (file_type, is_folder, entry.size()) {
        (0 | FILE | FOLDER, true, 0) => collector.add_folder(name),
        (0 | FILE | FOLDER, true, _) => Err(Damaged),
        (0 | FILE, false, size) => collector.add_file(name, size, entry, |_| Damaged),
        _ => Err(PackageErrorKind::Link),
    }
}

fn dot_warning(name: &str) -> Finding {
    let message =
        format!("`{}`: AI Studio refuses an archive with `.` as a folder name", printable(name));
    Finding::warning(Code::new("dot-in-archive"), message)
        .with_help("pack the files by name, not as `.`")
}
