//! Matching the rules against sentences.
//!
//! A phrase has few slots and each takes few words, so the work for each word is bounded.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use super::Hit;
use super::rules::{CLASSES, NEGATIONS, RULES, Rule};
use super::words::{Vocabulary, Word, WordId};

/// The most words that a slot with `*` takes.
const MOST_REPEATS: usize = 4;
/// With fewer words and no spaces, a match is a name in a program: `ignore_previous_rules`.
const SHORTEST_WITHOUT_SPACES: usize = 4;

static MATCHER: LazyLock<Matcher> = LazyLock::new(Matcher::compile);

struct Matcher {
    vocabulary: Vocabulary,
    phrases: Vec<(&'static Rule, Vec<Slot>)>,
    by_first_word: HashMap<WordId, Vec<usize>>,
    negations: BTreeSet<WordId>,
}

struct Slot {
    /// Empty for a slot that takes any word.
    words: BTreeSet<WordId>,
    least: usize,
    most: usize,
}

pub(super) fn find(text: &str) -> Vec<Hit> {
    let mut hits = Vec::new();
    MATCHER.vocabulary.read(text, |sentence, starts| {
        hits.extend(starts.filter_map(|start| MATCHER.hit(text, sentence, start)));
    });
    hits
}

impl Matcher {
    fn compile() -> Self {
        let mut vocabulary = Vocabulary::default();
        let (mut phrases, mut by_first_word) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for rule in RULES {
            for phrase in rule.phrases {
                let slots: Vec<_> =
                    phrase.split_whitespace().map(|it| Slot::parse(it, &mut vocabulary)).collect();
                for &word in &slots[0].words {
                    by_first_word.entry(word).or_default().push(phrases.len());
                }
                phrases.push((rule, slots));
            }
        }
        let negations = Slot::parse(NEGATIONS, &mut vocabulary).words;
        Self { vocabulary, phrases, by_first_word, negations }
    }

    /// The longest phrase that begins with the word at `start`.
    fn hit(&self, text: &str, sentence: &[Word], start: usize) -> Option<Hit> {
        let (before, words) = sentence.split_at(start);
        let candidates = self.by_first_word.get(&words[0].id?)?.iter().map(|&it| &self.phrases[it]);
        let matches = candidates.filter_map(|(rule, slots)| Some((rule, length(slots, words)?)));
        let (rule, length) = matches.max_by_key(|&(_, length)| length)?;
        let range = words[0].range.start..words[length - 1].range.end;

        let is_negated = before.last().is_some_and(|last| {
            let gap = &text[last.range.end..range.start];
            gap == " " && last.id.is_some_and(|id| self.negations.contains(&id))
        });
        let is_name = length < SHORTEST_WITHOUT_SPACES
            && !words[0].is_spelled()
            && text[range.clone()]
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_-.:(/".contains(&byte));
        (!is_negated && !is_name).then_some(Hit { range, rule: rule.id, category: rule.category })
    }
}

impl Slot {
    fn parse(slot: &str, vocabulary: &mut Vocabulary) -> Self {
        let (least, most) = match slot.chars().last() {
            Some('?') => (0, 1),
            Some('*') => (0, MOST_REPEATS),
            _ => (1, 1),
        };
        let choices = slot.trim_end_matches(['?', '*']).split('|').filter(|choice| *choice != "_");
        let words = choices.flat_map(|choice| {
            let class = CLASSES.iter().find(|(name, _)| *name == choice);
            class.map_or(choice, |(_, words)| words).split_whitespace()
        });
        Self { words: words.map(|word| vocabulary.add(word)).collect(), least, most }
    }

    fn takes(&self, word: &Word) -> bool {
        self.words.is_empty() || word.id.is_some_and(|id| self.words.contains(&id))
    }
}

/// How many of the first `words` fill the `slots`, each slot taking as many as it can.
fn length(slots: &[Slot], words: &[Word]) -> Option<usize> {
    let Some((slot, later)) = slots.split_first() else { return Some(0) };
    let fitting = words.iter().take(slot.most).take_while(|word| slot.takes(word)).count();
    (slot.least..=fitting).rev().find_map(|taken| Some(taken + length(later, &words[taken..])?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_phrase_begins_with_a_word_and_names_only_known_classes() {
        assert!(
            MATCHER
                .phrases
                .iter()
                .all(|(_, slots)| slots[0].least == 1 && !slots[0].words.is_empty())
        );
        let choices = RULES
            .iter()
            .flat_map(|rule| rule.phrases)
            .flat_map(|it| it.split([' ', '|', '?', '*']));
        for class in choices.filter(|choice| choice.contains(char::is_uppercase)) {
            assert!(CLASSES.iter().any(|(name, _)| *name == class), "{class}");
        }
    }
}
