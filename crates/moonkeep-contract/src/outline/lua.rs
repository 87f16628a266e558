//! Lua data in which a line can be a comment.

use moonkeep_snippet::literal;
use moonkeep_value::{Key, Value};
use serde_json::Value as Json;

const INDENT: &str = "    ";

/// A table that is no longer than this goes on one line.
const SHORT: usize = 60;

#[derive(Clone)]
pub(super) enum Lua {
    Data(Json),
    /// Shows the form of something that only the author can supply: a secret, or a file.
    Placeholder(String),
    Table(Vec<Entry>),
}

#[derive(Clone)]
pub(super) struct Entry {
    /// None for an item of a list.
    pub(super) key: Option<Key>,
    pub(super) value: Lua,
    pub(super) is_optional: bool,
    pub(super) is_comment: bool,
}

impl Entry {
    pub(super) fn required(key: Option<Key>, value: Lua) -> Self {
        Self { key, value, is_optional: false, is_comment: false }
    }
}

impl Lua {
    /// Whether it works only once the author has filled something in.
    pub(super) fn needs_author(&self) -> bool {
        match self {
            Self::Data(_) => false,
            Self::Placeholder(_) => true,
            Self::Table(entries) => {
                entries.iter().any(|it| !it.is_comment && it.value.needs_author())
            }
        }
    }

    /// What running it would give.
    pub(super) fn to_value(&self) -> Value {
        match self {
            Self::Data(data) => data.into(),
            Self::Placeholder(text) => text.as_str().into(),
            Self::Table(entries) => {
                let keyed = (1..).zip(entries.iter().filter(|entry| !entry.is_comment));
                let keyed = keyed.map(|(index, entry)| {
                    (entry.key.clone().unwrap_or(Key::Index(index)), entry.value.to_value())
                });
                Value::table(keyed.collect())
            }
        }
    }

    /// On one line, without its comments.
    pub(super) fn inline(&self) -> String {
        match self {
            Self::Data(data) => literal(data),
            Self::Placeholder(text) => quoted(text),
            Self::Table(entries) => {
                let entries = entries.iter().filter(|entry| !entry.is_comment);
                let entries: Vec<_> =
                    entries.map(|it| assignment(it, &it.value.inline())).collect();
                match entries.is_empty() {
                    true => "{}".to_owned(),
                    false => format!("{{ {} }}", entries.join(", ")),
                }
            }
        }
    }

    /// On as many lines as it needs.
    pub(super) fn block(&self) -> String {
        match self {
            Self::Table(entries) if self.has_comments() || self.inline().len() > SHORT => {
                let lines = entries.iter().map(|entry| {
                    let text = assignment(entry, &entry.value.block()) + ",";
                    let text = if entry.is_comment { prefixed("-- ", &text) } else { text };
                    prefixed(INDENT, &text)
                });
                format!("{{\n{}}}", lines.collect::<String>())
            }
            _ => self.inline(),
        }
    }

    fn has_comments(&self) -> bool {
        matches!(self, Self::Table(all) if all.iter().any(|it| it.is_comment || it.value.has_comments()))
    }
}

fn assignment(entry: &Entry, value: &str) -> String {
    match &entry.key {
        Some(Key::Name(name)) => format!("[{}] = {value}", quoted(name)),
        Some(Key::Index(index)) => format!("[{index}] = {value}"),
        None => value.to_owned(),
    }
}

pub(super) fn quoted(text: &str) -> String {
    literal(&text.into())
}

/// Each line of `text` after `prefix`, and ended. As in Lua, a lone CR ends a line too.
pub(super) fn prefixed(prefix: &str, text: &str) -> String {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    lines.map(|line| format!("{prefix}{line}").trim_end().to_owned() + "\n").collect()
}
