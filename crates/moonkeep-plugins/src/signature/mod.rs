//! Signatures of archives, in the format of minisign.

mod error;
mod signing_key;
mod trusted_keys;

use std::fs::File;
use std::io::{self, Read as _};
use std::path::Path;

use moonkeep_value::decode_text;

pub use self::error::{SignatureError, SignatureErrorKind};
pub use self::signing_key::{KeyFiles, SignedArchive, SigningKey};
pub use self::trusted_keys::TrustedKeys;

/// Far more than any key or signature has.
pub(crate) const MAX_FILE_BYTES: u64 = 64 << 10;

/// A key's ID as minisign shows it.
fn key_id(bytes: &[u8]) -> String {
    bytes.iter().rev().map(|byte| format!("{byte:02X}")).collect()
}

/// The line of Base64 in a key's file, with or without a comment before it. It is empty if there is
/// none.
fn read_key_line(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    let text = decode_text(&bytes).unwrap_or_default();
    let mut lines = text.lines().map(str::trim);
    let line = lines.find(|it| !it.is_empty() && !it.starts_with("untrusted comment:"));
    Ok(line.unwrap_or_default().to_owned())
}
