//! Export, import and secrets, with AI Studio's types.

mod export;
mod import;
mod round_trip;
mod secrets;

use std::collections::HashMap;
use std::sync::LazyLock;

use moonkeep_contract::{Id, Target};
use moonkeep_host::{Error, ExportOptions, Host, HostBuilder, ImportOptions, PendingImport};
use moonkeep_objects::Import;
use moonkeep_plugins::Environment;
use moonkeep_store::FileSecrets;
use moonkeep_value::Source;
use serde_json::{Value as Json, json};

use crate::support::{CATALOG, Home};

/// The bytes 0 to 31, with which [`SECRET`](crate::support::SECRET) is `sk-test`.
const KEY: &str = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=";

const LLM: &str = "LLM_PROVIDERS";
const SOURCES: &str = "DATA_SOURCES";
const TEMPLATES: &str = "CHAT_TEMPLATES";

fn environment(key: &str) -> Environment {
    Environment::empty()
        .with_variable("MINDWORK_AI_STUDIO_ENTERPRISE_CONFIG_ENCRYPTION_SECRET", key)
}

fn builder(home: &Home) -> HostBuilder {
    let builder = Host::builder(CATALOG.clone(), home.path());
    builder.environment(environment(KEY)).secret_store(FileSecrets::new)
}

/// A host that has the organization's secret and may export.
fn open(home: &Home) -> Host {
    let host = builder(home).open().unwrap();
    host.set("DataApp.ShowAdminSettings", true).unwrap();
    host
}

/// A valid object of the user's for each table, with `text` wherever free text can stand. A type
/// that is not listed has its [`example`].
fn sample(table: &str, text: &str) -> Json {
    let (leading, trailing) = (format!("{text}."), format!(".{text}"));
    let provider = json!({
        "UsedLLMProvider": "SELF_HOSTED", "Host": "VLLM", "Hostname": "https://llm.example.org",
        "Model": { "Id": text, "DisplayName": text },
    });
    match table {
        LLM => with(provider, json!({ "InstanceName": text, "AdditionalJsonApiParameters": text })),
        "EMBEDDING_PROVIDERS" => with(provider, json!({ "Name": text, "TokenLimit": 512 })),
        "TRANSCRIPTION_PROVIDERS" => with(provider, json!({ "Name": text })),
        SOURCES => json!({
            "Name": "Wiki", "Type": "ERI_V1", "Hostname": "https://eri.example.org", "Port": 443,
            "MaxMatches": 5, "AuthMethod": "NONE", "SecurityPolicy": "ALLOW_ANY",
            "SelectedRetrievalId": leading,
        }),
        TEMPLATES => json!({
            "Name": text, "SystemPrompt": text, "PredefinedUserPrompt": text,
            "ExampleConversation": [
                { "Role": "USER", "Content": leading }, { "Role": "AI", "Content": trailing },
            ],
        }),
        "PROFILES" => json!({ "Name": text, "NeedToKnow": text, "Actions": text }),
        "DOCUMENT_ANALYSIS_POLICIES" => json!({
            "PolicyName": leading, "PolicyDescription": trailing, "AnalysisRules": leading,
            "OutputRules": trailing, "MinimumProviderConfidence": "HIGH",
        }),
        _ => example(table),
    }
}

/// The object that a new plugin shows as its example for `table`.
fn example(table: &str) -> Json {
    static EXAMPLES: LazyLock<HashMap<&str, Json>> = LazyLock::new(|| {
        let commented = CATALOG.outline(Target::default()).configuration();
        let home = Home::with(&[&commented.replace("\n-- ", "\n")]);
        let host = home.open();
        let example = |table| (table, host.objects_in(table).unwrap().remove(0).fields);
        CATALOG.object_types().iter().map(|it| example(it.table())).collect()
    });
    let mut fields = EXAMPLES[table].clone();
    fields.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    fields
}

fn importable_tables() -> impl Iterator<Item = &'static str> {
    let types = CATALOG.object_types().iter();
    types.filter(|it| matches!(it.import_rule(), Import::Allowed(_))).map(|it| it.table())
}

fn with(mut fields: Json, changes: Json) -> Json {
    fields.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    fields
}

fn add(host: &Host, table: &str, changes: Json) -> Id {
    host.edit(|edit| edit.add_object(table, with(sample(table, "A"), changes))).unwrap()
}

fn export(host: &Host, table: &str, id: Id) -> String {
    host.export(table, id, &ExportOptions::default()).unwrap().snippet
}

/// What a plugin would write for the sample with these changes. It has the `Id` `id(7)`.
fn snippet(table: &str, changes: Json) -> String {
    let fields = with(with(json!({ "Id": id(7) }), sample(table, "A")), changes);
    moonkeep_snippet::Writer::new().snippet(table, &fields).unwrap()
}

fn preview(host: &Host, snippet: &str) -> Result<PendingImport, Error> {
    host.preview_import(&Source::new("pasted.lua", snippet), &ImportOptions::default())
}

fn id(number: u32) -> Id {
    crate::support::id(number).parse().unwrap()
}

fn reveal(host: &Host, table: &str, id: Id, field: &str) -> Option<String> {
    host.reveal_secret(table, id, field).unwrap().map(|it| it.expose().to_owned())
}

/// Cause and remedy.
fn refusal<T: std::fmt::Debug>(result: Result<T, Error>) -> String {
    let error = result.unwrap_err();
    error.hint().map_or(error.to_string(), |hint| format!("{error}; {hint}"))
}
