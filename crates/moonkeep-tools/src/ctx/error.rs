//! Why a function of `ctx` fails.

use std::fmt;
use std::io;

use crate::Permission;

/// An access that a `ctx` function refused. It holds no path, command or other argument.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("the permission `{0}` is missing")]
    Permission(Permission),
    #[error("a path leads out of the plugin's folders")]
    Path,
    #[error("the limit on {0} is reached")]
    Limit(&'static str),
}

/// The message that the tool gets, and the refusal behind it if there is one.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(super) struct Error {
    message: String,
    pub(super) refusal: Option<Refusal>,
}

pub(super) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), refusal: None }
    }

    pub(super) fn refused(refusal: Refusal, message: impl Into<String>) -> Self {
        Self { message: message.into(), refusal: Some(refusal) }
    }

    pub(super) fn missing(permission: Permission) -> Self {
        let refusal = Refusal::Permission(permission);
        // The toolbox adds the remedy, since only it knows why the permission is missing.
        Self::refused(refusal.clone(), refusal.to_string())
    }

    pub(super) fn limit(what: &'static str, limit: impl fmt::Display, remedy: &str) -> Self {
        let message = format!("this passes the limit on {what}, which is {limit}; {remedy}");
        Self::refused(Refusal::Limit(what), message)
    }

    /// A failure of the system, as "cannot `verb` `what`".
    pub(super) fn cannot(verb: &str, what: impl fmt::Debug, cause: impl fmt::Display) -> Self {
        Self::new(format!("cannot {verb} {what:?}: {cause}"))
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

/// Turns "not found" into `None`.
pub(super) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match result {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}
