//! `ctx.storage`: JSON values under keys, in one SQLite file for each plugin.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OptionalExtension};
use serde_json::{Map, Value as Json};

use super::fs::Folder;
use super::limits::size;
use super::{Error, Result, Running, json, lock};

const FORMAT: i64 = 1;
const PAGE_BYTES: u64 = 4096;
const PATIENCE: Duration = Duration::from_secs(10);

/// It keeps SQLite's rollback journal, so that at rest it is one file.
pub(super) struct Database {
    connection: Connection,
    path: PathBuf,
}

impl Database {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let connection = Connection::open(path).map_err(|cause| failure(path, &cause))?;
        let database = Self { connection, path: path.to_owned() };
        let format = database.run(|sql| {
            sql.busy_timeout(PATIENCE)?;
            sql.pragma_query_value(None, "user_version", |row| row.get(0))
        })?;
        match format {
            0 => database.run(|sql| {
                sql.execute_batch(&format!(
                    "PRAGMA page_size = {PAGE_BYTES};
                     BEGIN IMMEDIATE;
                     CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value TEXT NOT NULL);
                     PRAGMA user_version = {FORMAT};
                     COMMIT;"
                ))
            })?,
            FORMAT => {}
            _ => {
                let cause = format!(
                    "it has format {format}, and this release reads formats up to {FORMAT}; use \
                     the newer release that wrote it"
                );
                return Err(Error::cannot("use", path, cause));
            }
        }
        Ok(database)
    }

    fn texts(&self) -> Result<BTreeMap<String, String>> {
        self.run(|sql| {
            let mut query = sql.prepare("SELECT key, value FROM entries")?;
            query.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
        })
    }

    pub(super) fn entries(&self) -> Result<Map<String, Json>> {
        self.parse_all(self.texts()?)
    }

    fn parse_all(&self, texts: BTreeMap<String, String>) -> Result<Map<String, Json>> {
        texts.into_iter().map(|(key, text)| Ok((key, self.parse(&text)?))).collect()
    }

    fn parse(&self, text: &str) -> Result<Json> {
        serde_json::from_str(text).map_err(|cause| Error::cannot("use", &self.path, cause))
    }

    fn set(&self, key: &str, value: &str, limit: u64) -> Result<()> {
        let pages = i64::try_from(limit / PAGE_BYTES).unwrap_or(i64::MAX).max(1);
        self.run(|sql| sql.pragma_update(None, "max_page_count", pages))?;
        // SQLite reports a full disk and a full database alike.
        let is_near_limit = || {
            let file = self.path.metadata().map_or(0, |metadata| metadata.len());
            file + 2 * (key.len() + value.len()) as u64 + 16 * PAGE_BYTES > limit
        };
        match self.connection.execute("REPLACE INTO entries VALUES (?1, ?2)", (key, value)) {
            Err(cause)
                if cause.sqlite_error_code() == Some(ErrorCode::DiskFull) && is_near_limit() =>
            {
                Err(Error::limit("a plugin's storage", size(limit), "delete keys, or use files"))
            }
            result => result.map(drop).map_err(|cause| failure(&self.path, &cause)),
        }
    }

    fn run<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&self.connection).map_err(|cause| failure(&self.path, &cause))
    }
}

fn failure(path: &Path, cause: &rusqlite::Error) -> Error {
    let remedy = match cause.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy) => "another process holds it, so try again",
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
            "restore that file, or move it away to start empty"
        }
        _ => "check that file and its disk",
    };
    Error::cannot("use", path, format!("{cause}; {remedy}"))
}

/// Opens the database, or creates it, once for the call.
fn with_database<T>(call: &Running, work: impl FnOnce(&Database) -> Result<T>) -> Result<T> {
    let mut slot = lock(&call.database);
    if let Some(database) = &*slot {
        return work(database);
    }
    let path = call.data().database;
    Folder::new(path.with_file_name("")).create()?;
    work(slot.insert(Database::open(&path)?))
}

/// A plugin that never stores anything gets no file.
fn if_stored<T: Default>(call: &Running, work: impl FnOnce(&Database) -> Result<T>) -> Result<T> {
    let path = call.data().database;
    let exists = path.try_exists().map_err(|cause| Error::cannot("use", &path, cause))?;
    if exists { with_database(call, work) } else { Ok(T::default()) }
}

pub(super) fn get(call: &Running, key: String, fallback: Option<Json>) -> Result<Option<Json>> {
    let query = "SELECT value FROM entries WHERE key = ?1";
    let stored = if_stored(call, |database| {
        let text = database.run(|sql| sql.query_row(query, [key], |row| row.get(0)).optional())?;
        text.map(|text: String| database.parse(&text)).transpose()
    })?;
    Ok(stored.or(fallback))
}

/// As in a Lua table, storing `nil` deletes.
pub(super) fn set(call: &Running, key: String, value: Json) -> Result<()> {
    if value.is_null() {
        return delete(call, key).map(drop);
    }
    let limit = call.context.limits.storage_bytes;
    with_database(call, |database| database.set(&key, &value.to_string(), limit))
}

pub(super) fn delete(call: &Running, key: String) -> Result<bool> {
    if_stored(call, |database| {
        database.run(|sql| Ok(sql.execute("DELETE FROM entries WHERE key = ?1", [key])? > 0))
    })
}

pub(super) fn list(call: &Running) -> Result<Map<String, Json>> {
    if_stored(call, |database| {
        let texts = database.texts()?;
        json::check_size(texts.values().map(String::as_str))?;
        database.parse_all(texts)
    })
}

pub(super) fn clear(call: &Running) -> Result<()> {
    if_stored(call, |database| database.run(|sql| sql.execute_batch("DELETE FROM entries")))
}
