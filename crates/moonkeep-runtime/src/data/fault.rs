//! Faults in data, with the path to them and without the data itself.

use std::fmt::Display;

use moonkeep_value::{Key, KeyPath};
use serde::de::{self, Expected, Unexpected};

use crate::{Error, ErrorKind};

/// What a row of values is, for a message.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    Global(&'a str),
    /// Those of the named host function.
    Arguments(&'a str),
    Results,
    FromHost,
}

#[derive(Debug, thiserror::Error)]
#[error("{}", .0.cause)]
pub(crate) struct Fault(Box<Details>);

/// Boxed, because results are passed through a frame for each level of nested data.
#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    cause: String,
    /// Innermost first.
    keys: Vec<Key>,
    /// Which of several arguments or results it is in, from 1.
    position: usize,
}

impl Fault {
    pub(crate) fn new(kind: ErrorKind, cause: impl Display) -> Self {
        Self(Box::new(Details { kind, cause: cause.to_string(), keys: Vec::new(), position: 1 }))
    }

    pub(crate) fn inside(mut self, key: impl Into<Key>) -> Self {
        const LONGEST_NAME: usize = 200;
        self.0.keys.push(match key.into() {
            Key::Name(name) if name.len() > LONGEST_NAME => {
                Key::Name(format!("{}…", &name[..name.floor_char_boundary(LONGEST_NAME)]))
            }
            key => key,
        });
        self
    }

    pub(crate) fn in_position(mut self, position: usize) -> Self {
        self.0.position = position;
        self
    }

    pub(crate) fn about(mut self, subject: Subject<'_>) -> Error {
        if let Subject::Global(name) = subject {
            self = self.inside(name);
        }
        let Details { kind, cause, keys, position } = *self.0;
        let path: KeyPath = keys.into_iter().rev().collect();
        let place = if path.keys().is_empty() { String::new() } else { format!(" at `{path}`") };
        let message = match subject {
            Subject::Global(_) => format!("cannot read `{path}`: {cause}"),
            Subject::Arguments(name) => {
                format!("bad argument #{position} to `{name}`{place}: {cause}")
            }
            Subject::Results if position == 1 => format!("bad result{place}: {cause}"),
            Subject::Results => format!("bad result #{position}{place}: {cause}"),
            Subject::FromHost => format!("bad value from the host{place}: {cause}"),
        };
        Error::new(kind, message).at(path)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::new(error.kind(), error.message())
    }
}

impl serde::ser::Error for Fault {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(ErrorKind::Data, cause)
    }
}

/// serde's own wording would quote the value, which may be a secret.
impl de::Error for Fault {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(ErrorKind::Data, cause)
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::custom(format_args!("expected {expected}, found {}", kind_of(found)))
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::custom(format_args!(
            "expected {expected}, found {} that does not fit",
            kind_of(found)
        ))
    }

    fn unknown_variant(_: &str, expected: &'static [&'static str]) -> Self {
        Self::custom(format_args!("expected one of {}", expected.join(", ")))
    }
}

fn kind_of(found: Unexpected<'_>) -> &'static str {
    match found {
        Unexpected::Unit | Unexpected::Option => "nil",
        Unexpected::Bool(_) => "a boolean",
        Unexpected::Unsigned(_) | Unexpected::Signed(_) => "an integer",
        Unexpected::Float(_) => "a float",
        Unexpected::Char(_) | Unexpected::Str(_) | Unexpected::UnitVariant => "a string",
        Unexpected::Bytes(_) => "a string of bytes other than UTF-8",
        Unexpected::Seq => "a list",
        Unexpected::Map => "a table",
        _ => "a value",
    }
}
