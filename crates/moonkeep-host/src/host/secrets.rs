//! The secrets of objects: the organization's, which stay encrypted, and the user's.

use moonkeep_contract::{Field, Id, Secret, Target};
use moonkeep_objects::{ObjectType, UserSecret};
use moonkeep_store::{EncryptionFormat, Plaintext, SecretName, SecretStore};
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::Serialize;

use super::Host;
use crate::view::View;
use crate::{Catalog, EncryptionChoice, Error, Object, Origin, codes};

/// A secret that exists or that a plugin asks for, without its value.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SecretEntry {
    /// The object's table.
    pub table: String,
    /// The object's `Id`.
    pub id: Id,
    /// The object's name, while it is in force.
    pub name: Option<String>,
    /// The field.
    pub field: String,
    /// Whose secret it is, and whether it is used.
    pub state: SecretState,
    /// The plugin that manages the object, or did.
    #[serde(flatten)]
    pub origin: Origin,
}

/// Whose a secret is, and whether it is used.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SecretState {
    /// A plugin carries it, encrypted.
    Managed,
    /// It is the user's, in the secret store.
    Stored,
    /// A plugin leaves it to the user, who has not set it.
    Wanted,
    /// It is the user's, and waits for an object that is withdrawn or shadowed, or takes none now.
    Unused,
}

/// One secret field of one object that is in force.
struct Slot<'a> {
    catalog: &'a Catalog,
    view: &'a View,
    object_type: &'a ObjectType,
    object: &'a Object,
    field: &'a str,
}

impl Host {
    /// The secret in a field of the object that is in force: the plugin's, decrypted, or the user's.
    ///
    /// # Errors
    /// There is no such object or secret field, the value does not decrypt, or the store fails.
    pub fn reveal_secret(
        &self,
        table: &str,
        id: Id,
        field: &str,
    ) -> Result<Option<Plaintext>, Error> {
        let snapshot = self.snapshot();
        let slot = Slot::find(self.catalog(), &snapshot.view, table, id, field)?;
        if let Some(secret) = slot.managed() {
            return self.decrypt(&secret).map(Some);
        }
        let Some(store) = &self.secret_store else { return Ok(None) };
        Ok(slot.names().iter().find_map(|name| store.get(name).transpose()).transpose()?)
    }

    /// Stores the user's secret for a field of their own object, or of a plugin's that allows it.
    ///
    /// # Errors
    /// There is no such object or secret field, the plugin does not allow it, the secret is blank,
    /// or the store fails.
    pub fn set_secret(&self, table: &str, id: Id, field: &str, secret: &str) -> Result<(), Error> {
        let names = self.settable_names(table, id, field)?;
        if secret.trim().is_empty() {
            let finding = Finding::error(codes::BLANK_SECRET, "the secret is blank");
            return Err(Error::Invalid(vec![finding.with_help("give one, or remove the secret")]));
        }
        let store = self.secret_store()?;
        Ok(names.iter().try_for_each(|name| store.set(name, secret))?)
    }

    /// Says whether [`set_secret`](Self::set_secret) is allowed, before the user is asked for one.
    ///
    /// # Errors
    /// There is no such object or secret field, or the plugin does not allow it.
    pub fn require_own_secret(&self, table: &str, id: Id, field: &str) -> Result<(), Error> {
        self.settable_names(table, id, field).map(drop)
    }

    /// Deletes the user's secret for a field, and says whether there was one. If the object in
    /// force uses none, this deletes those that are [unused](SecretState::Unused).
    ///
    /// # Errors
    /// There is no such table or secret field, or the store fails.
    pub fn remove_secret(&self, table: &str, id: Id, field: &str) -> Result<bool, Error> {
        let (object_type, store) = (self.catalog().object_type(table)?, self.secret_store()?);
        let field = secret_field(object_type, field)?;
        let in_use = self.settable_names(table, id, field).unwrap_or_default();
        let mut names = store.list()?;
        if names.iter().any(|name| in_use.contains(name)) {
            names = in_use;
        } else {
            let own = own_name(object_type.table(), id, field);
            names.retain(|it| SecretName::new(it.object_type(), it.id(), it.field()) == own);
        }
        names.iter().try_fold(false, |was_there, name| Ok(store.remove(name)? || was_there))
    }

    /// The secrets of all objects, by table and number, and then the unused ones.
    ///
    /// # Errors
    /// The store cannot list its secrets.
    pub fn secrets(&self) -> Result<Vec<SecretEntry>, Error> {
        let stored = self.secret_store.as_ref().map_or(Ok(Vec::new()), |store| store.list())?;
        let (snapshot, mut unused, mut entries) = (self.snapshot(), stored.clone(), Vec::new());
        for slot in Slot::all(self.catalog(), &snapshot.view) {
            let names = slot.names();
            unused.retain(|name| !names.contains(name));
            entries.extend(slot.entry(names.iter().any(|name| stored.contains(name))));
        }
        // The rest of the store belongs to the app's other features.
        let is_of_object = |name: &&SecretName| {
            self.catalog().object_types().iter().any(|it| it.table() == name.object_type())
        };
        entries.extend(unused.iter().filter(is_of_object).filter_map(unused_entry));
        Ok(entries)
    }

    /// The store of the user's secrets, for those that belong to no object.
    ///
    /// # Errors
    /// The host was given none. See [`HostBuilder::secret_store`](crate::HostBuilder::secret_store).
    pub fn secret_store(&self) -> Result<&dyn SecretStore, Error> {
        self.secret_store.as_deref().ok_or(Error::NoSecretStore)
    }

