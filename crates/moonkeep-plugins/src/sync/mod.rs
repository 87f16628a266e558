//! Downloads assigned configurations from a static web server.

mod error;

use std::io::Read;
use std::time::Duration;

use http::{HeaderMap, HeaderValue, Response, StatusCode, header};
use moonkeep_http::Network;
use moonkeep_http::client::{Body, Connector, Deadline};
use sha2::{Digest, Sha256};

pub use self::error::{DownloadError, DownloadErrorKind};
use crate::{Assignment, Revision, disk, signature};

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
        Self { idle_timeout, ..self }
    }

    /// How long one download may take in all. The default is 10 minutes.
    #[must_use]
    pub fn with_total_timeout(self, total_timeout: Duration) -> Self {
        Self { total_timeout, ..self }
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

    /// Asks for the signature that lies beside an assignment's archive. `None` if the server has
    /// none.
    ///
    /// # Errors
    /// The download failed.
    #[doc(hidden)]
    pub fn download_signature(
        &self,
        assignment: &Assignment,
    ) -> Result<Option<Vec<u8>>, DownloadError> {
        let url = format!("{}{}", assignment.url(), disk::SIGNATURE_SUFFIX);
        let signature = self.get(&url, None).and_then(|response| match response.status() {
            StatusCode::OK => read(response, signature::MAX_FILE_BYTES).map(Some),
            StatusCode::NOT_FOUND | StatusCode::GONE => Ok(None),
            status => Err(DownloadErrorKind::Status(status.as_u16())),
        });
        signature.map_err(|kind| DownloadError { url, kind })
    }

    fn fetch(
        &self,
        url: &str,
        installed: Option<&Revision>,
    ) -> Result<Download, DownloadErrorKind> {
        let known = installed.filter(|revision| revision.url == url);
        let etag = known.and_then(|revision| HeaderValue::from_str(revision.etag.as_ref()?).ok());
        let response = self.get(url, etag.clone())?;
        match (response.status(), known) {
            (StatusCode::NOT_MODIFIED, Some(revision)) if etag.is_some() => {
                Ok(Download { archive: None, revision: revision.clone() })
            }
            (StatusCode::OK, _) => {
                let etag = response.headers().get(header::ETAG).and_then(|etag| etag.to_str().ok());
                let etag = etag.filter(|etag| !etag.is_empty()).map(str::to_owned);
                let archive = read(response, self.max_bytes)?;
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
        etag: Option<HeaderValue>,
    ) -> Result<Response<Body>, DownloadErrorKind> {
        // A proxy that keeps copies would otherwise hand out an old version for days.
        let mut headers =
            HeaderMap::from_iter([(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"))]);
        headers.extend(etag.map(|etag| (header::IF_NONE_MATCH, etag)));
        let deadline = Deadline::after(self.total_timeout).with_silence(self.idle_timeout);
        Connector::default().get(&self.network, url, &headers, deadline).map_err(error::classify)
    }
}

fn read(response: Response<Body>, max_bytes: u64) -> Result<Vec<u8>, DownloadErrorKind> {
    let (head, body) = response.into_parts();
    if body.length().is_some_and(|length| length > max_bytes) {
        return Err(DownloadErrorKind::TooLarge(max_bytes));
    }
    let mut bytes = Vec::new();
    body.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes).map_err(error::classify)?;
    let encoding = head.headers.get(header::CONTENT_ENCODING).and_then(|it| it.to_str().ok());
    match encoding {
        _ if bytes.len() as u64 > max_bytes => Err(DownloadErrorKind::TooLarge(max_bytes)),
        Some(name @ ("br" | "deflate" | "zstd")) if !bytes.starts_with(b"PK") => {
            Err(DownloadErrorKind::Encoding(name.to_owned()))
        }
        _ => Ok(bytes),
    }
}
