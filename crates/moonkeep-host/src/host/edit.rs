//! Changing the user's own data.

use std::sync::Arc;

use moonkeep_contract::codes::{INVALID_VALUE, WRONG_TYPE};
use moonkeep_contract::{Contract, Id, Marker, Mode, Reader};
use moonkeep_objects::{ObjectType, Owner, Stored};
use moonkeep_settings::{Refusal, Setting, UserSettings};
use moonkeep_value::{Finding, KeyPath, Value};
use serde::Serialize;
use serde_json::{Map, Value as Json};

use super::Host;
use super::pending_secrets::PendingSecrets;
use super::read::require_true;
use crate::layout::STATE;
use crate::load::look_up;
use crate::review::dangling_references;
use crate::state::{Record, State};
use crate::view::{Origin, Resolver, View};
use crate::{Error, Info, ItemKind, codes};

/// Changes to the user's data that are saved together or not at all. See [`Host::edit`].
pub struct Edit<'a> {
    host: &'a Host,
    state: State,
    warnings: Vec<Finding>,
    /// The user's values before the first `set`, if there was one.
    earlier_settings: Option<UserSettings>,
    pub(super) secrets: PendingSecrets,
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

    /// Refuses a view that sets more aside than it would with the user's `earlier` values. What a
    /// plugin has broken must not keep the user from changing anything else.
    fn require_compatible(&self, view: &View, earlier: UserSettings) -> Result<(), Error> {
        if view.set_aside.is_empty() {
            return Ok(());
        }
        let mut state = view.state.clone();
        state.user.settings = earlier;
        let known = View::new(self.catalog(), state, Some(&self.layout)).set_aside;
        match view.set_aside.iter().find(|new| known.iter().all(|old| old.state != new.state)) {
            None => Ok(()),
            Some(new) => Err(Error::Invalid(vec![
                Finding::error(codes::INCOMPATIBLE_SETTINGS, new.objection.clone())
                    .with_help("choose another value, or change the other setting first"),
            ])),
        }
    }
}

