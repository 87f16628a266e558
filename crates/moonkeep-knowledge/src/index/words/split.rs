//! Cutting text into words, the same way for documents and for queries.

use icu_casemap::CaseMapper;
use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};
use unicode_segmentation::UnicodeSegmentation as _;

/// What the index holds of a piece of text.
#[derive(Debug, PartialEq)]
pub(super) enum Piece<'a> {
    Word(&'a str),
    /// Characters of a script in which spaces do not set the words apart.
    Run(&'a str),
    /// A technical term such as `hr-204` or `.net`, or a Korean word. Its parts follow it.
    Term(String),
}

/// Takes away the differences that people do not mean: letter case, accents, ligatures, widths and
/// invisible characters.
pub(super) fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let decomposed = DecomposingNormalizerBorrowed::new_nfkd().normalize(text);
    let mut plain = String::with_capacity(text.len());
    for character in CaseMapper::new().fold_string(&decomposed).chars() {
        match character {
            // Accents, and the optional vowel signs of Hebrew and Arabic. The marks of other scripts
            // are letters in all but name.
            '\u{300}'..='\u{36F}' | '\u{591}'..='\u{5BD}' | '\u{5C1}'..='\u{5C2}' => {}
            '\u{640}' | '\u{64B}'..='\u{65F}' | '\u{670}' => {}
            // The soft hyphen, joiners, marks of direction and selectors of variants.
            '\u{AD}'
            | '\u{200C}'..='\u{200F}'
            | '\u{2060}'
            | '\u{FE00}'..='\u{FE0F}'
            | '\u{FEFF}' => {}
            // Unicode does not take these letters apart, but people type them without the stroke.
            'ł' => plain.push('l'),
            'ø' => plain.push('o'),
            'đ' | 'ð' => plain.push('d'),
            'ħ' => plain.push('h'),
            'ı' => plain.push('i'),
            'æ' => plain.push_str("ae"),
            'œ' => plain.push_str("oe"),
            '’' | '‘' => plain.push('\''),
            '\u{2010}' => plain.push('-'),
            other => plain.push(other),
        }
    }
    ComposingNormalizerBorrowed::new_nfc().normalize(&plain).into_owned()
}

/// The pieces of a [folded](fold) text, in their order.
pub(super) fn pieces(text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    for (start, end) in chains(text) {
        let (chain, first) = (&text[start..end], pieces.len());
        let mut rest = chain;
        while let Some(at) = rest.find(|it: char| !it.is_ascii_punctuation()) {
            rest = &rest[at..];
            let is_run = rest.starts_with(is_unspaced);
            let length =
                rest.find(|it: char| it.is_ascii_punctuation() || is_unspaced(it) != is_run);
            let part;
            (part, rest) = rest.split_at(length.unwrap_or(rest.len()));
            pieces.push(match symbols_at_start(&text[end..]) {
                _ if is_run => Piece::Run(part),
                symbols if rest.is_empty() => Piece::Word(&text[end - part.len()..end + symbols]),
                _ => Piece::Word(part),
            });
        }
        let has_dot = text[..start].strip_suffix('.').is_some_and(|before| {
            before.chars().next_back().is_none_or(|it| it.is_whitespace() || "(\"'`".contains(it))
        });
        let parts = &pieces[first..];
        let is_term = match parts.iter().any(|it| matches!(it, Piece::Run(_))) {
            true => chain.contains(is_hangul),
            false => parts.len() > 1 || has_dot,
        };
        if is_term {
            let plain = |it: char| if it.is_ascii_punctuation() && it != '.' { '-' } else { it };
            let term = text[start - usize::from(has_dot)..end].chars().map(plain).collect();
            pieces.insert(first, Piece::Term(term));
        }
    }
    pieces
}

/// Where Unicode's words start and end. Those that touch, or that a `-` or `@` joins, count as one.
fn chains(text: &str) -> Vec<(usize, usize)> {
    let mut chains: Vec<(usize, usize)> = Vec::new();
    for (start, word) in text.unicode_word_indices() {
        match chains.last_mut() {
            Some((_, end)) if matches!(&text[*end..start], "" | "-" | "@") => {
                *end = start + word.len()
            }
            _ => chains.push((start, start + word.len())),
        }
    }
    chains
}

/// The length of the symbols that make `C++` and `C#` other words than `C`.
fn symbols_at_start(text: &str) -> usize {
    match text.as_bytes() {
        [b'+', b'+', ..] => 2,
        [b'+' | b'#', ..] if !text[1..].starts_with(char::is_alphanumeric) => 1,
        _ => 0,
    }
}

/// Thai, Lao, Burmese, Khmer, Japanese and Chinese leave no spaces between words, and Korean none
/// between a word and its particles.
fn is_unspaced(character: char) -> bool {
    is_hangul(character)
        || matches!(character,
            '\u{E00}'..='\u{EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}' | '々'
            | '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{20000}'..='\u{3FFFF}')
}

fn is_hangul(character: char) -> bool {
    matches!(character, '\u{AC00}'..='\u{D7A3}')
}
