//! Making a backup.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::Path;
use std::time::SystemTime;

use moonkeep_value::{Code, Finding};
use schemars::JsonSchema;
use serde::Serialize;
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::manifest::{HOME, Item, MANIFEST, MAX_MANIFEST_BYTES, Manifest};
use super::survey::{Node, survey};
use super::transfer::{Failed, Meter, Phase};
use super::{Backups, archive};
use crate::database::{Damage, Database};
use crate::disk::{self, Readers};
use crate::error::Context;
use crate::home::join;
use crate::{Entry, Error, ErrorKind, Home, Lock, journal};

/// A backup that was written.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Backup {
    /// How many files it holds.
    pub file_count: usize,
    /// Their size, unpacked.
    pub bytes: u64,
    /// What it lacks although its entry is included, such as a link, and what changed meanwhile.
    pub findings: Vec<Finding>,
}

enum Source {
    Folder,
    File { size: u64, modified: Option<SystemTime> },
    Database { size: u64, kind: Database },
    Document(Vec<u8>),
}

impl Source {
    fn size(&self) -> u64 {
        match self {
            Self::Folder => 0,
            Self::File { size, .. } | Self::Database { size, .. } => *size,
            Self::Document(bytes) => bytes.len() as u64,
        }
    }
}

/// What to pack under each name, with its permissions.
type Sources = BTreeMap<String, (Source, Option<u32>)>;

impl Backups<'_> {
    /// Writes a backup of the locked home. An earlier `file` is replaced only by a whole backup.
    ///
    /// # Errors
    /// Something cannot be read or written, the home is past a limit, or `file` lies in an entry
    /// or holds something other than a backup.
    pub fn write(&self, lock: &Lock, file: impl AsRef<Path>) -> Result<Backup, Error> {
        journal::roll_back(lock)?;
        self.write_without_lock(lock.home(), file)
    }

    /// Like [`write`](Self::write), for a home that cannot be locked because its disk is full or
    /// read-only. A change that was cut off there is not undone, and gets a warning.
    ///
    /// # Errors
    /// As for `write`.
    pub fn write_without_lock(&self, home: &Home, file: impl AsRef<Path>) -> Result<Backup, Error> {
        let file = &std::path::absolute(&file).cannot("write", file.as_ref())?;
        check_outside_entries(home, file)?;
        check_replaceable(file)?;

        let entries: Vec<Entry> =
            home.entries().iter().copied().filter(Entry::is_included).collect();
        let (sources, mut warnings) = self.gather(home, &entries)?;
        let bytes = sources.values().map(|(source, _)| source.size()).sum();
        self.check_limits(sources.len(), bytes)?;

        let mut manifest = Manifest {
            app: self.app.clone(),
            app_version: self.version.clone(),
            created: format!("{:.0}", jiff::Timestamp::now()),
            entries: entries.iter().map(|entry| entry.name().to_owned()).collect(),
            items: BTreeMap::new(),
        };
        let mut meter = Meter::new(&self.progress, Phase::Packing, bytes);
        disk::write_with(file, Readers::Same, |draft| {
            warnings.extend(pack(home, &sources, &mut manifest, &mut meter, &mut *draft, file)?);
            // A database may have grown since it was measured.
            self.check_limits(manifest.items.len(), manifest.bytes())?;
            archive::seal(draft).cannot("write", file)
        })?;
        warnings.extend(changed_meanwhile(home, &sources).chain(journal::warning(home)));
        Ok(Backup {
            file_count: manifest.files().count(),
            bytes: manifest.bytes(),
            findings: warnings,
        })
    }

    fn gather(&self, home: &Home, entries: &[Entry]) -> Result<(Sources, Vec<Finding>), Error> {
        let (mut sources, mut warnings) = (Sources::new(), Vec::new());
        for (name, (entry, node)) in survey(home, entries)? {
            let source = match node {
                // A snapshot holds all that counts of a database's journal.
                Node::File(_) if entry.is_sidecar(&name) => continue,
                Node::File(found) => {
                    let (size, modified) = (found.len(), found.modified().ok());
                    let source = match entry.database(&name) {
                        Some(kind) => Source::Database { size, kind },
                        None => Source::File { size, modified },
                    };
                    (source, mode(&found))
                }
                Node::Folder(found) => (Source::Folder, mode(&found)),
                Node::Other(reason) => {
                    warnings.push(not_backed_up(&name, reason));
                    continue;
                }
            };
            sources.insert(name, source);
        }
        for document in entries.iter().filter_map(|entry| self.document(entry)) {
            let exported = document.export(home)?;
            warnings.extend(exported.warnings);
            let name = document.entry().name().to_owned();
            sources.insert(name, (Source::Document(exported.value), None));
        }
        Ok((sources, warnings))
    }
}

fn not_backed_up(name: &str, reason: &str) -> Finding {
    let message = format!("{name:?} is not in the backup, because {reason}");
    Finding::warning(Code::new("not-backed-up"), message)
        .with_help("copy it yourself if you need it")
}

/// Not every writer of a plain file takes the home's lock.
fn changed_meanwhile(home: &Home, sources: &Sources) -> impl Iterator<Item = Finding> {
    sources.iter().filter_map(|(name, (source, _))| {
        let Source::File { size, modified } = *source else { return None };
        let now = join(home.root(), name).metadata().ok()?;
        (now.len() != size || now.modified().ok() != modified).then(|| {
            let message =
                format!("{name:?} changed during the backup, so its copy may be unusable");
            Finding::warning(Code::new("changed-during-backup"), message)
                .with_help("back up again while nothing writes to it")
        })
    })
}

