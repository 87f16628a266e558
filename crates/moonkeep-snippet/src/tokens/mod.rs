//! Lua's tokens, from `full_moon`'s lazy lexer. No other module knows that lexer's quirks.

use std::ops::Range;

use full_moon::LuaVersion;
pub(crate) use full_moon::tokenizer::Symbol;
use full_moon::tokenizer::{Lexer, LexerResult, TokenType};

pub(crate) const BYTE_ORDER_MARK: char = '\u{feff}';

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
    /// The bytes before what the lexer sees.
    skipped: usize,
    length: usize,
}

impl Tokens {
    pub(crate) fn new(text: &str) -> Self {
        let code = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        Self {
            lexer: Lexer::new_lazy(&disarm(code), LuaVersion::lua54()),
            skipped: text.len() - code.len(),
            length: text.len(),
        }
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
                TokenType::MultiLineComment { .. } => Kind::BlockComment,
                _ => Kind::Stray,
            };
            return self.token(kind, token.start_position().bytes(), token.end_position().bytes());
        }
    }

    /// The next token.
    pub(crate) fn next(&mut self) -> Token {
        loop {
            let token = self.next_or_comment();
            if !matches!(token.kind, Kind::LineComment | Kind::BlockComment) {
                return token;
            }
        }
    }

    fn token(&self, kind: Kind, start: usize, end: usize) -> Token {
        Token { kind, span: (self.skipped + start..self.skipped + end).into() }
    }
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

/// Whether Lua takes this byte for whitespace.
pub(crate) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// A text of the same length that `full_moon` splits where Lua splits the original.
///
/// Only positions are taken from the lexer, and contents from the original, so it does no harm
/// that this also changes strings and comments.
fn disarm(text: &str) -> String {
    let mut is_after_break = false;
    let stand_in = |byte| {
        if !is_space(byte) {
            is_after_break = false;
            // A backtick makes the lexer panic.
            return if byte == b'`' { b'$' } else { byte };
        }
        // It lets a comment run on past a lone CR, knows no form feed, and allows only one line
        // break after `\z`. So whitespace becomes spaces, with an LF for its first line break.
        let is_first_break = matches!(byte, b'\r' | b'\n') && !is_after_break;
        is_after_break |= is_first_break;
        if is_first_break { b'\n' } else { b' ' }
    };
    String::from_utf8(text.bytes().map(stand_in).collect()).expect("ASCII was replaced by ASCII")
}
