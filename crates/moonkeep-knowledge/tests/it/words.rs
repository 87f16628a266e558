//! Words as people write them.

use moonkeep_knowledge::Visible;

use crate::keywords::{found, index};

#[test]
fn spelling_that_people_do_not_mean_makes_no_difference() {
    for (text, queries) in [
        ("직원은 휴가를 신청합니다.", &["휴가", "\u{1112}\u{1172}\u{1100}\u{1161}", "휴가는"][..]),
        ("Hauptstraße", &["Hauptstrasse", "HAUPTSTRAẞE", "Straße"]),
        ("Łódź", &["Lodz"]),
        ("άδεια", &["αδεια", "ΆΔΕΙΑ", "άδειες"]),
        ("Ёлка", &["елка", "ёлки"]),
        ("Müller", &["Mueller", "muller"]),
        ("İstanbul, Diyarbakır", &["istanbul", "DIYARBAKIR"]),
        ("the oﬃce’s ＶＰＮ", &["office", "vpn"]),
        ("Ur\u{AD}laub", &["urlaub"]),
        ("ﾊﾟｽﾜｰﾄﾞを変更", &["パスワード"]),
        ("إِجَازَة", &["اجازة"]),
        ("นโยบายการลาพักร้อน", &["พักร้อน"]),
        ("API를 호출", &["api"]),
        ("per E-Mail", &["email", "mail"]),
        ("by email", &["e-mail"]),
        ("runs on Node.js", &["nodejs"]),
        ("Die Anträge", &["Antrag"]),
        ("two policies", &["policy"]),
    ] {
        let index = index(&[("1", text), ("2", "nothing")]);
        for query in queries {
            assert_eq!(found(&index, query), ["1"], "{query} in {text}");
        }
    }
}

#[test]
fn the_exact_word_ranks_above_other_forms_and_compounds() {
    let index = index(&[
        ("1", "Den Urlaubsantrag nehmen alle Abteilungen an."),
        (
            "2",
            "Wer Urlaub will, gibt den Antrag in seiner Abteilung ab und wartet dann eine Weile.",
        ),
        ("3", "Das Bundesurlaubsgesetz gilt in Deutschland für alle, die hier arbeiten."),
        ("4", "휴가를 신청합니다"),
        ("5", "여름 휴가 규정 안내 문서입니다"),
    ]);
    assert_eq!(found(&index, "Urlaub"), ["2", "1", "3"]);
    assert_eq!(found(&index, "Antrag"), ["2", "1"]);
    assert_eq!(found(&index, "Abteilung"), ["2", "1"]);
    assert_eq!(found(&index, "Abteilungen"), ["1", "2"]);
    assert_eq!(found(&index, "휴가"), ["5", "4"]);
    assert_eq!(index.search(Visible::All, "Gesetz", 1).unwrap()[0].similarity, 0.5);
}

#[test]
fn a_technical_term_keeps_its_symbols() {
    let index = index(&[
        ("1", "We write C++."),
        ("2", "They write C# (.NET)."),
        ("3", "Plain C on the net, see 204 and HR."),
        ("4", "Form HR-204 lives in node.js, in max_retries."),
    ]);
    for (query, expected) in [
        ("c++", &["1"][..]),
        ("C#", &["2"]),
        ("c", &["3"]),
        (".net", &["2", "3"]),
        ("hr-204", &["4", "3"]),
        ("node.js", &["4"]),
        ("retries", &["4"]),
    ] {
        assert_eq!(found(&index, query), expected, "{query}");
    }
}

#[test]
fn a_documents_name_counts_without_its_extension() {
    let index = index(&[("hr/parental-leave.md", "Up to fourteen months."), ("b.md", "Trains.")]);
    assert_eq!(found(&index, "parental leave"), ["hr/parental-leave.md"]);
    assert_eq!(found(&index, "md"), [""; 0]);
}

#[test]
fn an_index_of_the_first_format_is_upgraded_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("index.sqlite");
    let sql = rusqlite::Connection::open(&file).unwrap();
    sql.execute_batch(include_str!("../../src/index/schema.sql")).unwrap();
    sql.execute_batch(
        "INSERT INTO document VALUES (1, '', 'a', 13); INSERT INTO chunk VALUES (1, 1, 'Urlaubsantrag');
         INSERT INTO words (rowid, text) VALUES (1, 'Urlaubsantrag');
         INSERT INTO vector VALUES (1, 'first', x'00000000000000000000803f');
         CREATE TABLE generation (is_in_the_way)",
    )
    .unwrap();
    let before = std::fs::read(&file).unwrap();
    assert!(moonkeep_knowledge::Index::open(&file).is_err());
    assert!(std::fs::read(&file).unwrap() == before);

    sql.execute_batch("DROP TABLE generation").unwrap();
    let index = crate::hybrid::open(&file, crate::hybrid::FIRST);
    assert_eq!(index.embed_missing(&mut |_, _| {}).unwrap(), 0);
    assert!((index.search(Visible::All, "Antrag", 1).unwrap()[0].similarity - 0.85).abs() < 1e-6);
    assert!(index.remove(&moonkeep_knowledge::Owner::User, "a").unwrap());
    assert_eq!(found(&index, "Antrag"), [""; 0]);
}

#[test]
fn the_words_that_make_a_question_do_not_outrank_its_topic() {
    let index = index(&[
        ("1", "Wie kann ich drucken?"),
        ("2", "Urlaub wird bei der Führungskraft beantragt."),
        ("3", "The WHO gives advice."),
    ]);
    assert_eq!(found(&index, "Wie kann ich Urlaub beantragen?"), ["2"]);
    assert_eq!(found(&index, "wie kann ich"), ["1"]);
    assert_eq!(found(&index, "WHO news"), ["3"]);
}
