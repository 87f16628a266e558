//! Secrets in the system's keyring.

use keyring::credential::{Credential, CredentialPersistence};

use super::{KeyringIndex, Plaintext, PrivateFile, SecretName, SecretStore, lock};
use crate::error::Context;
use crate::file_lock::FileLock;
use crate::{Document, Error, ErrorKind, Home, entry, random};

/// The keyring's entry that says where the home with some id was last seen.
const WHEREABOUTS: &str = "home";

const INDEX: PrivateFile<KeyringIndex> = PrivateFile(Document::new(entry::KEYRING, 1));

/// Secrets in the Secret Service, the macOS Keychain or the Windows Credential Manager.
///
/// The entries carry a random id that the home keeps in `keyring.json`, so a moved home finds
/// them again. A copied home takes copies under a new id when it first uses the keyring.
///
/// A home that has no secret by some name answers for it without asking the keyring.
#[derive(Debug, Clone)]
pub struct KeyringSecrets {
    home: Home,
    app: String,
    other_choice: String,
}

impl KeyringSecrets {
    /// The store for `home`, whose entries show `app` as their service. Contacts nothing.
    pub fn new(home: &Home, app: impl Into<String>) -> Self {
        let other_choice = "choose the file store".to_owned();
        Self { home: home.clone(), app: app.into(), other_choice }
    }

    /// How errors tell the user to do without a keyring, such as "set NOTES_SECRETS=file".
    #[must_use]
    pub fn with_other_choice(self, instruction: impl Into<String>) -> Self {
        Self { other_choice: instruction.into(), ..self }
    }

    /// The index, once it is certain that no other home uses its id.
    fn claim(&self) -> Result<(FileLock, KeyringIndex), Error> {
        let lock = lock(&self.home)?;
        let mut index = INDEX.read(&self.home)?;
        let root = self.home.root().canonicalize().cannot("resolve", self.home.root())?;
        let here = root.to_string_lossy();
        let is_new = index.id.is_empty();
        let last_seen = if is_new { None } else { self.read(&index.id, WHEREABOUTS)? };
        if last_seen.as_ref().is_some_and(|there| there.expose() == here) {
            return Ok((lock, index));
        }
        // Where the other home cannot be read, assuming a copy is the side that loses nothing.
        let is_copy = last_seen.is_some_and(|there| {
            let other = Home::new(there.expose(), []);
            other.root().canonicalize().is_ok_and(|other| other != root)
                && INDEX.read(&other).map_or(true, |other| other.id == index.id)
        });
        if is_new || is_copy {
            let id = random::id()?;
            for account in index.names.iter().map(account) {
                if let Some(secret) = self.read(&index.id, &account)? {
                    self.write(&id, &account, secret.expose())?;
                }
            }
            index.id = id;
        }
        self.write(&index.id, WHEREABOUTS, &here)?;
        INDEX.write(&self.home, &lock, &index)?;
        Ok((lock, index))
    }

    fn read(&self, id: &str, account: &str) -> Result<Option<Plaintext>, Error> {
        Ok(self.call(id, account, |entry| entry.get_password())?.map(Plaintext::from))
    }

    fn write(&self, id: &str, account: &str, secret: &str) -> Result<(), Error> {
        let written = self.call(id, account, |entry| entry.set_password(secret))?;
        written.ok_or_else(|| self.unusable("it has no default collection"))
    }

    /// `None` if the keyring has no such entry.
    fn call<T>(
        &self,
        id: &str,
        account: &str,
        action: impl FnOnce(&Credential) -> keyring::Result<T>,
    ) -> Result<Option<T>, Error> {
        let keyring = keyring::default::default_credential_builder();
        // On a system that it does not know, the library would pretend with a map in memory.
        if !matches!(keyring.persistence(), CredentialPersistence::UntilDelete) {
            return Err(self.unusable("this system has none"));
        }
        let entry = keyring.build(None, &self.app, &format!("{id}/{account}"));
        match entry.and_then(|entry| action(entry.as_ref())) {
            Ok(outcome) => Ok(Some(outcome)),
            Err(keyring::Error::NoEntry) => Ok(None),
            Err(cause) => Err(self.unusable(&cause.to_string())),
        }
    }

    fn unusable(&self, cause: &str) -> Error {
        let hint = format!("start and unlock a keyring, or {}", self.other_choice);
        Error::new(ErrorKind::Keyring, format!("cannot use the system's keyring: {cause}"), hint)
    }

    fn is_listed(&self, name: &SecretName) -> Result<bool, Error> {
        Ok(INDEX.read(&self.home)?.names.contains(name))
    }
}

/// As a JSON list, so that no part can run into the next.
fn account(name: &SecretName) -> String {
    let SecretName { owner, location, object_type, id, field } = name;
    serde_json::json!([owner, location, object_type, id, field]).to_string()
}

impl SecretStore for KeyringSecrets {
    fn get(&self, name: &SecretName) -> Result<Option<Plaintext>, Error> {
        if !self.is_listed(name)? {
            return Ok(None);
        }
        let (_lock, index) = self.claim()?;
        self.read(&index.id, &account(name))
    }

    fn set(&self, name: &SecretName, secret: &str) -> Result<(), Error> {
        let (lock, mut index) = self.claim()?;
        // Listed first: a crash may leave a name without a secret, but no secret without a name.
        let is_new = index.names.insert(name.clone());
        INDEX.write(&self.home, &lock, &index)?;
        self.write(&index.id, &account(name), secret).inspect_err(|_| {
            if is_new {
                index.names.remove(name);
                let _ = INDEX.write(&self.home, &lock, &index);
            }
        })
    }

    fn remove(&self, name: &SecretName) -> Result<bool, Error> {
        if !self.is_listed(name)? {
            return Ok(false);
        }
        let (lock, mut index) = self.claim()?;
        self.call(&index.id, &account(name), |entry| entry.delete_credential())?;
        index.names.remove(name);
        INDEX.write(&self.home, &lock, &index).map(|()| true)
    }

    fn list(&self) -> Result<Vec<SecretName>, Error> {
        Ok(INDEX.read(&self.home)?.names.into_iter().collect())
    }
}
