use std::fmt;

use moonkeep_value::{Code, Finding, KeyPath, Location};

use crate::limits::Size;
use crate::traceback::MOST_FRAMES;
use crate::{Frame, Limits};

/// What went wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The source is not Lua.
    Syntax,
    /// The script raised an error, and did not catch it.
    Runtime,
    /// A module is missing, unreadable or outside the folder.
    Module,
    /// A source file is not text in a supported encoding.
    Encoding,
    /// A host function failed or panicked, and the script did not catch it.
    Host,
    /// A value is not data, or not of the type that was asked for.
    Data,
    /// The run took too long.
    TimeLimit,
    /// The script needed too much memory.
    MemoryLimit,
    /// A source is too large.
    SourceLimit,
    /// The data that leaves the sandbox is too large or too deep.
    DataLimit,
    /// A [`CancelHandle`](crate::CancelHandle) ended the run.
    Cancelled,
    /// The script had to stop and did not, so its [`Worker`](crate::Worker) was abandoned.
    Abandoned,
    /// A [`Worker`](crate::Worker) could not take the job. That is no fault of this script.
    WorkerLimit,
    /// Callbacks and host functions call each other too deeply.
    DepthLimit,
    /// The sandbox of a [`Callback`](crate::Callback) is gone, or the value of an
    /// [`Object`](crate::Object).
    Expired,
    /// Another call is using the sandbox or the object.
    Busy,
    /// A host function needs a permission that the sandbox lacks.
    NotPermitted,
}

impl ErrorKind {
    /// The stable code that findings of this kind have.
    pub const fn code(self) -> Code {
        Code::new(match self {
            Self::Syntax => "syntax-error",
            Self::Runtime => "runtime-error",
            Self::Module => "unreadable-source",
            Self::Encoding => "wrong-encoding",
            Self::Host => "host-error",
            Self::Data => "wrong-data",
            Self::TimeLimit => "time-limit",
            Self::MemoryLimit => "memory-limit",
            Self::SourceLimit => "source-limit",
            Self::DataLimit => "data-limit",
            Self::Cancelled => "cancelled",
            Self::Abandoned => "not-stopped",
            Self::WorkerLimit => "worker-limit",
            Self::DepthLimit => "depth-limit",
            Self::Expired => "expired",
            Self::Busy => "busy",
            Self::NotPermitted => "not-permitted",
        })
    }

    fn usual_hint(self) -> &'static str {
        match self {
            Self::Syntax => "look for a missing comma, quote, bracket or `end`, here or just above",
            Self::Runtime => "correct the script, or catch the error with `pcall`",
            Self::Module => "check the file's name, and that it is in the plugin's folder",
            Self::Encoding => "save the file as UTF-8",
            Self::Host => "check the call's arguments, or catch the error with `pcall`",
            Self::Data => "pass booleans, numbers, text, lists and tables with named keys",
            Self::TimeLimit => "look for a loop that never ends, or raise the limit",
            Self::MemoryLimit => {
                "look for a table or string that keeps growing, or raise the limit"
            }
            Self::SourceLimit => "split it into modules, or raise the limit",
            Self::DataLimit => "pass less; a shared table or string counts each time it occurs",
            Self::Cancelled => "run it again in a new sandbox",
            Self::Abandoned => {
                "look for a `__call` that leads back to itself, or a table with very many keys"
            }
            Self::WorkerLimit => "remove the scripts that hang, and start the app again",
            Self::DepthLimit => "look for a callback that leads to another call of itself",
            Self::Expired => "use it only during the call that it was given to",
            Self::Busy => "try again when the other call has returned",
            Self::NotPermitted => "the plugin must ask for that permission, and be granted it",
        }
    }
}

/// A script could not be loaded or run to its end, or its data could not be read.
///
/// It displays as `file:line: message`; the remedy is its [hint](Self::hint).
#[derive(Debug, Clone, thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone, thiserror::Error)]
struct Details {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    location: Option<Location>,
    path: Option<KeyPath>,
    traceback: Vec<Frame>,
    /// The sandbox whose callback failed with this error.
    origin: Option<usize>,
}

