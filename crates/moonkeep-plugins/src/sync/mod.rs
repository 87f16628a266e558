//! Downloads assigned configurations from a static web server.

mod error;
mod proxy;
mod redirect;
mod tls;

use std::io::Read;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use ureq::http::{HeaderValue, Response, StatusCode, Uri, header};
use ureq::{Agent, Body};

pub use self::error::{DownloadError, DownloadErrorKind};
use crate::{Assignment, Environment, ExtraRoots};

const MAX_REDIRECTS: usize = 10;
/// `ureq` panics on a deadline that the clock cannot represent.
const MAX_TIMEOUT: Duration = Duration::from_hours(24 * 365);

/// Fetches the archives of [`Assignment`]s. It writes nothing.
///
/// It trusts the system's root certificates, and honours `https_proxy`, `http_proxy`, `all_proxy`
/// and `no_proxy` in either case. Redirects are followed, though never from HTTPS to HTTP.
///
/// ```no_run
/// use moonkeep_plugins::{Client, DeploymentNames, Environment, Package, PackageLimits, Policy};
///
/// let environment = Environment::current();
/// let policy = Policy::read(&DeploymentNames::new("notes"), &environment);
/// let client = Client::new(environment).with_extra_roots(policy.extra_roots(Default::default()));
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
    environment: Environment,
    extra_roots: ExtraRoots,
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
    /// A client that takes its proxy from `environment`.
    pub fn new(environment: Environment) -> Self {
        Self {
            environment,
            extra_roots: ExtraRoots::default(),
            idle_timeout: Duration::from_secs(30),
            total_timeout: Duration::from_secs(600),
            max_bytes: 256 << 20,
        }
    }

    /// Trusts further root certificates, each time only for a host that they allow.
    #[must_use]
    pub fn with_extra_roots(self, extra_roots: ExtraRoots) -> Self {
        Self { extra_roots, ..self }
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
        let response = self.follow(url, etag.as_ref())?;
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

    /// Follows redirects here and not in `ureq`, because roots and proxy are chosen for each host.
    fn follow(
        &self,
        url: &str,
        etag: Option<&HeaderValue>,
    ) -> Result<Response<Body>, DownloadErrorKind> {
        let start = Instant::now();
        let mut uri: Uri = url.parse().map_err(|_| DownloadErrorKind::Url)?;
        for _ in 0..=MAX_REDIRECTS {
            let mut request =
                self.agent(&uri, self.total_timeout.saturating_sub(start.elapsed()))?.get(&uri);
            if let Some(etag) = etag {
                request = request.header(header::IF_NONE_MATCH, etag);
            }
            let response = request.call().map_err(error::classify)?;
            if !matches!(response.status().as_u16(), 301..=303 | 307 | 308) {
                return Ok(response);
            }
            let location = response.headers().get(header::LOCATION).and_then(|it| it.to_str().ok());
            uri = location
                .and_then(|it| redirect::target(&uri, it))
                .ok_or(DownloadErrorKind::Redirect)?;
        }
        Err(DownloadErrorKind::Redirect)
    }

    fn agent(&self, uri: &Uri, time_left: Duration) -> Result<Agent, DownloadErrorKind> {
        let proxy = proxy::choose(&self.environment, uri)?;
        let needs_tls = is_https(uri) || proxy.as_ref().is_some_and(|proxy| is_https(proxy.uri()));
        let idle = Some(self.idle_timeout);
        let mut config = Agent::config_builder()
            .user_agent(concat!("moonkeep/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(proxy)
            .timeout_global(Some(time_left))
            .timeout_resolve(idle)
            .timeout_connect(idle)
            .timeout_per_write(idle)
            .timeout_per_read(idle);
        if needs_tls {
            config = config.tls_config(tls::config(self.extra_roots.bundle_for(host(uri)))?);
        }
        Ok(config.build().into())
    }

    fn read(&self, body: Body) -> Result<Vec<u8>, DownloadErrorKind> {
        let too_large = DownloadErrorKind::TooLarge(self.max_bytes);
        if body.content_length().is_some_and(|length| length > self.max_bytes) {
            return Err(too_large);
        }
        let mut archive = Vec::new();
        let mut reader = body.into_reader().take(self.max_bytes.saturating_add(1));
        reader.read_to_end(&mut archive).map_err(|error| error::classify(error.into()))?;
        if archive.len() as u64 > self.max_bytes { Err(too_large) } else { Ok(archive) }
    }
}

fn is_https(uri: &Uri) -> bool {
    uri.scheme_str() == Some("https")
}

/// An IPv6 address comes without its brackets.
fn host(uri: &Uri) -> &str {
    uri.host().unwrap_or_default().trim_matches(['[', ']'])
}
