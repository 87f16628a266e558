//! The files that a snippet names.

use std::path::Path;

use moonkeep_contract::codes::INVALID_PATH;
use moonkeep_contract::{Marked, Marker, PluginPath};
use moonkeep_value::{Finding, Key, KeyPath, Value};
use serde_json::Value as Json;

use crate::{Imported, ObjectType, codes};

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

impl Imported {
    /// The local files that the object attaches. Nobody has looked whether they exist.
    pub fn files(&self) -> Vec<String> {
        let marked = self.contract.marked(&self.fields).into_iter();
        marked.filter(|it| it.marker == Marker::Path).map(|it| it.text.to_owned()).collect()
    }

    /// Drops each of the [`files`](Self::files) for which `exists` is false, with a hint. Call it
    /// only once the user has agreed, since merely looking at a path can have effects.
    pub fn drop_missing_files(&mut self, exists: impl Fn(&str) -> bool) {
        self.drop_files(|marked| (!exists(marked.text)).then_some("there is no such file here"));
    }

    /// Drops the paths whose text alone shows that they are no local files. A relative path stays
    /// only in one of the `home_folders`, which come with the field that may name them.
    pub(super) fn drop_foreign_files(&mut self, home_folders: &[(&str, &str)]) {
        self.drop_files(|marked| {
            let path = Path::new(marked.text);
            let is_allowed = |(field, folder): &(&str, &str)| {
                marked.path.keys().first() == Some(&Key::from(*field)) && path.starts_with(folder)
            };
            match marked.text.as_bytes() {
                // Merely looking at a share would send the user's credentials to its server.
                [b'/' | b'\\', b'/' | b'\\', ..] => Some("it is on a network share"),
                _ if path.is_absolute() || home_folders.iter().any(is_allowed) => None,
                _ if marked.text.parse().is_ok_and(|it: PluginPath| it.is_relative()) => {
                    Some("it is inside a plugin that is not here")
                }
                _ => Some("it is on another kind of system"),
            }
        });
    }

    fn drop_files(&mut self, reason: impl Fn(&Marked<'_>) -> Option<&'static str>) {
        self.contract.replace_marked(&mut self.fields, |marked| {
            if marked.marker != Marker::Path {
                return None;
            }
            // A garbled path has its warning already.
            if !is_garbled(marked.text) {
                let message = format!("the file {} is dropped: {}", marked.text, reason(marked)?);
                let finding = Finding::warning(codes::DROPPED_FILE, message);
                self.hints.push(finding.with_help("after the import, link your own copy"));
            }
            Some(Json::Null)
        });
        remove_nulls(&mut self.fields);
    }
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
