//! How much a plugin's word counts.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a plugin's location entitles it to. Ordered, weakest first.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Authority {
    /// Installed by the user.
    Local,
    /// Rolled out by the organization.
    Deployed,
    /// On trial before a rollout, and so above what is deployed.
    Staged,
    /// In a folder that only administrators can write, and so above all that the user can reach.
    System,
}

impl Authority {
    /// Whether a plugin with this authority speaks for the organization.
    pub fn is_organization(self) -> bool {
        self > Self::Local
    }
}

impl fmt::Display for Authority {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Local => "local",
            Self::Deployed => "deployed",
            Self::Staged => "staged",
            Self::System => "system",
        })
    }
}
