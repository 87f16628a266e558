//! Cutting a document into chunks, and storing them.

use rusqlite::{Connection, params};
use text_splitter::{ChunkConfig, TextSplitter};

use super::vectors::Vector;
use super::{Index, Ingested, Owner, delete, words};
use crate::{Embedder, Error, Progress};

/// In characters: about 200 English tokens, which the smallest embedding models read whole.
const CHUNK: usize = 800;
const OVERLAP: usize = 100;
/// In bytes: the most that the splitter sees at once.
const SECTION: usize = 16 << 10;
const LONGEST_NAME: usize = 1024;

impl Index {
    /// Stores a document, in place of the owner's document of that name.
    ///
    /// # Errors
    /// The name is not one line, the text is blank or too large, or the embedder or the database
    /// fails. The earlier document then stays.
    pub fn ingest(&self, owner: &Owner, name: &str, text: &str) -> Result<Ingested, Error> {
        self.ingest_with_progress(owner, name, text, &mut |_, _| {})
    }

    /// [`ingest`](Self::ingest), telling `progress` how many chunks are embedded.
    ///
    /// # Errors
    /// Those of [`ingest`](Self::ingest).
    pub fn ingest_with_progress(
        &self,
        owner: &Owner,
        name: &str,
        text: &str,
        progress: Progress<'_>,
    ) -> Result<Ingested, Error> {
        self.check(owner, name, text)?;
        let config = ChunkConfig::new(CHUNK).with_overlap(OVERLAP);
        let splitter = TextSplitter::new(config.expect("the overlap is less than a chunk"));
        let chunks: Vec<_> = sections(text).flat_map(|section| splitter.chunks(section)).collect();

        // Embedding is slow and can fail, so it comes before the transaction.
        let mut vectors = Vec::new();
        if let Some(embedder) = self.embedder.as_deref() {
            for batch in chunks.chunks(embedder.batch_size().max(1)) {
                vectors.extend(Vector::embed(embedder, batch)?);
                progress(vectors.len() as u64, chunks.len() as u64);
            }
        }
        let replaced = self.database.write(|sql| {
            let replaced = delete(sql, owner, Some(name))? > 0;
            sql.execute(
                "INSERT INTO document (owner, name, bytes) VALUES (?, ?, ?)",
                params![owner.column(), name, text.len() as i64],
            )?;
            self.insert_chunks(sql, sql.last_insert_rowid(), &chunks, &vectors)?;
            Ok(replaced)
        })?;
        Ok(Ingested { name: name.to_owned(), chunks: chunks.len(), replaced })
    }

    fn check(&self, owner: &Owner, name: &str, text: &str) -> Result<(), Error> {
        if name.trim().is_empty() || name.len() > LONGEST_NAME || name.contains(char::is_control) {
            return Err(Error::InvalidName);
        }
        if text.len() as u64 > self.max_document_bytes {
            return Err(Error::TooLarge { name: name.to_owned(), limit: self.max_document_bytes });
        }
        if text.trim().is_empty() {
            return Err(Error::BlankDocument { name: name.to_owned() });
        }
        if *owner == Owner::User {
            return Ok(());
        }
        let others: f64 = self.database.read(|sql| {
            let query = "SELECT total(bytes) FROM document WHERE owner = ? AND name != ?";
            sql.query_row(query, params![owner.column(), name], |row| row.get(0))
        })?;
        if others as u64 + text.len() as u64 > self.max_plugin_bytes {
            return Err(Error::PluginFull { limit: self.max_plugin_bytes });
        }
        Ok(())
    }

    fn insert_chunks(
        &self,
        sql: &Connection,
        document: i64,
        chunks: &[&str],
        vectors: &[Vector],
    ) -> rusqlite::Result<()> {
        let mut chunk = sql.prepare_cached("INSERT INTO chunk (document, text) VALUES (?, ?)")?;
        let mut words = sql.prepare_cached("INSERT INTO words (rowid, text) VALUES (?, ?)")?;
        let mut vector = sql.prepare_cached("INSERT INTO vector VALUES (?, ?, ?)")?;
        let model = self.embedder.as_deref().map(Embedder::model);
        for (position, text) in chunks.iter().enumerate() {
            let id = chunk.insert(params![document, text])?;
            words.execute(params![id, words::spaced(text)])?;
            vector.execute(params![id, model, vectors.get(position).map(Vector::to_bytes)])?;
        }
        Ok(())
    }
}

/// For each chunk the splitter looks through all the text that is left, so its time would grow with
/// the square of a document's length. This cuts the text first, at the best boundary in reach.
fn sections(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let reach = &text[..text.floor_char_boundary(SECTION)];
        let after = |boundary: &&str| Some(reach.rfind(boundary)? + boundary.len());
        let boundaries = ["\n\n", "\n", ". ", "。", " "].iter().filter(|_| text.len() > SECTION);
        let end = boundaries.filter_map(after).find(|end| *end > SECTION / 2);
        let section;
        (section, text) = text.split_at(end.unwrap_or(reach.len()));
        Some(section).filter(|section| !section.is_empty())
    })
}
