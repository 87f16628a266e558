//! The documents that this crate keeps for itself.

use moonkeep_contract::Root;

moonkeep_contract::roots! {
    pub(crate) enum Files {
        /// `manifest.json` in a backup.
        stored "file/backup-manifest" => crate::backup::Manifest,
        /// `.staging/journal.json`, which exists while folders are being swapped.
        stored "file/journal" => crate::journal::Journal,
        /// `keyring.json`, which names the home's entries in the system's keyring.
        stored "file/keyring" => crate::secret::KeyringIndex,
        /// `secrets.json`, where the file store keeps the user's secrets.
        stored "file/secrets" => crate::secret::SecretsFile,
    }
}

/// The roots of the JSON files that the store itself writes.
pub fn roots() -> Vec<Root> {
    Files::roots()
}
