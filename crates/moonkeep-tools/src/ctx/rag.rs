//! `ctx.rag`, and what it needs from a knowledge base.

use moonkeep_contract::Id;
use serde::Serialize;

use super::{Error, Result, Running};
use crate::Permission;

const DEFAULT_HITS: usize = 3;
const MAX_HITS: usize = 100;

/// Why a [`KnowledgeBase`] failed. The tool gets the message as a Lua error.
pub type KnowledgeError = Box<dyn std::error::Error + Send + Sync>;

/// The documents behind `ctx.rag`. It is asked only for a plugin with the `rag` permission.
pub trait KnowledgeBase: Send + Sync {
    /// At most `count` passages that `plugin` may see, best first.
    ///
    /// # Errors
    /// The search failed, which must never look like an empty result.
    fn search(
        &self,
        plugin: Id,
        query: &str,
        count: usize,
    ) -> Result<Vec<KnowledgeHit>, KnowledgeError>;

    /// Adds a document for `plugin`, or replaces its document of that name. Returns the number of
    /// chunks.
    ///
    /// # Errors
    /// The document cannot be stored. An earlier one of that name stays.
    fn ingest(&self, plugin: Id, name: &str, text: &str) -> Result<usize, KnowledgeError>;

    /// The documents that `plugin` may see, newest first.
    ///
    /// # Errors
    /// The list cannot be read.
    fn documents(&self, plugin: Id) -> Result<Vec<KnowledgeDocument>, KnowledgeError>;
}

/// One result of `ctx.rag.search`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct KnowledgeHit {
    document: String,
    text: String,
    similarity: f64,
}

impl KnowledgeHit {
    /// A passage of the named document. The higher the `similarity`, the better it fits.
    pub fn new(document: impl Into<String>, text: impl Into<String>, similarity: f64) -> Self {
        Self { document: document.into(), text: text.into(), similarity }
    }
}

/// One entry of `ctx.rag.listDocuments`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct KnowledgeDocument {
    name: String,
    chunk_count: usize,
}

impl KnowledgeDocument {
    /// A document, and the number of chunks that it was cut into.
    pub fn new(name: impl Into<String>, chunk_count: usize) -> Self {
        Self { name: name.into(), chunk_count }
    }
}

pub(super) fn search(
    call: &Running,
    query: String,
    count: Option<usize>,
) -> Result<Vec<KnowledgeHit>> {
    ask(call, |base, plugin| match count.unwrap_or(DEFAULT_HITS) {
        count @ 1..=MAX_HITS => base.search(plugin, not_blank("query", &query)?, count),
        _ => Err(format!("ask for 1 to {MAX_HITS} results").into()),
    })
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Ingested {
    chunks_ingested: usize,
}

pub(super) fn ingest(call: &Running, name: String, text: String) -> Result<Ingested> {
    ask(call, |base, plugin| {
        base.ingest(plugin, not_blank("name", &name)?, not_blank("text", &text)?)
    })
    .map(|chunks_ingested| Ingested { chunks_ingested })
}

pub(super) fn list_documents(call: &Running) -> Result<Vec<KnowledgeDocument>> {
    ask(call, |base, plugin| base.documents(plugin))
}

fn ask<T>(
    call: &Running,
    question: impl FnOnce(&dyn KnowledgeBase, Id) -> Result<T, KnowledgeError>,
) -> Result<T> {
    call.require(Permission::Rag)?;
    let base = call.context.knowledge.as_deref().ok_or_else(|| {
        Error::new("this app has no knowledge base set up; ask whoever runs it to add one")
    })?;
    question(base, call.context.plugin_id).map_err(|cause| Error::new(cause.to_string()))
}

fn not_blank<'a>(what: &str, text: &'a str) -> Result<&'a str> {
    if text.trim().is_empty() { Err(Error::new(format!("the {what} is blank"))) } else { Ok(text) }
}
