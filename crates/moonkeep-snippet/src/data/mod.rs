//! Reads and writes data files through serde.
//!
//! Both directions pass through a [`tree`] of Lua values. A table's kind, list or map, is known
//! only at its end, so the text cannot be handed to serde as it is read.

mod deserializer;
mod mismatch;
mod serializer;
pub(crate) mod tree;

use moonkeep_value::decode_text;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) use self::serializer::to_tree;
use crate::parse::{Cause, read_data_file};
use crate::{Error, Limits, WriteError, Writer};

/// Reads a [data file](crate#data-files), within [`Limits::for_data_files`].
///
/// ```
/// let sizes: Vec<u32> = moonkeep_snippet::from_str("return { 0x10, 1e3 } -- In bytes.")?;
/// assert_eq!(sizes, [16, 1000]);
///
/// let error = moonkeep_snippet::from_str::<Vec<u32>>("return { 1, 'two' }").unwrap_err();
/// assert_eq!(error.to_string(), "1:13: [2]: expected u32, found a string");
/// # Ok::<(), moonkeep_snippet::Error>(())
/// ```
///
/// # Errors
/// The text is not data, passes a limit, or does not fit `T`.
pub fn from_str<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Error> {
    Limits::for_data_files().deserialize(text)
}

/// Reads a data file from its bytes, which are UTF-8, or UTF-16 with a byte order mark.
///
/// # Errors
/// The file has another encoding, or [`from_str`] refuses its text.
pub fn from_slice<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    from_str(&decode_text(bytes).map_err(|_| encoding_error(bytes))?)
}

/// Points at the first byte that is not UTF-8.
fn encoding_error(bytes: &[u8]) -> Error {
    let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    Error::new(Cause::Encoding, valid, (valid.len()..valid.len()).into())
}

/// Writes a [data file](crate#data-files) that [`from_str`] reads back, and that Lua can load.
///
/// [`Writer::serialize`] does the same with a comment at the top, or within other limits.
///
/// ```
/// let ports = std::collections::BTreeMap::from([("web", vec![80, 443])]);
/// assert_eq!(moonkeep_snippet::to_string(&ports)?, "return {\n    web = { 80, 443 },\n}\n");
/// # Ok::<(), moonkeep_snippet::WriteError>(())
/// ```
///
/// # Errors
/// Lua data cannot carry a part of `value`, or the text would pass [`Limits::for_data_files`].
pub fn to_string<T: Serialize + ?Sized>(value: &T) -> Result<String, WriteError> {
    Writer::new().serialize(value)
}

impl Limits {
    /// Reads a data file, within these limits.
    ///
    /// # Errors
    /// As for [`from_str`].
    pub fn deserialize<'a, T: Deserialize<'a>>(self, text: &'a str) -> Result<T, Error> {
        let tree = read_data_file(text, self)?;
        deserializer::from_tree(tree).map_err(|mismatch| mismatch.into_error(text))
    }
}
