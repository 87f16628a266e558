//! The files that a snippet names. Only [`drop_missing`] touches a disk.

use std::path::Path;

use moonkeep_contract::codes::INVALID_PATH;
use moonkeep_contract::{Found, Marked, Marker, PluginPath};
use moonkeep_objects::{Imported, ObjectType};
use moonkeep_value::{Finding, Key, KeyPath, Value};
use serde_json::Value as Json;

use crate::codes;
use crate::load::look_up;

pub(super) fn named(object_type: &ObjectType, fields: &Json) -> Vec<String> {
    let marked = object_type.contract().marked(fields).into_iter();
    marked.filter(|it| it.marker == Marker::Path).map(|it| it.text.to_owned()).collect()
}

/// A warning for each path with a control character. `"C:\new\table"` is valid Lua, and has two.
pub(super) fn garbled(object_type: &ObjectType, entry: &Value, path: &KeyPath) -> Vec<Finding> {
    let fields = entry.as_map().into_iter().flatten();
    let fields: Json = fields.filter_map(|(name, it)| Some((name, it.to_json().ok()?))).collect();
    let marked = object_type.contract().marked(&fields).into_iter();
    let garbled = marked.filter(|it| it.marker == Marker::Path && is_garbled(it.text));
    let warn = |it: Marked<'_>| {
        let message = format!("the path {:?} holds a control character, and is dropped", it.text);
        Finding::warning(INVALID_PATH, message)
            .with_help(r"Lua reads `\n` and `\t` as escapes; double each backslash, or write `/`")
            .at(path.keys().iter().chain(it.path.keys()).cloned().collect())
    };
    garbled.map(warn).collect()
}

/// Drops the paths whose text alone shows that they are no local files.
pub(super) fn drop_foreign(object_type: &ObjectType, local: &mut Imported) {
    let folders = local.home_folders.clone();
    drop_where(object_type, local, |marked| {
        let is_allowed = |(field, folder): &(&str, &str)| {
            marked.path.keys().first() == Some(&Key::from(*field))
                && Path::new(marked.text).starts_with(folder)
        };
        match marked.text.as_bytes() {
            // Merely looking at a share would send the user's credentials to its server.
            [b'/' | b'\\', b'/' | b'\\', ..] => Some("it is on a network share"),
            _ if Path::new(marked.text).is_absolute() || folders.iter().any(is_allowed) => None,
            _ if marked.text.parse().is_ok_and(|it: PluginPath| it.is_relative()) => {
                Some("it is inside a plugin that is not here")
            }
            _ => Some("it is on another kind of system"),
        }
    });
}

/// Drops the paths at which there is no file.
pub(super) fn drop_missing(object_type: &ObjectType, local: &mut Imported, home: &Path) {
    drop_where(object_type, local, |marked| {
        let exists = match Path::new(marked.text) {
            path if path.is_absolute() => path.is_file(),
            _ => matches!(look_up(home, marked.text), Found::File(_)),
        };
        (!exists).then_some("there is no such file here")
    });
}

fn drop_where(
    object_type: &ObjectType,
    local: &mut Imported,
    reason: impl Fn(&Marked<'_>) -> Option<&'static str>,
) {
    let Imported { fields, hints, .. } = local;
    object_type.contract().replace_marked(fields, |marked| {
        if marked.marker != Marker::Path {
            return None;
        }
        // A garbled path has its warning already.
        if !is_garbled(marked.text) {
            let message = format!("the file {} is dropped: {}", marked.text, reason(marked)?);
            let finding = Finding::warning(codes::DROPPED_FILE, message);
            hints.push(finding.with_help("after the import, link your own copy"));
        }
        Some(Json::Null)
    });
    remove_nulls(fields);
}

fn is_garbled(path: &str) -> bool {
    path.contains(char::is_control)
}

fn remove_nulls(data: &mut Json) {
    let stays = |it: &mut Json| {
        remove_nulls(it);
        !it.is_null()
    };
    match data {
        Json::Array(items) => items.retain_mut(stays),
        Json::Object(entries) => entries.retain(|_, it| stays(it)),
        _ => {}
    }
}
