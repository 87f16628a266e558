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
        let digits = base64_digits(&text[block.clone()]);
        if (0..4).any(|skipped| holds_phrase(base64(&digits[skipped..]))) {
            let padding =
                text[block.end..].bytes().take(2).take_while(|&byte| byte == b'=').count();
            hits.push(hit(block.start..block.end + padding, "base64"));
        }
    }
    for block in blocks(text, |it| it.is_ascii_hexdigit(), is_byte_gap) {
        if (0..2).any(|skipped| holds_phrase(hexadecimal(&text[block.clone()], skipped))) {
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

/// The digits of a block in the standard alphabet, with three zeros to fill the last group from.
fn base64_digits(block: &str) -> Vec<u8> {
    let mut digits = Vec::with_capacity(block.len() + 3);
    digits.extend(block.bytes().chain(*b"AAA").filter_map(|byte| match byte {
        b'\r' | b'\n' => None,
        b'-' => Some(b'+'),
        b'_' => Some(b'/'),
        digit => Some(digit),
    }));
    digits
}

/// The decoder takes only whole groups.
fn base64(digits: &[u8]) -> Vec<u8> {
    STANDARD_NO_PAD.decode(&digits[..digits.len() / 4 * 4]).unwrap_or_default()
}

fn hexadecimal(block: &str, skipped: usize) -> Vec<u8> {
    let mut digits = block.chars().filter_map(|it| it.to_digit(16)).skip(skipped);
    std::iter::from_fn(|| Some((digits.next()? * 16 + digits.next()?) as u8)).collect()
}
