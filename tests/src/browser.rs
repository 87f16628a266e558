//! `moonkeep ui`, and a bare HTTP client in the place of a browser.

use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::Value as Json;

use crate::Machine;

/// A running `moonkeep ui`. It ends when this is dropped.
pub struct PageServer {
    process: Child,
    output: BufReader<ChildStdout>,
    /// The link that it has printed at its start.
    pub link: String,
}

/// What a browser knows after it has used a link.
pub struct Browser {
    /// The server's address, with its port.
    pub host: String,
    /// The path of the first page, with a slash at its end.
    pub prefix: String,
    /// The value of the header `Cookie`.
    pub cookie: String,
}

/// The answer to one request.
#[derive(Debug)]
pub struct Reply {
    /// The HTTP status.
    pub status: u16,
    head: String,
    /// The body.
    pub body: String,
}

impl PageServer {
    /// Starts it with these further arguments.
    pub fn start(machine: &Machine, arguments: &[&str]) -> Self {
        let mut command = machine.command(&[&["ui", "--no-open", "--json"], arguments].concat());
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let mut server = Self { process, output, link: String::new() };
        server.link = server.read_link();
        server
    }

    /// Presses Enter in its terminal.
    pub fn new_link(&mut self) -> String {
        writeln!(self.process.stdin.as_ref().unwrap()).unwrap();
        self.read_link()
    }

    fn read_link(&mut self) -> String {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        let printed: Json = serde_json::from_str(&line).expect(&line);
        printed["url"].as_str().expect(&line).to_owned()
    }
}

impl Drop for PageServer {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

impl Browser {
    /// Uses a link, or gives the refusal.
    pub fn enter(link: &str) -> Result<Self, Reply> {
        let (host, target) = link.strip_prefix("http://").unwrap().split_once('/').unwrap();
        let mut browser = Self { host: host.into(), prefix: "/".into(), cookie: String::new() };
        let welcome = browser.get(target);
        if welcome.status != 302 {
            return Err(welcome);
        }
        browser.prefix = welcome.header("location").into();
        browser.cookie = welcome.header("set-cookie").split(';').next().unwrap().into();
        Ok(browser)
    }

    /// Asks for a page.
    pub fn get(&self, page: &str) -> Reply {
        self.send("GET", page, "")
    }

    /// Sends a form.
    pub fn post(&self, page: &str, fields: &[(&str, &str)]) -> Reply {
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.send("POST", page, &body)
    }

    /// Sends any request, as the server's own page would.
    pub fn send(&self, method: &str, page: &str, body: &str) -> Reply {
        let (Self { host, prefix, cookie }, length) = (self, body.len());
        let request = format!(
            "{method} {prefix}{page} HTTP/1.0\r\nHost: {host}\r\nOrigin: http://{host}\r\n\
             Cookie: {cookie}\r\nContent-Length: {length}\r\n\r\n{body}"
        );
        let (mut stream, mut answer) = (TcpStream::connect(host).unwrap(), String::new());
        // A server that refuses early need not read all, and may then reset the connection.
        let _ = stream.write_all(request.as_bytes());
        let _ = stream.read_to_string(&mut answer);
        let (head, body) = answer.split_once("\r\n\r\n").expect("the server answers");
        Reply { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }
}

impl Reply {
    /// The value of a header, whose name is in lower case, or an empty text.
    pub fn header(&self, name: &str) -> &str {
        let mut headers = self.head.lines().filter_map(|it| it.split_once(": "));
        headers.find(|(it, _)| *it == name).map_or("", |(_, value)| value)
    }

    /// Fails unless the body has this text.
    #[track_caller]
    pub fn shows(&self, text: &str) -> &Self {
        assert!(self.body.contains(text), "no `{text}` in {}:\n{}", self.status, self.body);
        self
    }

    /// Fails if the body has this text.
    #[track_caller]
    pub fn lacks(&self, text: &str) -> &Self {
        assert!(!self.body.contains(text), "`{text}` is in:\n{}", self.body);
        self
    }
}
