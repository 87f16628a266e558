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
    Document(Vec<u8>),
}

impl Source {
    fn size(&self) -> u64 {
        match self {
            Self::Folder => 0,
            Self::File { size, .. } => *size,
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
        let (home, file) = (lock.home(), file.as_ref());
        let file = &std::path::absolute(file).cannot("write", file)?;
        check_outside_entries(home, file)?;
        check_replaceable(file)?;
        journal::roll_back(lock)?;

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
            pack(home, &sources, &mut manifest, &mut meter, &mut *draft, file)?;
            archive::seal(draft).cannot("write", file)
        })?;
        warnings.extend(changed_meanwhile(home, &sources));
        Ok(Backup {
            file_count: manifest.files().count(),
            bytes: manifest.bytes(),
            findings: warnings,
        })
    }

    fn gather(&self, home: &Home, entries: &[Entry]) -> Result<(Sources, Vec<Finding>), Error> {
        let (mut sources, mut warnings) = (Sources::new(), Vec::new());
        for (name, (_, node)) in survey(home, entries)? {
            let source = match node {
                Node::File(found) => (
                    Source::File { size: found.len(), modified: found.modified().ok() },
                    mode(&found),
                ),
                Node::Folder(found) => (Source::Folder, mode(&found)),
                Node::Other(reason) => {
                    let message = format!("{name:?} is not in the backup, because {reason}");
                    let warning = Finding::warning(Code::new("not-backed-up"), message);
                    warnings.push(warning.with_help("copy it yourself if you need it"));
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

/// Not every writer takes the home's lock. A database, for one, has a lock of its own.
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

/// Writes the ZIP to `draft`, and lists what it holds in `manifest`.
fn pack(
    home: &Home,
    sources: &Sources,
    manifest: &mut Manifest,
    meter: &mut Meter<'_>,
    draft: impl Write + Seek,
    file: &Path,
) -> Result<(), Error> {
    let unwritable = |cause: io::Error| Error::io("write", file, &cause);
    let mut zip = ZipWriter::new(BufWriter::new(draft));
    for (name, (source, mode)) in sources {
        let path = join(home.root(), name);
        let reader: Box<dyn Read> = match source {
            Source::Folder => {
                manifest.items.insert(name.clone(), Item { mode: *mode, content: None });
                continue;
            }
            // A file that grows meanwhile must not take the backup past its limit.
            Source::File { size, .. } => {
                Box::new(File::open(&path).cannot("read", &path)?.take(*size))
            }
            Source::Document(bytes) => Box::new(bytes.as_slice()),
        };
        // Deflating can enlarge a file, so ZIP64 starts well before 4 GiB.
        let options = SimpleFileOptions::default().large_file(source.size() > 1 << 31);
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
    finish().map_err(cause_of).map_err(unwritable)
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
