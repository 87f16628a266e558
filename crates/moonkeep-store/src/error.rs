//! What went wrong, and what to do about it.

use std::io;
use std::path::Path;

use moonkeep_value::Location;

/// The kinds of [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The disk or the user's quota is full.
    DiskFull,
    /// The disk is read-only, or a permission is missing.
    Denied,
    /// Any other failure of the file system.
    Io,
    /// A later release wrote this file or backup.
    NewerFormat,
    /// A stored file cannot be understood, and no earlier save can stand in for it.
    Malformed,
    /// The value to save would not load again.
    Unstorable,
    /// A path does not stay inside its folder.
    InvalidPath,
    /// The file is no backup, or is not as it was written.
    InvalidBackup,
    /// A backup is past one of its limits.
    TooLarge,
    /// The organization's secret is not 32 bytes in Base64.
    InvalidKey,
    /// The text is not an encrypted value.
    NotEncrypted,
    /// An encrypted value is malformed, or of an unknown version.
    InvalidEncryptedValue,
    /// An encrypted value does not open with this key.
    WrongKey,
    /// The system has no usable keyring, or the keyring refused.
    Keyring,
    /// Anything else, such as a failure of an app's own secret store.
    Other,
    /// A stored file belongs to another program.
    Foreign,
}

/// A cause and its remedy. Neither ever quotes a stored value or a secret.
#[derive(Debug, thiserror::Error)]
#[error("{}{message}", location.as_ref().map(|place| format!("{place}: ")).unwrap_or_default())]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: String,
    location: Option<Box<Location>>,
}

impl Error {
    /// An error such as an app's own [`SecretStore`](crate::SecretStore) returns.
    pub fn new(kind: ErrorKind, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: hint.into(), location: None }
    }

    /// A failure of the file system, as "cannot `verb` `path`".
    pub(crate) fn io(verb: &str, path: &Path, cause: &io::Error) -> Self {
        use io::ErrorKind as Io;
        let (kind, hint) = match cause.kind() {
            Io::StorageFull | Io::QuotaExceeded => {
                (ErrorKind::DiskFull, "free some space on that disk and try again")
            }
            Io::ReadOnlyFilesystem => {
                (ErrorKind::Denied, "make that disk writable, or use a folder on another")
            }
            Io::PermissionDenied => {
                (ErrorKind::Denied, "check its owner and permissions, and those of its folder")
            }
            Io::FileTooLarge => (ErrorKind::Io, "use a disk that takes larger files"),
            Io::AlreadyExists => (ErrorKind::Io, "move away what is at that path"),
            Io::CrossesDevices => {
                (ErrorKind::Io, "mount the whole home, or link this folder into it")
            }
            _ => (ErrorKind::Io, "check that path and its disk, then try again"),
        };
        Self::new(kind, format!("cannot {verb} {}: {cause}", path.display()), hint)
    }

    pub(crate) fn newer_format(file: &Path, found: u64, known: u32) -> Self {
        let file = file.display();
        Self::new(
            ErrorKind::NewerFormat,
            format!("{file} has format {found}, and this release reads formats up to {known}"),
            "use the newer release that wrote it; the file was not changed",
        )
    }

    pub(crate) fn with_hint(self, hint: &str) -> Self {
        Self { hint: hint.to_owned(), ..self }
    }

    pub(crate) fn located(self, location: Location) -> Self {
        Self { location: Some(Box::new(location)), ..self }
    }

    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The remedy.
    pub fn hint(&self) -> &str {
        &self.hint
    }

    /// The place in a stored file, when the fault lies in its text.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_deref()
    }
}

/// [`Error::io`] for a result.
pub(crate) trait Context<T> {
    fn cannot(self, verb: &str, path: &Path) -> Result<T, Error>;
}

impl<T> Context<T> for io::Result<T> {
    fn cannot(self, verb: &str, path: &Path) -> Result<T, Error> {
        self.map_err(|cause| Error::io(verb, path, &cause))
    }
}