impl fmt::Display for Details {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(formatter, "{location}: ")?;
        }
        formatter.write_str(&self.message)
    }
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without the location.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The remedy.
    pub fn hint(&self) -> &str {
        self.0.hint.as_deref().unwrap_or(self.kind().usual_hint())
    }

    /// The Lua file, by the name of its [`Source`](crate::Source), and the line.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// The script's functions that were running, innermost first and at most 32.
    ///
    /// It has no frames of the sandbox or the host, and no values. It is empty if no script was
    /// running, as for a syntax error in the first file. When memory runs out, only the innermost
    /// frame may be known.
    ///
    /// ```
    /// # use moonkeep_runtime::{Sandbox, Source};
    /// let script = "local function check() error('no') end\ncheck()";
    /// let error = Sandbox::builder().build()?.run(&Source::new("a.lua", script)).unwrap_err();
    /// let lines: Vec<String> = error.traceback().iter().map(ToString::to_string).collect();
    /// assert_eq!(lines, ["a.lua:1: in `check`", "a.lua:2: at the top level"]);
    /// # Ok::<(), moonkeep_runtime::Error>(())
    /// ```
    pub fn traceback(&self) -> &[Frame] {
        &self.0.traceback
    }

    /// For a fault in data, the keys that lead to it.
    pub fn path(&self) -> Option<&KeyPath> {
        self.0.path.as_ref()
    }

    /// The same, as a finding with the [code](ErrorKind::code) of its kind.
    pub fn to_finding(&self) -> Finding {
        let mut finding = Finding::error(self.kind().code(), self.message()).with_help(self.hint());
        finding.location = self.0.location.clone();
        finding.path = self.0.path.clone();
        finding
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            hint: None,
            location: None,
            path: None,
            traceback: Vec::new(),
            origin: None,
        }))
    }

    /// Ends work in a run that must stop. The run's real reason takes its place.
    pub(crate) fn stopped() -> Self {
        Self::new(ErrorKind::Cancelled, "the script was stopped")
    }

    pub(crate) fn out_of_memory(limits: &Limits) -> Self {
        let limit = Size(limits.memory());
        Self::new(ErrorKind::MemoryLimit, format!("the script passed its memory limit of {limit}"))
    }

    pub(crate) fn source_too_large(limits: &Limits) -> Self {
        let limit = Size(limits.source_size());
        Self::new(ErrorKind::SourceLimit, format!("the source is larger than the limit of {limit}"))
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    pub(crate) fn at(mut self, path: KeyPath) -> Self {
        self.0.path = Some(path);
        self
    }

    /// Gives the error a location, unless it has one.
    pub(crate) fn or_located(mut self, location: impl Into<Option<Location>>) -> Self {
        self.0.location = self.0.location.take().or(location.into());
        self
    }

    /// Gives the error a traceback, and the location of its first frame, unless it has them.
    pub(crate) fn or_traced(mut self, frames: Vec<Frame>) -> Self {
        if self.0.traceback.is_empty() {
            self.0.traceback = frames;
        }
        let innermost = self.0.traceback.first().map(|frame| frame.location().clone());
        self.or_located(innermost)
    }

    /// Gives the error the location and the traceback of another, unless it has them.
    pub(crate) fn or_placed_like(self, other: &Self) -> Self {
        self.or_located(other.0.location.clone()).or_traced(other.0.traceback.clone())
    }

    pub(crate) fn with_outer_frames(mut self, frames: Vec<Frame>) -> Self {
        self.0.traceback.extend(frames);
        self.0.traceback.truncate(MOST_FRAMES);
        self
    }

    pub(crate) fn with_origin(mut self, sandbox: usize) -> Self {
        self.0.origin = Some(sandbox);
        self
    }

    pub(crate) fn origin(&self) -> Option<usize> {
        self.0.origin
    }
}

/// What to tell a script that uses a part of Lua's standard library that no sandbox has.
pub(crate) fn absent_library_hint(name: &str) -> Option<String> {
    matches!(name, "os" | "io" | "debug" | "package" | "dofile" | "loadfile").then(|| {
        format!("scripts run in a sandbox that has no `{name}`; use the app's functions instead")
    })
}
