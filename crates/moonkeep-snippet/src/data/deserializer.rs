//! Hands a tree of Lua data to a type's `Deserialize`.

use std::borrow::Cow;
use std::cell::Cell;
use std::marker::PhantomData;

use serde::de::value::StrDeserializer;
use serde::de::{self, Deserialize, DeserializeSeed, Error as _, Unexpected, Visitor};

use super::mismatch::Mismatch;
use super::tree::{Data, Entry, MAX_WRAPPERS, Node, Shape};

type Result<T> = std::result::Result<T, Mismatch>;

/// From here on a float no longer tells neighbouring integers apart.
const INEXACT_FROM: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// Reads a tree as a `T`.
///
/// An entry that is `nil` first counts as `None` or `()`, which is how those are written. If `T`
/// refuses that, such entries count as absent, as they do in Lua.
pub(super) fn from_tree<'de, T: Deserialize<'de>>(mut tree: Node<'de>) -> Result<T> {
    let error = match with_either_shape(&tree) {
        Ok(value) => return Ok(value),
        Err(error) => error,
    };
    if !tree.data.remove_nils() {
        return Err(error);
    }
    with_either_shape(&tree).map_err(|later| error.or_further(later))
}

/// For flattened fields and for most tagged enums, serde asks what a value is before it knows what
/// it needs. An unmarked `{}` is then offered as a map, and as a list if that fails.
fn with_either_shape<'de, T: Deserialize<'de>>(tree: &Node<'de>) -> Result<T> {
    let read = |guess: &Guess| Deserializer { node: tree, guess, wrappers: 0 }.read(PhantomData);
    let as_map = Guess { shape: Shape::Map, was_needed: Cell::new(false) };
    match read(&as_map) {
        Err(error) if as_map.was_needed.get() => read(&Guess { shape: Shape::List, ..as_map })
            .map_err(|later| error.or_further(later).despite_empty_lists()),
        result => result,
    }
}

/// What an empty table is taken for where neither the file nor the type says.
struct Guess {
    shape: Shape,
    was_needed: Cell<bool>,
}

#[derive(Clone, Copy)]
struct Deserializer<'t, 'de> {
    node: &'t Node<'de>,
    guess: &'t Guess,
    /// How many options and newtypes have been opened on this node.
    wrappers: usize,
}

impl<'t, 'de> Deserializer<'t, 'de> {
    fn child<'c>(self, node: &'c Node<'de>) -> Deserializer<'c, 'de>
    where
        't: 'c,
    {
        Deserializer { node, guess: self.guess, wrappers: 0 }
    }

    fn unwrapped(self) -> Result<Self> {
        if self.wrappers == MAX_WRAPPERS {
            return Err(Mismatch::endless_type());
        }
        Ok(Self { wrappers: self.wrappers + 1, ..self })
    }

    fn read<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self).map_err(|error| error.at(self.node))
    }

    fn visit_list<V: Visitor<'de>>(self, items: &'t [Node<'de>], visitor: V) -> Result<V::Value> {
        let mut access = Items { table: self, items, taken: 0 };
        let value = visitor.visit_seq(&mut access)?;
        if access.taken < items.len() {
            let expected = format!("a list of length {}", access.taken);
            return Err(Mismatch::invalid_length(items.len(), &expected.as_str()));
        }
        Ok(value)
    }
}

/// Lua takes a float such as `1e3` wherever it needs an integer, and so do these methods.
macro_rules! integer_methods {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.node.data {
                Data::Float(float) if is_integer(float) => visitor.visit_i64(float as i64),
                _ => self.deserialize_any(visitor),
            }
        }
    )*};
}

/// The least integer is among these, because Lua reads `-9223372036854775808` as a float.
fn is_integer(float: f64) -> bool {
    float.fract() == 0.0 && (float.abs() < INEXACT_FROM || float == i64::MIN as f64)
}

