//! Giving findings their file, line and excerpt.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use moonkeep_contract::codes;
use moonkeep_plugins::ENTRY_FILE;
use moonkeep_runtime::ErrorKind;
use moonkeep_snippet::Locator;
use moonkeep_value::{Finding, Key, Location, Source, nearest};

use super::typography;

/// A longer line is generated or minified, and showing it helps nobody.
const LONGEST_EXCERPT: usize = 400;

/// The sources of one plugin. They are analysed only once there is a finding.
pub(super) struct Sources {
    folder: PathBuf,
    entry: Option<Source>,
    modules: Vec<Source>,
    secret_names: Arc<[String]>,
    locator: OnceLock<Locator>,
    lines: OnceLock<HashMap<String, Vec<Box<str>>>>,
}

impl Sources {
    pub(super) fn new(
        folder: &Path,
        entry: Option<Source>,
        mut modules: Vec<Source>,
        secret_names: &Arc<[String]>,
    ) -> Self {
        modules.retain(|module| module.name() != ENTRY_FILE);
        Self {
            folder: folder.to_owned(),
            entry,
            modules,
            secret_names: Arc::clone(secret_names),
            locator: OnceLock::new(),
            lines: OnceLock::new(),
        }
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &Source> {
        self.entry.iter().chain(&self.modules)
    }

    pub(super) fn locate(&self, mut finding: Finding) -> Finding {
        let known = finding.location.take().or_else(|| self.place_of_key(&finding));
        let mut location = known.unwrap_or_else(|| Location::file(ENTRY_FILE));
        if let Some(line) = self.line_at(&location) {
            if finding.code == ErrorKind::Syntax.code() {
                finding.help = typography::remedy(&finding.message, line).or(finding.help);
            }
            let secret = self.start_of_secret(line, &location, &finding);
            // Lua's syntax errors quote the token that they stumbled over.
            if let Some(quotation) = secret.and(finding.message.find(" near ")) {
                finding.message.truncate(quotation);
            }
            let is_short = line.len() <= LONGEST_EXCERPT;
            finding.excerpt = is_short.then(|| mask(line, secret.unwrap_or(line.len())));
        }
        location.file = self.folder.join(&location.file).display().to_string();
        finding.located(location)
    }

    fn place_of_key(&self, finding: &Finding) -> Option<Location> {
        let (entry, path) = (self.entry.as_ref()?, finding.path.as_ref()?);
        let locator = self.locator.get_or_init(|| Locator::new(entry, &self.modules));
        let written = locator.find(path)?;
        // These two are also reported for an enum's value; they then name that, and not the key.
        let is_about_naming = [codes::FORMER_NAME, codes::NOT_IN_RELEASE].contains(&finding.code);
        let names_key =
            matches!(path.keys().last(), Some(Key::Name(key)) if finding.message.contains(key));
        let is_about_key = finding.code == codes::UNKNOWN_KEY || (is_about_naming && names_key);
        Some(if is_about_key { written.key } else { written.value })
    }

    fn line_at(&self, location: &Location) -> Option<&str> {
        let index = usize::try_from(location.line?).ok()?.checked_sub(1)?;
        let lines = self.lines.get_or_init(|| {
            let lines = |it: &Source| (it.name().to_owned(), it.lines().map(Box::from).collect());
            self.files().map(lines).collect()
        });
        Some(lines.get(&location.file)?.get(index)?)
    }

    /// The offset in `line` from which on it may hold a secret. This errs towards hiding too much.
    fn start_of_secret(&self, line: &str, location: &Location, finding: &Finding) -> Option<usize> {
        if line.len() > LONGEST_EXCERPT {
            return Some(0);
        }
        let is_secret =
            |word: &str| self.secret_names.iter().any(|it| it.eq_ignore_ascii_case(word));
        let offset = |column: u32| line.char_indices().nth(column as usize - 1).map(|(at, _)| at);
        let column = location.column.unwrap_or(1).max(1);

        let is_the_value = finding.code == codes::PLAINTEXT_SECRET
            || finding.code == codes::MALFORMED_SECRET
            || matches!(finding.path.as_ref().and_then(|it| it.keys().last()), Some(Key::Name(key)) if is_secret(key));
        let starts = [
            words(line).find(|(_, word)| is_secret(word)).map(|(at, word)| at + word.len()),
            line.find("ENC:").map(|at| at + "ENC:".len()),
            offset(column).filter(|_| is_the_value && finding.code != codes::UNKNOWN_KEY),
            self.end_of_misspelt_secret_name(line),
        ];
        starts.into_iter().flatten().min()
    }

    /// Where the first name ends that is assigned to and resembles a secret's, such as `API_KEY`.
    fn end_of_misspelt_secret_name(&self, line: &str) -> Option<usize> {
        let known = || self.secret_names.iter().map(String::as_str);
        let ends_in_secret_name = |text: &str| {
            let mut last_two_words = words(text).rev().take(2);
            last_two_words.any(|(at, _)| nearest(&text[at..], known()).is_some())
        };
        let before_signs = line.match_indices('=').map(|(at, _)| &line[..at]);
        let mut targets = before_signs.map(|it| it.trim_end_matches([' ', '\t', ']', '"', '\'']));
        targets.find(|text| ends_in_secret_name(text)).map(str::len)
    }
}

/// The runs of letters and digits in `text`, with their offsets.
fn words(text: &str) -> impl DoubleEndedIterator<Item = (usize, &str)> {
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    words.map(|word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

/// Hides the line from `start` on, but keeps its punctuation and every column.
fn mask(line: &str, start: usize) -> String {
    let (shown, hidden) = line.split_at(start);
    let hide = |letter: char| if " \t\"'=,[]{}".contains(letter) { letter } else { '*' };
    shown.chars().chain(hidden.chars().map(hide)).collect()
}
