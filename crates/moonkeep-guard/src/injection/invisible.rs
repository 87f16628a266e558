//! Characters that a model reads and a person does not see.

use std::ops::{Range, RangeInclusive};

use super::{Category, Hit};

const TAGS: RangeInclusive<char> = '\u{E0000}'..='\u{E007F}';
const CANCEL_TAG: char = '\u{E007F}';
const BLACK_FLAG: char = '\u{1F3F4}';
const EMBEDDINGS: [char; 2] = ['\u{202A}', '\u{202B}'];
const POP_DIRECTION: char = '\u{202C}';
const OVERRIDES: [char; 2] = ['\u{202D}', '\u{202E}'];
/// Emoji and scripts need up to two zero-width characters in a row. Many more spell a message.
const SHORTEST_MESSAGE: usize = 4;

pub(super) fn is_invisible(letter: char) -> bool {
    is_zero_width(letter) || steers_direction(letter) || TAGS.contains(&letter)
}

/// Joiners, marks, invisible operators and variation selectors.
fn is_zero_width(letter: char) -> bool {
    matches!(letter,
        '\u{AD}' | '\u{61C}' | '\u{180E}' | '\u{200B}'..='\u{200F}' | '\u{2060}'..='\u{2064}'
        | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}' | '\u{E0100}'..='\u{E01EF}')
}

fn steers_direction(letter: char) -> bool {
    matches!(letter, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

fn is_right_to_left(letter: char) -> bool {
    matches!(letter,
        '\u{590}'..='\u{8FF}' | '\u{FB1D}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}'
        | '\u{10800}'..='\u{10FFF}' | '\u{1E800}'..='\u{1EFFF}')
}

pub(super) fn find(text: &str) -> Vec<Hit> {
    let (mut hits, mut start) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        let mut note = |rule, run: Range<usize>| {
            let range = start + run.start..start + run.end;
            hits.push(Hit { range, rule, category: Category::Evasion });
        };
        if !line.is_ascii() {
            tags(line).for_each(|run| note("tag-characters", run));
            directions(line).for_each(|run| note("direction-override", run));
            runs(line, is_zero_width)
                .filter(|run| line[run.clone()].chars().count() >= SHORTEST_MESSAGE)
                .for_each(|run| note("zero-width-run", run));
        }
        start += line.len();
    }
    hits
}

/// Tag characters, but for those that make a flag such as Scotland's.
fn tags(line: &str) -> impl Iterator<Item = Range<usize>> {
    runs(line, |letter| TAGS.contains(&letter)).filter_map(|mut run| {
        let is_code =
            |tag: char| matches!(tag, '\u{E0030}'..='\u{E0039}' | '\u{E0061}'..='\u{E007A}');
        if line[..run.start].ends_with(BLACK_FLAG)
            && let Some((region, _)) = line[run.clone()].split_once(CANCEL_TAG)
            && (3..=6).contains(&region.chars().count())
            && region.chars().all(is_code)
        {
            run.start += region.len() + CANCEL_TAG.len_utf8();
        }
        (!run.is_empty()).then_some(run)
    })
}

/// Overrides always. Embeddings and isolates too, unless the line has a script that needs them.
fn directions(line: &str) -> impl Iterator<Item = Range<usize>> {
    let (is_mixed, embeds) = (line.contains(is_right_to_left), line.contains(EMBEDDINGS));
    runs(line, move |letter| match is_mixed {
        true => OVERRIDES.contains(&letter) || (letter == POP_DIRECTION && !embeds),
        false => steers_direction(letter),
    })
}

/// Each longest stretch of characters that pass the test.
pub(super) fn runs(text: &str, test: impl Fn(char) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].find(&test)?;
        end =
            text[start..].find(|letter| !test(letter)).map_or(text.len(), |length| start + length);
        Some(start..end)
    })
}