    /// Opens an encrypted value, such as a setting's, with the organization's secret.
    ///
    /// # Errors
    /// This machine lacks that secret, or has another one.
    pub fn decrypt(&self, secret: &Secret) -> Result<Plaintext, Error> {
        Ok(self.loader.organization_key()?.decrypt(secret.sealed())?)
    }

    /// Encrypts text with the organization's secret, for a plugin that `target` has to read.
    ///
    /// # Errors
    /// This machine lacks that secret.
    pub fn encrypt(&self, plaintext: &str, target: Target) -> Result<String, Error> {
        let choice = self.catalog().role::<EncryptionChoice>();
        let format = choice.map_or(EncryptionFormat::V2, |choice| choice.0(self, target));
        Ok(self.loader.organization_key()?.encrypt(plaintext, format)?)
    }

    fn settable_names(&self, table: &str, id: Id, field: &str) -> Result<Vec<SecretName>, Error> {
        let snapshot = self.snapshot();
        let slot = Slot::find(self.catalog(), &snapshot.view, table, id, field)?;
        let (names, Object { name, origin, .. }) = (slot.names(), slot.object);
        if names.is_empty() {
            let name = format!("{name}.{}", slot.field);
            return Err(Error::Managed { name, origin: origin.clone().into() });
        }
        Ok(names)
    }
}

impl<'a> Slot<'a> {
    fn find(
        catalog: &'a Catalog,
        view: &'a View,
        table: &str,
        id: Id,
        field: &str,
    ) -> Result<Self, Error> {
        let object_type = catalog.object_type(table)?;
        let object = view.object(object_type, id);
        let object = object.ok_or_else(|| Error::unknown("object", &id.to_string(), []))?;
        Ok(Self { catalog, view, object_type, object, field: secret_field(object_type, field)? })
    }

    fn all(catalog: &'a Catalog, view: &'a View) -> impl Iterator<Item = Self> {
        catalog.object_types().iter().flat_map(move |object_type| {
            view.objects(object_type).iter().flat_map(move |object| {
                let slot = move |field| Self { catalog, view, object_type, object, field };
                secret_fields(object_type).map(slot)
            })
        })
    }

    fn managed(&self) -> Option<Secret> {
        self.object.origin.plugin.and(self.object.fields[self.field].as_str()?.parse().ok())
    }

    /// Where the user's secret is stored: under this object, and then under those that share it.
    /// There is no such place if the user may not have one.
    fn names(&self) -> Vec<SecretName> {
        let name = |it: &Self| own_name(it.object_type.table(), it.object.id, it.field);
        let Some(plugin) = self.object.origin.plugin else { return vec![name(self)] };
        let names: Vec<SecretName> = match self.user_secret() {
            UserSecret::Allowed => vec![name(self)],
            UserSecret::Shared => {
                let shares = |it: &Self| {
                    it.object.origin.plugin == Some(plugin)
                        && it.field == self.field
                        && !std::ptr::eq(it.object, self.object)
                        && it.user_secret() == UserSecret::Shared
                };
                let others = Self::all(self.catalog, self.view).filter(shares);
                std::iter::once(name(self)).chain(others.map(|it| name(&it))).collect()
            }
            _ => Vec::new(),
        };
        let record = self.view.state.plugins.iter().find(|it| it.id == plugin && !it.dormant);
        let owned = |name: SecretName| {
            Some(name.owned_by(plugin.to_string(), record?.place.authority.to_string()))
        };
        names.into_iter().filter_map(owned).collect()
    }

    fn user_secret(&self) -> UserSecret {
        match self.managed() {
            Some(_) => UserSecret::Forbidden,
            None => self.object_type.user_secret(&self.object.fields, self.field),
        }
    }

    fn entry(&self, is_stored: bool) -> Option<SecretEntry> {
        let state = match (self.managed(), is_stored, self.object.origin.plugin) {
            (Some(_), ..) => SecretState::Managed,
            (_, true, _) => SecretState::Stored,
            (.., Some(_)) if !self.names().is_empty() => SecretState::Wanted,
            _ => return None,
        };
        Some(SecretEntry {
            table: self.object_type.table().to_owned(),
            id: self.object.id,
            name: Some(self.object.name.clone()),
            field: self.field.to_owned(),
            state,
            origin: self.object.origin.clone(),
        })
    }
}

fn unused_entry(name: &SecretName) -> Option<SecretEntry> {
    Some(SecretEntry {
        table: name.object_type().to_owned(),
        id: name.id().parse().ok()?,
        name: None,
        field: name.field().to_owned(),
        state: SecretState::Unused,
        origin: Origin { plugin: name.owner().and_then(|it| it.parse().ok()), ..Origin::default() },
    })
}

/// The name of a secret of the user's own object.
pub(super) fn own_name(table: &str, id: Id, field: &str) -> SecretName {
    SecretName::new(table, id.to_string(), field)
}

pub(super) fn secret_fields(object_type: &ObjectType) -> impl Iterator<Item = &str> + Clone {
    object_type.contract().fields().iter().filter(|it| it.contract().is_secret()).map(Field::name)
}

fn secret_field<'a>(object_type: &'a ObjectType, wanted: &str) -> Result<&'a str, Error> {
    let mut fields = secret_fields(object_type);
    fields.clone().find(|field| field.eq_ignore_ascii_case(wanted)).ok_or_else(|| {
        let nearest = moonkeep_value::nearest(wanted, fields.clone()).or_else(|| fields.next());
        let (name, nearest) = (wanted.to_owned(), nearest.map(str::to_owned));
        Error::Unknown { kind: "secret field", name, nearest }
    })
}
