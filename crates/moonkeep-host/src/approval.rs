//! An organization's word that one version of a plugin is safe.

use std::collections::BTreeMap;
use std::path::Path;

use moonkeep_plugins::{ENTRY_FILE, PluginHash};
use moonkeep_snippet::{literal, literal_string};
use moonkeep_value::{Source, decode_text};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use crate::refusal::Ground;
use crate::unpack::{self, Unpacked};
use crate::view::View;
use crate::{Catalog, Checker, Error};

/// A [role](crate::CatalogBuilder::role) that tells where an organization approves plugins, by the
/// hash of their code.
#[derive(Debug, Clone, Copy)]
pub struct Approvals {
    pub(crate) plugin_type: &'static str,
    key: &'static str,
    read: fn(&Json) -> BTreeMap<String, Approval>,
    write: fn(&PluginHash, &str) -> Json,
}

/// The organization vouches for a plugin as it is now.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Approval {
    /// Who approved it.
    pub approved_by: Option<String>,
    /// Why.
    pub comment: Option<String>,
    /// The plugin is enabled, whatever the user chose.
    pub required: bool,
}

/// The hash of a plugin's code.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Hashed {
    /// The SHA-256 of its Lua files and their names, in upper-case hexadecimal.
    pub hash: PluginHash,
    /// Lua for a configuration plugin that approves it. Null if the app has no approvals.
    pub snippet: Option<String>,
}

impl Approvals {
    /// Plugins of `plugin_type` are approved in the list setting `key`, which should be
    /// `organization_only`. `read` turns its value into approvals by hash, and `write` makes its
    /// entry for a plugin's hash and name.
    pub fn new(
        plugin_type: &'static str,
        key: &'static str,
        read: fn(&Json) -> BTreeMap<String, Approval>,
        write: fn(&PluginHash, &str) -> Json,
    ) -> Self {
        Self { plugin_type, key, read, write }
    }

    /// The approvals in `view`, by hash in upper case.
    pub(crate) fn in_force(catalog: &Catalog, view: &View) -> BTreeMap<String, Approval> {
        let approvals = catalog.role::<Self>().and_then(|role| {
            Some((role.read)(&view.setting(catalog.settings().get(role.key)?).value))
        });
        approvals.into_iter().flatten().map(|(hash, it)| (hash.trim().to_uppercase(), it)).collect()
    }

    /// It adds to the list, so that several snippets can follow each other.
    fn snippet(&self, hash: &PluginHash, name: &str) -> String {
        let list = format!("CONFIG[\"SETTINGS\"][{}]", literal(&self.key.into()));
        let entry = literal(&(self.write)(hash, name));
        format!("{list} = {list} or {{}}\ntable.insert({list}, {entry})\n")
    }
}

impl Checker {
    /// Hashes the plugin in a folder or an archive, without running it.
    ///
    /// # Errors
    /// There is not exactly one plugin, or its files cannot be read.
    pub fn hash(&self, path: &Path) -> Result<Hashed, Error> {
        let path = unpack::folder_of_entry_file(path);
        let unpacked;
        let folder = if path.join(ENTRY_FILE).is_file() {
            path
        } else {
            let (package, _) = unpack::read_single(&self.loader, path)?;
            unpacked = Unpacked::new(&package, path).map_err(|it| Error::Invalid(vec![*it]))?;
            unpacked.path()
        };
        let hash = PluginHash::of_folder(folder).map_err(|it| Ground::file("read", path, it))?;
        let snippet = (self.loader.catalog.role::<Approvals>())
            .map(|role| role.snippet(&hash, &written_name(folder).unwrap_or_default()));
        Ok(Hashed { hash, snippet })
    }
}

fn written_name(folder: &Path) -> Option<String> {
    let bytes = std::fs::read(folder.join(ENTRY_FILE)).ok()?;
    literal_string(&Source::new(ENTRY_FILE, decode_text(&bytes).ok()?), "NAME")
}
