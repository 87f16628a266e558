//! How the choice of proxy and roots can fail a connection.

use std::path::PathBuf;

/// A connection failed for its certificates or its proxy. Shows the cause.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NetworkError {
    /// The server's certificate was refused, or no secure connection came about.
    #[error("the secure connection failed: {0}")]
    Tls(String),
    /// The bundle of extra roots cannot be used, for this reason.
    #[error("cannot use the root certificates in {}: {}", .0.display(), .1)]
    Bundle(PathBuf, String),
    /// The proxy's address is not valid, or the proxy refused.
    #[error("the proxy cannot be used: {0}")]
    Proxy(String),
}

/// The kinds of [`NetworkError`]. Each is described at the variant of the same name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each would repeat the variant of `NetworkError`")]
pub enum NetworkErrorKind {
    Tls,
    Bundle,
    Proxy,
}

impl NetworkError {
    /// What kind of error this is.
    pub fn kind(&self) -> NetworkErrorKind {
        match self {
            Self::Tls(..) => NetworkErrorKind::Tls,
            Self::Bundle(..) => NetworkErrorKind::Bundle,
            Self::Proxy(..) => NetworkErrorKind::Proxy,
        }
    }

    /// The remedy.
    pub fn hint(&self) -> &'static str {
        match self {
            Self::Tls(_) => "for a private authority, add its root certificate and allow this host",
            Self::Bundle(..) => "it must be a file of PEM certificates",
            Self::Proxy(_) => "check the proxy variables, or add this host to `no_proxy`",
        }
    }
}
