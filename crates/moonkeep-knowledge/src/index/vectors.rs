//! Vectors, and keeping them those of the current model.

use rusqlite::params;

use super::Index;
use crate::{Embedder, Error, Progress};

/// The fewest chunks that one transaction embeds.
const STEP: usize = 32;

/// An embedding of length 1, so that a dot product is the cosine.
pub(super) struct Vector(Vec<f32>);

impl Vector {
    /// Holds any embedder to its contract.
    pub(super) fn embed(embedder: &dyn Embedder, texts: &[&str]) -> Result<Vec<Self>, Error> {
        let fail = |what: &str| {
            let model = embedder.model();
            Error::Embedder(format!("{model} gave {what}; check that it is an embedding model"))
        };
        let vectors = embedder.embed(texts)?;
        if vectors.len() != texts.len() {
            return Err(fail(&format!("{} vectors for {} texts", vectors.len(), texts.len())));
        }
        let scaled = vectors.into_iter().map(|vector| {
            let length = vector.iter().map(|it| it * it).sum::<f32>().sqrt();
            let scaled = || Self(vector.iter().map(|it| it / length).collect());
            length.is_normal().then(scaled).ok_or_else(|| fail("a vector without a direction"))
        });
        scaled.collect()
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|it| it.to_le_bytes()).collect()
    }

    pub(super) fn byte_count(&self) -> usize {
        size_of_val(self.0.as_slice())
    }

    pub(super) fn from_bytes(stored: &[u8]) -> Self {
        Self(stored.as_chunks().0.iter().map(|it| f32::from_le_bytes(*it)).collect())
    }

    pub(super) fn values(&self) -> &[f32] {
        &self.0
    }

    pub(super) fn cosine(&self, other: &Self) -> f32 {
        self.0.iter().zip(&other.0).map(|(own, other)| own * other).sum()
    }
}

impl Index {
    /// Embeds the chunks that have no vector or another model's, and says how many there were.
    /// `progress` hears of chunks.
    ///
    /// [`search`](Self::search) does this when it has to. Call it after a change of embedder to
    /// show progress and spare the first search the wait.
    ///
    /// # Errors
    /// The embedder or the database fails. What was done stays done.
    pub fn embed_missing(&self, progress: Progress<'_>) -> Result<u64, Error> {
        self.embedder.as_deref().map_or(Ok(0), |embedder| self.catch_up(embedder, None, progress))
    }

    /// A server can swap the model behind a name. Vectors of other dimensions than `like` show it.
    pub(super) fn catch_up(
        &self,
        embedder: &dyn Embedder,
        like: Option<&Vector>,
        progress: Progress<'_>,
    ) -> Result<u64, Error> {
        let stale: Vec<i64> = self.database.read(|sql| {
            sql.prepare("SELECT chunk FROM vector WHERE model IS NOT ? OR length(data) != ?")?
                .query_map(
                    params![embedder.model(), like.map(|it| it.byte_count() as i64)],
                    |row| row.get(0),
                )?
                .collect()
        })?;
        let batch_size = embedder.batch_size().max(1);
        let mut done = 0;
        for step in stale.chunks(STEP.next_multiple_of(batch_size)) {
            let chunks = self.texts(step)?;
            let texts: Vec<_> = chunks.iter().map(|(_, text)| text.as_str()).collect();
            let mut vectors = Vec::new();
            for batch in texts.chunks(batch_size) {
                vectors.extend(Vector::embed(embedder, batch)?);
            }
            self.database.write(|sql| {
                let mut update =
                    sql.prepare("UPDATE vector SET model = ?, data = ? WHERE chunk = ?")?;
                chunks.iter().zip(&vectors).try_for_each(|((id, _), vector)| {
                    update.execute(params![embedder.model(), vector.to_bytes(), id]).map(drop)
                })
            })?;
            done += step.len() as u64;
            progress(done, stale.len() as u64);
        }
        Ok(done)
    }

    /// Leaves out the chunks that have been removed meanwhile.
    fn texts(&self, chunks: &[i64]) -> Result<Vec<(i64, String)>, Error> {
        self.database.read(|sql| {
            sql.prepare("SELECT id, text FROM chunk WHERE id IN (SELECT value FROM json_each(?))")?
                .query_map([format!("{chunks:?}")], |row| row.try_into())?
                .collect()
        })
    }
}
