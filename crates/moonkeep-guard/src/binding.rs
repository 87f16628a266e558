//! How a feature reaches the policy of an app that it does not know.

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
}

impl<H, E> Binding<H, E> {
    /// Each argument answers the method of its name.
    pub fn new(
        policy: fn(&H) -> Policy,
        provider: fn(&H, &str) -> Result<Provider, E>,
        user_disabled_key: &'static str,
    ) -> Self {
        Self { policy, provider, user_disabled_key }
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
