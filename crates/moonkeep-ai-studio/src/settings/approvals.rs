//! The organization's approvals of assistant plugins, and how several of one plugin combine.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use moonkeep_contract::policy::{added_after, shorthand, trimmed};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::AssistantPluginAudit;

/// The organization's word that one version of an assistant plugin is safe. A bare hash stands for
/// an approval that says nothing else.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
#[schemars(transform = shorthand("PluginHash"))]
#[non_exhaustive]
pub struct Approval {
    /// The hash of the plugin's Lua files, in any letter case.
    #[schemars(length(min = 1), transform = trimmed)]
    pub plugin_hash: String,
    /// What people call the plugin.
    #[serde(default)]
    pub display_name: String,
    /// Why it was approved.
    #[serde(default)]
    pub comment: String,
    /// Who approved it.
    #[serde(default)]
    pub approved_by: String,
    /// When it was approved, in ISO 8601.
    #[serde(default)]
    pub approved_at_utc: String,
    /// Switches the plugin on for the user.
    #[serde(default)]
    #[schemars(transform = added_after("26.8.1"))]
    pub activate: bool,
    /// Lets the user switch off a plugin that this approval switches on.
    #[serde(default)]
    #[schemars(transform = added_after("26.8.1"))]
    pub allow_user_override: bool,
}

impl AssistantPluginAudit {
    /// One approval for each plugin, by its hash in upper case.
    ///
    /// Where several approve one plugin, any of them can activate it, and the user may switch it
    /// off only if all that activate it allow so. The earliest date stays, and of each text the
    /// first that is not blank.
    pub fn approvals(&self) -> BTreeMap<String, Approval> {
        let mut merged = BTreeMap::<String, Approval>::new();
        for approval in &self.enterprise_approved_plugins {
            let plugin_hash = approval.plugin_hash.to_uppercase();
            merged
                .entry(plugin_hash.clone())
                .and_modify(|earlier| earlier.absorb(approval))
                .or_insert_with(|| Approval { plugin_hash, ..approval.clone() });
        }
        merged
    }
}

impl Approval {
    fn absorb(&mut self, later: &Self) {
        if later.activate {
            let was_allowed = self.allow_user_override || !self.activate;
            self.allow_user_override = was_allowed && later.allow_user_override;
            self.activate = true;
        }
        if later.time().is_some_and(|time| self.time().is_none_or(|own| time < own)) {
            self.approved_at_utc.clone_from(&later.approved_at_utc);
        }
        for (own, other) in [
            (&mut self.display_name, &later.display_name),
            (&mut self.comment, &later.comment),
            (&mut self.approved_by, &later.approved_by),
        ] {
            if own.trim().is_empty() {
                own.clone_from(other);
            }
        }
    }

    /// A time that names no offset is in UTC.
    fn time(&self) -> Option<Timestamp> {
        let text = self.approved_at_utc.trim();
        text.parse().or_else(|_| Offset::UTC.to_timestamp(text.parse::<DateTime>()?)).ok()
    }
}
