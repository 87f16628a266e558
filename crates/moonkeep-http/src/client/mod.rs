//! The `ureq` agents that follow a [`Network`].

mod failure;
mod proxy;
pub mod redirect;
mod tls;

use std::sync::{Mutex, PoisonError};

use rustls::pki_types::CertificateDer;
use ureq::http::{Response, Uri, header};
use ureq::typestate::WithoutBody;
use ureq::{Agent, Body, Proxy, RequestBuilder};

pub use self::failure::Failure;
use crate::{Network, NetworkError};

/// Makes agents, and keeps the last one, because reading the system's roots takes a while.
#[derive(Default)]
pub struct Connector {
    last: Mutex<Option<(Route, Agent)>>,
}

/// All in which the agents for two addresses can differ.
#[derive(PartialEq)]
struct Route {
    proxy: Option<Proxy>,
    /// `None` without TLS.
    extra_roots: Option<Vec<CertificateDer<'static>>>,
}

impl Connector {
    /// An agent for `uri` only, which therefore follows no redirect. No status is an error to it.
    ///
    /// The bundle is read each time, so a running app sees a new one.
    pub fn agent(&self, network: &Network, uri: &Uri) -> Result<Agent, NetworkError> {
        let proxy = proxy::choose(network, uri)?;
        let needs_tls = is_https(uri) || proxy.as_ref().is_some_and(|proxy| is_https(proxy.uri()));
        let bundle = network.extra_roots.bundle_for(host(uri)).filter(|_| is_https(uri));
        let extra_roots = bundle.map(tls::read_bundle).transpose()?.unwrap_or_default();
        let route = Route { proxy, extra_roots: needs_tls.then_some(extra_roots) };

        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|(known, _)| *known != route);
        let (_, agent) = last.get_or_insert_with(|| {
            let agent = route.agent();
            (route, agent)
        });
        Ok(agent.clone())
    }

    /// Like [`agent`](Self::agent), without the connections that earlier requests left open.
    pub fn fresh_agent(&self, network: &Network, uri: &Uri) -> Result<Agent, NetworkError> {
        Ok(self.agent(network, uri)?.config().new_agent())
    }

    /// Gets `url` wherever redirects lead, except from HTTPS to HTTP. `prepare` sees the request to
    /// each host, so it must add no credentials.
    pub fn get(
        &self,
        network: &Network,
        url: &str,
        prepare: impl Fn(RequestBuilder<WithoutBody>) -> RequestBuilder<WithoutBody>,
    ) -> Result<Response<Body>, Failure> {
        let mut uri: Uri = url.parse().map_err(|_| Failure::Url)?;
        for _ in 0..=redirect::MOST {
            let response = prepare(self.fresh_agent(network, &uri)?.get(&uri)).call()?;
            if !redirect::is_redirect(response.status().as_u16()) {
                return Ok(response);
            }
            let location = response.headers().get(header::LOCATION).and_then(|it| it.to_str().ok());
            uri = location.and_then(|it| redirect::target(&uri, it)).ok_or(Failure::Redirect)?;
        }
        Err(Failure::Redirect)
    }
}

impl Route {
    fn agent(&self) -> Agent {
        let config = Agent::config_builder()
            .user_agent(concat!("moonkeep/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(self.proxy.clone());
        match &self.extra_roots {
            Some(extra_roots) => config.tls_config(tls::config(extra_roots)).build().into(),
            None => config.build().into(),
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
