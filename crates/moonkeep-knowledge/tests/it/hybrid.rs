//! The index with an embedder.

use std::path::Path;
use std::sync::Arc;

use moonkeep_knowledge::{Embedder, Error, Index, Owner, Visible};

use crate::keywords::{fill, found};

/// One dimension for each topic, which counts the topic's words. It fails on "poison".
pub(crate) struct Topics(&'static str, &'static [&'static str]);

pub(crate) const FIRST: Topics = Topics("first", &["vacation holiday", "train rail"]);
const SWAPPED: Topics = Topics("swapped", &["train rail", "vacation holiday"]);
const DOCUMENTS: &[(&str, &str)] = &[("leave", "paid vacation"), ("travel", "by train, form T7")];

impl Embedder for Topics {
    fn model(&self) -> &str {
        self.0
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Error> {
        let embed = |text: &&str| {
            let count = |topic: &&str| topic.split(' ').filter(|word| text.contains(word)).count();
            let vector = self.1.iter().map(|topic| count(topic) as f32).chain([0.1]);
            (!text.contains("poison")).then(|| vector.collect())
        };
        texts.iter().map(embed).collect::<Option<_>>().ok_or(Error::Embedder("poisoned".into()))
    }
}

pub(crate) fn open(file: impl AsRef<Path>, topics: Topics) -> Index {
    Index::open(file).unwrap().with_embedder(Arc::new(topics))
}

#[test]
fn meaning_and_keywords_both_count() {
    let index = fill(open(":memory:", FIRST), DOCUMENTS);
    let best = |query| index.search(Visible::All, query, 1).unwrap().remove(0);
    assert_eq!(best("holiday").document, "leave");
    assert!((best("holiday").similarity - 0.7).abs() < 1e-6);
    assert!((best("vacation").similarity - 1.0).abs() < 1e-6);
    assert_eq!(best("T7").document, "travel");
}

#[test]
fn another_plugins_documents_stay_hidden() {
    let index = fill(open(":memory:", FIRST), &DOCUMENTS[1..]);
    index.ingest(&Owner::LocalPlugin("p".into()), "leave", "vacation").unwrap();
    let best = |id: &str| {
        let owner = Owner::LocalPlugin(id.into());
        index.search(Visible::To(&owner), "holiday", 1).unwrap().remove(0).document
    };
    assert_eq!([best("p"), best("q")], ["leave", "travel"]);
}

#[test]
fn a_change_of_model_embeds_again() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("index.sqlite");
    fill(Index::open(&file).unwrap(), DOCUMENTS);

    let (first, mut heard) = (open(&file, FIRST), Vec::new());
    assert_eq!(first.embed_missing(&mut |done, total| heard.push((done, total))).unwrap(), 2);
    assert_eq!(heard, [(2, 2)]);
    assert_eq!(first.embed_missing(&mut |_, _| {}).unwrap(), 0);

    // Against the first model's vectors, this one would find the other document.
    assert_eq!(found(&open(&file, SWAPPED), "holiday")[0], "leave");
    let grown = Topics(SWAPPED.0, &["vacation holiday", "lunch", "train rail"]);
    assert_eq!(found(&open(&file, grown), "holiday")[0], "leave");
}

#[test]
fn a_failing_embedder_is_an_error_and_loses_nothing() {
    let index = fill(open(":memory:", FIRST), DOCUMENTS);
    let late_failure = "Some words. ".repeat(2000) + "poison";
    let error = index.ingest(&Owner::User, "leave", &late_failure).unwrap_err();
    assert_eq!(error.to_string(), "the embedder failed: poisoned");
    assert_eq!(index.search(Visible::All, "holiday", 1).unwrap()[0].text, "paid vacation");
    assert!(matches!(index.search(Visible::All, "paid poison", 1), Err(Error::Embedder(_))));
}

/// Its vectors lie so close together that a coarse copy cannot order them.
struct Crowded;

impl Embedder for Crowded {
    fn model(&self) -> &str {
        "crowded"
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Error> {
        let embed = |text: &&str| {
            let number: f32 = text.trim_start_matches('q').parse().unwrap();
            (1..=16).map(|at| 1.0 + (number * at as f32 * 0.37).sin() / 16.0).collect()
        };
        Ok(texts.iter().map(embed).collect())
    }
}

#[test]
fn the_copy_in_memory_changes_no_rank_and_follows_other_connections() {
    let folder = tempfile::tempdir().unwrap();
    let open =
        || Index::open(folder.path().join("index")).unwrap().with_embedder(Arc::new(Crowded));
    let (index, other) = (open(), open());
    for number in 0..150 {
        other.ingest(&Owner::User, &format!("d{number}"), &number.to_string()).unwrap();
    }
    for query in ["q1000", "q2000", "q3000"] {
        let all = index.search(Visible::All, query, usize::MAX).unwrap();
        assert_eq!(
            (all.len(), &index.search(Visible::All, query, 10).unwrap()[..]),
            (150, &all[..10])
        );
    }
    other.ingest(&Owner::User, "d0", "1000").unwrap();
    assert_eq!(index.search(Visible::All, "q1000", 1).unwrap()[0].text, "1000");
}
