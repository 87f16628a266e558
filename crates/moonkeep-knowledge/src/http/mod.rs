//! Requests with time-outs and bounded retries.

mod fault;

use std::io::Read;
use std::thread;
use std::time::Duration;

use http::{HeaderValue, Method, Request, Response, Uri, header};
use moonkeep_http::Network;
use moonkeep_http::client::{Body, Connector, Deadline};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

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
pub struct RetryPolicy {
    timeout: Duration,
    retries: u32,
    pause: Duration,
    repeats_after_timeout: bool,
}

impl Default for RetryPolicy {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(60),
            retries: 2,
            pause: Duration::from_millis(500),
            repeats_after_timeout: true,
        }
    }
}

impl RetryPolicy {
    /// How long one attempt may take. The default is 60 seconds.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Like [`with_timeout`](Self::with_timeout), for the whole time that someone is willing to
    /// wait. A request that has used it up is not repeated.
    #[must_use]
    pub fn with_final_timeout(self, timeout: Duration) -> Self {
        Self { timeout, repeats_after_timeout: false, ..self }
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
    pub(crate) retry_policy: RetryPolicy,
    pub(crate) network: Network,
    connector: Connector,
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
        let is_web = |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https"));
        if !address.parse().is_ok_and(is_web) || address.contains(['@', '?', '#']) {
            // The address is not quoted, since it may hold a password.
            let form = "http://host:port or https://host/path, without a password or a query";
            return Err(Error::Setup(format!(
                "the server's address is not valid; write it as {form}"
            )));
        }
        Ok(Self {
            address: address.to_owned(),
            retry_policy: RetryPolicy::default(),
            network: Network::current(),
            connector: Connector::keeping_connections(),
        })
    }

    /// Asks for `path` and reads the answer as JSON.
    pub(crate) fn ask<T: DeserializeOwned>(
        &self,
        method: &Method,
        path: &str,
        credentials: &[Credential<'_>],
        body: Option<&Json>,
    ) -> Result<T, Error> {
        let RetryPolicy { mut retries, mut pause, repeats_after_timeout, .. } = self.retry_policy;
        loop {
            let mut asked_pause = None;
            let answer = self.send(method, path, credentials, body).and_then(|response| {
                let header = response.headers().get(header::RETRY_AFTER);
                asked_pause = header.and_then(|it| it.to_str().ok()?.parse().ok());
                read(response, credentials)
            });
            let wait = asked_pause.map_or(pause.min(LONGEST_PAUSE), Duration::from_secs);
            if !repeats_after_timeout && matches!(answer, Err(ServerFault::TimedOut)) {
                retries = 0;
            }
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
        let request = if method == Method::GET {
            request.body(None)
        } else {
            let body = body.map(Json::to_string).unwrap_or_default();
            request.header(header::CONTENT_TYPE, "application/json").body(Some(body.into()))
        };
        let request = request.map_err(fault::classify)?;
        let agent = self.connector.agent(&self.network, request.uri()).map_err(fault::classify)?;
        agent.send(request, Deadline::after(self.retry_policy.timeout)).map_err(fault::classify)
    }

    /// Saves a public file, wherever redirects lead, and tells `progress` of bytes.
    #[cfg(any(test, feature = "local-embeddings"))]
    pub(crate) fn download(
        &self,
        path: &str,
        file: &mut impl std::io::Write,
        progress: crate::Progress<'_>,
    ) -> Result<(), Error> {
        let mut transfer = || {
            let deadline = Deadline::after(Duration::MAX).with_silence(self.retry_policy.timeout);
            let url = format!("{}{path}", self.address);
            let response =
                Connector::default().get(&self.network, &url, &Default::default(), deadline);
            let (head, mut body) = response.map_err(fault::classify)?.into_parts();
            if !head.status.is_success() {
                return Err(ServerFault::Status { status: head.status.as_u16(), message: None });
            }
            let (mut done, total) = (0, body.length());
            let mut copy = || std::io::copy(&mut body.by_ref().take(1 << 20), file);
            while let copied @ 1.. = copy().map_err(fault::classify)? {
                done += copied;
                progress(done, total.unwrap_or(done));
            }
            Ok(())
        };
        transfer().map_err(|fault| self.error(path, fault))
    }
}

fn read<T: DeserializeOwned>(
    response: Response<Body>,
    credentials: &[Credential<'_>],
) -> Result<T, ServerFault> {
    let (status, mut bytes) = (response.status(), Vec::new());
    let read = response.into_body().take(LARGEST_ANSWER + 1).read_to_end(&mut bytes);
    if !status.is_success() {
        return Err(ServerFault::of_status(status.as_u16(), &bytes, credentials));
    }
    if read.map_err(fault::classify)? as u64 > LARGEST_ANSWER {
        return Err(ServerFault::Unexpected("is larger than 128 MiB".to_owned()));
    }
    // The parser's own message quotes values, and one may be a token.
    serde_json::from_slice(&bytes).map_err(|error| match error.classify() {
        serde_json::error::Category::Eof => ServerFault::CutOff,
        serde_json::error::Category::Data => ServerFault::Unexpected("has other fields".to_owned()),
        _ => ServerFault::Unexpected("is not JSON".to_owned()),
    })
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn a_download_follows_redirects_and_saves_only_a_success() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Server::new(&format!("http://{}", listener.local_addr().unwrap())).unwrap();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let status = match head[0].split(' ').nth(1) {
                    Some("/moved") => "302 Found\r\nLocation: /file",
                    Some("/file") => "200 OK",
                    _ => "404 Missing",
                };
                let answer =
                    format!("HTTP/1.1 {status}\r\nContent-Length: 3\r\n\r\n{}", &status[..3]);
                stream.write_all(answer.as_bytes()).unwrap();
            }
        });
        let (mut file, mut heard) = (Vec::new(), Vec::new());
        server.download("/moved", &mut file, &mut |done, total| heard.push((done, total))).unwrap();
        let error = server.download("/other", &mut file, &mut |_, _| {}).unwrap_err();
        assert!(error.to_string().contains("status 404"), "{error}");
        assert_eq!((&file[..], &heard[..]), (&b"200"[..], &[(3, 3)][..]));
    }
}
