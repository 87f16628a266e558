//! Prepares a text for `full_moon`'s lexer.
//!
//! The lexer copies every string, comment and run of whitespace character by character, which is
//! most of its work. This crate takes only kinds and positions from it, and reads contents from the
//! original. So the lexer gets an abridged text, in which strings and comments are empty and each
//! run of whitespace is one character. [`Offsets`] leads from that text back to the original.

use std::ops::Range;

use memchr::{memchr2, memmem};

use super::is_space;

/// Translates offsets in an abridged text to offsets in its original.
pub(super) struct Offsets {
    /// The cuts that no translated offset has reached yet.
    cuts: std::iter::Peekable<std::vec::IntoIter<Cut>>,
    /// The total length of the other cuts.
    removed: usize,
}

/// This many bytes are left out before an offset of the abridged text.
struct Cut {
    before: usize,
    length: usize,
}

impl Offsets {
    /// The offset in the original. The arguments of successive calls must not decrease.
    #[inline]
    pub(super) fn original(&mut self, offset: usize) -> usize {
        while let Some(cut) = self.cuts.next_if(|cut| cut.before <= offset) {
            self.removed += cut.length;
        }
        offset + self.removed
    }
}

/// Abridges `text` from the offset `start` on, so that `full_moon` splits the result where Lua
/// splits the original.
///
/// Abridging ends at a string or comment that is not closed, and at a quoted string that spans
/// lines. The lexer gets to see that one, and all that follows it, in full.
pub(super) fn abridge(text: &str, start: usize) -> (String, Offsets) {
    let mut short = Vec::new();
    let mut cuts = Vec::new();
    let mut rest = &text.as_bytes()[start..];
    loop {
        let plain = rest.iter().take_while(|byte| is_plain(**byte)).count();
        short.extend_from_slice(&rest[..plain]);
        rest = &rest[plain..];
        let Some((content, end)) = measure(rest) else { break };
        match rest[0] {
            // Of all whitespace, the lexer is quickest with an LF.
            first if is_space(first) => short.push(b'\n'),
            b'`' => short.push(BACKTICK_STAND_IN),
            _ => short.extend_from_slice(&rest[..content.start]),
        }
        if !content.is_empty() {
            cuts.push(Cut { before: short.len(), length: content.len() });
        }
        short.extend_from_slice(&rest[content.end..end]);
        rest = &rest[end..];
    }
    short.extend(normalize(rest));
    let short = String::from_utf8(short).expect("only whole characters were cut or replaced");
    (short, Offsets { cuts: cuts.into_iter().peekable(), removed: start })
}

/// A backtick makes the lexer panic. It takes this character for a stray one, as Lua takes both.
const BACKTICK_STAND_IN: u8 = b'$';

/// Whether this byte starts nothing that is cut or replaced.
fn is_plain(byte: u8) -> bool {
    !matches!(byte, b'"' | b'\'' | b'[' | b'-' | b'`') && !is_space(byte)
}

/// For whatever `rest` starts with, gives the part that can be left out, and the whole length.
fn measure(rest: &[u8]) -> Option<(Range<usize>, usize)> {
    let open_ended = |start, end| Some((start..end, end));
    match rest {
        [] => None,
        [b'"' | b'\'', ..] => closing_quote(rest).map(|end| (1..end, end + 1)),
        [b'-', b'-', comment @ ..] => match long_bracket(comment) {
            Some(bracket) => long_content(rest, 2 + bracket, bracket),
            None => open_ended(2, memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())),
        },
        [first, ..] if is_space(*first) => {
            open_ended(1, rest.iter().take_while(|byte| is_space(**byte)).count())
        }
        _ => match long_bracket(rest) {
            Some(bracket) => long_content(rest, bracket, bracket),
            None => open_ended(1, 1),
        },
    }
}

/// The offset of the quote that closes the string at the start of `rest`, if it is on the same line.
fn closing_quote(rest: &[u8]) -> Option<usize> {
    let mut end = 1;
    loop {
        end += memchr2(rest[0], b'\\', rest.get(end..)?)?;
        if rest[end] != b'\\' {
            return memchr2(b'\n', b'\r', &rest[..end]).is_none().then_some(end);
        }
        end += 2;
    }
}

/// The length of the opening bracket, such as `[==[`, that `rest` starts with.
fn long_bracket(rest: &[u8]) -> Option<usize> {
    let level = rest.strip_prefix(b"[")?.iter().take_while(|byte| **byte == b'=').count();
    (rest.get(level + 1) == Some(&b'[')).then_some(level + 2)
}

/// Measures a long string or comment whose content begins at `start`, after a bracket of this length.
fn long_content(rest: &[u8], start: usize, bracket: usize) -> Option<(Range<usize>, usize)> {
    let mut closing = vec![b'='; bracket];
    closing[0] = b']';
    closing[bracket - 1] = b']';
    let end = start + memmem::find(&rest[start..], &closing)?;
    Some((start..end, end + bracket))
}

/// Replaces the bytes that the lexer treats differently from Lua, and keeps the length.
///
/// The lexer lets a comment run on past a lone CR, knows no form feed, and allows only one line
/// break after `\z`. So whitespace becomes spaces, with an LF for the first line break of each run.
fn normalize(text: &[u8]) -> impl Iterator<Item = u8> {
    let mut is_after_break = false;
    text.iter().map(move |&byte| {
        if !is_space(byte) {
            is_after_break = false;
            return if byte == b'`' { BACKTICK_STAND_IN } else { byte };
        }
        let is_first_break = matches!(byte, b'\r' | b'\n') && !is_after_break;
        is_after_break |= is_first_break;
        if is_first_break { b'\n' } else { b' ' }
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::tokens::{Kind, Span, Tokens};

    #[test]
    fn contents_are_left_out_up_to_a_string_that_spans_lines() {
        let text = "a  = [=[x]]]=] -- b\r\n'\\'' --[[c]] 'd\\\r\n' 'e'";
        assert_eq!(abridge(text, 0).0, "a\n=\n[=[]=]\n--\n''\n--[[]]\n'd\\\n ' 'e'");
    }

    fn split(mut tokens: Tokens) -> Vec<(Kind, Span)> {
        let all = std::iter::repeat_with(|| tokens.next_or_comment());
        all.take_while(|it| it.kind != Kind::End).map(|it| (it.kind, it.span)).collect()
    }

    proptest! {
        #![proptest_config(Config {
            cases: 4096, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default()
        })]

        #[test]
        fn abridging_changes_no_token(text in r#"(["'\[\]=\\zü`1 \r\n\x0c-]|--|\[\[|\]\]|\[=\[|\]=\]){0,24}"#) {
            let whole = String::from_utf8(normalize(text.as_bytes()).collect()).unwrap();
            let unchanged = Offsets { cuts: Vec::new().into_iter().peekable(), removed: 0 };
            let expected = split(Tokens::of_abridged(&whole, unchanged, text.len()));
            prop_assert_eq!(split(Tokens::new(&text)), expected);
        }
    }
}
