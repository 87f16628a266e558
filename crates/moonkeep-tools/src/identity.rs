//! Whose storage, files, documents and settings a plugin gets.

use std::{fmt, io};

use moonkeep_contract::Id;
use moonkeep_host::Plugin;
use moonkeep_store::{Home, Lock};

use crate::choices;
use crate::ctx::PluginData;

/// An `ID` alone is not enough, since any local plugin can write that of one of the organization's.
/// A staged plugin is the next version of a deployed one, so those two are the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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

    /// Ends what the user trusted it with, and its part of the knowledge base. What it has stored
    /// stays: its folder may be missing by a slip, and nobody was asked. Each part goes even if
    /// another cannot, so that a successor finds as little as possible.
    pub(crate) fn dismiss(self, lock: &Lock) -> io::Result<()> {
        let outcomes = [
            choices::distrust(self, lock).map_err(io::Error::other),
            #[cfg(feature = "knowledge")]
            crate::knowledge::forget(self, lock.home()),
        ];
        outcomes.into_iter().collect()
    }

    /// Deletes all that the home keeps for it.
    pub(crate) fn clear(self, lock: &Lock) -> io::Result<()> {
        let outcomes = [
            choices::forget(self, lock).map_err(io::Error::other),
            PluginData::new(lock.home(), self).clear(),
            #[cfg(feature = "knowledge")]
            crate::knowledge::forget(self, lock.home()),
        ];
        outcomes.into_iter().collect()
    }
}

/// Names its files and its secrets.
impl fmt::Display for Identity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.id, if self.is_organizations { ".organization" } else { "" })
    }
}
