//! `ENC:v1:` and `ENC:v2:`, the encrypted values of AI Studio's plugins.

use std::fmt;
use std::str::FromStr;

use aes::Aes256;
use aes::cipher::block_padding::Pkcs7;
use aes::cipher::{BlockDecryptMut, BlockEncryptMut, KeyIvInit};
use aes_gcm::aead::{Aead, Payload};
use aes_gcm::{Aes256Gcm, KeyInit};
use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, PAD};
use sha2::{Sha256, Sha512};
use zeroize::Zeroizing;

use super::Plaintext;
use crate::{Error, ErrorKind, random};

const KEY: usize = 32;
const SALT: usize = 16;
const BLOCK: usize = 16;
const NONCE: usize = 12;
const TAG: usize = 16;

/// As lenient as .NET's decoder, which ignores the unused bits of the last character.
const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, PAD.with_decode_allow_trailing_bits(true));

/// The versions of an encrypted value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum EncryptionFormat {
    /// AES-256-CBC, which every release of AI Studio reads. It cannot reliably tell a changed value.
    V1,
    /// AES-256-GCM, which AI Studio reads from v26.10.1.
    V2,
}

impl EncryptionFormat {
    /// What a value of this version starts with.
    pub const fn prefix(self) -> &'static str {
        match self {
            Self::V1 => "ENC:v1:",
            Self::V2 => "ENC:v2:",
        }
    }

    /// The version of `value`, after every check that needs no key.
    ///
    /// # Errors
    /// `value` is not encrypted, has an unknown version, or has not the form of its version.
    pub fn of(value: &str) -> Result<Self, Error> {
        Self::split(value).map(|(format, _)| format)
    }

    fn split(value: &str) -> Result<(Self, Vec<u8>), Error> {
        let invalid = |cause, hint| {
            let message = format!("the encrypted value {cause}");
            Error::new(ErrorKind::InvalidEncryptedValue, message, hint)
        };
        if !value.starts_with("ENC:") {
            let hint = "encrypt it with the organization's secret";
            return Err(Error::new(ErrorKind::NotEncrypted, "the value is not encrypted", hint));
        }
        let (format, encoded) = [Self::V1, Self::V2]
            .into_iter()
            .find_map(|format| Some((format, value.strip_prefix(format.prefix())?)))
            .ok_or_else(|| invalid("has an unknown version", "use `ENC:v1:` or `ENC:v2:`"))?;
        let copy_again = "copy the whole value again, with any `=` at its end";
        let payload = decode(encoded).ok_or_else(|| invalid("is not Base64", copy_again))?;
        let is_whole = match format {
            Self::V1 => payload.len() > SALT && (payload.len() - SALT).is_multiple_of(BLOCK),
            Self::V2 => payload.len() >= SALT + NONCE + TAG,
        };
        if is_whole { Ok((format, payload)) } else { Err(invalid("is cut short", copy_again)) }
    }
}

/// Base64, in which white space does not count.
fn decode(text: &str) -> Option<Vec<u8>> {
    BASE64.decode(Zeroizing::new(text.split_ascii_whitespace().collect::<String>())).ok()
}

/// The secret with which an organization encrypts the values in its plugins.
///
/// ```
/// use moonkeep_store::{EncryptionFormat, OrganizationKey};
///
/// let key: OrganizationKey = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=".parse()?;
/// let value = key.encrypt("sk-test", EncryptionFormat::V2)?;
/// assert!(value.starts_with("ENC:v2:"));
/// assert_eq!(key.decrypt(&value)?.expose(), "sk-test");
/// # Ok::<(), moonkeep_store::Error>(())
/// ```
#[derive(Clone)]
pub struct OrganizationKey(Zeroizing<[u8; KEY]>);

impl OrganizationKey {
    /// A new random key.
    ///
    /// # Errors
    /// The system gives no random numbers.
    pub fn generate() -> Result<Self, Error> {
        Ok(Self(random::bytes()?.into()))
    }

    /// The key as administrators distribute it.
    pub fn to_base64(&self) -> Plaintext {
        BASE64.encode(self.0.as_slice()).into()
    }

