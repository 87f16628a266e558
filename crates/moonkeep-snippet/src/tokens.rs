//! Lua's tokens, from `full_moon`'s lazy lexer. No other module knows that lexer's quirks.

use std::borrow::Cow;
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

/// Whether Lua takes this byte for whitespace.
pub(crate) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// A text of the same length that `full_moon` splits where Lua splits the original.
///
/// Only positions are taken from the lexer, and contents from the original, so it does no harm
/// that this also changes strings and comments.
fn disarm(text: &str) -> Cow<'_, str> {
    let stand_in = |byte| match byte {
        // A backtick makes the lexer panic.
        b'`' => b'$',
        // It lets a comment run on past a lone CR.
        b'\r' => b'\n',
        // It does not know these two as whitespace.
        b'\x0b' | b'\x0c' => b' ',
        other => other,
    };
    let has_skips = text.contains("\\z");
    // Without an early exit, this loop is vectorized.
    if !text.bytes().fold(has_skips, |found, byte| found | (stand_in(byte) != byte)) {
        return text.into();
    }
    let mut bytes: Vec<u8> = text.bytes().map(stand_in).collect();
    // It allows a single line break after `\z`. One has to stay, in case this is a comment.
    for (start, _) in has_skips.then(|| text.match_indices("\\z")).into_iter().flatten() {
        let skipped = bytes[start + 2..].iter_mut().take_while(|byte| is_space(**byte));
        skipped.filter(|byte| **byte == b'\n').skip(1).for_each(|byte| *byte = b' ');
    }
    String::from_utf8(bytes).expect("only ASCII was replaced, by ASCII").into()
}
