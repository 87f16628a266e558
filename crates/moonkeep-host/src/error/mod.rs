//! Why the host refuses a request.

mod kind;
mod origin;
mod refusal;

use moonkeep_contract::codes::INVALID_VALUE;
use moonkeep_contract::{Id, InvalidValue};
use moonkeep_value::Finding;

pub use self::kind::{ErrorKind, ItemKind};
pub use self::origin::Origin;
pub use self::refusal::{Refusal, RefusalKind};

/// A request was refused or failed, and changed nothing. What is wrong with a plugin is never an
/// error, but a [`Finding`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The home could not be read or written.
    #[error(transparent)]
    Store(#[from] moonkeep_store::Error),
    /// A plugin failed when the app started it.
    #[error(transparent)]
    Sandbox(#[from] moonkeep_runtime::Error),
    /// Nothing of the wanted kind has this name.
    #[error("there is no {kind} `{}`", .name.escape_debug())]
    #[non_exhaustive]
    Unknown {
        /// What was wanted.
        kind: ItemKind,
        /// The key, name or ID that was given.
        name: String,
        /// What it probably misspells.
        nearest: Option<String>,
    },
    /// Several things have this name.
    #[error("more than one {kind} is called `{}`", .name.escape_debug())]
    #[non_exhaustive]
    Ambiguous {
        /// What was wanted.
        kind: ItemKind,
        /// The name that was given.
        name: String,
        /// The IDs of all that have it.
        ids: Vec<Id>,
    },
    /// A value is not valid. These findings say why.
    #[error("{}", messages(.0))]
    Invalid(Vec<Finding>),
    /// A plugin locks the setting.
    #[error("`{key}` is locked by {origin}")]
    #[non_exhaustive]
    Locked {
        /// The setting.
        key: String,
        /// The plugin.
        origin: Box<Origin>,
    },
    /// Only the organization sets the setting.
    #[error("only the organization may set `{key}`")]
    #[non_exhaustive]
    OrganizationOnly {
        /// The setting.
        key: String,
    },
    /// The object belongs to a plugin.
    #[error("`{}` is managed by {origin}", .name.escape_debug())]
    #[non_exhaustive]
    Managed {
        /// The object's name.
        name: String,
        /// The plugin.
        origin: Box<Origin>,
    },
    /// A setting forbids the action.
    #[error("this is not permitted, because `{key}` is false")]
    #[non_exhaustive]
    NotPermitted {
        /// The setting.
        key: String,
        /// The plugin that locks it, if one does.
        locked_by: Option<Box<Origin>>,
    },
    /// Nothing can be encrypted or decrypted.
    #[error("this machine does not have the organization's secret")]
    #[non_exhaustive]
    NoOrganizationSecret {
        /// Where it is looked for.
        hint: String,
    },
    /// The host was built without a place for the user's secrets.
    #[error("the app has no secret store")]
    NoSecretStore,
    /// A plugin is not written, installed, removed, disabled or packed, or a folder is not usable.
    #[error(transparent)]
    Refused(Refusal),
    /// The one error after which something has changed: the request was carried out, but the reload
    /// after it failed.
    #[error("the change is made, but not yet in force: {0}")]
    Unsettled(Box<Error>),
    /// The plugin is broken, disabled or superseded.
    #[error("the plugin in {} is not running", .folder.display())]
    #[non_exhaustive]
    NotRunning {
        /// Its folder.
        folder: std::path::PathBuf,
    },
}

impl Error {
    /// What the user can do about it.
    pub fn hint(&self) -> Option<String> {
        let ask = |origin: &Origin| match &origin.contact {
            Some(contact) => format!("to have it changed, ask {contact}"),
            None => "to have it changed, ask whoever provides that plugin".to_owned(),
        };
        match self {
            Self::Store(error) => Some(error.hint().to_owned()),
            Self::Sandbox(error) => error.to_finding().help,
            Self::Unknown { nearest, .. } => Some(format!("did you mean `{}`?", nearest.as_ref()?)),
            Self::Ambiguous { ids, .. } => {
                let ids: Vec<String> = ids.iter().map(Id::to_string).collect();
                Some(format!("give the ID instead: {}", ids.join(" or ")))
            }
            Self::Invalid(findings) => findings.iter().find(|it| it.is_error())?.help.clone(),
            Self::Locked { origin, .. } | Self::Managed { origin, .. } => Some(ask(origin)),
            Self::OrganizationOnly { .. } => Some("set it in a deployed configuration".to_owned()),
            Self::NotPermitted { locked_by: Some(origin), .. } => {
                Some(format!("{origin} locks that setting; {}", ask(origin)))
            }
            Self::NotPermitted { key, .. } => Some(format!("set `{key}` to true")),
            Self::NoOrganizationSecret { hint } => Some(hint.clone()),
            Self::NoSecretStore => Some("choose one with `HostBuilder::secret_store`".to_owned()),
            Self::Refused(refusal) => refusal.hint().map(str::to_owned),
            Self::Unsettled(cause) => cause.hint(),
            Self::NotRunning { .. } => Some("enable it, or mend what its findings say".to_owned()),
        }
    }

    pub(crate) fn unknown<'a>(
        kind: ItemKind,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let nearest = moonkeep_value::nearest(name, known).map(str::to_owned);
        Self::Unknown { kind, name: name.to_owned(), nearest }
    }
}

/// Lets an [edit](crate::Host::edit) parse an `Id` or a `Text` with `?`.
impl From<InvalidValue> for Error {
    fn from(error: InvalidValue) -> Self {
        Self::Invalid(vec![Finding::error(INVALID_VALUE, error.to_string())])
    }
}

fn messages(findings: &[Finding]) -> String {
    let errors = findings.iter().filter(|finding| finding.is_error());
    errors.map(|finding| finding.message.as_str()).collect::<Vec<_>>().join("; ")
}

/// The ID that `wanted` spells, or that of the only one of `known` with that name in any case.
pub(crate) fn identify<'a>(
    kind: ItemKind,
    wanted: &str,
    known: impl Iterator<Item = (Id, &'a str)> + Clone,
) -> Result<Id, Error> {
    if let Ok(wanted) = wanted.parse()
        && known.clone().any(|(id, _)| id == wanted)
    {
        return Ok(wanted);
    }
    let folded = wanted.trim().to_lowercase();
    let namesakes = known.clone().filter(|(_, name)| name.trim().to_lowercase() == folded);
    let mut ids: Vec<Id> = namesakes.map(|(id, _)| id).collect();
    ids.sort();
    ids.dedup();
    match ids[..] {
        [] => Err(Error::unknown(kind, wanted, known.map(|(_, name)| name))),
        [id] => Ok(id),
        _ => Err(Error::Ambiguous { kind, name: wanted.to_owned(), ids }),
    }
}

/// The error for one finding.
pub(crate) fn invalid(finding: impl Into<Box<Finding>>) -> Error {
    Error::Invalid(vec![*finding.into()])
}
