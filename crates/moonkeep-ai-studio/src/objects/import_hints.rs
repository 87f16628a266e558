//! What the gate says of the tools and the provider that an imported object names.

use std::collections::BTreeSet;

use moonkeep_contract::Text;
use moonkeep_guard::{ConfidenceLevel, Gate, Registry};
use moonkeep_host::Host;
use moonkeep_objects::Importing;

use super::{ChatTemplate, DocumentAnalysisPolicy};
use crate::guard;

/// The role that tells an import which tools the app has. Without it, the app has none.
#[derive(Debug, Clone, Copy)]
pub struct InstalledTools(fn(&Host) -> Registry);

impl InstalledTools {
    /// `registry` gives the tools that exist at that moment.
    pub fn new(registry: fn(&Host) -> Registry) -> Self {
        Self(registry)
    }
}

pub(crate) fn review_chat_template(
    template: &mut ChatTemplate,
    host: &Host,
    importing: &mut Importing<'_>,
) {
    if let Some(tools) = &mut template.tool_ids {
        review_tools(tools, "ToolIds", "chat", host, importing);
    }
    if let Some(provider) = template.provider_id {
        let (id, minimum) = (provider.id().to_string(), ConfidenceLevel::None);
        review_provider(&id, minimum, "ProviderId", host, importing);
    }
}

pub(crate) fn review_policy(
    policy: &mut DocumentAnalysisPolicy,
    host: &Host,
    importing: &mut Importing<'_>,
) {
    let tools = &mut policy.allowed_tool_ids;
    review_tools(tools, "AllowedToolIds", "document_analysis", host, importing);
    let (provider, minimum) = (&policy.preselected_provider, policy.minimum_provider_confidence);
    review_provider(provider, minimum, "PreselectedProvider", host, importing);
}

/// Puts collections in place of their members, and names the tools that `part` would not offer.
fn review_tools(
    tools: &mut BTreeSet<Text>,
    field: &str,
    part: &str,
    host: &Host,
    importing: &mut Importing<'_>,
) {
    let installed = host.catalog().role::<InstalledTools>();
    let registry = installed.map_or_else(Registry::default, |installed| installed.0(host));
    let mut policy = guard::policy(host);
    // The user knows of these, and can switch them on again.
    policy.user_disabled_tools.clear();

    let collection = |id: &Text| registry.collection(id)?.id().parse().ok();
    *tools = tools.iter().map(|id| collection(id).unwrap_or_else(|| id.clone())).collect();
    for id in tools.iter() {
        if let Err(block) = Gate::new(&registry, &policy).availability(id, part) {
            importing.hint(field, format!("`{id}` cannot be used: {block}"), block.hint());
        }
    }
}

/// Names a provider whose confidence is below `minimum` or the global minimum.
fn review_provider(
    id: &str,
    minimum: ConfidenceLevel,
    field: &str,
    host: &Host,
    importing: &mut Importing<'_>,
) {
    // A provider that is missing has its own hint.
    let Ok(provider) = guard::find_provider(host, id) else { return };
    let policy = guard::policy(host);
    let (level, required) = (policy.confidence(&provider), minimum.max(policy.global_minimum));
    if level < required {
        let cause = format!("the provider's confidence is {level}, and {required} is needed");
        importing.hint(field, cause, "after the import, choose a provider that is trusted more");
    }
}
