//! What the user decides: grants, switches and settings.

use std::sync::Arc;

use moonkeep_contract::Id;
use moonkeep_guard::{Block, Gate};
use moonkeep_host::codes::DATA_KEPT;
use moonkeep_host::{Host, Report};
use serde_json::{Map, Value as Json};

use super::inventory::{Inventory, Owner};
use super::{ToolSetting, ToolSettingSource, Toolbox};
use crate::catalog::binding;
use crate::ctx::PluginData;
use crate::identity::Identity;
use crate::text::shortened;
use crate::{Error, ErrorKind, Grants, Permission, choices};

impl Toolbox {
    /// Where a running tool plugin stands with its permissions.
    ///
    /// # Errors
    /// There is no such plugin, or the user's grants cannot be read.
    pub fn grants(&self, plugin: Id) -> Result<Grants, Error> {
        Ok(self.inventory()?.owner(plugin)?.grants.clone())
    }

    /// Grants a local plugin permissions that it declares, or narrower ones. They outlive its
    /// updates and go when it does.
    ///
    /// # Errors
    /// It is no running tool plugin of the user's, does not declare one of them, or the cap leaves
    /// one out. Nothing is then granted.
    pub fn grant(&self, plugin: Id, permissions: &[Permission]) -> Result<Grants, Error> {
        self.change_grants(plugin, permissions, Host::grant)
    }

    /// Takes back each grant that one of `permissions` covers. The next call lacks it.
    ///
    /// # Errors
    /// It is no running tool plugin of the user's, or a wider grant would still cover one of them.
    pub fn revoke(&self, plugin: Id, permissions: &[Permission]) -> Result<Grants, Error> {
        self.change_grants(plugin, permissions, Host::revoke)
    }

    fn change_grants(
        &self,
        plugin: Id,
        permissions: &[Permission],
        change: fn(&Host, Id, &[String]) -> Result<moonkeep_host::Grants, moonkeep_host::Error>,
    ) -> Result<Grants, Error> {
        self.inventory()?.owner(plugin)?;
        let permissions = Vec::from_iter(permissions.iter().map(Permission::to_string));
        change(&self.host, plugin, &permissions).map_err(|error| match error {
            moonkeep_host::Error::Refused(_) => {
                Error::refused(error.to_string(), error.hint().unwrap_or_default())
            }
            other => other.into(),
        })?;
        self.grants(plugin)
    }

    /// Sets the user's switch for a tool or a collection, and gives the tools that it governs.
    ///
    /// # Errors
    /// Nothing has this name, the app has no such switches, or the tool is to be on and the
    /// organization has switched it off.
    pub fn switch(&self, name: &str, on: bool) -> Result<Vec<String>, Error> {
        let key = binding(&self.host).map(|it| it.user_disabled_key()).ok_or_else(|| {
            Error::refused("this app has no switches for tools", "disable the plugin instead")
        })?;
        let inventory = self.inventory()?;
        let Some(collection) = inventory.registry.collection(name) else {
            return inventory.entry(name).map(|_| Vec::new());
        };
        let verdict = Gate::new(&inventory.registry, &inventory.policy)
            .availability(name, super::inventory::PART);
        if on && verdict == Err(Block::ToolSwitchedOff) {
            return Err(Block::ToolSwitchedOff.into());
        }
        self.host.edit(|edit| {
            let mut off = serde_json::from_value(edit.get(key)?.value).unwrap_or_default();
            match on {
                true => inventory.registry.switch_on(&mut off, name),
                false => inventory.registry.switch_off(&mut off, name),
            }
            edit.set(key, off)
        })?;
        Ok(collection.members().to_vec())
    }

    /// The setting `toolId.fieldName`.
    ///
    /// # Errors
    /// There is none.
    pub fn setting(&self, key: &str) -> Result<ToolSetting, Error> {
        Ok(self.inventory()?.setting(key)?.1)
    }

    /// Gives the setting `toolId.fieldName` the user's value, or with `None` deletes that. A
    /// secret goes to the host's secret store. The value is for this plugin's tool alone.
    ///
    /// # Errors
    /// There is no such setting, it is locked, a secret is blank, or the value cannot be stored.
    pub fn set(&self, key: &str, value: Option<&str>) -> Result<ToolSetting, Error> {
        let (plugin, setting) = self.inventory()?.setting(key)?;
        if value.is_some() && setting.source == Some(ToolSettingSource::Lock) {
            let message = format!("the organization has locked `{key}`");
            return Err(Error::refused(message, "ask your administrator to change it"));
        }
        if setting.secret {
            let (store, name) = (self.host.secret_store()?, plugin.secret_name(key));
            match value {
                Some(blank) if blank.trim().is_empty() => {
                    return Err(Error::refused("the secret is blank", "give one, or reset it"));
                }
                Some(secret) => store.set(&name, secret)?,
                None => drop(store.remove(&name)?),
            }
        }
        choices::change(plugin, &self.host.home().lock()?, |own| {
            own.settings.remove(key);
            own.secrets.remove(key);
            match value {
                Some(_) if setting.secret => drop(own.secrets.insert(key.to_owned())),
                Some(value) => drop(own.settings.insert(key.to_owned(), value.to_owned())),
                None => {}
            }
        })?;
        self.setting(key)
    }

    /// Whether the local plugin with this ID has storage, files or documents, which go when it is
    /// removed.
    pub fn has_data(&self, plugin: Id) -> bool {
        Identity::local(plugin).has_data(self.host.home())
    }

    /// Every key of a local plugin's `ctx.storage`, with its value.
    ///
    /// # Errors
    /// The storage cannot be read.
    pub fn export_storage(&self, plugin: Id) -> Result<Map<String, Json>, Error> {
        Ok(PluginData::new(self.host.home(), Identity::local(plugin)).export_storage()?)
    }

    /// Like [`Host::remove_plugin`](moonkeep_host::Host::remove_plugin), and more thorough. It also
    /// deletes the plugin's storage, files, documents, settings and secrets, which otherwise stay
    /// as a leftover. So ask the user first if it [has data](Self::has_data).
    ///
    /// # Errors
    /// The host refuses, or the home or the secret store fails after the plugin has gone.
    pub fn remove_plugin(&self, plugin: Id) -> Result<Report, Error> {
        let mut report = self.host.remove_plugin(plugin)?;
        self.host.clear_leftover(Identity::local(plugin).into())?;
        report.findings.retain(|finding| finding.code != DATA_KEPT);
        Ok(report)
    }
}

impl Inventory {
    fn owner(&self, plugin: Id) -> Result<Arc<Owner>, Error> {
        self.owners.iter().find(|owner| owner.identity.id == plugin).cloned().ok_or_else(|| {
            Error::new(ErrorKind::Unknown, format!("{plugin} is no running tool plugin"))
                .with_hint("see that its type is `TOOL`, that it loads, and that it is enabled")
        })
    }

    fn setting(&self, key: &str) -> Result<(Identity, ToolSetting), Error> {
        let Some((tool, _)) = key.split_once('.') else {
            let message = format!("`{}` names no setting of a tool", shortened(key));
            return Err(
                Error::new(ErrorKind::Unknown, message).with_hint("write `toolId.fieldName`")
            );
        };
        let entry = self.entry(tool)?;
        let settings = entry.settings.iter().map(|it| &it.shown);
        let found = entry.owner().zip(settings.clone().find(|it| it.key == key));
        let (owner, setting) = found
            .ok_or_else(|| Error::unknown("setting", key, settings.map(|it| it.key.as_str())))?;
        Ok((owner.identity, setting.clone()))
    }
}
