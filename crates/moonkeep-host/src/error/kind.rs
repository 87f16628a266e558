//! The kinds of error, by which an app can react to one or translate it.

use std::fmt;

use super::{Error, RefusalKind};

/// The kinds of [`Error`]. Each is described at the variant of the same name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each would repeat the variant of `Error`")]
pub enum ErrorKind {
    Store,
    Sandbox,
    Unknown(ItemKind),
    Ambiguous(ItemKind),
    Invalid,
    Locked,
    OrganizationOnly,
    Managed,
    NotPermitted,
    NoOrganizationSecret,
    NoSecretStore,
    Refused(RefusalKind),
    Unsettled,
    NotRunning,
}

impl Error {
    /// What kind of error this is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Store(_) => ErrorKind::Store,
            Self::Sandbox(_) => ErrorKind::Sandbox,
            Self::Unknown { kind, .. } => ErrorKind::Unknown(*kind),
            Self::Ambiguous { kind, .. } => ErrorKind::Ambiguous(*kind),
            Self::Invalid(_) => ErrorKind::Invalid,
            Self::Locked { .. } => ErrorKind::Locked,
            Self::OrganizationOnly { .. } => ErrorKind::OrganizationOnly,
            Self::Managed { .. } => ErrorKind::Managed,
            Self::NotPermitted { .. } => ErrorKind::NotPermitted,
            Self::NoOrganizationSecret { .. } => ErrorKind::NoOrganizationSecret,
            Self::NoSecretStore => ErrorKind::NoSecretStore,
            Self::Refused(refusal) => ErrorKind::Refused(refusal.kind()),
            Self::Unsettled(_) => ErrorKind::Unsettled,
            Self::NotRunning { .. } => ErrorKind::NotRunning,
        }
    }
}

/// What a request names by a key, a name or an ID.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ItemKind {
    /// A setting.
    Setting,
    /// A table of objects.
    Table,
    /// An object in a table.
    Object,
    /// A field of an object that holds a secret.
    SecretField,
    /// A plugin.
    Plugin,
    /// Terms for the user to accept.
    Info,
    /// A type of plugin that runs inside the app.
    Api,
    /// An event that the app sends to plugins.
    Event,
    /// A command that a running plugin offers.
    Command,
}

impl fmt::Display for ItemKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Setting => "setting",
            Self::Table => "table",
            Self::Object => "object",
            Self::Plugin => "plugin",
            Self::Info => "info",
            Self::Api => "API for the plugin type",
            Self::Event => "event",
            Self::Command => "command",
            Self::SecretField => "secret field",
        })
    }
}
