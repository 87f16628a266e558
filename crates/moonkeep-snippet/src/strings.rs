//! What a string literal means.

use std::borrow::Cow;

use memchr::memchr3;

use crate::tokens::is_space;

/// Which escapes a quoted string may use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Escapes {
    /// Those of one letter or sign, such as `\n` and `\"`.
    Simple,
    /// All of Lua 5.4.
    All,
}

/// Why a literal has no text. Offsets count from its opening quote.
pub(crate) enum Fault {
    /// The backslash here starts no allowed escape.
    Escape(usize),
    /// A quoted string runs into the end of its line.
    LineBreak,
    /// The escapes spell these bytes, which are not UTF-8.
    NotText(Vec<u8>),
}

/// The text of a closed string literal. It is borrowed if the literal spells it as it is.
pub(crate) fn decode(literal: &str, escapes: Escapes) -> Result<Cow<'_, str>, Fault> {
    match literal.strip_prefix('[') {
        Some(rest) => {
            let bracket = rest.bytes().take_while(|byte| *byte == b'=').count() + 2;
            Ok(decode_long(&literal[bracket..literal.len() - bracket]))
        }
        None => decode_quoted(&literal[1..literal.len() - 1], escapes),
    }
}

/// The length of the line break that `bytes` starts with, or zero.
pub(crate) fn line_break(bytes: &[u8]) -> usize {
    match bytes {
        [b'\r', b'\n', ..] | [b'\n', b'\r', ..] => 2,
        [b'\r' | b'\n', ..] => 1,
        _ => 0,
    }
}

fn decode_long(body: &str) -> Cow<'_, str> {
    let mut rest = &body[line_break(body.as_bytes())..];
    if !rest.contains('\r') {
        return Cow::Borrowed(rest);
    }
    let mut text = String::with_capacity(rest.len());
    while let Some(end) = rest.bytes().position(|byte| matches!(byte, b'\r' | b'\n')) {
        text.push_str(&rest[..end]);
        text.push('\n');
        rest = &rest[end + line_break(&rest.as_bytes()[end..])..];
    }
    Cow::Owned(text + rest)
}

fn decode_quoted(body: &str, escapes: Escapes) -> Result<Cow<'_, str>, Fault> {
    let mut text = Vec::new();
    let mut rest = body.as_bytes();
    while let Some(stop) = memchr3(b'\\', b'\r', b'\n', rest) {
        if rest[stop] != b'\\' {
            return Err(Fault::LineBreak);
        }
        text.extend_from_slice(&rest[..stop]);
        let escape = &rest[stop + 1..];
        let length = match escape.first().copied().and_then(simple_escape) {
            Some(byte) => {
                text.push(byte);
                Some(1)
            }
            None if escapes == Escapes::All => other_escape(escape, &mut text),
            None => None,
        };
        rest = &escape[length.ok_or(Fault::Escape(body.len() - escape.len()))?..];
    }
    if rest.len() == body.len() {
        return Ok(Cow::Borrowed(body));
    }
    text.extend_from_slice(rest);
    String::from_utf8(text).map(Cow::Owned).map_err(|error| Fault::NotText(error.into_bytes()))
}

fn simple_escape(letter: u8) -> Option<u8> {
    Some(match letter {
        b'a' => 0x07,
        b'b' => 0x08,
        b'f' => 0x0c,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'v' => 0x0b,
        b'\\' | b'"' | b'\'' => letter,
        _ => return None,
    })
}

/// Adds what the escape after a backslash stands for, and returns the escape's length.
fn other_escape(escape: &[u8], text: &mut Vec<u8>) -> Option<usize> {
    let (byte, length) = match escape.first()? {
        b'z' => return Some(1 + escape[1..].iter().take_while(|byte| is_space(**byte)).count()),
        b'u' => {
            let (code, length) = code_point(escape)?;
            push_code_point(code, text)?;
            return Some(length);
        }
        b'\r' | b'\n' => (b'\n'.into(), line_break(escape)),
        b'x' => (number(escape.get(1..3)?, 16)?, 3),
        _ => {
            let length = escape.iter().take(3).take_while(|byte| byte.is_ascii_digit()).count();
            (number(&escape[..length], 10)?, length)
        }
    };
    text.push(u8::try_from(byte).ok()?);
    Some(length)
}

/// Encodes a number as UTF-8 does. Like Lua, this allows surrogates and goes on up to 31 bits.
fn push_code_point(code: u32, text: &mut Vec<u8>) -> Option<()> {
    if code < 0x80 {
        text.push(code as u8);
        return Some(());
    }
    // Each continuation byte holds six bits, and takes one bit away from the first byte's six.
    let continuations = (1..=5).find(|count| code >> (6 + 5 * count) == 0)?;
    let length_mark = !(0x7f_u8 >> continuations);
    text.push(length_mark | (code >> (6 * continuations)) as u8);
    text.extend((0..continuations).rev().map(|place| 0x80 | (code >> (6 * place)) as u8 & 0x3f));
    Some(())
}

/// The value and the length of the `u{…}` that `escape` starts with.
pub(crate) fn code_point(escape: &[u8]) -> Option<(u32, usize)> {
    let rest = escape.strip_prefix(b"u{")?;
    let length = rest.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
    (rest.get(length) == Some(&b'}')).then_some((number(&rest[..length], 16)?, length + 3))
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    digits.first()?;
    digits.iter().try_fold(0_u32, |sum, digit| {
        sum.checked_mul(radix)?.checked_add(char::from(*digit).to_digit(radix)?)
    })
}
