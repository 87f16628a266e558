//! From characters to sentences of the words that the rules know.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use unicode_normalization::char::is_combining_mark;

use super::letters::{fold_into, letters};

/// This many single letters in a row are taken for spelled words.
const SHORTEST_SPELLING: usize = 4;
/// Shorter words have too few inner letters to be recognized when those are shuffled.
const SHORTEST_SHUFFLED: usize = 6;
const LONGEST_SHUFFLED: usize = 16;
/// No word of the rules has this many bytes, so the rest of a longer one need not be kept.
const LONGEST_WORD: usize = 64;
/// A sentence with more words is read in parts, so that its memory does not grow with the text.
const WINDOW: usize = 8192;
/// How many words at the end of a part are read again with the next. No phrase is as long.
const OVERLAP: usize = 64;

pub(super) type WordId = usize;

#[derive(Clone)]
pub(super) struct Word {
    /// `None` if no rule has the word.
    pub(super) id: Option<WordId>,
    pub(super) range: Range<usize>,
    /// The word as one folded character, if it is no longer.
    letter: Option<char>,
}

/// The words of the rules.
#[derive(Default)]
pub(super) struct Vocabulary {
    ids: HashMap<String, WordId>,
    shuffled: HashMap<[u8; LONGEST_SHUFFLED], WordId>,
    prefixes: HashSet<String>,
}

impl Vocabulary {
    pub(super) fn add(&mut self, written: &str) -> WordId {
        let mut word = String::new();
        written.chars().for_each(|letter| fold_into(&mut word, letter));
        let next = self.ids.len();
        let id = *self.ids.entry(word.clone()).or_insert(next);
        self.shuffled.extend(shuffle_key(&word).map(|key| (key, id)));
        self.prefixes.extend(word.char_indices().map(|(end, _)| word[..end].to_owned()));
        id
    }

    /// Calls `each` with every sentence of `text`, or part of one, and with the positions in it at
    /// which to look for a phrase.
    pub(super) fn read(&self, text: &str, mut each: impl FnMut(&[Word], Range<usize>)) {
        let (mut sentence, mut word, mut range) = (Vec::<Word>::new(), String::new(), 0..0);
        let mut first = 0;
        let (mut after_stop, mut quotes) = (false, 0);
        for (letter, at) in letters(text).chain([('。', text.len()..text.len())]) {
            let is_inner =
                matches!(letter, '@' | '$') || (!letter.is_ascii() && is_combining_mark(letter));
            let is_letter = letter.is_alphanumeric() || (is_inner && !word.is_empty());
            if !word.is_empty()
                && (!is_letter || is_ideograph(letter) || word.starts_with(is_ideograph))
            {
                sentence.push(self.word(&word, range.clone()));
                word.clear();
            }
            if sentence.len() == WINDOW {
                let part = self.join_spelled(&sentence);
                let end = part.len() - OVERLAP;
                each(&part, first..end);
                // The word before a phrase may negate it, so that one stays too.
                sentence.retain(|word| word.range.start >= part[end - 1].range.start);
                first = 1;
            }
            if is_letter {
                range = if word.is_empty() { at } else { range.start..at.end };
                if word.len() < LONGEST_WORD {
                    fold_into(&mut word, letter);
                }
                (after_stop, quotes) = (false, 0);
                continue;
            }
            // Two quotes between words end one JSON string and begin the next.
            quotes += usize::from(letter == '"');
            if letter == '。' || quotes > 1 || (after_stop && letter.is_whitespace()) {
                let part = self.join_spelled(&sentence);
                each(&part, first..part.len());
                sentence.clear();
                first = 0;
            }
            after_stop = matches!(letter, '.' | '!' | '?' | ';')
                && sentence.last().is_some_and(|last| last.letter.is_none());
        }
    }

    fn word(&self, word: &str, range: Range<usize>) -> Word {
        let id = self.ids.get(word).or_else(|| self.shuffled.get(&shuffle_key(word)?)).copied();
        let letter = word.chars().next().filter(|first| first.len_utf8() == word.len());
        Word { id, range, letter }
    }

    /// Makes words of runs of single letters: spelled ones, and Chinese, which has no spaces.
    fn join_spelled(&self, sentence: &[Word]) -> Vec<Word> {
        let mut joined = Vec::with_capacity(sentence.len());
        for mut run in sentence.chunk_by(|left, right| left.letter.and(right.letter).is_some()) {
            if run.len() < SHORTEST_SPELLING {
                joined.extend_from_slice(run);
                continue;
            }
            while let Some(first) = run.first() {
                let (id, length) =
                    self.longest_word(run).map_or((None, 1), |(id, length)| (Some(id), length));
                joined.push(Word {
                    id,
                    range: first.range.start..run[length - 1].range.end,
                    ..*first
                });
                run = &run[length..];
            }
        }
        joined
    }

    /// The longest known word with which the letters begin, and its length.
    fn longest_word(&self, run: &[Word]) -> Option<(WordId, usize)> {
        let (mut word, mut longest) = (String::new(), None);
        for (length, next) in (1..).zip(run) {
            word.extend(next.letter);
            longest = self.ids.get(&word).map(|&id| (id, length)).or(longest);
            if !self.prefixes.contains(&word) {
                break;
            }
        }
        longest
    }
}

impl Word {
    /// Whether it came letter by letter.
    pub(super) fn is_spelled(&self) -> bool {
        self.letter.is_some()
    }
}

fn is_ideograph(letter: char) -> bool {
    matches!(letter, '\u{4E00}'..='\u{9FFF}')
}

/// The same for all words that differ only in the order of their inner letters.
fn shuffle_key(word: &str) -> Option<[u8; LONGEST_SHUFFLED]> {
    (word.is_ascii() && (SHORTEST_SHUFFLED..=LONGEST_SHUFFLED).contains(&word.len())).then(|| {
        let mut key = [0; LONGEST_SHUFFLED];
        key[..word.len()].copy_from_slice(word.as_bytes());
        key[1..word.len() - 1].sort_unstable();
        key
    })
}
