//! The error of everything that writes.

use moonkeep_value::KeyPath;

use crate::data::tree::{Data, prepend};

/// Data that could not be read back if it were written. Each message ends with a remedy.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WriteError {
    /// The value is neither an object nor an array.
    #[error("only a table can be written as a snippet; put the value in an object or an array")]
    NotATable,
    /// The snippet would pass this limit.
    #[error("the snippet would be longer than the limit of {0} characters; shorten its texts")]
    TooLong(usize),
    /// The tables would pass this limit.
    #[error("tables nest deeper than the limit of {0} levels; flatten the data")]
    TooDeep(usize),
    /// An integer is beyond Lua's 64 signed bits, and no float equals it.
    #[error("a whole number is too large for Lua; store it as text")]
    InexactNumber,
    /// A data file would pass this limit.
    #[error(
        "the file would be longer than the limit of {0} characters; split the data into several files"
    )]
    FileTooLong(usize),
    /// A data file would hold an integer beyond Lua's 64 signed bits.
    #[error("{}a whole number is too large for Lua; store it as text", prefix(path))]
    #[non_exhaustive]
    HugeInteger {
        /// The way to that integer.
        path: KeyPath,
    },
    /// A `Some` holds what is itself written as `nil`, such as `None` or `()`.
    #[error(
        "{}`Some` of an empty value would be read back as `None`; use an enum that names each case",
        prefix(path)
    )]
    #[non_exhaustive]
    AmbiguousNil {
        /// The way to that option.
        path: KeyPath,
    },
    /// A map has a key that is a float, a table or `nil`.
    #[error(
        "{}a key must be a string, an integer or a boolean; store the map as a list of pairs",
        prefix(path)
    )]
    #[non_exhaustive]
    InvalidKey {
        /// The way to that map.
        path: KeyPath,
    },
    /// A table would have a key twice, as when a flattened map repeats the name of a field.
    #[error("{}the table would have this key twice; rename one of the two", prefix(path))]
    #[non_exhaustive]
    RepeatedKey {
        /// The way to that key.
        path: KeyPath,
    },
    /// A type's own `Serialize` failed.
    #[error("{}{message}", prefix(path))]
    #[non_exhaustive]
    Custom {
        /// The way to the value of that type.
        path: KeyPath,
        /// What the type said.
        message: String,
    },
}

impl WriteError {
    /// Records that the error arose in the value of `key`.
    pub(crate) fn within(mut self, key: &Data<'_>) -> Self {
        if let Self::HugeInteger { path }
        | Self::AmbiguousNil { path }
        | Self::InvalidKey { path }
        | Self::RepeatedKey { path }
        | Self::Custom { path, .. } = &mut self
        {
            prepend(path, key);
        }
        self
    }
}

impl serde::ser::Error for WriteError {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self::Custom { path: KeyPath::root(), message: message.to_string() }
    }
}

fn prefix(path: &KeyPath) -> String {
    if path.keys().is_empty() { String::new() } else { format!("{path}: ") }
}
