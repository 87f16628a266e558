//! The user's objects.

use moonkeep_contract::{Contract, Id};
use moonkeep_host::{Edit, Host};
use serde_json::{Map, Value as Json, json};

use super::{AdoptedObject, Adoption, is_empty, reason};

/// Where each table's objects are in the file. Each comes after those that it can refer to.
pub(super) const LISTS: [(&str, &str); 7] = [
    ("Providers", "LLM_PROVIDERS"),
    ("EmbeddingProviders", "EMBEDDING_PROVIDERS"),
    ("TranscriptionProviders", "TRANSCRIPTION_PROVIDERS"),
    ("DataSources", "DATA_SOURCES"),
    ("Profiles", "PROFILES"),
    ("ChatTemplates", "CHAT_TEMPLATES"),
    ("DocumentAnalysis.Policies", "DOCUMENT_ANALYSIS_POLICIES"),
];

const KIND: &str = "$type_discriminator";

/// The fields that AI Studio keeps for itself, or derives from others.
const BOOKKEEPING: [&str; 6] = [
    "Id",
    "Num",
    "IsEnterpriseConfiguration",
    "EnterpriseConfigurationPluginId",
    "IsSelfHosted",
    KIND,
];

pub(super) fn take(
    file: &Map<String, Json>,
    host: &Host,
    edit: &mut Edit<'_>,
    adoption: &mut Adoption,
) {
    for (list, table) in LISTS {
        let stored = match list.split_once('.') {
            Some((section, field)) => file.get(section).and_then(|it| it.get(field)),
            None => file.get(list),
        };
        let Ok(object_type) = host.catalog().object_type(table) else { continue };
        let Some(objects) = stored.filter(|it| !it.is_null()).map(Json::as_array) else { continue };
        let Some(objects) = objects else {
            adoption.skip(list, "it is no list");
            continue;
        };
        for object in objects.iter().filter(|it| it["IsEnterpriseConfiguration"] != true) {
            let name = ["InstanceName", "PolicyName", "Name"]
                .iter()
                .find_map(|it| object[it].as_str())
                .unwrap_or_default();
            let what = format!("{list} {name:?}");
            let Some(id) = object["Id"].as_str().and_then(|it| it.parse::<Id>().ok()) else {
                adoption.skip(what, "its `Id` is no GUID");
                continue;
            };
            if let Some(kind) = object[KIND].as_str().filter(|it| *it != "ERI_V1") {
                adoption.skip(what, format!("there are no data sources of the type {kind} here"));
                continue;
            }
            let mut lost = Vec::new();
            let mut fields =
                known_fields(object_type.contract(), &in_lua_terms(object, &mut lost), &mut lost);
            for secret in object_type.secret_fields() {
                lost.extend(
                    fields
                        .as_object_mut()
                        .and_then(|it| it.shift_remove(secret))
                        .map(|_| secret.to_owned()),
                );
            }
            match edit.add_object_with_id(table, id, fields) {
                Ok(true) => {
                    adoption.objects.push(AdoptedObject { table, id, name: name.to_owned() });
                    lost.retain(|it| !BOOKKEEPING.contains(&it.as_str()));
                    if !lost.is_empty() {
                        adoption.skip(
                            format!("{what}: {}", lost.join(", ")),
                            "the object has no place for these here",
                        );
                    }
                }
                Ok(false) => adoption.skip(what, "you have an object with its `Id` already"),
                Err(error) => adoption.skip(what, reason(&error)),
            }
        }
    }
}

/// Turns the chat's own types into those that plugins write, and names in `lost` what has none.
fn in_lua_terms(stored: &Json, lost: &mut Vec<String>) -> Json {
    let mut object = stored.clone();
    if let Some(blocks) = stored["ExampleConversation"].as_array() {
        let message = |block: &Json| {
            Some(
                json!({ "Role": block["Role"], "Content": block["Content"]["Text"].as_str().filter(|it| !it.trim().is_empty())? }),
            )
        };
        object["ExampleConversation"] = blocks.iter().filter_map(message).collect();
        lost.extend(
            blocks
                .iter()
                .any(|it| message(it).is_none())
                .then(|| "example messages without text".to_owned()),
        );
    }
    if let Some(attachments) = stored["FileAttachments"].as_array() {
        object["FileAttachments"] =
            attachments.iter().map(|it| it.get("FilePath").unwrap_or(it).clone()).collect();
    }
    if stored["Model"].is_object() && stored["Model"]["DisplayName"].is_null() {
        object["Model"]["DisplayName"] = stored["Model"]["Id"].clone();
    }
    if let Some(kind) = stored.get(KIND) {
        object["Type"] = kind.clone();
    }
    object
}

/// `value` without the fields that `contract` lacks, which `lost` gets, and without those that only
/// say that they are not set.
fn known_fields(contract: &Contract, value: &Json, lost: &mut Vec<String>) -> Json {
    let (Some(written), [_, ..]) = (value.as_object(), contract.fields()) else {
        return value.clone();
    };
    let mut known = Map::new();
    for (name, value) in written {
        match contract.fields().iter().find(|field| field.name() == name) {
            Some(field) if value.is_null() || (value == "" && !field.is_required()) => {}
            Some(field) => {
                _ = known.insert(name.clone(), known_fields(field.contract(), value, lost))
            }
            None if is_empty(value) || *value == false => {}
            None => lost.push(name.clone()),
        }
    }
    known.into()
}
