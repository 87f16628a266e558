//! SQLite databases, which are touched only through SQLite.
//!
//! On Unix, closing any descriptor of a file drops all the locks that the process has on it. So even
//! reading a live database as a plain file would unlock the app's own connections.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, ErrorCode, OpenFlags, ffi};
use tempfile::TempDir;

use super::{Damage, Snapshot};
use crate::error::Context;
use crate::{Error, ErrorKind, disk};

pub(super) const SIDECARS: &[&str] = &["-journal", "-wal", "-shm"];

/// How many milliseconds to wait for another connection's transaction.
const MOST_WAITS: i32 = 60_000;

pub(super) fn snapshot(file: &Path, scratch: &Path) -> Result<Result<Snapshot, Damage>, Error> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.prefix(".snapshot-").tempdir_in(scratch).cannot("write in", scratch)?;
    let copy = folder.path().join("database");
    match copy_last_commit(file, &copy) {
        Ok(()) => {}
        // Where SQLite cannot write, it cannot undo what a crash left. Nobody writes there either.
        Err(error) if is_read_only(&error) => copy_files(file, &copy)?,
        Err(error) => return classify("copy", file, &error).map(Err),
    }
    if let Err(damage) = recover_and_check(&copy)? {
        return Ok(Err(damage));
    }
    let file = File::open(&copy).cannot("read", &copy)?;
    let size = file.metadata().cannot("read", &copy)?.len();
    Ok(Ok(Snapshot { size, content: Box::new(TemporaryCopy { file, _folder: folder }) }))
}

struct TemporaryCopy {
    file: File,
    _folder: TempDir,
}

impl Read for TemporaryCopy {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer)
    }
}

fn copy_last_commit(file: &Path, copy: &Path) -> rusqlite::Result<()> {
    let source = open(file)?;
    // The first read undoes an unfinished transaction, and its errors are those of the source.
    source.execute_batch("BEGIN; SELECT count(*) FROM sqlite_schema")?;
    let mut target = Connection::open(copy)?;
    target.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
    // In one step, since a copy in several starts over after each write.
    match Backup::new(&source, &mut target)?.step(-1)? {
        StepResult::Done => Ok(()),
        _ => Err(rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_BUSY), None)),
    }
}

fn copy_files(file: &Path, copy: &Path) -> Result<(), Error> {
    let file = disk::follow_links(file);
    disk::remove(copy)?;
    for suffix in [""].iter().chain(SIDECARS) {
        let (from, to) = (disk::with_suffix(&file, suffix), disk::with_suffix(copy, suffix));
        // Not `fs::copy`, which would make the copy read-only too.
        if let Some(mut source) = disk::found(File::open(&from)).cannot("read", &from)? {
            File::create(&to)
                .and_then(|mut it| io::copy(&mut source, &mut it))
                .cannot("write", &to)?;
        }
    }
    Ok(())
}

pub(super) fn check(file: &Path) -> Result<Result<(), Damage>, Error> {
    let check = |sql: Connection| sql.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0));
    Ok(match open(file).and_then(check) {
        Ok::<String, _>(verdict) if verdict == "ok" => Ok(()),
        Ok(_) => Err(Damage("it fails SQLite's integrity check".to_owned())),
        // The schema needs a collation or a function that only the app has.
        Err(error) if error.sqlite_error_code() == Some(ErrorCode::Unknown) => Ok(()),
        // What a crash left in a read-only file cannot be undone, and is no damage.
        Err(error) if is_read_only(&error) => Ok(()),
        Err(error) => Err(classify("check", file, &error)?),
    })
}

pub(super) fn recover_and_check(file: &Path) -> Result<Result<(), Damage>, Error> {
    let verdict = check(file)?;
    for suffix in SIDECARS {
        let sidecar = disk::with_suffix(file, suffix);
        disk::found(fs::remove_file(&sidecar)).cannot("remove", &sidecar)?;
    }
    Ok(verdict)
}

/// `None` for a damaged database, which no transaction can be using.
pub(super) fn hold(file: &Path) -> Result<Option<Connection>, Error> {
    // SQLite starts a journal for any transaction on an empty file, and would delete it by name.
    if file.metadata().is_ok_and(|it| it.len() == 0) {
        return Ok(None);
    }
    match open(file).and_then(|sql| sql.execute_batch("BEGIN EXCLUSIVE").map(|()| sql)) {
        // Windows renames no file that is open, which keeps a restore from any database in use.
        Ok(connection) => Ok(cfg!(not(windows)).then_some(connection)),
        Err(error) if is_read_only(&error) => Ok(None),
        Err(error) => classify("replace", file, &error).map(|_| None),
    }
}

/// Opens an existing database, for writing where that is allowed.
fn open(file: &Path) -> rusqlite::Result<Connection> {
    let mut connection = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    // SQLite's own handler backs off, and so can miss every gap between a busy writer's commits.
    connection.busy_handler(Some(|waits| {
        std::thread::sleep(Duration::from_millis(1));
        waits < MOST_WAITS
    }))?;
    Ok(connection)
}

fn is_read_only(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen))
}

/// Tells damage from a failure that may pass.
fn classify(verb: &str, file: &Path, error: &rusqlite::Error) -> Result<Damage, Error> {
    let (kind, hint) = match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase) => return Ok(Damage("it is not a database".to_owned())),
        Some(ErrorCode::DatabaseCorrupt) => return Ok(Damage("it is malformed".to_owned())),
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            (ErrorKind::Io, "try again when the program that writes to it is done")
        }
        Some(ErrorCode::DiskFull) => (ErrorKind::DiskFull, "free some space and try again"),
        _ => (ErrorKind::Io, "check that path and its disk, then try again"),
    };
    Err(Error::new(kind, format!("cannot {verb} {}: {error}", file.display()), hint))
}
