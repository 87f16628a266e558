//! What an export writes for each type, and what it refuses.

use std::fs;

use super::*;
use crate::support::lines;

/// The snippet and its hints, with `<id>` for its fresh `Id`.
fn written(host: &Host, table: &str, changes: Json, options: ExportOptions) -> String {
    let export = host.export(table, add(host, table, changes), &options).unwrap();
    let text = format!("{}\n{}", export.snippet, lines(&export.hints));
    text.replace(&export.id.to_string(), "<id>")
}

fn for_earlier() -> ExportOptions {
    ExportOptions::default().target("26.8.1".parse().unwrap())
}

#[test]
fn each_type_is_written_as_ai_studio_writes_it() {
    let home = Home::with(&[]);
    let host = open(&home);
    let provider = json!({
        "InstanceName": "two\nlines", "TokenizerPath": "/models/tokenizer.json",
        "IconPath": "/icons/a.svg", "AllowUserProvidedAPIKey": true,
    });
    let template = json!({
        "SystemPrompt": "two\nlines", "ToolIds": [], "ProviderId": id(3), "ProfileId": id(0),
        "FileAttachments": ["/notes/a.pdf"],
    });
    let cases = [
        (LLM, provider),
        ("TRANSCRIPTION_PROVIDERS", json!({ "HFInferenceProvider": "DEEPINFRA" })),
        (SOURCES, json!({})),
        (TEMPLATES, template),
    ];
    let all = cases.map(|(table, it)| written(&host, table, it, ExportOptions::default()));
    insta::assert_snapshot!(all.join("\n"));
}

#[test]
fn only_a_policy_keeps_its_id() {
    let home = Home::with(&[]);
    let host = open(&home);
    for table in CATALOG.object_types().iter().map(|it| it.table()) {
        let id = add(&host, table, json!({}));
        let keeps_id = export(&host, table, id).contains(&id.to_string());
        assert_eq!(keeps_id, table == "DOCUMENT_ANALYSIS_POLICIES", "{table}");
    }
}

#[test]
fn an_export_for_the_earlier_release_loads_there_and_says_what_it_lacks() {
    let home = Home::with(&[]);
    let host = open(&home);
    for object_type in CATALOG.object_types() {
        let (table, history) = (object_type.table(), object_type.contract().history());
        let export = host.export(table, add(&host, table, json!({})), &for_earlier());
        let Some(table) = history.name_in(table, "26.8.1".parse().unwrap()) else {
            assert!(refusal(export).contains("newer than release 26.8.1"));
            continue;
        };
        let plugin = format!("CONFIG.{table} = {{}}\n{}", export.unwrap().snippet);
        assert_eq!(Home::with(&[&plugin]).findings_for("26.8.1"), "");
    }
    let overrides = json!({ "CapabilityOverrides": { "AUDIO_INPUT": true, "CONTEXT_WINDOW": 9 } });
    insta::assert_snapshot!(written(&host, LLM, overrides, for_earlier()));

    let newer = add(&host, LLM, json!({ "Host": "LLMMAN" }));
    insta::assert_snapshot!(refusal(host.export(LLM, newer, &for_earlier())), @"`LLMMAN` is newer than release 26.8.1; remove it, or target a later release");
}

#[test]
fn a_secret_is_written_only_on_request_and_in_the_chosen_format() {
    let home = Home::with(&[]);
    let host = open(&home);
    let id = add(&host, LLM, json!({}));
    host.set_secret(LLM, id, "APIKey", "sk-Grüße").unwrap();
    assert!(!export(&host, LLM, id).contains("APIKey"));

    let sends = |options: ExportOptions, prefix: &str| {
        let snippet = host.export(LLM, id, &options.with_secrets(true)).unwrap().snippet;
        assert!(snippet.contains(&format!(r#"["APIKey"] = "{prefix}"#)), "{snippet}");
        let report = host.import(preview(&host, &snippet).unwrap()).unwrap();
        assert_eq!(reveal(&host, LLM, report.id, "APIKey").unwrap(), "sk-Grüße");
    };
    sends(ExportOptions::default(), "ENC:v2:");
    sends(for_earlier(), "ENC:v1:");
    host.set("DataApp.EnterpriseEncryptionExportFormat", "V1").unwrap();
    sends(ExportOptions::default(), "ENC:v1:");
}

#[test]
fn a_login_is_shared_without_the_users_name_or_an_earlier_token() {
    let home = Home::with(&[]);
    let host = open(&home);
    let id = add(&host, SOURCES, json!({ "AuthMethod": "USERNAME_PASSWORD", "Username": "kim" }));
    host.set_secret(SOURCES, id, "Password", "hunter2").unwrap();
    host.set_secret(SOURCES, id, "Token", "earlier").unwrap();
    let options = ExportOptions::default().with_secrets(true);
    let snippet = host.export(SOURCES, id, &options).unwrap().snippet;
    assert!(snippet.contains("OS_USERNAME_SHARED_PASSWORD") && snippet.contains(r#"["Password"]"#));
    assert!(!snippet.contains("kim") && !snippet.contains("Token"), "{snippet}");
}

#[test]
fn refusals_name_cause_and_remedy() {
    let home =
        Home::with(&[&format!("CONFIG.PROFILES = {{}}\n{}", snippet("PROFILES", json!({})))]);
    let host = open(&home);
    let refused = |table, id| refusal(host.export(table, id, &ExportOptions::default()));
    let own = |table, changes| refused(table, add(&host, table, changes));
    let mut refusals = vec![
        refused("PROFILES", id(7)),
        own(SOURCES, json!({ "AuthMethod": "KERBEROS" })),
        own(SOURCES, json!({ "AuthMethod": "TOKEN" })),
        own(TEMPLATES, json!({ "ExampleConversation": [{ "Role": "SYSTEM", "Content": "a" }] })),
        own("PROFILES", json!({ "Actions": "a".repeat(1_000_000) })),
    ];
    host.set("DataApp.ShowAdminSettings", false).unwrap();
    refusals.push(own("PROFILES", json!({})));
    insta::assert_snapshot!(refusals.join("\n"));
}

#[test]
fn attachments_are_copied_into_a_plugin_all_or_none() {
    let home = Home::with(&[""]);
    let (host, plugin) = (open(&home), home.folder("1"));
    let files = ["a/Notes.txt", "b/notes.txt", "c/notes.txt"].map(|name| {
        home.write(name, name);
        home.folder(name)
    });
    let id = add(&host, TEMPLATES, json!({ "FileAttachments": files }));
    let options = ExportOptions::default().copy_files_to(&plugin);

    let export = host.export(TEMPLATES, id, &options).unwrap();
    for (name, content) in [("Notes", "a/Notes"), ("notes-2", "b/notes"), ("notes-3", "c/notes")] {
        let place = format!("attachments/{}/{name}.txt", export.id);
        assert!(export.snippet.contains(&format!("{place:?}")));
        assert_eq!(fs::read_to_string(plugin.join(place)).unwrap(), format!("{content}.txt"));
    }

    fs::remove_dir_all(plugin.join("attachments")).unwrap();
    fs::remove_file(&files[2]).unwrap();
    assert!(refusal(host.export(TEMPLATES, id, &options)).contains("cannot copy"));
    assert!(!plugin.join("attachments").exists());
}
