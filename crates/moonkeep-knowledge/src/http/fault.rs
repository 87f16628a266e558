//! What can go wrong with a server.

use moonkeep_http::NetworkError;
use moonkeep_http::client::Failure;
use serde_json::Value as Json;

use super::Credential;

/// How many characters of a server's explanation are shown.
const LONGEST_MESSAGE: usize = 200;

/// The cause of an [`Error::Server`](crate::Error::Server).
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ServerFault {
    /// The server answered 401 or 403, or said without a reason that signing in failed.
    #[error("the server refused the credentials; check the key, token or password")]
    Unauthorized,
    /// The server answered with another status than success.
    #[error("the server answered with status {status}{}; {}", quoted(message), remedy(*status))]
    #[non_exhaustive]
    Status {
        /// The HTTP status.
        status: u16,
        /// The start of the server's explanation, if it gave one.
        message: Option<String>,
    },
    /// The answer took too long.
    #[error("the server did not answer in time; check the network and the server")]
    TimedOut,
    /// The connection ended before the answer did.
    #[error("the answer was cut off; check the network and the server")]
    CutOff,
    /// The answer is not what the protocol describes, in this way.
    #[error("the answer {0}; check that the address leads to the right kind of server")]
    Unexpected(String),
    /// A credential cannot be put into a header.
    #[error("a key, token, name or password holds a control character; enter it again")]
    UnsendableCredential,
    /// The certificates or the proxy are at fault.
    #[error("{0}; {hint}", hint = .0.hint())]
    Network(NetworkError),
    /// The server cannot be reached, or does not speak HTTP.
    #[error("the connection failed: {0}; check the address, and that the server runs")]
    Connection(String),
    /// The server said that signing in failed, for this reason.
    #[error("signing in failed, and the server says {0:?}")]
    SignIn(String),
}

impl ServerFault {
    pub(super) fn of_status(status: u16, body: &[u8], credentials: &[Credential<'_>]) -> Self {
        // Such an explanation tends to quote a part of the key.
        if matches!(status, 401 | 403) {
            return Self::Unauthorized;
        }
        let body: Json = serde_json::from_slice(body).unwrap_or_default();
        let places = ["/error/message", "/error", "/message", "/detail"];
        let message = places.iter().find_map(|place| body.pointer(place)?.as_str());
        Self::Status { status, message: message.map(|it| shown(it, credentials)) }
    }

    pub(crate) fn sign_in(message: &str, credentials: &[Credential<'_>]) -> Self {
        Self::SignIn(shown(message, credentials))
    }

    /// Whether an embedding server has refused a text for its length. No status is kept for that.
    pub(crate) fn is_too_long(&self) -> bool {
        const SIGNS: [&str; 5] =
            ["too large", "too long", "context length", "context size", "maximum context"];
        let Self::Status { status, message } = self else { return false };
        let message = message.as_deref().unwrap_or_default().to_lowercase();
        *status == 413 || (*status != 429 && SIGNS.iter().any(|it| message.contains(it)))
    }

    pub(super) fn may_pass(&self) -> bool {
        matches!(
            self,
            Self::TimedOut
                | Self::CutOff
                | Self::Status { status: 408 | 429 | 500 | 502..=504, .. }
        ) && !self.is_too_long()
    }
}

pub(super) fn classify(failure: impl Into<Failure>) -> ServerFault {
    match failure.into() {
        Failure::Url => ServerFault::Connection("the address is not valid".to_owned()),
        Failure::Redirect => ServerFault::Unexpected(
            "redirects nowhere, in a circle, or from HTTPS to HTTP".to_owned(),
        ),
        Failure::TimedOut => ServerFault::TimedOut,
        Failure::CutOff => ServerFault::CutOff,
        Failure::Network(error) => ServerFault::Network(error),
        Failure::Connection(cause) => ServerFault::Connection(cause),
    }
}

/// The start of a server's explanation, without any credential that it quotes.
fn shown(message: &str, credentials: &[Credential<'_>]) -> String {
    let secrets = credentials.iter().map(|it| it.secret).filter(|it| !it.is_empty());
    let message = secrets.fold(message.to_owned(), |text, secret| text.replace(secret, "…"));
    message.chars().take(LONGEST_MESSAGE).collect()
}

fn quoted(message: &Option<String>) -> String {
    message.as_ref().map(|message| format!(" and {message:?}")).unwrap_or_default()
}

fn remedy(status: u16) -> &'static str {
    match status {
        300..400 => "write the address that it redirects to",
        429 => "try again later, or check the quota",
        400..500 => "check the address and the settings",
        _ => "see the server's log",
    }
}
