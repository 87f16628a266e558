//! Changing the user's own data.

use std::sync::Arc;

use moonkeep_contract::codes::WRONG_TYPE;
use moonkeep_contract::{Contract, Id, Mode, Reader};
use moonkeep_objects::{ObjectType, Stored};
use moonkeep_plugins::disk;
use moonkeep_settings::{Effective, Refusal, UserSettings};
use moonkeep_value::Finding;
use serde::Serialize;
use serde_json::Value as Json;

use super::Host;
use super::pending_secrets::PendingSecrets;
use crate::catalog::DataOwner;
use crate::codes;
use crate::error::{Error, ItemKind, invalid};
use crate::pass::{Info, STATE, SettingState, State, View};

/// Changes to the user's data that are saved together or not at all. See [`Host::edit`].
pub struct Edit<'a> {
    host: &'a Host,
    pub(super) state: State,
    warnings: Vec<Finding>,
    /// The user's values before the first `set`, if there was one.
    earlier_settings: Option<UserSettings>,
    pub(crate) secrets: PendingSecrets,
}

impl Host {
    /// Gives one setting the user's value. See [`Edit::set`].
    ///
    /// # Errors
    /// As for [`Edit::set`] and [`edit`](Self::edit).
    pub fn set(&self, key: &str, value: impl Serialize) -> Result<(), Error> {
        self.edit(|edit| edit.set(key, value))
    }

    /// Deletes the user's value of one setting. See [`Edit::reset`].
    ///
    /// # Errors
    /// As for [`Edit::reset`] and [`edit`](Self::edit).
    pub fn reset(&self, key: &str) -> Result<(), Error> {
        self.edit(|edit| edit.reset(key))
    }

