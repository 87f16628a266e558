//! The index without an embedder.

use std::collections::BTreeSet;

use moonkeep_knowledge::{Error, Index, Owner, Visible};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

pub(crate) fn index(documents: &[(&str, &str)]) -> Index {
    fill(Index::in_memory().unwrap(), documents)
}

pub(crate) fn fill(index: Index, documents: &[(&str, &str)]) -> Index {
    for (name, text) in documents {
        index.ingest(&Owner::User, name, text).unwrap();
    }
    index
}

pub(crate) fn found(index: &Index, query: &str) -> Vec<String> {
    index.search(Visible::All, query, 9).unwrap().into_iter().map(|hit| hit.document).collect()
}

#[test]
fn similarity_starts_at_the_share_of_words_found() {
    let index = index(&[("both", "paid vacation"), ("one", "paid lunch"), ("none", "trains")]);
    let scores = |query| -> Vec<_> {
        let hits = index.search(Visible::All, query, 9).unwrap();
        hits.into_iter().map(|hit| (hit.document, hit.similarity)).collect()
    };
    let hits = scores("paid vacation");
    assert_eq!((hits.len(), &hits[0]), (2, &("both".into(), 1.0)));
    assert!(0.0 < hits[1].1 && hits[1].1 < 0.5, "{hits:?}");
    assert_eq!(scores("trains often run late"), [("none".into(), 0.25)]);
}

#[test]
fn words_match_as_people_type_them() {
    let index = index(&[
        ("en", "The employee’s vacations: see HR-204, NOT the wiki."),
        ("de", "Die Büros schließen früh."),
        ("zh", "员工每年有三十天带薪假期。"),
        ("ja", "有給休暇は年に三十日です。"),
        ("hi", "छुट्टी के नियम"),
    ]);
    for query in
        ["VACATION", "employee's", "hr-204", "NOT", "text:wiki", "\"wiki", "(wiki*", "wiki\0"]
    {
        assert_eq!(found(&index, query), ["en"], "{query}");
    }
    for (query, document) in [
        ("buros", "de"),
        ("Bu\u{308}ros", "de"),
        ("假期多久？", "zh"),
        ("休暇", "ja"),
        ("छुट्टी", "hi"),
    ] {
        assert_eq!(found(&index, query), [document], "{query}");
    }
    for query in ["wik*", "*", "\"\"", "'; DROP TABLE chunk; --"] {
        assert_eq!(found(&index, query), [""; 0], "{query}");
    }
    assert!(matches!(index.search(Visible::All, " \n", 3), Err(Error::BlankQuery)));
}

#[test]
fn a_long_document_is_found_by_its_chunk() {
    let filler = "Nothing happens in this sentence. ".repeat(200);
    let index = index(&[("long", &format!("{filler}The vault opens at nine. {filler}"))]);
    let hits = index.search(Visible::All, "vault", 1).unwrap();
    assert!(hits[0].text.contains("The vault opens at nine.") && hits[0].text.len() <= 800);
    assert!(index.documents(Visible::All).unwrap()[0].chunks > 16);
}

#[test]
fn no_word_of_a_long_document_is_cut_or_lost() {
    let words: Vec<_> = (0..6000).map(|number| format!("ö{number}")).collect();
    let index = index(&[("long", &format!("all {}", words.join(" all ")))]);
    let hits = index.search(Visible::All, "all", usize::MAX).unwrap();
    let stored: BTreeSet<_> = hits.iter().flat_map(|hit| hit.text.split(' ')).collect();
    assert_eq!(stored, words.iter().map(String::as_str).chain(["all"]).collect());
}

#[test]
fn a_known_name_is_replaced_and_becomes_the_newest() {
    let index = index(&[("a", "apples"), ("b", "bananas")]);
    assert!(index.ingest(&Owner::User, "a", "cherries").unwrap().replaced);
    assert_eq!(found(&index, "apples"), [""; 0]);
    assert_eq!(found(&index, "cherries"), ["a"]);
    let names: Vec<_> =
        index.documents(Visible::All).unwrap().into_iter().map(|it| it.name).collect();
    assert_eq!(names, ["a", "b"]);

    assert!(index.remove(&Owner::User, "a").unwrap());
    assert!(!index.remove(&Owner::User, "a").unwrap());
    assert_eq!(found(&index, "cherries bananas"), ["b"]);
}

