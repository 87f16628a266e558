//! AI Studio's settings, providers and data sources, as [`moonkeep_guard`] takes them.
//!
//! ```
//! use moonkeep_guard::{Block, Gate, Registry, Tool};
//!
//! let home = tempfile::tempdir()?;
//! let host = moonkeep_host::Host::open(moonkeep_ai_studio::catalog(), home.path())?;
//! host.set("DataTools.UserDisabledToolIds", ["web_search"])?;
//!
//! let registry = Registry::new([Tool::new("web_search")], []);
//! let policy = moonkeep_ai_studio::guard::policy(&host);
//! let verdict = Gate::new(&registry, &policy).availability("web_search", "chat");
//! assert_eq!(verdict, Err(Block::ToolSwitchedOffByUser));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use moonkeep_contract::codes::INVALID_VALUE;
use moonkeep_guard::{Binding, Model, ModelPlugin, Policy, Profile, Provider};
use moonkeep_host::{Error, Host, Object, Plugin};
use moonkeep_objects::Descriptor;
use moonkeep_value::Finding;

use crate::objects::{DataSource, LlmProvider};
use crate::plugins::Models;
use crate::settings::{Confidence, DataSourceSecurity, Tools};

pub(crate) fn binding() -> Binding<Host, Error> {
    Binding::new(policy, find_provider, "DataTools.UserDisabledToolIds").with_tool_settings(
        |host| host.cached_settings::<Tools>().locked_tool_settings.clone(),
        |host| host.cached_settings::<Tools>().default_tool_settings.clone(),
    )
}

/// The rules that `DataTools`, `DataConfidence` and `DataSourceSecuritySettings` make.
pub fn policy(host: &Host) -> Policy {
    let mut policy = Policy::default();

    let tools = host.cached_settings::<Tools>();
    policy.tools_switched_off = !tools.enable_tools;
    policy.disabled_tools = tools.disabled_tool_ids.clone();
    policy.user_disabled_tools = tools.user_disabled_tool_ids.clone();
    policy.tool_minimums = tools.minimum_provider_confidence_by_tool_id.clone();

    let confidence = host.cached_settings::<Confidence>();
    policy.scheme = confidence.confidence_scheme;
    policy.custom_scheme = confidence.custom_confidence_scheme.clone();
    if confidence.enforce_global_minimum_confidence {
        policy.global_minimum = confidence.global_minimum_confidence;
    }

    let security = host.cached_settings::<DataSourceSecurity>();
    policy.trusted_providers = security.trusted_provider_ids.clone();
    policy.minimum_outbound = security.minimum_outbound_data_restriction;
    policy
}

/// A provider with its model's [`profile`].
pub fn provider(host: &Host, provider: &Object<LlmProvider>) -> Provider {
    Provider::new(provider.id.to_string(), provider.fields.connection.family).with_profile(profile(
        host,
        &provider.fields,
        None,
    ))
}

/// The [`provider`] that has this ID or unique name.
///
/// # Errors
/// There is not exactly one.
pub fn find_provider(host: &Host, wanted: &str) -> Result<Provider, Error> {
    let id = host.find_object(LlmProvider::TABLE, wanted)?.id;
    let providers = host.cached_objects::<LlmProvider>();
    providers.iter().find(|it| it.id == id).map(|found| provider(host, found)).ok_or_else(|| {
        // A reload between the two reads has withdrawn it.
        let finding = Finding::error(INVALID_VALUE, format!("the provider {id} cannot be read"));
        Error::Invalid(vec![finding.with_help("try again, or choose another")])
    })
}

/// What a provider's model can do, by its `CapabilityOverrides`, the context window that it
/// reported to the app, and the running `MODEL` plugins.
pub fn profile(
    host: &Host,
    provider: &LlmProvider,
    reported_context_window: Option<u32>,
) -> Profile {
    let model = Model::new(&provider.connection.model.id, provider.connection.family)
        .with_overrides(provider.capability_overrides.clone().unwrap_or_default())
        .with_reported_context_window(reported_context_window.unwrap_or(0));
    let plugins: Vec<_> = host.plugins().iter().filter_map(model_plugin).collect();
    Profile::of(&model, &plugins)
}

/// A data source, ready to give the restrictions of its passages.
pub fn data_source(source: &Object<DataSource>) -> moonkeep_guard::DataSource {
    let Object { id, num, fields, .. } = source;
    moonkeep_guard::DataSource::external(id.to_string(), *num, fields.security_policy)
        .with_outbound(fields.outbound_data_restriction)
}

fn model_plugin(plugin: &Plugin) -> Option<ModelPlugin> {
    let entries = plugin.content::<Models>()?.entries.clone();
    let models = ModelPlugin::new(plugin.id?.to_string(), entries).with_priority(plugin.priority);
    Some(models.with_organization(plugin.authority.is_organization()))
}
