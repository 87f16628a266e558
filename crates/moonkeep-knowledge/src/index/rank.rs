//! Finding and ordering the chunks for a query.

use std::collections::BTreeMap;
use std::thread;

use rusqlite::{Connection, params};

use super::cache::Bounds;
use super::vectors::Vector;
use super::words::Query;
use super::{Hit, Index, Visible};
use crate::Error;

/// How many characters of a query count. A whole message may be given as one.
const LONGEST_QUERY: usize = 2000;
/// How many of the best keyword matches add to a hybrid score.
const CANDIDATES: usize = 200;
/// The share of meaning in a hybrid score. The rest is the keywords'.
const MEANING: f64 = 0.7;
/// How much of a word a chunk holds that has it only inside another.
const PART: f64 = 0.5;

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
                let coarse = self.cache.current(sql, embedder.model(), vector.values().len())?;
                let hidden: Vec<i64> = sql
                    .prepare_cached(concat!("SELECT id FROM ", hidden_chunks!(), " ORDER BY 1"))?
                    .query_map([visible.column()], |row| row.get(0))?
                    .collect::<Result<_, _>>()?;
                let is_visible = |chunk: &i64| hidden.binary_search(chunk).is_err();
                if coarse.stale.iter().any(is_visible) {
                    return Ok(None);
                }
                let (keywords, mut bounds) = thread::scope(|threads| {
                    let scan =
                        thread::Builder::new().spawn_scoped(threads, || coarse.bounds(&vector));
                    let keywords = by_keywords(sql, visible, &query, count.max(CANDIDATES));
                    let scanned = scan.ok().and_then(|it| it.join().ok());
                    (keywords, scanned.unwrap_or_else(|| coarse.bounds(&vector)))
                });
                bounds.retain(|it| is_visible(&it.chunk));
                hits(sql, blend(sql, &vector, &bounds, keywords?, count)?).map(Some)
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
    let query = Query::new(query);
    if query.words.is_empty() {
        return Ok(Vec::new());
    }
    let limit = i64::try_from(count).unwrap_or(i64::MAX);
    let ranking: Ranking = sql
        .prepare_cached(concat!(
            "SELECT rowid, -bm25(words, 1.0, 1.0, 0.5) AS score FROM words
             WHERE words MATCH ?2 AND +rowid NOT IN ",
            hidden_chunks!(),
            " ORDER BY score DESC, rowid LIMIT ?3"
        ))?
        .query_map(params![visible.column(), query.expression(), limit], |row| row.try_into())?
        .collect::<Result<_, _>>()?;
    let Some(&(best, best_score)) = ranking.first() else { return Ok(ranking) };

    // BM25 has no upper bound, and relative to the best alone, a match on "the" would score 1.
    let mut holds = sql.prepare_cached("SELECT 1 FROM words WHERE words MATCH ? AND rowid = ?")?;
    let mut held = 0.0;
    for word in &query.words {
        if holds.exists(params![word.forms, best])? {
            held += 1.0;
        } else if let Some(part) = &word.part {
            held += PART * f64::from(holds.exists(params![part, best])?);
        }
    }
    // A chunk that has only the joined form of a term, such as `email` for `e-mail`, holds no word.
    let share = f64::max(held, PART) / query.words.len() as f64;
    Ok(ranking.into_iter().map(|(id, score)| (id, score / best_score * share)).collect())
}

/// Ranks as the exact cosines of all chunks would, but reads only those that can be among the best.
fn blend(
    sql: &Connection,
    query: &Vector,
    bounds: &[Bounds],
    keywords: Ranking,
    count: usize,
) -> rusqlite::Result<Ranking> {
    let Some(last) = count.min(bounds.len()).checked_sub(1) else { return Ok(Vec::new()) };
    // Keywords only add, so a chunk without them must reach the cosine that `count` others surely have.
    let mut least = Vec::from_iter(bounds.iter().map(|it| it.least));
    let bar = *least.select_nth_unstable_by(last, |a, b| b.total_cmp(a)).1;
    let near = bounds.iter().filter(|it| it.most >= bar).map(|it| (it.chunk, 0.0));
    let mut candidates = BTreeMap::from_iter(near);
    candidates.extend(keywords);

    let mut stored = sql.prepare_cached("SELECT data FROM vector WHERE chunk = ?")?;
    let mut ranking = Ranking::new();
    for (id, by_keywords) in candidates {
        let vector =
            stored.query_row([id], |row| Ok(Vector::from_bytes(row.get_ref(0)?.as_blob()?)))?;
        let cosine = f64::from(query.cosine(&vector)).clamp(0.0, 1.0);
        ranking.push((id, MEANING * cosine + (1.0 - MEANING) * by_keywords));
    }
    ranking.retain(|(_, score)| *score > 0.0);
    ranking.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    ranking.truncate(count);
    Ok(ranking)
}

fn hits(sql: &Connection, ranking: Ranking) -> rusqlite::Result<Vec<Hit>> {
    let mut chunk = sql.prepare_cached(
        "SELECT name, text, page, heading FROM chunk JOIN document ON document.id = document
         WHERE chunk.id = ?",
    )?;
    let hits = ranking.into_iter().map(|(id, similarity)| {
        let (document, text, page, heading) = chunk.query_row([id], |row| row.try_into())?;
        Ok(Hit { document, text, similarity, page, heading })
    });
    hits.collect()
}
