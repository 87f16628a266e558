//! `ctx.http`: requests to granted hosts.

pub(super) mod request;

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::Duration;

use http::header;
use moonkeep_http::client::redirect::{self, is_redirect};
use moonkeep_http::client::{Agent, Deadline, Failure};
use moonkeep_runtime::ByteString;
use serde::Serialize;

use self::request::{Options, Request};
use super::limits::size;
use super::{Error, Result, Running, TICK};
use crate::testing::{CannedResponse, Fakes, SentRequest};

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
    let deadline = Deadline::after(timeout);
    let mut request = Request::new(&method, &url, options)?;
    for _ in 0..=redirect::MOST {
        call.require(request.permission()?)?;
        let response = match &call.context.fakes {
            Some(fakes) => canned(fakes, &request)?,
            None => exchange(call, request.clone(), deadline, timeout)?,
        };
        match response.headers.get(header::LOCATION.as_str()) {
            Some(location) if is_redirect(response.status) => {
                request = request.redirected(response.status, location)?;
            }
            _ => return Ok(response),
        }
    }
    Err(Error::new(format!("the server redirects more than {} times", redirect::MOST)))
}

/// The answer that a test has prepared. Nothing is sent.
fn canned(fakes: &Fakes, request: &Request) -> Result<Response> {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let headers = request.headers.iter().map(|(name, it)| (name.to_string(), text(it.as_bytes())));
    let (method, url) = (request.method.to_string(), request.uri.to_string());
    let missing = Error::new(format!("the test has no answer for {method} {url}"));
    let body = request.body.as_deref().map(text);
    let sent = SentRequest { method, url: url.clone(), headers: headers.collect(), body };
    let CannedResponse { status, headers, body, json } = fakes.respond(sent).ok_or(missing)?;
    let kind = json.as_ref().map(|_| ("content-type".to_owned(), "application/json".to_owned()));
    let named = headers.into_iter().map(|(name, value)| (name.to_ascii_lowercase(), value));
    let body = json.map_or(body, |it| ByteString(it.to_string().into_bytes()));
    let (ok, headers) = ((200..300).contains(&status), kind.into_iter().chain(named).collect());
    Ok(Response { status, ok, url, headers, body })
}

/// What the thread that talks to the server reports.
enum Part {
    Head(http::response::Parts),
    Body(Vec<u8>),
    End(Result<(), Failure>),
}

/// One request and its response. Waiting cannot be interrupted, so a thread of its own does
/// that. Once nobody listens, that thread ends with its next read or at the time-out.
fn exchange(
    call: &Running,
    request: Request,
    deadline: Deadline,
    time: Duration,
) -> Result<Response> {
    let limit = call.context.limits.response_bytes;
    let (url, host) = (request.uri.to_string(), request.uri.host().unwrap_or_default().to_owned());
    let failed = |failure| Error::cannot("reach", &host, explain(failure, time));
    let agent = call.connector.agent(&(call.context.network)(&url), &request.uri);
    let agent = agent.map_err(failed)?;
    let (sender, parts) = mpsc::sync_channel(4);
    std::thread::Builder::new()
        .spawn(move || drop(sender.send(Part::End(transfer(&agent, request, deadline, &sender)))))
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
            Ok(Part::End(Err(failure))) => return Err(failed(failure)),
            Err(RecvTimeoutError::Disconnected) => return Err(failed(Failure::Url)),
            Err(RecvTimeoutError::Timeout) => {}
        }
    }
}

fn transfer(
    agent: &Agent,
    request: Request,
    deadline: Deadline,
    parts: &SyncSender<Part>,
) -> Result<(), Failure> {
    let mut builder = http::Request::builder().method(request.method).uri(request.uri);
    if let Some(headers) = builder.headers_mut() {
        *headers = request.headers;
    }
    let (head, mut body) = agent.send(builder.body(request.body)?, deadline)?.into_parts();
    let mut buffer = vec![0; 64 << 10];
    let mut part = Part::Head(head);
    while parts.send(part).is_ok() {
        match body.read(&mut buffer)? {
            0 => break,
            length => part = Part::Body(buffer[..length].to_vec()),
        }
    }
    Ok(())
}

fn explain(failure: Failure, time: Duration) -> String {
    match failure {
        Failure::Url | Failure::Redirect => "the request or its answer is not valid".to_owned(),
        Failure::TimedOut => format!("no whole answer came within {time:?}; raise `timeoutMs`"),
        Failure::CutOff => "the answer was cut off".to_owned(),
        Failure::Network(error) => format!("{error}; {}", error.hint()),
        Failure::Connection(cause) => cause,
    }
}
