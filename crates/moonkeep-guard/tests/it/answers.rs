use moonkeep_guard::NoJson::{Absent, CutOff};
use moonkeep_guard::{find_json_list, find_json_object};
use proptest::prelude::*;
use serde_json::Value as Json;

#[test]
fn an_object_is_found_among_other_text() {
    for answer in [
        r#"Sure! {"a": 1} Anything else?"#,
        "```json\n{\"a\": 1}\n```",
        r#"For {name}, take {"a": 1}"#,
        r#"A stray { and then {"a": 1}"#,
        r#"{"a": 1} {"b": 2}"#,
        r#"[{"a": 1}]"#,
        "\u{feff}{\"a\": 1}\r\n",
    ] {
        assert_eq!(find_json_object(answer), Ok(r#"{"a": 1}"#), "{answer}");
    }
}

#[test]
fn an_object_comes_back_unchanged_and_unvalidated() {
    for object in [
        "{}",
        "{title: 'Mars'}",
        "{url: https://example.org\n}",
        r#"{"a": "}", "b": {"c": "\"}"}, "d": "\\"}"#,
        "{ // the plan\n \"a\": 1}",
        "{ // a 5\" disk }\n \"a\": 1 /* { */}",
        r#"{"a": 1 // never ends }"#,
        r#"{"a": 1 /*/}"#,
    ] {
        assert_eq!(find_json_object(&format!("Here: {object} Done.")), Ok(object));
    }
}

#[test]
fn cut_off_is_told_from_none() {
    for answer in
        [r#"{"a": {"b": 1}, "c"#, r#"{"a": "}"#, r#"{"a": "\"#, "Here: {\n", "{title: 'Ma"]
    {
        assert_eq!(find_json_object(answer), Err(CutOff), "{answer}");
    }
    for answer in ["", "I cannot help.", "Blocks open with { in C.", "}"] {
        assert_eq!(find_json_object(answer), Err(Absent), "{answer}");
    }
}

#[test]
fn a_list_holds_objects_or_nothing() {
    for (answer, expected) in [
        (
            r#"See [1] and [this](a.md): [{"a": [1]}, {"b": "]"}]."#,
            Ok(r#"[{"a": [1]}, {"b": "]"}]"#),
        ),
        ("- [ ] an Item[], ![](a.png), [{name}](b.md)\n[ {} ]", Ok("[ {} ]")),
        ("Nothing matches: []", Ok("[]")),
        ("```json[]```", Ok("[]")),
        (r#"{"items": [{"a": 1}]}"#, Ok(r#"[{"a": 1}]"#)),
        ("[{title: 'Mars'}]", Ok("[{title: 'Mars'}]")),
        (r#"[{"a": []}, {"b""#, Err(CutOff)),
        ("Here: [", Err(CutOff)),
        ("As [1] and [2, 3] show.", Err(Absent)),
    ] {
        assert_eq!(find_json_list(answer), expected, "{answer}");
    }
}

fn object() -> impl Strategy<Value = Json> {
    let text = || r#"[a-c{}\[\]"\\/*\né😀 ]{0,6}"#;
    let table =
        move |values| prop::collection::btree_map(text(), values, 0..4).prop_map(Json::from_iter);
    let leaf = prop_oneof![text().prop_map(Json::from), any::<i32>().prop_map(Json::from)];
    let value = leaf.prop_recursive(3, 12, 3, move |inner| {
        prop_oneof![prop::collection::vec(inner.clone(), 0..3).prop_map(Json::from), table(inner)]
    });
    table(value.boxed())
}

const PROSE: &str = r#"(Sure|é|"|\{name\}|\{ x|\[1\]|\[a\]\(b\)|```json|\}|\n| ){0,6}"#;

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn json_in_prose_comes_back_exactly(
        before in PROSE, after in PROSE, objects in prop::collection::vec(object(), 0..3), pretty: bool,
    ) {
        let write = |json: &Json| if pretty { format!("{json:#}") } else { json.to_string() };
        for object in objects.iter().map(write) {
            let answer = format!("{before}\n{object}{after}");
            prop_assert_eq!(find_json_object(&answer), Ok(object.as_str()));
        }
        let list = write(&objects.into());
        let answer = format!("{before}\n{list}{after}");
        prop_assert_eq!(find_json_list(&answer), Ok(list.as_str()));
    }

    #[test]
    fn every_beginning_of_an_object_is_cut_off(object in object()) {
        let text = object.to_string();
        for (end, _) in text.char_indices().skip(1) {
            prop_assert_eq!(find_json_object(&text[..end]), Err(CutOff));
        }
    }

    #[test]
    fn whatever_is_found_lies_in_its_brackets(answer in r#"[{}\[\]"\\/*:é\n ]{0,16}"#) {
        assert!(find_json_object(&answer).iter().all(|it| it.starts_with('{') && it.ends_with('}')));
        assert!(find_json_list(&answer).iter().all(|it| it.starts_with('[') && it.ends_with(']')));
    }
}
