//! Says where and why a JSON file cannot be read, without quoting a value.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::Path;

use moonkeep_value::{Location, decode_text};
use serde::Deserialize;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value as Json};
use serde_path_to_error::Segment;

use crate::{Error, ErrorKind};

const CORRECT_IT: &str = "correct the file at that place";

/// Why a file cannot be used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    /// What a crash leaves: an empty file, or one with NUL bytes.
    Damage,
    /// A mistake that a person can correct.
    Slip,
    /// The file belongs to another program.
    Foreign,
}

#[derive(Clone)]
pub(super) struct Unreadable {
    pub(super) kind: Fault,
    pub(super) cause: String,
    pub(super) remedy: &'static str,
    pub(super) location: Location,
}

impl From<Unreadable> for Error {
    fn from(fault: Unreadable) -> Self {
        let kind = match fault.kind {
            Fault::Foreign => ErrorKind::Foreign,
            Fault::Damage | Fault::Slip => ErrorKind::Malformed,
        };
        Self::new(kind, fault.cause, fault.remedy).located(fault.location)
    }
}

/// The text of a file.
pub(super) struct Text<'a> {
    file: &'a Path,
    text: Cow<'a, str>,
}

impl<'a> Text<'a> {
    pub(super) fn decode(file: &'a Path, bytes: &'a [u8]) -> Result<Self, Unreadable> {
        const CHECK: &str = "check that your latest changes are there";
        let (kind, cause, remedy) = match decode_text(bytes) {
            Ok(text) if text.trim().is_empty() => (Fault::Damage, "the file is empty", CHECK),
            Ok(text) if !text.contains('\0') => return Ok(Self { file, text }),
            _ if bytes.windows(4).any(|run| run == [0; 4]) => {
                (Fault::Damage, "the file is damaged", CHECK)
            }
            _ => (
                Fault::Slip,
                "the file's encoding is neither UTF-8 nor UTF-16 with a byte order mark",
                "save it as UTF-8",
            ),
        };
        let location = Location::file(file.display().to_string());
        Err(Unreadable { kind, cause: cause.to_owned(), remedy, location })
    }

    pub(super) fn object(&self) -> Result<Map<String, Json>, Unreadable> {
        let parsed = serde_json::from_str(&self.text)
            .and_then(|UniqueKeys| serde_json::from_str(&self.text));
        match parsed {
            Ok(Json::Object(object)) => Ok(object),
            Ok(_) => Err(self.slip(0, "the file is no JSON object", "enclose it in `{` and `}`")),
            Err(error) => Err(self.wrong_syntax(&error)),
        }
    }

    /// Reading untyped JSON fails only with fixed words, which are safe to repeat.
    fn wrong_syntax(&self, error: &serde_json::Error) -> Unreadable {
        if error.is_eof() {
            let remedy = "add the closing quote or bracket that is missing";
            return self.slip(self.text.trim_end().len(), "the JSON ends too early", remedy);
        }
        let earlier_lines = self.text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let after = earlier_lines.map(str::len).sum::<usize>() + error.column();
        let offset = self.text.floor_char_boundary(after.saturating_sub(1));
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        let remedy = match self.text[offset..].chars().next() {
            _ if cause == "invalid escape" => r"write each backslash twice, as in `C:\\Users`",
            _ if cause == "trailing comma" => "remove the comma before this bracket",
            Some('/' | '#') => "remove the comment; JSON has none",
            Some('\'' | '“' | '”' | '„' | '‘' | '’') => "use straight double quotes",
            Some('\u{a0}') => "replace the no-break space with an ordinary one",
            Some('`') => "remove the Markdown fence",
            _ if ["True", "False"].iter().any(|word| self.text[offset..].starts_with(word)) => {
                "write `true` and `false` in lower case"
            }
            _ if cause == "expected value" => "put text in double quotes",
            _ => CORRECT_IT,
        };
        self.slip(offset, format!("invalid JSON: {cause}"), remedy)
    }

    pub(super) fn foreign(&self) -> Unreadable {
        Unreadable {
            kind: Fault::Foreign,
            cause: "the file belongs to another program: it has no `format`, and other keys".into(),
            remedy: "choose another folder as the home, or move the file away",
            location: Location::file(self.file.display().to_string()),
        }
    }

