//! Getting the user's data out of a home and into it: snippets, secrets and backups.

mod backup;
mod export;
mod import;
mod rotation;
mod secret_slot;
mod secrets;
mod undecryptable;

pub use self::backup::Restoration;
pub use self::export::{Export, ExportOptions};
pub use self::import::{ImportOptions, ImportReport, PendingImport};
pub use self::rotation::{RotatedFile, Rotation, rotate_secret};
pub use self::secrets::{EncryptionChoice, SecretEntry, SecretState};
