//! The secrets of objects: the organization's, which stay encrypted, and the user's.

use moonkeep_contract::{Id, Secret, Target};
use moonkeep_store::{EncryptionFormat, Plaintext, SecretName};
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::Serialize;

use super::secret_slot::{Slot, secret_field};
use crate::codes;
use crate::error::{Error, Origin, invalid};
use crate::host::Host;
use crate::host::pending_secrets::own_name;
use crate::pass::Object;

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

/// The role that chooses the format in which an app encrypts. Without it, that is the newest.
#[derive(Debug, Clone, Copy)]
pub struct EncryptionChoice(fn(&Host, Target) -> EncryptionFormat);

impl EncryptionChoice {
    /// `choose` gives the format of a value that the targeted release has to read.
    pub fn new(choose: fn(&Host, Target) -> EncryptionFormat) -> Self {
        Self(choose)
    }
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
            return Err(invalid(finding.with_help("give one, or remove the secret")));
        }
        let store = self.secret_store()?;
        Ok(names.iter().try_for_each(|name| store.set(name, secret))?)
    }

    /// Says whether [`set_secret`](Self::set_secret) is allowed, before the user is asked for one.
    ///
    /// # Errors
    /// There is no such object or secret field, or the plugin does not allow it.
    #[doc(hidden)]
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

    /// Opens an encrypted value, such as a setting's, with the organization's secret or its previous one.
    ///
    /// # Errors
    /// This machine lacks that secret, or has another one.
    pub fn decrypt(&self, secret: &Secret) -> Result<Plaintext, Error> {
        self.loader.decrypt(secret)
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
