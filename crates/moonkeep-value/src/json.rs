//! The bridge between Lua data and JSON.

use serde_json::Value as Json;

use crate::{KeyPath, Value};

/// A part of a [`Value`] that is not plain data.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{} is {found}, which is not data", self.subject())]
pub struct NotData {
    path: KeyPath,
    found: &'static str,
}

impl NotData {
    /// Where the part is.
    pub fn path(&self) -> &KeyPath {
        &self.path
    }

    /// What the part is, as [`Value::kind`] words it.
    pub fn found(&self) -> &'static str {
        self.found
    }

    fn subject(&self) -> String {
        match self.path.keys() {
            [] => "the value".to_owned(),
            _ => format!("`{}`", self.path),
        }
    }
}

impl Value {
    /// The same data as JSON.
    ///
    /// # Errors
    /// Names the first part that JSON cannot hold.
    pub fn to_json(&self) -> Result<Json, NotData> {
        let inside = |key, error: NotData| NotData {
            path: std::iter::once(key).chain(error.path.keys().iter().cloned()).collect(),
            ..error
        };
        match self {
            Self::Nil => Ok(Json::Null),
            Self::Bool(flag) => Ok((*flag).into()),
            Self::Integer(number) => Ok((*number).into()),
            Self::Float(number) if number.is_finite() => Ok((*number).into()),
            Self::String(text) => Ok(text.as_str().into()),
            Self::List(items) => (1_i64..)
                .zip(items)
                .map(|(index, item)| item.to_json().map_err(|error| inside(index.into(), error)))
                .collect(),
            Self::Map(entries) => entries
                .iter()
                .map(|(name, value)| match value.to_json() {
                    Ok(json) => Ok((name.clone(), json)),
                    Err(error) => Err(inside(name.as_str().into(), error)),
                })
                .collect(),
            _ => Err(NotData { path: KeyPath::root(), found: self.kind() }),
        }
    }
}

impl From<&Json> for Value {
    fn from(json: &Json) -> Self {
        match json {
            Json::Null => Self::Nil,
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => match number.as_i64() {
                Some(integer) => Self::Integer(integer),
                None => Self::Float(number.as_f64().unwrap_or(f64::NAN)),
            },
            Json::String(text) => Self::String(text.clone()),
            Json::Array(items) => Self::List(items.iter().map(Self::from).collect()),
            Json::Object(entries) => {
                Self::map(entries.iter().map(|(name, value)| (name.as_str(), value.into())))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_comes_back_unchanged() {
        let json = serde_json::json!({"a": [], "b": {}, "c": [9007199254740993_i64, 0.5, "x"]});
        assert_eq!(Value::from(&json).to_json().unwrap(), json);
    }

    #[test]
    fn a_mixed_table_is_an_error_and_never_a_dropped_key() {
        let mixed = Value::table([(1.into(), "a".into()), ("total".into(), 1.into())].into());
        let error = Value::map([("rows", Value::List(vec![mixed]))]).to_json().unwrap_err();
        insta::assert_snapshot!(error, @"`rows[1]` is a table that mixes list items and named keys, which is not data");
    }
}
