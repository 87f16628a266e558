//! Taking a user's own settings and objects from the `settings.json` of an installed AI Studio.
//!
//! **Invariant:** the file is only read, and nothing that the user already has here is replaced.

mod objects;
mod settings;

use moonkeep_contract::Id;
use moonkeep_host::{Edit, Host};
use moonkeep_value::decode_text;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value as Json};

/// The version of the file in release 26.8.1.
const VERSION: &str = "V6";

/// The content of AI Studio's `settings.json`.
pub struct SettingsFile(Map<String, Json>);

/// Why some bytes are not a [`SettingsFile`]. It displays as the cause.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// They are not JSON, for this reason.
    #[error("it is not JSON: {0}")]
    NotJson(String),
    /// They have no `Version`.
    #[error("it has no `Version`, so it is not AI Studio's")]
    Foreign,
    /// They have this `Version`.
    #[error("it has the version {0}, and only {VERSION} can be read")]
    OtherVersion(String),
}

impl FileError {
    /// The remedy.
    pub fn hint(&self) -> &'static str {
        match self {
            Self::OtherVersion(_) => "if it is older, start AI Studio once, which migrates it",
            _ => "name the `settings.json` in AI Studio's configuration folder",
        }
    }
}

/// What is taken from a [`SettingsFile`], and what is not.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Adoption {
    /// The user's values, by key.
    pub settings: Map<String, Json>,
    /// The user's objects. They keep their `Id`, but not their keys, which are in AI Studio's keyring.
    pub objects: Vec<AdoptedObject>,
    /// What is not taken.
    pub skipped: Vec<Skipped>,
}

/// One of the user's objects.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AdoptedObject {
    /// Its table.
    pub table: &'static str,
    /// Its `Id`.
    pub id: Id,
    /// What people call it.
    pub name: String,
}

/// A part of the file that is not taken.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Skipped {
    /// Which part, by its names in the file.
    pub what: String,
    /// Why not.
    pub reason: String,
}

impl Adoption {
    fn skip(&mut self, what: impl Into<String>, reason: impl Into<String>) {
        self.skipped.push(Skipped { what: what.into(), reason: reason.into() });
    }
}

impl SettingsFile {
    /// Reads the file's bytes.
    ///
    /// # Errors
    /// They are not such a file, or one of another version.
    pub fn parse(bytes: &[u8]) -> Result<Self, FileError> {
        let text = decode_text(bytes).map_err(|error| FileError::NotJson(error.to_string()))?;
        match serde_json::from_str(&text).map_err(|error| FileError::NotJson(error.to_string()))? {
            Json::Object(file) if file.get("Version").is_some_and(|it| it == VERSION) => {
                Ok(Self(file))
            }
            other => Err(other
                .get("Version")
                .map_or(FileError::Foreign, |it| FileError::OtherVersion(it.to_string()))),
        }
    }

    /// What [`adopt`](Self::adopt) would do now. Nothing is saved.
    ///
    /// # Errors
    /// The home cannot be read.
    pub fn preview(&self, host: &Host) -> Result<Adoption, moonkeep_host::Error> {
        host.try_edit(|edit| Ok(self.take(host, edit)))
    }

    /// Takes all that can be taken, in one save. Doing it again changes nothing.
    ///
    /// # Errors
    /// The home cannot be read or saved.
    pub fn adopt(&self, host: &Host) -> Result<Adoption, moonkeep_host::Error> {
        host.edit(|edit| Ok(self.take(host, edit)))
    }

    fn take(&self, host: &Host, edit: &mut Edit<'_>) -> Adoption {
        let mut adoption = Adoption::default();
        objects::take(&self.0, host, edit, &mut adoption);
        settings::take(&self.0, host, edit, &mut adoption);
        adoption
    }
}

/// Leaves out the content, which is the user's.
impl std::fmt::Debug for SettingsFile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("SettingsFile").finish_non_exhaustive()
    }
}

/// Whether leaving `value` behind loses nothing.
fn is_empty(value: &Json) -> bool {
    match value {
        Json::Null => true,
        Json::String(text) => text.is_empty(),
        Json::Array(items) => items.is_empty(),
        Json::Object(fields) => fields.values().all(is_empty),
        _ => false,
    }
}

/// The cause of a refusal, with its remedy.
fn reason(error: &moonkeep_host::Error) -> String {
    error.hint().map_or_else(|| error.to_string(), |hint| format!("{error}; {hint}"))
}
