//! Whose storage, files, documents and settings a plugin gets.

use std::{fmt, io};

use moonkeep_contract::Id;
use moonkeep_host::{DataOwner, Plugin, Storage};
use moonkeep_store::{Home, Lock, SecretName, SecretStore};

use crate::choices;
use crate::ctx::PluginData;

/// The type under which the secret store keeps the user's secrets for tools.
const SECRET_TYPE: &str = "TOOLS";

/// What follows the `ID` in the name of one of the organization's plugins.
const ORGANIZATION: &str = ".organization";

/// A [`DataOwner`] that is a tool plugin.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Identity {
    pub(crate) id: Id,
    pub(crate) is_organizations: bool,
}

impl Identity {
    pub(crate) fn of(plugin: &Plugin) -> Option<Self> {
        Some(Self { id: plugin.id?, is_organizations: plugin.authority.is_organization() })
    }

    pub(crate) const fn local(id: Id) -> Self {
        Self { id, is_organizations: false }
    }

    /// Whether [`clear`](Self::clear) would delete anything that the plugin has made.
    pub(crate) fn has_data(self, home: &Home) -> bool {
        #[cfg(feature = "knowledge")]
        if crate::knowledge::has_documents_of(self, home) {
            return true;
        }
        PluginData::new(home, self).exists()
    }

    /// The identity that displays as `name`.
    pub(crate) fn parse(name: &str) -> Option<Self> {
        let id = name.strip_suffix(ORGANIZATION);
        let identity =
            Self { id: id.unwrap_or(name).parse().ok()?, is_organizations: id.is_some() };
        (identity.to_string() == name).then_some(identity)
    }

    /// The name under which the secret store keeps the user's value of the setting `key`.
    pub(crate) fn secret_name(self, key: &str) -> SecretName {
        SecretName::new(SECRET_TYPE, self.to_string(), key)
    }

    /// Each plugin for which something is kept, with a word for what. A place that cannot be read
    /// gives nothing.
    pub(crate) fn with_data(storage: &Storage<'_>) -> Vec<(Self, &'static str)> {
        let mut found: Vec<_> = PluginData::owners(storage.home).collect();
        #[cfg(feature = "knowledge")]
        found.extend(crate::knowledge::owners(storage.home).map(|it| (it, "documents")));
        let secrets = storage.secrets.and_then(|store| store.list().ok());
        // The store knows best. In a restored home, the choices name secrets that it never had.
        let named_secrets = if secrets.is_some() { "settings" } else { "secrets" };
        for (plugin, own) in choices::read(storage.home).unwrap_or_default().iter() {
            found.extend((!own.settings.is_empty()).then_some((plugin, "settings")));
            found.extend((!own.secrets.is_empty()).then_some((plugin, named_secrets)));
            found.extend((!own.granted.is_empty()).then_some((plugin, "permissions")));
        }
        found
            .extend(secrets.iter().flatten().filter_map(Self::of_secret).map(|it| (it, "secrets")));
        found
    }

    /// Deletes all that is kept for it. Each part goes even if another cannot, so that a successor
    /// finds as little as possible.
    pub(crate) fn clear(self, storage: &Storage<'_>, lock: &Lock) -> io::Result<()> {
        let remove_secrets = |store: &dyn SecretStore| {
            let mut own = store.list()?.into_iter().filter(|it| Self::of_secret(it) == Some(self));
            own.try_for_each(|name| store.remove(&name).map(drop))
        };
        let outcomes = [
            choices::forget(self, lock).map_err(io::Error::other),
            storage.secrets.map_or(Ok(()), remove_secrets).map_err(io::Error::other),
            PluginData::new(lock.home(), self).clear(),
            #[cfg(feature = "knowledge")]
            crate::knowledge::forget(self, lock.home()),
        ];
        outcomes.into_iter().collect()
    }

    fn of_secret(name: &SecretName) -> Option<Self> {
        Self::parse(name.id()).filter(|_| name.object_type() == SECRET_TYPE)
    }
}

impl From<Identity> for DataOwner {
    fn from(plugin: Identity) -> Self {
        Self::new(plugin.id, plugin.is_organizations)
    }
}

impl From<DataOwner> for Identity {
    fn from(owner: DataOwner) -> Self {
        Self { id: owner.id, is_organizations: owner.organization }
    }
}

/// Names its files and its secrets.
impl fmt::Display for Identity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.id, if self.is_organizations { ORGANIZATION } else { "" })
    }
}
