//! Taking over from an installed AI Studio.

use moonkeep_ai_studio::adoption::{FileError, SettingsFile};
use moonkeep_ai_studio::objects::{ChatTemplate, Profile};
use serde_json::{Value as Json, json};

use crate::support::{Home, id};

fn file(mut content: Json) -> SettingsFile {
    content["Version"] = "V6".into();
    SettingsFile::parse(format!("\u{feff}{content:#}").as_bytes()).unwrap()
}

#[test]
fn the_users_own_values_are_taken_from_under_locks_and_defaults() {
    let file = file(json!({
        "App": { "StartPage": "CHAT", "ShowVision": false, "ShowPartners": false, "NavigationBehavior": "NEVER_EXPAND_USE_TOOLTIPS",
            "UpdateInterval": "NO_CHECK", "IsSavingEnergy": "perhaps" },
        "ManagedLockedConfigurations": { "DataApp.StartPage": id(1), "DataApp.UpdateInterval": id(1) },
        "ManagedEditableDefaults": { "DataApp.ShowVision": { "ConfigPluginId": id(1), "LastAppliedValue": "False" } },
        "ManagedUserValueSnapshots": { "DataApp.StartPage": "\"ASSISTANTS\"" },
        "EnabledPlugins": [id(5)],
        "NextProfileNum": 4,
    }));
    let home = Home::with(&["CONFIG.SETTINGS['DataApp.StartPage'] = 'CHAT'"]);
    let host = home.open();
    let stored = || std::fs::read(home.path().join("settings.json")).unwrap();
    let (before, preview) = (stored(), file.preview(&host).unwrap());
    assert_eq!(stored(), before);
    assert_eq!(file.adopt(&host).unwrap(), preview);
    insta::assert_snapshot!(format!("{:#}", json!(preview)));
    assert!(file.adopt(&host).unwrap().settings.is_empty());

    assert_eq!(host.get("DataApp.StartPage").unwrap().value, "CHAT");
    std::fs::remove_dir_all(home.folder("1")).unwrap();
    host.reload().unwrap();
    assert_eq!(host.get("DataApp.StartPage").unwrap().value, "ASSISTANTS");
}

#[test]
fn a_value_that_the_user_has_chosen_here_stays() {
    let home = Home::with(&[]);
    let host = home.open();
    host.set("DataApp.StartPage", "CHAT").unwrap();
    let adoption = file(json!({ "App": { "StartPage": "ASSISTANTS" } })).adopt(&host).unwrap();
    assert_eq!(adoption.skipped[0].what, "App.StartPage");
    assert_eq!(host.get("DataApp.StartPage").unwrap().value, "CHAT");
}

#[test]
fn the_users_objects_keep_their_ids_and_the_rest_is_listed() {
    let profile = |number, is_managed| {
        json!({ "Num": 1, "Id": id(number), "Name": "Editor", "NeedToKnow": "", "Actions": "Shorten.",
            "IsEnterpriseConfiguration": is_managed, "EnterpriseConfigurationPluginId": id(0) })
    };
    let file = file(json!({
        "App": { "PreselectedProfile": id(1) },
        "Profiles": [profile(1, false), profile(2, true), { "Name": "No ID" }, 5],
        "Providers": [{ "Num": 1, "Id": id(3), "InstanceName": "Own", "UsedLLMProvider": "OPEN_AI", "IsSelfHosted": false,
            "Model": { "Id": "m", "DisplayName": null }, "Hostname": "http://localhost:1234", "Host": "NONE",
            "HFInferenceProvider": "NONE", "AdditionalJsonApiParameters": "" }],
        "ChatTemplates": [{ "Id": id(4), "Name": "Review", "SystemPrompt": "Review.", "PredefinedUserPrompt": "", "AllowProfileUsage": true,
            "ExampleConversation": [{ "Role": "USER", "ContentType": "TEXT", "Content": { "$type": "text", "Text": "Hi" } }],
            "FileAttachments": [] }],
        "DataSources": [{ "$type_discriminator": "LOCAL_FILE", "Id": id(5), "Name": "Notes" }],
    }));
    let home = Home::with(&[]);
    let host = home.open();
    insta::assert_snapshot!(format!("{:#}", json!(file.adopt(&host).unwrap())));
    assert!(file.adopt(&host).unwrap().objects.is_empty());
    assert_eq!(
        Vec::from_iter(host.objects::<Profile>().iter().map(|it| it.id.to_string())),
        [id(1)]
    );
    assert_eq!(host.objects::<ChatTemplate>()[0].fields.example_conversation.len(), 1);
}

#[test]
fn any_other_file_is_refused_by_name() {
    let refusal = |text: &str| SettingsFile::parse(text.as_bytes()).unwrap_err();
    assert_eq!(
        refusal(r#"{"Version": "V5"}"#).to_string(),
        r#"it has the version "V5", and only V6 can be read"#
    );
    assert_eq!(
        [refusal(r#"{"format": 1}"#), refusal("[]")],
        [FileError::Foreign, FileError::Foreign]
    );
    assert!(matches!(refusal(""), FileError::NotJson(_)));
}
