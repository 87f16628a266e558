//! The rules of each object type.

use moonkeep_host::Action;
use serde_json::{Value as Json, json};

use crate::support::{Home, SECRET, lines};

/// A table, and the Lua fields of its smallest valid entry.
type Kind = (&'static str, &'static str);

const PROVIDER: &str = "UsedLLMProvider = 'SELF_HOSTED', Host = 'VLLM',
    Hostname = 'https://example.org', Model = { Id = 'm', DisplayName = 'M' }";
const LLM: Kind = ("LLM_PROVIDERS", "InstanceName = 'A', $provider");
const EMBEDDING: Kind = ("EMBEDDING_PROVIDERS", "Name = 'A', $provider");
const TRANSCRIPTION: Kind = ("TRANSCRIPTION_PROVIDERS", "Name = 'A', $provider");
const TEMPLATE: Kind = ("CHAT_TEMPLATES", "Name = 'A', SystemPrompt = ''");
const PROFILE: Kind = ("PROFILES", "Name = 'A', NeedToKnow = '', Actions = ''");
const POLICY: Kind = (
    "DOCUMENT_ANALYSIS_POLICIES",
    "PolicyName = 'A', PolicyDescription = 'B', AnalysisRules = 'C', OutputRules = 'D'",
);
const SOURCE: Kind = (
    "DATA_SOURCES",
    "Name = 'A', Type = 'ERI_V1', Hostname = 'https://example.org', Port = 443, MaxMatches = 5,
    AuthMethod = 'NONE', SecurityPolicy = 'ALLOW_ANY', SelectedRetrievalId = 'r'",
);

/// A home whose plugin has one entry `e`, after the statements `change`.
fn deployed((table, fields): Kind, change: &str) -> Home {
    let fields = fields.replace("$provider", PROVIDER);
    let lua = format!("local e = {{ Id = id(7), {fields} }}\n{change}\nCONFIG.{table} = {{ e }}");
    let home = Home::with(&[&lua]);
    home.write("1/icon.svg", "<svg/>");
    home.write("1/huge.svg", &" ".repeat(32 * 1024 + 1));
    home
}

/// The entry's stored fields, which are null if it is refused, and the findings.
fn read(kind: Kind, change: &str) -> (Json, String) {
    let home = deployed(kind, change);
    let host = home.open();
    let fields = host.objects_in(kind.0).unwrap().pop().map(|it| it.fields);
    let findings = lines(&host.findings()).replace(&format!("CONFIG.{}[1]", kind.0), "e");
    (fields.unwrap_or_default(), findings)
}

fn applied(kind: Kind, change: &str) -> (Json, String) {
    let (fields, findings) = read(kind, change);
    assert!(fields.is_object() && !findings.contains("error:"), "{change}: {findings}");
    (fields, findings)
}

fn refusals(kind: Kind, changes: &[&str]) -> String {
    let refusal = |change: &&str| {
        let (fields, findings) = read(kind, change);
        assert_eq!(fields, Json::Null, "{change}");
        findings
    };
    changes.iter().map(refusal).collect::<Vec<_>>().join("\n")
}

#[test]
fn the_smallest_entries_are_valid_in_every_release_and_get_their_defaults() {
    let kinds = [LLM, EMBEDDING, TRANSCRIPTION, SOURCE, TEMPLATE, PROFILE, POLICY];
    let stored = kinds.map(|kind| {
        assert_eq!(deployed(kind, "").findings_for("26.8.1"), "");
        let (fields, findings) = applied(kind, "");
        assert_eq!(findings, "");
        format!("{} {fields:#}", kind.0)
    });
    insta::assert_snapshot!(stored.join("\n"));
}

#[test]
fn what_is_newer_is_refused_for_the_earlier_release() {
    for (kind, change) in [
        (LLM, "e.Host = 'LLMMAN'"),
        (LLM, "e.PromptForUserAPIKey = true"),
        (LLM, "e.IconPath = 'icon.svg'"),
        (LLM, "e.TokenizerPath = 'icon.svg'"),
        (EMBEDDING, "e.TokenLimit = 512"),
        (EMBEDDING, "e.EmbeddingBatchSize = 4"),
        (TRANSCRIPTION, "e.HFInferenceProvider = 'DEEPINFRA'"),
        (SOURCE, "e.OutboundDataRestriction = 'UNRESTRICTED'"),
        (TEMPLATE, "e.ToolIds = {}"),
        (TEMPLATE, "e.DataSourceOptions = {}"),
        (POLICY, "e.AllowedToolIds = { 'search' }"),
    ] {
        let home = deployed(kind, change);
        assert_eq!(home.findings_for("latest"), "", "{change}");
        assert!(home.findings_for("26.8.1").ends_with("is newer than release 26.8.1"), "{change}");
    }
}

#[test]
fn a_retired_inference_provider_becomes_none() {
    let change = "e.HFInferenceProvider = 'SAMBANOVA'";
    assert_eq!(deployed(LLM, change).findings_for("26.8.1"), "");
    let (fields, findings) = applied(LLM, change);
    assert_eq!(fields["HFInferenceProvider"], "NONE");
    insta::assert_snapshot!(findings, @"warning: `SAMBANOVA` was removed after release 26.8.1");
}

