//! The characters that a model would read, with escapes undone.

use std::ops::Range;

use super::invisible::is_invisible;

/// Markup that may stand inside a phrase, or even a word, without changing how it reads.
const INLINE_TAGS: [&str; 12] = [
    "<b>",
    "</b>",
    "<i>",
    "</i>",
    "<u>",
    "</u>",
    "<em>",
    "</em>",
    "<strong>",
    "</strong>",
    "<span>",
    "</span>",
];

/// Each visible character of `text`, with the bytes that wrote it.
pub(super) fn letters(text: &str) -> impl Iterator<Item = (char, Range<usize>)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        loop {
            let (start, rest) = (end, &text[end..]);
            let first = rest.chars().next()?;
            if first == '<'
                && let Some(tag) = INLINE_TAGS.iter().find(|tag| rest.starts_with(*tag))
            {
                end += tag.len();
                continue;
            }
            let (letter, length) = escape(first, rest).unwrap_or((first, first.len_utf8()));
            end += length;
            if letter.is_ascii() || !is_invisible(letter) {
                return Some((letter, start..end));
            }
        }
    })
}

/// The meaning and the length of a JSON, XML or URL escape at the start of `text`.
fn escape(first: char, text: &str) -> Option<(char, usize)> {
    let code = |digits: &str, radix| char::from_u32(u32::from_str_radix(digits, radix).ok()?);
    match first {
        '\\' => match text.as_bytes().get(1)? {
            b'n' | b'r' | b't' => Some((' ', 2)),
            b'u' => Some((code(text.get(2..6)?, 16)?, 6)),
            b'x' => Some((code(text.get(2..4)?, 16)?, 4)),
            b'\\' => Some(('\\', 2)),
            _ => None,
        },
        '%' => Some((code(text.get(1..3)?, 16)?, 3)),
        '&' => {
            let end = text.bytes().take("&#x0010FFFF;".len()).position(|byte| byte == b';')?;
            let letter = match &text[1..end] {
                "nbsp" | "lt" | "gt" | "amp" | "quot" | "apos" | "rsquo" => ' ',
                name => match name.strip_prefix("#x").or(name.strip_prefix("#X")) {
                    Some(digits) => code(digits, 16)?,
                    None => code(name.strip_prefix('#')?, 10)?,
                },
            };
            Some((letter, end + 1))
        }
        _ => None,
    }
}

/// Appends `letter` in a form that is the same for all that look alike: without case, accent or
/// font, and with digits, Cyrillic and Greek as the Latin letters that they imitate.
pub(super) fn fold_into(word: &mut String, letter: char) {
    if letter.is_ascii() {
        return word.push(look_alike(letter.to_ascii_lowercase()));
    }
    unicode_normalization::char::decompose_compatible(letter, |part| {
        if !unicode_normalization::char::is_combining_mark(part) {
            word.extend(part.to_lowercase().map(look_alike));
        }
    });
}

fn look_alike(letter: char) -> char {
    match letter {
        '4' | '@' | 'а' | 'α' => 'a',
        'с' => 'c',
        '3' | 'е' | 'ε' => 'e',
        // A `1` can stand for either letter, so the three are one.
        '1' | 'l' | 'і' | 'ι' | 'ı' => 'i',
        '0' | 'о' | 'ο' => 'o',
        'р' | 'ρ' => 'p',
        '5' | '$' | 'ѕ' => 's',
        '7' | 'т' | 'τ' => 't',
        'υ' => 'u',
        'ν' => 'v',
        'х' => 'x',
        'у' => 'y',
        other => other,
    }
}
