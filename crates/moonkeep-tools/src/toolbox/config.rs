//! A tool's settings: the locked value, else the user's, else the organization's default, else the
//! tool's own.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use moonkeep_contract::Secret;
use moonkeep_guard::Block;
use moonkeep_host::Host;
use moonkeep_store::Plaintext;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Error;
use crate::catalog::binding;
use crate::choices::PluginChoices;
use crate::identity::Identity;
use crate::plugin::{Definition, Setting};

const ENCRYPTED: &str = "ENC:";

/// One setting of a tool, as a settings page shows it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ToolSetting {
    /// `toolId.fieldName`.
    pub key: String,
    /// What the tool says about it.
    pub description: Option<String>,
    /// Whether the value is never shown.
    pub secret: bool,
    /// Whether the tool is held back without it.
    pub required: bool,
    /// The value, unless it is secret, encrypted or not set.
    pub value: Option<String>,
    /// Where the value comes from. Null if there is none.
    pub source: Option<ToolSettingSource>,
    /// Why the organization's value is not used.
    pub fault: Option<String>,
}

/// Where the value of a tool's setting comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ToolSettingSource {
    /// The organization's value, which the user cannot change.
    Lock,
    /// The user's value.
    User,
    /// The organization's default.
    EditableDefault,
    /// The tool's own default.
    Default,
}

/// A setting whose source is settled, but whose secret is still closed.
pub(super) struct Resolved {
    pub(super) field: String,
    pub(super) shown: ToolSetting,
    value: Option<Kept>,
}

enum Kept {
    Plain(String),
    Encrypted(Secret),
    InStore,
}

/// The organization's values, fetched when the first tool needs them.
pub(super) struct Managed<'a> {
    host: &'a Host,
    tables: OnceCell<[BTreeMap<String, String>; 2]>,
}

impl<'a> Managed<'a> {
    pub(super) fn new(host: &'a Host) -> Self {
        Self { host, tables: OnceCell::new() }
    }

    pub(super) fn resolve(
        &self,
        tool: &Definition,
        plugin: Identity,
        own: Option<&PluginChoices>,
    ) -> Vec<Resolved> {
        let resolve = |(field, setting): (&String, &Setting)| {
            let key = format!("{}.{field}", tool.id);
            let (source, value) = self.winner(&key, setting, plugin, own).unzip();
            let (value, fault) =
                value.transpose().map_or_else(|it| (None, Some(it)), |it| (it, None));
            let shown = ToolSetting {
                key,
                description: setting.description.clone(),
                secret: setting.secret,
                required: setting.required,
                value: if let Some(Kept::Plain(text)) = &value { Some(text.clone()) } else { None },
                source,
                fault: fault.map(str::to_owned),
            };
            Resolved { field: field.clone(), shown, value }
        };
        tool.settings.iter().map(resolve).collect()
    }

    fn winner(
        &self,
        key: &str,
        setting: &Setting,
        plugin: Identity,
        own: Option<&PluginChoices>,
    ) -> Option<(ToolSettingSource, Result<Kept, &'static str>)> {
        let [locked, defaults] = self.tables.get_or_init(|| {
            let host = self.host;
            let tables = binding(host)
                .map(|it| [it.locked_tool_settings(host), it.default_tool_settings(host)]);
            tables.unwrap_or_default()
        });
        if let Some(text) = locked.get(key) {
            return Some((ToolSettingSource::Lock, managed(text, setting, plugin)));
        }
        let users = own.and_then(|own| match setting.secret {
            true => own.secrets.contains(key).then_some(Kept::InStore),
            false => own.settings.get(key).cloned().map(Kept::Plain),
        });
        match (users, defaults.get(key)) {
            (Some(value), _) => Some((ToolSettingSource::User, Ok(value))),
            (None, Some(text)) => {
                Some((ToolSettingSource::EditableDefault, managed(text, setting, plugin)))
            }
            (None, None) => {
                Some((ToolSettingSource::Default, Ok(Kept::Plain(setting.default.clone()?))))
            }
        }
    }
}

fn managed(text: &str, setting: &Setting, plugin: Identity) -> Result<Kept, &'static str> {
    match text.parse() {
        // The value names only a tool, and any local plugin can take a name that is free.
        Ok(_) if !plugin.is_organizations => {
            Err("the organization's secrets go only to the plugins that it deploys")
        }
        Ok(secret) => Ok(Kept::Encrypted(secret)),
        Err(_) if text.trim_start().starts_with(ENCRYPTED) => {
            Err("the encrypted value is malformed")
        }
        Err(_) if setting.secret => Err("the organization must encrypt a secret"),
        Err(_) => Ok(Kept::Plain(text.to_owned())),
    }
}

impl Resolved {
    /// A faulty value holds the tool back even if it is optional, since it was meant to apply.
    pub(super) fn is_lacking(&self) -> bool {
        self.shown.fault.is_some() || (self.shown.required && self.value.is_none())
    }

    pub(super) fn is_secret(&self) -> bool {
        !matches!(self.value, Some(Kept::Plain(_)))
    }

    /// The value in the clear, for a call of its tool.
    pub(super) fn open(&self, host: &Host, plugin: Identity) -> Result<Option<Plaintext>, Error> {
        Ok(match &self.value {
            None => None,
            Some(Kept::Plain(text)) => Some(text.clone().into()),
            Some(Kept::Encrypted(secret)) => Some(host.decrypt(secret)?),
            Some(Kept::InStore) => {
                let stored = host.secret_store()?.get(&plugin.secret_name(&self.shown.key))?;
                // Backups hold no secrets, so this is the state of things after a restore.
                let hint = || format!("the secret store lacks `{}`; set it again", self.shown.key);
                Some(stored.ok_or_else(|| Error::from(Block::NotConfigured).with_hint(hint()))?)
            }
        })
    }
}
