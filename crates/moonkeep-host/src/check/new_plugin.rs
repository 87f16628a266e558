//! Starting a plugin, with its editor set-up and an example of every capability.

use std::path::Path;

use moonkeep_contract::{Id, Target};
use moonkeep_plugins::{ENTRY_FILE, disk};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::catalog::{Api, CONFIGURATION, Catalog};
use crate::error::{Error, Refusal, RefusalKind};

const EDITOR_SETTINGS: &str = ".luarc.json";
/// Not a `.lua` file, since each of those counts in the hash by which a plugin is approved.
const DEFINITIONS: &str = ".definitions.luacats";

const PREAMBLE: &str = "\
--- Lines that start with two dashes are examples. To use one, remove the dashes and the space.
--- Replace what stands in <angle brackets>.
";

/// A plugin that [`Catalog::new_plugin`] has written.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct NewPlugin {
    /// Its fresh `ID`.
    pub id: Id,
    /// Its `NAME`, which is that of its folder.
    pub name: String,
    /// Its `TYPE`.
    #[serde(rename = "type")]
    pub plugin_type: String,
    /// Its files, relative to its folder.
    pub files: Vec<String>,
}

impl Catalog {
    /// Writes a plugin of this type, in any letter case, for `target` into `folder`. It is valid as
    /// it stands, and has LuaLS definitions beside it.
    ///
    /// # Errors
    /// The type is unknown, or a file exists or cannot be written. No file is then changed.
    pub fn new_plugin(
        &self,
        plugin_type: &str,
        target: Target,
        folder: &Path,
    ) -> Result<NewPlugin, Error> {
        let known = self.plugin_types().iter();
        let known = known.filter(|it| it.contract.history().name_in(it.name, target).is_some());
        let Some(kind) = known.clone().find(|it| it.name.eq_ignore_ascii_case(plugin_type)) else {
            let known = known.map(|it| it.name).collect::<Vec<_>>().join(", ");
            let message =
                format!("there is no plugin type `{}`; choose {known}", plugin_type.escape_debug());
            return Err(Refusal::new(RefusalKind::UnknownType, message).into());
        };
        let (id, name, outline) = (Id::random(), name_of(folder), self.outline(target));
        let given = json!({ "ID": id, "NAME": name, "VERSION": "1.0.0", "TYPE": kind.name });

        let mut parts = vec![PREAMBLE.to_owned()];
        parts.extend(outline.globals(kind.name, &given));
        parts.extend((kind.name == CONFIGURATION).then(|| outline.configuration()));
        parts.extend(Some(kind.texts().template.clone()).filter(|it| !it.is_empty()));
        parts.extend(kind.api.as_ref().map(Api::manifest_template));
        // The plugin comes last, so that a watching app sees it only once it is whole.
        let mut files = vec![
            (DEFINITIONS.to_owned(), outline.definitions()),
            (EDITOR_SETTINGS.to_owned(), outline.editor_settings()),
        ];
        files.extend(
            kind.api.as_ref().map(|api| (format!("{}.lua", api.entry), api.entry_template())),
        );
        files.push((ENTRY_FILE.to_owned(), parts.join("\n")));
        write_all(folder, &files)?;
        let files = files.into_iter().rev().map(|(file, _)| file).collect();
        Ok(NewPlugin { id, name, plugin_type: kind.name.to_owned(), files })
    }
}

fn name_of(folder: &Path) -> String {
    let folder = std::path::absolute(folder).unwrap_or_default();
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    if name.trim().is_empty() { "<NAME>".to_owned() } else { name.into_owned() }
}

/// Writes every file or none, and replaces nothing.
fn write_all(folder: &Path, files: &[(String, String)]) -> Result<(), Refusal> {
    let files = files.iter().map(|(name, text)| (folder.join(name), text));
    if let Some((taken, _)) = files.clone().rfind(|(path, _)| path.symlink_metadata().is_ok()) {
        let message = format!("{} exists already; choose another folder", taken.display());
        return Err(Refusal::new(RefusalKind::Exists, message));
    }
    let mut new = disk::NewFiles::default();
    for (path, text) in files {
        new.create(&path, text.as_bytes()).map_err(|it| Refusal::file("write", &path, it))?;
    }
    new.keep();
    Ok(())
}
