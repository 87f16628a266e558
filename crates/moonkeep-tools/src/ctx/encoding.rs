//! Bytes as text, and back.

use base64::Engine;
use base64::engine::DecodePaddingMode::Indifferent;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD, PAD};
use moonkeep_runtime::ByteString;
use serde::Deserialize;

use super::{Error, Result};

const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, PAD.with_decode_padding_mode(Indifferent));
const BASE64_URL: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::URL_SAFE, NO_PAD.with_decode_padding_mode(Indifferent));

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Encoding {
    #[default]
    Hex,
    Base64,
    Base64Url,
}

impl Encoding {
    pub(super) fn encode(self, data: &[u8]) -> String {
        match self {
            Self::Hex => hex::encode(data),
            Self::Base64 => BASE64.encode(data),
            Self::Base64Url => BASE64_URL.encode(data),
        }
    }
}

pub(super) fn encode(encoding: Encoding, data: ByteString) -> Result<String> {
    Ok(encoding.encode(&data.0))
}

pub(super) fn decode(encoding: Encoding, ByteString(mut text): ByteString) -> Result<ByteString> {
    // Mail and PEM break their lines.
    text.retain(|byte| !byte.is_ascii_whitespace());
    let (data, name) = match encoding {
        Encoding::Hex => (hex::decode(text).ok(), "hex"),
        Encoding::Base64 => (BASE64.decode(text).ok(), "base64"),
        Encoding::Base64Url => (BASE64_URL.decode(text).ok(), "base64url"),
    };
    data.map(ByteString).ok_or_else(|| Error::new(format!("the text is not valid {name}")))
}