impl<'de> de::Deserializer<'de> for Deserializer<'_, 'de> {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match &self.node.data {
            Data::Nil => visitor.visit_unit(),
            Data::Bool(flag) => visitor.visit_bool(*flag),
            Data::Integer(number) => visitor.visit_i64(*number),
            Data::Float(number) => visitor.visit_f64(*number),
            Data::Text(Cow::Borrowed(text)) => visitor.visit_borrowed_str(text),
            Data::Text(Cow::Owned(text)) => visitor.visit_str(text),
            Data::Bytes(bytes) => visitor.visit_bytes(bytes),
            Data::Keyed(entries) => visitor.visit_map(Entries { table: self, entries, taken: 0 }),
            Data::Sequence(items, shape) => {
                let shape = shape.unwrap_or_else(|| {
                    if !items.is_empty() {
                        return Shape::List;
                    }
                    self.guess.was_needed.set(true);
                    self.guess.shape
                });
                match shape {
                    Shape::List => self.visit_list(items, visitor),
                    Shape::Map => visitor.visit_map(Items { table: self, items, taken: 0 }),
                }
            }
        }
    }

    integer_methods! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
    }

    serde::forward_to_deserialize_any! { bool f32 f64 char str string unit unit_struct identifier }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match &self.node.data {
            Data::Text(Cow::Borrowed(text)) => visitor.visit_borrowed_bytes(text.as_bytes()),
            Data::Text(Cow::Owned(text)) => visitor.visit_bytes(text.as_bytes()),
            _ => self.deserialize_seq(visitor),
        }
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.node.data {
            Data::Nil => visitor.visit_none(),
            _ => visitor.visit_some(self.unwrapped()?),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self.unwrapped()?)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match &self.node.data {
            Data::Sequence(items, _) => self.visit_list(items, visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match &self.node.data {
            Data::Sequence(items, _) => visitor.visit_map(Items { table: self, items, taken: 0 }),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        match &self.node.data {
            // Filling fields by position would hide that the file has a list in the wrong place.
            Data::Sequence(items, _) if !items.is_empty() => {
                Err(Mismatch::invalid_type(Unexpected::Seq, &visitor))
            }
            _ => self.deserialize_map(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        match &self.node.data {
            Data::Text(name) => visitor.visit_enum(StrDeserializer::new(name)),
            Data::Keyed(entries) => match &entries[..] {
                [(name, value)] => visitor.visit_enum(Variant { name, value: self.child(value) }),
                _ => Err(Mismatch::invalid_length(entries.len(), &"one key that names a choice")),
            },
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }
}

/// The items of a sequence, as a list or as a map with the keys 1 to n.
struct Items<'t, 'de> {
    table: Deserializer<'t, 'de>,
    items: &'t [Node<'de>],
    taken: usize,
}

impl<'de> Items<'_, 'de> {
    /// The key of the next item, which is placed where that item is.
    fn key(&self, item: &Node<'de>) -> Node<'de> {
        Node { data: Data::Integer(self.taken as i64 + 1), span: item.span }
    }
}

impl<'de> de::SeqAccess<'de> for Items<'_, 'de> {
    type Error = Mismatch;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(item) = self.items.get(self.taken) else { return Ok(None) };
        let value =
            self.table.child(item).read(seed).map_err(|error| error.within(&self.key(item)));
        self.taken += 1;
        value.map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.items.len() - self.taken)
    }
}

impl<'de> de::MapAccess<'de> for Items<'_, 'de> {
    type Error = Mismatch;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(item) = self.items.get(self.taken) else { return Ok(None) };
        let key = self.key(item);
        self.table.child(&key).read(seed).map(Some).map_err(|error| error.about_key(&key))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        de::SeqAccess::next_element_seed(self, seed)?.ok_or_else(value_without_key)
    }

    fn size_hint(&self) -> Option<usize> {
        de::SeqAccess::size_hint(self)
    }
}

/// The entries of any other table.
struct Entries<'t, 'de> {
    table: Deserializer<'t, 'de>,
    entries: &'t [Entry<'de>],
    taken: usize,
}

impl<'de> de::MapAccess<'de> for Entries<'_, 'de> {
    type Error = Mismatch;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some((key, _)) = self.entries.get(self.taken) else { return Ok(None) };
        self.table.child(key).read(seed).map(Some).map_err(|error| error.about_key(key))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let (key, value) = self.entries.get(self.taken).ok_or_else(value_without_key)?;
        self.taken += 1;
        self.table.child(value).read(seed).map_err(|error| error.within(key))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.entries.len() - self.taken)
    }
}

fn value_without_key() -> Mismatch {
    Mismatch::custom("the type asked for a value after the table's last key")
}

/// An enum's variant with data, which is written as `{ Name = value }`.
struct Variant<'t, 'de> {
    name: &'t Node<'de>,
    value: Deserializer<'t, 'de>,
}

impl<'t, 'de> Variant<'t, 'de> {
    fn read<T>(self, read: impl FnOnce(Deserializer<'t, 'de>) -> Result<T>) -> Result<T> {
        read(self.value).map_err(|error| error.at(self.value.node).within(self.name))
    }
}

impl<'de> de::EnumAccess<'de> for Variant<'_, 'de> {
    type Error = Mismatch;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        Ok((self.value.child(self.name).read(seed)?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_, 'de> {
    type Error = Mismatch;

    fn unit_variant(self) -> Result<()> {
        self.read(<()>::deserialize)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        self.read(|value| seed.deserialize(value))
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.read(|value| de::Deserializer::deserialize_seq(value, visitor))
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.read(|value| de::Deserializer::deserialize_struct(value, "", fields, visitor))
    }
}
