//! Secrets in a file, for machines without a keyring.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::{Plaintext, PrivateFile, SecretName, SecretStore, lock};
use crate::{Document, Error, Home, entry};

const FILE: PrivateFile<SecretsFile> = PrivateFile(Document::new(entry::SECRETS, 1));

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct SecretsFile {
    secrets: Vec<Item>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Item {
    name: SecretName,
    #[schemars(with = "String")]
    secret: Zeroizing<String>,
}

/// Secrets in the home's `secrets.json`: unencrypted, with mode 0600, and never in a backup.
///
/// ```
/// use moonkeep_store::{FileSecrets, Home, SecretName, SecretStore};
///
/// # let folder = tempfile::tempdir()?;
/// let secrets = FileSecrets::new(&Home::new(folder.path(), []));
/// let name = SecretName::new("PROVIDERS", "7d1c0b52", "APIKey");
/// secrets.set(&name, "sk-test")?;
/// assert_eq!(secrets.get(&name)?.unwrap().expose(), "sk-test");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct FileSecrets {
    home: Home,
}

impl FileSecrets {
    /// The store in `home`. Touches no disk.
    pub fn new(home: &Home) -> Self {
        Self { home: home.clone() }
    }
}

impl SecretStore for FileSecrets {
    fn get(&self, name: &SecretName) -> Result<Option<Plaintext>, Error> {
        let item = FILE.read(&self.home)?.secrets.into_iter().find(|item| item.name == *name);
        Ok(item.map(|item| Plaintext(item.secret)))
    }

    fn set(&self, name: &SecretName, secret: &str) -> Result<(), Error> {
        let lock = lock(&self.home)?;
        let mut stored = FILE.read(&self.home)?;
        stored.secrets.retain(|item| item.name != *name);
        stored.secrets.push(Item { name: name.clone(), secret: secret.to_owned().into() });
        stored.secrets.sort_by(|one, other| one.name.cmp(&other.name));
        FILE.write(&self.home, &lock, &stored)
    }

    fn remove(&self, name: &SecretName) -> Result<bool, Error> {
        if self.get(name)?.is_none() {
            return Ok(false);
        }
        let lock = lock(&self.home)?;
        let mut stored = FILE.read(&self.home)?;
        stored.secrets.retain(|item| item.name != *name);
        FILE.write(&self.home, &lock, &stored).map(|()| true)
    }

    fn list(&self) -> Result<Vec<SecretName>, Error> {
        Ok(FILE.read(&self.home)?.secrets.into_iter().map(|item| item.name).collect())
    }
}
