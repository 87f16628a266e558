use std::collections::BTreeMap;
use std::fmt;

use crate::Key;

/// A Lua value, copied out of Lua.
///
/// What is not data stays in place as [`Value::Opaque`] or [`Value::Irregular`], so that a reader
/// can refuse one entry and use its neighbours.
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
pub enum Value {
    /// `nil`.
    #[default]
    Nil,
    /// `true` or `false`.
    Bool(bool),
    /// A number of Lua's integer subtype.
    Integer(i64),
    /// A number of Lua's float subtype.
    Float(f64),
    /// A string that is valid UTF-8.
    String(String),
    /// A string that is not valid UTF-8.
    Bytes(Vec<u8>),
    /// A table with the keys 1 to n.
    List(Vec<Value>),
    /// A table with string keys only. An empty table is an empty map, unless it is known to be a
    /// list; [`Value::as_list`] and [`Value::as_map`] both accept either.
    Map(BTreeMap<String, Value>),
    /// A table with gaps between its integer keys, or with both kinds of key.
    Irregular(BTreeMap<Key, Value>),
    /// Something that cannot be copied out of Lua.
    Opaque(Opaque),
}

/// Why a value could not be copied out of Lua.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Opaque {
    /// A function.
    Function,
    /// A coroutine.
    Coroutine,
    /// A value that belongs to the host.
    Userdata,
    /// A table that contains itself.
    Cycle,
    /// A table with a key that is neither UTF-8 text nor an integer.
    OddKey,
}

impl Value {
    /// A map of the given entries.
    pub fn map<K: Into<String>>(entries: impl IntoIterator<Item = (K, Value)>) -> Self {
        Self::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    /// A table of the given entries: a map, a list or irregular, as its keys decide.
    pub fn table(entries: BTreeMap<Key, Value>) -> Self {
        if entries.keys().all(|key| matches!(key, Key::Name(_))) {
            Self::map(entries.into_iter().filter_map(|(key, value)| match key {
                Key::Name(name) => Some((name, value)),
                Key::Index(_) => None,
            }))
        } else if entries.keys().zip(1..).all(|(key, index)| *key == Key::Index(index)) {
            Self::List(entries.into_values().collect())
        } else {
            Self::Irregular(entries)
        }
    }

    /// Whether this is `nil`.
    pub fn is_nil(&self) -> bool {
        matches!(self, Self::Nil)
    }

    /// The boolean, if this is one.
    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Self::Bool(flag) => Some(*flag),
            _ => None,
        }
    }

    /// The whole number, if this is one. As in Lua, `3.0` counts.
    pub fn as_i64(&self) -> Option<i64> {
        const TWO_TO_THE_63: f64 = -(i64::MIN as f64);
        match *self {
            Self::Integer(number) => Some(number),
            Self::Float(number)
                if number.fract() == 0.0 && (-TWO_TO_THE_63..TWO_TO_THE_63).contains(&number) =>
            {
                Some(number as i64)
            }
            _ => None,
        }
    }

    /// The text, if this is a UTF-8 string.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// The items, if this is a list or an empty table.
    pub fn as_list(&self) -> Option<&[Value]> {
        match self {
            Self::List(items) => Some(items),
            Self::Map(entries) if entries.is_empty() => Some(&[]),
            _ => None,
        }
    }

    /// The entries, if this is a map or an empty table.
    pub fn as_map(&self) -> Option<&BTreeMap<String, Value>> {
        static EMPTY: BTreeMap<String, Value> = BTreeMap::new();
        match self {
            Self::Map(entries) => Some(entries),
            Self::List(items) if items.is_empty() => Some(&EMPTY),
            _ => None,
        }
    }

    /// The entries of any kind of table, in the order of their keys.
    pub fn entries(&self) -> Option<Vec<(Key, &Value)>> {
        Some(match self {
            Self::List(items) => (1..).map(Key::Index).zip(items).collect(),
            Self::Map(map) => map.iter().map(|(key, value)| (key.as_str().into(), value)).collect(),
            Self::Irregular(map) => map.iter().map(|(key, value)| (key.clone(), value)).collect(),
            _ => return None,
        })
    }

    /// The length in bytes of the longest key at any depth.
    #[doc(hidden)]
    pub fn longest_key(&self) -> usize {
        let length = |key: &Key| if let Key::Name(name) = key { name.len() } else { 0 };
        let longest = match self {
            Self::List(items) => items.iter().map(Self::longest_key).max(),
            Self::Map(map) => map.iter().map(|(key, it)| key.len().max(it.longest_key())).max(),
            Self::Irregular(map) => {
                map.iter().map(|(key, it)| length(key).max(it.longest_key())).max()
            }
            _ => None,
        };
        longest.unwrap_or(0)
    }

    /// What kind of value this is, for a message: "a boolean", "a list". Never the content.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Nil => "nothing",
            Self::Bool(_) => "a boolean",
            Self::Float(number) if !number.is_finite() => "a number that is not finite",
            Self::Integer(_) | Self::Float(_) => "a number",
            Self::String(_) => "a string",
            Self::Bytes(_) => "a string that is not UTF-8",
            Self::List(items) if !items.is_empty() => "a list",
            Self::Map(entries) if !entries.is_empty() => "a table with named keys",
            Self::List(_) | Self::Map(_) => "an empty table",
            Self::Irregular(entries) if entries.keys().any(|key| matches!(key, Key::Name(_))) => {
                "a table that mixes list items and named keys"
            }
            Self::Irregular(_) => "a list with gaps",
            Self::Opaque(opaque) => opaque.kind(),
        }
    }
}

impl Opaque {
    fn kind(self) -> &'static str {
        match self {
            Self::Function => "a function",
            Self::Coroutine => "a coroutine",
            Self::Userdata => "a value of the host",
            Self::Cycle => "a table that contains itself",
            Self::OddKey => "a table with a key that is neither text nor a whole number",
        }
    }
}

impl fmt::Display for Opaque {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.kind())
    }
}

/// As in Lua, a missing key gives `nil`. So does indexing what is no table.
impl std::ops::Index<&str> for Value {
    type Output = Value;

    fn index(&self, name: &str) -> &Value {
        let entry = match self {
            Self::Map(entries) => entries.get(name),
            Self::Irregular(entries) => entries.get(&name.into()),
            _ => None,
        };
        entry.unwrap_or(&Value::Nil)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Float(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kind_of_table(keys: &[Key]) -> &'static str {
        Value::table(keys.iter().map(|key| (key.clone(), true.into())).collect()).kind()
    }

    #[test]
    fn keys_decide_the_kind_of_a_table() {
        assert_eq!(kind_of_table(&[]), "an empty table");
        assert_eq!(kind_of_table(&[2.into(), 1.into()]), "a list");
        assert_eq!(kind_of_table(&["a".into()]), "a table with named keys");
        assert_eq!(kind_of_table(&[1.into(), 3.into()]), "a list with gaps");
        assert_eq!(kind_of_table(&[0.into(), 1.into()]), "a list with gaps");
        assert!(kind_of_table(&[1.into(), "a".into()]).contains("mixes"));
    }

    #[test]
    fn only_floats_with_an_exact_integer_are_whole_numbers() {
        assert_eq!(Value::Float(3600.0).as_i64(), Some(3600));
        assert_eq!(Value::Float(i64::MIN as f64).as_i64(), Some(i64::MIN));
        for float in [1.5, i64::MAX as f64, f64::NAN, f64::INFINITY] {
            assert_eq!(Value::Float(float).as_i64(), None, "{float}");
        }
    }
}