#[test]
fn a_folders_documents_are_removed_together() {
    let index = index(&[("a/1", "x"), ("a/b/2", "x"), ("ab/3", "x"), ("b/a/4", "x")]);
    assert_eq!(index.remove_below(&Owner::User, "a/").unwrap(), ["a/1", "a/b/2"]);
    assert_eq!(index.remove_below(&Owner::User, "%").unwrap(), [""; 0]);
    assert_eq!(index.remove_below(&Owner::User, "ab/3").unwrap(), ["ab/3"]);
    assert!(!index.is_empty().unwrap());
    assert_eq!(index.remove_below(&Owner::User, "b").unwrap(), ["b/a/4"]);
    assert!(index.is_empty().unwrap());
}

#[test]
fn a_refused_document_leaves_the_old_one() {
    let index = index(&[("a", "apples")]).with_max_document_bytes(10).with_max_plugin_bytes(12);
    let check = |owner, name, text| index.ingest(owner, name, text).unwrap_err().to_string();
    let (user, plugin) = (&Owner::User, &Owner::LocalPlugin("p".into()));
    insta::assert_snapshot!(check(user, "a", " \n"), @r#"the document "a" is blank; give it some text"#);
    insta::assert_snapshot!(check(user, "a", "eleven byte"), @r#"the document "a" passes the limit of 10 bytes; split it"#);
    assert!(check(user, "a\nb", "pears").contains("one line"));
    assert_eq!(found(&index, "apples"), ["a"]);

    index.ingest(plugin, "one", "12345678").unwrap();
    index.ingest(plugin, "one", "87654321").unwrap();
    assert!(check(plugin, "two", "12345").contains("limit of 12 bytes"));
}

#[test]
fn a_plugin_sees_the_users_documents_and_replaces_only_its_own() {
    let index = index(&[("notes", "shared by the user")]);
    // The same ID does not make the same owner.
    let (p, q) = (Owner::LocalPlugin("id".into()), Owner::OrganizationPlugin("id".into()));
    for (owner, text) in [(&p, "shared by p"), (&q, "shared by q")] {
        assert!(!index.ingest(owner, "notes", text).unwrap().replaced);
    }
    let texts = |visible| -> Vec<_> {
        index.search(visible, "shared", 2).unwrap().into_iter().map(|hit| hit.text).collect()
    };
    assert_eq!(texts(Visible::To(&q)), ["shared by q", "shared by the user"]);
    assert_eq!(index.documents(Visible::To(&q)).unwrap().len(), 2);
    let all = index.documents(Visible::All).unwrap();
    let owners = Vec::from_iter(all.iter().map(|it| (it.plugin.as_deref(), it.organization)));
    assert_eq!(owners, [(Some("id"), true), (Some("id"), false), (None, false)]);

    assert_eq!(index.remove_all(&q).unwrap(), 1);
    assert_eq!([&p, &q].map(|owner| index.has_any(owner).unwrap()), [true, false]);
    assert_eq!(texts(Visible::All), ["shared by p", "shared by the user"]);
}

#[test]
fn a_file_is_shared_and_a_bad_one_is_named_and_kept() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("index.sqlite");
    std::thread::scope(|threads| {
        for name in ["a", "b", "c"] {
            threads.spawn(|| fill(Index::open(&file).unwrap(), &[(name, "apples")]));
        }
    });
    assert_eq!(found(&Index::open(&file).unwrap(), "apples").len(), 3);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777, 0o600);

    rusqlite::Connection::open(&file).unwrap().pragma_update(None, "user_version", 3).unwrap();
    let newer = std::fs::read(&file).unwrap();
    assert!(Index::open(&file).unwrap_err().to_string().contains("has format 3, and this release"));
    assert!(std::fs::read(&file).unwrap() == newer);

    std::fs::write(&file, "my notes").unwrap();
    let message = Index::open(&file).unwrap_err().to_string();
    assert!(message.contains("index.sqlite: file is not a database; restore"), "{message}");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "my notes");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_query_is_text(query in r#"(?s)(.|["*:^(){}+-]| AND | OR | NOT | NEAR\(|apples|假){1,12}"#) {
        let index = index(&[("a", "apples and pears"), ("b", "not apples 假")]);
        let hits = index.search(Visible::All, &format!("{query} pears"), 9).unwrap();
        prop_assert!(hits.iter().any(|hit| hit.document == "a"));
        prop_assert!(hits.iter().all(|hit| (0.0..=1.0).contains(&hit.similarity)));
        prop_assert!(hits.is_sorted_by(|a, b| a.similarity >= b.similarity));
    }
}
