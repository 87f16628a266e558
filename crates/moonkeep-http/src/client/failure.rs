//! The errors of `ureq`, by what a user can do about them.

use std::io::ErrorKind;

use crate::NetworkError;

/// Why a request got no whole answer.
#[derive(Debug)]
pub enum Failure {
    /// The address cannot be put into a request.
    Url,
    /// A redirect is not valid, drops TLS, or is one too many.
    Redirect,
    /// A time-out passed.
    TimedOut,
    /// The connection ended before the answer did.
    CutOff,
    /// The certificates or the proxy are at fault.
    Network(NetworkError),
    /// The server cannot be reached, or does not speak HTTP.
    Connection(String),
}

impl From<NetworkError> for Failure {
    fn from(error: NetworkError) -> Self {
        Self::Network(error)
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        ureq::Error::from(error).into()
    }
}

impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Self {
        use ureq::Error;
        match error {
            Error::Timeout(_) => Self::TimedOut,
            // Their texts may quote an address, and that may hold a key.
            Error::BadUri(_) | Error::Http(_) => Self::Url,
            Error::ConnectProxyFailed(cause) => NetworkError::Proxy(cause).into(),
            Error::Rustls(cause) => NetworkError::Tls(cause.to_string()).into(),
            Error::Io(cause) => match cause.kind() {
                ErrorKind::TimedOut => Self::TimedOut,
                ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset | ErrorKind::BrokenPipe => {
                    Self::CutOff
                }
                _ if cause.get_ref().is_some_and(|inner| inner.is::<rustls::Error>()) => {
                    NetworkError::Tls(cause.to_string()).into()
                }
                _ => Self::Connection(cause.to_string()),
            },
            other => Self::Connection(other.to_string()),
        }
    }
}
