//! Spells strings as Lua literals.

use std::collections::BTreeSet;

use crate::limits::is_longer;

/// A longer text is written as a long string.
const LONGEST_QUOTED: usize = 80;

/// A quoted string with only the escapes that it cannot do without.
pub(super) fn quoted(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    out.push('"');
    for character in text.chars() {
        match character {
            '\\' | '"' => out.extend(['\\', character]),
            '\r' => out += "\\r",
            '\n' => out += "\\n",
            _ => out.push(character),
        }
    }
    out + "\""
}

/// A quoted string in which every unprintable character is escaped.
pub(super) fn printable(text: &str) -> String {
    let mut out = String::new();
    for character in quoted(text).chars() {
        match character {
            '\t' => out += "\\t",
            _ if is_unprintable(character) => {
                out.extend(character.to_string().bytes().map(byte_escape));
            }
            _ => out.push(character),
        }
    }
    out
}

/// As [`printable`], for a string that need not be UTF-8.
pub(super) fn printable_bytes(bytes: &[u8]) -> String {
    let mut out = String::from('"');
    for chunk in bytes.utf8_chunks() {
        let valid = printable(chunk.valid());
        out += &valid[1..valid.len() - 1];
        out.extend(chunk.invalid().iter().copied().map(byte_escape));
    }
    out + "\""
}

/// It has three digits, so that a digit may follow. Lua 5.2 has no `\u{…}`.
fn byte_escape(byte: u8) -> String {
    format!("\\{byte:03}")
}

/// Control characters, Unicode's line breaks, and the marks that reorder text on screen.
pub(super) fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Lua would turn a CR in a long string into an LF.
pub(super) fn suits_long_string(text: &str) -> bool {
    !text.contains('\r') && (text.contains('\n') || is_longer(text, LONGEST_QUOTED))
}

pub(super) fn long_string(text: &str) -> String {
    // A level is taken if a `]` is followed by that many `=`, and then by `]` or by the end.
    let after_brackets = text.split(']').skip(1);
    let taken: BTreeSet<usize> =
        after_brackets.filter(|part| part.bytes().all(|byte| byte == b'=')).map(str::len).collect();
    let mut level = 3;
    while taken.contains(&level) {
        level += 1;
    }
    let signs = "=".repeat(level);
    // Lua drops the first line break of a long string.
    let spare = if text.starts_with('\n') { "\n" } else { "" };
    format!("[{signs}[{spare}{text}]{signs}]")
}
