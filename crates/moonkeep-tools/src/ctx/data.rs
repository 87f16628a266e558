//! What a plugin keeps in the home between its calls.

use std::io;
use std::path::PathBuf;

use moonkeep_contract::Id;
use moonkeep_store::{Entry, Home};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value as Json};

const FILES: Entry = Entry::folder("tool-files");
const STORAGE: Entry = Entry::folder("tool-storage");

/// The entries that a home needs for tools to run.
pub(crate) const ENTRIES: [Entry; 2] = [FILES, STORAGE];

/// A file that a tool made for its user.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Artifact {
    /// The file's name, without any folder.
    pub name: String,
    /// Where it is, as an absolute path.
    pub path: PathBuf,
    /// Its size in bytes.
    pub size: u64,
}

/// One plugin's files and storage. Every error names its cause and path.
#[derive(Debug, Clone)]
pub(crate) struct PluginData {
    files: PathBuf,
    database: PathBuf,
}

impl PluginData {
    /// Touches no disk.
    pub(crate) fn new(home: &Home, plugin: Id) -> Self {
        Self {
            files: home.path(&FILES).join(plugin.to_string()),
            database: home.path(&STORAGE).join(format!("{plugin}.sqlite")),
        }
    }

    /// The artifacts, by name.
    pub(crate) fn artifacts(&self) -> io::Result<Vec<Artifact>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// The content of the artifact `name`, which may come from outside.
    pub(crate) fn read_artifact(&self, _name: &str, _: &super::ToolLimits) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Every key of the storage with its value.
    pub(crate) fn export_storage(&self) -> io::Result<Map<String, Json>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Whether [`clear`](Self::clear) has anything to delete.
    pub(crate) fn exists(&self) -> bool {
        self.files.exists() || self.database.exists()
    }

    /// Deletes the files, artifacts and storage. Doing so twice is no error.
    pub(crate) fn clear(&self) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
