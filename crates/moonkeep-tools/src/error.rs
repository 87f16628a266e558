//! Why a tool is held back, a call fails, or a change is refused.

use moonkeep_guard::{Block, Refusal};

/// The kinds of [`Error`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No tool, setting or tool plugin has this name.
    Unknown,
    /// The tool's declaration has an error, or its name is taken.
    InvalidTool,
    /// The gate holds the tool back.
    Blocked(Block),
    /// The provider may not see the conversation or the result.
    Restricted,
    /// The arguments do not fit the tool's schema.
    InvalidArguments,
    /// The tool raised an error, passed a limit, or returned what is not data.
    Failed,
    /// The call was cancelled.
    Cancelled,
    /// The grant, switch or setting cannot be changed in this way.
    Refused,
    /// The host or its home could not answer.
    Host,
}

impl ErrorKind {
    /// The kind's stable name, such as `INVALID_ARGUMENTS` or `TOOL_SWITCHED_OFF`.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Unknown => "UNKNOWN",
            Self::InvalidTool => "INVALID_TOOL",
            Self::Blocked(block) => block.code(),
            Self::Restricted => "RESTRICTED",
            Self::InvalidArguments => "INVALID_ARGUMENTS",
            Self::Failed => "FAILED",
            Self::Cancelled => "CANCELLED",
            Self::Refused => "REFUSED",
            Self::Host => "HOST_ERROR",
        }
    }
}

/// A cause and its remedy. It displays as the cause.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None }
    }

    pub(crate) fn unknown<'a>(
        noun: &str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let message = format!("there is no {noun} `{}`", crate::text::shortened(name));
        let hint = moonkeep_value::nearest(name, known).map(|it| format!("did you mean `{it}`?"));
        Self { hint, ..Self::new(ErrorKind::Unknown, message) }
    }

    pub(crate) fn refused(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, message).with_hint(hint)
    }

    pub(crate) fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub(crate) fn edit_text(&mut self, edit: impl FnMut(&mut String)) {
        std::iter::once(&mut self.message).chain(&mut self.hint).for_each(edit);
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    /// What can be done about it.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }
}

impl From<Block> for Error {
    fn from(block: Block) -> Self {
        Self::new(ErrorKind::Blocked(block.clone()), block.to_string()).with_hint(block.hint())
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::new(ErrorKind::Restricted, refusal.to_string())
    }
}

impl From<moonkeep_runtime::Error> for Error {
    fn from(error: moonkeep_runtime::Error) -> Self {
        let kind = match error.kind() {
            moonkeep_runtime::ErrorKind::Cancelled => ErrorKind::Cancelled,
            _ => ErrorKind::Failed,
        };
        let mut finding = error.to_finding();
        Self { kind, hint: finding.help.take(), message: finding.to_string() }
    }
}

impl From<moonkeep_host::Error> for Error {
    fn from(error: moonkeep_host::Error) -> Self {
        match error {
            moonkeep_host::Error::Sandbox(error) => error.into(),
            _ => Self { kind: ErrorKind::Host, message: error.to_string(), hint: error.hint() },
        }
    }
}

impl From<moonkeep_store::Error> for Error {
    fn from(error: moonkeep_store::Error) -> Self {
        moonkeep_host::Error::from(error).into()
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(ErrorKind::Host, error.to_string())
    }
}