    /// `plaintext` as an encrypted value. Each call gives another.
    ///
    /// # Errors
    /// The system gives no random numbers.
    pub fn encrypt(&self, plaintext: &str, format: EncryptionFormat) -> Result<String, Error> {
        let salt = random::bytes::<SALT>()?;
        let sealed = match format {
            EncryptionFormat::V1 => self
                .cbc::<cbc::Encryptor<Aes256>>(&salt)
                .encrypt_padded_vec_mut::<Pkcs7>(plaintext.as_bytes()),
            EncryptionFormat::V2 => {
                let nonce = random::bytes::<NONCE>()?;
                let sealed = self.gcm(&salt).encrypt(&nonce.into(), bound(plaintext.as_bytes()));
                let too_long = |_| Error::new(ErrorKind::TooLarge, "over 64 GiB", "encrypt less");
                [nonce.as_slice(), &sealed.map_err(too_long)?].concat()
            }
        };
        Ok(format!("{}{}", format.prefix(), BASE64.encode([salt.as_slice(), &sealed].concat())))
    }

    /// The text in an encrypted `value` of either version.
    ///
    /// # Errors
    /// As [`EncryptionFormat::of`], or the value was made with another key or changed since.
    pub fn decrypt(&self, value: &str) -> Result<Plaintext, Error> {
        let (format, payload) = EncryptionFormat::split(value)?;
        let (salt, sealed) = payload.split_at(SALT);
        let bytes = match format {
            EncryptionFormat::V1 => self
                .cbc::<cbc::Decryptor<Aes256>>(salt)
                .decrypt_padded_vec_mut::<Pkcs7>(sealed)
                .ok(),
            EncryptionFormat::V2 => {
                let (nonce, sealed) = sealed.split_at(NONCE);
                self.gcm(salt).decrypt(nonce.into(), bound(sealed)).ok()
            }
        };
        bytes.and_then(|bytes| String::from_utf8(bytes).ok()).map(Plaintext::from).ok_or_else(
            || {
                Error::new(
                    ErrorKind::WrongKey,
                    "the value was encrypted with another secret, or has been changed",
                    "encrypt it again with the secret that this machine has",
                )
            },
        )
    }

    fn cbc<Mode: KeyIvInit>(&self, salt: &[u8]) -> Mode {
        let mut derived = Zeroizing::new([0; KEY + BLOCK]);
        pbkdf2::pbkdf2_hmac::<Sha512>(self.0.as_slice(), salt, 10_000, derived.as_mut_slice());
        let (key, iv) = derived.split_at(KEY);
        Mode::new(key.into(), iv.into())
    }

    fn gcm(&self, salt: &[u8]) -> Aes256Gcm {
        let mut key = Zeroizing::new([0; KEY]);
        hkdf::Hkdf::<Sha256>::new(Some(salt), self.0.as_slice())
            .expand(b"MindWork AI Studio ENC:v2", key.as_mut_slice())
            .expect("HKDF-SHA256 yields up to 8160 bytes");
        Aes256Gcm::new(key.as_slice().into())
    }
}

/// A message that is only valid under the prefix of version 2.
fn bound(message: &[u8]) -> Payload<'_, 'static> {
    Payload { msg: message, aad: EncryptionFormat::V2.prefix().as_bytes() }
}

/// Reads the Base64 of exactly 32 bytes. White space does not count.
impl FromStr for OrganizationKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let invalid = |cause: &str| {
            let hint = "it is 32 bytes in Base64: 44 characters, of which the last is `=`";
            Error::new(ErrorKind::InvalidKey, format!("the organization's secret {cause}"), hint)
        };
        let bytes = Zeroizing::new(decode(text).ok_or_else(|| invalid("is not Base64"))?);
        let key = <[u8; KEY]>::try_from(bytes.as_slice());
        Ok(Self(key.map_err(|_| invalid(&format!("has {} bytes", bytes.len())))?.into()))
    }
}

impl fmt::Debug for OrganizationKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("OrganizationKey(..)")
    }
}
