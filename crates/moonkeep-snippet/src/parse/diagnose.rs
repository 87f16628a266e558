//! From a token that does not fit to what probably happened to the text.

use super::cause::Cause;
use super::error::Error;
use crate::strings::{Escapes, Fault, decode};
use crate::tokens::{Kind, Span, Symbol, Token, binary_operator};

const CURLY_QUOTES: [char; 10] = ['“', '”', '„', '‘', '’', '‚', '«', '»', '‹', '›'];

/// What the grammar allows at some point.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Expected {
    DataFile,
    Snippet,
    Append,
    Table,
    Key,
    KeyEnd,
    Equal,
    Value,
    Separator,
    End,
}

/// A token that does not fit, with its neighbours.
pub(super) struct Misfit<'a> {
    pub(super) text: &'a str,
    pub(super) escapes: Escapes,
    pub(super) previous: Option<Token>,
    pub(super) token: Token,
    pub(super) following: Token,
}

impl Misfit<'_> {
    pub(super) fn error(&self, expected: Expected) -> Error {
        let Token { kind, span } = self.token;
        let rest = &self.text[span.start..];
        let (cause, span) = match (kind, self.previous) {
            _ if rest.starts_with('`') || rest.starts_with("~~~") => {
                let marks = rest.bytes().take_while(|byte| matches!(byte, b'`' | b'~')).count();
                (Cause::CodeFence, (span.start..span.start + marks).into())
            }
            (Kind::End, None) => (Cause::Empty, (0..0).into()),
            (Kind::End, Some(last)) => (Cause::CutOff, (last.span.end..last.span.end).into()),
            (Kind::UnclosedString, _) if expected != Expected::End => return self.unclosed(),
            _ => (self.cause(expected), span),
        };
        Error::new(cause, self.text, span)
    }

    fn cause(&self, expected: Expected) -> Cause {
        let Self { token, following, .. } = *self;
        let written = token.span.of(self.text);
        let stray = written.chars().next().filter(|_| token.kind == Kind::Stray);
        if let Some(cause) = stray.and_then(substitute) {
            return cause;
        }
        let follows_quote = self.previous.is_some_and(|previous| {
            previous.span.end == token.span.start
                && previous.span.of(self.text).ends_with(['"', '\''])
        });
        let rest = self.text[token.span.start..].trim_end();
        let is_half_bracket = rest.trim_start_matches('[').bytes().all(|byte| byte == b'=');
        match (expected, token.kind) {
            (Expected::End, _) if written == "CONFIG" => Cause::SecondSnippet,
            (Expected::End, _) => Cause::Unexpected(expected),
            // The rest of a cut-off word may have made it right.
            (_, Kind::Name) if following.kind == Kind::End && self.previous.is_some() => {
                Cause::CutOff
            }
            (Expected::Value | Expected::Key, _) if is_half_bracket => Cause::CutOff,
            (Expected::Value, Kind::Name) => match following.kind {
                Kind::Symbol(Symbol::Equal) => Cause::BareKey,
                Kind::Symbol(Symbol::LeftParen | Symbol::LeftBrace) | Kind::String => Cause::Call,
                _ => Cause::Variable,
            },
            (Expected::Value, Kind::Symbol(Symbol::Nil)) => Cause::Nil,
            (Expected::Value, Kind::Symbol(Symbol::Function)) => Cause::Function,
            (Expected::Value, Kind::Symbol(Symbol::Not | Symbol::Hash | Symbol::LeftParen)) => {
                Cause::Operator
            }
            (Expected::Separator, Kind::Symbol(Symbol::Colon | Symbol::Equal)) => Cause::BareKey,
            (Expected::Separator, Kind::Name | Kind::Number | Kind::Stray) if follows_quote => {
                Cause::InnerQuote
            }
            (Expected::Separator | Expected::KeyEnd, _) if binary_operator(token).is_some() => {
                Cause::Operator
            }
            _ => Cause::Unexpected(expected),
        }
    }

    fn unclosed(&self) -> Error {
        let span = self.token.span;
        let literal = span.of(self.text);
        let line = first_line(literal);
        let is_last_line = self.text[span.start + line.len()..].trim().is_empty();
        if literal.starts_with('[') || (is_last_line && !line.trim_end().ends_with('}')) {
            return Error::new(Cause::CutOffString, self.text, span);
        }
        // A bad escape says more than the missing quote does. The space stands in for that quote.
        let fault = decode(&format!("{line} "), self.escapes).err();
        bad_string(self.text, span, fault.unwrap_or(Fault::LineBreak))
    }
}

fn first_line(text: &str) -> &str {
    text.split(['\r', '\n']).next().unwrap_or_default()
}

/// The error for a quoted string that has no text.
pub(super) fn bad_string(text: &str, span: Span, fault: Fault) -> Error {
    let line = first_line(span.of(text)).trim_end_matches([' ', '\t', ',', ';', '}']);
    let last = |length: usize| (span.start + line.len() - length..span.start + line.len()).into();
    let (cause, span) = match (fault, line.chars().next_back()) {
        (Fault::Escape(offset), _) => {
            (Cause::Escape, (span.start + offset..span.start + offset + 1).into())
        }
        (_, Some(quote)) if CURLY_QUOTES.contains(&quote) => {
            (Cause::CurlyQuote, last(quote.len_utf8()))
        }
        _ if line.ends_with("\\\"") || line.ends_with("\\'") => (Cause::EscapedQuote, last(2)),
        _ => (Cause::LineBreakInString, span),
    };
    Error::new(cause, text, span)
}

/// The cause, if this is a character that word processors, chats and web pages put into text.
fn substitute(character: char) -> Option<Cause> {
    Some(match character {
        _ if CURLY_QUOTES.contains(&character) => Cause::CurlyQuote,
        '\u{a0}' | '\u{2007}' | '\u{202f}' => Cause::NoBreakSpace(character),
        '\u{ad}'
        | '\u{200b}'..='\u{200f}'
        | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{2069}'
        | '\u{feff}' => Cause::Invisible(character),
        _ if character.is_whitespace() || character.is_control() => Cause::Invisible(character),
        '‐'..='―' | '−' => Cause::Dash,
        _ => return None,
    })
}
