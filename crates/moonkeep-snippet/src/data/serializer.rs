//! Builds a tree of Lua data from a type's `Serialize`, and refuses what would not be read back.

use std::borrow::Cow;

use moonkeep_value::KeyPath;
use serde::ser::{self, Serialize};

use super::tree::{Data, Entry, MAX_WRAPPERS, Node, Shape, repeated_key};
use crate::WriteError;

type Tree = Data<'static>;
type Result<T> = std::result::Result<T, WriteError>;

/// The Lua data for `value`, with at most `max_depth` levels of tables inside the outer one.
pub(crate) fn to_tree<T: Serialize + ?Sized>(value: &T, max_depth: usize) -> Result<Tree> {
    value.serialize(Serializer { depth: 0, max_depth, wrappers: 0 })
}

#[derive(Clone, Copy)]
struct Serializer {
    /// How many tables are open around the value.
    depth: usize,
    max_depth: usize,
    /// How many options and newtypes are open around it, inside the innermost table.
    wrappers: usize,
}

impl Serializer {
    /// The serializer for the contents of a table.
    fn inside(self) -> Result<Self> {
        if self.depth > self.max_depth {
            return Err(WriteError::TooDeep(self.max_depth));
        }
        Ok(Self { depth: self.depth + 1, wrappers: 0, ..self })
    }

    fn wrapped(self) -> Result<Self> {
        if self.wrappers == MAX_WRAPPERS {
            return Err(ser::Error::custom("too many options and newtypes wrap one value"));
        }
        Ok(Self { wrappers: self.wrappers + 1, ..self })
    }

    /// Opens a table, which for a variant stands inside `{ Name = … }`.
    fn open(self, variant: Option<&'static str>) -> Result<Table> {
        let outer = if variant.is_some() { self.inside()? } else { self };
        Ok(Table { contents: outer.inside()?, variant, entries: Vec::new(), key: None })
    }
}

fn name(name: &'static str) -> Tree {
    Data::Text(Cow::Borrowed(name))
}

fn variant_with(variant: &'static str, value: Result<Tree>) -> Result<Tree> {
    let value = value.map_err(|error| error.within(&name(variant)))?;
    Ok(Data::Keyed(vec![(name(variant).into(), value.into())]))
}

macro_rules! integer_methods {
    ($($method:ident: $type:ty,)*) => {$(
        fn $method(self, number: $type) -> Result<Tree> {
            let number = i64::try_from(number).ok();
            number.map(Data::Integer).ok_or(WriteError::HugeInteger { path: KeyPath::root() })
        }
    )*};
}

impl ser::Serializer for Serializer {
    type Ok = Tree;
    type Error = WriteError;
    type SerializeSeq = Table;
    type SerializeTuple = Table;
    type SerializeTupleStruct = Table;
    type SerializeTupleVariant = Table;
    type SerializeMap = Table;
    type SerializeStruct = Table;
    type SerializeStructVariant = Table;

    integer_methods! {
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64,
        serialize_i128: i128, serialize_u128: u128,
    }

    fn serialize_bool(self, flag: bool) -> Result<Tree> {
        Ok(Data::Bool(flag))
    }

    /// Prefers `0.1` to `0.10000000149011612`, unless rounding it twice gives another `f32`.
    fn serialize_f32(self, number: f32) -> Result<Tree> {
        let short = number.to_string().parse().ok().filter(|short: &f64| *short as f32 == number);
        Ok(Data::Float(short.unwrap_or(number.into())))
    }

    fn serialize_f64(self, number: f64) -> Result<Tree> {
        Ok(Data::Float(number))
    }

    fn serialize_char(self, character: char) -> Result<Tree> {
        Ok(Data::Text(character.to_string().into()))
    }

