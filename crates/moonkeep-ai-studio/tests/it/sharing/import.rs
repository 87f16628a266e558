//! What an import shows, changes and refuses.

use std::fs;

use moonkeep_ai_studio::objects::InstalledTools;
use moonkeep_guard::{Collection, Registry, Tool};
use moonkeep_host::ImportReport;

use super::*;
use crate::support::{SECRET, lines};

/// `sk-test` too, in the format that is quick to decrypt.
const SECRET_V2: &str =
    "ENC:v2:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAEEl5xXw3909ynmvZrbZIEEmeSrJYckQ";

fn previewed(host: &Host, table: &str, changes: Json) -> ImportReport {
    preview(host, &snippet(table, changes)).unwrap().preview().clone()
}

#[test]
fn a_preview_says_where_a_secret_would_go_and_stores_nothing() {
    let home = Home::with(&[]);
    let host = open(&home);
    let before = fs::read(home.path().join("settings.json")).unwrap();
    let disguised =
        json!({ "APIKey": SECRET_V2, "Hostname": "https://llm.example.org@other.example/v1" });
    let pending = preview(&host, &snippet(LLM, disguised)).unwrap();
    assert_eq!(pending.preview().hosts, ["other.example"]);
    insta::assert_snapshot!(lines(&pending.preview().hints), @r"
    note: it sends data to other.example
    note: its `APIKey` is kept as your secret, and sent to other.example
    ");
    let debug = format!("{pending:?}");
    assert!(!debug.contains("sk-test") && !debug.contains("ENC:"));

    let cloud = previewed(&host, LLM, json!({ "APIKey": SECRET, "UsedLLMProvider": "OPEN_AI" }));
    assert_eq!(cloud.hosts, ["the servers of OPEN_AI", "llm.example.org"]);
    assert_eq!(fs::read(home.path().join("settings.json")).unwrap(), before);
    assert_eq!(host.secrets().unwrap(), []);

    let report = host.import(pending).unwrap();
    assert!(report.saved);
    assert_eq!(reveal(&host, LLM, report.id, "APIKey").unwrap(), "sk-test");
    assert!(!fs::read_to_string(home.path().join("settings.json")).unwrap().contains("ENC:"));
}

#[test]
fn an_unusable_secret_is_dropped_from_a_provider_and_refuses_a_data_source() {
    let home = Home::with(&[]);
    let host = open(&home);
    let foreign = "ENC:v2:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";
    let outcomes = ["sk-plain", foreign, "ENC:v1:AAAA", "ENC:v9:AAAA"].map(|secret| {
        let provider = previewed(&host, LLM, json!({ "APIKey": secret }));
        assert!(provider.secrets.is_empty());
        let source = snippet(SOURCES, json!({ "AuthMethod": "TOKEN", "Token": secret }));
        let source = preview(&host, &source);
        assert!(!format!("{provider:?} {source:?}").contains(secret));
        format!("{}\n{}", provider.hints[0], refusal(source))
    });
    insta::assert_snapshot!(outcomes.join("\n"));
}

#[test]
fn providers_and_data_sources_become_the_users_own() {
    let home = Home::with(&[]);
    let host = open(&home);
    let provider = previewed(&host, LLM, json!({ "PromptForUserAPIKey": true })).fields;
    assert_eq!(provider["PromptForUserAPIKey"], false);
    assert_eq!(provider["AllowUserProvidedAPIKey"], false);

    for (username, kept) in [("team", "team"), ("<shared username>", "")] {
        let login = json!({
            "AuthMethod": "USERNAME_PASSWORD", "Username": username, "Password": SECRET,
            "UsernamePasswordMode": "SHARED_USERNAME_AND_PASSWORD",
        });
        let source = host.import(preview(&host, &snippet(SOURCES, login)).unwrap()).unwrap();
        assert_eq!(source.fields["UsernamePasswordMode"], "USER_MANAGED");
        assert_eq!(source.fields["Username"], kept);
        assert_eq!(source.hosts, ["eri.example.org:443"]);
        assert_eq!(reveal(&host, SOURCES, source.id, "Password").unwrap(), "sk-test");
    }
    let kerberos = preview(&host, &snippet(SOURCES, json!({ "AuthMethod": "KERBEROS" })));
    assert!(refusal(kerberos).contains("Kerberos"));
}

#[cfg(unix)]
#[test]
fn only_local_files_stay_and_they_are_looked_up_only_on_saving() {
    let home = Home::with(&[]);
    let (host, root) = (open(&home), home.path().display().to_string());
    let (here, gone) = (format!("{root}/here.txt"), format!("{root}/gone.txt"));
    // On Unix this is `here` too, so only its prefix can keep it out.
    let share = format!("/{here}");
    let files =
        [&here, &gone, &here, &share, r"\\server\a.txt", r"C:\a.txt", "attachments/a.txt", &root];
    let pending = preview(&host, &snippet(TEMPLATES, json!({ "FileAttachments": files }))).unwrap();
    assert_eq!(pending.preview().files, [&*here, &gone, &root]);

    fs::write(&here, "").unwrap();
    let report = host.import(pending).unwrap();
    assert_eq!(host.objects_in(TEMPLATES).unwrap()[0].fields["FileAttachments"], json!([here]));
    insta::assert_snapshot!(lines(&report.hints).replace(&root, "/home"));
}

#[test]
fn a_relative_tokenizer_stays_only_among_the_homes_tokenizers() {
    let home = Home::with(&[]);
    let host = open(&home);
    fs::create_dir(home.path().join("tokenizers")).unwrap();
    fs::write(home.path().join("tokenizers/a.json"), "{}").unwrap();
    for (path, stays) in [
        ("tokenizers/a.json", true),
        ("tokenizers/b.json", false),
        ("settings.json", false),
        ("tokenizers/../settings.json", false),
    ] {
        let pending = preview(&host, &snippet(LLM, json!({ "TokenizerPath": path }))).unwrap();
        let report = host.import(pending).unwrap();
        let saved = host.find_object(LLM, &report.id.to_string()).unwrap().fields;
        assert_eq!(saved["TokenizerPath"] != "", stays, "{path}");
        assert!(lines(&report.hints).contains(path), "{path}");
    }
}

#[test]
fn a_windows_path_that_lua_reads_as_escapes_is_named() {
    let home = Home::with(&[]);
    let pasted = snippet(TEMPLATES, json!({ "FileAttachments": ["1", "2"] }));
    let pasted = pasted.replace(r#""1""#, r#""C:\new\table""#).replace(r#""2""#, r#""/a\tb""#);
    let pending = preview(&open(&home), &pasted).unwrap();
    assert_eq!(pending.preview().fields["FileAttachments"], json!([]));
    let hints: Vec<_> = pending.preview().hints.iter().map(ToString::to_string).collect();
    insta::assert_snapshot!(hints.join("\n"));
}

#[test]
fn hints_name_what_is_missing_or_would_not_pass_the_gate() {
    fn tools(_: &Host) -> Registry {
        let tools = ["mine", "theirs", "read_mail"].map(Tool::new);
        Registry::new(tools, [Collection::new("mail", ["read_mail"])])
    }
    let home = Home::with(&[r#"
        CONFIG.SETTINGS["DataTools.DisabledToolIds"] = { "theirs" }
        CONFIG.SETTINGS["DataConfidence.EnforceGlobalMinimumConfidence"] = true
        CONFIG.SETTINGS["DataConfidence.GlobalMinimumConfidence"] = "HIGH""#]);
    let catalog = moonkeep_ai_studio::builder().role(InstalledTools::new(tools)).build().unwrap();
    let host = Host::open(catalog, home.path()).unwrap();
    host.set("DataTools.UserDisabledToolIds", ["mine"]).unwrap();
    let cloud = add(&host, LLM, json!({ "UsedLLMProvider": "OPEN_AI" }));

    let changes = json!({
        "ToolIds": ["mine", "theirs", "read_mail", "unknown"], "ProviderId": cloud,
        "ProfileId": id(3), "DataSourceOptions": { "PreselectedDataSourceIds": [id(4)] },
    });
    let template = previewed(&host, TEMPLATES, changes);
    assert_eq!(template.fields["ToolIds"], json!(["mail", "mine", "theirs", "unknown"]));
    assert_eq!(template.fields["ProfileId"], json!(id(3)));
    insta::assert_snapshot!(lines(&template.hints));

    let sound = json!({ "ProviderId": add(&host, LLM, json!({})), "ProfileId": id(0) });
    assert_eq!(previewed(&host, TEMPLATES, sound).hints, []);
    let policy = json!({ "PreselectedProvider": cloud, "AllowedToolIds": ["theirs"] });
    assert_eq!(previewed(&host, "DOCUMENT_ANALYSIS_POLICIES", policy).hints.len(), 2);
}

#[test]
fn every_permission_is_checked_at_the_preview_and_again_on_saving() {
    let home = Home::with(&[]);
    let (host, other_process) = (open(&home), open(&home));
    for object_type in CATALOG.object_types() {
        let (table, Import::Allowed(keys)) = (object_type.table(), object_type.import_rule())
        else {
            assert!(preview(&host, &snippet(object_type.table(), json!({}))).is_err());
            continue;
        };
        let general = ["DataApp.AllowUserToImportConfigurationSnippets"];
        let pasted = snippet(table, json!({ "APIKey": SECRET_V2 }));
        for key in general.iter().chain(keys).chain(object_type.add_permissions()) {
            let pending = preview(&host, &pasted).unwrap();
            other_process.set(key, false).unwrap();
            assert!(refusal(host.import(pending)).contains(key));
            assert!(refusal(preview(&other_process, &pasted)).contains(key));
            let added = other_process.edit(|edit| edit.add_object(table, sample(table, "A")));
            assert_eq!(added.is_err(), object_type.add_permissions().contains(key));
            other_process
                .edit(|edit| added.map_or(Ok(()), |id| edit.remove_object(table, id)))
                .unwrap();
            host.reset(key).unwrap();
        }
        assert_eq!(host.objects_in(table).unwrap(), []);
    }
    assert_eq!(host.secrets().unwrap(), []);
}

#[test]
fn an_object_whose_secret_cannot_be_stored_is_not_saved() {
    let home = Home::with(&[]);
    let host = open(&home);
    let pending = preview(&host, &snippet(LLM, json!({ "APIKey": SECRET }))).unwrap();
    fs::create_dir(home.path().join("secrets.json")).unwrap();
    assert!(refusal(host.import(pending)).contains("secrets.json"));
    host.reload().unwrap();
    assert_eq!(host.objects_in(LLM).unwrap(), []);
}
