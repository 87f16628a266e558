//! The log of calls and refusals: one JSON object on each line, without arguments or results.
//!
//! A call gets its line when it ends, but must not run unrecorded. So it first writes its record to
//! a numbered file of its own in `running/`, and keeps that locked. If the process dies or the log
//! has no room, the record stays there, and a later call moves it into the log or is refused.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read as _, Seek as _, SeekFrom, Write as _};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use moonkeep_contract::Id;
use moonkeep_store::{Entry, Home};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::IgnoredAny;

pub(crate) const ENTRY: Entry = Entry::folder("tool-audit").left_out("this machine's own record");

/// Each line has its own format, so that releases can share a log.
pub(crate) const FORMAT: u32 = 1;

/// The outcome of a call whose process ended before it did.
pub(crate) const UNFINISHED: &str = "UNFINISHED";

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
    /// `OK`, the code of the error, or `UNFINISHED` if the process ended during the call.
    pub(crate) outcome: &'static str,
    /// How long the call took.
    pub(crate) milliseconds: u128,
    /// What `ctx` refused the tool, even if the tool carried on.
    pub(crate) refusals: Vec<String>,
    /// How many things the injection filter removed from the answer.
    pub(crate) filtered: usize,
}

/// The audit log of one home.
pub(crate) struct Log {
    folder: PathBuf,
    /// Whether every file in `running/` has been looked at since this was made.
    is_swept: AtomicBool,
}

/// A call that is recorded as running.
pub(crate) struct Pending<'a> {
    log: &'a Log,
    slot: Slot,
}

impl Log {
    pub(crate) fn new(home: &Home) -> Self {
        Self { folder: home.path(&ENTRY), is_swept: AtomicBool::new(false) }
    }

    /// Records that a call begins. If this fails, the call must not run.
    pub(crate) fn begin(&self, record: &Record) -> io::Result<Pending<'_>> {
        let begin = || {
            open(&self.current())?;
            let mut slot = self.free_slot()?;
            slot.write(&line_of(record)?)?;
            Ok(Pending { log: self, slot })
        };
        begin().map_err(|error: io::Error| {
            let (file, remedy) = (self.current(), "no tool runs until it can be written");
            io::Error::other(format!(
                "cannot open the audit log {}: {error}; {remedy}",
                file.display()
            ))
        })
    }

    /// The latest records of the current file, newest first.
    pub(crate) fn latest(&self, count: usize) -> io::Result<Vec<serde_json::Value>> {
        // Few lines are longer than this, so it is enough to read the end of the file.
        const LINE: u64 = 1024;
        let mut file = match File::open(self.current()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            file => file?,
        };
        let start = file.metadata()?.len().saturating_sub(LINE.saturating_mul(count as u64));
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(start)).and_then(|_| file.read_to_end(&mut bytes))?;
        let records = bytes.rsplit(|byte| *byte == b'\n').flat_map(serde_json::from_slice);
        Ok(records.filter(|it: &serde_json::Value| it["format"] == FORMAT).take(count).collect())
    }

    fn current(&self) -> PathBuf {
        self.folder.join("current.jsonl")
    }

    /// The first slot that no running call holds. The first time, the further ones are emptied too.
    fn free_slot(&self) -> io::Result<Slot> {
        let mut paths =
            (0_u32..).map(|number| self.folder.join("running").join(number.to_string()));
        let first = paths.find_map(|path| self.take_slot(&path).transpose());
        let first = first.unwrap_or_else(|| Err(io::ErrorKind::ResourceBusy.into()))?;
        if !self.is_swept.load(Ordering::Relaxed) {
            paths
                .take_while(|path| path.exists())
                .try_for_each(|it| self.take_slot(&it).map(drop))?;
            self.is_swept.store(true, Ordering::Relaxed);
        }
        Ok(first)
    }

    /// Locks a slot and moves any record that it still has into the log. `None` if it is in use.
    fn take_slot(&self, path: &Path) -> io::Result<Option<Slot>> {
        let file = open(path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error),
        }
        let mut slot = Slot(Locked(file));
        if let Some(line) = slot.read()? {
            self.append(&line)?;
            slot.write(b"\n")?;
        }
        Ok(Some(slot))
    }

    /// Adds a whole line, or nothing.
    fn append(&self, line: &[u8]) -> io::Result<()> {
        let path = self.current();
        let mut locked = Locked::new(open(&path)?)?;
        // Another call may have set this file aside while ours waited for it.
        while locked.0.metadata()?.len() >= FULL {
            if fs::metadata(&path).is_ok_and(|current| current.len() >= FULL) {
                fs::rename(&path, path.with_file_name("previous.jsonl"))?;
            }
            locked = Locked::new(open(&path)?)?;
        }
        let file = &mut locked.0;
        let end = cut_torn_line(file)?;
        file.write_all(line).inspect_err(|_| _ = file.set_len(end))
    }
}

impl Pending<'_> {
    /// Writes the call's line. After an error, its record waits in its slot.
    pub(crate) fn finish(mut self, record: &Record) -> io::Result<()> {
        let line = line_of(record)?;
        // If the disk has filled up meanwhile, the slot's room is enough for the line.
        let appended = self.log.append(&line).or_else(|_| {
            self.slot.0.0.set_len(0)?;
            self.log.append(&line)
        });
        let kept = self.slot.write(if appended.is_ok() { b"\n" } else { &line });
        appended.map_err(|error| kept.err().unwrap_or(error))
    }
}

/// A file whose first line is the record of a running call, or empty. It is overwritten and never
/// shortened, so that it keeps its room on the disk.
struct Slot(Locked);

impl Slot {
    fn read(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        self.0.0.read_to_end(&mut bytes)?;
        let line = bytes.split_inclusive(|byte| *byte == b'\n').next().unwrap_or_default();
        let is_record = line.ends_with(b"\n") && serde_json::from_slice::<IgnoredAny>(line).is_ok();
        Ok(is_record.then(|| line.to_vec()))
    }

    fn write(&mut self, line: &[u8]) -> io::Result<()> {
        self.0.0.rewind()?;
        self.0.0.write_all(line)
    }
}

/// A file that this thread has locked.
struct Locked(File);

impl Locked {
    fn new(file: File) -> io::Result<Self> {
        file.lock().map(|()| Self(file))
    }
}

impl Drop for Locked {
    fn drop(&mut self) {
        // Closing alone is not enough while a child that is just starting shares the descriptor.
        let _ = self.0.unlock();
    }
}

/// Removes a last line that a crash cut short, and leaves the file at its end, which it returns.
fn cut_torn_line(file: &mut File) -> io::Result<u64> {
    let (length, mut last) = (file.metadata()?.len(), [b'\n']);
    if let Some(position) = length.checked_sub(1) {
        file.seek(SeekFrom::Start(position))?;
        file.read_exact(&mut last)?;
    }
    if last == [b'\n'] {
        return Ok(length);
    }
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    let end = bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at as u64 + 1);
    file.set_len(end)?;
    file.seek(SeekFrom::Start(end))
}

fn line_of(record: &Record) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(record)?;
    line.push(b'\n');
    Ok(line)
}

/// Opens a file for reading and writing. It is created with its folder if need be.
fn open(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(true).truncate(false);
    options.open(path).or_else(|_| {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        options.open(path)
    })
}
