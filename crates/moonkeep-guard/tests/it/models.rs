use moonkeep_guard::*;
use moonkeep_value::{KeyPath, Value};
use serde_json::{Value as Json, json};

use crate::named;

/// Reads entries, each completed by the required fields that it leaves out.
fn read(entries: Json) -> (Vec<ModelEntry>, String) {
    let complete = |entry: &Json| {
        let mut whole = json!({
            "PATTERN": "acme", "CAPABILITIES": ["TEXT_INPUT"],
            "SOURCE_URL": "https://example.org", "SOURCE_CHECKED_ON": "2026-02-28",
        });
        whole.as_object_mut().unwrap().extend(entry.as_object().unwrap().clone());
        whole
    };
    let list: Json = entries.as_array().unwrap().iter().map(complete).collect();
    let (entries, findings) = ModelEntry::read_list(&Value::from(&list), &KeyPath::from("MODELS"));
    (entries, findings.iter().map(|it| format!("{}: {it}\n", it.severity)).collect())
}

fn plugin(id: &str, entry: Json) -> ModelPlugin {
    let (entries, findings) = read(json!([entry]));
    assert_eq!(findings, "");
    ModelPlugin::new(id, entries)
}

fn acme() -> Model<'static> {
    Model::new("acme/acme-7b-chat", ProviderFamily::Groq)
}

#[test]
fn patterns_meet_normalized_names() {
    for (entry, family, id, expected) in [
        (json!({"PATTERN": "gpt-5", "MATCH": "PREFIX"}), "OPEN_AI", "GPT 5__mini!", true),
        (json!({"PATTERN": "gpt-5", "MATCH": "PREFIX"}), "OPEN_AI", "gpt-5.1", false),
        (json!({"PATTERN": "gpt-5", "MATCH": "PREFIX"}), "OPEN_AI", "my-gpt-5", false),
        (json!({"PATTERN": "gpt-5"}), "OPEN_AI", "my-gpt-5-mini", true),
        (json!({"PATTERN": "gpt-5"}), "OPEN_AI", "chatgpt-5", false),
        (json!({"PATTERN": "gpt-5", "MATCH": "substring"}), "OPEN_AI", "chatgpt-5.1", true),
        (json!({"PATTERN": "gpt-5", "MATCH": "EXACT"}), "OPEN_AI", "gpt-5-mini", false),
        (json!({"PATTERN": "gpt-5", "MATCH": "EXACT"}), "OPEN_ROUTER", "openai/gpt-5:free", true),
        (json!({"PATTERN": "qwen3-8b", "MATCH": "EXACT"}), "SELF_HOSTED", "qwen3:8b", true),
        (json!({"ALSO_CONTAINS": ["vl", "7b"]}), "GROQ", "acme-7b-vl", true),
        (json!({"ALSO_CONTAINS": ["vl", "7b"]}), "GROQ", "acme-27b-vl", false),
        (json!({"NOT_CONTAINS": ["base", "vl"]}), "GROQ", "acme-vl", false),
        (json!({"NOT_CONTAINS": ["base"]}), "GROQ", "acme-database", true),
        (json!({"ONLY_ON": "groq"}), "GROQ", "acme", true),
        (json!({"ONLY_ON": "GROQ"}), "GWDG", "acme", false),
        (json!({"ONLY_FROM": "OPEN_AI"}), "OPEN_AI", "acme", true),
        (json!({"ONLY_FROM": "OPEN_AI"}), "LITE_LLM", "router/openai/acme", true),
        (json!({"ONLY_FROM": "META"}), "HUGGINGFACE", "meta-llama/acme:novita", true),
        (json!({"ONLY_FROM": "META"}), "SELF_HOSTED", "acme", false),
    ] {
        let profile = Profile::of(&Model::new(id, named(family)), [&plugin("p", entry.clone())]);
        assert_eq!(profile.source().is_some(), expected, "{entry} on {id}");
    }
    let from_meta = plugin("p", json!({"ONLY_FROM": "META"}));
    assert!(Profile::of(&acme().with_vendor("Meta"), [&from_meta]).source().is_some());
}

