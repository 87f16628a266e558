//! The grammar of snippets.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use moonkeep_value::{Key, Value};

use super::cause::Cause;
use super::cursor::{Cursor, Grammar};
use super::diagnose::{self, Expected};
use super::error::Error;
use crate::Limits;
use crate::numbers::{self, Number};
use crate::strings::{Escapes, decode};
use crate::tokens::{Kind, Span, Symbol, Token};

pub(super) struct Reader<'a> {
    cursor: Cursor<'a>,
    max_depth: usize,
    /// The items of all open tables. Sharing one buffer lets each list be allocated at its size.
    items: Vec<Value>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(text: &'a str, limits: Limits) -> Result<Self, Error> {
        let cursor = Cursor::new(text, Grammar::Snippet, limits)?;
        Ok(Self { cursor, max_depth: limits.depth, items: Vec::new() })
    }

    /// Reads `CONFIG["NAME"][#CONFIG["NAME"]+1] =`, and gives the name.
    pub(super) fn head(&mut self) -> Result<String, Error> {
        let (name, _) = self.list_name(Expected::Snippet)?;
        self.cursor.expect(Symbol::LeftBracket, Expected::Append)?;
        self.cursor.expect(Symbol::Hash, Expected::Append)?;
        let (again, span) = self.list_name(Expected::Append)?;
        if again != name {
            return Err(self.cursor.error(Cause::TwoNames, span));
        }
        self.cursor.expect(Symbol::Plus, Expected::Append)?;
        self.cursor.expect_word("1", Expected::Append)?;
        self.cursor.expect(Symbol::RightBracket, Expected::Append)?;
        self.cursor.expect(Symbol::Equal, Expected::Equal)?;
        Ok(name)
    }

    /// Reads a table, and the end of the text.
    pub(super) fn last_table(&mut self) -> Result<Value, Error> {
        let table = self.table(0)?;
        self.cursor.expect_end()?;
        Ok(table)
    }

    fn list_name(&mut self, expected: Expected) -> Result<(String, Span), Error> {
        self.cursor.expect_word("CONFIG", expected)?;
        self.cursor.expect(Symbol::LeftBracket, expected)?;
        let span = self.cursor.token.span;
        let name = self.string(expected)?;
        self.cursor.expect(Symbol::RightBracket, expected)?;
        Ok((name, span))
    }

    fn table(&mut self, depth: usize) -> Result<Value, Error> {
        if depth > self.max_depth {
            return Err(self.cursor.error(Cause::TooDeep(self.max_depth), self.cursor.token.span));
        }
        self.cursor.expect(Symbol::LeftBrace, Expected::Table)?;
        let first_item = self.items.len();
        let mut named = BTreeMap::new();
        while !self.cursor.token.is(Symbol::RightBrace) {
            if self.cursor.token.is(Symbol::LeftBracket) {
                self.named_entry(&mut named, depth)?;
            } else {
                let item = self.value(depth)?;
                self.items.push(item);
            }
            if !self.cursor.token.is(Symbol::Comma) && !self.cursor.token.is(Symbol::Semicolon) {
                break;
            }
            self.cursor.advance()?;
        }
        self.cursor.expect(Symbol::RightBrace, Expected::Separator)?;
        let items = match depth {
            0 => std::mem::take(&mut self.items),
            _ => self.items.drain(first_item..).collect(),
        };
        Ok(assemble(named, items))
    }

    fn named_entry(
        &mut self,
        named: &mut BTreeMap<String, Value>,
        depth: usize,
    ) -> Result<(), Error> {
        self.cursor.advance()?;
        let span = self.cursor.token.span;
        let Entry::Vacant(entry) = named.entry(self.string(Expected::Key)?) else {
            return Err(self.cursor.error(Cause::RepeatedKey, span));
        };
        self.cursor.expect(Symbol::RightBracket, Expected::KeyEnd)?;
        self.cursor.expect(Symbol::Equal, Expected::Equal)?;
        entry.insert(self.value(depth)?);
        Ok(())
    }

    fn value(&mut self, depth: usize) -> Result<Value, Error> {
        let Token { kind, span } = self.cursor.token;
        let value = match kind {
            Kind::Symbol(Symbol::LeftBrace) => return self.table(depth + 1),
            Kind::String => return self.string(Expected::Value).map(Value::String),
            Kind::Symbol(Symbol::True) => Value::Bool(true),
            Kind::Symbol(Symbol::False) => Value::Bool(false),
            Kind::Number => self.number(1)?,
            Kind::Symbol(Symbol::Minus) => {
                self.cursor.advance()?;
                match self.cursor.token.kind {
                    Kind::Number if self.cursor.token.span.start == span.end => self.number(-1)?,
                    Kind::End => return Err(self.cursor.unexpected(Expected::Value)),
                    _ => return Err(self.cursor.error(Cause::Operator, span)),
                }
            }
            _ => return Err(self.cursor.unexpected(Expected::Value)),
        };
        self.cursor.advance()?;
        Ok(value)
    }

    /// As in Lua, the sign applies afterwards, and digits too large for an integer give a float.
    fn number(&self, sign: i8) -> Result<Value, Error> {
        let digits = self.cursor.written();
        let is_decimal = digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        let cause = match numbers::decode(digits).filter(|_| is_decimal) {
            Some(Number::Integer(integer)) => return Ok(Value::Integer(integer * i64::from(sign))),
            Some(Number::Float(float)) if float.is_finite() => {
                return Ok(Value::Float(float * f64::from(sign)));
            }
            Some(Number::Float(_)) => Cause::HugeNumber,
            None => Cause::NotDecimal,
        };
        Err(self.cursor.error(cause, self.cursor.token.span))
    }

    fn string(&mut self, expected: Expected) -> Result<String, Error> {
        let Token { kind: Kind::String, span } = self.cursor.token else {
            return Err(self.cursor.unexpected(expected));
        };
        let text = decode(span.of(self.cursor.text), Escapes::Simple)
            .map_err(|fault| diagnose::bad_string(self.cursor.text, span, fault))?;
        self.cursor.advance()?;
        Ok(text.into_owned())
    }
}

fn assemble(named: BTreeMap<String, Value>, items: Vec<Value>) -> Value {
    if items.is_empty() {
        Value::Map(named)
    } else if named.is_empty() {
        Value::List(items)
    } else {
        let named = named.into_iter().map(|(name, value)| (Key::Name(name), value));
        Value::Irregular((1..).map(Key::Index).zip(items).chain(named).collect())
    }
}
