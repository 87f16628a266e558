//! `ctx.http`: requests to granted hosts.

mod request;

use std::collections::BTreeMap;
use std::io::Read;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use moonkeep_runtime::ByteString;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use serde::Serialize;
use ureq::http::{self, header};
use ureq::tls::{Certificate, TlsConfig};
use ureq::{Agent, Proxy};

use self::request::{Options, Request};
use super::limits::size;
use super::{Error, Result, Running, TICK};

const MAX_REDIRECTS: usize = 10;

#[derive(Serialize)]
pub(super) struct Response {
    status: u16,
    ok: bool,
    url: String,
    headers: BTreeMap<String, String>,
    body: ByteString,
}

pub(super) fn get(call: &Running, url: String, options: Option<Options>) -> Result<Response> {
    request(call, "GET".to_owned(), url, options)
}

pub(super) fn post(call: &Running, url: String, options: Option<Options>) -> Result<Response> {
    request(call, "POST".to_owned(), url, options)
}

pub(super) fn escape(text: ByteString) -> Result<String> {
    Ok(request::escape(text.0))
}

/// Follows redirects itself, so that each host is checked before its name is even looked up.
pub(super) fn request(
    call: &Running,
    method: String,
    url: String,
    options: Option<Options>,
) -> Result<Response> {
    let (options, limits) = (options.unwrap_or_default(), &call.context.limits);
    let timeout = options.timeout_ms.map_or(limits.request_time, |it| it.0).min(limits.call_time);
    let start = Instant::now();
    let mut request = Request::new(&method, &url, options)?;
    for _ in 0..=MAX_REDIRECTS {
        call.require(request.permission()?)?;
        let response = exchange(call, request.clone(), start, timeout)?;
        match response.headers.get(header::LOCATION.as_str()) {
            Some(location) if is_redirect(response.status) => {
                request = request.redirected(response.status, location)?;
            }
            _ => return Ok(response),
        }
    }
    Err(Error::new(format!("the server redirects more than {MAX_REDIRECTS} times")))
}

fn is_redirect(status: u16) -> bool {
    matches!(status, 301..=303 | 307 | 308)
}

/// What the thread that talks to the server reports.
enum Part {
    Head(http::response::Parts),
    Body(Vec<u8>),
    End(Result<(), ureq::Error>),
}

/// One request and its response. A socket cannot be interrupted, so a thread of its own waits on
/// it. Once nobody listens, that thread ends with its next read or at the time-out.
fn exchange(call: &Running, request: Request, start: Instant, time: Duration) -> Result<Response> {
    let limit = call.context.limits.response_bytes;
    let (url, host) = (request.uri.to_string(), request.uri.host().unwrap_or_default().to_owned());
    let agent = agent(call, &request, time.saturating_sub(start.elapsed()));
    let (sender, parts) = mpsc::sync_channel(4);
    std::thread::Builder::new()
        .spawn(move || drop(sender.send(Part::End(transfer(&agent, request, &sender)))))
        .map_err(|cause| Error::cannot("reach", &host, cause))?;

    let (headers, body) = Default::default();
    let mut response = Response { status: 0, ok: false, url, headers, body };
    loop {
        call.go_on()?;
        match parts.recv_timeout(TICK) {
            Ok(Part::Head(head)) => {
                (response.status, response.ok) = (head.status.as_u16(), head.status.is_success());
                for name in head.headers.keys() {
                    let values = head.headers.get_all(name).iter();
                    let values: Vec<_> =
                        values.map(|it| String::from_utf8_lossy(it.as_bytes())).collect();
                    response.headers.insert(name.to_string(), values.join(", "));
                }
                if is_redirect(response.status) && head.headers.contains_key(header::LOCATION) {
                    return Ok(response);
                }
            }
            Ok(Part::Body(bytes)) if (response.body.0.len() + bytes.len()) as u64 > limit => {
                return Err(Error::limit("a response", size(limit), "ask the server for less"));
            }
            Ok(Part::Body(bytes)) => response.body.0.extend(bytes),
            Ok(Part::End(Ok(()))) => return Ok(response),
            Ok(Part::End(Err(ureq::Error::Timeout(_)))) => {
                let cause = format!("no whole answer came within {time:?}; raise `timeoutMs`");
                return Err(Error::cannot("reach", host, cause));
            }
            // Their texts may quote the address.
            Ok(Part::End(Err(ureq::Error::BadUri(_) | ureq::Error::Http(_))))
            | Err(RecvTimeoutError::Disconnected) => {
                return Err(Error::cannot("reach", host, "the request or its answer is not valid"));
            }
            Ok(Part::End(Err(cause))) => return Err(Error::cannot("reach", host, cause)),
            Err(RecvTimeoutError::Timeout) => {}
        }
    }
}

fn transfer(agent: &Agent, request: Request, parts: &SyncSender<Part>) -> Result<(), ureq::Error> {
    let mut builder = http::Request::builder().method(request.method).uri(request.uri);
    if let Some(headers) = builder.headers_mut() {
        *headers = request.headers;
    }
    let (head, body) = match request.body {
        Some(body) => agent.run(builder.body(body)?)?.into_parts(),
        None => agent.run(builder.body(())?)?.into_parts(),
    };
    let (mut body, mut buffer) = (body.into_reader(), vec![0; 64 << 10]);
    let mut part = Part::Head(head);
    while parts.send(part).is_ok() {
        match body.read(&mut buffer)? {
            0 => break,
            length => part = Part::Body(buffer[..length].to_vec()),
        }
    }
    Ok(())
}

fn agent(call: &Running, request: &Request, time_left: Duration) -> Agent {
    let host = request.uri.host().unwrap_or_default().trim_matches(['[', ']']);
    // To a proxy, a loopback address means the proxy's own machine, which nobody granted.
    let is_loopback = host.trim_end_matches('.').eq_ignore_ascii_case("localhost")
        || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
    let proxy = Proxy::try_from_env().filter(|_| !is_loopback);
    let needs_tls = request.is_https() || proxy.is_some();
    let mut config = Agent::config_builder().proxy(proxy).timeout_global(Some(time_left));
    if needs_tls {
        let system = || tls(&rustls_native_certs::load_native_certs().certs);
        config = config.tls_config(call.tls.get_or_init(system).clone());
    }
    let name = concat!("moonkeep/", env!("CARGO_PKG_VERSION"));
    config.user_agent(name).max_redirects(0).http_status_as_error(false).build().into()
}

/// Trusts `roots`, with the provider that the app installed for its process or else ring.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but is far lighter to build")]
pub(super) fn tls(roots: &[CertificateDer<'_>]) -> TlsConfig {
    let ring = || Arc::new(rustls::crypto::ring::default_provider());
    let provider = CryptoProvider::get_default().map_or_else(ring, Arc::clone);
    let roots = roots.iter().map(|root| Certificate::from_der(root).to_owned());
    TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider)
        .root_certs(roots.into())
        .build()
}
