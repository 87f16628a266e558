//! Says why data does not fit a Rust type, in Lua's terms and without repeating the data.

use std::fmt;

use moonkeep_value::KeyPath;
use serde::de::{self, Expected, Unexpected};

use super::tree::{Node, prepend};
use crate::parse::Cause;
use crate::tokens::Span;
use crate::{Error, ErrorKind};

/// The deserializer's error. It gains its place and its path on the way out of the tree.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.message)]
pub(super) struct Mismatch(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    hint: &'static str,
    /// Whether the wrong value is a table or `nil`, which another reading may see differently.
    is_about_shape: bool,
    span: Option<Span>,
    path: KeyPath,
}

impl Mismatch {
    fn new(kind: ErrorKind, message: String, hint: &'static str) -> Self {
        let path = KeyPath::root();
        Self(Box::new(Details { kind, message, hint, is_about_shape: false, span: None, path }))
    }

    pub(super) fn endless_type() -> Self {
        let message = "the type that reads this value wraps itself without end".to_owned();
        Self::new(
            ErrorKind::TooDeep,
            message,
            "read it into a type that ends in a value or a table",
        )
    }

    /// Places the error at `node`, unless it has a more exact place.
    pub(super) fn at(mut self, node: &Node<'_>) -> Self {
        self.0.span.get_or_insert(node.span);
        self
    }

    /// Records that the error arose in the value of `key`.
    pub(super) fn within(mut self, key: &Node<'_>) -> Self {
        prepend(&mut self.0.path, &key.data);
        self
    }

    /// Records that the error is about `key` itself.
    pub(super) fn about_key(mut self, key: &Node<'_>) -> Self {
        if self.0.kind == ErrorKind::WrongType {
            self.0.message += " as the key";
            self.0.hint = "write a key of the expected type, as in `name = value` or `[1] = value`";
        }
        self.within(key)
    }

    /// Of the errors of two readings of one tree, picks that of the reading that got further.
    pub(super) fn or_further(self, later: Self) -> Self {
        let progress = |error: &Self| (error.0.span.map(|span| span.end), !error.0.is_about_shape);
        if progress(&later) > progress(&self) { later } else { self }
    }

    /// Records that no reading of the empty tables fits, so that the remedy may be to mark them.
    pub(super) fn despite_empty_lists(mut self) -> Self {
        if self.0.is_about_shape {
            self.0.hint =
                "write a value of the expected type, and an empty list as `{ --[[list]] }`";
        }
        self
    }

    pub(super) fn into_error(self, text: &str) -> Error {
        let Details { kind, message, hint, span, path, .. } = *self.0;
        let span = span.unwrap_or((0..0).into());
        Error::new(Cause::Mismatch { kind, message, hint }, text, span).with_path(path)
    }
}

impl de::Error for Mismatch {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(ErrorKind::InvalidValue, message.to_string(), "correct this value")
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let message = format!("expected {expected}, found {}", describe(found));
        let mut error =
            Self::new(ErrorKind::WrongType, message, "write a value of the expected type");
        error.0.is_about_shape =
            matches!(found, Unexpected::Map | Unexpected::Seq | Unexpected::Unit);
        error
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Signed(_) | Unexpected::Unsigned(_) => "a number outside its range",
            Unexpected::Str(_) => "another string",
            _ => describe(found),
        };
        let message = format!("expected {expected}, found {found}");
        Self::new(ErrorKind::InvalidValue, message, "correct this value")
    }

    fn invalid_length(length: usize, expected: &dyn Expected) -> Self {
        let message = format!("expected {expected}, found a table of length {length}");
        Self::new(ErrorKind::InvalidValue, message, "add or remove entries")
    }

    fn unknown_variant(_: &str, expected: &'static [&'static str]) -> Self {
        let message = format!("this is not among the choices, {}", list(expected));
        Self::new(ErrorKind::InvalidValue, message, "write one of them, in the same letter case")
    }

    fn unknown_field(_: &str, expected: &'static [&'static str]) -> Self {
        let message = format!("a key is not among the known ones, {}", list(expected));
        Self::new(ErrorKind::UnknownKey, message, "correct its spelling, or remove the entry")
    }

    fn missing_field(field: &'static str) -> Self {
        let message = format!("the key `{field}` is missing");
        Self::new(ErrorKind::MissingKey, message, "add it to this table")
    }

    fn duplicate_field(field: &'static str) -> Self {
        let message = format!("the table has `{field}` under two names");
        Self::new(ErrorKind::RepeatedKey, message, "remove one of the two entries")
    }
}

/// Names the type of a value. The value itself may be a secret.
fn describe(found: Unexpected<'_>) -> &str {
    match found {
        Unexpected::Bool(_) => "a boolean",
        Unexpected::Signed(_) | Unexpected::Unsigned(_) => "an integer",
        Unexpected::Float(_) => "a float",
        Unexpected::Char(_) | Unexpected::Str(_) | Unexpected::UnitVariant => "a string",
        Unexpected::Bytes(_) => "a string that is not UTF-8",
        Unexpected::Unit => "`nil`",
        Unexpected::Seq => "a list",
        Unexpected::Map => "a map",
        Unexpected::Other(description) => description,
        _ => "another value",
    }
}

fn list(names: &[&str]) -> String {
    match names {
        [] => "of which there are none".to_owned(),
        _ => format!("which are `{}`", names.join("`, `")),
    }
}
