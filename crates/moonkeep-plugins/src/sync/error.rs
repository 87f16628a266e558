//! Why a download failed.

use std::io;
use std::path::PathBuf;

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
    /// The server's certificate was refused, or no secure connection came about.
    #[error("the secure connection failed: {0}")]
    Tls(String),
    /// The bundle of extra roots cannot be used, for this reason.
    #[error("cannot use the root certificates in {}: {}", .0.display(), .1)]
    Bundle(PathBuf, String),
    /// The proxy's address is not valid, or the proxy refused.
    #[error("the proxy cannot be used: {0}")]
    Proxy(String),
    /// The server cannot be reached, or does not speak HTTP.
    #[error("the connection failed: {0}")]
    Connection(String),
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
            Self::Tls(_) => "for a private authority, add its root certificate and allow this host",
            Self::Bundle(..) => "it must be a file of PEM certificates",
            Self::Proxy(_) => "check the proxy variables, or add this host to `no_proxy`",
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

pub(super) fn classify(error: ureq::Error) -> DownloadErrorKind {
    use ureq::Error;
    match error {
        Error::Timeout(_) => DownloadErrorKind::TimedOut,
        // Their texts may quote the signed address of a redirect.
        Error::BadUri(_) | Error::Http(_) => DownloadErrorKind::Url,
        Error::ConnectProxyFailed(cause) => DownloadErrorKind::Proxy(cause),
        Error::Rustls(cause) => DownloadErrorKind::Tls(cause.to_string()),
        Error::Io(cause) => match cause.kind() {
            io::ErrorKind::TimedOut => DownloadErrorKind::TimedOut,
            io::ErrorKind::UnexpectedEof => DownloadErrorKind::CutOff,
            _ if cause.get_ref().is_some_and(|inner| inner.is::<rustls::Error>()) => {
                DownloadErrorKind::Tls(cause.to_string())
            }
            _ => DownloadErrorKind::Connection(cause.to_string()),
        },
        other => DownloadErrorKind::Connection(other.to_string()),
    }
}
