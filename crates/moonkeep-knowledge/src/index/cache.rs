//! A coarse copy of the vectors in memory, which tells the few chunks that can be among the best.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use rusqlite::{Connection, params};

use super::vectors::Vector;

/// Covers the rounding of floats.
const SLACK: f32 = 1e-4;

/// The vectors of one index in a quarter of their size, read at the first search by meaning and
/// again after each change. Clones share it.
#[derive(Clone, Default)]
#[doc(hidden)]
pub struct VectorCache(Arc<Mutex<Option<Arc<Coarse>>>>);

pub(super) struct Coarse {
    generation: i64,
    model: String,
    dimensions: usize,
    /// The chunks that have no vector of this model and these dimensions.
    pub(super) stale: Vec<i64>,
    rows: Vec<Scaling>,
    /// `dimensions` values for each row.
    values: Vec<i8>,
}

struct Scaling {
    chunk: i64,
    /// What one step of its values stands for.
    step: f32,
    /// Its distance from the exact vector, which bounds the error of any cosine.
    error: f32,
}

/// Where one chunk's cosine lies.
pub(super) struct Bounds {
    pub(super) chunk: i64,
    pub(super) least: f32,
    pub(super) most: f32,
}

impl VectorCache {
    pub(super) fn current(
        &self,
        sql: &Connection,
        model: &str,
        dimensions: usize,
    ) -> rusqlite::Result<Arc<Coarse>> {
        let generation = sql.query_row("SELECT value FROM generation", [], |row| row.get(0))?;
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let wanted = (generation, model, dimensions);
        let copy =
            match kept.take().filter(|it| (it.generation, &*it.model, it.dimensions) == wanted) {
                Some(copy) => copy,
                None => Arc::new(Coarse::read(sql, generation, model, dimensions)?),
            };
        Ok(Arc::clone(kept.insert(copy)))
    }
}

impl Coarse {
    fn read(
        sql: &Connection,
        generation: i64,
        model: &str,
        dimensions: usize,
    ) -> rusqlite::Result<Self> {
        let (mut stale, mut rows, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let mut query = sql.prepare("SELECT chunk, iif(model = ?, data, x'') FROM vector")?;
        let mut stored = query.query(params![model])?;
        while let Some(row) = stored.next()? {
            let (chunk, vector) = (row.get(0)?, Vector::from_bytes(row.get_ref(1)?.as_blob()?));
            let vector = vector.values();
            if vector.len() != dimensions {
                stale.push(chunk);
                continue;
            }
            let step = vector.iter().fold(f32::MIN_POSITIVE, |most, it| it.abs().max(most)) / 127.0;
            let start = values.len();
            values.extend(vector.iter().map(|it| (it / step + 0.5_f32.copysign(*it)) as i8));
            let misses =
                vector.iter().zip(&values[start..]).map(|(it, &kept)| it - step * f32::from(kept));
            rows.push(Scaling { chunk, step, error: misses.map(|it| it * it).sum::<f32>().sqrt() });
        }
        Ok(Self { generation, model: model.to_owned(), dimensions, stale, rows, values })
    }

    pub(super) fn bounds(&self, query: &Vector) -> Vec<Bounds> {
        // The query has length 1, so no sum can overflow below 250,000 dimensions.
        let scale = f32::from(i16::MAX);
        let whole = Vec::from_iter(query.values().iter().map(|it| (it * scale) as i16));
        let query_error = (self.dimensions as f32).sqrt() / scale;
        let bounds = |(row, values): (&Scaling, &[i8])| {
            let products = values.iter().zip(&whole).map(|(&a, &b)| i32::from(a) * i32::from(b));
            let cosine = products.fold(0, i32::wrapping_add) as f32 * row.step / scale;
            let error = row.error + query_error * (1.0 + row.error) + SLACK;
            Bounds { chunk: row.chunk, least: cosine - error, most: cosine + error }
        };
        self.rows.iter().zip(self.values.chunks_exact(self.dimensions)).map(bounds).collect()
    }
}

impl fmt::Debug for VectorCache {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("VectorCache").finish_non_exhaustive()
    }
}
