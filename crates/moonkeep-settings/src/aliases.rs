//! Finding a struct's `#[serde(alias)]` attributes, which its JSON Schema does not show.

use moonkeep_contract::Contract;
use serde::de::value::Error;
use serde::de::{DeserializeOwned, Deserializer, Error as _, Visitor};
use serde_json::{Value as Json, json};

/// Each alias of `T`, with the position of its field in `contract`.
pub(crate) fn of<T: DeserializeOwned>(
    contract: &Contract,
    defaults: &Json,
) -> Vec<(&'static str, usize)> {
    let mut names: &[&str] = &[];
    _ = T::deserialize(FieldNames(&mut names));
    let fields = contract.fields();
    let undeclared = names.iter().filter(|name| fields.iter().all(|it| it.name() != **name));
    // serde does not say which field a name belongs to, but it refuses to get one field twice.
    let is_alias_of = |alias: &str, field: &str| {
        let twice = json!({ field: defaults[field], alias: null });
        T::deserialize(twice).is_err_and(|error| error.to_string().starts_with("duplicate field"))
    };
    undeclared
        .filter_map(|alias| {
            Some((*alias, fields.iter().position(|it| is_alias_of(alias, it.name()))?))
        })
        .collect()
}

/// A deserializer that only notes the names which a struct accepts. serde lists the aliases too.
struct FieldNames<'a>(&'a mut &'static [&'static str]);

impl<'de> Deserializer<'de> for FieldNames<'_> {
    type Error = Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        *self.0 = names;
        self.deserialize_any(visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(Error::custom("there is no value"))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
