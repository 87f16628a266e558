//! The grammar of data files.

use std::borrow::Cow;

use super::cause::Cause;
use super::cursor::{Cursor, Grammar};
use super::diagnose::{self, Expected};
use super::error::Error;
use crate::Limits;
use crate::data::tree::{Data, Entry, Node, Shape, repeated_key};
use crate::numbers::{self, Number};
use crate::strings::{Escapes, Fault, decode};
use crate::tokens::{Kind, Span, Symbol, Token};

/// Reads one value, with an optional `return` before it and an optional `;` after it.
pub(crate) fn read_data_file(text: &str, limits: Limits) -> Result<Node<'_>, Error> {
    let read = || {
        let cursor = Cursor::new(text, Grammar::DataFile, limits)?;
        Reader { cursor, max_depth: limits.depth, items: Vec::new(), entries: Vec::new() }.file()
    };
    read().map_err(Error::in_data_file)
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    max_depth: usize,
    /// The items of all open tables. Sharing one buffer lets each table be allocated at its size.
    items: Vec<Node<'a>>,
    /// The entries with a key of all open tables.
    entries: Vec<Entry<'a>>,
}

impl<'a> Reader<'a> {
    fn file(&mut self) -> Result<Node<'a>, Error> {
        let is_program = match self.cursor.token.kind {
            Kind::Name => self.cursor.written() != "math",
            kind => kind == Kind::Symbol(Symbol::Local),
        };
        if is_program {
            return Err(self.cursor.unexpected(Expected::DataFile));
        }
        self.cursor.eat(Symbol::Return)?;
        let value = self.value(0)?;
        self.cursor.eat(Symbol::Semicolon)?;
        self.cursor.expect_end()?;
        Ok(value)
    }

    /// Reads a value that has `depth` tables around it.
    fn value(&mut self, depth: usize) -> Result<Node<'a>, Error> {
        let start = self.cursor.token.span;
        let data = if self.cursor.token.is(Symbol::LeftBrace) {
            self.table(depth)?
        } else {
            self.scalar()?
        };
        Ok(Node { data, span: self.cursor.since(start) })
    }

    fn table(&mut self, depth: usize) -> Result<Data<'a>, Error> {
        let open = self.cursor.token.span;
        if depth > self.max_depth {
            return Err(self.cursor.error(Cause::TooDeep(self.max_depth), open));
        }
        self.cursor.advance()?;
        let shape = marked_shape(&self.cursor.text[open.end..self.cursor.token.span.start]);
        let first_item = self.items.len();
        let first_entry = self.entries.len();
        while !self.cursor.token.is(Symbol::RightBrace) {
            if let Some(key) = self.key()? {
                let value = self.value(depth + 1).map_err(|error| error.within(&key.data))?;
                self.entries.push((key, value));
            } else {
                let index = Data::Integer((self.items.len() - first_item) as i64 + 1);
                let item = self.value(depth + 1).map_err(|error| error.within(&index))?;
                self.items.push(item);
            }
            if !self.cursor.eat(Symbol::Comma)? && !self.cursor.eat(Symbol::Semicolon)? {
                break;
            }
        }
        self.cursor.expect(Symbol::RightBrace, Expected::Separator)?;
        self.close_table(first_item, first_entry, shape)
    }

    fn close_table(
        &mut self,
        first_item: usize,
        first_entry: usize,
        shape: Option<Shape>,
    ) -> Result<Data<'a>, Error> {
        let items = self.items.drain(first_item..);
        if self.entries.len() == first_entry {
            return Ok(Data::Sequence(items.collect(), shape));
        }
        let numbered = items
            .zip(1..)
            .map(|(item, index)| (Node { data: Data::Integer(index), span: item.span }, item));
        let entries: Vec<_> = numbered.chain(self.entries.drain(first_entry..)).collect();
        match repeated_key(&entries) {
            Some(key) => Err(self.cursor.error(Cause::RepeatedKey, key.span).within(&key.data)),
            None => Ok(Data::table(entries, shape)),
        }
    }

    /// Reads `name =` or `[key] =`, if the entry starts with one of those.
    fn key(&mut self) -> Result<Option<Node<'a>>, Error> {
        let Token { kind, span } = self.cursor.token;
        let data = match kind {
            Kind::Name if self.cursor.peek()?.is(Symbol::Equal) => {
                self.cursor.advance()?;
                Data::Text(Cow::Borrowed(span.of(self.cursor.text)))
            }
            Kind::Name if self.cursor.peek()?.is(Symbol::Colon) => {
                return Err(self.cursor.error(Cause::BareKey, span));
            }
            Kind::Symbol(Symbol::LeftBracket) => self.bracketed_key()?,
            Kind::Symbol(_)
                if self.cursor.written().starts_with(char::is_alphabetic)
                    && self.cursor.peek()?.is(Symbol::Equal) =>
            {
                return Err(self.cursor.error(Cause::ReservedWord, span));
            }
            _ => return Ok(None),
        };
        let span = self.cursor.since(span);
        self.cursor.expect(Symbol::Equal, Expected::Equal)?;
        Ok(Some(Node { data, span }))
    }

    fn bracketed_key(&mut self) -> Result<Data<'a>, Error> {
        /// The floats that equal an integer end before this.
        const INTEGER_END: f64 = -(i64::MIN as f64);

        self.cursor.advance()?;
        let Token { kind, span } = self.cursor.token;
        let invalid = |cursor: &Cursor<'_>| cursor.error(Cause::Unexpected(Expected::Key), span);
        if matches!(kind, Kind::Symbol(Symbol::LeftBrace | Symbol::Nil)) {
            return Err(invalid(&self.cursor));
        }
        let key = match self.scalar()? {
            Data::Float(float) if float.is_nan() => return Err(invalid(&self.cursor)),
            // To Lua, `[1.0]` and `[1]` are the same key.
            Data::Float(float)
                if float.fract() == 0.0 && (-INTEGER_END..INTEGER_END).contains(&float) =>
            {
                Data::Integer(float as i64)
            }
            key => key,
        };
        self.cursor.expect(Symbol::RightBracket, Expected::KeyEnd)?;
        Ok(key)
    }

    fn scalar(&mut self) -> Result<Data<'a>, Error> {
        let Token { kind, span } = self.cursor.token;
        let data = match kind {
            Kind::Symbol(Symbol::Nil) => Data::Nil,
            Kind::Symbol(Symbol::True) => Data::Bool(true),
            Kind::Symbol(Symbol::False) => Data::Bool(false),
            Kind::String => match decode(span.of(self.cursor.text), Escapes::All) {
                Ok(text) => Data::Text(text),
                Err(Fault::NotText(bytes)) => Data::Bytes(bytes),
                Err(fault) => return Err(diagnose::bad_string(self.cursor.text, span, fault)),
            },
            _ => {
                return Ok(match self.number()? {
                    Number::Integer(integer) => Data::Integer(integer),
                    Number::Float(float) => Data::Float(float),
                });
            }
        };
        self.cursor.advance()?;
        Ok(data)
    }

    /// Lua has no numeral for NaN, so its own `%q` writes `(0/0)`, and others write `1/0` for
    /// infinity. That is why a number may be divided by zero, and may stand in parentheses.
    fn number(&mut self) -> Result<Number, Error> {
        let start = self.cursor.token.span;
        let has_parentheses = self.cursor.eat(Symbol::LeftParen)?;
        let is_negative = self.cursor.eat(Symbol::Minus)?;
        let Some(mut number) = self.unsigned_number()? else {
            let is_operand =
                (has_parentheses || is_negative) && self.cursor.token.kind != Kind::End;
            return Err(if is_operand {
                self.cursor.error(Cause::Operator, start)
            } else {
                self.cursor.unexpected(Expected::Value)
            });
        };
        if is_negative {
            number = number.negated();
        }
        if self.cursor.token.is(Symbol::Slash)
            && self.cursor.peek()?.span.of(self.cursor.text) == "0"
        {
            self.cursor.advance()?;
            self.cursor.advance()?;
            number = Number::Float(number.to_float() / 0.0);
        }
        if has_parentheses && !self.cursor.eat(Symbol::RightParen)? {
            return Err(self.cursor.error(Cause::Operator, start));
        }
        Ok(number)
    }

    /// Reads a numeral or one of the limits in `math`, if one stands here.
    fn unsigned_number(&mut self) -> Result<Option<Number>, Error> {
        let Token { kind, span } = self.cursor.token;
        let number = match kind {
            Kind::Number => numbers::decode(self.cursor.written())
                .ok_or_else(|| self.cursor.error(Cause::NotDecimal, span))?,
            Kind::Name
                if self.cursor.written() == "math" && self.cursor.peek()?.is(Symbol::Dot) =>
            {
                self.math_limit(span)?
            }
            _ => return Ok(None),
        };
        self.cursor.advance()?;
        Ok(Some(number))
    }

    /// Moves from `math` to the name after its dot, and gives that name's value.
    fn math_limit(&mut self, start: Span) -> Result<Number, Error> {
        self.cursor.advance()?;
        self.cursor.advance()?;
        match self.cursor.written() {
            "huge" => Ok(Number::Float(f64::INFINITY)),
            "maxinteger" => Ok(Number::Integer(i64::MAX)),
            "mininteger" => Ok(Number::Integer(i64::MIN)),
            _ => Err(self.cursor.error(Cause::Variable, start)),
        }
    }
}

/// The shape that a comment names, if that comment is the first thing after a table's `{`.
fn marked_shape(gap: &str) -> Option<Shape> {
    let (word, _) = gap.trim_ascii_start().strip_prefix("--[[")?.split_once("]]")?;
    [Shape::List, Shape::Map].into_iter().find(|shape| shape.name() == word.trim())
}
