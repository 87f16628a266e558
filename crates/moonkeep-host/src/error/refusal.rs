//! Why a request about whole plugins or their folders is refused.

use std::io;
use std::path::Path;

use moonkeep_contract::Id;

use super::Error;

/// Why a request about whole plugins or their folders is refused.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    kind: RefusalKind,
    message: String,
    /// It takes the place of the one that follows from the kind.
    hint: Option<String>,
}

/// The kinds of [`Refusal`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RefusalKind {
    /// The plugin is deployed, staged or assigned, or says that it is for the organization.
    Managed,
    /// The app lets no user install plugins of this `TYPE`.
    DeployedOnly,
    /// The installed plugin with this `ID` has another `TYPE`.
    OtherType,
    /// Changing one plugin's folder would change another plugin too, or be undone by it.
    Entangled,
    /// The folder is hidden, lies behind a link, or carries the organization's authority.
    ForeignFolder,
    /// Something else is where an installed plugin belongs.
    Occupied,
    /// A file of a new plugin exists already.
    Exists,
    /// The plugin is a configuration, and those cannot be disabled.
    Configuration,
    /// The app or the organization keeps the plugin enabled.
    Required,
    /// No one plugin in a folder gives an archive its name.
    NoMainPlugin,
    /// The catalog has no `DeploymentNames`.
    NoDeployment,
    /// Two searched folders have the same name.
    FolderName,
    /// The release has no such type of plugin.
    UnknownType,
    /// A file or folder cannot be used.
    File,
    /// A permission is not granted or revoked.
    Permission,
    /// Two folders would be packed into one archive.
    SameArchive,
}

impl Refusal {
    /// What kind of refusal this is.
    pub fn kind(&self) -> RefusalKind {
        self.kind
    }

    pub(crate) fn new(kind: RefusalKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None }
    }

    pub(crate) fn permission(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..Self::new(RefusalKind::Permission, message) }
    }

    pub(crate) fn managed(id: Id) -> Self {
        Self::new(
            RefusalKind::Managed,
            format!("the plugin {id} is for the organization to deliver"),
        )
    }

    pub(crate) fn file(verb: &str, path: &Path, cause: io::Error) -> Self {
        Self::new(RefusalKind::File, format!("cannot {verb} {}: {cause}", path.display()))
    }

    pub(super) fn hint(&self) -> Option<&str> {
        use RefusalKind::*;
        Some(match self.kind {
            Managed => "ask your administrator; a plugin of your own needs its own `ID`",
            DeployedOnly => "ask your administrator to deploy it",
            OtherType => "remove that plugin first, or give this one a fresh `ID`",
            Entangled => "give each plugin a folder and an `ID` of its own",
            ForeignFolder => "change it by hand, if it is yours",
            Occupied => "move it away",
            Configuration => "remove it instead, or ask whoever deploys it",
            Required => "ask whoever provides it",
            NoMainPlugin => "put the main `plugin.lua` at the top, or pack each plugin by itself",
            NoDeployment => "bind `DeploymentNames` as a role of the catalog",
            FolderName => "give `deployed_folder` another name",
            File => "check the path, its permissions and the free space",
            SameArchive => "give each plugin an `ID` of its own, and name a folder as the output",
            UnknownType | Exists | Permission => return self.hint.as_deref(),
        })
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}
