//! Reading the globals of a plugin that has run.

use std::collections::BTreeMap;

use moonkeep_contract::codes::{LIMIT_PASSED, UNKNOWN_KEY};
use moonkeep_contract::{Contract, Field, Mode, Reader, Target};
use moonkeep_plugins::{Folder, Manifest, disk};
use moonkeep_runtime::Sandbox;
use moonkeep_value::{Finding, KeyPath, Value, nearest};
use serde::de::DeserializeOwned;

use super::{Catalog, Declared, Registered};
use crate::codes;

/// Each finding repeats the keys that lead to it, so their length needs a limit.
const LONGEST_KEY: usize = 4096;

/// No plugin that is written by hand has this many globals, so further ones are not looked at.
const MOST_GLOBALS: usize = 10_000;

/// A plugin that has just run, as [`PluginType::finish`](crate::PluginType::finish) sees it.
pub struct Loading<'a> {
    pub(crate) catalog: &'a Catalog,
    target: Target,
    folder: &'a Folder,
    sandbox: &'a mut Sandbox,
    /// The globals that were looked for, and whether each is set.
    wanted: BTreeMap<String, bool>,
    /// A copy of each global that was read, if someone wants those.
    kept: Option<&'a mut BTreeMap<String, Value>>,
    pub(crate) manifest: Option<Manifest>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) is_broken: bool,
    pub(crate) declared: Declared,
}

impl<'a> Loading<'a> {
    pub(crate) fn new(
        catalog: &'a Catalog,
        target: Target,
        folder: &'a Folder,
        sandbox: &'a mut Sandbox,
        kept: Option<&'a mut BTreeMap<String, Value>>,
    ) -> Self {
        let (wanted, manifest, findings, is_broken, declared) = Default::default();
        Self {
            catalog,
            target,
            folder,
            sandbox,
            wanted,
            kept,
            manifest,
            findings,
            is_broken,
            declared,
        }
    }

    /// Reads the base manifest, and returns the plugin's type if the app runs that.
    pub(crate) fn read_manifest(&mut self) -> Option<&'a Registered> {
        let globals = self.globals_of(Manifest::contract());
        self.manifest = self.with_reader(Mode::Forgiving, |it| Manifest::read(&globals, it));
        self.is_broken |= self.manifest.is_none();
        self.plugin_type(globals["TYPE"].as_str()?)
    }

    /// The plugin's base manifest, unless that is invalid.
    pub fn manifest(&self) -> Option<&Manifest> {
        self.manifest.as_ref()
    }

    /// The plugin's folder.
    pub fn folder(&self) -> &Folder {
        self.folder
    }

    /// The release that the plugin is judged for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// A copy of one of the plugin's globals. One that passes a limit breaks the plugin.
    pub fn global(&mut self, name: &str) -> Value {
        let value = self.sandbox.global(name);
        self.wanted.insert(name.to_owned(), !matches!(value, Ok(Value::Nil)));
        let fault = match value {
            Ok(value) if value.longest_key() <= LONGEST_KEY => {
                if let Some(kept) = &mut self.kept {
                    kept.insert(name.to_owned(), value.clone());
                }
                return value;
            }
            Ok(_) => {
                let message = format!("`{name}` has a key of more than {LONGEST_KEY} bytes");
                Finding::error(LIMIT_PASSED, message).with_help("make long text a value, not a key")
            }
            Err(error) => error.to_finding(),
        };
        self.refuse(fault.at(name.into()));
        Value::Nil
    }

    /// Lends `read` a reader that knows the target and the plugin's files, and reports its findings.
    pub(crate) fn with_reader<T>(
        &mut self,
        mode: Mode,
        read: impl FnOnce(&mut Reader<'_>) -> T,
    ) -> T {
        let folder = self.folder;
        let files = |relative: &str| disk::look_up(&folder.path, relative);
        let mut reader = Reader::new(mode).for_target(self.target()).with_files(&files);
        let result = read(&mut reader);
        self.findings.extend(reader.into_findings());
        result
    }

    /// Reports a fault that the plugin survives. Give it a path, and it gets its line.
    pub fn report(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    /// Reports a fault that breaks the plugin.
    pub fn refuse(&mut self, finding: Finding) {
        self.is_broken = true;
        self.report(finding);
    }

    pub(crate) fn read_globals<T: DeserializeOwned>(&mut self, contract: &Contract) -> Option<T> {
        let globals = self.globals_of(contract);
        self.with_reader(Mode::Forgiving, |reader| {
            reader.read(contract, &globals, &KeyPath::root())
        })
    }

    fn globals_of(&mut self, contract: &Contract) -> Value {
        let fields = contract.fields().iter().filter(|field| !field.is_read_apart());
        let former = fields.clone().flat_map(|field| field.history().former_names());
        let names = fields.map(Field::name).chain(former);
        Value::map(names.map(|name| (name, self.global(name))).filter(|(_, value)| !value.is_nil()))
    }

    fn plugin_type(&mut self, name: &str) -> Option<&'a Registered> {
        let (catalog, path) = (self.catalog, KeyPath::from("TYPE"));
        if let Some(found) = catalog.plugin_type(name) {
            let naming = found.contract.history().judge(name, name, self.target(), &path);
            self.is_broken |= !self.with_reader(Mode::Strict, |reader| reader.admit(naming));
            return Some(found);
        }
        let known: Vec<&str> = catalog.plugin_types().iter().map(|it| it.name).collect();
        let help = match (catalog.reason_to_refuse(name), nearest(name, known.iter().copied())) {
            (Some(reason), _) => reason.to_owned(),
            (None, Some(nearest)) => format!("did you mean \"{nearest}\"?"),
            (None, None) => format!("write one of {}", known.join(", ")),
        };
        let message = format!("{} runs no plugins of the type {name:?}", catalog.name());
        self.refuse(Finding::error(codes::UNKNOWN_TYPE, message).with_help(help).at(path));
        None
    }

    /// A plugin may have any globals of its own, so only a near miss of an absent one is suspect.
    pub(crate) fn report_misspelt_globals(&mut self) {
        let absent =
            self.wanted.iter().filter(|(_, is_set)| !**is_set).map(|(name, _)| name.as_str());
        for name in self.sandbox.global_names().into_iter().take(MOST_GLOBALS) {
            if !self.wanted.contains_key(&name)
                && let Some(meant) = nearest(&name, absent.clone())
            {
                let message = format!("nothing reads the global `{}`", name.escape_debug());
                let finding = Finding::warning(UNKNOWN_KEY, message).at(name.as_str().into());
                self.findings.push(finding.with_help(format!("did you mean `{meant}`?")));
            }
        }
    }
}

impl std::fmt::Debug for Loading<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Loading").field("folder", &self.folder).finish_non_exhaustive()
    }
}
