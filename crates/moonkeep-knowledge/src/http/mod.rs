//! Requests with time-outs and bounded retries.

mod fault;

use std::io::Read;
use std::net::IpAddr;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use rustls::crypto::{CryptoProvider, ring};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use ureq::http::{HeaderValue, Method, Request, Response, Uri, header};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Body};

pub use self::fault::ServerFault;
use crate::Error;

const LARGEST_ANSWER: u64 = 128 << 20;
/// A server that asks for a longer pause is not tried again.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// How long to wait for a server, and how often to ask again.
///
/// A request is repeated after status 408, 429, 500, 502, 503 or 504, a time-out, or an answer that
/// was cut off.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Patience {
    timeout: Duration,
    retries: u32,
    pause: Duration,
}

impl Default for Patience {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(60), retries: 2, pause: Duration::from_millis(500) }
    }
}

impl Patience {
    /// How long one attempt may take. The default is 60 seconds.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        // `ureq` panics on a deadline that the clock cannot represent.
        Self { timeout: timeout.min(Duration::from_hours(24)), ..self }
    }

    /// How many attempts may follow the first. The default is 2.
    #[must_use]
    pub fn with_retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// The pause before the first retry, which then doubles. The default is half a second. A
    /// server's `Retry-After` of up to 30 seconds takes its place.
    #[must_use]
    pub fn with_pause(self, pause: Duration) -> Self {
        Self { pause, ..self }
    }
}

/// One server. It follows no redirect, which would take credentials elsewhere.
pub(crate) struct Server {
    /// Without a closing slash.
    pub(crate) address: String,
    pub(crate) patience: Patience,
    agent: Agent,
}

/// A header whose value no error may show.
pub(crate) struct Credential<'a> {
    pub(crate) header: &'static str,
    /// Such as `Bearer `.
    pub(crate) prefix: &'static str,
    pub(crate) secret: &'a str,
}

impl<'a> Credential<'a> {
    pub(crate) fn new(header: &'static str, secret: &'a str) -> Self {
        Self { header, prefix: "", secret }
    }

    pub(crate) fn bearer(token: &'a str) -> Self {
        Self { header: "authorization", prefix: "Bearer ", secret: token.trim() }
    }
}

