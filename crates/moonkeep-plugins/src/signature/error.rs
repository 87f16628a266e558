//! Why a key cannot be made or used.

use std::io;
use std::path::Path;

/// A key cannot be made, opened or used. Shows the file and the cause.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct SignatureError {
    kind: SignatureErrorKind,
    message: String,
}

/// The kinds of [`SignatureError`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SignatureErrorKind {
    /// A file cannot be read or written.
    File,
    /// A file of a new key exists already, or both would have one name.
    Exists,
    /// The file holds no secret key of minisign.
    NotAKey,
    /// The key has a password, and none was given.
    PasswordNeeded,
    /// The password does not open the key.
    WrongPassword,
    /// What is to be signed is not an archive of plugins.
    NotAnArchive,
    /// The system gives no random numbers, or the archive's name cannot go into a signature.
    Signing,
}

impl SignatureError {
    /// What kind of error this is.
    pub fn kind(&self) -> SignatureErrorKind {
        self.kind
    }

    /// The remedy.
    pub fn hint(&self) -> &'static str {
        use SignatureErrorKind::*;
        match self.kind {
            File => "check the path, its permissions and the free space",
            Exists => "choose another name, such as `it-2.key`; a key is never replaced",
            NotAKey => "name the secret key, not the file that ends in `.pub`",
            PasswordNeeded | WrongPassword => "give the password that the key was made with",
            NotAnArchive => "pack the plugin, and sign the archive",
            Signing => "check the file's name, and try again",
        }
    }

    pub(super) fn new(kind: SignatureErrorKind, path: &Path, cause: impl ToString) -> Self {
        Self { kind, message: format!("{}: {}", path.display(), cause.to_string()) }
    }

    pub(super) fn file(path: &Path, error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::AlreadyExists => {
                Self::new(SignatureErrorKind::Exists, path, "the file exists already")
            }
            _ => Self::new(SignatureErrorKind::File, path, error),
        }
    }
}
