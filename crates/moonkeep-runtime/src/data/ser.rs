//! From a serde type to [`Data`]. The shapes are those of `serde_json`, and bytes are a string.

use std::collections::BTreeMap;

use moonkeep_value::Key;
use serde::ser::{self, Error as _, Serialize, Serializer};

use super::fault::{Fault, Subject};
use super::{Data, Row, handle};
use crate::Error;

pub(crate) fn to_data(value: &impl Serialize) -> Result<Data, Error> {
    write(value).map_err(|fault| fault.about(Subject::FromHost))
}

/// Adds arguments or results: one for each element of a tuple, none for `()`, otherwise one.
#[inline]
pub(crate) fn to_row(values: &impl Serialize, row: &mut Row) -> Result<(), Error> {
    let mut outermost = Outermost { row, is_tuple: false };
    let value = values.serialize(Writer(Some(&mut outermost)));
    let value = value.map_err(|fault| fault.about(Subject::FromHost))?;
    if !outermost.is_tuple {
        row.push(value);
    }
    Ok(())
}

#[inline]
fn write<T: Serialize + ?Sized>(value: &T) -> Written {
    value.serialize(Writer(None))
}

type Written = Result<Data, Fault>;
type Name = &'static str;

struct Writer<'a, 'row>(Option<&'a mut Outermost<'row>>);

/// Where the elements of a tuple go if it is the whole value.
struct Outermost<'row> {
    row: &'row mut Row,
    is_tuple: bool,
}

macro_rules! integers {
    ($($method:ident: $kind:ty),*) => {$(
        #[inline]
        fn $method(self, number: $kind) -> Written {
            integer(number)
        }
    )*};
}

#[inline]
fn integer(number: impl TryInto<i64>) -> Written {
    let number =
        number.try_into().map_err(|_| Fault::custom("Lua's integers have 64 bits and a sign"));
    number.map(Data::Integer)
}

