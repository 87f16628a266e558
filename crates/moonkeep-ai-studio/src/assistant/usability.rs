//! Whether the user may open an assistant.

use moonkeep_host::{Host, Plugin, PluginState};
use schemars::JsonSchema;
use serde::Serialize;

use crate::plugins::{Assistant, Category, Metadata};
use crate::settings::{App, AssistantPluginAudit, AuditLevel};

/// The result of having a model review an assistant. Doing and keeping that is the app's part.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Audit {
    hash: String,
    level: AuditLevel,
}

impl Audit {
    /// The audit of the version of a plugin that has this hash.
    pub fn new(hash: &str, level: AuditLevel) -> Self {
        Self { hash: hash.to_owned(), level }
    }
}

/// Whether the user may open an assistant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Usability {
    /// They may.
    Usable,
    /// Its audit is below the minimum, so the app must ask them first.
    NeedsConfirmation,
    /// They may not.
    Blocked(Obstacle),
}

/// What keeps an assistant from being used. It displays as the cause.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, JsonSchema, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Obstacle {
    /// The user has disabled it.
    #[error("it is disabled")]
    Disabled,
    /// It does not load, or its form has an error.
    #[error("it has errors")]
    Invalid,
    /// All its categories are disabled.
    #[error("all its categories are disabled")]
    Category,
    /// No approval has its hash, and it has no audit.
    #[error("it is neither approved nor audited")]
    NotAudited,
    /// No approval has its hash, and its audit is of another version.
    #[error("it has changed since its audit")]
    Changed,
    /// Its audit is below the minimum.
    #[error("its audit is below the minimum level")]
    BelowMinimum,
}

/// Holds one of the host's plugins against today's approvals and settings, and against the app's
/// latest `audit` of it. Ask on enabling it, on opening it, and on submitting its form.
pub fn usability(host: &Host, plugin: &Plugin, audit: Option<&Audit>) -> Usability {
    use Usability::*;
    let Some(assistant) = plugin.content::<Assistant>().filter(|it| it.definition().is_some())
    else {
        return Blocked(if plugin.state == PluginState::Disabled {
            Obstacle::Disabled
        } else {
            Obstacle::Invalid
        });
    };
    let is_approved = plugin.approval.is_some();
    let is_rolled_out = plugin.authority.is_organization()
        || (is_approved && assistant.metadata.deployed_using_config_server);
    if !is_rolled_out && has_only_disabled_categories(&assistant.metadata, &host.cached_settings())
    {
        return Blocked(Obstacle::Category);
    }
    let rules = host.cached_settings::<AssistantPluginAudit>();
    let if_required =
        |obstacle| if rules.require_audit_before_activation { Blocked(obstacle) } else { Usable };
    match audit.filter(|it| it.level != AuditLevel::Unknown) {
        _ if is_approved => Usable,
        None => if_required(Obstacle::NotAudited),
        Some(audit) if !plugin.hash.as_ref().is_some_and(|it| it.matches(&audit.hash)) => {
            if_required(Obstacle::Changed)
        }
        Some(audit) if audit.level >= rules.minimum_level => Usable,
        Some(_)
            if rules.require_audit_before_activation && rules.block_activation_below_minimum =>
        {
            Blocked(Obstacle::BelowMinimum)
        }
        Some(_) => NeedsConfirmation,
    }
}

fn has_only_disabled_categories(metadata: &Metadata, app: &App) -> bool {
    let is_listed = |category| app.disabled_assistant_categories.contains(&category);
    let is_name_listed = |name: &str| {
        app.disabled_custom_assistant_categories
            .iter()
            .any(|it| it.trim().to_lowercase() == name.to_lowercase())
    };
    metadata.categories.iter().all(|&category| match category {
        _ if is_listed(category) => true,
        Category::Core => is_listed(Category::Common),
        Category::Custom => metadata.custom_categories.iter().all(|name| is_name_listed(name)),
        _ => false,
    })
}
