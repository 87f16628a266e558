//! Text as FTS5 indexes it, and queries as FTS5 reads them.
//!
//! A word is indexed in three columns: as it stands, by its stems, and by its endings, of which a
//! part of a compound is the start. The exact word matches a query in all three ways, an inflected
//! form in one or two, and a compound in one. That is what ranks them.

mod fillers;
mod split;

use std::collections::BTreeSet;
use std::fmt::Write as _;

use rust_stemmers::{Algorithm, Stemmer};

use self::split::{Piece, fold, pieces};

/// Keeps a stem apart from a word that is spelled like it.
const STEM: char = '~';

/// The fewest letters that are looked for inside other words.
const SHORTEST_PART: usize = 4;

/// The fewest letters that stand before a later part of a compound.
const SHORTEST_START: usize = 3;

/// A longer word is a hash or a key, and is found only whole or by its start.
const LONGEST_WORD: usize = 48;

/// The columns of one chunk's row.
#[derive(Default, Clone)]
pub(super) struct Row {
    pub(super) words: String,
    pub(super) stems: String,
    pub(super) endings: String,
}

impl Row {
    pub(super) fn with(mut self, text: &str) -> Self {
        let add = |column: &mut String, token: &str| column.extend([token, " "]);
        for piece in pieces(&fold(text)) {
            match piece {
                Piece::Run(run) => self.words.extend(run.chars().flat_map(|it| [it, ' '])),
                Piece::Term(term) => {
                    add(&mut self.words, &term);
                    _ = write!(self.stems, "{STEM}{} ", joined(&term));
                }
                Piece::Word(word) => {
                    add(&mut self.words, word);
                    for stem in stems(word) {
                        _ = write!(self.stems, "{STEM}{stem} ");
                    }
                    if is_ordinary(word) {
                        let last = (word.chars().count() + 1).saturating_sub(SHORTEST_PART);
                        for (at, _) in word.char_indices().take(last).skip(SHORTEST_START) {
                            add(&mut self.endings, &word[at..]);
                        }
                    }
                }
            }
        }
        self
    }
}

/// What a query looks for. Each text is an expression of FTS5.
#[derive(Default)]
pub(super) struct Query {
    /// For each distinct word, the ways in which a chunk can hold it.
    pub(super) words: BTreeSet<Sought>,
    /// Whole terms, which raise the rank of a chunk that holds their words in this form.
    terms: BTreeSet<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Sought {
    /// The word itself, or another form of it.
    pub(super) forms: String,
    /// The word inside another one.
    pub(super) part: Option<String>,
}

impl Query {
    /// No piece holds a quote, which is the only syntax inside quotes.
    pub(super) fn new(text: &str) -> Self {
        let mut query = Self::default();
        for piece in pieces(&fold(&fillers::without_fillers(text))) {
            match piece {
                // Each pair of neighbouring characters stands for a word.
                Piece::Run(run) => {
                    let characters = Vec::from_iter(run.chars().map(String::from));
                    let pairs = characters.windows(characters.len().min(2));
                    let sought = |pair: &[String]| format!("\"{}\"", pair.join(" "));
                    query.words.extend(pairs.map(|it| Sought { forms: sought(it), part: None }));
                }
                Piece::Term(term) => {
                    query.terms.insert(format!("\"{term}\" OR \"{STEM}{}\"", joined(&term)));
                }
                Piece::Word(word) => _ = query.words.insert(Sought::word(word)),
            }
        }
        query
    }

    pub(super) fn expression(&self) -> String {
        let words = self.words.iter().flat_map(|it| [Some(&it.forms), it.part.as_ref()]).flatten();
        Vec::from_iter(words.chain(&self.terms).map(String::as_str)).join(" OR ")
    }
}

impl Sought {
    fn word(word: &str) -> Self {
        let stems = stems(word);
        let mut forms = format!("word:\"{word}\"");
        for stem in &stems {
            _ = write!(forms, " OR \"{STEM}{stem}\"");
        }
        // A compound holds the stem, but a very short stem is in too many other words.
        let is_usable =
            |stem: &&str| word.starts_with(stem) && stem.chars().count() > SHORTEST_PART;
        let start = stems.iter().map(String::as_str).filter(is_usable).min().unwrap_or(word);
        let is_long = is_ordinary(word) && word.chars().count() >= SHORTEST_PART;
        Self { forms, part: is_long.then(|| format!("\"{start}\"*")) }
    }
}

/// `e-mail` as `email`, and `node.js` as `nodejs`. The dots of `.net` and `1.2` stay.
fn joined(term: &str) -> String {
    let keeps_dots = term.starts_with('.') || term.contains(|it: char| it.is_ascii_digit());
    term.replace(|it| it == '-' || (it == '.' && !keeps_dots), "")
}

fn is_ordinary(word: &str) -> bool {
    word.chars().count() <= LONGEST_WORD
        && !word.contains(|it: char| it.is_ascii() && !it.is_ascii_alphabetic())
}

/// A short text does not tell its language, so a word gets the stem of each that its script has.
fn stems(word: &str) -> Vec<String> {
    let stem = |language, word: &str| Stemmer::create(language).stem(word).into_owned();
    let mut stems = match word.chars().next().filter(|_| is_ordinary(word)) {
        Some('a'..='z') => {
            // An umlaut has lost its dots by now, and `ue` is how people write one without them.
            let german = word.replace("ae", "a").replace("oe", "o").replace("ue", "u");
            vec![stem(Algorithm::English, word), stem(Algorithm::German, &german)]
        }
        Some('α'..='ω') => vec![stem(Algorithm::Greek, word)],
        Some('а'..='я') => vec![stem(Algorithm::Russian, word)],
        Some('\u{620}'..='\u{64A}') => vec![stem(Algorithm::Arabic, word)],
        _ => vec![word.to_owned()],
    };
    stems.dedup();
    stems
}
