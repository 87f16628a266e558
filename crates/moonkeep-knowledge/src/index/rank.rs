//! Finding and ordering the chunks for a query.

use std::collections::HashMap;

use rusqlite::{Connection, params};

use super::vectors::Vector;
use super::{Hit, Index, Visible, words};
use crate::Error;

/// How many characters of a query count. A whole message may be given as one.
const LONGEST_QUERY: usize = 2000;
/// How many of the best keyword matches add to a hybrid score.
const CANDIDATES: usize = 200;
/// The share of meaning in a hybrid score. The rest is the keywords'.
const MEANING: f64 = 0.7;

/// The chunks that the owner `?1` may not see, and none if that is null.
macro_rules! hidden_chunks {
    () => {
        "(SELECT chunk.id FROM document CROSS JOIN chunk ON chunk.document = document.id
          WHERE ?1 IS NOT NULL AND owner > '' AND owner != ?1)"
    };
}

/// Chunk IDs with their scores, best first.
type Ranking = Vec<(i64, f64)>;

impl Index {
    /// At most `count` chunks, best first. Of a long query, the first 2,000 characters count.
    ///
    /// By keywords, a hit shares a word with the query. The best one's similarity is the share of
    /// the query's words that it holds, and the others' fall with their BM25 score. With an
    /// embedder, similarity is 0.3 times that plus 0.7 times the cosine of query and chunk.
    ///
    /// # Errors
    /// The query is blank, or the embedder or the database fails.
    pub fn search(
        &self,
        visible: Visible<'_>,
        query: &str,
        count: usize,
    ) -> Result<Vec<Hit>, Error> {
        let query: String = query.trim().chars().take(LONGEST_QUERY).collect();
        if query.is_empty() {
            return Err(Error::BlankQuery);
        }
        let Some(embedder) = self.embedder.as_deref() else {
            return self.database.read(|sql| hits(sql, by_keywords(sql, visible, &query, count)?));
        };

        let vector = Vector::embed(embedder, &[&query])?.remove(0);
        let attempt = || {
            self.database.read(|sql| {
                let keywords = by_keywords(sql, visible, &query, count.max(CANDIDATES))?;
                let cosines = cosines(sql, visible, embedder.model(), &vector)?;
                cosines.map(|cosines| hits(sql, blend(cosines, keywords, count))).transpose()
            })
        };
        if let Some(hits) = attempt()? {
            return Ok(hits);
        }
        self.catch_up(embedder, Some(&vector), &mut |_, _| {})?;
        attempt()?.ok_or_else(|| {
            let cause = "the vectors keep changing; let every process use the same model";
            Error::Embedder(cause.to_owned())
        })
    }
}

fn by_keywords(
    sql: &Connection,
    visible: Visible<'_>,
    query: &str,
    count: usize,
) -> rusqlite::Result<Ranking> {
    let terms = words::terms(query);
    if terms.is_empty() {
        return Ok(Vec::new());
    }
    let limit = i64::try_from(count).unwrap_or(i64::MAX);
    let ranking: Ranking = sql
        .prepare_cached(concat!(
            "SELECT rowid, -bm25(words) AS score FROM words WHERE words MATCH ?2 AND +rowid NOT IN ",
            hidden_chunks!(),
            " ORDER BY score DESC, rowid LIMIT ?3"
        ))?
        .query_map(params![visible.column(), terms.join(" OR "), limit], |row| row.try_into())?
        .collect::<Result<_, _>>()?;
    let Some(&(best, best_score)) = ranking.first() else { return Ok(ranking) };

    // BM25 has no upper bound, and relative to the best alone, a match on "the" would score 1.
    let mut holds = sql.prepare_cached("SELECT 1 FROM words WHERE words MATCH ? AND rowid = ?")?;
    let mut held = 0.0;
    for term in &terms {
        held += f64::from(holds.exists(params![term, best])?);
    }
    let share = held / terms.len() as f64;
    Ok(ranking.into_iter().map(|(id, score)| (id, score / best_score * share)).collect())
}

/// Each visible chunk's cosine with `query`, unless one has no vector of this model.
fn cosines(
    sql: &Connection,
    visible: Visible<'_>,
    model: &str,
    query: &Vector,
) -> rusqlite::Result<Option<Vec<(i64, f32)>>> {
    sql.prepare_cached(concat!(
        "SELECT chunk, iif(model = ?2, data, x'') FROM vector WHERE +chunk NOT IN ",
        hidden_chunks!()
    ))?
    .query_map(params![visible.column(), model], |row| {
        let id = row.get(0)?;
        Ok(query.cosine(row.get_ref(1)?.as_blob()?).map(|cosine| (id, cosine)))
    })?
    .collect()
}

fn blend(cosines: Vec<(i64, f32)>, keywords: Ranking, count: usize) -> Ranking {
    let keywords: HashMap<_, _> = keywords.into_iter().collect();
    let scored = cosines.into_iter().map(|(id, cosine)| {
        let by_keywords = keywords.get(&id).copied().unwrap_or(0.0);
        (id, MEANING * f64::from(cosine).clamp(0.0, 1.0) + (1.0 - MEANING) * by_keywords)
    });
    let mut ranking: Ranking = scored.filter(|(_, score)| *score > 0.0).collect();
    ranking.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    ranking.truncate(count);
    ranking
}

fn hits(sql: &Connection, ranking: Ranking) -> rusqlite::Result<Vec<Hit>> {
    let mut chunk = sql.prepare_cached(
        "SELECT name, text FROM chunk JOIN document ON document.id = document WHERE chunk.id = ?",
    )?;
    let hits = ranking.into_iter().map(|(id, similarity)| {
        chunk
            .query_row([id], |row| Ok(Hit { document: row.get(0)?, text: row.get(1)?, similarity }))
    });
    hits.collect()
}
