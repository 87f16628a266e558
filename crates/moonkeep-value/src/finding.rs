//! What is wrong, where, and what to do about it.

use std::borrow::Cow;
use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::{KeyPath, Location};

/// How much a [`Finding`] matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// Nothing is wrong, but something was not checked.
    Note,
    /// The entry applies, though probably not as its author meant.
    Warning,
    /// The entry or the plugin is not applied.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// The stable name of a kind of finding, such as `unknown-key`. Scripts may match on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Code(&'static str);

impl Code {
    /// A code of lower-case words joined by hyphens.
    pub const fn new(name: &'static str) -> Self {
        Self(name)
    }

    /// The code's name.
    pub const fn as_str(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0)
    }
}

/// Something that the user can do through the app to mend a [`Finding`].
///
/// A library's help names no command or button, because each app has its own. An app can add that
/// where a finding has one of these.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Remedy {
    /// Putting a secret of their own into the secret store.
    StoreSecret,
    /// Encrypting a value with the organization's secret.
    EncryptSecret,
}

/// One fault in a plugin, a snippet or a stored file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// How much it matters.
    pub severity: Severity,
    /// Its kind.
    pub code: Code,
    /// The cause.
    pub message: String,
    /// The remedy.
    pub help: Option<String>,
    /// The action that `help` asks for, if an app may offer it. This is not serialized.
    pub remedy: Option<Remedy>,
    /// Consequences and background.
    pub notes: Vec<String>,
    /// All that the message counts, which may be too many to show.
    pub items: Vec<String>,
    /// The key it is about.
    pub path: Option<KeyPath>,
    /// Where that key is written.
    pub location: Option<Location>,
    /// The source line at the location, with secrets masked.
    pub excerpt: Option<String>,
}

impl Finding {
    /// A finding with nothing but its cause.
    pub fn new(severity: Severity, code: Code, message: impl Into<String>) -> Self {
        Self {
            severity,
            code,
            message: message.into(),
            help: None,
            remedy: None,
            notes: Vec::new(),
            items: Vec::new(),
            path: None,
            location: None,
            excerpt: None,
        }
    }

    /// Something that is not applied.
    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    /// Something that is applied, but suspect.
    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    /// Adds the remedy.
    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Names the action that the help asks for.
    #[must_use]
    pub fn with_remedy(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }

    /// Adds a consequence or some background.
    #[must_use]
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Names the key.
    #[must_use]
    pub fn at(self, path: KeyPath) -> Self {
        Self { path: Some(path), ..self }
    }

    /// Names the place in a file.
    #[must_use]
    pub fn located(self, location: Location) -> Self {
        Self { location: Some(location), ..self }
    }

    /// Whether something is not applied because of this.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// One line: the place, the cause and the remedy.
impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(formatter, "{location}: ")?;
        }
        formatter.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(formatter, "; {help}"))
    }
}

/// One fault in a plugin, a snippet or a stored file.
#[derive(Serialize, JsonSchema)]
#[serde(rename = "Finding")]
struct FlatFinding<'a> {
    severity: Severity,
    code: Code,
    /// The cause.
    message: &'a str,
    /// The remedy.
    help: Option<&'a str>,
    /// Consequences and background.
    notes: &'a [String],
    /// All that the message counts.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    items: &'a [String],
    /// The key, as Lua would write it.
    path: Option<String>,
    file: Option<&'a str>,
    /// Counted from 1. Null for a key that is computed, or written more than once.
    line: Option<u32>,
    /// Counted from 1, in characters.
    column: Option<u32>,
}

impl Serialize for Finding {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let location = self.location.as_ref();
        FlatFinding {
            severity: self.severity,
            code: self.code,
            message: &self.message,
            help: self.help.as_deref(),
            notes: &self.notes,
            items: &self.items,
            path: self.path.as_ref().map(KeyPath::to_string),
            file: location.map(|location| location.file.as_str()),
            line: location.and_then(|location| location.line),
            column: location.and_then(|location| location.column),
        }
        .serialize(serializer)
    }
}

impl JsonSchema for Finding {
    fn schema_name() -> Cow<'static, str> {
        FlatFinding::schema_name()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        FlatFinding::json_schema(generator)
    }
}
