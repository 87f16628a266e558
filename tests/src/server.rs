//! A configuration server on loopback, and archives as other programs write them.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash as _, Hasher as _};
use std::io::{self, BufRead as _, BufReader, Cursor, Write as _};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use zip::write::SimpleFileOptions;

/// The variable that assigns AI Studio's configurations.
pub const CONFIGS: &str = "MINDWORK_AI_STUDIO_ENTERPRISE_CONFIGS";

/// An archive with these entries, whatever their names.
pub fn zip(entries: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(content.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// What a [`Server`] answers for one configuration.
#[derive(Clone)]
pub enum Answer {
    /// These bytes with an ETag, or 304 if the client has that.
    Tagged(Vec<u8>),
    /// These bytes, without an ETag.
    Untagged(Vec<u8>),
    /// This status.
    Status(u16),
}

/// It runs until the test process ends.
pub struct Server {
    url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    answers: HashMap<String, Answer>,
    statuses: Vec<u16>,
}

impl Server {
    /// A server that answers 404.
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::<Mutex<State>>::default();
        let shared = Arc::clone(&state);
        std::thread::spawn(move || {
            // A client may be stopped halfway.
            listener.incoming().flatten().for_each(|stream| drop(respond(&stream, &shared)));
        });
        Self { url, state }
    }

    /// Its address.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The value of [`CONFIGS`] that assigns the configurations with these numbers.
    pub fn assigning(&self, numbers: &[u32]) -> String {
        numbers.iter().map(|number| format!("{}@{};", crate::id(*number), self.url)).collect()
    }

    /// From now on, gives `answer` for the configuration with this number.
    pub fn answer(&self, number: u32, answer: Answer) {
        self.state.lock().unwrap().answers.insert(format!("/{}.zip", crate::id(number)), answer);
    }

    /// Serves exactly the files in `folder`, as they are now.
    pub fn mirror(&self, folder: &std::path::Path) {
        let files = folder.read_dir().unwrap().map(Result::unwrap).map(|file| {
            let answer = Answer::Tagged(std::fs::read(file.path()).unwrap());
            (format!("/{}", file.file_name().display()), answer)
        });
        self.state.lock().unwrap().answers = files.collect();
    }

    /// Serves an archive with this `plugin.lua`.
    pub fn upload(&self, number: u32, source: &str) {
        self.answer(number, Answer::Tagged(zip(&[("plugin.lua", source)])));
    }

    /// The statuses that it has sent since the last call.
    pub fn statuses(&self) -> Vec<u16> {
        std::mem::take(&mut self.state.lock().unwrap().statuses)
    }
}

fn respond(mut stream: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let head = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
    let mut state = state.lock().unwrap();
    let answer = head.split(' ').nth(1).and_then(|path| state.answers.get(path)).cloned();
    let (status, header, body) = match answer.unwrap_or(Answer::Status(404)) {
        Answer::Status(status) => (status, String::new(), Vec::new()),
        Answer::Untagged(body) => (200, String::new(), body),
        Answer::Tagged(body) => {
            let mut hasher = DefaultHasher::new();
            body.hash(&mut hasher);
            match format!("\"{}\"", hasher.finish()) {
                tag if head.contains(&tag) => (304, String::new(), Vec::new()),
                tag => (200, format!("ETag: {tag}\r\n"), body),
            }
        }
    };
    state.statuses.push(status);
    let head = format!("HTTP/1.1 {status} X\r\n{header}Content-Length: {}\r\n\r\n", body.len());
    stream.write_all(&[head.as_bytes(), &body].concat())
}
