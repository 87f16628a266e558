//! The SQLite file, and transactions on it.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use crate::Error;

/// The `user_version` that `schema.sql` sets.
const FORMAT: i64 = 1;

/// It keeps SQLite's rollback journal, so that at rest it is one file, which a backup can copy.
pub(super) struct Database {
    connection: Mutex<Connection>,
    file: PathBuf,
}

impl Database {
    pub(super) fn open(file: &Path) -> Result<Self, Error> {
        let connection = connect(file).map_err(|error| explain(file, &error))?;
        let database = Self { connection: Mutex::new(connection), file: file.to_owned() };
        let mut found = database.read(format)?;
        if found == 0 {
            found = database.write(|sql| {
                // Another process may have come first.
                if format(sql)? == 0 {
                    sql.execute_batch(include_str!("schema.sql"))?;
                }
                format(sql)
            })?;
        }
        if found != FORMAT {
            let file = file.display();
            return Err(Error::Database(format!("{file} is from a later release; update the app")));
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
        self.transact(TransactionBehavior::Immediate, work)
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
