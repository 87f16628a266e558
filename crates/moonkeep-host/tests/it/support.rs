//! A small app, and a home for it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use moonkeep_contract::policy::{additive, formerly, organization_only, user_only};
use moonkeep_contract::{Id, Markdown, PluginPath, Ref, Secret};
use moonkeep_host::{Catalog, CatalogBuilder, Host};
use moonkeep_objects::{Descriptor, Import, LiveContent, Terms};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
pub(crate) struct Prefs {
    #[schemars(transform = formerly("Old.Width", "1.0.0"))]
    pub(crate) width: u8,
    pub(crate) height: u8,
    #[schemars(transform = additive)]
    pub(crate) tags: BTreeSet<u8>,
    pub(crate) favourite: Option<Ref<Note>>,
    pub(crate) logo: PluginPath,
    #[schemars(transform = organization_only)]
    pub(crate) audited: bool,
    #[schemars(transform = user_only)]
    pub(crate) nickname: String,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Note {
    pub(crate) name: String,
    pub(crate) password: Option<Secret>,
}

impl Descriptor for Note {
    const TABLE: &str = "NOTES";
    const IMPORT: Import = Import::Never;

    fn name(&self) -> &str {
        &self.name
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Notice {
    pub(crate) text: Markdown,
}

impl LiveContent for Notice {
    const TABLE: &str = "NOTICES";

    fn terms(&self) -> Option<Terms> {
        Some(Terms::new("Notice", "1", self.text.as_str()))
    }
}

pub(crate) fn app() -> CatalogBuilder {
    Catalog::builder("notes").settings::<Prefs>("Prefs").objects::<Note>().live::<Notice>()
}

pub(crate) fn id(number: u8) -> Id {
    Id::from_u128(number.into())
}

/// A configuration plugin with `body` from line 2 on. There, `S` is its table of settings.
pub(crate) fn configuration(number: u8, body: &str) -> String {
    format!(
        "ID = \"{}\" NAME = \"P{number}\" VERSION = \"1.0.0\" TYPE = \"CONFIGURATION\" \
         CONFIG = {{ SETTINGS = {{}} }} local S = CONFIG.SETTINGS\n{body}\n",
        id(number)
    )
}

pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub(crate) fn write(&self, relative: &str, text: &str) {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    pub(crate) fn remove(&self, relative: &str) {
        std::fs::remove_dir_all(self.path(relative)).unwrap();
    }

    pub(crate) fn deploy(&self, number: u8, body: &str) {
        self.write(&format!("plugins/.config/p{number}/plugin.lua"), &configuration(number, body));
    }

    /// Takes write permission from group and others, as a system folder needs whatever the umask.
    pub(crate) fn protect(&self) {
        #[cfg(unix)]
        for entry in walkdir::WalkDir::new(self.0.path()).into_iter().map(Result::unwrap) {
            use std::os::unix::fs::PermissionsExt as _;
            std::fs::set_permissions(entry.path(), std::fs::Permissions::from_mode(0o755)).unwrap();
        }
    }

    pub(crate) fn stored(&self) -> String {
        std::fs::read_to_string(self.path("settings.json")).unwrap_or_default()
    }

    pub(crate) fn open(&self) -> Host {
        Host::open(app().build().unwrap(), self.0.path()).unwrap()
    }
}

/// Each finding on one line, without the home's path.
pub(crate) fn findings(host: &Host) -> String {
    let lines =
        host.findings().into_iter().map(|it| format!("{}[{}] {it}\n", it.severity, it.code));
    below(host.home().root(), &lines.collect::<String>())
}

/// Leaves `root` out of the paths in `text`, and writes them with slashes.
pub(crate) fn below(root: &std::path::Path, text: &str) -> String {
    let text = text.replace(&root.join("").display().to_string(), "");
    let is_path = |word: &str| word.starts_with(r"plugins\");
    (text.split_inclusive([' ', '\n']))
        .map(|word| if is_path(word) { word.replace('\\', "/") } else { word.to_owned() })
        .collect()
}
