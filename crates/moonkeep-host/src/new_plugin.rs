//! Starting a plugin, with its editor set-up and an example of every capability.

use std::fs::{self, File};
use std::io::Write as _;
use std::path::{Path, PathBuf};

use moonkeep_contract::{Id, Target};
use moonkeep_plugins::ENTRY_FILE;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::catalog::CONFIGURATION;
use crate::refusal::Ground;
use crate::{Catalog, Error};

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
            let known = known.map(|it| it.name).collect();
            return Err(Ground::UnknownType { wanted: plugin_type.to_owned(), known }.into());
        };
        let (id, name, outline) = (Id::random(), name_of(folder), self.outline(target));
        let given = json!({ "ID": id, "NAME": name, "VERSION": "1.0.0", "TYPE": kind.name });

        let mut parts = vec![PREAMBLE.to_owned()];
        parts.extend(outline.globals(kind.name, &given));
        parts.extend((kind.name == CONFIGURATION).then(|| outline.configuration()));
        parts.extend((!kind.template.is_empty()).then(|| kind.template.to_owned()));
        // The plugin comes last, so that a watching app sees it only once it is whole.
        let files = [
            (DEFINITIONS.to_owned(), outline.definitions()),
            (EDITOR_SETTINGS.to_owned(), editor_settings()),
            (ENTRY_FILE.to_owned(), parts.join("\n")),
        ];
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

/// Tells LuaLS what the sandbox has and lacks.
fn editor_settings() -> String {
    let settings = json!({
        "runtime.version": "Lua 5.4",
        "runtime.builtin": { "debug": "disable", "io": "disable", "os": "disable" },
        "runtime.path": ["?.lua"],
        "diagnostics.globals": ["bit32"],
        "files.associations": { "*.luacats": "lua" },
    });
    format!("{settings:#}\n")
}

/// Writes every file or none, and replaces nothing.
fn write_all(folder: &Path, files: &[(String, String)]) -> Result<(), Ground> {
    let paths: Vec<PathBuf> = files.iter().map(|(name, _)| folder.join(name)).collect();
    if let Some(taken) = paths.iter().rfind(|path| path.symlink_metadata().is_ok()) {
        return Err(Ground::Exists(taken.clone()));
    }
    let mut created = Vec::new();
    for (path, (_, text)) in paths.iter().zip(files) {
        let written = (path.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| File::create_new(path))
            .inspect(|_| created.push(path))
            .and_then(|mut file| file.write_all(text.as_bytes()));
        if let Err(error) = written {
            // What cannot be removed either is named by the next attempt.
            created.into_iter().for_each(|path| _ = fs::remove_file(path));
            return Err(Ground::file("write", path, error));
        }
    }
    Ok(())
}
