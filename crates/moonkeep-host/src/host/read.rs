//! Asking a host. Nothing here waits or touches a disk.

use moonkeep_contract::Id;
use moonkeep_settings::Effective;
use moonkeep_value::Finding;

use super::Host;
use crate::catalog::{Action, DataOwner, split_key};
use crate::error::{Error, ItemKind, Origin, identify};
use crate::pass::{
    Explanation, Info, Object, Plugin, PluginSettings, PluginState, SettingDescription,
    SettingState, State, View,
};

impl Host {
    /// One setting's value, and where it comes from.
    ///
    /// # Errors
    /// There is no such setting.
    pub fn get(&self, key: &str) -> Result<SettingState, Error> {
        self.with_setting(key, |view, it| SettingState::new(it, &view.state).redacted())
    }

    /// Every setting with its schema, value, source and contact: the makings of a settings page.
    /// Those that plugins declare come last.
    pub fn describe(&self) -> Vec<SettingDescription> {
        let view = &self.snapshot().view;
        let all = [&view.settings].into_iter().chain(view.of_plugins.values());
        all.flat_map(|it| it.settings()).map(|it| view.describe(it)).collect()
    }

    /// Every value that anyone gives a setting, the winner, and why the others lost.
    ///
    /// # Errors
    /// There is no such setting.
    pub fn explain(&self, key: &str) -> Result<Explanation, Error> {
        self.with_setting(key, View::explain)
    }

    fn with_setting<T>(
        &self,
        key: &str,
        read: fn(&View, &Effective<usize>) -> T,
    ) -> Result<T, Error> {
        let view = &self.snapshot().view;
        Ok(match view.setting(self.catalog().settings().get(key).map_or(key, |it| it.key())) {
            Some(setting) => read(view, setting),
            None => read(view, &self.effective(&view.state, key)?.0),
        })
    }

    /// The setting with any spelling of `key` in `state`, and the plugin that declares it if one does.
    pub(super) fn effective(
        &self,
        state: &State,
        key: &str,
    ) -> Result<(Effective<usize>, Option<DataOwner>), Error> {
        let catalog = self.catalog();
        if let Some((plugin, name)) = split_key(key).filter(|_| catalog.apis().next().is_some()) {
            let layers = self.layout.layers().clone();
            return PluginSettings::new(state, layers)
                .one(plugin, name)
                .map(|(it, owner)| (it, Some(owner)));
        }
        Ok((
            state.settings(catalog, Some(&self.layout)).effective(&*catalog.find_setting(key)?),
            None,
        ))
    }

    /// The objects of one table as JSON, by number.
    ///
    /// # Errors
    /// There is no such table.
    pub fn objects_in(&self, table: &str) -> Result<Vec<Object>, Error> {
        let object_type = self.catalog().object_type(table)?;
        Ok(self.snapshot().view.objects(object_type).iter().map(Object::redacted).collect())
    }

    /// The object that has this ID or unique name.
    ///
    /// # Errors
    /// There is no such table, or not exactly one such object.
    pub fn find_object(&self, table: &str, wanted: &str) -> Result<Object, Error> {
        let (object_type, snapshot) = (self.catalog().object_type(table)?, self.snapshot());
        let known = snapshot.view.objects(object_type).iter().map(|it| (it.id, it.name.as_str()));
        Ok(snapshot
            .view
            .object(object_type, identify(ItemKind::Object, wanted, known)?)?
            .redacted())
    }

    /// Like [`find_object`](Self::find_object), but an ID also finds an object of the user's that
    /// is not valid in this build, to mend or remove it. That has no fields, and its ID as its name.
    ///
    /// # Errors
    /// As for `find_object`.
    pub fn find_stored_object(&self, table: &str, wanted: &str) -> Result<Object, Error> {
        self.find_object(table, wanted).or_else(|error| {
            let (table, snapshot) = (self.catalog().object_type(table)?.table(), self.snapshot());
            let (own, numbers) = (&snapshot.view.state.user.objects, &snapshot.view.state.numbers);
            let id = own.get(table).iter().find(|it| wanted.parse() == Ok(it.id)).ok_or(error)?.id;
            let (num, origin) = (numbers.get(table, id).unwrap_or_default(), Origin::default());
            Ok(Object { id, num, name: id.to_string(), origin, fields: serde_json::json!({}) })
        })
    }

    /// The terms that running plugins ask the user to accept, whether accepted yet or not.
    pub fn infos(&self) -> Vec<Info> {
        let snapshot = self.snapshot();
        snapshot.outcome.live.infos(self.catalog(), &snapshot.view.state.user.acceptances)
    }

    /// The info that has this ID or unique title.
    ///
    /// # Errors
    /// There is not exactly one.
    pub fn find_info(&self, wanted: &str) -> Result<Info, Error> {
        let infos = self.infos();
        let id = identify(
            ItemKind::Info,
            wanted,
            infos.iter().map(|it| (it.id, it.terms.title.as_str())),
        )?;
        infos
            .into_iter()
            .find(|it| it.id == id)
            .ok_or_else(|| Error::unknown(ItemKind::Info, wanted, []))
    }

    /// Every plugin of the last pass: weakest location first, and within one by path.
    pub fn plugins(&self) -> Vec<Plugin> {
        self.snapshot().outcome.plugins.clone()
    }

    /// The plugin with this `ID`: of several, the one that is not superseded.
    ///
    /// # Errors
    /// There is none.
    pub fn plugin(&self, id: Id) -> Result<Plugin, Error> {
        let snapshot = self.snapshot();
        let mut plugins = snapshot.outcome.plugins.iter();
        let found = plugins.find(|it| it.id == Some(id) && it.state != PluginState::Superseded);
        found.cloned().ok_or_else(|| Error::unknown(ItemKind::Plugin, &id.to_string(), []))
    }

    /// The ID of the plugin that has this ID or unique name.
    ///
    /// # Errors
    /// There is not exactly one.
    pub fn find_plugin(&self, wanted: &str) -> Result<Id, Error> {
        let snapshot = self.snapshot();
        let plugins = snapshot.outcome.plugins.iter();
        identify(
            ItemKind::Plugin,
            wanted,
            plugins.filter_map(|it| Some((it.id?, it.name.as_deref().unwrap_or("")))),
        )
    }

    /// Everything that the last pass found wrong.
    pub fn findings(&self) -> Vec<Finding> {
        let snapshot = self.snapshot();
        snapshot.outcome.all_findings(&snapshot.view)
    }

    /// Those [`findings`](Self::findings) that are about no one plugin, but about the stored state
    /// or a folder.
    pub fn home_findings(&self) -> Vec<Finding> {
        let snapshot = self.snapshot();
        snapshot.outcome.findings.iter().chain(&snapshot.view.warnings).cloned().collect()
    }

    /// Says whether the user may do `action`.
    ///
    /// # Errors
    /// Names the setting that forbids it.
    pub fn require(&self, action: Action) -> Result<(), Error> {
        self.snapshot().view.permit(self.catalog(), action)
    }
}