impl Server {
    pub(crate) fn new(address: &str) -> Result<Self, Error> {
        let address = address.trim().trim_end_matches('/');
        let uri = address.parse::<Uri>().ok().filter(|uri| {
            matches!(uri.scheme_str(), Some("http" | "https")) && !address.contains(['@', '?', '#'])
        });
        // The address is not quoted, since it may hold a password.
        let uri = uri.ok_or_else(|| {
            let form = "http://host:port or https://host/path, without a password or a query";
            Error::Setup(format!("the server's address is not valid; write it as {form}"))
        })?;
        let mut config = Agent::config_builder()
            .user_agent(concat!("moonkeep/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(0);
        if is_loopback(&uri) {
            config = config.proxy(None);
        }
        // Reading the system's roots takes a while, and a plain local server needs none.
        if uri.scheme_str() == Some("https") || !is_loopback(&uri) {
            config = config.tls_config(tls());
        }
        let agent = config.build().into();
        Ok(Self { address: address.to_owned(), patience: Patience::default(), agent })
    }

    /// Asks for `path` and reads the answer as JSON.
    pub(crate) fn ask<T: DeserializeOwned>(
        &self,
        method: &Method,
        path: &str,
        credentials: &[Credential<'_>],
        body: Option<&Json>,
    ) -> Result<T, Error> {
        let Patience { mut retries, mut pause, .. } = self.patience;
        loop {
            let mut asked_pause = None;
            let answer = self.send(method, path, credentials, body).and_then(|response| {
                let header = response.headers().get(header::RETRY_AFTER);
                asked_pause = header.and_then(|it| it.to_str().ok()?.parse().ok());
                read(response, credentials)
            });
            let wait = asked_pause.map_or(pause.min(LONGEST_PAUSE), Duration::from_secs);
            match answer {
                Err(fault) if fault.may_pass() && retries > 0 && wait <= LONGEST_PAUSE => {
                    thread::sleep(wait);
                    (retries, pause) = (retries - 1, pause.saturating_mul(2));
                }
                answer => return answer.map_err(|fault| self.error(path, fault)),
            }
        }
    }

    pub(crate) fn error(&self, path: &str, fault: ServerFault) -> Error {
        let path = path.split('?').next().unwrap_or(path);
        Error::Server { address: format!("{}{path}", self.address), fault }
    }

    fn send(
        &self,
        method: &Method,
        path: &str,
        credentials: &[Credential<'_>],
        body: Option<&Json>,
    ) -> Result<Response<Body>, ServerFault> {
        let mut request = Request::builder().method(method).uri(format!("{}{path}", self.address));
        for Credential { header, prefix, secret } in credentials {
            let value = HeaderValue::from_bytes(format!("{prefix}{secret}").as_bytes());
            let mut value = value.map_err(|_| ServerFault::UnsendableCredential)?;
            value.set_sensitive(true);
            request = request.header(*header, value);
        }
        if method == Method::GET {
            return self.run(request.body(()));
        }
        let body = body.map(Json::to_string).unwrap_or_default();
        self.run(request.header(header::CONTENT_TYPE, "application/json").body(body))
    }

    fn run(
        &self,
        request: ureq::http::Result<Request<impl ureq::AsSendBody>>,
    ) -> Result<Response<Body>, ServerFault> {
        let request =
            self.agent.configure_request(request.map_err(|it| fault::classify(it.into()))?);
        let request = request.timeout_global(Some(self.patience.timeout)).build();
        self.agent.run(request).map_err(fault::classify)
    }

    /// Saves a public file, wherever redirects lead, and tells `progress` of bytes.
    #[cfg(feature = "local-embeddings")]
    pub(crate) fn download(
        &self,
        path: &str,
        file: &mut impl std::io::Write,
        progress: crate::Progress<'_>,
    ) -> Result<(), Error> {
        let mut transfer = || {
            let idle = Some(self.patience.timeout);
            let request = self.agent.get(format!("{}{path}", self.address)).config();
            let request = request.max_redirects(10).timeout_connect(idle).timeout_per_read(idle);
            let body = request.http_status_as_error(true).build().call()?.into_body();
            let (mut done, total) = (0, body.content_length());
            let mut reader = body.into_reader();
            while let copied @ 1.. = std::io::copy(&mut reader.by_ref().take(1 << 20), file)? {
                done += copied;
                progress(done, total.unwrap_or(done));
            }
            Ok(())
        };
        transfer().map_err(|error| self.error(path, fault::classify(error)))
    }
}

fn read<T: DeserializeOwned>(
    response: Response<Body>,
    credentials: &[Credential<'_>],
) -> Result<T, ServerFault> {
    let (status, mut bytes) = (response.status(), Vec::new());
    let read = response.into_body().into_reader().take(LARGEST_ANSWER + 1).read_to_end(&mut bytes);
    if !status.is_success() {
        return Err(ServerFault::of_status(status.as_u16(), &bytes, credentials));
    }
    if read.map_err(|error| fault::classify(error.into()))? as u64 > LARGEST_ANSWER {
        return Err(ServerFault::Unexpected("is larger than 128 MiB".to_owned()));
    }
    // The parser's own message quotes values, and one may be a token.
    serde_json::from_slice(&bytes).map_err(|error| match error.classify() {
        serde_json::error::Category::Eof => ServerFault::CutOff,
        serde_json::error::Category::Data => ServerFault::Unexpected("has other fields".to_owned()),
        _ => ServerFault::Unexpected("is not JSON".to_owned()),
    })
}

/// To a proxy, a loopback address means the proxy's own machine.
fn is_loopback(uri: &Uri) -> bool {
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host.trim_end_matches('.').eq_ignore_ascii_case("localhost")
        || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// The system's roots, with the provider that the app installed for its process, or else ring.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but is far lighter to build")]
fn tls() -> TlsConfig {
    let provider = CryptoProvider::get_default().cloned();
    let roots = rustls_native_certs::load_native_certs().certs;
    let roots = roots.iter().map(|root| Certificate::from_der(root).to_owned());
    TlsConfig::builder()
        .root_certs(RootCerts::Specific(Arc::new(roots.collect())))
        .unversioned_rustls_crypto_provider(
            provider.unwrap_or_else(|| ring::default_provider().into()),
        )
        .build()
}
