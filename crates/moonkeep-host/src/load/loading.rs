//! Reading the globals of a plugin that has run.

use std::collections::BTreeMap;

use moonkeep_contract::codes::{LIMIT_PASSED, UNKNOWN_KEY};
use moonkeep_contract::{Contract, Field, Mode, Reader, Target};
use moonkeep_plugins::{Folder, Manifest};
use moonkeep_runtime::Sandbox;
use moonkeep_value::{Finding, Key, KeyPath, Value, nearest};
use serde::de::DeserializeOwned;

use super::{Contribution, Loader, configuration, look_up};
use crate::catalog::{CONFIGURATION, Content, Registered};
use crate::{Catalog, codes};

/// Each finding repeats the keys that lead to it, so their length needs a limit.
const LONGEST_KEY: usize = 4096;

/// No plugin that is written by hand has this many globals, so further ones are not looked at.
const MOST_GLOBALS: usize = 10_000;

/// A plugin that has just run, as [`PluginType::finish`](crate::PluginType::finish) sees it.
pub struct Loading<'a> {
    manifest: Option<Manifest>,
    loader: &'a Loader,
    folder: &'a Folder,
    sandbox: &'a mut Sandbox,
    findings: Vec<Finding>,
    /// The globals that were looked for, and whether each is set.
    wanted: BTreeMap<String, bool>,
    kept: &'a mut BTreeMap<String, Value>,
    is_broken: bool,
}

/// Reads as far as it can, even once the plugin is known to be broken, to report every fault.
pub(super) fn read_plugin(
    loader: &Loader,
    folder: &Folder,
    sandbox: &mut Sandbox,
    kept: &mut BTreeMap<String, Value>,
) -> (Option<Manifest>, Option<(Content, Contribution)>, Vec<Finding>) {
    let mut loading = Loading {
        manifest: None,
        loader,
        folder,
        sandbox,
        findings: Vec::new(),
        wanted: BTreeMap::new(),
        kept,
        is_broken: false,
    };
    let globals = loading.globals_of(Manifest::contract());
    loading.manifest =
        loading.with_reader(Mode::Forgiving, |reader| Manifest::read(&globals, reader));
    loading.is_broken |= loading.manifest.is_none();

    let plugin_type = globals["TYPE"].as_str().and_then(|name| loading.plugin_type(name));
    let yielded = plugin_type.and_then(|plugin_type| {
        let content = (plugin_type.read)(&plugin_type.contract, &mut loading);
        let contribution = match plugin_type.name {
            CONFIGURATION => configuration::read(&mut loading),
            _ => Some(Contribution::default()),
        };
        content.zip(contribution)
    });
    loading.report_misspelt_globals();
    (loading.manifest, yielded.filter(|_| !loading.is_broken), loading.findings)
}

impl<'a> Loading<'a> {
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
        self.loader.target
    }

    /// A copy of one of the plugin's globals. One that passes a limit breaks the plugin.
    pub fn global(&mut self, name: &str) -> Value {
        let value = self.sandbox.global(name);
        self.wanted.insert(name.to_owned(), !matches!(value, Ok(Value::Nil)));
        if let (Ok(value), true) = (&value, self.loader.keeps_globals) {
            self.kept.insert(name.to_owned(), value.clone());
        }
        let fault = match value {
            Ok(value) if !has_overlong_key(&value) => return value,
            Ok(_) => {
                let message = format!("`{name}` has a key of more than {LONGEST_KEY} bytes");
                Finding::error(LIMIT_PASSED, message).with_help("make long text a value, not a key")
            }
            Err(error) => error.to_finding(),
        };
        self.kept.remove(name);
        self.refuse(fault.at(name.into()));
        Value::Nil
    }

    /// Lends `read` a reader that knows the target and the plugin's files, and reports its findings.
    pub(super) fn with_reader<T>(
        &mut self,
        mode: Mode,
        read: impl FnOnce(&mut Reader<'_>) -> T,
    ) -> T {
        let folder = self.folder;
        let files = |relative: &str| look_up(&folder.path, relative);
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

    pub(super) fn catalog(&self) -> &'a Catalog {
        &self.loader.catalog
    }

    fn globals_of(&mut self, contract: &Contract) -> Value {
        let fields = contract.fields().iter().filter(|field| !field.is_read_apart());
        let former = fields.clone().flat_map(|field| field.history().former_names());
        let names = fields.map(Field::name).chain(former);
        Value::map(names.map(|name| (name, self.global(name))).filter(|(_, value)| !value.is_nil()))
    }

    fn plugin_type(&mut self, name: &str) -> Option<&'a Registered> {
        let (catalog, path) = (self.catalog(), KeyPath::from("TYPE"));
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
    fn report_misspelt_globals(&mut self) {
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

fn has_overlong_key(value: &Value) -> bool {
    match value {
        Value::List(items) => items.iter().any(has_overlong_key),
        Value::Map(entries) => {
            entries.iter().any(|(key, value)| key.len() > LONGEST_KEY || has_overlong_key(value))
        }
        Value::Irregular(entries) => entries.iter().any(|(key, value)| {
            matches!(key, Key::Name(key) if key.len() > LONGEST_KEY) || has_overlong_key(value)
        }),
        _ => false,
    }
}

impl std::fmt::Debug for Loading<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Loading").field("folder", &self.folder).finish_non_exhaustive()
    }
}
