//! Blocking requests that follow a [`Network`].

mod body;
mod executor;
mod failure;
mod proxy;
pub mod redirect;
mod tls;

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use http::{HeaderMap, Request, Response, StatusCode, Uri, header};
use rustls::pki_types::CertificateDer;
use url::Url;

pub use self::body::Body;
pub use self::failure::Failure;
use crate::{Network, NetworkError};

/// How long a request and its answer may take.
#[derive(Debug, Clone, Copy)]
pub struct Deadline {
    start: Instant,
    total: Duration,
    silence: Duration,
}

impl Deadline {
    /// Everything must be done within `total` from now.
    pub fn after(total: Duration) -> Self {
        Self { start: Instant::now(), total, silence: Duration::MAX }
    }

    /// Also limits the wait for the head of an answer, and for each further part of it.
    #[must_use]
    pub fn with_silence(self, silence: Duration) -> Self {
        Self { silence, ..self }
    }

    /// How long the next step may take.
    fn patience(&self) -> Duration {
        self.total.saturating_sub(self.start.elapsed()).min(self.silence)
    }
}

/// Makes agents, and keeps the last one, because reading the system's roots takes a while.
#[derive(Default)]
pub struct Connector {
    keeps_connections: bool,
    last: Mutex<Option<(Route, Agent)>>,
}

/// Sends requests to one address. It follows no redirect, and no status is an error to it.
#[derive(Clone)]
pub struct Agent {
    client: reqwest::Client,
    has_proxy: bool,
}

/// All in which the agents for two addresses can differ.
#[derive(PartialEq)]
struct Route {
    proxy: Option<Url>,
    /// `None` without TLS.
    extra_roots: Option<Vec<CertificateDer<'static>>>,
}

impl Connector {
    /// A connector that leaves a connection open for the next request. The default one does not.
    pub fn keeping_connections() -> Self {
        Self { keeps_connections: true, ..Self::default() }
    }

    /// An agent for `uri` only. The bundle is read each time, so a running app sees a new one.
    pub fn agent(&self, network: &Network, uri: &Uri) -> Result<Agent, Failure> {
        let proxy = proxy::choose(network, uri)?;
        let needs_tls = is_https(uri) || proxy.as_ref().is_some_and(|it| it.scheme() == "https");
        let bundle = network.extra_roots.bundle_for(host(uri)).filter(|_| is_https(uri));
        let extra_roots = bundle.map(tls::read_bundle).transpose()?.unwrap_or_default();
        let route = Route { proxy, extra_roots: needs_tls.then_some(extra_roots) };

        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, agent)) = last.as_ref().filter(|(known, _)| *known == route) {
            return Ok(agent.clone());
        }
        let agent = self.new_agent(&route)?;
        *last = Some((route, agent.clone()));
        Ok(agent)
    }

    /// Gets `url` wherever redirects lead, except from HTTPS to HTTP. Each host gets the `headers`,
    /// so they must hold no credentials.
    pub fn get(
        &self,
        network: &Network,
        url: &str,
        headers: &HeaderMap,
        deadline: Deadline,
    ) -> Result<Response<Body>, Failure> {
        let mut uri: Uri = url.parse().map_err(|_| Failure::Url)?;
        for _ in 0..=redirect::MOST {
            let mut request = Request::get(&uri).body(None)?;
            request.headers_mut().clone_from(headers);
            let response = self.agent(network, &uri)?.send(request, deadline)?;
            if !redirect::is_redirect(response.status().as_u16()) {
                return Ok(response);
            }
            let location = response.headers().get(header::LOCATION).and_then(|it| it.to_str().ok());
            uri = location.and_then(|it| redirect::target(&uri, it)).ok_or(Failure::Redirect)?;
        }
        Err(Failure::Redirect)
    }

    fn new_agent(&self, route: &Route) -> Result<Agent, Failure> {
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("moonkeep/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .tls_backend_preconfigured(tls::config(route.extra_roots.as_deref())?)
            .no_proxy();
        // Otherwise these would depend on the features that the app turns on for its own requests.
        builder = builder.no_gzip().no_brotli().no_deflate().no_zstd();
        if !self.keeps_connections {
            builder = builder.pool_max_idle_per_host(0);
        }
        if let Some(proxy) = &route.proxy {
            builder = builder.proxy(reqwest::Proxy::all(proxy.clone())?);
        }
        Ok(Agent { client: builder.build()?, has_proxy: route.proxy.is_some() })
    }
}

impl Agent {
    /// Sends `request`, and waits for the head of the answer.
    pub fn send(
        &self,
        request: Request<Option<Vec<u8>>>,
        deadline: Deadline,
    ) -> Result<Response<Body>, Failure> {
        let (head, body) = request.into_parts();
        let mut request = self.client.request(head.method, head.uri.to_string());
        request = request.headers(head.headers);
        if let Some(body) = body {
            // Without it, an empty body would have no stated length, which many servers refuse.
            request = request.header(header::CONTENT_LENGTH, body.len()).body(body);
        }
        match executor::wait(deadline.patience(), async { request.send().await })? {
            Err(error) if self.has_proxy => Err(Failure::behind_proxy(error)),
            Err(error) => Err(error.into()),
            Ok(it)
                if self.has_proxy && it.status() == StatusCode::PROXY_AUTHENTICATION_REQUIRED =>
            {
                Err(NetworkError::proxy_login().into())
            }
            Ok(answer) => body::open(answer, deadline),
        }
    }
}

fn is_https(uri: &Uri) -> bool {
    uri.scheme_str() == Some("https")
}

/// An IPv6 address comes without its brackets.
fn host(uri: &Uri) -> &str {
    uri.host().unwrap_or_default().trim_matches(['[', ']'])
}