impl Edit<'_> {
    /// One setting as this edit has it so far, for a change that builds on the old value.
    ///
    /// # Errors
    /// There is no such setting.
    pub fn get(&self, key: &str) -> Result<crate::SettingState, Error> {
        Ok(self.resolver().setting(self.host.catalog().setting(key)?, &mut Vec::new()).redacted())
    }

    /// Gives a setting the user's value, which is validated like a plugin's. Of an additive
    /// setting, the entries that plugins contribute stay theirs.
    ///
    /// # Errors
    /// There is no such setting, it is locked, or the value is not valid.
    pub fn set(&mut self, key: &str, value: impl Serialize) -> Result<(), Error> {
        let setting = self.host.catalog().setting(key)?;
        self.require_unlocked(setting)?;
        let (contract, path) = (setting.field().contract(), KeyPath::from(setting.key()));
        let mut own = self.state.user.settings.clone();
        let layers = self.resolver().layers(setting);

        let written = Value::from(&to_json(value)?);
        let (value, warnings) =
            self.read(contract, &path, |it| setting.read(&written, &path, it))?;
        let stored = own.set(setting, value, &layers).map_err(|it| refusal(setting, it))?;
        self.host.layout.make_relative(contract, stored);
        let earlier = std::mem::replace(&mut self.state.user.settings, own);
        self.earlier_settings.get_or_insert(earlier);
        self.warnings.extend(warnings);
        Ok(())
    }

    /// Like [`set`](Self::set), for what a person typed: bare text for a single value, and JSON for
    /// a list or a table.
    ///
    /// # Errors
    /// As for `set`.
    pub fn set_text(&mut self, key: &str, text: &str) -> Result<(), Error> {
        let setting = self.host.catalog().setting(key)?;
        self.require_unlocked(setting)?;
        let value = setting.field().contract().parse_text(setting.key(), text);
        self.set(key, value.map_err(|finding| Error::Invalid(vec![*finding]))?)
    }

    /// Deletes the user's value, so that an editable default or the app's default applies again.
    ///
    /// # Errors
    /// There is no such setting, or it is locked.
    pub fn reset(&mut self, key: &str) -> Result<(), Error> {
        let setting = self.host.catalog().setting(key)?;
        let mut own = self.state.user.settings.clone();
        own.reset(setting, &self.resolver().layers(setting)).map_err(|it| refusal(setting, it))?;
        self.state.user.settings = own;
        Ok(())
    }

    /// Adds an object of the user's own, and returns its fresh `Id`. `fields` is the table's
    /// descriptor, or JSON with its Lua names.
    ///
    /// # Errors
    /// There is no such table, adding is not permitted, or the fields are not valid.
    pub fn add_object(&mut self, table: &str, fields: impl Serialize) -> Result<Id, Error> {
        let object_type = self.host.catalog().object_type(table)?;
        self.require(object_type.add_permissions().iter().copied())?;
        let id = Id::random();
        self.insert_object(object_type, id, &to_json(fields)?).map(|()| id)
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
        let mut stored =
            self.own_object(object_type, id)?.fields.as_object().cloned().unwrap_or_default();
        for field in object_type.contract().fields() {
            for former in field.history().former_names() {
                if let Some(value) = stored.shift_remove(former) {
                    stored.entry(field.name()).or_insert(value);
                }
            }
        }
        // The object's type may read a field under an alias.
        if let Ok((_, Json::Object(current))) = object_type.revive(&stored.clone().into()) {
            stored.extend(current);
        }
        let is_known =
            |name: &str| object_type.contract().fields().iter().any(|it| it.name() == name);
        let (mut known, unknown): (Map<_, _>, Map<_, _>) =
            stored.into_iter().partition(|(name, _)| is_known(name));
        let Json::Object(patch) = to_json(fields)? else {
            let finding = Finding::error(WRONG_TYPE, "the fields to change must have names");
            return Err(Error::Invalid(vec![finding.with_help("give them as a JSON object")]));
        };
        known.extend(patch);

        let mut fields = self.read_object(object_type, &known.into())?;
        // They belong to another build.
        fields.as_object_mut().into_iter().for_each(|fields| fields.extend(unknown.clone()));
        self.state.user.objects.put(object_type.table(), Stored::new(id, fields));
        Ok(())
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

    fn resolver(&self) -> Resolver<'_> {
        Resolver::new(&self.state, Some(&self.host.layout))
    }

    /// A lock is the answer even to an invalid value, since mending that would not help.
    fn require_unlocked(&self, setting: &Setting) -> Result<(), Error> {
        let layers = self.resolver().layers(setting);
        UserSettings::default().reset(setting, &layers).map_err(|it| refusal(setting, it))
    }

    /// Demands that these boolean settings are true in the state being edited.
    pub(super) fn require<'k>(&self, keys: impl IntoIterator<Item = &'k str>) -> Result<(), Error> {
        keys.into_iter().try_for_each(|key| {
            require_true(
                self.resolver().setting(self.host.catalog().setting(key)?, &mut Vec::new()),
            )
        })
    }

    pub(super) fn insert_object(
        &mut self,
        object_type: &ObjectType,
        id: Id,
        fields: &Json,
    ) -> Result<(), Error> {
        let fields = self.read_object(object_type, fields)?;
        self.state.user.objects.put(object_type.table(), Stored::new(id, fields));
        Ok(())
    }

    fn own_object(&self, object_type: &ObjectType, id: Id) -> Result<&Stored, Error> {
        let table = object_type.table();
        for record in self.state.in_force() {
            if let Some(managed) = record.objects.get(table).iter().find(|it| it.id == id)
                && let Ok((name, _)) = object_type.revive(&managed.fields)
            {
                return Err(Error::Managed { name, origin: Origin::of(Some(record)).into() });
            }
        }
        let own = self.state.user.objects.get(table).iter().find(|object| object.id == id);
        own.ok_or_else(|| Error::unknown(ItemKind::Object, &id.to_string(), []))
    }

    fn read_object(&mut self, object_type: &ObjectType, fields: &Json) -> Result<Json, Error> {
        let (contract, path) = (object_type.contract(), KeyPath::from(object_type.table()));
        let secrets = contract.marked(fields).into_iter().filter(|it| it.marker == Marker::Secret);
        let refusals: Vec<Finding> = secrets
            .map(|secret| {
                Finding::error(
                    INVALID_VALUE,
                    format!("`{}` is a secret, and no field of the user's own object", secret.path),
                )
                .with_help("leave it out, and store it with `secret set` afterwards")
            })
            .collect();
        if !refusals.is_empty() {
            return Err(Error::Invalid(refusals));
        }
        let (mut fields, warnings) = self.read(contract, &path, |reader| {
            object_type.read_fields(&fields.into(), &path, Owner::User, reader)
        })?;
        self.host.layout.make_relative(contract, &mut fields);
        self.warnings.extend(warnings);
        Ok(fields)
    }

    /// Runs `read` on the user's input, and gives its result with the warnings about it.
    fn read(
        &self,
        contract: &Contract,
        path: &KeyPath,
        read: impl FnOnce(&mut Reader<'_>) -> Option<Json>,
    ) -> Result<(Json, Vec<Finding>), Error> {
        let files = |relative: &str| look_up(self.host.home().root(), relative);
        let mut reader = Reader::new(Mode::UserInput).with_files(&files);
        let value = read(&mut reader);
        let mut findings = reader.into_findings();
        let Some(value) = value else { return Err(Error::Invalid(findings)) };

        let exists = |table: &str, id| {
            let managed = self.state.plugins.iter().filter(|it| !it.dormant).map(|it| &it.objects);
            managed
                .chain([&self.state.user.objects])
                .flat_map(|it| it.get(table))
                .any(|it| it.id == id)
        };
        findings.extend(dangling_references(self.host.catalog(), contract, &value, path, exists));
        Ok((value, findings))
    }
}

fn to_json(value: impl Serialize) -> Result<Json, Error> {
    serde_json::to_value(value).map_err(|error| {
        Error::Invalid(vec![Finding::error(WRONG_TYPE, format!("the value is not data: {error}"))])
    })
}

fn refusal(setting: &Setting, refusal: Refusal<&Record>) -> Error {
    let key = setting.key().to_owned();
    match refusal {
        Refusal::Locked(record) => Error::Locked { key, origin: Origin::of(Some(record)).into() },
        _ => Error::OrganizationOnly { key },
    }
}

impl std::fmt::Debug for Edit<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Edit").field("host", &self.host).finish_non_exhaustive()
    }
}
