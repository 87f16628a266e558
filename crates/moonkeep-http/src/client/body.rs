//! The body of an answer, as a blocking reader.

use std::io::{self, BufRead, Read};

use flate2::bufread::MultiGzDecoder;
use http::{HeaderMap, Response, StatusCode, header};

use super::{Deadline, Failure, executor};

/// The first byte of every gzip stream.
const GZIP_START: u8 = 0x1f;

/// The body of an answer, decoded if the server compressed it with gzip. It has no limit of its own,
/// so the reader's limit counts the decoded bytes. Its errors convert to a [`Failure`].
pub struct Body {
    reader: Box<dyn Read + Send>,
    length: Option<u64>,
}

impl Body {
    /// How many bytes it has, if the server says so.
    pub fn length(&self) -> Option<u64> {
        self.length
    }
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer)
    }
}

/// Takes an answer whose head has arrived.
pub(super) fn open(
    mut answer: reqwest::Response,
    deadline: Deadline,
) -> Result<Response<Body>, Failure> {
    let (status, length) = (answer.status(), answer.content_length());
    let mut headers = std::mem::take(answer.headers_mut());
    let mut chunks = Chunks { answer: Some(answer), deadline, chunk: io::Cursor::default() };
    // An empty body, a part of one, and a file that was only labelled as gzip cannot be decoded.
    let is_compressed = says_gzip(&headers)
        && status != StatusCode::PARTIAL_CONTENT
        && chunks.fill_buf()?.first() == Some(&GZIP_START);
    let mut response = Response::new(if is_compressed {
        headers.remove(header::CONTENT_ENCODING);
        headers.remove(header::CONTENT_LENGTH);
        Body { reader: Box::new(MultiGzDecoder::new(chunks)), length: None }
    } else {
        Body { reader: Box::new(chunks), length }
    });
    *response.status_mut() = status;
    *response.headers_mut() = headers;
    Ok(response)
}

fn says_gzip(headers: &HeaderMap) -> bool {
    let encoding = headers.get(header::CONTENT_ENCODING).and_then(|it| it.to_str().ok());
    encoding.is_some_and(|it| ["gzip", "x-gzip"].iter().any(|name| it.eq_ignore_ascii_case(name)))
}

/// The bytes as they arrive.
struct Chunks {
    /// Absent after the last chunk, or a failure.
    answer: Option<reqwest::Response>,
    deadline: Deadline,
    chunk: io::Cursor<Vec<u8>>,
}

impl BufRead for Chunks {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.chunk.fill_buf()?.is_empty()
            && let Some(mut answer) = self.answer.take()
        {
            let next = async move { answer.chunk().await.map(|it| Some((it?, answer))) };
            let next = executor::wait(self.deadline.patience(), next).map_err(io::Error::other)?;
            if let Some((chunk, answer)) = next.map_err(|it| io::Error::other(Failure::from(it)))? {
                self.chunk = io::Cursor::new(chunk.into());
                self.answer = Some(answer);
            }
        }
        self.chunk.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.chunk.consume(amount);
    }
}

impl Read for Chunks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let amount = self.fill_buf()?.read(buffer)?;
        self.consume(amount);
        Ok(amount)
    }
}
