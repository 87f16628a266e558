//! Lists of plugins.

use std::fmt::{self, Write as _};

use moonkeep_host::{Leftover, Plugin, PluginChange, PluginChangeKind, PluginState};

use super::{Plain, table};

pub(crate) fn plugins(out: &mut String, plugins: &[Plugin]) -> fmt::Result {
    let or_dash = |known: Option<String>| known.unwrap_or_else(|| "-".to_owned());
    let rows = plugins.iter().map(|plugin| {
        [
            plugin.name.clone().unwrap_or_else(|| super::path(&plugin.folder)),
            or_dash(plugin.version.map(|version| version.to_string())),
            or_dash(plugin.plugin_type.clone()),
            plugin.authority.to_string(),
            or_dash(plugin.id.map(|id| id.to_string())),
            plugin_state(plugin),
        ]
    });
    table(out, ["NAME", "VERSION", "TYPE", "LOCATION", "ID", "STATE"], rows)
}

pub(crate) fn plugin_state(plugin: &Plugin) -> String {
    let approval = match (&plugin.hash, &plugin.approval) {
        (_, Some(approval)) if approval.required => ", approved and required",
        (_, Some(_)) => ", approved",
        (Some(_), None) => ", not approved",
        (None, None) => "",
    };
    format!("{}{approval}", state(plugin))
}

/// `"Name" 1.0.0`, safe for a terminal.
pub(crate) fn plugin_title(plugin: &Plugin) -> String {
    let version = plugin.version.map(|version| format!(" {version}")).unwrap_or_default();
    match &plugin.name {
        Some(name) => format!("\"{}\"{version}", Plain(name)),
        None => format!("the plugin in {}", super::path(&plugin.folder)),
    }
}

/// `"Name" (ID): storage, files`, safe for a terminal.
pub(crate) fn leftover(leftover: &Leftover) -> String {
    let side = if leftover.owner.organization { ", the organization's" } else { "" };
    let name =
        leftover.name.as_ref().map_or("A plugin".to_owned(), |it| format!("\"{}\"", Plain(it)));
    format!("{name} ({}{side}): {}", leftover.owner.id, leftover.holds.join(", "))
}

fn state(plugin: &Plugin) -> &'static str {
    match plugin.state {
        PluginState::Active if plugin.findings.iter().any(|it| it.is_error()) => {
            "active, with errors"
        }
        PluginState::Active => "active",
        PluginState::Disabled => "disabled",
        PluginState::Blocked => "blocked by policy",
        PluginState::LastGood => "broken; its last good version applies",
        PluginState::Superseded => "superseded by a plugin with the same ID",
        PluginState::Unreachable => "out of reach; its last good version applies",
        _ => "broken",
    }
}

/// One line for each plugin that came, changed, broke, was switched or went.
pub(crate) fn plugin_changes(out: &mut String, changes: &[PluginChange]) -> fmt::Result {
    changes.iter().try_for_each(|change| {
        let what = match change.kind {
            PluginChangeKind::Added => "is new",
            PluginChangeKind::Broke => "is broken",
            PluginChangeKind::Enabled => "is enabled",
            PluginChangeKind::Disabled => "is disabled",
            PluginChangeKind::Blocked => "is blocked by policy",
            PluginChangeKind::Removed => "is gone",
            _ => "has changed",
        };
        match &change.name {
            Some(name) => writeln!(out, "The plugin \"{}\" {what}.", Plain(name)),
            None => writeln!(out, "A plugin without a name {what}."),
        }
    })
}
