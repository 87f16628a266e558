//! Between a document's bytes and its value.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value as Json};

use super::Document;
use super::unreadable::{Text, Unreadable};
use crate::{Error, ErrorKind};

const FORMAT: &str = "format";

type Object = Map<String, Json>;

#[derive(Default)]
pub(super) struct Decoded<T> {
    pub(super) value: T,
    /// What `value` was read from: in the current format, without the format's key.
    pub(super) object: Object,
}

impl<T: Serialize + DeserializeOwned> Document<T> {
    /// The value in a file's `bytes`, migrated to the current format.
    ///
    /// # Errors
    /// The bytes are malformed or have a newer format.
    pub fn decode(&self, bytes: &[u8]) -> Result<T, Error> {
        Ok(self.decode_whole(bytes)?.value)
    }

    pub(super) fn decode_whole(&self, bytes: &[u8]) -> Result<Decoded<T>, Error> {
        Ok(self.parse(Path::new(self.entry.name()), bytes)??)
    }

    /// The bytes of a file that holds `value`.
    ///
    /// # Errors
    /// `value` is no JSON object, has a key `format`, or would not be read back.
    pub fn encode(&self, value: &T) -> Result<Vec<u8>, Error> {
        self.bytes_of(self.object_of(value)?)
    }

    /// The outer error is a newer format, which no earlier save may stand in for.
    pub(super) fn parse(
        &self,
        file: &Path,
        bytes: &[u8],
    ) -> Result<Result<Decoded<T>, Unreadable>, Error> {
        let parsed = Text::decode(file, bytes).and_then(|text| {
            let mut object = text.object()?;
            if self.is_foreign(&object) {
                return Err(text.foreign());
            }
            let format = object.shift_remove(FORMAT).map_or(Some(1), |format| format.as_u64());
            let format = format.filter(|format| *format > 0);
            let format = format.ok_or_else(|| text.wrong_format(FORMAT))?;
            Ok((text, object, format))
        });
        let (text, mut object, format) = match parsed {
            Ok(parsed) => parsed,
            Err(fault) => return Ok(Err(fault)),
        };
        let Some(format) = u32::try_from(format).ok().filter(|format| *format <= self.format)
        else {
            return Err(Error::newer_format(file, format, self.format));
        };
        if let Some(migrate) = self.migration {
            (format..self.format).for_each(|from| migrate(from, &mut object));
        }
        Ok(match serde_path_to_error::deserialize(&object) {
            Ok(value) => Ok(Decoded { value, object }),
            Err(error) => Err(text.wrong_value(&error)),
        })
    }

    /// A file that a person wrote may lack the format, misspell a key or add one of its own.
    fn is_foreign(&self, object: &Object) -> bool {
        let is_own = |key: &&String| self.keys.iter().any(|it| it.eq_ignore_ascii_case(key.trim()));
        !self.keys.is_empty()
            && !object.contains_key(FORMAT)
            && object.keys().filter(is_own).count() * 2 < object.len()
    }

    pub(super) fn object_of(&self, value: &T) -> Result<Object, Error> {
        match serde_json::to_value(value) {
            Ok(Json::Object(object)) if !object.contains_key(FORMAT) => Ok(object),
            Ok(Json::Object(_)) => Err(self.unstorable("the key `format` belongs to the store")),
            _ => Err(self.unstorable("the value has no form as a JSON object")),
        }
    }

    /// The bytes of `old` with its value changed by `change`.
    pub(super) fn edit(
        &self,
        old: Decoded<T>,
        change: impl FnOnce(T) -> T,
    ) -> Result<Vec<u8>, Error> {
        let known = self.object_of(&old.value)?;
        self.replacement(old.object, &known, self.object_of(&change(old.value))?)
    }

    /// The bytes for `object`, with the keys of the `old` file that are not among the `known`.
    pub(super) fn replacement(
        &self,
        old: Object,
        known: &Object,
        object: Object,
    ) -> Result<Vec<u8>, Error> {
        let is_unknown = |key: &String| !known.contains_key(key) && !object.contains_key(key);
        let mut both = object.clone();
        both.extend(old.into_iter().filter(|(key, _)| is_unknown(key)));
        // A key that `T` reads but does not write, such as an alias, clashes with its successor.
        self.bytes_of(both).or_else(|_| self.bytes_of(object))
    }

    pub(super) fn bytes_of(&self, mut object: Object) -> Result<Vec<u8>, Error> {
        object.shift_insert(0, FORMAT.to_owned(), self.format.into());
        let bytes = format!("{:#}\n", Json::Object(object)).into_bytes();
        // JSON takes more than it gives back: NaN becomes null, and reading stops at 128 levels.
        match self.parse(Path::new(self.entry.name()), &bytes)? {
            Ok(_) => Ok(bytes),
            Err(fault) => Err(self.unstorable(&format!("it would not load, as {}", fault.cause))),
        }
    }

    fn unstorable(&self, cause: &str) -> Error {
        let message = format!("cannot save {}: {cause}", self.entry.name());
        Error::new(ErrorKind::Unstorable, message, "report this to the app's developers")
    }
}
