//! Copying with a hash and a progress report.

use std::io::{self, BufRead, BufReader, Read, Write};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// What a backup or restore is doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Writing the backup.
    Packing,
    /// Checking a backup against its manifest.
    Verifying,
    /// Finding the files of the home that differ from the backup's.
    Comparing,
    /// Preparing those files.
    Unpacking,
}

/// How far a phase has come, in unpacked bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done.
    pub phase: Phase,
    /// How much of it is done.
    pub done: u64,
    /// How much there is.
    pub total: u64,
}

/// What identifies a file's content.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(super) struct Content {
    pub(super) size: u64,
    pub(super) sha256: String,
}

impl Content {
    pub(super) fn of(bytes: &[u8]) -> Self {
        Self { size: bytes.len() as u64, sha256: format!("{:x}", Sha256::digest(bytes)) }
    }
}

/// The side on which a copy failed.
pub(super) enum Failed {
    Reading(io::Error),
    Writing(io::Error),
}

/// Counts the bytes of one phase.
pub(super) struct Meter<'a> {
    progress: Progress,
    report: &'a dyn Fn(Progress),
}

impl<'a> Meter<'a> {
    pub(super) fn new(report: &'a dyn Fn(Progress), phase: Phase, total: u64) -> Self {
        Self { progress: Progress { phase, done: 0, total }, report }
    }

    pub(super) fn copy(&mut self, from: impl Read, mut to: impl Write) -> Result<Content, Failed> {
        let mut from = BufReader::with_capacity(64 << 10, from);
        let (mut size, mut hash) = (0, Sha256::new());
        loop {
            let chunk = match from.fill_buf() {
                Ok([]) => return Ok(Content { size, sha256: format!("{:x}", hash.finalize()) }),
                Ok(chunk) => chunk,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(Failed::Reading(error)),
            };
            to.write_all(chunk).map_err(Failed::Writing)?;
            hash.update(chunk);
            let length = chunk.len();
            from.consume(length);
            size += length as u64;
            self.progress.done = self.progress.total.min(self.progress.done + length as u64);
            (self.report)(self.progress);
        }
    }

    /// Reads to the end and keeps only the hash.
    pub(super) fn measure(&mut self, from: impl Read) -> io::Result<Content> {
        self.copy(from, io::sink())
            .map_err(|(Failed::Reading(error) | Failed::Writing(error))| error)
    }
}
