//! Why a search or a change failed.

use std::io;
use std::path::PathBuf;

use moonkeep_guard::Refusal;

use crate::{Omission, ServerFault};

/// A failure. Its message names the cause and the remedy, and holds no secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The query is blank.
    #[error("the query is blank; say what to look for")]
    BlankQuery,
    /// A document has no text.
    #[error("the document {name:?} is blank; give it some text")]
    #[non_exhaustive]
    BlankDocument {
        /// Its name.
        name: String,
    },
    /// A document's name cannot be shown on one line.
    #[error("a document's name must be one line of 1 to 1024 bytes; choose another")]
    InvalidName,
    /// A document is too large.
    #[error("the document {name:?} passes the limit of {limit} bytes; split it")]
    #[non_exhaustive]
    TooLarge {
        /// Its name.
        name: String,
        /// The most bytes of one document.
        limit: u64,
    },
    /// A plugin's documents would together be too large.
    #[error(
        "the plugin's documents would pass the limit of {limit} bytes; replace some by less text"
    )]
    #[non_exhaustive]
    PluginFull {
        /// The most bytes of one plugin's documents.
        limit: u64,
    },
    /// A file or folder cannot be read or written.
    #[error("cannot use {}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// Which one.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The database failed, for this reason.
    #[error("the knowledge base cannot be used: {0}")]
    Database(String),
    /// An embedder failed, for this reason.
    #[error("the embedder failed: {0}")]
    Embedder(String),
    /// A server failed.
    #[error("{address}: {fault}")]
    #[non_exhaustive]
    Server {
        /// What was asked for, without credentials or query.
        address: String,
        /// What went wrong.
        fault: ServerFault,
    },
    /// A source or an embedder is not set up so that it can work, for this reason.
    #[error("{0}")]
    Setup(String),
    /// The provider may not see a source's passages.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// A data source's server allows no provider at all.
    #[error("the server lets no provider see its data; ask its operator")]
    Closed,
    /// Every source failed or is withheld.
    #[error("no source could be searched: {}", list(.0))]
    NothingSearched(Vec<Omission>),
    /// A file gives no text.
    #[error("cannot read {name:?}: {cause}")]
    #[non_exhaustive]
    Unreadable {
        /// Its name.
        name: String,
        /// Why not, and what to do about it.
        cause: String,
    },
}

/// The kinds of [`Error`]. Each is described at the variant of the same name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each would repeat the variant of `Error`")]
pub enum ErrorKind {
    BlankQuery,
    BlankDocument,
    InvalidName,
    TooLarge,
    PluginFull,
    File,
    Database,
    Embedder,
    Server,
    Setup,
    Refused,
    Closed,
    NothingSearched,
    Unreadable,
}

impl Error {
    /// What kind of error this is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::BlankQuery => ErrorKind::BlankQuery,
            Self::BlankDocument { .. } => ErrorKind::BlankDocument,
            Self::InvalidName => ErrorKind::InvalidName,
            Self::TooLarge { .. } => ErrorKind::TooLarge,
            Self::PluginFull { .. } => ErrorKind::PluginFull,
            Self::File { .. } => ErrorKind::File,
            Self::Database(..) => ErrorKind::Database,
            Self::Embedder(..) => ErrorKind::Embedder,
            Self::Server { .. } => ErrorKind::Server,
            Self::Setup(..) => ErrorKind::Setup,
            Self::Refused(..) => ErrorKind::Refused,
            Self::Closed => ErrorKind::Closed,
            Self::NothingSearched(..) => ErrorKind::NothingSearched,
            Self::Unreadable { .. } => ErrorKind::Unreadable,
        }
    }

    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { path: path.into(), cause }
    }
}

fn list(omissions: &[Omission]) -> String {
    let lines: Vec<_> =
        omissions.iter().map(|it| format!("{} ({})", it.source, it.cause)).collect();
    lines.join(", ")
}