    fn serialize_str(self, text: &str) -> Result<Tree> {
        Ok(Data::Text(text.to_owned().into()))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<Tree> {
        match str::from_utf8(bytes) {
            Ok(text) => self.serialize_str(text),
            Err(_) => Ok(Data::Bytes(bytes.to_vec())),
        }
    }

    fn serialize_none(self) -> Result<Tree> {
        Ok(Data::Nil)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Tree> {
        match value.serialize(self.wrapped()?)? {
            Data::Nil => Err(WriteError::AmbiguousNil { path: KeyPath::root() }),
            data => Ok(data),
        }
    }

    fn serialize_unit(self) -> Result<Tree> {
        Ok(Data::Nil)
    }

    fn serialize_unit_struct(self, _: &str) -> Result<Tree> {
        Ok(Data::Nil)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &'static str) -> Result<Tree> {
        Ok(name(variant))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<Tree> {
        value.serialize(self.wrapped()?)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<Tree> {
        variant_with(variant, value.serialize(self.inside()?))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Table> {
        self.open(None)
    }

    fn serialize_tuple(self, _: usize) -> Result<Table> {
        self.open(None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Table> {
        self.open(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Table> {
        self.open(Some(name))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Table> {
        self.open(None)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Table> {
        self.open(None)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Table> {
        self.open(Some(name))
    }
}

/// A table that is being filled.
struct Table {
    contents: Serializer,
    variant: Option<&'static str>,
    entries: Vec<Entry<'static>>,
    /// The key of a map's entry, until its value comes.
    key: Option<Tree>,
}

impl Table {
    fn insert<T: Serialize + ?Sized>(&mut self, key: Tree, value: &T) -> Result<()> {
        let value = value.serialize(self.contents).map_err(|error| self.about(&key, error))?;
        self.entries.push((key.into(), value.into()));
        Ok(())
    }

    fn push<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.insert(Data::Integer(self.entries.len() as i64 + 1), value)
    }

    /// Gives an error the path of one of this table's entries.
    fn about(&self, key: &Tree, error: WriteError) -> WriteError {
        let error = error.within(key);
        match self.variant {
            Some(variant) => error.within(&name(variant)),
            None => error,
        }
    }

    fn close(self, shape: Shape) -> Result<Tree> {
        if shape == Shape::Map
            && let Some(Node { data: key, .. }) = repeated_key(&self.entries)
        {
            return Err(self.about(key, WriteError::RepeatedKey { path: KeyPath::root() }));
        }
        let table = Ok(Data::table(self.entries, Some(shape)));
        match self.variant {
            Some(variant) => variant_with(variant, table),
            None => table,
        }
    }
}

macro_rules! list_traits {
    ($($trait:ident: $method:ident,)*) => {$(
        impl ser::$trait for Table {
            type Ok = Tree;
            type Error = WriteError;

            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
                self.push(value)
            }

            fn end(self) -> Result<Tree> {
                self.close(Shape::List)
            }
        }
    )*};
}

list_traits! {
    SerializeSeq: serialize_element,
    SerializeTuple: serialize_element,
    SerializeTupleStruct: serialize_field,
    SerializeTupleVariant: serialize_field,
}

macro_rules! struct_traits {
    ($($trait:ident)*) => {$(
        impl ser::$trait for Table {
            type Ok = Tree;
            type Error = WriteError;

            fn serialize_field<T>(&mut self, field: &'static str, value: &T) -> Result<()>
            where
                T: Serialize + ?Sized,
            {
                self.insert(name(field), value)
            }

            fn end(self) -> Result<Tree> {
                self.close(Shape::Map)
            }
        }
    )*};
}

struct_traits! { SerializeStruct SerializeStructVariant }

impl ser::SerializeMap for Table {
    type Ok = Tree;
    type Error = WriteError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        let key = key.serialize(self.contents)?;
        // Lua turns a key such as `1.0` into an integer, and finds a table only by its address.
        if key.is_table() || matches!(key, Data::Nil | Data::Float(_)) {
            return Err(WriteError::InvalidKey { path: KeyPath::root() });
        }
        self.key = Some(key);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        match self.key.take() {
            Some(key) => self.insert(key, value),
            None => Err(ser::Error::custom("a map's value came before its key")),
        }
    }

    fn end(self) -> Result<Tree> {
        self.close(Shape::Map)
    }
}
