//! One plugin, as a lint sees it.

use std::path::Path;

use moonkeep_contract::{Contract, Id};
use moonkeep_objects::Reading;
use moonkeep_settings::{Claim, Setting};
use moonkeep_value::{KeyPath, Source, Value};
use serde_json::Value as Json;

use crate::catalog::Catalog;
use crate::pass::{Candidate, Contribution, Plugin, PluginState, Record};

/// A plugin that is being judged.
pub struct Subject<'a> {
    pub(super) catalog: &'a Catalog,
    pub(super) plugin: &'a Plugin,
    /// Among the plugins of the pass.
    pub(super) position: usize,
    pub(super) candidate: &'a Candidate,
    /// What is in force of it after the pass.
    pub(super) record: Option<&'a Record>,
}

/// A plugin's valid claim on a setting.
#[derive(Debug)]
#[non_exhaustive]
pub struct SettingClaim<'a> {
    /// The setting.
    pub setting: &'a Setting,
    /// What the plugin makes of it.
    pub claim: &'a Claim,
    /// Where the plugin writes the value.
    pub path: &'a KeyPath,
}

/// A valid entry of one of a plugin's tables: an object, or live content.
#[non_exhaustive]
pub struct TableEntry<'a> {
    /// The table.
    pub table: &'static str,
    /// What the table's entries consist of.
    pub contract: &'a Contract,
    /// The entry's `Id`.
    pub id: Id,
    /// Its fields, as they are stored.
    pub fields: &'a Json,
    /// Where the plugin writes it.
    pub path: &'a KeyPath,
}

impl<'a> Subject<'a> {
    /// The plugin, with the findings that it has without the lints.
    pub fn plugin(&self) -> &'a Plugin {
        self.plugin
    }

    /// Where its files can be read. For a plugin in an archive, this is not the folder to show.
    pub fn files(&self) -> &'a Path {
        &self.candidate.files
    }

    /// Its `plugin.lua` and the modules that it loaded, named from its folder.
    pub fn sources(&self) -> Vec<Source> {
        self.candidate.sources.files().to_vec()
    }

    /// A global exactly as the plugin left it. Nil unless loading reads that global.
    pub fn global(&self, name: &str) -> &'a Value {
        self.candidate.globals.get(name).unwrap_or(&Value::Nil)
    }

    /// Its valid claims on settings.
    pub fn claims(&self) -> impl Iterator<Item = SettingClaim<'a>> + use<'a> {
        let settings = self.catalog.settings();
        self.contribution().into_iter().flat_map(move |contribution| {
            let reading = &contribution.settings;
            (reading.claims().iter()).filter_map(|(key, claim)| {
                Some(SettingClaim {
                    setting: settings.get(key)?,
                    claim,
                    path: reading.path_of(key)?,
                })
            })
        })
    }

    /// Its valid objects, then its valid live content.
    pub fn entries(&self) -> impl Iterator<Item = TableEntry<'a>> + use<'a> {
        let tables = self.contribution().map(|it| &it.tables);
        self.catalog.objects().tables().flat_map(move |(table, contract)| {
            let reading = tables.and_then(|it| it.get(table));
            reading.into_iter().flat_map(Reading::entries).map(move |(entry, path)| TableEntry {
                table,
                contract,
                id: entry.id,
                fields: &entry.fields,
                path,
            })
        })
    }

    /// The last good claim that stays in force, because the plugin has no valid one now.
    #[doc(hidden)]
    pub fn kept_claim(&self, setting: &Setting) -> Option<&'a Claim> {
        let current = self.contribution().and_then(|it| it.settings.claims().get(setting));
        self.record?.settings.get(setting).filter(|_| current.is_none())
    }

    fn contribution(&self) -> Option<&'a Contribution> {
        let (_, contribution) = self.candidate.loaded()?;
        (self.plugin.state == PluginState::Active).then_some(contribution)
    }
}

impl std::fmt::Debug for Subject<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Subject").field("plugin", &self.plugin).finish_non_exhaustive()
    }
}

impl std::fmt::Debug for TableEntry<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("TableEntry")
            .field("table", &self.table)
            .field("id", &self.id)
            .finish_non_exhaustive()
    }
}
