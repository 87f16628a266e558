//! A web server on loopback that plays back a script.

use std::io::{self, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

pub(crate) struct Server {
    pub(crate) url: String,
    requests: Receiver<String>,
}

/// A complete answer. `head` is the status and any further header lines.
pub(crate) fn answer(head: &str, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 {head}\r\nContent-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

/// In place of an answer: the server waits until the client gives up.
pub(crate) const SILENCE: Vec<u8> = Vec::new();

impl Server {
    /// Sends one of `answers` on each connection. As a proxy, it also plays the server behind itself.
    pub(crate) fn start(answers: impl Into<Vec<Vec<u8>>>) -> Self {
        Self::listen(answers.into(), None)
    }

    pub(crate) fn start_tls(authority: &Authority, answers: impl Into<Vec<Vec<u8>>>) -> Self {
        Self::listen(answers.into(), Some(authority.server.clone()))
    }

    /// The heads of the requests since the last call, in lower case.
    pub(crate) fn requests(&self) -> Vec<String> {
        self.requests.try_iter().collect()
    }

    fn listen(answers: Vec<Vec<u8>>, tls: Option<Arc<ServerConfig>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let url = format!("{scheme}://{}", listener.local_addr().unwrap());
        let (log, requests) = mpsc::channel();
        thread::spawn(move || {
            for answer in answers {
                let (socket, _) = listener.accept().unwrap();
                // Clients hang up early on purpose.
                let _ = match tls.clone().map(|tls| ServerConnection::new(tls).unwrap()) {
                    Some(tls) => serve(StreamOwned::new(tls, socket), &answer, &log),
                    None => serve(socket, &answer, &log),
                };
            }
        });
        Self { url, requests }
    }
}

fn serve(mut stream: impl Read + Write, answer: &[u8], log: &Sender<String>) -> io::Result<()> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        let mut byte = [0];
        stream.read_exact(&mut byte)?;
        head.push(char::from(byte[0].to_ascii_lowercase()));
    }
    log.send(head.clone()).map_err(io::Error::other)?;
    if head.starts_with("connect ") {
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        return serve(stream, answer, log);
    }
    if answer == SILENCE {
        stream.read_exact(&mut [0])?;
    }
    stream.write_all(answer)?;
    stream.flush()
}

/// A private root, and a certificate from it for `127.0.0.1` and `localhost`.
pub(crate) struct Authority {
    pub(crate) root_pem: String,
    pub(crate) server: Arc<ServerConfig>,
}

impl Authority {
    #[allow(deprecated, reason = "ring is the provider that the client brings")]
    pub(crate) fn new() -> Self {
        let mut root = CertificateParams::default();
        root.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let root = CertifiedIssuer::self_signed(root, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let names = CertificateParams::new(["127.0.0.1", "localhost"].map(String::from)).unwrap();
        let chain = vec![names.signed_by(&key, &root).unwrap().into()];
        let server =
            ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into())
                .with_safe_default_protocol_versions()
                .unwrap()
                .with_no_client_auth()
                .with_single_cert(chain, key.serialize_der().try_into().unwrap());
        Self { root_pem: root.pem(), server: Arc::new(server.unwrap()) }
    }
}