impl<'a> Serializer for Writer<'a, '_> {
    type Ok = Data;
    type Error = Fault;
    type SerializeSeq = List;
    type SerializeTuple = Tuple<'a>;
    type SerializeTupleStruct = List;
    type SerializeTupleVariant = List;
    type SerializeMap = Map;
    type SerializeStruct = Map;
    type SerializeStructVariant = Map;

    integers! {
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64,
        serialize_i128: i128, serialize_u128: u128
    }

    fn serialize_bool(self, flag: bool) -> Written {
        Ok(Data::Bool(flag))
    }

    fn serialize_f32(self, number: f32) -> Written {
        Ok(Data::Float(number.into()))
    }

    fn serialize_f64(self, number: f64) -> Written {
        Ok(Data::Float(number))
    }

    fn serialize_char(self, letter: char) -> Written {
        Ok(Data::String(letter.into()))
    }

    fn serialize_str(self, text: &str) -> Written {
        Ok(Data::String(text.into()))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Written {
        Ok(Data::Bytes(bytes.into()))
    }

    fn serialize_none(self) -> Written {
        Ok(Data::Nil)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        write(value)
    }

    fn serialize_unit(self) -> Written {
        self.serialize_tuple(0).map(|_| Data::Nil)
    }

    fn serialize_unit_struct(self, _: Name) -> Written {
        Ok(Data::Nil)
    }

    fn serialize_unit_variant(self, _: Name, _: u32, variant: Name) -> Written {
        Ok(Data::String(variant.into()))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: Name, value: &T) -> Written {
        handle::receive(name).map_or_else(|| write(value), Ok)
    }

    fn serialize_newtype_variant<T>(self, _: Name, _: u32, variant: Name, value: &T) -> Written
    where
        T: Serialize + ?Sized,
    {
        tagged(Some(variant), write(value).map_err(|fault| fault.inside(variant))?)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<List, Fault> {
        Ok(List::default())
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Tuple<'a>, Fault> {
        let Some(outermost) = self.0 else { return Ok(Tuple::Inner(List::default())) };
        outermost.is_tuple = true;
        Ok(Tuple::Outermost { before: outermost.row.len(), row: outermost.row })
    }

    fn serialize_tuple_struct(self, _: Name, _: usize) -> Result<List, Fault> {
        Ok(List::default())
    }

    fn serialize_tuple_variant(
        self,
        _: Name,
        _: u32,
        variant: Name,
        _: usize,
    ) -> Result<List, Fault> {
        Ok(List { variant: Some(variant), ..List::default() })
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Map, Fault> {
        Ok(Map::default())
    }

    fn serialize_struct(self, _: Name, _: usize) -> Result<Map, Fault> {
        Ok(Map::default())
    }

    fn serialize_struct_variant(
        self,
        _: Name,
        _: u32,
        variant: Name,
        _: usize,
    ) -> Result<Map, Fault> {
        Ok(Map { variant: Some(variant), ..Map::default() })
    }
}

fn tagged(variant: Option<Name>, content: Data) -> Written {
    Ok(match variant {
        Some(variant) => Data::Map(vec![(variant.into(), content)]),
        None => content,
    })
}

#[derive(Default)]
struct List {
    variant: Option<Name>,
    items: Vec<Data>,
}

macro_rules! lists {
    ($($kind:ident::$method:ident),*) => {$(
        impl ser::$kind for List {
            type Ok = Data;
            type Error = Fault;

            fn $method<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Fault> {
                let index = self.items.len() as i64 + 1;
                self.items.push(write(item).map_err(|fault| fault.inside(index))?);
                Ok(())
            }

            fn end(self) -> Written {
                tagged(self.variant, Data::List(self.items))
            }
        }
    )*};
}

lists! {
    SerializeSeq::serialize_element, SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field
}

enum Tuple<'a> {
    /// Its elements follow the `before` values that the row had.
    Outermost {
        row: &'a mut Row,
        before: usize,
    },
    Inner(List),
}

impl ser::SerializeTuple for Tuple<'_> {
    type Ok = Data;
    type Error = Fault;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Fault> {
        match self {
            Self::Outermost { row, before } => {
                let index = (row.len() - *before) as i64 + 1;
                row.push(write(item).map_err(|fault| fault.inside(index))?);
                Ok(())
            }
            Self::Inner(list) => ser::SerializeSeq::serialize_element(list, item),
        }
    }

    #[inline]
    fn end(self) -> Written {
        match self {
            Self::Outermost { .. } => Ok(Data::Nil),
            Self::Inner(list) => ser::SerializeSeq::end(list),
        }
    }
}

#[derive(Default)]
struct Map {
    variant: Option<Name>,
    entries: BTreeMap<Key, Data>,
    key: Option<Key>,
}

impl ser::SerializeMap for Map {
    type Ok = Data;
    type Error = Fault;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Fault> {
        self.key = match write(key)? {
            Data::String(name) => Some(Key::Name(name)),
            Data::Integer(index) => Some(Key::Index(index)),
            _ => None,
        };
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
        let key =
            self.key.take().ok_or_else(|| Fault::custom("a key must be text or an integer"))?;
        let value = write(value).map_err(|fault| fault.inside(key.clone()))?;
        self.entries.insert(key, value);
        Ok(())
    }

    fn end(self) -> Written {
        tagged(self.variant, Data::table(self.entries.into_iter().collect()))
    }
}

macro_rules! structs {
    ($($kind:ident),*) => {$(
        impl ser::$kind for Map {
            type Ok = Data;
            type Error = Fault;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: Name, value: &T) -> Result<(), Fault> {
                ser::SerializeMap::serialize_entry(self, name, value)
            }

            fn end(self) -> Written {
                ser::SerializeMap::end(self)
            }
        }
    )*};
}

structs! { SerializeStruct, SerializeStructVariant }
