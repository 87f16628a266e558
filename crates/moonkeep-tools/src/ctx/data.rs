//! What a plugin keeps in the home between its calls.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use moonkeep_store::{Entry, Home};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value as Json};

use super::error::if_present;
use super::fs::{self, Folder};
use super::storage::Database;
use super::{Error, Result, ToolLimits};
use crate::identity::Identity;

const FILES: Entry = Entry::folder("tool-files");
const STORAGE: Entry = Entry::sqlite_folder("tool-storage", DATABASE_SUFFIX);
const DATABASE_SUFFIX: &str = ".sqlite";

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
    /// Whether the tool has made it a part of its result, so that the model should see it.
    pub attached: bool,
}

/// One plugin's files and storage. Every error names its cause and path.
#[derive(Debug, Clone)]
pub(crate) struct PluginData {
    pub(super) files: PathBuf,
    pub(super) database: PathBuf,
}

impl PluginData {
    /// Touches no disk.
    pub(crate) fn new(home: &Home, plugin: Identity) -> Self {
        Self {
            files: home.path(&FILES).join(plugin.to_string()),
            database: home.path(&STORAGE).join(format!("{plugin}{DATABASE_SUFFIX}")),
        }
    }

    /// Each plugin that has storage or files in the home, with a word for which of the two.
    pub(crate) fn owners(home: &Home) -> impl Iterator<Item = (Identity, &'static str)> {
        let places = [(STORAGE, DATABASE_SUFFIX, "storage"), (FILES, "", "files")];
        places.into_iter().flat_map(|(entry, suffix, what)| {
            let items = home.path(&entry).read_dir().into_iter().flatten().flatten();
            items.filter_map(move |item| {
                Some((Identity::parse(item.file_name().to_str()?.strip_suffix(suffix)?)?, what))
            })
        })
    }

    pub(super) fn sandbox(&self) -> Folder {
        Folder::new(self.files.join("sandbox"))
    }

    pub(super) fn artifacts_folder(&self) -> Folder {
        Folder::new(self.files.join("artifacts"))
    }

    /// Holds one folder of temporary files for each running program.
    pub(super) fn scratch(&self) -> Folder {
        Folder::new(self.files.join("tmp"))
    }

    /// Folders and links are no artifacts.
    pub(super) fn artifact(&self, name: &str) -> Option<Artifact> {
        let path = self.artifacts_folder().path().join(name);
        let metadata = path.symlink_metadata().ok().filter(|it| it.is_file())?;
        Some(Artifact { name: name.to_owned(), path, size: metadata.len(), attached: false })
    }

    /// For each artifact, what changes when it is written.
    pub(super) fn artifact_stamps(&self) -> Result<BTreeMap<String, (u64, SystemTime)>> {
        let stamp = |name: String| {
            let artifact = self.artifact(&name)?;
            Some((name, (artifact.size, artifact.path.metadata().ok()?.modified().ok()?)))
        };
        Ok(self.artifacts_folder().list(Path::new(""))?.into_iter().filter_map(stamp).collect())
    }

    /// The content of the artifact `name`, which may come from outside.
    pub(crate) fn read_artifact(&self, name: &str, limits: &ToolLimits) -> io::Result<Vec<u8>> {
        if fs::artifact_name(name).ok() != Some(name) || self.artifact(name).is_none() {
            return Err(io::Error::new(
                io::ErrorKind::NotFound,
                format!("no artifact is {name:?}"),
            ));
        }
        Ok(self.artifacts_folder().read(Path::new(name), limits.read_bytes)?)
    }

    /// Every key of the storage with its value.
    pub(crate) fn export_storage(&self) -> io::Result<Map<String, Json>> {
        if !self.database.exists() {
            return Ok(Map::new());
        }
        Ok(Database::open(&self.database)?.entries()?)
    }

    /// Whether [`clear`](Self::clear) has anything to delete.
    pub(crate) fn exists(&self) -> bool {
        self.files.exists() || self.database.exists()
    }

    /// Deletes the files, artifacts and storage. Doing so twice is no error.
    pub(crate) fn clear(&self) -> io::Result<()> {
        fs::remove_tree(&self.files).map_err(|it| Error::cannot("delete", &self.files, it))?;
        for file in [&self.database, &self.database.with_extension("sqlite-journal")] {
            if_present(std::fs::remove_file(file))
                .map_err(|it| Error::cannot("delete", file, it))?;
        }
        Ok(())
    }
}