#[test]
fn the_more_specific_entry_wins_whatever_its_plugin() {
    let ascending = [
        json!({"MATCH": "SUBSTRING", "PATTERN": "acme-7b-chat"}),
        json!({}),
        json!({"ONLY_ON": "GROQ"}),
        json!({"ONLY_ON": "GROQ", "ONLY_FROM": "ACME"}),
        json!({"NOT_CONTAINS": ["base"]}),
        json!({"NOT_CONTAINS": ["base"], "ALSO_CONTAINS": ["7b"]}),
        json!({"PATTERN": "7b-chat"}),
        json!({"MATCH": "PREFIX"}),
        json!({"MATCH": "PREFIX", "PATTERN": "acme-7b-chat"}),
        json!({"MATCH": "EXACT", "PATTERN": "acme-7b-chat"}),
    ];
    for pair in ascending.windows(2) {
        let vague = plugin("vague", pair[0].clone()).with_organization(true);
        assert!(Profile::of(&acme(), [&vague]).source().is_some());
        let profile = Profile::of(&acme(), [&plugin("specific", pair[1].clone()), &vague]);
        assert_eq!((profile.source().unwrap().plugin(), profile.ties()), ("specific", &[][..]));
    }
}

#[test]
fn equal_entries_go_by_organization_then_priority_and_ties_are_reported() {
    let ranking = |plugins: &[ModelPlugin]| {
        let profile = Profile::of(&acme(), plugins);
        let sources = profile.source().into_iter().chain(profile.ties());
        sources.map(ProfileSource::plugin).collect::<Vec<_>>().join(" ")
    };
    let same = |id| plugin(id, json!({}));
    assert_eq!(
        ranking(&[same("org").with_organization(true), same("local").with_priority(9)]),
        "org"
    );
    assert_eq!(ranking(&[same("high").with_priority(1), same("low")]), "high");
    assert_eq!(ranking(&[same("first"), same("second")]), "second first");
    assert_eq!(
        ranking(&[same("high").with_priority(1), plugin("other", json!({"PATTERN": "chat"}))]),
        "high other"
    );
}

#[test]
fn each_detail_comes_from_the_first_layer_that_knows_it() {
    let described = plugin(
        "p",
        json!({
            "CAPABILITIES": ["TEXT_INPUT", "AUDIO_INPUT"], "CONTEXT_WINDOW": 100, "CONTEXT_WINDOW_RAISABLE_TO": 400,
            "TOKENIZER_KIND": "TIKTOKEN", "TOKENIZER_ID": "o200k", "MAX_IMAGES_PER_MESSAGE": 3, "MAX_IMAGES_PER_REQUEST": 8,
        }),
    );
    let overrides =
        json!({"CONTEXT_WINDOW": 300, "AUDIO_INPUT": false, "MAX_IMAGES_PER_MESSAGE": 0});
    let reported = acme().with_reported_context_window(200);
    let overridden = reported.clone().with_overrides(serde_json::from_value(overrides).unwrap());
    let profiles = [acme().with_reported_context_window(0), reported, overridden]
        .map(|model| Profile::of(&model, [&described]));

    let windows =
        profiles.each_ref().map(|it| (it.context_window(), it.context_window_raisable_to()));
    assert_eq!(windows, [(Some(100), Some(400)), (Some(200), None), (Some(300), None)]);
    let [.., profile] = profiles;
    let capabilities = [Capability::TextInput, Capability::AudioInput, Capability::FunctionCalling];
    assert_eq!(capabilities.map(|it| profile.supports(it)), [Some(true), Some(false), Some(false)]);
    assert_eq!(
        (profile.max_images_per_message(), profile.max_images_per_request()),
        (Some(0), Some(8))
    );
    assert_eq!(
        (profile.kind(), profile.tokenizer()),
        (Some(ModelKind::Chat), Some((TokenizerKind::Tiktoken, "o200k")))
    );
}

#[test]
fn unknown_stays_unknown() {
    let profile = Profile::of(&acme(), [&plugin("p", json!({"PATTERN": "other"}))]);
    assert_eq!(profile.supports(Capability::FunctionCalling), None);
    assert_eq!((profile.context_window(), profile.reasoning(), profile.kind()), (None, None, None));
}

