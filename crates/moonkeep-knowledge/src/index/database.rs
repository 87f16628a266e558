//! The SQLite file, and transactions on it.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use crate::Error;

/// The `user_version` that `upgrade.sql` sets.
const FORMAT: i64 = 2;

/// It keeps SQLite's rollback journal, so that at rest it is one file.
pub(super) struct Database {
    connection: Mutex<Connection>,
    file: PathBuf,
}

impl Database {
    pub(super) fn open(file: &Path) -> Result<Self, Error> {
        let connection = connect(file).map_err(|error| explain(file, &error))?;
        let database = Self { connection: Mutex::new(connection), file: file.to_owned() };
        let mut found = database.read(format)?;
        if found < FORMAT {
            found = database.transact(TransactionBehavior::Immediate, |sql| {
                // Another process may have come first.
                if format(sql)? == 0 {
                    #[cfg(unix)]
                    keep_private(sql);
                    sql.execute_batch(include_str!("schema.sql"))?;
                }
                if format(sql)? == 1 {
                    sql.execute_batch(include_str!("upgrade.sql"))?;
                    super::ingest::index_all_words(sql)?;
                }
                format(sql)
            })?;
        }
        if found != FORMAT {
            return Err(Error::Database(format!(
                "{} has format {found}, and this release reads formats up to {FORMAT}; use the \
                 newer release that wrote it",
                file.display()
            )));
        }
        Ok(database)
    }

    pub(super) fn read<T>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        self.transact(TransactionBehavior::Deferred, work)
    }

    pub(super) fn write<T>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        self.transact(TransactionBehavior::Immediate, |sql| {
            sql.execute("UPDATE generation SET value = random()", [])?;
            work(sql)
        })
    }

    fn transact<T>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        // A panic has rolled its transaction back.
        let mut connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        let result = connection.transaction_with_behavior(behavior).and_then(|transaction| {
            let result = work(&transaction)?;
            transaction.commit().map(|()| result)
        });
        result.map_err(|error| explain(&self.file, &error))
    }
}

fn connect(file: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(file)?;
    connection.busy_timeout(Duration::from_secs(60))?;
    connection.pragma_update(None, "foreign_keys", true)?;
    Ok(connection)
}

/// The file holds the whole text of each document, whoever could read the original.
#[cfg(unix)]
fn keep_private(sql: &Connection) {
    use std::os::unix::fs::PermissionsExt as _;

    // An index in memory has no file, and some file systems have no modes.
    if let Some(file) = sql.path() {
        let _ = std::fs::set_permissions(file, std::fs::Permissions::from_mode(0o600));
    }
}

fn format(sql: &Connection) -> rusqlite::Result<i64> {
    sql.pragma_query_value(None, "user_version", |row| row.get(0))
}

fn explain(file: &Path, error: &rusqlite::Error) -> Error {
    let remedy = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy) => "try again when the other process is done",
        Some(ErrorCode::DiskFull) => "make room on the disk",
        Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly | ErrorCode::SystemIoFailure) => {
            "check the file's folder and permissions"
        }
        _ => "restore a backup, or move the file away and add the documents again",
    };
    Error::Database(format!("{}: {error}; {remedy}", file.display()))
}
