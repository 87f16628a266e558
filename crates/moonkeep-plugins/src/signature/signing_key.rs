//! The organization's side: making a key, and signing with it.

use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fmt, fs};

use minisign::{KeyAlgorithm, KeyPair, PError, SecretKey, SecretKeyBox};
use moonkeep_contract::Id;
use moonkeep_value::{Code, Finding};
use schemars::JsonSchema;
use serde::Serialize;

use super::SignatureErrorKind::{self, *};
use super::{SignatureError, key_id, read_key_line};
use crate::disk::{self, NewFiles};
use crate::{Package, PackageLimits};

/// The secret key with which an organization signs its archives.
///
/// Keys and signatures are those of minisign, so either program can use the other's.
///
/// ```
/// use moonkeep_plugins::{Package, PackageLimits, SigningKey};
///
/// let (plugin, desk) = (tempfile::tempdir()?, tempfile::tempdir()?);
/// std::fs::write(plugin.path().join("plugin.lua"), "x=1")?;
/// let archive = desk.path().join("9c1f3a52-0b7e-4d68-8a41-5e2d7c90b6f3.zip");
/// std::fs::write(&archive, Package::read(plugin.path(), PackageLimits::default())?.to_zip()?)?;
///
/// let files = SigningKey::create(&desk.path().join("it.key"), None)?;
/// assert!(files.public_key.ends_with("it.pub"));
/// let signed = SigningKey::open(&desk.path().join("it.key"), None)?.sign(&archive)?;
/// assert!(signed.signature.ends_with(".zip.minisig"));
/// assert_eq!(signed.key_id, files.key_id);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct SigningKey(SecretKey);

/// The two files of a new key.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct KeyFiles {
    /// The path of the key that signs.
    pub secret_key: String,
    /// The path of the key that machines trust.
    pub public_key: String,
    /// The ID of both, in hexadecimal.
    pub key_id: String,
}

/// A signature that has been written.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SignedArchive {
    /// The signature's path, which is the archive's with `.minisig` added.
    pub signature: String,
    /// The ID of the key, in hexadecimal.
    pub key_id: String,
    /// When it was signed, in seconds since 1970.
    pub timestamp: u64,
    /// Why machines would not accept it.
    pub findings: Vec<Finding>,
}

impl SigningKey {
    /// Makes a new key at `path`, which only its owner can read, and its public key beside it:
    /// `it.pub` for `it.key`, and otherwise with `.pub` added.
    ///
    /// # Errors
    /// One of the files exists, or cannot be written. Neither is then left behind.
    pub fn create(path: &Path, password: Option<&str>) -> Result<KeyFiles, SignatureError> {
        let public_path = public_path(path)?;
        let failed = |error: PError| SignatureError::new(Signing, path, error);
        // Ed25519, because released versions of the minisign program read no other algorithm.
        let (pair, comment) = match password.map(str::to_owned) {
            None => (KeyPair::generate_unencrypted_keypair(KeyAlgorithm::Ed25519), ""),
            some => {
                (KeyPair::generate_encrypted_keypair(KeyAlgorithm::Ed25519, some), "encrypted ")
            }
        };
        let KeyPair { pk, sk } = pair.map_err(failed)?;
        let secret = sk.to_box(Some(&format!("minisign {comment}secret key"))).map_err(failed)?;

        let mut files = NewFiles::default();
        let public = pk.to_box().map_err(failed)?.to_bytes();
        let created = files.create(&public_path, public.as_slice());
        created.map_err(|error| SignatureError::file(&public_path, error))?;
        write_private(path, &secret.to_bytes()).map_err(|it| SignatureError::file(path, it))?;
        files.keep();
        Ok(KeyFiles {
            secret_key: path.display().to_string(),
            public_key: public_path.display().to_string(),
            key_id: key_id(pk.keynum()),
        })
    }

    /// Reads the key at `path`. The `password` is used only if the key has one.
    ///
    /// # Errors
    /// The file is no secret key, or it needs another password. Try without one first: the kind
    /// [`PasswordNeeded`] says when to ask.
    pub fn open(path: &Path, password: Option<&str>) -> Result<Self, SignatureError> {
        let line = read_key_line(path).map_err(|error| SignatureError::file(path, error))?;
        let refused = |kind: SignatureErrorKind, cause| Err(SignatureError::new(kind, path, cause));
        let boxed = || SecretKeyBox::from(format!("untrusted comment: \n{line}"));
        // The Base64 of an algorithm's two letters, and of `Sc` for scrypt.
        let is_encrypted = line.get(3..5) == Some("TY") && disk::is_secret_key(&line);
        match (is_encrypted, password) {
            (false, _) => SecretKey::from_unencrypted_box(boxed())
                .or_else(|_| refused(NotAKey, "this is not a secret key of minisign")),
            (true, None) => refused(PasswordNeeded, "the key has a password"),
            (true, Some(password)) => SecretKey::from_box(boxed(), Some(password.to_owned()))
                .or_else(|_| refused(WrongPassword, "the password does not open the key")),
        }
        .map(Self)
    }

    /// Signs `archive` with its name and the time of day, and writes the signature beside it in one
    /// step.
    ///
    /// # Errors
    /// It is no archive of plugins, or the signature cannot be written.
    pub fn sign(&self, archive: &Path) -> Result<SignedArchive, SignatureError> {
        if archive.is_dir() {
            return Err(SignatureError::new(NotAnArchive, archive, "this is a folder"));
        }
        let file = fs::File::open(archive).map_err(|it| SignatureError::file(archive, it))?;
        Package::read(archive, PackageLimits::default())
            .map_err(|error| SignatureError::new(NotAnArchive, archive, error.kind()))?;

        let name = archive.file_name().unwrap_or_default().to_string_lossy();
        let timestamp = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let comment = format!("timestamp:{timestamp}\tfile:{name}\thashed");
        let signature =
            minisign::sign(None, &self.0, file, Some(&comment), Some("made by Moonkeep"))
                .map_err(|error| SignatureError::new(Signing, archive, error))?;
        let path = disk::signature_path(archive);
        disk::publish(&path, &signature.to_bytes())
            .map_err(|it| SignatureError::file(&path, it))?;
        Ok(SignedArchive {
            signature: path.display().to_string(),
            key_id: key_id(self.0.keynum()),
            timestamp,
            findings: Vec::from_iter(misnamed(&name).map(|it| disk::at(archive, it))),
        })
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("SigningKey").field(&key_id(self.0.keynum())).finish()
    }
}

fn public_path(secret: &Path) -> Result<PathBuf, SignatureError> {
    match secret.extension().and_then(|it| it.to_str()) {
        Some("key") => Ok(secret.with_extension("pub")),
        Some("pub") => Err(SignatureError::new(Exists, secret, "this is a name for a public key")),
        _ => Ok(secret.with_added_extension("pub")),
    }
}

/// A temporary file is its owner's alone from the start.
fn write_private(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let path = std::path::absolute(path)?;
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    Ok(draft.persist_noclobber(&path).map(drop)?)
}

fn misnamed(name: &str) -> Option<Finding> {
    let id = name.strip_suffix(".zip").and_then(|it| it.parse::<Id>().ok());
    id.is_none_or(|id| name != format!("{id}.zip")).then(|| {
        let message = "the signature holds this name, and machines accept only `<ID>.zip`";
        Finding::warning(Code::new("misnamed-archive"), message)
            .with_help("give the archive the name that it is served under, and sign it again")
    })
}
