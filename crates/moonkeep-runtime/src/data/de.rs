//! From [`Data`] to a serde type.

use std::{iter, mem, vec};

use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, Error as _, MapAccess, SeqAccess, Visitor,
};
use serde::forward_to_deserialize_any;

use super::fault::{Fault, Subject};
use super::{Data, handle};
use crate::Error;

/// Reads arguments or results: a tuple takes one for each element, any other type the first.
#[inline]
pub(crate) fn from_row<T: DeserializeOwned>(
    row: &mut [Data],
    subject: Subject<'_>,
) -> Result<T, Error> {
    let reader = match row {
        [first, following @ ..] => Reader { value: mem::take(first), following: Some(following) },
        [] => Reader { value: Data::Nil, following: Some(&mut []) },
    };
    T::deserialize(reader).map_err(|fault| fault.about(subject))
}

struct Reader<'a> {
    value: Data,
    /// Present at the outermost level: the arguments or results after the first.
    following: Option<&'a mut [Data]>,
}

impl From<Data> for Reader<'_> {
    fn from(value: Data) -> Self {
        Self { value, following: None }
    }
}

/// As in Lua, `3.0` will do for an integer.
macro_rules! whole_numbers {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            match self.value.as_integer() {
                Some(number) => visitor.visit_i64(number),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.value {
            Data::Nil => visitor.visit_unit(),
            Data::Bool(flag) => visitor.visit_bool(flag),
            Data::Integer(number) => visitor.visit_i64(number),
            Data::Float(number) if number.is_finite() => visitor.visit_f64(number),
            Data::String(text) => visitor.visit_string(text),
            Data::Bytes(bytes) => visitor.visit_byte_buf(bytes),
            Data::List(items) => {
                visit_items(items.into_iter(), |fault, at| fault.inside(at as i64), visitor)
            }
            Data::Map(mut entries) => {
                entries.sort_unstable_by(|left, right| left.0.cmp(&right.0));
                visitor.visit_map(Entries { rest: entries.into_iter(), current: None })
            }
            other => Err(Fault::custom(format_args!("{} is not data", other.into_value().kind()))),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.value {
            Data::Nil => visitor.visit_none(),
            value => visitor.visit_some(Self::from(value)),
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.following.is_some() { visitor.visit_unit() } else { self.deserialize_any(visitor) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match handle::Kind::named(name) {
            Some(kind) => kind.deliver(self.value, visitor),
            None => visitor.visit_newtype_struct(Self::from(self.value)),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Fault> {
        if matches!(&self.value, Data::Map(entries) if entries.is_empty()) {
            self.value = Data::List(Vec::new());
        }
        self.deserialize_any(visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let Some(following) = self.following else { return self.deserialize_seq(visitor) };
        let mut given = iter::once(self.value).chain(following.iter_mut().map(mem::take));
        visit_items(
            (0..length).map(|_| given.next().unwrap_or_default()),
            Fault::in_position,
            visitor,
        )
    }

    fn deserialize_map<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Fault> {
        match &self.value {
            Data::List(items) if items.is_empty() => self.value = Data::Map(Vec::new()),
            // serde would fill a struct from a list, in the order of its fields.
            Data::List(_) => return Err(Fault::custom("expected named keys, found a list")),
            _ => {}
        }
        self.deserialize_any(visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match self.value {
            Data::String(name) => visitor.visit_enum(StrDeserializer::new(&name)),
            Data::Map(entries) if entries.len() == 1 => {
                let entries = Entries { rest: entries.into_iter(), current: None };
                visitor.visit_enum(MapAccessDeserializer::new(entries))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    whole_numbers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
    }

    forward_to_deserialize_any! {
        bool f32 f64 char str string bytes byte_buf unit_struct tuple_struct identifier
    }
}

/// Adds to a fault which item it is in, counting from 1.
type Place = fn(Fault, usize) -> Fault;

fn visit_items<'de, V: Visitor<'de>>(
    items: impl ExactSizeIterator<Item = Data>,
    place: Place,
    visitor: V,
) -> Result<V::Value, Fault> {
    let mut items = Items { rest: items, taken: 0, place };
    let result = visitor.visit_seq(&mut items)?;
    match items.rest.len() {
        0 => Ok(result),
        more => {
            let (wanted, found) = (items.taken, items.taken + more);
            Err(Fault::custom(format_args!("expected {wanted} items, found {found}")))
        }
    }
}

struct Items<I> {
    rest: I,
    taken: usize,
    place: Place,
}

impl<'de, I: ExactSizeIterator<Item = Data>> SeqAccess<'de> for Items<I> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        let Some(item) = self.rest.next() else { return Ok(None) };
        self.taken += 1;
        seed.deserialize(Reader::from(item))
            .map(Some)
            .map_err(|fault| (self.place)(fault, self.taken))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.rest.len())
    }
}

struct Entries {
    rest: vec::IntoIter<(String, Data)>,
    current: Option<(String, Data)>,
}

impl<'de> MapAccess<'de> for Entries {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        self.current = self.rest.next();
        let read =
            |(name, _): &(String, Data)| seed.deserialize(Reader::from(Data::String(name.clone())));
        self.current.as_ref().map(read).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        let (name, value) = self.current.take().unwrap_or_default();
        seed.deserialize(Reader::from(value)).map_err(|fault| fault.inside(&*name))
    }
}
