//! The organization's encrypted values, and the places where a user's secrets are kept.

mod file;
mod key;
#[cfg(feature = "keyring")]
mod keyring;

use std::collections::BTreeSet;
use std::fmt;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

pub use self::file::FileSecrets;
pub(crate) use self::file::SecretsFile;
pub use self::key::{EncryptionFormat, OrganizationKey};
#[cfg(feature = "keyring")]
pub use self::keyring::KeyringSecrets;
use crate::disk::{self, Readers};
use crate::file_lock::FileLock;
use crate::{Document, Error, ErrorKind, Home, entry};

/// Not every keyring can list its entries, so the home does.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct KeyringIndex {
    /// Sets this home's entries apart from every other home's.
    id: String,
    names: BTreeSet<SecretName>,
}

/// A secret in the clear. It cannot be printed or serialized, and is wiped when dropped.
#[derive(Clone)]
pub struct Plaintext(Zeroizing<String>);

impl Plaintext {
    /// The secret itself.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl From<String> for Plaintext {
    fn from(secret: String) -> Self {
        Self(Zeroizing::new(secret))
    }
}

impl fmt::Debug for Plaintext {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Plaintext(..)")
    }
}

/// Which secret is meant. Objects that share an `Id` but not an owner never share a secret.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct SecretName {
    /// The plugin that owns the object. Null for the user's own.
    owner: Option<String>,
    /// Where that plugin is installed.
    location: Option<String>,
    /// The object's type.
    #[serde(rename = "type")]
    object_type: String,
    /// The object's `Id`.
    id: String,
    /// The object's field.
    field: String,
}

impl SecretName {
    /// The secret in `field` of one of the user's own objects. All parts are compared exactly.
    pub fn new(
        object_type: impl Into<String>,
        id: impl Into<String>,
        field: impl Into<String>,
    ) -> Self {
        let (object_type, id, field) = (object_type.into(), id.into(), field.into());
        Self { owner: None, location: None, object_type, id, field }
    }

    /// The same for an object of the plugin `owner`, which is installed in `location`.
    #[must_use]
    pub fn owned_by(self, owner: impl Into<String>, location: impl Into<String>) -> Self {
        Self { owner: Some(owner.into()), location: Some(location.into()), ..self }
    }

    /// The plugin that owns the object, unless the user does.
    pub fn owner(&self) -> Option<&str> {
        self.owner.as_deref()
    }

    /// Where the owning plugin is installed.
    pub fn location(&self) -> Option<&str> {
        self.location.as_deref()
    }

    /// The object's type.
    pub fn object_type(&self) -> &str {
        &self.object_type
    }

    /// The object's `Id`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The object's field.
    pub fn field(&self) -> &str {
        &self.field
    }
}

/// A place for the user's secrets. Calls work with or without the home's [`Lock`](crate::Lock).
///
/// # Errors
/// Every method fails if the place cannot be reached. A secret that is not there is no error.
pub trait SecretStore: fmt::Debug + Send + Sync {
    /// The secret, if there is one.
    fn get(&self, name: &SecretName) -> Result<Option<Plaintext>, Error>;

    /// Stores a secret, in place of any earlier one.
    fn set(&self, name: &SecretName, secret: &str) -> Result<(), Error>;

    /// Deletes a secret. Returns whether there was one.
    fn remove(&self, name: &SecretName) -> Result<bool, Error>;

    /// The names of all secrets, in order.
    fn list(&self) -> Result<Vec<SecretName>, Error>;
}

/// Not the home's lock: its holder may delete a secret, and a keyring may wait for a password.
fn lock(home: &Home) -> Result<FileLock, Error> {
    FileLock::exclusive(&home.path(&entry::SECRETS_LOCK))
}

/// A document that only its owner may read, and of which no copy is ever made.
struct PrivateFile<T>(Document<T>);

impl<T: Serialize + DeserializeOwned + Default> PrivateFile<T> {
    fn read(&self, home: &Home) -> Result<T, Error> {
        let Some(bytes) = disk::read(&home.path(self.0.entry()))? else { return Ok(T::default()) };
        self.0.decode(&Zeroizing::new(bytes)).map_err(|error| match error.kind() {
            ErrorKind::Malformed => error
                .with_hint("correct that file of the home, or delete it and set its secrets again"),
            _ => error,
        })
    }

    fn write(&self, home: &Home, _: &FileLock, value: &T) -> Result<(), Error> {
        let path = home.path(self.0.entry());
        let old = Zeroizing::new(disk::read(&path)?);
        let new = Zeroizing::new(self.0.encode(value)?);
        if old.as_ref() == Some(&new) {
            return Ok(());
        }
        disk::rewrite(&path, old.as_deref(), &new, Readers::Owner)
    }
}
