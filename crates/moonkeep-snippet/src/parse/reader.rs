//! The grammar of snippets. Saying why a token does not fit is left to [`super::diagnose`].

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use moonkeep_value::{Key, Value};

use super::diagnose::{self, Expected};
use super::error::{Cause, Error};
use crate::strings::{Escapes, decode};
use crate::tokens::{Kind, Span, Symbol, Token, Tokens, is_space};

pub(super) struct Reader<'a> {
    text: &'a str,
    tokens: Tokens,
    token: Token,
    previous: Option<Token>,
    max_depth: usize,
    /// The items of all open tables. Sharing one buffer lets each list be allocated at its size.
    items: Vec<Value>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(text: &'a str, max_depth: usize) -> Result<Self, Error> {
        let mut tokens = Tokens::new(text);
        let token = skip_comments(&mut tokens, text)?;
        Ok(Self { text, tokens, token, previous: None, max_depth, items: Vec::new() })
    }

    /// Reads `CONFIG["NAME"][#CONFIG["NAME"]+1] =`, and gives the name.
    pub(super) fn head(&mut self) -> Result<String, Error> {
        let (name, _) = self.list_name(Expected::Snippet)?;
        self.expect(Symbol::LeftBracket, Expected::Append)?;
        self.expect(Symbol::Hash, Expected::Append)?;
        let (again, span) = self.list_name(Expected::Append)?;
        if again != name {
            return Err(Error::new(Cause::TwoNames, self.text, span));
        }
        self.expect(Symbol::Plus, Expected::Append)?;
        self.expect_word("1", Expected::Append)?;
        self.expect(Symbol::RightBracket, Expected::Append)?;
        self.expect(Symbol::Equal, Expected::Equal)?;
        Ok(name)
    }

    /// Reads a table, and the end of the text.
    pub(super) fn last_table(&mut self) -> Result<Value, Error> {
        let table = self.table(0)?;
        if self.token.kind == Kind::End { Ok(table) } else { Err(self.unexpected(Expected::End)) }
    }

    fn list_name(&mut self, expected: Expected) -> Result<(String, Span), Error> {
        self.expect_word("CONFIG", expected)?;
        self.expect(Symbol::LeftBracket, expected)?;
        let span = self.token.span;
        let name = self.string(expected)?;
        self.expect(Symbol::RightBracket, expected)?;
        Ok((name, span))
    }

    fn table(&mut self, depth: usize) -> Result<Value, Error> {
        if depth > self.max_depth {
            return Err(Error::new(Cause::TooDeep(self.max_depth), self.text, self.token.span));
        }
        self.expect(Symbol::LeftBrace, Expected::Table)?;
        let first_item = self.items.len();
        let mut named = BTreeMap::new();
        while !self.token.is(Symbol::RightBrace) {
            if self.token.is(Symbol::LeftBracket) {
                self.named_entry(&mut named, depth)?;
            } else {
                let item = self.value(depth)?;
                self.items.push(item);
            }
            if !self.token.is(Symbol::Comma) && !self.token.is(Symbol::Semicolon) {
                break;
            }
            self.advance()?;
        }
        self.expect(Symbol::RightBrace, Expected::Separator)?;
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
        self.advance()?;
        let span = self.token.span;
        let Entry::Vacant(entry) = named.entry(self.string(Expected::Key)?) else {
            return Err(Error::new(Cause::RepeatedKey, self.text, span));
        };
        self.expect(Symbol::RightBracket, Expected::KeyEnd)?;
        self.expect(Symbol::Equal, Expected::Equal)?;
        entry.insert(self.value(depth)?);
        Ok(())
    }

    fn value(&mut self, depth: usize) -> Result<Value, Error> {
        let Token { kind, span } = self.token;
        let value = match kind {
            Kind::Symbol(Symbol::LeftBrace) => return self.table(depth + 1),
            Kind::String => return self.string(Expected::Value).map(Value::String),
            Kind::Symbol(Symbol::True) => Value::Bool(true),
            Kind::Symbol(Symbol::False) => Value::Bool(false),
            Kind::Number => self.number(1)?,
            Kind::Symbol(Symbol::Minus) => {
                self.advance()?;
                match self.token.kind {
                    Kind::Number if self.token.span.start == span.end => self.number(-1)?,
                    Kind::End => return Err(self.unexpected(Expected::Value)),
                    _ => return Err(Error::new(Cause::Operator, self.text, span)),
                }
            }
            _ => return Err(self.unexpected(Expected::Value)),
        };
        self.advance()?;
        Ok(value)
    }

    /// As in Lua, the sign applies afterwards, and digits too large for an integer give a float.
    fn number(&self, sign: i8) -> Result<Value, Error> {
        let digits = self.token.span.of(self.text);
        if let Ok(integer) = digits.parse::<i64>() {
            return Ok(Value::Integer(integer * i64::from(sign)));
        }
        let is_decimal = digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        let cause = match digits.parse::<f64>().ok().filter(|_| is_decimal) {
            Some(float) if float.is_finite() => return Ok(Value::Float(float * f64::from(sign))),
            Some(_) => Cause::HugeNumber,
            None => Cause::NotDecimal,
        };
        Err(Error::new(cause, self.text, self.token.span))
    }

    fn string(&mut self, expected: Expected) -> Result<String, Error> {
        let Token { kind: Kind::String, span } = self.token else {
            return Err(self.unexpected(expected));
        };
        let text = decode(span.of(self.text), Escapes::Simple)
            .map_err(|fault| diagnose::bad_string(self.text, span, fault))?;
        self.advance()?;
        Ok(text.into_owned())
    }

    fn expect(&mut self, symbol: Symbol, expected: Expected) -> Result<(), Error> {
        if self.token.is(symbol) { self.advance() } else { Err(self.unexpected(expected)) }
    }

    fn expect_word(&mut self, word: &str, expected: Expected) -> Result<(), Error> {
        let is_word = self.token.span.of(self.text) == word;
        if is_word { self.advance() } else { Err(self.unexpected(expected)) }
    }

    fn advance(&mut self) -> Result<(), Error> {
        self.previous = Some(self.token);
        self.token = skip_comments(&mut self.tokens, self.text)?;
        Ok(())
    }

    #[cold]
    fn unexpected(&mut self, expected: Expected) -> Error {
        let (previous, following) = (self.previous, self.tokens.next());
        diagnose::Misfit { text: self.text, previous, token: self.token, following }.error(expected)
    }
}

#[inline]
fn skip_comments(tokens: &mut Tokens, text: &str) -> Result<Token, Error> {
    loop {
        let token = tokens.next_or_comment();
        match token.kind {
            Kind::BlockComment => return Err(Error::new(Cause::BlockComment, text, token.span)),
            // Lua ends a comment at a CR, and AI Studio's importer only at an LF. They agree as
            // long as nothing stands between the two.
            Kind::LineComment => {
                let rest = text.as_bytes()[token.span.end..].iter();
                if !rest.take_while(|byte| **byte != b'\n').all(|byte| is_space(*byte)) {
                    return Err(Error::new(Cause::CommentEndsInCr, text, token.span));
                }
            }
            _ => return Ok(token),
        }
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
