//! Finds the Lua types of a function's parameters, by watching what their Rust types ask serde for.

use std::panic;

use serde::de::value::{Error, StrDeserializer};
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, Error as _, Expected, MapAccess, SeqAccess,
    Visitor,
};

use crate::data::handle;

/// How deep types are followed. It ends the search in a type that contains itself.
const DEEPEST: usize = 5;

/// A Lua type.
#[derive(Clone, Default)]
pub(crate) enum Shape {
    #[default]
    Any,
    /// A type that Lua has a word for.
    Named(&'static str),
    Optional(Box<Shape>),
    List(Box<Shape>),
    Tuple(Vec<Shape>),
    Map(Box<Shape>),
    Struct(Vec<(&'static str, Shape)>),
    Enum(&'static [&'static str]),
    /// An object, by the name of its Rust type.
    Object(String),
}

/// One shape for each parameter that `A` stands for.
///
/// Each type gets a made-up value. If it refuses that, the types after it stay unknown.
pub(crate) fn parameters_of<A: DeserializeOwned>() -> Vec<Shape> {
    let mut shape = Shape::Any;
    let probe = Probe { shape: &mut shape, depth: 0 };
    _ = panic::catch_unwind(panic::AssertUnwindSafe(|| A::deserialize(probe).map(drop)));
    match shape {
        Shape::Tuple(parameters) => parameters,
        Shape::Named("nil") => Vec::new(),
        single => vec![single],
    }
}

/// A deserializer that notes what it is asked for.
struct Probe<'a> {
    shape: &'a mut Shape,
    depth: usize,
}

impl Probe<'_> {
    /// How many levels the parts of this value have above them, unless that is too many.
    fn deeper(&self) -> Option<usize> {
        (self.depth < DEEPEST).then_some(self.depth + 1)
    }
}

macro_rules! named {
    ($name:literal, $visitor:ident => $visit:expr; $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, $visitor: V) -> Result<V::Value, Error> {
            *self.shape = Shape::Named($name);
            $visit
        }
    )*};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Error;

    named!("any", to => to.visit_unit(); deserialize_any deserialize_ignored_any);
    named!("nil", to => to.visit_unit(); deserialize_unit);
    named!("boolean", to => to.visit_bool(true); deserialize_bool);
    named!("number", to => to.visit_f64(1.0); deserialize_f32 deserialize_f64);
    named!("integer", to => to.visit_u64(1);
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);
    named!("string", to => to.visit_str("1");
        deserialize_char deserialize_str deserialize_string deserialize_identifier
        deserialize_bytes deserialize_byte_buf);

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_any(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let mut inner = Shape::Any;
        let value = match self.deeper() {
            Some(depth) => visitor.visit_some(Probe { shape: &mut inner, depth }),
            None => visitor.visit_none(),
        };
        *self.shape = Shape::Optional(inner.into());
        value
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        *self.shape = match handle::Kind::named(name) {
            Some(handle::Kind::Function) => Shape::Named("function"),
            Some(handle::Kind::Object) => Shape::Object((&visitor as &dyn Expected).to_string()),
            None => return visitor.visit_newtype_struct(self),
        };
        visitor.visit_none()
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let mut item = Vec::from_iter(self.deeper().map(|_| ("", Shape::Any)));
        let value = visitor.visit_seq(Parts::new(&mut item, self.depth));
        *self.shape = Shape::List(item.pop().unwrap_or_default().1.into());
        value
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let mut items = vec![("", Shape::Any); length];
        let value = visitor.visit_seq(Parts::new(&mut items, self.depth));
        *self.shape = Shape::Tuple(items.into_iter().map(|(_, shape)| shape).collect());
        value
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        // Unlike a tuple, it is one table also as the whole argument type.
        let value = visitor.visit_seq(Parts::new(&mut vec![("", Shape::Any); length], self.depth));
        *self.shape = Shape::Named("table");
        value
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let mut entry = Vec::from_iter(self.deeper().map(|_| ("1", Shape::Any)));
        let value = visitor.visit_map(Parts::new(&mut entry, self.depth));
        *self.shape = Shape::Map(entry.pop().unwrap_or_default().1.into());
        value
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let mut fields: Vec<_> = names.iter().map(|name| (*name, Shape::Any)).collect();
        let value = visitor.visit_map(Parts::new(&mut fields, self.depth));
        *self.shape = Shape::Struct(fields);
        value
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        *self.shape = Shape::Enum(variants);
        visitor.visit_enum(StrDeserializer::new(variants.first().unwrap_or(&"")))
    }
}

/// The items or fields of a value, each with the place for its shape.
struct Parts<'a> {
    rest: &'a mut [(&'static str, Shape)],
    depth: usize,
}

impl<'a> Parts<'a> {
    fn new(parts: &'a mut [(&'static str, Shape)], depth: usize) -> Self {
        Self { rest: parts, depth: depth + 1 }
    }

    fn next<'de, S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        let Some((_, shape)) = self.rest.split_off_first_mut() else { return Ok(None) };
        if self.depth > 2 * DEEPEST {
            return Err(Error::custom("the type contains itself"));
        }
        seed.deserialize(Probe { shape, depth: self.depth }).map(Some)
    }
}

impl<'de> SeqAccess<'de> for Parts<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        self.next(seed)
    }
}

impl<'de> MapAccess<'de> for Parts<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        self.rest.first().map(|(name, _)| seed.deserialize(StrDeserializer::new(name))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.next(seed)?.ok_or_else(|| Error::custom("a value was asked for without its key"))
    }
}
