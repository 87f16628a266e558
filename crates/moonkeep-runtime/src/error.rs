use moonkeep_value::{Code, Finding, Location};

/// What went wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The source is not Lua.
    Syntax,
    /// The script failed.
    Runtime,
    /// A source could not be read.
    Module,
}

/// A script could not be run to its end.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    location: Option<Location>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: String) -> Self {
        let placed = message.split_once(".lua:").and_then(|(file, rest)| {
            let (line, cause) = rest.split_once(": ")?;
            Some((Location::file(format!("{file}.lua")).at_line(line.parse().ok()?), cause))
        });
        let (location, cause) = placed.map_or((None, &*message), |(at, cause)| (Some(at), cause));
        Self { kind, message: cause.lines().next().unwrap_or_default().to_owned(), location }
    }

    pub(crate) fn from_lua(error: mlua::Error) -> Self {
        match error {
            mlua::Error::SyntaxError { message, .. } => Self::new(ErrorKind::Syntax, message),
            mlua::Error::CallbackError { cause, .. } => Self::from_lua((*cause).clone()),
            mlua::Error::RuntimeError(message) => Self::new(ErrorKind::Runtime, message),
            other => Self::new(ErrorKind::Runtime, other.to_string()),
        }
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The Lua file and line.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }

    /// The same, as a finding.
    pub fn to_finding(&self) -> Finding {
        let code = match self.kind {
            ErrorKind::Syntax => "syntax-error",
            ErrorKind::Runtime => "runtime-error",
            ErrorKind::Module => "unreadable-source",
        };
        let mut finding = Finding::error(Code::new(code), &self.message);
        finding.location = self.location.clone();
        finding
    }
}
