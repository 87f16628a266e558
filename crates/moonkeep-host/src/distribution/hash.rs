//! The hash by which an organization approves a plugin.

use std::path::Path;

use moonkeep_plugins::{ENTRY_FILE, PluginHash, disk};
use moonkeep_snippet::literal_string;
use moonkeep_value::{Source, decode_text};
use schemars::JsonSchema;
use serde::Serialize;

use crate::catalog::Approvals;
use crate::check::Checker;
use crate::error::{Error, Refusal, invalid};

/// The hash of a plugin's code.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Hashed {
    /// The SHA-256 of its Lua files and their names, in upper-case hexadecimal.
    pub hash: PluginHash,
    /// Lua for a configuration plugin that approves it. Null if the app has no approvals.
    pub snippet: Option<String>,
}

impl Checker {
    /// Hashes the plugin in a folder or an archive, without running it.
    ///
    /// # Errors
    /// There is not exactly one plugin, or its files cannot be read.
    pub fn hash(&self, path: &Path) -> Result<Hashed, Error> {
        let path = disk::folder_of_entry_file(path);
        let unpacked;
        let folder = if path.join(ENTRY_FILE).is_file() {
            path
        } else {
            let (package, _) =
                disk::read_single(path, self.loader.package_limits).map_err(invalid)?;
            unpacked = disk::copy(&package, path).map_err(invalid)?;
            unpacked.path()
        };
        let hash = PluginHash::of_folder(folder).map_err(|it| Refusal::file("read", path, it))?;
        let snippet = (self.loader.catalog.role::<Approvals>())
            .map(|role| role.snippet(&hash, &written_name(folder).unwrap_or_default()));
        Ok(Hashed { hash, snippet })
    }
}

fn written_name(folder: &Path) -> Option<String> {
    let bytes = std::fs::read(folder.join(ENTRY_FILE)).ok()?;
    literal_string(&Source::new(ENTRY_FILE, decode_text(&bytes).ok()?), "NAME")
}
