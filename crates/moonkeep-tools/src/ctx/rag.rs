//! `ctx.rag`, and what it needs from a knowledge base.

use serde::Serialize;

use super::{Error, Result, Running, fs};
use crate::threads::wait_for;
use crate::{BuiltinError, Permission};

const DEFAULT_HITS: usize = 3;
const MAX_HITS: usize = 100;

/// The documents as one plugin sees them in one call.
pub(crate) trait KnowledgeBase: Send + Sync {
    /// At most `count` passages, best first.
    fn search(&self, query: &str, count: usize) -> Result<Vec<Hit>, BuiltinError>;

    /// Adds a document, or replaces the plugin's own of that name. Returns the number of chunks.
    fn ingest(&self, name: &str, text: &str) -> Result<usize, BuiltinError>;

    /// The same for a file's content, whose format the `name` tells.
    fn ingest_file(&self, name: &str, content: &[u8]) -> Result<usize, BuiltinError>;

    /// The text of such a file. This does not touch the documents.
    fn extract(&self, name: &str, content: &[u8]) -> Result<Vec<Section>, BuiltinError>;

    /// Newest first.
    fn documents(&self) -> Result<Vec<Document>, BuiltinError>;
}

#[derive(Serialize)]
pub(crate) struct Hit {
    pub(crate) document: String,
    pub(crate) text: String,
    pub(crate) similarity: f64,
    pub(crate) page: Option<u32>,
    pub(crate) heading: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct Section {
    pub(crate) text: String,
    pub(crate) page: Option<u32>,
    pub(crate) heading: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Document {
    pub(crate) name: String,
    pub(crate) chunk_count: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Ingested {
    chunks_ingested: usize,
}

pub(super) fn search(call: &Running, query: String, count: Option<usize>) -> Result<Vec<Hit>> {
    ask(call, move |base| match count.unwrap_or(DEFAULT_HITS) {
        count @ 1..=MAX_HITS => base.search(&query, count),
        _ => Err(format!("ask for 1 to {MAX_HITS} results").into()),
    })
}

pub(super) fn ingest(call: &Running, name: String, text: String) -> Result<Ingested> {
    ask(call, move |base| Ok(Ingested { chunks_ingested: base.ingest(&name, &text)? }))
}

pub(super) fn ingest_file(call: &Running, path: String) -> Result<Ingested> {
    call.require(Permission::Rag)?;
    let (name, content) = (fs::artifact_name(&path)?.to_owned(), fs::read_buffer(call, path)?);
    ask(call, move |base| Ok(Ingested { chunks_ingested: base.ingest_file(&name, &content.0)? }))
}

/// `ctx.fs.readDocument`, which needs no permission beyond that for the file.
pub(super) fn read_document(call: &Running, path: String) -> Result<Vec<Section>> {
    let content = fs::read_buffer(call, path.clone())?;
    ask_freely(call, move |base| base.extract(&path, &content.0))
}

pub(super) fn list_documents(call: &Running) -> Result<Vec<Document>> {
    ask(call, |base| base.documents())
}

fn ask<T: Send + 'static>(
    call: &Running,
    question: impl FnOnce(&dyn KnowledgeBase) -> Result<T, BuiltinError> + Send + 'static,
) -> Result<T> {
    call.require(Permission::Rag)?;
    ask_freely(call, question)
}

fn ask_freely<T: Send + 'static>(
    call: &Running,
    question: impl FnOnce(&dyn KnowledgeBase) -> Result<T, BuiltinError> + Send + 'static,
) -> Result<T> {
    let base = call.context.knowledge.clone().ok_or_else(|| {
        Error::new("this app has no knowledge base set up; ask whoever runs it to add one")
    })?;
    let answer = wait_for(move || question(&*base), || call.go_on())?;
    answer.map_err(|cause| match cause.downcast_ref().and_then(crate::Error::hint) {
        Some(hint) => Error::new(format!("{cause}; {hint}")),
        None => Error::new(cause.to_string()),
    })
}
