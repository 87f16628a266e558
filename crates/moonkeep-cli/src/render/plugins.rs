//! Lists of plugins.

use std::fmt;

use moonkeep_host::{Plugin, PluginState};

use super::table;

pub(crate) fn plugins(out: &mut String, plugins: &[Plugin]) -> fmt::Result {
    let or_dash = |known: Option<String>| known.unwrap_or_else(|| "-".to_owned());
    let rows = plugins.iter().map(|plugin| {
        [
            plugin.name.clone().unwrap_or_else(|| super::path(&plugin.folder)),
            or_dash(plugin.version.map(|version| version.to_string())),
            or_dash(plugin.plugin_type.clone()),
            plugin.authority.to_string(),
            or_dash(plugin.id.map(|id| id.to_string())),
            plugin_state(plugin).to_owned(),
        ]
    });
    table(out, ["NAME", "VERSION", "TYPE", "LOCATION", "ID", "STATE"], rows)
}

pub(crate) fn plugin_state(plugin: &Plugin) -> &'static str {
    match plugin.state {
        PluginState::Active if plugin.findings.iter().any(|it| it.is_error()) => {
            "active, with errors"
        }
        PluginState::Active => "active",
        PluginState::LastGood => "broken; its last good version applies",
        PluginState::Superseded => "superseded by a plugin with the same ID",
        PluginState::Unreachable => "out of reach; its last good version applies",
        _ => "broken",
    }
}
