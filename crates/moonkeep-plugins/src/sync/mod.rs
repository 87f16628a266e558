//! Downloads assigned configurations from a static web server.

mod error;

use std::io::Read;
use std::time::{Duration, Instant};

use moonkeep_http::Network;
use moonkeep_http::client::Connector;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use ureq::Body;
use ureq::http::{HeaderValue, Response, StatusCode, header};

pub use self::error::{DownloadError, DownloadErrorKind};
use crate::Assignment;

/// `ureq` panics on a deadline that the clock cannot represent.
const MAX_TIMEOUT: Duration = Duration::from_hours(24 * 365);

/// Fetches the archives of [`Assignment`]s. It writes nothing.
///
/// Redirects are followed, though never from HTTPS to HTTP.
///
/// ```no_run
/// use moonkeep_plugins::{Client, DeploymentNames, Environment, Package, PackageLimits, Policy};
///
/// let environment = Environment::current();
/// let policy = Policy::read(&DeploymentNames::new("notes"), &environment);
/// let roots = policy.extra_roots(Default::default());
/// let client = Client::new(environment.network().with_extra_roots(roots));
/// for assignment in policy.assignments() {
///     let download = client.download(assignment, None)?;
///     if let Some(archive) = &download.archive {
///         let package = Package::from_zip(archive, PackageLimits::default())?;
///         // Stage it, load it, put it in place, and only then store `download.revision`.
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Client {
    network: Network,
    idle_timeout: Duration,
    total_timeout: Duration,
    max_bytes: u64,
}

/// Identifies a downloaded archive. Store it with the configuration that was installed from it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Revision {
    /// Where the archive came from. An ETag has a meaning only there.
    url: String,
    /// The server's name for it, if it sent one.
    #[serde(default)]
    etag: Option<String>,
    /// The SHA-256 of the archive, in hexadecimal.
    sha256: String,
}

/// What a server has for an assignment.
#[non_exhaustive]
pub struct Download {
    /// The archive, unless it is the installed one.
    pub archive: Option<Vec<u8>>,
    /// What to pass next time. It can change while the archive stays the same.
    pub revision: Revision,
}

/// Leaves out the archive, which may hold secrets.
impl std::fmt::Debug for Download {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Download").field("revision", &self.revision).finish_non_exhaustive()
    }
}

impl Client {
    /// A client with the proxies and roots of `network`.
    pub fn new(network: Network) -> Self {
        Self {
            network,
            idle_timeout: Duration::from_secs(30),
            total_timeout: Duration::from_secs(600),
            max_bytes: 256 << 20,
        }
    }

    /// How long a server may stay silent. The default is 30 seconds.
    #[must_use]
    pub fn with_idle_timeout(self, idle_timeout: Duration) -> Self {
        Self { idle_timeout: idle_timeout.min(MAX_TIMEOUT), ..self }
    }

    /// How long one download may take in all. The default is 10 minutes.
    #[must_use]
    pub fn with_total_timeout(self, total_timeout: Duration) -> Self {
        Self { total_timeout: total_timeout.min(MAX_TIMEOUT), ..self }
    }

    /// How large an archive may be. The default is 256 MiB.
    #[must_use]
    pub fn with_max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// Asks for an assignment's archive, unless it is still the `installed` one. Pass `None` if the
    /// configuration's folder is gone.
    ///
    /// With an ETag an unchanged archive is not transferred. Without one it is, and is then
    /// recognized by its hash.
    ///
    /// # Errors
    /// Anything but a complete `200` or an expected `304`.
    pub fn download(
        &self,
        assignment: &Assignment,
        installed: Option<&Revision>,
    ) -> Result<Download, DownloadError> {
        let url = assignment.url();
        self.fetch(url, installed).map_err(|kind| DownloadError { url: url.to_owned(), kind })
    }

    fn fetch(
        &self,
        url: &str,
        installed: Option<&Revision>,
    ) -> Result<Download, DownloadErrorKind> {
        let known = installed.filter(|revision| revision.url == url);
        let etag = known.and_then(|revision| HeaderValue::from_str(revision.etag.as_ref()?).ok());
        let response = self.get(url, etag.as_ref())?;
        match (response.status(), known) {
            (StatusCode::NOT_MODIFIED, Some(revision)) if etag.is_some() => {
                Ok(Download { archive: None, revision: revision.clone() })
            }
            (StatusCode::OK, _) => {
                let etag = response.headers().get(header::ETAG).and_then(|etag| etag.to_str().ok());
                let etag = etag.filter(|etag| !etag.is_empty()).map(str::to_owned);
                let archive = self.read(response.into_body())?;
                let sha256 = format!("{:x}", Sha256::digest(&archive));
                let is_new = installed.is_none_or(|revision| revision.sha256 != sha256);
                let revision = Revision { url: url.to_owned(), etag, sha256 };
                Ok(Download { archive: is_new.then_some(archive), revision })
            }
            (status, _) => Err(DownloadErrorKind::Status(status.as_u16())),
        }
    }

    fn get(
        &self,
        url: &str,
        etag: Option<&HeaderValue>,
    ) -> Result<Response<Body>, DownloadErrorKind> {
        let (start, idle) = (Instant::now(), Some(self.idle_timeout));
        let response = Connector::default().get(&self.network, url, |mut request| {
            if let Some(etag) = etag {
                request = request.header(header::IF_NONE_MATCH, etag);
            }
            request
                .config()
                .timeout_global(Some(self.total_timeout.saturating_sub(start.elapsed())))
                .timeout_resolve(idle)
                .timeout_connect(idle)
                .timeout_per_write(idle)
                .timeout_per_read(idle)
                .build()
        });
        response.map_err(error::classify)
    }

    fn read(&self, body: Body) -> Result<Vec<u8>, DownloadErrorKind> {
        let too_large = DownloadErrorKind::TooLarge(self.max_bytes);
        if body.content_length().is_some_and(|length| length > self.max_bytes) {
            return Err(too_large);
        }
        let mut archive = Vec::new();
        let mut reader = body.into_reader().take(self.max_bytes.saturating_add(1));
        reader.read_to_end(&mut archive).map_err(error::classify)?;
        if archive.len() as u64 > self.max_bytes { Err(too_large) } else { Ok(archive) }
    }
}
