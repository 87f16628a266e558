use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use super::InvalidValue;

/// A string that is not blank.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text(String);

impl Text {
    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Text {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        if is_blank(text) {
            return Err(InvalidValue::expected("text that is not blank"));
        }
        Ok(Self(text.to_owned()))
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Markdown that is not blank, freed of the indentation that a Lua long string gives it.
///
/// ```
/// let markdown: moonkeep_contract::Markdown = "\r\n    # Rules\r\n\r\n      - one\n  ".parse()?;
/// assert_eq!(markdown.as_str(), "# Rules\n\n  - one");
/// # Ok::<(), moonkeep_contract::InvalidValue>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Markdown(String);

impl Markdown {
    /// The text, with LF between its lines and none at the end.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Markdown {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let indentation = text
            .lines()
            .filter(|line| !is_blank(line))
            .map(|line| line.chars().take_while(|letter| letter.is_whitespace()).count())
            .min()
            .ok_or(InvalidValue::expected("text that is not blank"))?;
        let cut = |line: &str| -> String {
            if is_blank(line) { String::new() } else { line.chars().skip(indentation).collect() }
        };
        let lines: Vec<String> = text.lines().map(cut).collect();
        Ok(Self(lines.join("\n").trim_matches('\n').to_owned()))
    }
}

impl fmt::Display for Markdown {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}