#[test]
fn three_flags_correct_how_a_model_reasons() {
    for (described, overrides, expected) in [
        (None, json!({"ALWAYS_REASONING": true, "OPTIONAL_REASONING": true}), Some("ALWAYS")),
        (None, json!({"ALWAYS_REASONING": false}), None),
        (None, json!({"ALWAYS_REASONING": false, "OPTIONAL_REASONING": false}), Some("NONE")),
        (Some("NONE"), json!({"REASONING_BY_DEFAULT": true}), Some("ON_BY_DEFAULT")),
        (Some("ALWAYS"), json!({"OPTIONAL_REASONING": true}), Some("OPTIONAL")),
        (Some("ALWAYS"), json!({"OPTIONAL_REASONING": false}), Some("ALWAYS")),
        (Some("ALWAYS"), json!({"ALWAYS_REASONING": false}), Some("NONE")),
        (Some("ON_BY_DEFAULT"), json!({"OPTIONAL_REASONING": true}), Some("ON_BY_DEFAULT")),
        (Some("ON_BY_DEFAULT"), json!({"REASONING_BY_DEFAULT": false}), Some("OPTIONAL")),
        (Some("OPTIONAL"), json!({"OPTIONAL_REASONING": false}), Some("NONE")),
    ] {
        let plugin = described.map(|it| plugin("p", json!({"REASONING": it})));
        let model = acme().with_overrides(serde_json::from_value(overrides.clone()).unwrap());
        assert_eq!(
            Profile::of(&model, &plugin).reasoning(),
            expected.map(named),
            "{described:?} {overrides}"
        );
    }
}

#[test]
fn one_invalid_field_rejects_its_entry_and_no_other() {
    let (entries, findings) = read(json!([
        {"PATTERN": "Acme 7B", "NOT_CONTAINS": ["base", "--"]},
        {"CAPABILITIES": []},
        {"CAPABILITIES": ["TEXT_INPUT", "FUNCTION_CALING"]},
        {"REASONING": "SOMETIMES", "CONTEXT_WINDOW": 0, "MAX_IMAGES_PER_MESSAGE": -1},
        {"CONTEXT_WINDOW_RAISABLE_TO": 10, "TOKENIZER_ID": "o200k"},
        {"CONTEXT_WINDOW": 20, "CONTEXT_WINDOW_RAISABLE_TO": 10, "TOKENIZER_KIND": "TIKTOKEN"},
        {"SOURCE_URL": null},
        {"SOURCE_CHECKED_ON": "2026-02-30"},
        {"SOURCE_CHECKED_ON": "20260228"},
        {"CONTEXT_WINDOWS": 10},
        {},
    ]));
    assert_eq!(entries.len(), 2);
    insta::assert_snapshot!(findings, @r#"
    error: `MODELS[1].PATTERN` is not normalized, so it would never match; write "acme-7b"
    error: `MODELS[1].NOT_CONTAINS[2]` names nothing; write a part of the model's name
    error: `MODELS[2].CAPABILITIES` must be a list of at least 1 item, found 0 usable; write a list of at least 1 item
    error: `MODELS[3].CAPABILITIES[2]` must be one of TEXT_INPUT, AUDIO_INPUT, SPEECH_INPUT, VIDEO_INPUT, SINGLE_IMAGE_INPUT, MULTIPLE_IMAGE_INPUT, TEXT_OUTPUT, AUDIO_OUTPUT, IMAGE_OUTPUT, SPEECH_OUTPUT, VIDEO_OUTPUT, EMBEDDING or 5 more, found "FUNCTION_CALING"; did you mean "FUNCTION_CALLING"?
    error: `MODELS[4].REASONING` must be one of NONE, OPTIONAL, ON_BY_DEFAULT, ALWAYS, found "SOMETIMES"; write one of these names, as a string
    error: `MODELS[4].CONTEXT_WINDOW` must be a whole number from 1 to 4294967295, found 0; write a whole number from 1 to 4294967295
    error: `MODELS[4].MAX_IMAGES_PER_MESSAGE` must be a whole number from 0 to 4294967295, found -1; write a whole number from 0 to 4294967295
    error: `MODELS[5].CONTEXT_WINDOW_RAISABLE_TO` needs `CONTEXT_WINDOW`; set both, or neither
    error: `MODELS[5].TOKENIZER_ID` needs `TOKENIZER_KIND`; set both, or neither
    error: `MODELS[6].CONTEXT_WINDOW_RAISABLE_TO` is smaller than `CONTEXT_WINDOW`; write at least 20
    error: `MODELS[6].TOKENIZER_KIND` needs `TOKENIZER_ID`; set both, or neither
    error: `MODELS[7]` lacks the field `SOURCE_URL`; set `SOURCE_URL` to a non-blank string
    error: `MODELS[8].SOURCE_CHECKED_ON` is not a date; write it as "YYYY-MM-DD"
    error: `MODELS[9].SOURCE_CHECKED_ON` is not a date; write it as "YYYY-MM-DD"
    warning: unknown field `CONTEXT_WINDOWS`; did you mean `CONTEXT_WINDOW`?
    warning: `MODELS[11]` is for the same models as `MODELS[10]`, and replaces it; keep one of the two
    "#);
}
