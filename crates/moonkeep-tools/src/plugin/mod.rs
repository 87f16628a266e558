//! The plugin type `TOOL`.

pub(crate) mod definition;
pub(crate) mod names;
mod packages;

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use moonkeep_contract::Root;
use moonkeep_contract::codes::{MISSING_FIELD, WRONG_TYPE};
use moonkeep_host::{DataOwner, Loading, Peer, PermissionRules, PluginType, Storage};
use moonkeep_store::{Entry, Lock};
use moonkeep_value::{Finding, KeyPath, Value};
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) use self::definition::{Definition, Setting, bad_name};
use crate::identity::Identity;
use crate::{Permission, audit, choices, ctx, grants};

pub(crate) const TOOLS: &str = "TOOLS";

const MOST_TOOLS: usize = 5_000;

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
    pub(crate) packages: Vec<packages::Requirement>,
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
        if !loading.allow_length(TOOLS, entries.len(), MOST_TOOLS) {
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
const MODELS_FOLDER: Entry = Entry::folder("models").left_out("they are downloaded again");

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

    fn permission_rules() -> Option<PermissionRules> {
        Some(grants::rules())
    }

    fn finish(&mut self, loading: &mut Loading<'_>) {
        self.permissions = loading.permissions().filter_map(|it| it.parse().ok()).collect();
        self.packages = packages::read(loading);
        self.read_tools(loading);
    }

    fn review(plugins: &[Peer<'_, Self>]) -> Vec<(usize, Finding)> {
        let contenders =
            plugins.iter().map(|&Peer { content, name, authority, priority, .. }| {
                names::Contender { content, name, rank: (authority, priority) }
            });
        let claims = names::settle(contenders, []).into_iter();
        claims.filter_map(|claim| Some((claim.position, withheld(claim.clash?)))).collect()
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

fn not_a_list(found: &Value, path: KeyPath) -> Finding {
    Finding::error(WRONG_TYPE, format!("`{path}` must be a list, found {}", found.kind())).at(path)
}

fn withheld(finding: Finding) -> Finding {
    if finding.is_error() { finding.with_note("this tool is withheld") } else { finding }
}
