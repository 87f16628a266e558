//! Which archive a configuration was installed from.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Identifies a downloaded archive. Store it with the configuration that was installed from it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Revision {
    /// Where the archive came from. An ETag has a meaning only there.
    pub(crate) url: String,
    /// The server's name for it, if it sent one.
    #[serde(default)]
    pub(crate) etag: Option<String>,
    /// The SHA-256 of the archive, in hexadecimal.
    pub(crate) sha256: String,
}
