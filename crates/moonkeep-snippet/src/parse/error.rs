//! The error of everything that reads.

use std::fmt;

use moonkeep_value::{Code, Finding, KeyPath, Location, Source};

use super::cause::Cause;
use super::cursor::Grammar;
use crate::data::tree::{Data, prepend};
use crate::lines::Lines;
use crate::tokens::Span;

/// A text is refused. Displays as `line:column: cause`, with the [path](Self::path) before the
/// cause if there is one. The remedy is its [hint](Self::hint).
///
/// Apart from the keys in that path, it repeats no string and no name from the text, as either may
/// be a secret. A message that a type's own `Deserialize` composes is passed on as it is.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}:{}: {}", self.line(), self.column(), .0)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Details {
    cause: Cause,
    grammar: Grammar,
    location: Location,
    path: KeyPath,
}

impl fmt::Display for Details {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.keys().is_empty() {
            write!(formatter, "{}: ", self.path)?;
        }
        formatter.write_str(&self.cause.message(self.grammar))
    }
}

/// The kinds of [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is nothing but whitespace and comments.
    Empty,
    /// The text is longer than the limit.
    TooLong,
    /// Tables nest deeper than the limit.
    TooDeep,
    /// Markdown's backticks were copied too.
    CodeFence,
    /// A typographic quote stands for a straight one.
    CurlyQuote,
    /// A no-break space or another invisible character stands outside a string.
    InvisibleCharacter,
    /// The text ends too early.
    CutOff,
    /// Another snippet follows the first.
    SecondSnippet,
    /// A backslash starts no allowed escape, as in a Windows path.
    InvalidEscape,
    /// A quoted string is not closed on its line.
    UnclosedString,
    /// A number is malformed, or in a snippet is not a finite decimal.
    InvalidNumber,
    /// A key is not written as the grammar asks.
    InvalidKey,
    /// A table has a key twice.
    RepeatedKey,
    /// There is a variable, a call, a function or an operator, or `nil` in a snippet.
    NotData,
    /// Anything else that the grammar does not allow.
    Syntax,
    /// A file's bytes are in no supported encoding.
    Encoding,
    /// A value has another type than the one that it is read into.
    WrongType,
    /// A value has the right type, but is out of range or otherwise not allowed.
    InvalidValue,
    /// A table lacks a key that its type needs.
    MissingKey,
    /// A table has a key that its type refuses.
    UnknownKey,
}

impl ErrorKind {
    /// The code that findings of this kind have.
    pub const fn code(self) -> Code {
        Code::new(match self {
            Self::Empty => "snippet-empty",
            Self::TooLong => "snippet-too-long",
            Self::TooDeep => "snippet-too-deep",
            Self::CodeFence => "snippet-code-fence",
            Self::CurlyQuote => "snippet-curly-quote",
            Self::InvisibleCharacter => "snippet-invisible-character",
            Self::CutOff => "snippet-cut-off",
            Self::SecondSnippet => "snippet-second-snippet",
            Self::InvalidEscape => "snippet-invalid-escape",
            Self::UnclosedString => "snippet-unclosed-string",
            Self::InvalidNumber => "snippet-invalid-number",
            Self::InvalidKey => "snippet-invalid-key",
            Self::RepeatedKey => "snippet-repeated-key",
            Self::NotData => "snippet-not-data",
            Self::Syntax => "snippet-syntax",
            Self::Encoding => "snippet-encoding",
            Self::WrongType => "snippet-wrong-type",
            Self::InvalidValue => "snippet-invalid-value",
            Self::MissingKey => "snippet-missing-key",
            Self::UnknownKey => "snippet-unknown-key",
        })
    }
}

impl Error {
    #[cold]
    pub(crate) fn new(cause: Cause, text: &str, span: Span) -> Self {
        let location = Lines::new(&Source::new("snippet", text)).locate(span);
        Self(Box::new(Details {
            cause,
            grammar: Grammar::Snippet,
            location,
            path: KeyPath::root(),
        }))
    }

    /// Words the error for a data file.
    pub(super) fn in_data_file(mut self) -> Self {
        self.0.grammar = Grammar::DataFile;
        self
    }

    /// Records that the error arose in the value of `key`.
    pub(super) fn within(mut self, key: &Data<'_>) -> Self {
        // A path that is as long as the limit would bury the message.
        if self.kind() != ErrorKind::TooDeep {
            prepend(&mut self.0.path, key);
        }
        self
    }

    pub(crate) fn with_path(mut self, path: KeyPath) -> Self {
        self.0.path = path;
        self
    }

    /// What kind of fault this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.cause.kind()
    }

    /// The line, counted from 1.
    pub fn line(&self) -> u32 {
        self.0.location.line.unwrap_or(1)
    }

    /// The column, counted from 1 in characters.
    pub fn column(&self) -> u32 {
        self.0.location.column.unwrap_or(1)
    }

    /// The keys that lead to the faulty value of a data file. For a snippet it is empty.
    ///
    /// Serde reads flattened fields, and enums that are untagged or internally tagged, from a copy.
    /// For a mismatch inside those, the path and the line are those of the enclosing table.
    pub fn path(&self) -> &KeyPath {
        &self.0.path
    }

    /// What to do about it.
    pub fn hint(&self) -> &str {
        self.0.cause.hint(self.0.grammar)
    }

    /// The same as a finding, located in a file named `snippet`.
    pub fn to_finding(&self) -> Finding {
        Finding::error(self.kind().code(), self.0.to_string())
            .with_help(self.hint())
            .located(self.0.location.clone())
    }
}