    /// Makes several changes in one save. `change` runs under the home's lock, on the state as it
    /// is stored at that moment, so it must not edit or reload through a host itself.
    ///
    /// # Errors
    /// `change` fails, a section's type refuses the values that it sets beside the others, or the
    /// state cannot be read or saved. Nothing is then changed.
    pub fn edit<T>(
        &self,
        change: impl FnOnce(&mut Edit<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let lock = self.home().lock()?;
        let stored = STATE.load(&lock)?;
        stored.warnings.iter().for_each(|warning| log::warn!("{warning}"));
        let mut edit = Edit {
            host: self,
            state: stored.value,
            warnings: stored.warnings,
            earlier_settings: None,
            secrets: PendingSecrets::default(),
        };
        // Another process has seen other plugins, or the file was replaced. Only the folders can
        // tell which policy holds.
        let seen = self.snapshot();
        if edit.state.plugins != seen.view.state.plugins
            || edit.state.user.disabled_plugins != seen.view.state.user.disabled_plugins
        {
            self.reload_under(&lock)?;
            edit.state = self.snapshot().view.state.clone();
        }
        let result = change(&mut edit)?;
        edit.state.clean_up();
        let view = View::new(self.catalog(), edit.state, Some(&self.layout));
        edit.earlier_settings.map_or(Ok(()), |earlier| self.require_compatible(&view, earlier))?;
        edit.secrets.around(self, || Ok(STATE.save(&lock, &view.state).map(drop)?))?;
        self.publish(view, Arc::clone(&self.snapshot().outcome));
        Ok(result)
    }

    /// Like [`edit`](Self::edit), but it works on the state as this host last saw it, and then drops
    /// the changes. Use it for a preview.
    ///
    /// # Errors
    /// `change` fails.
    #[doc(hidden)]
    pub fn try_edit<T>(
        &self,
        change: impl FnOnce(&mut Edit<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (warnings, earlier_settings, secrets) = Default::default();
        change(&mut Edit {
            host: self,
            state: self.snapshot().view.state.clone(),
            warnings,
            earlier_settings,
            secrets,
        })
    }

    /// Refuses a view that has a conflict which the user's `earlier` values did not have.
    fn require_compatible(&self, view: &View, earlier: UserSettings) -> Result<(), Error> {
        if view.settings.conflicts().is_empty() {
            return Ok(());
        }
        let mut state = view.state.clone();
        state.user.settings = earlier;
        let earlier = state.settings(self.catalog(), Some(&self.layout)).resolve();
        let Some(conflict) = view.settings.new_conflict(&earlier) else { return Ok(()) };
        let finding = Finding::error(codes::INCOMPATIBLE_SETTINGS, &conflict.objection)
            .with_help("choose another value, or change the other setting first");
        Err(invalid(finding))
    }
}

impl Edit<'_> {
    /// One setting as this edit has it so far, for a change that builds on the old value.
    ///
    /// # Errors
    /// There is no such setting.
    pub fn get(&self, key: &str) -> Result<SettingState, Error> {
        Ok(SettingState::new(&self.effective(key)?, &self.state).redacted())
    }

    /// Gives a setting the user's value, which is validated like a plugin's. Of an additive
    /// setting, the entries that plugins contribute stay theirs. Null takes an entry out of a merged
    /// map. If one of the app's layers hides the value, a [warning](Self::warnings) names it.
    ///
    /// # Errors
    /// There is no such setting, it is locked, or the value is not valid.
    pub fn set(&mut self, key: &str, value: impl Serialize) -> Result<(), Error> {
        let (now, plugin) = self.host.effective(&self.state, key)?;
        let value = to_json(value)?;
        let mut own = self.values(plugin).clone();
        let (stored, findings) = self.read(|reader| own.choose(&now, &value, reader));
        let stored = stored.map_err(|it| self.refusal(&now, it, &findings))?;
        self.warnings.extend(findings);
        for setting in stored {
            if let Some(value) = own.get_mut(&setting) {
                self.accept_input(setting.field().contract(), setting.key(), value);
            }
        }
        let earlier = std::mem::replace(self.values(plugin), own);
        if plugin.is_none() {
            self.earlier_settings.get_or_insert(earlier);
        }
        Ok(())
    }

    /// Stores a value as if the user had set it before any plugin came. It then waits beneath a lock
    /// or an editable default. This is for data that the user brings from elsewhere.
    ///
    /// # Errors
    /// There is no such setting, it is not the user's to set, or the value is not valid.
    #[doc(hidden)]
    pub fn set_beneath_policy(&mut self, key: &str, value: impl Serialize) -> Result<(), Error> {
        let claims = Vec::from_iter(
            self.state.plugins.iter_mut().map(|it| std::mem::take(&mut it.settings)),
        );
        let result = self.set(key, value);
        for (record, claims) in self.state.plugins.iter_mut().zip(claims) {
            record.settings = claims;
        }
        result
    }

    /// Like [`set`](Self::set), for what a person typed: bare text for a single value, and JSON for
    /// a list or a table.
    ///
    /// # Errors
    /// As for `set`.
    pub fn set_text(&mut self, key: &str, text: &str) -> Result<(), Error> {
        let now = self.effective(key)?;
        now.require_editable().map_err(|it| self.refusal(&now, it, &[]))?;
        self.set(key, now.setting.field().contract().parse_text(now.key(), text).map_err(invalid)?)
    }

    /// Deletes the user's value, so that an editable default or the app's default applies again.
    ///
    /// # Errors
    /// There is no such setting, or it is locked.
    pub fn reset(&mut self, key: &str) -> Result<(), Error> {
        let (now, plugin) = self.host.effective(&self.state, key)?;
        self.values(plugin).clear(&now).map_err(|it| self.refusal(&now, it, &[]))
    }

    /// Adds an object of the user's own, and returns its fresh `Id`. `fields` is the table's
    /// descriptor, or JSON with its Lua names.
    ///
    /// # Errors
    /// There is no such table, adding is not permitted, or the fields are not valid.
    pub fn add_object(&mut self, table: &str, fields: impl Serialize) -> Result<Id, Error> {
        let id = Id::random();
        self.add_object_with_id(table, id, fields).map(|_| id)
    }

    /// Like [`add_object`](Self::add_object), for an object that has an `Id` already. If the user has
    /// one with that `Id`, nothing changes and the result is `false`.
    ///
    /// # Errors
    /// As for `add_object`.
    #[doc(hidden)]
    pub fn add_object_with_id(
        &mut self,
        table: &str,
        id: Id,
        fields: impl Serialize,
    ) -> Result<bool, Error> {
        let object_type = self.host.catalog().object_type(table)?;
        if self.state.user.objects.get(object_type.table()).iter().any(|it| it.id == id) {
            return Ok(false);
        }
        self.require(object_type.add_permissions().iter().copied())?;
        let fields = to_json(fields)?;
        self.put_object(object_type, |reader| object_type.create(id, &fields, reader))
            .map(|()| true)
    }

    /// Replaces the given fields of one of the user's objects. A `null` restores a field's default.
    ///
    /// # Errors
    /// There is no such object, a plugin manages it, or the result is not valid.
    pub fn update_object(
        &mut self,
        table: &str,
        id: Id,
        fields: impl Serialize,
    ) -> Result<(), Error> {
        let object_type = self.host.catalog().object_type(table)?;
        let (object, changes) = (self.own_object(object_type, id)?.clone(), to_json(fields)?);
        self.put_object(object_type, |reader| object_type.update(&object, &changes, reader))
    }

    /// Deletes one of the user's objects, and its secrets, even if it is not valid in this build.
    ///
    /// # Errors
    /// There is no such object, or a plugin manages it.
    pub fn remove_object(&mut self, table: &str, id: Id) -> Result<(), Error> {
        let object_type = self.host.catalog().object_type(table)?;
        self.own_object(object_type, id)?;
        self.state.user.objects.remove(object_type.table(), id);
        self.secrets.remove_those_of(object_type, id);
        Ok(())
    }

    /// Records that the user accepts the terms that were shown. If the plugin has changed them
    /// since, the new ones still wait to be accepted.
    pub fn accept(&mut self, shown: &Info) {
        let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        let plugin = shown.origin.plugin.unwrap_or(Id::NIL);
        self.state.user.acceptances.accept(shown.id, &shown.terms, plugin, now);
    }

    /// What is suspect about the values given so far, such as a reference to nothing.
    pub fn warnings(&self) -> &[Finding] {
        &self.warnings
    }

    /// Demands that these boolean settings are true in the state being edited.
    pub(crate) fn require<'k>(&self, keys: impl IntoIterator<Item = &'k str>) -> Result<(), Error> {
        keys.into_iter().try_for_each(|key| self.get(key)?.require_true())
    }

