//! The log of calls and refusals: one JSON object on each line, without arguments or results.

use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use moonkeep_contract::Id;
use moonkeep_store::{Entry, Home};
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) const ENTRY: Entry = Entry::folder("tool-audit").left_out("this machine's own record");

/// Each line has its own format, so that releases can share a log. None of them reads it.
pub(crate) const FORMAT: u32 = 1;

/// A log of this size becomes the previous one, in place of the one before.
const FULL: u64 = 4 << 20;

/// One line of the audit log.
#[derive(Serialize, JsonSchema)]
#[serde(rename = "ToolAuditRecord")]
pub(crate) struct Record {
    /// The version of this line's format. Skip a line whose format you do not know.
    pub(crate) format: u32,
    /// When the call began, in UTC.
    pub(crate) time: String,
    /// The name that was called, shortened.
    pub(crate) tool: String,
    /// The plugin that has this tool.
    pub(crate) plugin: Option<Id>,
    /// The provider's ID, unless it is unknown.
    pub(crate) provider: Option<String>,
    /// `OK`, or the code of the error.
    pub(crate) outcome: &'static str,
    /// How long the call took.
    pub(crate) milliseconds: u128,
    /// What `ctx` refused the tool, even if the tool carried on.
    pub(crate) refusals: Vec<String>,
    /// How many things the injection filter removed from the answer.
    pub(crate) filtered: usize,
}

/// The log, opened before a call so that none runs where it cannot be recorded.
pub(crate) struct Log {
    path: PathBuf,
    file: File,
}

impl Log {
    pub(crate) fn open(home: &Home) -> io::Result<Self> {
        let folder = home.path(&ENTRY);
        let path = folder.join("current.jsonl");
        let opened = append_to(&path).or_else(|_| {
            fs::create_dir_all(&folder)?;
            append_to(&path)
        });
        let file = opened.map_err(|error| {
            io::Error::other(format!("cannot open the audit log {}: {error}", path.display()))
        })?;
        Ok(Self { path, file })
    }

    /// Closes the log.
    pub(crate) fn append(mut self, record: &Record) -> io::Result<()> {
        let mut line = serde_json::to_vec(record)?;
        line.push(b'\n');
        self.file.lock()?;
        // Another call may have set this file aside while ours ran.
        while self.file.metadata()?.len() >= FULL {
            if fs::metadata(&self.path).is_ok_and(|current| current.len() >= FULL) {
                fs::rename(&self.path, self.path.with_file_name("previous.jsonl"))?;
            }
            self.file = append_to(&self.path)?;
            self.file.lock()?;
        }
        self.file.write_all(&line)
    }
}

fn append_to(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // Windows locks only a file that is open for reading or overwriting too.
    options.read(true).append(true).create(true).open(path)
}
