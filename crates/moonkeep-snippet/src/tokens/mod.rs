//! Lua's tokens, from `full_moon`'s lazy lexer. No other module knows that lexer's quirks.

mod abridge;

use std::ops::Range;

use full_moon::LuaVersion;
pub(crate) use full_moon::tokenizer::Symbol;
use full_moon::tokenizer::{Lexer, LexerResult, TokenType};

use self::abridge::{Offsets, abridge};

/// The length of the byte order mark that `text` starts with, or zero.
pub(crate) fn byte_order_mark(text: &str) -> usize {
    const MARK: char = '\u{feff}';
    if text.starts_with(MARK) { MARK.len_utf8() } else { 0 }
}

/// A range of bytes in a text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) start: usize,
    pub(crate) end: usize,
}

impl Span {
    pub(crate) fn of(self, text: &str) -> &str {
        &text[self.start..self.end]
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start, end: range.end }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Name,
    /// Starts like a number, but may be malformed.
    Number,
    /// A closed string. Its escapes are not checked yet.
    String,
    UnclosedString,
    /// A keyword or punctuation.
    Symbol(Symbol),
    LineComment,
    BlockComment,
    /// A block comment that runs to the end of the text.
    UnclosedComment,
    /// A character that starts no token.
    Stray,
    End,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Token {
    pub(crate) kind: Kind,
    pub(crate) span: Span,
}

impl Token {
    pub(crate) fn is(self, symbol: Symbol) -> bool {
        self.kind == Kind::Symbol(symbol)
    }
}

/// The tokens of a text, without whitespace. After the last one comes [`Kind::End`], forever.
pub(crate) struct Tokens {
    lexer: Lexer,
    offsets: Offsets,
    length: usize,
}

impl Tokens {
    pub(crate) fn new(text: &str) -> Self {
        Self::starting_at(text, byte_order_mark(text))
    }

    /// The tokens from the offset `start` on. Their spans still count from the start of `text`.
    pub(crate) fn starting_at(text: &str, start: usize) -> Self {
        let (abridged, offsets) = abridge(text, start);
        Self::of_abridged(&abridged, offsets, text.len())
    }

    fn of_abridged(abridged: &str, offsets: Offsets, length: usize) -> Self {
        Self { lexer: Lexer::new_lazy(abridged, LuaVersion::lua54()), offsets, length }
    }

    /// The next token or comment.
    #[inline]
    pub(crate) fn next_or_comment(&mut self) -> Token {
        loop {
            let result = self.lexer.process_next();
            let (token, is_whole) = match &result {
                Some(LexerResult::Ok(token)) => (token, true),
                Some(LexerResult::Recovered(token, _)) => (token, false),
                Some(LexerResult::Fatal(errors)) => {
                    let Some((start, end)) = errors.first().map(|error| error.range()) else {
                        continue;
                    };
                    return self.token(Kind::Stray, start.bytes(), end.bytes());
                }
                None => return Token { kind: Kind::End, span: (self.length..self.length).into() },
            };
            let kind = match token.token_type() {
                TokenType::Whitespace { .. } | TokenType::Eof => continue,
                TokenType::Symbol { symbol } => Kind::Symbol(*symbol),
                TokenType::Identifier { .. } => Kind::Name,
                TokenType::Number { .. } => Kind::Number,
                TokenType::StringLiteral { .. } if is_whole => Kind::String,
                TokenType::StringLiteral { .. } => Kind::UnclosedString,
                TokenType::SingleLineComment { .. } => Kind::LineComment,
                TokenType::MultiLineComment { .. } if is_whole => Kind::BlockComment,
                TokenType::MultiLineComment { .. } => Kind::UnclosedComment,
                _ => Kind::Stray,
            };
            return self.token(kind, token.start_position().bytes(), token.end_position().bytes());
        }
    }

    /// The next token.
    pub(crate) fn next(&mut self) -> Token {
        loop {
            let token = self.next_or_comment();
            if !matches!(token.kind, Kind::LineComment | Kind::BlockComment | Kind::UnclosedComment)
            {
                return token;
            }
        }
    }

    fn token(&mut self, kind: Kind, start: usize, end: usize) -> Token {
        Token { kind, span: (self.offsets.original(start)..self.offsets.original(end)).into() }
    }
}

/// Whether one of these characters may stand outside the strings and comments of a text.
#[cfg(feature = "analysis")]
pub(crate) fn code_contains(text: &str, characters: &[u8]) -> bool {
    let (code, _) = abridge(text, 0);
    characters.iter().any(|character| code.as_bytes().contains(character))
}

/// The operator, if this token can stand between two operands.
pub(crate) fn binary_operator(token: Token) -> Option<Symbol> {
    use Symbol::*;
    match token.kind {
        Kind::Symbol(
            operator @ (And | Or | TwoDots | Plus | Minus | Star | Slash | DoubleSlash | Percent
            | Caret | Ampersand | Pipe | Tilde | DoubleLessThan | DoubleGreaterThan
            | TwoEqual | TildeEqual | LessThan | LessThanEqual | GreaterThan
            | GreaterThanEqual),
        ) => Some(operator),
        _ => None,
    }
}

/// Whether a text can stand as a key without brackets and quotes.
pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && Symbol::from_str(text, LuaVersion::lua54()).is_none()
}

/// Whether Lua takes this byte for whitespace.
pub(crate) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}