    /// Makes the object that `read` gives one of the user's.
    pub(crate) fn put_object(
        &mut self,
        object_type: &ObjectType,
        read: impl FnOnce(&mut Reader<'_>) -> Option<Stored>,
    ) -> Result<(), Error> {
        let (object, findings) = self.read(read);
        let Some(mut object) = object else { return Err(Error::Invalid(findings)) };
        self.warnings.extend(findings);
        self.accept_input(object_type.contract(), object_type.table(), &mut object.fields);
        self.state.user.objects.put(object_type.table(), object);
        Ok(())
    }

    fn effective(&self, key: &str) -> Result<Effective<usize>, Error> {
        Ok(self.host.effective(&self.state, key)?.0)
    }

    /// The user's values of a plugin's settings, or else of the app's.
    fn values(&mut self, plugin: Option<DataOwner>) -> &mut UserSettings {
        match plugin {
            Some(owner) => &mut self.state.user.plugin_choices.of_mut(owner).settings,
            None => &mut self.state.user.settings,
        }
    }

    fn own_object(&self, object_type: &ObjectType, id: Id) -> Result<&Stored, Error> {
        self.state.objects(None).own(object_type, id).map_err(|refusal| match refusal {
            moonkeep_objects::Refusal::Managed { name, plugin, .. } => {
                Error::Managed { name, origin: self.state.origin(Some(plugin)).into() }
            }
            _ => Error::unknown(ItemKind::Object, &id.to_string(), []),
        })
    }

    /// Lends `read` a reader for the user's input, and gives its result with the reader's findings.
    fn read<T>(&self, read: impl FnOnce(&mut Reader<'_>) -> T) -> (T, Vec<Finding>) {
        let files = |relative: &str| disk::look_up(self.host.home().root(), relative);
        let mut reader = Reader::new(Mode::UserInput).with_files(&files);
        (read(&mut reader), reader.into_findings())
    }

    /// Warns of the dangling references in a valid `value`, and gives its paths their stored form.
    fn accept_input(&mut self, contract: &Contract, name: &str, value: &mut Json) {
        let (registry, objects) = (self.host.catalog().objects(), self.state.objects(None));
        let exists = |table: &str, id| objects.contains(table, id);
        self.warnings.extend(registry.dangling_references(contract, value, &name.into(), exists));
        self.host.layout.make_relative(contract, value);
    }

    fn refusal(
        &self,
        setting: &Effective<usize>,
        refusal: Refusal<usize>,
        findings: &[Finding],
    ) -> Error {
        let key = setting.key().to_owned();
        match refusal {
            Refusal::Locked(plugin) => {
                Error::Locked { key, origin: self.state.origin(Some(plugin)).into() }
            }
            Refusal::OrganizationOnly => Error::OrganizationOnly { key },
            _ => Error::Invalid(findings.to_vec()),
        }
    }
}

fn to_json(value: impl Serialize) -> Result<Json, Error> {
    serde_json::to_value(value).map_err(|error| {
        invalid(Finding::error(WRONG_TYPE, format!("the value is not data: {error}")))
    })
}

impl std::fmt::Debug for Edit<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Edit").field("host", &self.host).finish_non_exhaustive()
    }
}
