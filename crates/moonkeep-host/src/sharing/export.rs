//! Sharing one of the user's objects.

use std::fs;
use std::path::{Path, PathBuf};

use moonkeep_contract::{Id, PluginPath, Target};
use moonkeep_objects::{Exported, Stored};
use moonkeep_plugins::{ENTRY_FILE, disk};
use moonkeep_store::ErrorKind;
use moonkeep_value::{Finding, Severity};
use schemars::JsonSchema;
use serde::Serialize;

use crate::catalog::Action;
use crate::codes;
use crate::error::Error;
use crate::host::Host;

/// How to export. By default that is for the latest release, without secrets and without files.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct ExportOptions {
    target: Target,
    with_secrets: bool,
    plugin: Option<PathBuf>,
}

/// An object as a snippet.
#[derive(Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Export {
    /// The object's table.
    pub table: String,
    /// The `Id` that the snippet gives it.
    pub id: Id,
    /// The text, without a final line break.
    pub snippet: String,
    /// What the snippet leaves out, and which files were copied.
    pub hints: Vec<Finding>,
}

impl ExportOptions {
    /// Writes only what this release reads.
    pub fn target(self, target: Target) -> Self {
        Self { target, ..self }
    }

    /// Includes the object's secrets, encrypted with the organization's secret.
    pub fn with_secrets(self, with_secrets: bool) -> Self {
        Self { with_secrets, ..self }
    }

    /// Copies the object's files into the plugin in `folder`, and has the snippet name the copies.
    pub fn copy_files_to(self, folder: impl Into<PathBuf>) -> Self {
        Self { plugin: Some(folder.into()), ..self }
    }
}

impl Host {
    /// Writes one of the user's objects as a snippet, for a plugin or for someone's import.
    ///
    /// # Errors
    /// Exporting is not permitted, a plugin manages the object, the targeted release could not
    /// read it, or a secret or a file cannot be included. No copy is then left behind.
    pub fn export(&self, table: &str, id: Id, options: &ExportOptions) -> Result<Export, Error> {
        self.require(Action::ExportObject)?;
        let (object_type, snapshot) = (self.catalog().object_type(table)?, self.snapshot());
        let object = snapshot.view.object(object_type, id)?;
        if object.origin.plugin.is_some() {
            let (name, origin) = (object.name.clone(), object.origin.clone().into());
            return Err(Error::Managed { name, origin });
        }

        let mut wishes = moonkeep_objects::ExportOptions::default()
            .target(options.target)
            .bundle_files(options.plugin.is_some());
        for field in object_type.secret_fields().filter(|_| options.with_secrets) {
            if let Some(secret) = self.reveal_secret(table, id, field)? {
                wishes =
                    wishes.secret(field, self.encrypt(secret.expose(), options.target)?.parse()?);
            }
        }
        let exported = object_type.export(&Stored::new(id, object.fields.clone()), &wishes);
        let Exported { id, snippet, files, mut hints, .. } = exported.map_err(Error::Invalid)?;
        if let Some(plugin) = &options.plugin {
            copy_into(plugin, &files)?;
            hints.extend(files.iter().map(|(_, place)| {
                let message = format!("copied {}", plugin.join(place).display());
                Finding::new(Severity::Note, codes::NAMED_FILE, message)
            }));
        }
        Ok(Export { table: object_type.table().to_owned(), id, snippet, hints })
    }
}

/// Copies all of the files or none, and replaces nothing.
fn copy_into(plugin: &Path, files: &[(PluginPath, PluginPath)]) -> Result<(), Error> {
    let failure = |cause: String, remedy| moonkeep_store::Error::new(ErrorKind::Io, cause, remedy);
    if !plugin.join(ENTRY_FILE).is_file() {
        let cause = format!("{} holds no `{ENTRY_FILE}`", plugin.display());
        return Err(failure(cause, "name the folder of a plugin").into());
    }
    let mut new = disk::NewFiles::default();
    for (source, place) in files {
        let mut copy = || match fs::metadata(source)?.is_file() {
            true => new.create(&plugin.join(place), fs::File::open(source)?),
            false => Err(std::io::Error::other("it is not a file")),
        };
        copy().map_err(|error| {
            let cause = format!("cannot copy {} into the plugin: {error}", source.as_str());
            failure(cause, "correct that path, or export without the files")
        })?;
    }
    new.keep();
    Ok(())
}

/// Leaves out the text, which may hold encrypted values.
impl std::fmt::Debug for Export {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Export").field("id", &self.id).finish_non_exhaustive()
    }
}
