//! How the choice of proxy and roots can fail a connection.

use std::path::PathBuf;

// The causes that have a remedy of their own.
pub(crate) const AUTHORITY_AS_SERVER: &str =
    "the server's certificate is marked as an authority's, as a plain `openssl req -x509` does";
pub(crate) const VERSION_1: &str = "the server's certificate is of version 1, and so names no host";
pub(crate) const OTHER_NAME: &str = "the server's certificate does not name this host";
pub(crate) const EXPIRED: &str = "the server's certificate has expired, or is not yet valid";
pub(crate) const NOT_TLS: &str = "the server's answer is not TLS";
const PROXY_LOGIN: &str = "it demands a login, or refuses the one that was given";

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
            Self::Tls(cause) => match cause.as_str() {
                AUTHORITY_AS_SERVER => {
                    "make it again with `-addext basicConstraints=CA:FALSE` and \
                     `-addext subjectAltName=DNS:HOST`"
                }
                VERSION_1 | OTHER_NAME => {
                    "use a name that it has, or issue it with this host in its `subjectAltName`"
                }
                NOT_TLS => "check the scheme and the port; this one may serve plain `http://`",
                EXPIRED => "renew it, or set this machine's clock",
                _ => "for a private authority, add its root certificate and allow this host",
            },
            Self::Bundle(..) => "it must be a file of PEM certificates, or one certificate in DER",
            Self::Proxy(cause) if cause == PROXY_LOGIN => {
                "write the proxy as `http://user:password@host:port`; only Basic logins work"
            }
            Self::Proxy(_) => "check the proxy variables, or add this host to `no_proxy`",
        }
    }

    #[cfg(feature = "client")]
    pub(crate) fn proxy_login() -> Self {
        Self::Proxy(PROXY_LOGIN.to_owned())
    }
}
