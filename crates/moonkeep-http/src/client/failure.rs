//! The errors of a request, by what a user can do about them.

use std::error::Error;
use std::io::{self, ErrorKind};

use super::tls;
use crate::NetworkError;

/// Why a request got no whole answer.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The address cannot be put into a request.
    #[error("the address is not valid")]
    Url,
    /// A redirect is not valid, drops TLS, or is one too many.
    #[error("a redirect cannot be followed")]
    Redirect,
    /// A time-out passed.
    #[error("the server did not answer in time")]
    TimedOut,
    /// The connection ended before the answer did.
    #[error("the answer was cut off")]
    CutOff,
    /// The certificates or the proxy are at fault.
    #[error(transparent)]
    Network(#[from] NetworkError),
    /// The server cannot be reached, or does not speak HTTP.
    #[error("{0}")]
    Connection(String),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| Self::caused_by(&error))
    }
}

/// Its text may quote an address, and that may hold a key.
impl From<http::Error> for Failure {
    fn from(_: http::Error) -> Self {
        Self::Url
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        if error.is_builder() { Self::Url } else { Self::caused_by(&error.without_url()) }
    }
}

impl Failure {
    /// The failure of a request that went through a proxy. The client connects to nothing else, so
    /// a connection that does not come about is the proxy's doing.
    pub(super) fn behind_proxy(error: reqwest::Error) -> Self {
        let is_connecting = error.is_connect();
        let cause = match Self::from(error) {
            Self::Connection(cause) if is_connecting => cause,
            other => return other,
        };
        // The type of these errors is private.
        NetworkError::Proxy(match cause.strip_prefix("tunnel error: ") {
            Some("proxy authorization required") => return NetworkError::proxy_login().into(),
            Some("unsuccessful") => "it refuses to connect to this host and port".to_owned(),
            _ => cause,
        })
        .into()
    }

    fn caused_by(error: &(dyn Error + 'static)) -> Self {
        let mut text = String::new();
        for cause in std::iter::successors(Some(error), |it| cause_of(*it)) {
            if let Some(cause) = cause.downcast_ref::<rustls::Error>() {
                return tls::explain(cause).into();
            }
            match cause.downcast_ref().map(io::Error::kind) {
                Some(ErrorKind::TimedOut) => return Self::TimedOut,
                Some(
                    ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset | ErrorKind::BrokenPipe,
                ) => return Self::CutOff,
                _ => {}
            }
            if cause.downcast_ref().is_some_and(hyper::Error::is_incomplete_message) {
                return Self::CutOff;
            }
            text = cause.to_string();
        }
        Self::Connection(text)
    }
}

/// Like `source`, which skips the error that an `io::Error` wraps.
fn cause_of<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match error.downcast_ref::<io::Error>() {
        Some(error) => Some(error.get_ref()?),
        None => error.source(),
    }
}
