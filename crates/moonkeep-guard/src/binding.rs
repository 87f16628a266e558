//! How a feature reaches the policy of an app that it does not know.

use std::collections::BTreeMap;

use crate::{Policy, Provider};

/// Where an app keeps its policy and its providers.
///
/// `H` holds the app's settings and `E` is its error, so that this crate needs to know neither. A
/// Moonkeep catalog binds a `Binding<Host, Error>` as a role.
#[derive(Debug)]
pub struct Binding<H, E> {
    policy: fn(&H) -> Policy,
    provider: fn(&H, &str) -> Result<Provider, E>,
    user_disabled_key: &'static str,
    locked_tool_settings: ToolSettings<H>,
    default_tool_settings: ToolSettings<H>,
}

type ToolSettings<H> = fn(&H) -> BTreeMap<String, String>;

impl<H, E> Binding<H, E> {
    /// Each argument answers the method of its name.
    pub fn new(
        policy: fn(&H) -> Policy,
        provider: fn(&H, &str) -> Result<Provider, E>,
        user_disabled_key: &'static str,
    ) -> Self {
        let none: ToolSettings<H> = |_| BTreeMap::new();
        Self {
            policy,
            provider,
            user_disabled_key,
            locked_tool_settings: none,
            default_tool_settings: none,
        }
    }

    /// Says where the organization's values for the settings of tools are.
    #[must_use]
    pub fn with_tool_settings(self, locked: ToolSettings<H>, defaults: ToolSettings<H>) -> Self {
        Self { locked_tool_settings: locked, default_tool_settings: defaults, ..self }
    }

    /// The values that beat the user's, keyed `toolId.fieldName`.
    pub fn locked_tool_settings(&self, host: &H) -> BTreeMap<String, String> {
        (self.locked_tool_settings)(host)
    }

    /// The values that apply where the user has none, keyed likewise.
    pub fn default_tool_settings(&self, host: &H) -> BTreeMap<String, String> {
        (self.default_tool_settings)(host)
    }

    /// The rules in force at this moment.
    pub fn policy(&self, host: &H) -> Policy {
        (self.policy)(host)
    }

    /// The provider that has this ID or unique name, with its model's profile.
    ///
    /// # Errors
    /// There is not exactly one.
    pub fn provider(&self, host: &H, wanted: &str) -> Result<Provider, E> {
        (self.provider)(host, wanted)
    }

    /// The setting that stores [`Policy::user_disabled_tools`].
    pub fn user_disabled_key(&self) -> &'static str {
        self.user_disabled_key
    }
}
