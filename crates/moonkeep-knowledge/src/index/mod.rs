//! The knowledge base.

mod cache;
mod database;
mod ingest;
mod owner;
mod rank;
mod vectors;
mod words;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use rusqlite::Connection;
use schemars::JsonSchema;
use serde::Serialize;

pub use self::cache::VectorCache;
use self::database::Database;
pub(crate) use self::ingest::Origin;
pub use self::owner::{Owner, Visible};
use crate::{Embedder, Error, Extractor};

/// Documents, cut into chunks and indexed in one SQLite file. Threads and processes can share it.
pub struct Index {
    database: Database,
    embedder: Option<Arc<dyn Embedder>>,
    cache: VectorCache,
    pub(crate) extractor: Extractor,
    pub(crate) max_document_bytes: u64,
    max_plugin_bytes: u64,
}

/// A stored document.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Document {
    /// Its name, unique for its owner.
    pub name: String,
    /// The ID of the plugin that added it, or null for the user's own.
    pub plugin: Option<String>,
    /// Whether that plugin is the organization's.
    pub organization: bool,
    /// How many chunks it was cut into.
    pub chunks: usize,
}

/// A document that has just been stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Ingested {
    /// Its name.
    pub name: String,
    /// How many chunks it was cut into.
    pub chunks: usize,
    /// Whether it took the place of a document of that name.
    pub replaced: bool,
}

/// A chunk that fits a query.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Hit {
    /// The name of its document.
    pub document: String,
    /// The chunk.
    pub text: String,
    /// How well it fits, from 0 to 1. It orders the hits of one search, and is no probability.
    pub similarity: f64,
    /// Its page in a PDF, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// The heading under which it stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heading: Option<String>,
}

impl Index {
    /// Opens the index in this file, or creates it for this user alone. A file of an earlier release
    /// is upgraded in one transaction, and keeps its vectors.
    ///
    /// # Errors
    /// The file cannot be opened, is not an index, or is from a later release.
    pub fn open(file: impl AsRef<Path>) -> Result<Self, Error> {
        Database::open(file.as_ref()).map(Self::over)
    }

    /// An empty index that is never saved.
    ///
    /// # Errors
    /// SQLite has no memory.
    pub fn in_memory() -> Result<Self, Error> {
        Self::open(":memory:")
    }

    fn over(database: Database) -> Self {
        Self {
            database,
            embedder: None,
            cache: VectorCache::default(),
            extractor: Extractor::default(),
            max_document_bytes: crate::extract::MOST_TEXT_BYTES,
            max_plugin_bytes: 256 << 20,
        }
    }

    /// Ranks by meaning as well as by keywords. See [`embed_missing`](Self::embed_missing) for the
    /// documents that are already there.
    #[must_use]
    pub fn with_embedder(self, embedder: Arc<dyn Embedder>) -> Self {
        Self { embedder: Some(embedder), ..self }
    }

    /// Shares the copy of the vectors in memory, for an app that opens one file again and again.
    #[must_use]
    #[doc(hidden)]
    pub fn with_cache(self, cache: VectorCache) -> Self {
        Self { cache, ..self }
    }

    /// Chooses how files are turned into text. The default works in this process.
    #[must_use]
    pub fn with_extractor(self, extractor: Extractor) -> Self {
        Self { extractor, ..self }
    }

    /// How large one document may be. The default is 32 MiB.
    #[must_use]
    pub fn with_max_document_bytes(self, max_document_bytes: u64) -> Self {
        Self { max_document_bytes, ..self }
    }

    /// How large one plugin's documents may be together. The default is 256 MiB.
    #[must_use]
    pub fn with_max_plugin_bytes(self, max_plugin_bytes: u64) -> Self {
        Self { max_plugin_bytes, ..self }
    }

    /// The documents, newest first.
    ///
    /// # Errors
    /// The database fails.
    pub fn documents(&self, visible: Visible<'_>) -> Result<Vec<Document>, Error> {
        self.database.read(|sql| {
            sql.prepare(
                "SELECT name, owner, (SELECT count(*) FROM chunk WHERE document = d.id)
                 FROM document AS d WHERE ?1 IS NULL OR owner IN ('', ?1) ORDER BY id DESC",
            )?
            .query_map([visible.column()], |row| {
                let (plugin, organization) = owner::plugin_in(row.get_ref(1)?.as_str()?);
                Ok(Document {
                    name: row.get(0)?,
                    plugin,
                    organization,
                    chunks: row.get::<_, u32>(2)? as usize,
                })
            })?
            .collect()
        })
    }

    /// The origin of the user's document of this name, and of those in a folder of this name.
    pub(crate) fn origins_below(
        &self,
        name: &str,
    ) -> Result<BTreeMap<String, Option<Origin>>, Error> {
        // `0` is the character after `/`.
        let query = "SELECT name, source, digest FROM document WHERE owner = ''
                     AND name >= ?1 AND name < ?1 || '0' AND (name = ?1 OR name > ?1 || '/')";
        self.database.read(|sql| {
            let entry = |row: &rusqlite::Row<'_>| {
                let origin = Option::zip(row.get(1)?, row.get(2)?);
                Ok((row.get(0)?, origin.map(|(source, digest)| Origin { source, digest })))
            };
            sql.prepare_cached(query)?.query_map([name], entry)?.collect()
        })
    }

    /// Whether this owner has a document.
    ///
    /// # Errors
    /// The database fails.
    pub fn has_any(&self, owner: &Owner) -> Result<bool, Error> {
        let query = "SELECT 1 FROM document WHERE owner = ?";
        self.database.read(|sql| sql.prepare(query)?.exists([owner.column()]))
    }

    /// Whether there is no document at all.
    ///
    /// # Errors
    /// The database fails.
    pub fn is_empty(&self) -> Result<bool, Error> {
        self.database.read(|sql| Ok(!sql.prepare("SELECT 1 FROM document")?.exists([])?))
    }

    /// Removes the owner's document of this name, and says whether there was one.
    ///
    /// # Errors
    /// The database fails.
    pub fn remove(&self, owner: &Owner, name: &str) -> Result<bool, Error> {
        self.database.write(|sql| Ok(delete(sql, owner, Some(name))? > 0))
    }

    /// Removes the owner's document of this name and those whose names go on from it with a slash,
    /// as a folder's do. Returns the names.
    ///
    /// # Errors
    /// The database fails.
    pub fn remove_below(&self, owner: &Owner, name: &str) -> Result<Vec<String>, Error> {
        self.database.write(|sql| {
            sql.prepare(
                "DELETE FROM document WHERE owner = ?1
                 AND (name = ?2 OR instr(name, rtrim(?2, '/') || '/') = 1) RETURNING name",
            )?
            .query_map((owner.column(), name), |row| row.get(0))?
            .collect()
        })
    }

    /// Removes all of the owner's documents, and says how many there were.
    ///
    /// # Errors
    /// The database fails.
    pub fn remove_all(&self, owner: &Owner) -> Result<usize, Error> {
        self.database.write(|sql| delete(sql, owner, None))
    }
}

/// Chunks, words and vectors follow by the schema.
fn delete(sql: &Connection, owner: &Owner, name: Option<&str>) -> rusqlite::Result<usize> {
    let owner = owner.column();
    match name {
        Some(name) => {
            sql.execute("DELETE FROM document WHERE owner = ? AND name = ?", (owner, name))
        }
        None => sql.execute("DELETE FROM document WHERE owner = ?", [owner]),
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let model = self.embedder.as_deref().map(Embedder::model);
        formatter.debug_struct("Index").field("model", &model).finish_non_exhaustive()
    }
}
