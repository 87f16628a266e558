//! Asking a host. Nothing here waits or touches a disk.

use std::any::type_name;

use moonkeep_contract::Id;
use moonkeep_objects::{Descriptor, LiveContent};
use moonkeep_settings::{Settings, Source};
use moonkeep_value::Finding;
use serde_json::Value as Json;

use super::Host;
use crate::error::identify;
use crate::view::infos;
use crate::{
    Action, Error, Explanation, Info, ItemKind, Live, Object, Origin, Plugin, PluginState,
    SettingDescription, SettingState,
};

impl Host {
    /// The settings of one section. Where `T` refuses their values together, the weakest give way
    /// to their defaults, locks last, and [`findings`](Self::findings) names each.
    ///
    /// # Panics
    /// If the catalog does not have `T`.
    pub fn settings<T: Settings>(&self) -> T {
        let section = self.catalog().settings().section_of::<T>().unwrap_or_else(|| absent::<T>());
        let snapshot = self.snapshot();
        let fields = snapshot.view.settings.iter().filter_map(|state| {
            let field = state.key.strip_prefix(section.name())?.strip_prefix('.')?;
            Some((field, state.value.clone()))
        });
        // The view has only values that `T` accepts together, or else none but its defaults.
        serde_json::from_value(Json::from_iter(fields)).unwrap_or_default()
    }

    /// One setting's value, and where it comes from.
    ///
    /// # Errors
    /// There is no such setting.
    pub fn get(&self, key: &str) -> Result<SettingState, Error> {
        Ok(self.snapshot().view.setting(self.catalog().setting(key)?).redacted())
    }

    /// Every setting with its schema, value, source and contact: the makings of a settings page.
    pub fn describe(&self) -> Vec<SettingDescription> {
        let snapshot = self.snapshot();
        self.catalog().settings().settings().iter().map(|it| snapshot.view.describe(it)).collect()
    }

    /// Every value that anyone gives a setting, the winner, and why the others lost.
    ///
    /// # Errors
    /// There is no such setting.
    pub fn explain(&self, key: &str) -> Result<Explanation, Error> {
        Ok(self.snapshot().view.explain(self.catalog().setting(key)?, &self.layout))
    }

    /// The objects of one type, by number.
    ///
    /// # Panics
    /// If the catalog does not have `T`.
    pub fn objects<T: Descriptor>(&self) -> Vec<Object<T>> {
        let object_type = self.catalog().object_types().iter().find(|it| it.is::<T>());
        let snapshot = self.snapshot();
        let objects = snapshot.view.objects(object_type.unwrap_or_else(|| absent::<T>())).iter();
        objects.filter_map(|it| Some(it.with_fields(T::deserialize(&it.fields).ok()?))).collect()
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
        let object = snapshot.view.object(object_type, identify(ItemKind::Object, wanted, known)?);
        object.map(Object::redacted).ok_or_else(|| Error::unknown(ItemKind::Object, wanted, []))
    }

    /// Like [`find_object`](Self::find_object), but an ID also finds an object of the user's that
    /// is not valid in this build, to mend or remove it. That has no fields, and its ID as its name.
    ///
    /// # Errors
    /// As for `find_object`.
    #[doc(hidden)]
    pub fn find_stored_object(&self, table: &str, wanted: &str) -> Result<Object, Error> {
        self.find_object(table, wanted).or_else(|error| {
            let (table, snapshot) = (self.catalog().object_type(table)?.table(), self.snapshot());
            let (own, numbers) = (&snapshot.view.state.user.objects, &snapshot.view.state.numbers);
            let id = own.get(table).iter().find(|it| wanted.parse() == Ok(it.id)).ok_or(error)?.id;
            let (num, origin) = (numbers.get(table, id).unwrap_or_default(), Origin::default());
            Ok(Object { id, num, name: id.to_string(), origin, fields: serde_json::json!({}) })
        })
    }

    /// The live content of one type, in the order in which to show it.
    ///
    /// # Panics
    /// If the catalog does not have `T`.
    pub fn live<T: LiveContent>(&self) -> Vec<Live<T>> {
        let position = self.catalog().live_types().iter().position(|it| it.is::<T>());
        let snapshot = self.snapshot();
        let entries = snapshot.outcome.live.get(position.unwrap_or_else(|| absent::<T>()));
        let mut entries: Vec<Live<T>> = (entries.into_iter().flatten())
            .filter_map(|Live { id, origin, fields }| {
                Some(Live { id: *id, origin: origin.clone(), fields: T::deserialize(fields).ok()? })
            })
            .collect();
        entries.sort_by_key(|entry| (entry.fields.position(), entry.id));
        entries
    }

    /// The terms that running plugins ask the user to accept, whether accepted yet or not.
    pub fn infos(&self) -> Vec<Info> {
        let snapshot = self.snapshot();
        infos(self.catalog(), &snapshot.outcome.live, &snapshot.view.state.user.acceptances)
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
    #[doc(hidden)]
    pub fn home_findings(&self) -> Vec<Finding> {
        let snapshot = self.snapshot();
        snapshot.outcome.findings.iter().chain(&snapshot.view.warnings).cloned().collect()
    }

    /// Says whether the user may do `action`.
    ///
    /// # Errors
    /// Names the setting that forbids it.
    pub fn require(&self, action: Action) -> Result<(), Error> {
        self.catalog().permissions(action).try_for_each(|key| require_true(self.get(key)?))
    }
}

pub(super) fn require_true(permission: SettingState) -> Result<(), Error> {
    let SettingState { key, value, source, origin } = permission;
    if value == true {
        return Ok(());
    }
    Err(Error::NotPermitted { key, locked_by: (source == Source::Lock).then(|| origin.into()) })
}

fn absent<T>() -> ! {
    panic!("`{}` is not in the catalog; add it before `build`", type_name::<T>())
}