    pub(super) fn wrong_format(&self, key: &str) -> Unreadable {
        let offset = self.offset_of([&Segment::Map { key: key.to_owned() }]);
        self.slip(offset, format!("`{key}` must be a whole number from 1"), CORRECT_IT)
    }

    pub(super) fn wrong_value(
        &self,
        error: &serde_path_to_error::Error<serde_json::Error>,
    ) -> Unreadable {
        // serde quotes the value, which may be a secret. Only what it expected is repeated.
        let message = error.inner().to_string();
        let is_serdes = ["invalid type: ", "invalid value: ", "unknown variant "]
            .iter()
            .any(|opening| message.starts_with(opening));
        let fault = match (message.strip_prefix("missing field"), message.rsplit_once(", expected"))
        {
            (Some(field), _) => format!("lacks the key{field}"),
            (_, Some((_, expected))) if is_serdes => format!("must be{}", in_json_terms(expected)),
            _ => "is not valid".to_owned(),
        };
        let cause = match error.path().iter().len() {
            0 => format!("the file {fault}"),
            _ => format!("`{}` {fault}", error.path().to_string().escape_debug()),
        };
        self.slip(self.offset_of(error.path()), cause, CORRECT_IT)
    }

    /// Where the value at `path` starts, or the innermost one around it that the text has.
    fn offset_of<'p>(&self, path: impl IntoIterator<Item = &'p Segment>) -> usize {
        let mut value = self.text.trim_start();
        for segment in path {
            let inner = match segment {
                Segment::Seq { index } => serde_json::from_str::<Vec<&RawValue>>(value)
                    .ok()
                    .and_then(|items| items.get(*index).copied()),
                Segment::Map { key } | Segment::Enum { variant: key } => {
                    serde_json::from_str::<HashMap<String, &RawValue>>(value)
                        .ok()
                        .and_then(|mut members| members.remove(key))
                }
                Segment::Unknown => None,
            };
            let Some(inner) = inner else { break };
            value = inner.get();
        }
        value.as_ptr().addr() - self.text.as_ptr().addr()
    }

    fn slip(&self, offset: usize, cause: impl Into<String>, remedy: &'static str) -> Unreadable {
        let from_one = |count: usize| u32::try_from(count + 1).unwrap_or(u32::MAX);
        let before = &self.text[..offset];
        let column = before.chars().rev().take_while(|letter| *letter != '\n').count();
        let location = Location::file(self.file.display().to_string())
            .at_line(from_one(before.matches('\n').count()))
            .at_column(from_one(column), 1);
        Unreadable { kind: Fault::Slip, cause: cause.into(), remedy, location }
    }
}

/// serde names Rust's types, and the reader is looking at JSON.
fn in_json_terms(expected: &str) -> &str {
    match expected.trim_start() {
        "u8" | "u16" | "u32" | "u64" | "usize" => " a whole number from 0 that is not too large",
        "i8" | "i16" | "i32" | "i64" | "isize" => " a whole number that is not too large",
        "f32" | "f64" => " a number",
        "a sequence" => " a list",
        name if name == "a map" || name.starts_with("struct ") => " an object",
        _ => expected,
    }
}

/// Any JSON in which no object has a key twice. Otherwise the next save would drop one of them.
struct UniqueKeys;

impl<'de> Deserialize<'de> for UniqueKeys {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($visit:ident($($scalar:ty)?)),*) => {$(
        fn $visit<E>(self $(, _: $scalar)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for UniqueKeys {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    accept!(visit_unit(), visit_bool(bool), visit_str(&str));
    accept!(visit_i64(i64), visit_u64(u64), visit_f64(f64));

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while let Some(Self) = items.next_element()? {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self, A::Error> {
        let mut seen = HashSet::<String>::new();
        while let Some(key) = members.next_key()? {
            if !seen.insert(key) {
                return Err(de::Error::custom("this key is already in the object"));
            }
            members.next_value::<Self>()?;
        }
        Ok(self)
    }
}
