//! Text as FTS5 indexes it, and queries as FTS5 reads them.

use std::borrow::Cow;
use std::collections::BTreeSet;

/// Thai, Lao, Burmese, Khmer, Japanese and Chinese leave no spaces between words, so FTS5 would
/// take a whole sentence for one.
fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{E00}'..='\u{EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}'
        | '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{20000}'..='\u{3FFFF}')
}

/// Makes each character of an unspaced script a word.
pub(super) fn spaced(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unspaced) {
        return text.into();
    }
    let mut spaced = String::with_capacity(text.len() * 2);
    for character in text.chars() {
        if is_unspaced(character) {
            spaced.extend([' ', character, ' ']);
        } else {
            spaced.push(character);
        }
    }
    spaced.into()
}

/// The query's distinct words as quoted FTS5 strings. In an unspaced script, each pair of
/// neighbouring characters stands for a word.
pub(super) fn terms(query: &str) -> Vec<String> {
    let characters: Vec<_> = query.chars().collect();
    let words = characters
        .split(|character| is_separator(*character))
        .flat_map(|word| word.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b)))
        .flat_map(|run| run.windows(if is_unspaced(run[0]) { run.len().min(2) } else { run.len() }))
        .filter(|word| word.iter().any(|character| character.is_alphanumeric()));
    // Inside quotes only the quote is syntax, and it is a separator.
    let quote = |word| format!("\"{}\"", spaced(&String::from_iter(word).to_lowercase()));
    words.map(quote).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Not simply whatever is no letter or digit, since a combining accent belongs to its word.
fn is_separator(character: char) -> bool {
    let is_punctuation = character.is_ascii_punctuation()
        || matches!(character, '\u{2010}'..='\u{205F}' | '\u{3001}'..='\u{303F}' | '，' | '；');
    is_punctuation || character.is_whitespace() || character.is_control()
}
