//! Reads text as data, by the strict grammar of snippets or by the wider one of data files.

mod cause;
mod cursor;
mod data_file;
mod diagnose;
mod error;
mod snippet;

use std::fmt;

pub use error::{Error, ErrorKind};
use moonkeep_value::Value;

pub(crate) use self::cause::Cause;
pub(crate) use self::data_file::read_data_file;
use self::snippet::Reader;
use crate::Limits;

/// A table, and the list of `CONFIG` that it is meant for.
#[derive(Clone, PartialEq)]
pub struct Snippet {
    table: String,
    value: Value,
}

impl Snippet {
    /// The list's name, such as `PROFILES`. It is the sender's text, and may be any string.
    pub fn table(&self) -> &str {
        &self.table
    }

    /// The table that is appended.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// The table that is appended, without a copy.
    pub fn into_value(self) -> Value {
        self.value
    }
}

/// Leaves out the value, which may hold secrets.
impl fmt::Debug for Snippet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Snippet").field("table", &self.table).finish_non_exhaustive()
    }
}

/// Reads a snippet, within the default [`Limits`].
///
/// # Errors
/// The first place where the text leaves [the grammar](crate#snippets), or passes a limit.
pub fn parse(text: &str) -> Result<Snippet, Error> {
    Limits::default().parse(text)
}

/// Reads a bare table, `{…}`, within the default [`Limits`].
///
/// # Errors
/// As for [`parse`].
pub fn parse_table(text: &str) -> Result<Value, Error> {
    Limits::default().parse_table(text)
}

impl Limits {
    /// Reads a snippet, within these limits.
    ///
    /// # Errors
    /// As for [`parse`].
    pub fn parse(self, text: &str) -> Result<Snippet, Error> {
        let mut reader = Reader::new(text, self)?;
        Ok(Snippet { table: reader.head()?, value: reader.last_table()? })
    }

    /// Reads a bare table, within these limits.
    ///
    /// # Errors
    /// As for [`parse`].
    pub fn parse_table(self, text: &str) -> Result<Value, Error> {
        Reader::new(text, self)?.last_table()
    }
}
