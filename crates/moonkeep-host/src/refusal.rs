//! Why a request about whole plugins or their folders is refused.

use std::io;
use std::path::{Path, PathBuf};

use moonkeep_contract::Id;

use crate::Error;

/// Why a request about whole plugins or their folders is refused.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Refusal(pub(crate) Ground);

impl From<Ground> for Error {
    fn from(ground: Ground) -> Self {
        Self::Refused(Refusal(ground))
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Ground {
    /// The plugin with this `ID` is deployed, staged or assigned, or says that it is.
    #[error("the plugin {0} is for the organization to deliver")]
    Managed(Id),
    /// The app lets no user install plugins of this `TYPE`.
    #[error("{0} plugins are for the organization to deliver")]
    DeployedOnly(String),
    /// The installed plugin with this `ID` has this other `TYPE`.
    #[error("the installed plugin {0} is of the type {1}")]
    OtherType(Id, String),
    /// Changing the first folder would change the plugin in the second too, or be undone by it.
    #[error("the plugin in {} is tied to the one in {}", .0.display(), .1.display())]
    Entangled(PathBuf, PathBuf),
    /// This folder is hidden, lies behind a link, or carries the organization's authority.
    #[error("{} is not among the user's own plugin folders", .0.display())]
    ForeignFolder(PathBuf),
    /// Something else is where a new plugin belongs.
    #[error("{} is in the way", .0.display())]
    Occupied(PathBuf),
    /// The plugin with this `ID` is a configuration.
    #[error("the plugin {0} is a configuration, and those cannot be disabled")]
    Configuration(Id),
    /// The app or the organization keeps the plugin with this `ID` enabled.
    #[error("the plugin {0} is required, and cannot be disabled")]
    Required(Id),
    /// No one plugin in this tree gives an archive its name.
    #[error("cannot tell which plugin in {} names the archive", .0.display())]
    NoMainPlugin(PathBuf),
    /// The catalog has no `DeploymentNames`.
    #[cfg(feature = "sync")]
    #[error("this app has no configuration servers")]
    NoDeployment,
    /// The app gave this name to a further folder, and another searched folder has it.
    #[error("two searched folders are called `{0}`")]
    FolderName(String),
    /// The release has no such type of plugin to write.
    #[error("there is no plugin type `{}`; choose {}", .wanted.escape_debug(), .known.join(", "))]
    UnknownType { wanted: String, known: Vec<&'static str> },
    /// This file is where a new plugin's belongs.
    #[error("{} exists already; choose another folder", .0.display())]
    Exists(PathBuf),
    /// A file or folder cannot be used.
    #[error("cannot {verb} {}: {cause}", .path.display())]
    File { verb: &'static str, path: PathBuf, cause: io::Error },
}

impl Ground {
    pub(crate) fn file(verb: &'static str, path: &Path, cause: io::Error) -> Self {
        Self::File { verb, path: path.to_owned(), cause }
    }

    pub(crate) fn hint(&self) -> Option<&'static str> {
        Some(match self {
            Self::Managed(_) => "ask your administrator; a plugin of your own needs its own `ID`",
            Self::DeployedOnly(_) => "ask your administrator to deploy it",
            Self::OtherType(..) => "remove that plugin first, or give this one a fresh `ID`",
            Self::Entangled(..) => "give each plugin a folder and an `ID` of its own",
            Self::ForeignFolder(_) => "change it by hand, if it is yours",
            Self::Occupied(_) => "move it away",
            Self::Configuration(_) => "remove it instead, or ask whoever deploys it",
            Self::Required(_) => "ask whoever provides it",
            Self::NoMainPlugin(_) => {
                "put the main `plugin.lua` at the top, or pack each plugin by itself"
            }
            #[cfg(feature = "sync")]
            Self::NoDeployment => "bind `DeploymentNames` as a role of the catalog",
            Self::File { .. } => "check the path, its permissions and the free space",
            Self::FolderName(_) => "give `deployed_folder` another name",
            Self::UnknownType { .. } | Self::Exists(_) => return None,
        })
    }
}
