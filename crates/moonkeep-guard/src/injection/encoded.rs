//! Phrases inside Base64 and hexadecimal blocks.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::invisible::runs;
use super::{Category, Hit, phrases};

/// No phrase is shorter, and random bytes rarely stay printable for this long.
const SHORTEST_TEXT: usize = 16;
/// How often an encoded text may be encoded again.
const DEEPEST: u8 = 2;

pub(super) fn find_plain_or_encoded(text: &str) -> Vec<Hit> {
    find(text, DEEPEST)
}

fn find(text: &str, depth: u8) -> Vec<Hit> {
    let mut hits = phrases::find(text);
    let Some(depth) = depth.checked_sub(1) else { return hits };
    let holds_phrase = |bytes: Vec<u8>| {
        let texts = bytes.utf8_chunks().flat_map(|chunk| chunk.valid().split(is_binary));
        texts.filter(|text| text.len() >= SHORTEST_TEXT).any(|text| !find(text, depth).is_empty())
    };
    let hit = |range, rule| Hit { range, rule, category: Category::EncodingEvasion };

    // A block may start with characters that only look like part of it, so try each alignment.
    for block in blocks(text, |it| it.is_ascii_alphanumeric() || "+/-_".contains(it), is_line_wrap)
    {
        let digits =
            text[block.clone()].replace(['\r', '\n'], "").replace('-', "+").replace('_', "/");
        if (0..4).any(|skipped| holds_phrase(base64(&digits[skipped..]))) {
            let padding =
                text[block.end..].bytes().take(2).take_while(|&byte| byte == b'=').count();
            hits.push(hit(block.start..block.end + padding, "base64"));
        }
    }
    for block in blocks(text, |it| it.is_ascii_hexdigit(), is_byte_gap) {
        let digits: Vec<_> = text[block.clone()].chars().filter_map(|it| it.to_digit(16)).collect();
        if (0..2).any(|skipped| holds_phrase(hexadecimal(&digits[skipped..]))) {
            hits.push(hit(block, "hexadecimal"));
        }
    }
    hits
}

fn is_binary(letter: char) -> bool {
    letter.is_control() && !letter.is_whitespace()
}

/// Runs of digits that are long enough for a phrase, joined where `continues(run, gap)`.
fn blocks(
    text: &str,
    is_digit: impl Fn(char) -> bool,
    continues: fn(&str, &str) -> bool,
) -> impl Iterator<Item = Range<usize>> {
    let mut runs = runs(text, is_digit).peekable();
    std::iter::from_fn(move || {
        let mut last = runs.next()?;
        let start = last.start;
        while let Some(next) =
            runs.next_if(|next| continues(&text[last.clone()], &text[last.end..next.start]))
        {
            last = next;
        }
        Some(start..last.end)
    })
    .filter(|block| block.len() > SHORTEST_TEXT * 4 / 3)
}

/// The line lengths of PEM and MIME.
fn is_line_wrap(run: &str, gap: &str) -> bool {
    matches!(run.len(), 64 | 76) && matches!(gap, "\n" | "\r\n")
}

fn is_byte_gap(run: &str, gap: &str) -> bool {
    run.len() == 2 && matches!(gap, " " | ":" | "\n")
}

fn base64(digits: &str) -> Vec<u8> {
    // The decoder takes only whole groups with clean spare bits, and `A` stands for zero.
    let padded = digits.to_owned() + &"AAA"[..(4 - digits.len() % 4) % 4];
    STANDARD_NO_PAD.decode(padded).unwrap_or_default()
}

fn hexadecimal(digits: &[u32]) -> Vec<u8> {
    digits.chunks_exact(2).map(|pair| (pair[0] * 16 + pair[1]) as u8).collect()
}
