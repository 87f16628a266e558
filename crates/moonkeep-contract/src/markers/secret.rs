use std::fmt;
use std::str::FromStr;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use super::InvalidValue;

const SALT: usize = 16;
const AES_BLOCK: usize = 16;
const GCM_NONCE_AND_TAG: usize = 12 + 16;

/// An encrypted value, `ENC:v1:…` or `ENC:v2:…`, whose form is checked but which stays sealed.
///
/// It serializes as that text, so that it can be stored. `Debug` shows none of it.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    pub(crate) const PREFIX: &str = "ENC:";

    /// The encrypted text, with its prefix.
    pub fn sealed(&self) -> &str {
        &self.0
    }
}

impl FromStr for Secret {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let text = text.trim();
        let (payload, is_whole): (_, fn(usize) -> bool) = match text.split_at_checked(7) {
            Some(("ENC:v1:", payload)) => (payload, |n| n > SALT && n % AES_BLOCK == 0),
            Some(("ENC:v2:", payload)) => (payload, |n| n >= SALT + GCM_NONCE_AND_TAG),
            _ => return Err(InvalidValue::expected("the prefix `ENC:v1:` or `ENC:v2:`")),
        };
        match STANDARD.decode(payload) {
            Ok(bytes) if is_whole(bytes.len()) => Ok(Self(text.to_owned())),
            _ => Err(InvalidValue::expected("the whole Base64 text after the prefix")),
        }
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secret(..)")
    }
}
