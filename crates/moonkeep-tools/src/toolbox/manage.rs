//! What the user decides: grants, switches and settings.

use std::collections::BTreeSet;
use std::sync::Arc;

use moonkeep_contract::Id;
use moonkeep_guard::{Block, Gate};
use moonkeep_host::Report;
use moonkeep_host::codes::DATA_KEPT;
use serde_json::{Map, Value as Json};

use super::shelf::{Owner, Shelf};
use super::{ToolSetting, ToolSettingSource, Toolbox};
use crate::catalog::binding;
use crate::ctx::PluginData;
use crate::grants::{CAP, ToolPlugins, covers};
use crate::identity::Identity;
use crate::text::{listed, shortened};
use crate::{Error, ErrorKind, Grants, Permission, choices};

impl Toolbox {
    /// Where a running tool plugin stands with its permissions.
    ///
    /// # Errors
    /// There is no such plugin, or the user's grants cannot be read.
    pub fn grants(&self, plugin: Id) -> Result<Grants, Error> {
        Ok(self.shelf()?.owner(plugin)?.grants.clone())
    }

    /// Grants a local plugin permissions that it declares, or narrower ones. They outlive its
    /// updates and go when it does.
    ///
    /// # Errors
    /// It is no running tool plugin of the user's, does not declare one of them, or the cap leaves
    /// one out. Nothing is then granted.
    pub fn grant(&self, plugin: Id, permissions: &[Permission]) -> Result<Grants, Error> {
        let owner = self.shelf()?.owner(plugin)?;
        owner.require_local()?;
        let declared = owner.content().map(|it| it.permissions().clone()).unwrap_or_default();
        let cap = self.host.settings::<ToolPlugins>().allowed_permissions;
        for permission in permissions {
            if !covers(&declared, permission) {
                let hint = match declared.is_empty() {
                    true => "it needs no permission".to_owned(),
                    false => format!("it asks for {}", listed(&declared)),
                };
                return Err(Error::refused(
                    format!("the plugin does not ask for `{permission}`"),
                    hint,
                ));
            }
            let asked_for = BTreeSet::from([permission.clone()]);
            if Grants::new(&asked_for, &asked_for, cap.as_ref()).held.is_empty() {
                let message = format!("`{CAP}` does not allow `{permission}`");
                return Err(Error::refused(message, "ask whoever manages that setting"));
            }
        }
        choices::change(Identity::local(plugin), &self.host.home().lock()?, |own| {
            own.granted.extend(permissions.iter().map(Permission::to_string));
        })?;
        self.grants(plugin)
    }

    /// Takes back each grant that one of `permissions` covers. The next call lacks it.
    ///
    /// # Errors
    /// It is no running tool plugin of the user's, or a wider grant would still cover one of them.
    pub fn revoke(&self, plugin: Id, permissions: &[Permission]) -> Result<Grants, Error> {
        let shelf = self.shelf()?;
        shelf.owner(plugin)?.require_local()?;
        let revoked: BTreeSet<Permission> = permissions.iter().cloned().collect();
        let mut left = shelf.choices.granted(plugin).into_iter().filter(|it| !covers(&revoked, it));
        if let Some(wider) = left.find(|it| revoked.iter().any(|narrow| it.covers(narrow))) {
            let hint = format!("revoke `{wider}`, and grant what is to stay");
            return Err(Error::refused(format!("the grant `{wider}` covers more than that"), hint));
        }
        choices::change(Identity::local(plugin), &self.host.home().lock()?, |own| {
            own.granted.retain(|text| !text.parse().is_ok_and(|it| covers(&revoked, &it)));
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
        let shelf = self.shelf()?;
        let Some(collection) = shelf.registry.collection(name) else {
            return shelf.entry(name).map(|_| Vec::new());
        };
        let verdict =
            Gate::new(&shelf.registry, &shelf.policy).availability(name, super::shelf::PART);
        if on && verdict == Err(Block::ToolSwitchedOff) {
            return Err(Block::ToolSwitchedOff.into());
        }
        self.host.edit(|edit| {
            let mut off = serde_json::from_value(edit.get(key)?.value).unwrap_or_default();
            match on {
                true => shelf.registry.switch_on(&mut off, name),
                false => shelf.registry.switch_off(&mut off, name),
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
        Ok(self.shelf()?.setting(key)?.1)
    }

    /// Gives the setting `toolId.fieldName` the user's value, or with `None` deletes that. A
    /// secret goes to the host's secret store. The value is for this plugin's tool alone.
    ///
    /// # Errors
    /// There is no such setting, it is locked, a secret is blank, or the value cannot be stored.
    pub fn set(&self, key: &str, value: Option<&str>) -> Result<ToolSetting, Error> {
        let (plugin, setting) = self.shelf()?.setting(key)?;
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

impl Shelf<'_> {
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

impl Owner {
    fn require_local(&self) -> Result<(), Error> {
        if self.identity.is_organizations {
            let message = "the organization deploys this plugin, so it has what it declares";
            return Err(Error::refused(message, "to stop one of its tools, switch that off"));
        }
        Ok(())
    }
}
