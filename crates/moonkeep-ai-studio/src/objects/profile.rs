use moonkeep_objects::{Descriptor, Import};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a model is told about the user's role.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Profile {
    /// The name that the user sees.
    pub name: String,
    /// What the model should know about the user.
    pub need_to_know: String,
    /// What the model should do for the user.
    pub actions: String,
}

impl Descriptor for Profile {
    const TABLE: &str = "PROFILES";
    const IMPORT: Import = Import::Allowed(&["DataApp.AllowUserToImportProfile"]);

    fn name(&self) -> &str {
        &self.name
    }
}
