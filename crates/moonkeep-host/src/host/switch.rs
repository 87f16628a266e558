//! Enabling and disabling plugins.

use moonkeep_contract::Id;

use super::Host;
use crate::catalog::CONFIGURATION;
use crate::layout::STATE;
use crate::refusal::Ground;
use crate::{Distribution, Error, Plugin};

impl Host {
    /// Lets a plugin give its content again. A plugin is enabled until the user disables it.
    ///
    /// # Errors
    /// There is no such plugin, or the state cannot be saved.
    pub fn enable_plugin(&self, id: Id) -> Result<(), Error> {
        self.switch(id, true)
    }

    /// Keeps a plugin from being run, by a pass or by [`Plugin::start`]. This works for a broken one
    /// too. The choice outlives the plugin's updates and its absence, and goes when it is removed.
    ///
    /// # Errors
    /// There is no such plugin, it is a configuration, the app or the organization requires it, it
    /// is the organization's and has never loaded, or the state cannot be saved.
    pub fn disable_plugin(&self, id: Id) -> Result<(), Error> {
        self.switch(id, false)
    }

    fn switch(&self, id: Id, enabled: bool) -> Result<(), Error> {
        let lock = self.home().lock()?;
        self.reload_under(&lock)?;
        let (plugin, mut state) = (self.plugin(id)?, self.snapshot().view.state.clone());
        if enabled {
            state.user.disabled_plugins.remove(&id);
        } else if plugin.authority.is_organization() && state.plugins.iter().all(|it| it.id != id) {
            return Err(Error::NotRunning { folder: plugin.folder });
        } else {
            plugin.may_be_disabled(id, self.catalog().role())?;
            state.user.disabled_plugins.insert(id);
        }
        if STATE.save(&lock, &state)? {
            self.settle(&lock)?;
        }
        Ok(())
    }
}

impl Plugin {
    pub(crate) fn may_be_disabled(&self, id: Id, app: Option<&Distribution>) -> Result<(), Ground> {
        if self.plugin_type.as_deref() == Some(CONFIGURATION) {
            return Err(Ground::Configuration(id));
        }
        let is_required = app.is_some_and(|app| app.essential.contains(&id))
            || self.approval.as_ref().is_some_and(|approval| approval.required);
        if is_required { Err(Ground::Required(id)) } else { Ok(()) }
    }
}
