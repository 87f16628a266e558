//! Steps through tokens for both grammars. Saying why one does not fit is left to [`diagnose`].

use super::cause::Cause;
use super::diagnose::{self, Expected};
use super::error::Error;
use crate::Limits;
use crate::strings::Escapes;
use crate::tokens::{Kind, Span, Symbol, Token, Tokens, byte_order_mark, is_space};

/// What a text is read as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Grammar {
    /// Only what AI Studio's importer reads as Lua does.
    Snippet,
    /// Any literal of Lua 5.4.
    DataFile,
}

/// A place among the tokens of a text.
pub(super) struct Cursor<'a> {
    pub(super) text: &'a str,
    /// The token that is to be read next.
    pub(super) token: Token,
    previous: Option<Token>,
    /// The token after `token`, once it has been peeked at.
    following: Option<Token>,
    tokens: Tokens,
    grammar: Grammar,
}

impl<'a> Cursor<'a> {
    /// Starts at the first token, unless the text is longer than the limit.
    pub(super) fn new(text: &'a str, grammar: Grammar, limits: Limits) -> Result<Self, Error> {
        if limits.is_too_long(text) {
            return Err(Error::new(Cause::TooLong(limits.length), "", (0..0).into()));
        }
        let mut tokens = match grammar {
            Grammar::Snippet => Tokens::new(text),
            Grammar::DataFile => Tokens::starting_at(text, start_of_code(text)),
        };
        let token = skip_comments(&mut tokens, text, grammar)?;
        Ok(Self { text, token, previous: None, following: None, tokens, grammar })
    }

    /// The text of the current token.
    pub(super) fn written(&self) -> &'a str {
        self.token.span.of(self.text)
    }

    /// The span from `start` to the end of the last token that was read.
    pub(super) fn since(&self, start: Span) -> Span {
        (start.start..self.previous.map_or(start.end, |token| token.span.end)).into()
    }

    pub(super) fn advance(&mut self) -> Result<(), Error> {
        self.previous = Some(self.token);
        self.token = self.peek()?;
        self.following = None;
        Ok(())
    }

    /// The token after the current one.
    #[inline]
    pub(super) fn peek(&mut self) -> Result<Token, Error> {
        let token = match self.following {
            Some(token) => token,
            None => skip_comments(&mut self.tokens, self.text, self.grammar)?,
        };
        self.following = Some(token);
        Ok(token)
    }

    /// Moves past `symbol` if it stands here, and tells whether it does.
    pub(super) fn eat(&mut self, symbol: Symbol) -> Result<bool, Error> {
        if self.token.is(symbol) { self.advance().map(|()| true) } else { Ok(false) }
    }

    pub(super) fn expect(&mut self, symbol: Symbol, expected: Expected) -> Result<(), Error> {
        if self.token.is(symbol) { self.advance() } else { Err(self.unexpected(expected)) }
    }

    pub(super) fn expect_word(&mut self, word: &str, expected: Expected) -> Result<(), Error> {
        if self.written() == word { self.advance() } else { Err(self.unexpected(expected)) }
    }

    pub(super) fn expect_end(&mut self) -> Result<(), Error> {
        if self.token.kind == Kind::End { Ok(()) } else { Err(self.unexpected(Expected::End)) }
    }

    pub(super) fn error(&self, cause: Cause, span: Span) -> Error {
        Error::new(cause, self.text, span)
    }

    /// The error for the current token, which is not what the grammar allows here.
    #[cold]
    pub(super) fn unexpected(&mut self, expected: Expected) -> Error {
        let Self { text, previous, token, .. } = *self;
        let following = self.following.unwrap_or_else(|| self.tokens.next());
        let escapes = match self.grammar {
            Grammar::Snippet => Escapes::Simple,
            Grammar::DataFile => Escapes::All,
        };
        diagnose::Misfit { text, escapes, previous, token, following }.error(expected)
    }
}

/// When Lua loads a file, it skips a byte order mark, and a first line that starts with `#`.
fn start_of_code(text: &str) -> usize {
    let start = byte_order_mark(text);
    if !text[start..].starts_with('#') {
        return start;
    }
    text.find(['\n', '\r']).unwrap_or(text.len())
}

#[inline]
fn skip_comments(tokens: &mut Tokens, text: &str, grammar: Grammar) -> Result<Token, Error> {
    loop {
        let token = tokens.next_or_comment();
        let cause = match (token.kind, grammar) {
            (Kind::BlockComment | Kind::UnclosedComment, Grammar::Snippet) => Cause::BlockComment,
            (Kind::UnclosedComment, Grammar::DataFile) => Cause::CutOffComment,
            (Kind::LineComment, Grammar::Snippet) if ends_in_lone_cr(text, token) => {
                Cause::CommentEndsInCr
            }
            (Kind::LineComment | Kind::BlockComment, _) => continue,
            _ => return Ok(token),
        };
        return Err(Error::new(cause, text, token.span));
    }
}

/// Lua ends a comment at a CR, and AI Studio's importer only at an LF. They agree as long as
/// nothing stands between the two.
fn ends_in_lone_cr(text: &str, comment: Token) -> bool {
    let rest = text.as_bytes()[comment.span.end..].iter();
    !rest.take_while(|byte| **byte != b'\n').all(|byte| is_space(*byte))
}
