//! Searching and ingesting documents, beside FTS5 alone.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use moonkeep_knowledge::{Embedder, Error, Index, Owner, Visible};
use rusqlite::Connection;

use crate::measure::race;
use crate::row::{Amount, Row};

const CHUNKS: usize = 100_000;
/// A common, a middling and a rare word.
const QUERY: [u32; 3] = [20, 700, 15_000];

pub(crate) fn rows() -> Result<Vec<Row>> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("index.sqlite");
    let (keywords, paragraphs) = (Index::open(&file)?, paragraphs());
    for (number, document) in paragraphs.chunks(1000).enumerate() {
        let ingested =
            keywords.ingest(&Owner::User, &number.to_string(), &document.join("\n\n"))?;
        ensure!(ingested.chunks == document.len(), "each paragraph should be one chunk");
    }
    let text_bytes = paragraphs.iter().map(|it| it.len() as u64).sum();
    let sizes = [file.metadata()?.len(), text_bytes].map(Amount::Bytes);
    let hybrid = Index::open(&file)?.with_embedder(Arc::new(Hashed));
    hybrid.embed_missing(&mut |_, _| {})?;

    let query = QUERY.map(word).join(" ");
    check_top_ten(&keywords, &hybrid, &paragraphs, &query)?;

    let bare = bare_index(&folder.path().join("bare.sqlite"), &paragraphs)?;
    let search = |index: &Index| {
        let bare_search = || {
            let mut query = bare.prepare("SELECT text FROM t(?) ORDER BY rank LIMIT 3")?;
            let texts = query.query_map([QUERY.map(word).join(" OR ")], |row| row.get(0))?;
            Ok(texts.collect::<Result<Vec<String>, _>>()?)
        };
        race(10, || Ok(index.search(Visible::All, &query, 3)?), bare_search)
    };
    let growth = |separator| {
        let [long, short] = [20_000, 2000].map(|count| paragraphs[..count].join(separator));
        let ingest = |text| Ok(Index::in_memory()?.ingest(&Owner::User, "text", text)?);
        race(3, || ingest(&long), || ingest(&short))
    };
    Ok(vec![
        Row::new("A keyword query over 100,000 chunks, against bare FTS5", search(&keywords)?)
            .at_most(2.0),
        Row::new("A repeated hybrid query over them, with 384 dimensions", search(&hybrid)?)
            .at_most(1.5),
        Row::new("Their index without vectors, against their text", sizes),
        Row::new("Ingesting 10 MB in paragraphs, against 1 MB", growth("\n\n")?).at_most(12.0),
        Row::new("The same on one line", growth(" ")?).at_most(12.0),
    ])
}

/// Holds the hybrid search against the scores of all chunks, computed one by one.
fn check_top_ten(
    keywords: &Index,
    hybrid: &Index,
    paragraphs: &[String],
    query: &str,
) -> Result<()> {
    let hits = keywords.search(Visible::All, query, 200)?.into_iter();
    let by_keywords: HashMap<_, _> = hits.map(|it| (it.text, it.similarity)).collect();
    let dot = |a: &[f32], b: &[f32]| f64::from(a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>());
    let asked = Hashed.embed(&[query])?.remove(0);
    let mut scores = Vec::new();
    for text in paragraphs {
        let own = Hashed.embed(&[text])?.remove(0);
        let cosine = dot(&own, &asked) / (dot(&own, &own) * dot(&asked, &asked)).sqrt();
        scores.push((0.7 * cosine.max(0.0) + 0.3 * by_keywords.get(text).unwrap_or(&0.0), text));
    }
    scores.sort_by(|a, b| b.0.total_cmp(&a.0));
    let found = hybrid.search(Visible::All, query, 10)?;
    ensure!(
        found.iter().map(|it| &it.text).eq(scores[..10].iter().map(|it| it.1)),
        "the top ten differ"
    );
    Ok(())
}

/// About 500 characters each, of words whose frequency falls with their number as in real text.
fn paragraphs() -> Vec<String> {
    let mut random = fractions(1);
    let mut next = |_| word(50_000_f32.powf(random.next().unwrap_or(0.0)) as u32);
    (0..CHUNKS).map(|_| (0..76).map(&mut next).collect::<Vec<_>>().join(" ") + ".").collect()
}

/// A word of letters, so that it has stems and parts. A rarer one is longer, with 2 to 9 letters.
fn word(number: u32) -> String {
    let letters =
        fractions(u64::from(number) << 32).skip(2).map(|it| char::from(b'a' + (it * 26.0) as u8));
    letters.take(2 + number.ilog2() as usize / 2).collect()
}

fn bare_index(file: &Path, paragraphs: &[String]) -> Result<Connection> {
    let sql = Connection::open(file)?;
    sql.execute_batch("CREATE VIRTUAL TABLE t USING fts5 (text, tokenize = porter); BEGIN")?;
    for paragraph in paragraphs {
        sql.execute("INSERT INTO t VALUES (?)", [paragraph])?;
    }
    sql.execute_batch("COMMIT")?;
    Ok(sql)
}

/// Costs next to nothing, so that the index is measured and not a model.
struct Hashed;

impl Embedder for Hashed {
    fn model(&self) -> &str {
        "hashed"
    }

    fn batch_size(&self) -> usize {
        10_000
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Error> {
        let vector = |text: &&str| fractions(text.bytes().map(u64::from).sum()).take(384).collect();
        Ok(texts.iter().map(vector).collect())
    }
}

/// Numbers from 0 to 1, by Knuth's linear congruential generator.
fn fractions(mut state: u64) -> impl Iterator<Item = f32> {
    std::iter::repeat_with(move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 40) as f32 / (1 << 24) as f32
    })
}