#[test]
fn a_provider_has_either_the_organizations_key_or_the_users() {
    for kind in [LLM, EMBEDDING, TRANSCRIPTION] {
        assert!(applied(kind, "e.APIKey = SECRET").0["APIKey"].is_string());
        let (fields, findings) = applied(kind, "e.APIKey, e.PromptForUserAPIKey = SECRET, true");
        assert!(fields["APIKey"].is_null() && fields["AllowUserProvidedAPIKey"] == true);
        assert!(findings.starts_with("warning: `APIKey` is ignored"), "{findings}");
        assert!(refusals(kind, &["e.APIKey = 'sk-plain'"]).ends_with("is not encrypted"));
    }
}

#[test]
fn what_a_provider_should_not_do_only_warns() {
    let warnings = [
        (LLM, "e.Host = 'WHISPER_CPP'"),
        (EMBEDDING, "e.Host = 'LLAMA_CPP'"),
        (TRANSCRIPTION, "e.Host = 'LM_STUDIO'"),
        (EMBEDDING, "e.UsedLLMProvider, e.HFInferenceProvider = 'HUGGINGFACE', 'GROQ'"),
        (TRANSCRIPTION, "e.UsedLLMProvider = 'HUGGINGFACE'"),
        (EMBEDDING, "e.TokenLimit = 0"),
        (LLM, "e.IconPath = 'huge.svg'"),
        (LLM, "e.IconPath = '../2/icon.svg'"),
        (LLM, "e.TokenizerPath = 'absent.json'"),
        (LLM, "e.CapabilityOverrides = { AUDIO_INPUT = true, CONTEXT_WINDOW = 0 }"),
    ];
    insta::assert_snapshot!(warnings.map(|(kind, it)| applied(kind, it).1).join("\n"), @r#"
    warning: this host serves no chat models
    warning: this host is not supported for embeddings
    warning: this host is not supported for transcription
    warning: Hugging Face serves this kind of model through two inference providers only
    warning: Hugging Face serves this kind of model through two inference providers only
    warning: `e.TokenLimit` must be a whole number from 1 to 4294967295, found 0
    warning: `e.IconPath` is "huge.svg", which is larger than 32768 bytes
    warning: `e.IconPath` is "../2/icon.svg", which leads out of its folder
    warning: `e.TokenizerPath` is "absent.json", which does not exist
    warning: `e.CapabilityOverrides.CONTEXT_WINDOW` must be a whole number from 1 to 4294967295, found 0
    "#);
    let routed = "e.UsedLLMProvider, e.HFInferenceProvider = 'HUGGINGFACE', 'TOGETHER_AI'";
    assert_eq!(applied(EMBEDDING, routed).1, "");
}

#[test]
fn a_plugins_data_source_brings_what_its_sign_in_needs() {
    let login = "e.AuthMethod, e.Password = 'USERNAME_PASSWORD', SECRET;";
    let shared = format!("{login} e.UsernamePasswordMode = 'SHARED_USERNAME_AND_PASSWORD';");
    let by_account = format!("{login} e.UsernamePasswordMode = 'OS_USERNAME_SHARED_PASSWORD';");
    let faults = [
        "e.AuthMethod = 'TOKEN'",
        "e.AuthMethod, e.Token = 'TOKEN', 'plain'",
        login,
        &shared,
        &format!("{by_account} e.Password = nil"),
        "e.UsernamePasswordMode = 'USER_MANAGED'",
        "e.UsernamePasswordMode = 'SHARED'",
    ];
    insta::assert_snapshot!(refusals(SOURCE, &faults), @r#"
    error: this `AuthMethod` needs a `Token`
    error: `e.Token` is a secret, and is not encrypted
    error: this `AuthMethod` needs a `UsernamePasswordMode`
    error: SHARED_USERNAME_AND_PASSWORD needs a `Username`
    error: this `AuthMethod` needs a `Password`
    error: a plugin's data source cannot be USER_MANAGED
    error: `e.UsernamePasswordMode` must be one of USER_MANAGED, SHARED_USERNAME_AND_PASSWORD, OS_USERNAME_SHARED_PASSWORD, found "SHARED"
    "#);

    let (fields, findings) = applied(SOURCE, &format!("{shared} e.Username = 'eri'"));
    assert_eq!((&fields["Username"], findings.as_str()), (&json!("eri"), ""));
    let (fields, findings) =
        applied(SOURCE, &format!("{by_account} e.Username, e.Token = 'a', SECRET"));
    assert!(fields["Username"] == "" && fields["Token"].is_null());
    insta::assert_snapshot!(findings, @r"
    warning: `Username` is ignored, because this way of signing in does not use it
    warning: `Token` is ignored, because this way of signing in does not use it
    ");
}

#[test]
fn a_data_source_has_a_usable_name_and_address() {
    assert_eq!(applied(SOURCE, "e.Hostname = ' https://a.org/ '").0["Hostname"], "https://a.org");
    insta::assert_snapshot!(applied(SOURCE, "e.Name = ('ä'):rep(41)").1, @"warning: `Name` is longer than AI Studio's form allows");
    assert_eq!(applied(SOURCE, "e.Name = ('ä'):rep(40)").1, "");
    let faults = [r"e.Name = 'a\nb'", "e.Hostname = '/'", "e.Port = 0", "e.MaxMatches = 65536"];
    insta::assert_snapshot!(refusals(SOURCE, &faults), @r"
    error: `Name` holds a control character
    error: `Hostname` names no server
    error: `e.Port` must be a whole number from 1 to 65535, found 0
    error: `e.MaxMatches` must be a whole number from 1 to 65535, found 65536
    ");
}

#[test]
fn a_slip_in_a_field_that_guards_data_refuses_the_entry() {
    let source = ["e.SecurityPolicy = 'NOT_SPECIFIED'", "e.OutboundDataRestriction = 'ONLY_LINKS'"];
    let policy = ["e.MinimumProviderConfidence = 'HIHG'", "e.HidePolicyDefinition = 1"];
    insta::assert_snapshot!([refusals(SOURCE, &source), refusals(POLICY, &policy)].join("\n"), @r#"
    error: `e.SecurityPolicy` must be one of ALLOW_ANY, SELF_HOSTED, found "NOT_SPECIFIED"
    error: `e.OutboundDataRestriction` must be one of UNRESTRICTED, ONLY_LINKS_FROM_CHAT, ONLY_CONFIGURED_SERVICES, found "ONLY_LINKS"
    error: `e.MinimumProviderConfidence` must be one of NONE, UNTRUSTED, UNKNOWN, VERY_LOW, LOW, MODERATE, MEDIUM, HIGH, found "HIHG"
    error: `e.HidePolicyDefinition` must be true or false, found a number
    "#);
}

#[test]
fn a_template_drops_what_has_no_effect() {
    let (fields, findings) = applied(
        TEMPLATE,
        "e.ProviderId, e.ProfileId, e.ToolIds = id(0), id(3), { ' search ', 'search' }
        e.FileAttachments = { ' ', '../secret.txt', '/srv/style.md' }
        e.ExampleConversation = { { Role = 'ai', Content = 'Hi' }, { Role = 'USER', Content = '' } }",
    );
    assert_eq!(fields["ProviderId"], Json::Null);
    assert_eq!(fields["ToolIds"], json!(["search"]));
    assert_eq!(fields["FileAttachments"], json!(["/srv/style.md"]));
    assert_eq!(fields["ExampleConversation"], json!([{ "Role": "AI", "Content": "Hi" }]));
    insta::assert_snapshot!(findings, @r#"
    warning: `ProfileId` has no effect, because the template allows no profile
    warning: `e.ProfileId` refers to 00000000-0000-0000-0000-000000000003, which is not in PROFILES
    warning: a blank attachment is skipped
    warning: `e.FileAttachments[2]` is "../secret.txt", which leads out of its folder
    warning: `e.ExampleConversation[2].Content` must be a non-blank string, found ""
    "#);

    let (fields, findings) = applied(TEMPLATE, "e.ToolIds, e.ProfileId = {}, id(0)");
    assert_eq!((&fields["ToolIds"], findings.as_str()), (&json!([]), ""));
}

#[test]
fn the_users_objects_hold_no_secrets() {
    let home = Home::with(&[]);
    let host = home.open();
    let add = |table, fields: &Json| host.edit(|edit| edit.add_object(table, fields));

    let mut source = applied(SOURCE, "").0;
    source["AuthMethod"] = "USERNAME_PASSWORD".into();
    add(SOURCE.0, &source).unwrap();
    assert_eq!(
        host.objects_in(SOURCE.0).unwrap()[0].fields["UsernamePasswordMode"],
        "USER_MANAGED"
    );

    for (kind, mut fields, secret) in
        [(SOURCE, source, "Password"), (LLM, applied(LLM, "").0, "APIKey")]
    {
        fields[secret] = SECRET.into();
        let error = add(kind.0, &fields).unwrap_err().to_string();
        assert!(error.contains(secret) && !error.contains(SECRET), "{error}");
    }
}

#[test]
fn the_organization_can_forbid_adding_and_importing() {
    for key in ["AllowUserToAddProvider", "AllowUserToAddEmbeddingProvider"] {
        let home = Home::with(&[&format!("CONFIG.SETTINGS['DataApp.{key}'] = false")]);
        let fields = applied(EMBEDDING, "").0;
        let error = home.open().edit(|edit| edit.add_object(EMBEDDING.0, fields)).unwrap_err();
        assert!(error.to_string().contains(key), "{error}");
    }
    let home =
        Home::with(&["CONFIG.SETTINGS['DataApp.AllowUserToImportConfigurationSnippets'] = false"]);
    let host = home.open();
    assert!(host.require(Action::ImportObject).is_err() && host.require(Action::BackUp).is_ok());
}
