//! Enabling and disabling plugins.

use moonkeep_contract::Id;

use super::Host;
use crate::error::Error;
use crate::pass::STATE;

impl Host {
    /// Lets a plugin give its content again. A plugin is enabled until the user disables it.
    ///
    /// # Errors
    /// There is no such plugin, or the state cannot be saved.
    pub fn enable_plugin(&self, id: Id) -> Result<(), Error> {
        self.switch(id, true)
    }

    /// Keeps a plugin from being run, by a pass or by [`start`](crate::Plugin::start). This works for a broken one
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
            plugin.may_be_disabled(id, &self.loader.essential)?;
            state.user.disabled_plugins.insert(id);
        }
        if STATE.save(&lock, &state)? {
            self.settle(&lock)?;
        }
        Ok(())
    }
}
