//! An HTTP server on loopback that can also answer badly.

use std::collections::{BTreeMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use moonkeep_knowledge::RetryPolicy;
use serde_json::Value as Json;

#[derive(Clone)]
pub(crate) struct Request {
    /// Such as `POST /auth`.
    pub(crate) line: String,
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) body: Json,
}

#[derive(Clone)]
pub(crate) enum Reply {
    Json(u16, Json),
    Raw(&'static str),
    /// Says nothing until the client gives up.
    Silence,
}

pub(crate) const CUT_OFF: Reply = Reply::Raw("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{\"da");

#[derive(Clone, Default)]
pub(crate) struct Server {
    pub(crate) address: String,
    requests: Arc<Mutex<Vec<Request>>>,
    mishaps: Arc<Mutex<VecDeque<Reply>>>,
}

impl Server {
    pub(crate) fn start(answer: impl Fn(&Request) -> Reply + Send + 'static) -> Self {
        Self::start_with("http", |stream| stream, answer)
    }

    /// Talks through whatever `wrap` makes of each connection.
    pub(crate) fn start_with<S: Read + Write>(
        scheme: &str,
        wrap: impl Fn(TcpStream) -> S + Send + 'static,
        answer: impl Fn(&Request) -> Reply + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("{scheme}://{}", listener.local_addr().unwrap());
        let server = Self { address, ..Self::default() };
        let shared = server.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten().map(wrap) {
                let request = read(&mut stream);
                shared.requests.lock().unwrap().push(request.clone());
                let mishap = shared.mishaps.lock().unwrap().pop_front();
                let _ = match mishap.unwrap_or_else(|| answer(&request)) {
                    Reply::Json(status, body) => {
                        let (body, close) = (body.to_string(), "Connection: close");
                        let length = format!("Content-Length: {}", body.len());
                        write!(stream, "HTTP/1.1 {status} X\r\n{close}\r\n{length}\r\n\r\n{body}")
                    }
                    Reply::Raw(text) => stream.write_all(text.as_bytes()),
                    Reply::Silence => stream.read(&mut [0]).map(drop),
                };
            }
        });
        server
    }

    /// Gives these replies before any proper one.
    pub(crate) fn fail(&self, replies: impl IntoIterator<Item = Reply>) {
        self.mishaps.lock().unwrap().extend(replies);
    }

    /// The requests since the last call.
    pub(crate) fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }

    pub(crate) fn lines(&self) -> Vec<String> {
        self.requests().into_iter().map(|request| request.line).collect()
    }

    /// The error's message, without the port of this run.
    pub(crate) fn message<T>(&self, result: Result<T, moonkeep_knowledge::Error>) -> String {
        result.err().expect("it fails").to_string().replace(&self.address, "SERVER")
    }
}

impl Request {
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }
}

pub(crate) fn without_pauses() -> RetryPolicy {
    RetryPolicy::default().with_pause(Duration::ZERO)
}

pub(crate) fn impatient() -> RetryPolicy {
    RetryPolicy::default().with_timeout(Duration::from_millis(200)).with_retries(0)
}

fn read(stream: impl Read) -> Request {
    let mut reader = BufReader::new(stream);
    let mut head = reader.by_ref().lines().map_while(Result::ok).take_while(|it| !it.is_empty());
    let line = head.next().unwrap_or_default().replace(" HTTP/1.1", "");
    let header =
        |line: String| line.split_once(": ").map(|(a, b)| (a.to_lowercase(), b.to_owned()));
    let headers: BTreeMap<_, _> = head.filter_map(header).collect();
    let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
    Request {
        line,
        headers,
        body: serde_json::from_reader(reader.take(length)).unwrap_or_default(),
    }
}
