//! The plugin type `TOOL`.

mod definition;
pub(crate) mod names;

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use moonkeep_contract::codes::{INVALID_VALUE, LIMIT_PASSED, MISSING_FIELD, WRONG_TYPE};
use moonkeep_contract::{Id, Root};
use moonkeep_host::{DataOwner, Loading, Plugin, PluginType, Storage};
use moonkeep_store::{Entry, Home, Lock};
use moonkeep_value::{Finding, KeyPath, Value};
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) use self::definition::{Definition, Setting, bad_name};
use crate::identity::Identity;
use crate::{Permission, audit, choices, ctx};

pub(crate) const TOOLS: &str = "TOOLS";
const PERMISSIONS: &str = "PERMISSIONS";

/// The most tools, and the most permissions, that one plugin may declare.
const LONGEST_LIST: usize = 5_000;

moonkeep_contract::roots! {
    pub(crate) enum Files {
        /// `tools.json`: what the user has granted and set for each tool plugin.
        stored_or_default "file/tools" => choices::Choices,
        /// Each line of the logs in `tool-audit/`.
        printed "file/tool-audit" => audit::Record,
    }
}

/// A plugin that offers functions to AI models.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct ToolPlugin {
    #[serde(skip)]
    permissions: BTreeSet<Permission>,
    #[serde(skip)]
    pub(crate) tools: Vec<Arc<Definition>>,
    /// The `Id` of each tool that has an error, with the first of them.
    #[serde(skip)]
    pub(crate) withheld: Vec<(String, Finding)>,
}

impl ToolPlugin {
    /// What it asks for. A local plugin has of these only what the user grants.
    pub fn permissions(&self) -> &BTreeSet<Permission> {
        &self.permissions
    }

    fn read_permissions(&mut self, loading: &mut Loading<'_>) {
        let (written, path) = (loading.global(PERMISSIONS), KeyPath::from(PERMISSIONS));
        let Some(items) = written.as_list().or(written.is_nil().then_some(&[])) else {
            let help = r#"write `PERMISSIONS = { "shell" }`"#;
            return loading.report(not_a_list(&written, path).with_help(help));
        };
        if is_too_long(items.len(), PERMISSIONS, loading) {
            return;
        }
        for (index, item) in (1..).zip(items) {
            match item.as_str().unwrap_or(item.kind()).parse::<Permission>() {
                Ok(permission) => drop(self.permissions.insert(permission)),
                Err(error) => loading
                    .report(Finding::error(INVALID_VALUE, error.to_string()).at(path.join(index))),
            }
        }
    }

    fn read_tools(&mut self, loading: &mut Loading<'_>) {
        const EXAMPLE: &str = "write `TOOLS = { { Id = …, Description = …, Run = … } }`";
        let (written, path) = (loading.global(TOOLS), KeyPath::from(TOOLS));
        if written.is_nil() {
            let finding = Finding::error(MISSING_FIELD, "`TOOLS` is missing");
            return loading.refuse(finding.with_help(EXAMPLE));
        }
        // A list with a gap still has tools, but one tool without its outer braces has none.
        let Some(entries) = written.entries().filter(|_| written["Id"].as_str().is_none()) else {
            return loading.refuse(not_a_list(&written, path).with_help(EXAMPLE));
        };
        if is_too_long(entries.len(), TOOLS, loading) {
            return;
        }
        let mut taken = names::Taken::default();
        for (key, entry) in entries {
            let (path, mut findings) = (path.join(key), Vec::new());
            let tool = Definition::read(entry, &path, &mut findings);
            findings.extend(taken.claim(entry["Id"].as_str(), entry["Collection"].as_str(), &path));
            match (findings.iter().find(|it| it.is_error()), entry["Id"].as_str()) {
                (None, _) => self.tools.extend(tool.map(Arc::new)),
                (Some(error), Some(id)) => self.withheld.push((id.to_owned(), error.clone())),
                (Some(_), None) => {}
            }
            findings.into_iter().map(withheld).for_each(|finding| loading.report(finding));
        }
    }
}

// Declared in every build, so that none leaves the documents out of a backup.
pub(crate) const KNOWLEDGE_FILE: Entry = Entry::sqlite_file("knowledge.sqlite");
pub(crate) const MODELS_FOLDER: Entry =
    Entry::folder("models").left_out("they are downloaded again");

impl PluginType for ToolPlugin {
    const TYPE: &'static str = "TOOL";
    const HOME_ENTRIES: &'static [Entry] = &[
        ctx::ENTRIES[0],
        ctx::ENTRIES[1],
        choices::ENTRY,
        audit::ENTRY,
        KNOWLEDGE_FILE,
        MODELS_FOLDER,
    ];
    const TEMPLATE: &'static str = include_str!("template.lua");
    const DEFINITIONS: &'static [&'static str] =
        &[include_str!("definitions.lua"), ctx::LUA_DEFINITIONS];

    fn roots() -> Vec<Root> {
        Files::roots()
    }

    fn finish(&mut self, loading: &mut Loading<'_>) {
        self.read_permissions(loading);
        self.read_tools(loading);
    }

    fn review(plugins: &[Plugin]) -> Vec<(usize, Finding)> {
        let claims = names::settle(plugins, []).into_iter();
        claims.filter_map(|claim| Some((claim.position, withheld(claim.clash?)))).collect()
    }

    /// What the plugin has stored stays: its folder may be missing by a slip, and nobody was asked.
    fn removed(id: Id, lock: &Lock) -> io::Result<()> {
        choices::change(Identity::local(id), lock, |own| own.granted.clear())
            .map_err(io::Error::other)
    }

    fn granted(id: Id, home: &Home) -> Vec<String> {
        let granted = choices::read(home).map(|choices| choices.granted(id)).unwrap_or_default();
        granted.iter().map(Permission::to_string).collect()
    }

    fn stored_data(storage: &Storage<'_>) -> Vec<(DataOwner, &'static str)> {
        Identity::with_data(storage)
            .into_iter()
            .map(|(plugin, what)| (plugin.into(), what))
            .collect()
    }

    fn clear_data(owner: DataOwner, storage: &Storage<'_>, lock: &Lock) -> io::Result<()> {
        Identity::from(owner).clear(storage, lock)
    }
}

/// Reports a list that is longer than a plugin's may be.
fn is_too_long(length: usize, global: &str, loading: &mut Loading<'_>) -> bool {
    if length > LONGEST_LIST {
        let message = format!("`{global}` has {length} entries, and the limit is {LONGEST_LIST}");
        let finding = Finding::error(LIMIT_PASSED, message).at(global.into());
        loading
            .refuse(finding.with_help("look for a loop that adds too many, or split the plugin"));
    }
    length > LONGEST_LIST
}

fn not_a_list(found: &Value, path: KeyPath) -> Finding {
    Finding::error(WRONG_TYPE, format!("`{path}` must be a list, found {}", found.kind())).at(path)
}

fn withheld(finding: Finding) -> Finding {
    if finding.is_error() { finding.with_note("this tool is withheld") } else { finding }
}
