//! Cutting a document into chunks, and storing them.

use std::borrow::Cow;

use rusqlite::{Connection, params};
use text_splitter::{ChunkConfig, TextSplitter};

use super::vectors::Vector;
use super::words::Row;
use super::{Index, Ingested, Owner, delete};
use crate::{Embedder, Error, Progress, Section};

/// In characters: about 200 English tokens, which the smallest embedding models read whole.
const CHUNK: usize = 800;
const OVERLAP: usize = 100;
/// In bytes: the most that the splitter sees at once.
const STRETCH: usize = 16 << 10;
const LONGEST_NAME: usize = 1024;

/// A shorter `data:` address does no harm.
const SHORTEST_DATA: usize = 64;

/// The file that a document came from.
#[derive(PartialEq)]
pub(crate) struct Origin {
    pub(crate) source: String,
    pub(crate) digest: Vec<u8>,
}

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
        self.store(owner, name, &[Section::new(text)], None, progress)
    }

    /// Stores what an [`Extractor`](crate::Extractor) has read, so that each hit names its page or
    /// heading.
    ///
    /// # Errors
    /// Those of [`ingest`](Self::ingest).
    pub fn ingest_sections(
        &self,
        owner: &Owner,
        name: &str,
        sections: &[Section],
    ) -> Result<Ingested, Error> {
        self.store(owner, name, sections, None, &mut |_, _| {})
    }

    pub(crate) fn store(
        &self,
        owner: &Owner,
        name: &str,
        sections: &[Section],
        origin: Option<&Origin>,
        progress: Progress<'_>,
    ) -> Result<Ingested, Error> {
        let texts = Vec::from_iter(sections.iter().map(|it| without_inline_data(&it.text)));
        let bytes = texts.iter().map(|it| it.len() as u64).sum();
        self.check(owner, name, bytes)?;
        let config = ChunkConfig::new(CHUNK).with_overlap(OVERLAP);
        let splitter = TextSplitter::new(config.expect("the overlap is less than a chunk"));
        let (mut chunks, mut places) = (Vec::new(), Vec::new());
        for (section, text) in sections.iter().zip(&texts) {
            chunks.extend(stretches(text).flat_map(|stretch| splitter.chunks(stretch)));
            places.resize(chunks.len(), section);
        }
        if chunks.is_empty() {
            return Err(Error::BlankDocument { name: name.to_owned() });
        }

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
            let (source, digest) = origin.map(|it| (&it.source, &it.digest)).unzip();
            sql.execute(
                "INSERT INTO document (owner, name, bytes, source, digest) VALUES (?, ?, ?, ?, ?)",
                params![owner.column(), name, bytes as i64, source, digest],
            )?;
            let (document, title) = (sql.last_insert_rowid(), words_of_name(name));
            let mut chunk = sql.prepare_cached(
                "INSERT INTO chunk (document, text, page, heading) VALUES (?, ?, ?, ?)",
            )?;
            let mut vector = sql.prepare_cached("INSERT INTO vector VALUES (?, ?, ?)")?;
            let model = self.embedder.as_deref().map(Embedder::model);
            for (position, (text, place)) in chunks.iter().zip(&places).enumerate() {
                let id = chunk.insert(params![document, text, place.page, place.heading])?;
                let heading = place.heading.as_deref().filter(|it| !text.contains(it));
                index_words(sql, id, title.clone().with(heading.unwrap_or_default()).with(text))?;
                vector.execute(params![id, model, vectors.get(position).map(Vector::to_bytes)])?;
            }
            Ok(replaced)
        })?;
        Ok(Ingested { name: name.to_owned(), chunks: chunks.len(), replaced })
    }

    fn check(&self, owner: &Owner, name: &str, bytes: u64) -> Result<(), Error> {
        if name.trim().is_empty() || name.len() > LONGEST_NAME || name.contains(char::is_control) {
            return Err(Error::InvalidName);
        }
        if bytes > self.max_document_bytes {
            return Err(Error::TooLarge { name: name.to_owned(), limit: self.max_document_bytes });
        }
        if *owner == Owner::User {
            return Ok(());
        }
        let others: f64 = self.database.read(|sql| {
            let query = "SELECT total(bytes) FROM document WHERE owner = ? AND name != ?";
            sql.query_row(query, params![owner.column(), name], |row| row.get(0))
        })?;
        if others as u64 + bytes > self.max_plugin_bytes {
            return Err(Error::PluginFull { limit: self.max_plugin_bytes });
        }
        Ok(())
    }
}

/// Fills an empty table of words from the stored chunks.
pub(super) fn index_all_words(sql: &Connection) -> rusqlite::Result<()> {
    let mut query = sql.prepare(
        "SELECT chunk.id, name, text FROM chunk JOIN document ON document.id = document ORDER BY 1",
    )?;
    let mut chunks = query.query([])?;
    while let Some(chunk) = chunks.next()? {
        let row = words_of_name(chunk.get_ref(1)?.as_str()?).with(chunk.get_ref(2)?.as_str()?);
        index_words(sql, chunk.get(0)?, row)?;
    }
    Ok(())
}

fn index_words(sql: &Connection, chunk: i64, row: Row) -> rusqlite::Result<()> {
    sql.prepare_cached("INSERT INTO words (rowid, word, stem, ending) VALUES (?, ?, ?, ?)")?
        .execute(params![chunk, row.words, row.stems, row.endings])
        .map(drop)
}

/// A document's name counts in each of its chunks, without the extension of a file.
fn words_of_name(name: &str) -> Row {
    let stem = name.rsplit_once('.').filter(|_| crate::extract::is_readable(name));
    Row::default().with(stem.map_or(name, |(stem, _)| stem))
}

/// Leaves out the content of each `data:` address, such as an inline image.
fn without_inline_data(text: &str) -> Cow<'_, str> {
    const MARK: &str = ";base64,";
    let is_data = |it: char| it.is_ascii_alphanumeric() || "+/=%".contains(it);
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(at) = rest.find(MARK) {
        let (before, data) = rest.split_at(at + MARK.len());
        kept += before;
        // The data may be wrapped, in which case each line but its last is long.
        let mut length = 0;
        loop {
            let line = data[length..].find(|it| !is_data(it)).unwrap_or(data.len() - length);
            length += line;
            if line < SHORTEST_DATA / 2 || !data[length..].starts_with('\n') {
                break;
            }
            let next = data[length + 1..].split(|it| !is_data(it)).next().unwrap_or_default();
            if next.len() < SHORTEST_DATA / 2 {
                break;
            }
            length += 1;
        }
        rest = &data[if length < SHORTEST_DATA { 0 } else { length }..];
    }
    if kept.is_empty() { text.into() } else { (kept + rest).into() }
}

/// For each chunk the splitter looks through all the text that is left, so its time would grow with
/// the square of a document's length. This cuts the text first, at the best boundary in reach.
fn stretches(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let reach = &text[..text.floor_char_boundary(STRETCH)];
        let after = |boundary: &&str| Some(reach.rfind(boundary)? + boundary.len());
        let boundaries = ["\n\n", "\n", ". ", "。", " "].iter().filter(|_| text.len() > STRETCH);
        let end = boundaries.filter_map(after).find(|end| *end > STRETCH / 2);
        let stretch;
        (stretch, text) = text.split_at(end.unwrap_or(reach.len()));
        Some(stretch).filter(|stretch| !stretch.is_empty())
    })
}
