//! The user's settings, also those that a plugin has put its own value over.

use std::collections::BTreeSet;

use moonkeep_contract::{Mode, Reader};
use moonkeep_host::{Edit, ErrorKind, Host};
use moonkeep_settings::{Setting, Source};
use moonkeep_value::KeyPath;
use serde_json::{Map, Value as Json};

use super::objects::LISTS;
use super::{Adoption, is_empty, reason};

const LOCKS: &str = "ManagedLockedConfigurations";
const DEFAULTS: &str = "ManagedEditableDefaults";
const SNAPSHOTS: &str = "ManagedUserValueSnapshots";

/// A value that is the user's own.
struct Own {
    value: Json,
    /// They chose it over an editable default.
    beats_default: bool,
}

pub(super) fn take(
    file: &Map<String, Json>,
    host: &Host,
    edit: &mut Edit<'_>,
    adoption: &mut Adoption,
) {
    let is_list = |name: &str| LISTS.iter().any(|(list, _)| *list == name);
    for (section, fields) in file {
        let is_counter = section.starts_with("Next") && section.ends_with("Num");
        if is_counter
            || is_list(section)
            || ["Version", LOCKS, DEFAULTS, SNAPSHOTS].contains(&section.as_str())
        {
            continue;
        }
        let Some(fields) = fields.as_object() else {
            if !is_empty(fields) {
                adoption.skip(section, "it has no counterpart here");
            }
            continue;
        };
        let mut unknown = Vec::new();
        for (field, value) in
            fields.iter().filter(|(field, _)| !is_list(&format!("{section}.{field}")))
        {
            let key = match section.as_str() {
                "DataSourceSecurity" => format!("DataSourceSecuritySettings.{field}"),
                _ => format!("Data{section}.{field}"),
            };
            let Some(setting) = host.catalog().settings().get(&key) else {
                unknown.extend((!is_empty(value)).then_some(field.as_str()));
                continue;
            };
            match own_value(file, &key, value)
                .and_then(|own| own.map_or(Ok(None), |own| store(setting, own, host, edit)))
            {
                Ok(taken) => {
                    adoption.settings.extend(taken.map(|it| (setting.key().to_owned(), it)))
                }
                Err(reason) => adoption.skip(format!("{section}.{field}"), reason),
            }
        }
        if !unknown.is_empty() {
            adoption.skip(
                format!("{section}: {}", unknown.join(", ")),
                "only settings that a plugin can manage exist here",
            );
        }
    }
}

/// A managed setting holds the plugin's value, and the user's is in a snapshot if they had one.
fn own_value(file: &Map<String, Json>, key: &str, value: &Json) -> Result<Option<Own>, String> {
    let entry = |table: &str| file.get(table).and_then(|it| it.get(key));
    let applied = entry(DEFAULTS).map(|it| it["LastAppliedValue"].as_str().unwrap_or_default());
    if entry(LOCKS).is_none() && applied.is_none_or(|text| !is_written_as(value, text)) {
        return Ok(Some(Own { value: value.clone(), beats_default: applied.is_some() }));
    }
    let Some(snapshot) = entry(SNAPSHOTS).and_then(Json::as_str) else { return Ok(None) };
    let value =
        serde_json::from_str(snapshot).map_err(|_| "your earlier value is not JSON".to_owned())?;
    Ok(Some(Own { value, beats_default: false }))
}

/// Whether `text` is `value` as JSON, as bare text, or as the members of a list with separators.
fn is_written_as(value: &Json, text: &str) -> bool {
    let members = || {
        text.split([';', ',']).map(str::trim).filter(|it| !it.is_empty()).collect::<BTreeSet<_>>()
    };
    serde_json::from_str::<Json>(text).is_ok_and(|it| it == *value)
        || match value {
            Json::String(own) => own == text,
            Json::Array(items) => {
                items.iter().filter_map(Json::as_str).collect::<BTreeSet<_>>() == members()
            }
            other => other.to_string().eq_ignore_ascii_case(text),
        }
}

/// Stores the value unless it says nothing, and returns it as it is stored.
fn store(
    setting: &Setting,
    Own { value, beats_default }: Own,
    host: &Host,
    edit: &mut Edit<'_>,
) -> Result<Option<Json>, String> {
    let key = setting.key();
    let stored =
        setting.read(&(&value).into(), &KeyPath::root(), &mut Reader::new(Mode::UserInput));
    let layers = host.explain(key).map_err(|it| reason(&it))?.layers;
    match layers.iter().find(|layer| layer.source == Source::User) {
        _ if !beats_default && (value.is_null() || stored.as_ref() == Some(setting.default())) => {
            return Ok(None);
        }
        // These are the organization's entries, which come with its plugins.
        _ if setting.field().is_organization_only() => return Ok(None),
        Some(present) if Some(&present.value) == stored.as_ref() => return Ok(None),
        Some(_) => return Err("you have chosen another value here, which stays".to_owned()),
        None => {}
    }
    // Only a plain `set` beats an editable default, and leaves plugins their added entries.
    let set = (beats_default || setting.field().is_additive()).then(|| edit.set(key, &value));
    match set.filter(|it| !it.as_ref().is_err_and(|error| error.kind() == ErrorKind::Locked)) {
        Some(result) => result,
        None => edit.set_beneath_policy(key, &value),
    }
    .map_err(|error| reason(&error))?;
    Ok(stored.map(|it| moonkeep_contract::redact(&it)))
}
