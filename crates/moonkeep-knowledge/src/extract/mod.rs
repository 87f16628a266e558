//! Turning a file into text, with the page or heading of each part.

mod child;
#[cfg(feature = "documents")]
mod docx;
#[cfg(feature = "documents")]
mod html;
mod outline;
#[cfg(feature = "documents")]
mod pdf;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use self::outline::Outline;
use crate::Error;

/// The most text of one document, unless its index has another limit.
pub(crate) const MOST_TEXT_BYTES: u64 = 32 << 20;

/// A PDF, DOCX or HTML file may be this many times as large as its text, also unpacked.
const MARKUP_FACTOR: u64 = 8;

/// Why a file gives no text, and what to do about it.
type Cause = String;

/// A part of a document.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Section {
    /// Its text, which starts with its heading.
    pub text: String,
    /// Its page in a PDF, from 1.
    pub page: Option<u32>,
    /// Its heading.
    pub heading: Option<String>,
}

impl Section {
    /// A section without a page or a heading, for an app that reads a format of its own.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), page: None, heading: None }
    }
}

/// Reads text and Markdown files, and with the feature `documents` also PDF, DOCX and HTML.
///
/// The default works in this process, where a PDF that was made for it can take any time and memory.
/// For files from elsewhere, use [`in_child_process`](Self::in_child_process).
#[derive(Debug, Clone, Default)]
pub struct Extractor {
    child: Option<child::Child>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Format {
    Text,
    Markdown,
    #[cfg(feature = "documents")]
    Pdf,
    #[cfg(feature = "documents")]
    Docx,
    #[cfg(feature = "documents")]
    Html,
}

impl Extractor {
    /// Reads each PDF, DOCX and HTML file in a new process, which is ended after `time` and on Linux
    /// cannot fill the memory. That `program` must call [`serve`](Self::serve) when it gets these
    /// `arguments`, and is usually the app itself.
    pub fn in_child_process(
        program: impl Into<PathBuf>,
        arguments: impl IntoIterator<Item: Into<OsString>>,
        time: Duration,
    ) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        Self { child: Some(child::Child { program: program.into(), arguments, time }) }
    }

    /// Is the child process: reads one file from stdin, and writes its text to stdout. It limits the
    /// memory of this process for good, so exit afterwards.
    ///
    /// # Errors
    /// The other end is no `Extractor`.
    pub fn serve() -> std::io::Result<()> {
        child::serve()
    }

    /// The text in a file's `content`. The extension of its `name` tells the format.
    ///
    /// # Errors
    /// The format is unknown, or the file is damaged, encrypted, scanned, or has more than 32 MiB of
    /// text.
    pub fn extract(&self, name: &str, content: &[u8]) -> Result<Vec<Section>, Error> {
        let sections = Format::of(name).and_then(|it| self.read(it, content, MOST_TEXT_BYTES));
        sections.map_err(|cause| Error::Unreadable { name: name.to_owned(), cause })
    }

    pub(crate) fn read(
        &self,
        format: Format,
        content: &[u8],
        limit: u64,
    ) -> Result<Vec<Section>, Cause> {
        format.check_size(content.len() as u64, limit)?;
        match &self.child {
            Some(child) if !format.is_plain() => child.read(format, content, limit),
            _ => format.read(content, limit),
        }
    }
}

pub(crate) fn is_readable(name: &str) -> bool {
    Format::of(name).is_ok()
}

impl Format {
    pub(crate) fn of(name: &str) -> Result<Self, Cause> {
        let extension = name.rsplit_once('.').map(|(_, it)| it.to_ascii_lowercase());
        match extension.as_deref().unwrap_or_default() {
            "txt" | "text" => Ok(Self::Text),
            "md" | "markdown" => Ok(Self::Markdown),
            #[cfg(feature = "documents")]
            "pdf" => Ok(Self::Pdf),
            #[cfg(feature = "documents")]
            "docx" => Ok(Self::Docx),
            #[cfg(feature = "documents")]
            "html" | "htm" | "xhtml" => Ok(Self::Html),
            _ if cfg!(feature = "documents") => {
                Err("it is not a .txt, .md, .pdf, .docx or .html file".to_owned())
            }
            _ => Err("it is not a .txt or .md file".to_owned()),
        }
    }

    fn is_plain(self) -> bool {
        matches!(self, Self::Text | Self::Markdown)
    }

    /// `limit` is the most bytes of text.
    pub(crate) fn check_size(self, bytes: u64, limit: u64) -> Result<(), Cause> {
        let limit = if self.is_plain() { limit } else { limit.saturating_mul(MARKUP_FACTOR) };
        if bytes > limit { Err(too_large(limit)) } else { Ok(()) }
    }

    fn read(self, content: &[u8], limit: u64) -> Result<Vec<Section>, Cause> {
        let sections = match self {
            Self::Text => vec![Section::new(decode(content)?)],
            Self::Markdown => Outline::of_markdown(&decode(content)?),
            #[cfg(feature = "documents")]
            Self::Pdf => pdf::read(content, limit)?,
            #[cfg(feature = "documents")]
            Self::Docx => docx::read(content, limit.saturating_mul(MARKUP_FACTOR))?,
            #[cfg(feature = "documents")]
            Self::Html => html::read(&decode(content)?),
        };
        let bytes: usize = sections.iter().map(|it| it.text.len()).sum();
        if bytes as u64 > limit { Err(too_large(limit)) } else { Ok(sections) }
    }
}

fn too_large(limit: u64) -> Cause {
    format!("it passes the limit of {limit} bytes; split it")
}

fn decode(content: &[u8]) -> Result<String, Cause> {
    let text = moonkeep_value::decode_text(content).map_err(|error| error.to_string())?;
    if text.contains('\0') {
        return Err("it holds binary data; save it as UTF-8 text".to_owned());
    }
    // One kind of line end, so that a file gives the same chunks wherever it was saved.
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}
