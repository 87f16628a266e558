//! Search with a real model, which is downloaded once into Cargo's target folder.

use std::sync::{Arc, LazyLock};

use moonkeep_knowledge::{Hub, Index, LocalEmbedder, Owner, Visible};

/// Each line has a name, a passage, a question in other words, and a search in the passage's own.
/// Passages and labels were written by a language model.
const HANDBOOK: &str = include_str!("handbook.tsv");

static HYBRID: LazyLock<Index> = LazyLock::new(|| {
    let hub = Hub::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/models"));
    let folder = hub.fetch("sentence-transformers/all-MiniLM-L6-v2", &mut |_, _| {}).unwrap();
    keywords().with_embedder(Arc::new(LocalEmbedder::load(folder).unwrap()))
});

fn rows() -> impl Iterator<Item = [&'static str; 4]> {
    HANDBOOK.lines().map(|line| line.split('\t').collect::<Vec<_>>().try_into().unwrap())
}

fn keywords() -> Index {
    let index = Index::in_memory().unwrap();
    for [name, passage, ..] in rows() {
        index.ingest(&Owner::User, name, passage).unwrap();
    }
    index
}

fn rank(index: &Index, query: &str, document: &str) -> Option<usize> {
    index.search(Visible::All, query, 99).unwrap().iter().position(|hit| hit.document == document)
}

#[test]
fn a_question_finds_a_passage_in_other_words() {
    let question = "how many days off do I get";
    // By keywords, it has only the `days` of `workdays`.
    assert_eq!(rank(&keywords(), question, "vacation"), Some(6));
    assert_eq!(rank(&HYBRID, question, "vacation"), Some(2));
}

#[test]
fn the_docs_give_the_measured_recall() {
    let mut table = String::new();
    for (search, index) in [("Keywords", &keywords()), ("Hybrid", &HYBRID)] {
        table += &format!("| {search} |");
        for column in [2, 3] {
            let ranks: Vec<_> = rows().filter_map(|row| rank(index, row[column], row[0])).collect();
            for count in [1, 3] {
                table += &format!(" {} |", ranks.iter().filter(|rank| **rank < count).count());
            }
        }
        table += "\n";
    }
    let docs = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/knowledge.md");
    let docs = std::fs::read_to_string(docs).unwrap_or_default();
    assert!(docs.contains(&table), "docs/knowledge.md should have these rows:\n{table}");
}

#[test]
fn a_wrong_folder_or_name_is_explained() {
    let folder = tempfile::tempdir().unwrap();
    assert!(LocalEmbedder::load(&folder).unwrap_err().to_string().contains("config.json"));
    for name in ["MiniLM", "../model", "a/b/c", "a/.."] {
        let error = Hub::new(folder.path()).fetch(name, &mut |_, _| {}).unwrap_err();
        assert!(error.to_string().contains("owner/model"), "{error}");
    }
}
