//! Reading a backup's ZIP, of which nothing is trusted.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use zip::ZipArchive;
use zip::result::ZipError;

use super::Backups;
use super::manifest::{HOME, MANIFEST, MAX_MANIFEST_BYTES, Manifest, is_plain_name};
use super::transfer::{Content, Failed, Meter};
use crate::error::Context;
use crate::{Error, ErrorKind};

/// The ZIP's comment is this and the hash of all bytes before it, so it covers the headers too.
const SEAL: &str = "sha256:";
const SEAL_LENGTH: usize = SEAL.len() + 64;

/// The comment that [`seal`] overwrites.
pub(super) fn blank_seal() -> String {
    " ".repeat(SEAL_LENGTH)
}

pub(super) fn seal(file: &mut File) -> io::Result<()> {
    let seal = seal_for(file)?;
    file.write_all(seal.as_bytes())
}

/// The seal that `file` should end with. Leaves the file at the seal's place.
fn seal_for(file: &mut (impl Read + Seek)) -> io::Result<String> {
    let sealed = file.seek(SeekFrom::End(0))?.saturating_sub(SEAL_LENGTH as u64);
    file.rewind()?;
    let mut hash = Sha256::new();
    io::copy(&mut file.take(sealed), &mut hash)?;
    Ok(format!("{SEAL}{:x}", hash.finalize()))
}

pub(super) fn refusal(file: &Path, cause: &str) -> Error {
    let message = format!("{} cannot be restored: {cause}", file.display());
    Error::new(ErrorKind::InvalidBackup, message, "use another copy, or another backup")
}

/// An open backup.
#[derive(Debug)]
pub(super) struct Archive {
    pub(super) path: PathBuf,
    zip: ZipArchive<BufReader<File>>,
}

impl Archive {
    /// Opens a backup whose manifest is sound, within the limits, and names all its members.
    pub(super) fn open(path: &Path, backups: &Backups<'_>) -> Result<(Self, Manifest), Error> {
        let file = File::open(path).cannot("read", path)?;
        let zip = ZipArchive::new(BufReader::new(file))
            .map_err(|_| refusal(path, "it is not a ZIP file, or not a whole one"))?;
        backups.check_limits(zip.len().saturating_sub(1), 0)?;
        let mut archive = Self { path: path.to_owned(), zip };

        let manifest = archive.manifest()?;
        backups.check_limits(manifest.items.len(), manifest.bytes())?;
        if manifest.app != backups.app {
            return Err(refusal(path, &format!("it is a backup of {:?}", manifest.app)));
        }
        if [&manifest.app_version, &manifest.created].iter().any(|it| it.contains(char::is_control))
        {
            return Err(refusal(path, "its manifest has control characters"));
        }
        let members = || archive.zip.file_names();
        let folders = members().filter_map(|member| member.strip_suffix('/'));
        let listed = manifest.items.keys().map(String::as_str);
        if let Some(name) = listed.chain(folders).find(|name| !is_plain_name(name)) {
            return Err(refusal(path, &format!("{name:?} is not a name inside a home")));
        }
        let is_expected = |member: &&str| {
            let item = member.strip_prefix(HOME).and_then(|name| manifest.items.get(name));
            item.is_some_and(|item| item.content.is_some())
                || member.ends_with('/')
                || *member == MANIFEST.entry().name()
        };
        if let Some(member) = members().find(|member| !is_expected(member)) {
            return Err(refusal(path, &format!("its manifest does not list {member:?}")));
        }
        Ok((archive, manifest))
    }

    fn manifest(&mut self) -> Result<Manifest, Error> {
        let mut bytes = Vec::new();
        let member = self.zip.by_name(MANIFEST.entry().name());
        let member = member.map_err(|_| refusal(&self.path, "it has no readable manifest"))?;
        member
            .take(MAX_MANIFEST_BYTES)
            .read_to_end(&mut bytes)
            .map_err(|_| refusal(&self.path, "its manifest is damaged"))?;
        MANIFEST.decode(&bytes).map_err(|error| self.blame(error))
    }

    /// An error in one of the backup's documents as a refusal of the backup.
    pub(super) fn blame(&self, error: Error) -> Error {
        match error.kind() {
            ErrorKind::NewerFormat => {
                let message = format!("in {}, {error}", self.path.display());
                Error::new(error.kind(), message, "restore it with the release that made it")
            }
            _ => refusal(&self.path, &error.to_string()),
        }
    }

    /// Copies a file out, and fails unless it has the `expected` content.
    pub(super) fn unpack(
        &mut self,
        (name, expected): (&str, &Content),
        meter: &mut Meter<'_>,
        to: impl Write,
    ) -> Result<(), Error> {
        let changed = || refusal(&self.path, &format!("{name:?} is not as it was written"));
        let member = self.zip.by_name(&format!("{HOME}{name}")).map_err(|cause| match cause {
            ZipError::FileNotFound => refusal(&self.path, &format!("{name:?} is missing")),
            _ => changed(),
        })?;
        // One byte more than listed shows a false size, however much would follow.
        match meter.copy(member.take(expected.size.saturating_add(1)), to) {
            Ok(found) if found == *expected => Ok(()),
            Ok(_) | Err(Failed::Reading(_)) => Err(changed()),
            Err(Failed::Writing(cause)) => Err(Error::io("unpack", Path::new(name), &cause)),
        }
    }

    /// A backup that was packed anew by another tool has no seal. Its files have their hashes.
    pub(super) fn check_seal(&self) -> Result<(), Error> {
        let read = || {
            let (mut file, mut found) = (File::open(&self.path)?, Vec::new());
            let expected = seal_for(&mut file)?;
            file.read_to_end(&mut found).map(|_| (expected, found))
        };
        let (expected, found) = read().cannot("read", &self.path)?;
        let has_seal = !self.zip.comment().is_empty() || found.starts_with(SEAL.as_bytes());
        if has_seal && found != expected.as_bytes() {
            return Err(refusal(&self.path, "it is not as it was written"));
        }
        Ok(())
    }
}
