//! Keeping the secret store in step with an edit.

use moonkeep_contract::Id;
use moonkeep_objects::ObjectType;
use moonkeep_store::{Plaintext, SecretName};

use super::Host;
use crate::error::Error;

/// The secrets of the objects that an edit adds and deletes.
#[derive(Default)]
pub(crate) struct PendingSecrets {
    /// Of new objects, so none replaces another.
    pub(crate) added: Vec<(SecretName, Plaintext)>,
    removed: Vec<SecretName>,
}

impl PendingSecrets {
    pub(super) fn remove_those_of(&mut self, object_type: &ObjectType, id: Id) {
        let names = object_type.secret_fields().map(|it| own_name(object_type.table(), id, it));
        self.removed.extend(names);
    }

    /// Runs `save` in such an order that no failure leaves an object without its secret.
    pub(super) fn around(
        &self,
        host: &Host,
        save: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        let store = match host.secret_store() {
            Ok(store) => store,
            Err(_) if self.added.is_empty() => return save(),
            Err(error) => return Err(error),
        };
        // A store that is locked or away refuses the edit here, while nothing has changed yet.
        self.removed.iter().try_for_each(|name| store.get(name).map(drop))?;
        let stored = self.added.iter().try_for_each(|(name, it)| store.set(name, it.expose()));
        let result = stored.map_err(Error::from).and_then(|()| save());
        let obsolete = match result {
            Ok(()) => self.removed.iter().collect::<Vec<_>>(),
            Err(_) => self.added.iter().map(|(name, _)| name).collect(),
        };
        for error in obsolete.into_iter().filter_map(|name| store.remove(name).err()) {
            log::warn!("an unused secret stays in the store: {error}");
        }
        result
    }
}

/// The name of a secret of the user's own object.
pub(crate) fn own_name(table: &str, id: Id, field: &str) -> SecretName {
    SecretName::new(table, id.to_string(), field)
}