/// Writes the ZIP to `draft`, lists what it holds in `manifest`, and tells what it had to leave out.
fn pack(
    home: &Home,
    sources: &Sources,
    manifest: &mut Manifest,
    meter: &mut Meter<'_>,
    draft: impl Write + Seek,
    file: &Path,
) -> Result<Vec<Finding>, Error> {
    let unwritable = |cause: io::Error| Error::io("write", file, &cause);
    let mut warnings = Vec::new();
    let mut zip = ZipWriter::new(BufWriter::new(draft));
    for (name, (source, mode)) in sources {
        let path = join(home.root(), name);
        let (reader, size): (Box<dyn Read>, u64) = match source {
            Source::Folder => {
                manifest.items.insert(name.clone(), Item { mode: *mode, content: None });
                continue;
            }
            Source::File { size, .. } => {
                match disk::found(File::open(&path)).cannot("read", &path)? {
                    // A file that grows meanwhile must not take the backup past its limit.
                    Some(opened) => (Box::new(opened.take(*size)), *size),
                    None => continue,
                }
            }
            // The snapshot goes beside the backup, since the home's disk may be full.
            Source::Database { kind, .. } => match kind.snapshot(&path, disk::parent(file))? {
                Ok(snapshot) => (snapshot.content, snapshot.size),
                // With it, the whole backup could not be restored.
                Err(Damage(reason)) => {
                    warnings.push(not_backed_up(name, &reason));
                    manifest.entries.remove(name);
                    continue;
                }
            },
            Source::Document(bytes) => (Box::new(bytes.as_slice()), bytes.len() as u64),
        };
        // Deflating can enlarge a file, so ZIP64 starts well before 4 GiB.
        let options = SimpleFileOptions::default().large_file(size > 1 << 31);
        zip.start_file(format!("{HOME}{name}"), options)
            .map_err(|cause| unwritable(cause_of(cause)))?;
        let content = meter.copy(reader, &mut zip).map_err(|failed| match failed {
            Failed::Reading(cause) => Error::io("read", &path, &cause),
            Failed::Writing(cause) => unwritable(cause),
        })?;
        manifest.items.insert(name.clone(), Item { mode: *mode, content: Some(content) });
    }
    let listing = MANIFEST.encode(manifest)?;
    if listing.len() as u64 > MAX_MANIFEST_BYTES {
        let message =
            format!("the backup's manifest is past the limit of {MAX_MANIFEST_BYTES} bytes");
        return Err(Error::new(ErrorKind::TooLarge, message, "remove files that are not needed"));
    }
    let finish = || {
        zip.start_file(MANIFEST.entry().name(), SimpleFileOptions::default())?;
        zip.write_all(&listing)?;
        zip.set_comment(archive::blank_seal());
        Ok(zip.finish()?.flush()?)
    };
    finish().map_err(cause_of).map_err(unwritable).map(|()| warnings)
}

/// The library's own conversion words every failure of the disk as "i/o error".
fn cause_of(error: ZipError) -> io::Error {
    match error {
        ZipError::Io(cause) => cause,
        other => other.into(),
    }
}

/// A backup in an entry could replace the user's data, and a restore would delete it.
fn check_outside_entries(home: &Home, file: &Path) -> Result<(), Error> {
    let real = |path: &Path| {
        let path = disk::follow_links(path);
        let resolve =
            |known: &Path| Some(known.canonicalize().ok()?.join(path.strip_prefix(known).ok()?));
        path.ancestors().find_map(resolve).unwrap_or(path.clone())
    };
    let target = real(file);
    let Some(entry) = home.entries().iter().find(|it| target.starts_with(real(&home.path(it))))
    else {
        return Ok(());
    };
    let message = format!("{} belongs to the home's `{}`", file.display(), entry.name());
    Err(Error::new(ErrorKind::InvalidPath, message, "write the backup somewhere else"))
}

/// A mistyped name must not cost the user a document.
fn check_replaceable(file: &Path) -> Result<(), Error> {
    let has_content = file.metadata().is_ok_and(|it| it.is_file() && it.len() > 0);
    let is_backup =
        || ZipArchive::new(File::open(file).ok()?).ok()?.index_for_name(MANIFEST.entry().name());
    if has_content && is_backup().is_none() {
        let message = format!("{} exists, and is no backup", file.display());
        return Err(Error::new(
            ErrorKind::InvalidBackup,
            message,
            "choose another name, or delete it",
        ));
    }
    Ok(())
}

#[cfg(unix)]
fn mode(metadata: &Metadata) -> Option<u32> {
    Some(std::os::unix::fs::MetadataExt::mode(metadata) & 0o777)
}

#[cfg(not(unix))]
fn mode(_: &Metadata) -> Option<u32> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_disk_that_fills_at_any_point_is_named_as_the_cause() {
        let sources = Sources::from(
            ["a", "b"].map(|name| (name.into(), (Source::Document(vec![1; 9]), None))),
        );
        let pack_into = |space: usize| {
            let (home, mut meter) = (Home::new("home", []), Meter::new(&|_| {}, Phase::Packing, 0));
            let disk = io::Cursor::new(vec![0; space].into_boxed_slice());
            pack(&home, &sources, &mut Manifest::default(), &mut meter, disk, Path::new("b.zip"))
        };
        let errors = Vec::from_iter((0..).step_by(25).map_while(|space| pack_into(space).err()));
        assert!(errors.len() > 10);
        for error in errors {
            assert!(
                error.to_string().starts_with("cannot write b.zip: failed to write"),
                "{error}"
            );
        }
    }
}
