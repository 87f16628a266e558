//! Why a download failed.

use moonkeep_http::NetworkError;
use moonkeep_http::client::Failure;
use moonkeep_value::{Code, Finding};

use crate::package::Size;

/// A download failed. Shows the address, the cause and the remedy.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}; {}", self.cause(), self.kind.help())]
pub struct DownloadError {
    pub(super) url: String,
    pub(super) kind: DownloadErrorKind,
}

/// The cause of a [`DownloadError`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DownloadErrorKind {
    /// The address cannot be put into a request.
    #[error("the address is not valid")]
    Url,
    /// The server answered with this status.
    #[error("the server answered with status {0}")]
    Status(u16),
    /// The server was silent, or the whole download took too long.
    #[error("the server did not answer in time")]
    TimedOut,
    /// The connection ended before the archive did.
    #[error("the answer was cut off")]
    CutOff,
    /// The archive is larger than this many bytes.
    #[error("the archive passes the limit of {}", Size(*.0))]
    TooLarge(u64),
    /// A redirect is not valid, drops TLS, or is one too many.
    #[error("a redirect leads nowhere, in a circle, or from HTTPS to HTTP")]
    Redirect,
    /// The certificates or the proxy are at fault.
    #[error(transparent)]
    Network(NetworkError),
    /// The server cannot be reached, or does not speak HTTP.
    #[error("the connection failed: {0}")]
    Connection(String),
    /// The server compressed its answer in this way, which was not asked for.
    #[error("the server answered with `Content-Encoding: {0}`")]
    Encoding(String),
}

impl DownloadErrorKind {
    fn help(&self) -> &'static str {
        match self {
            Self::Url | Self::Redirect => "check the server URL",
            Self::Status(404 | 410) => "upload the archive under this name, in lower case",
            Self::Status(401 | 403) => "the server must serve this file without a login",
            Self::Status(_) => "see the server's log",
            Self::TimedOut | Self::CutOff | Self::Connection(_) => {
                "check the network and the server"
            }
            Self::TooLarge(_) => "leave out what the plugin does not need",
            Self::Encoding(_) => "have it send the file as it is, or with gzip",
            Self::Network(error) => error.hint(),
        }
    }
}

impl DownloadError {
    /// The cause.
    pub fn kind(&self) -> &DownloadErrorKind {
        &self.kind
    }

    fn cause(&self) -> String {
        format!("cannot download {}: {}", self.url, self.kind)
    }
}

impl From<DownloadError> for Finding {
    fn from(error: DownloadError) -> Self {
        Finding::error(Code::new("download-failed"), error.cause()).with_help(error.kind.help())
    }
}

pub(super) fn classify(failure: impl Into<Failure>) -> DownloadErrorKind {
    match failure.into() {
        Failure::Url => DownloadErrorKind::Url,
        Failure::Redirect => DownloadErrorKind::Redirect,
        Failure::TimedOut => DownloadErrorKind::TimedOut,
        Failure::CutOff => DownloadErrorKind::CutOff,
        Failure::Network(error) => DownloadErrorKind::Network(error),
        Failure::Connection(cause) => DownloadErrorKind::Connection(cause),
    }
}
