//! How many passages a search by keywords finds, beside FTS5 with its own English stemmer.

use moonkeep_knowledge::{Index, Owner};

use crate::keywords::found;

/// Each line has a language, a passage and a search for it. A language model wrote and labelled it.
const SET: &str = include_str!("recall.tsv");

#[test]
fn the_docs_give_the_measured_recall() {
    let rows = Vec::from_iter(SET.lines().map(|line| Vec::from_iter(line.split('\t'))));
    let (index, bare) =
        (Index::in_memory().unwrap(), rusqlite::Connection::open_in_memory().unwrap());
    bare.execute_batch("CREATE VIRTUAL TABLE t USING fts5 (text, tokenize = 'porter unicode61')")
        .unwrap();
    for (number, row) in rows.iter().enumerate() {
        index.ingest(&Owner::User, &number.to_string(), row[1]).unwrap();
        bare.execute("INSERT INTO t (rowid, text) VALUES (?, ?)", (number as i64, row[1])).unwrap();
    }
    let mut best = bare.prepare("SELECT CAST(rowid AS TEXT) FROM t(?) ORDER BY rank").unwrap();
    let mut bare_search = |query: &str| {
        let query = format!("\"{}\"", query.replace(' ', "\" OR \""));
        Vec::from_iter(best.query_map([query], |it| it.get::<_, String>(0)).unwrap().flatten())
    };
    let mut table = String::new();
    for language in ["English", "German"] {
        let mut counts = [0; 4];
        for (number, row) in rows.iter().enumerate().filter(|(_, row)| row[0] == language) {
            for (side, hits) in [found(&index, row[2]), bare_search(row[2])].iter().enumerate() {
                let rank = hits.iter().position(|it| *it == number.to_string());
                counts[2 * side] += usize::from(rank == Some(0));
                counts[2 * side + 1] += usize::from(rank.is_some_and(|it| it < 3));
            }
        }
        assert!(counts[0] >= counts[2] && counts[1] >= counts[3], "{language}: {counts:?}");
        table += &format!("| {language} | {} |\n", counts.map(|it| it.to_string()).join(" | "));
    }
    let docs = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/knowledge.md");
    let docs = std::fs::read_to_string(docs).unwrap();
    assert!(docs.contains(&table), "docs/knowledge.md should have these rows:\n{table}");
}
