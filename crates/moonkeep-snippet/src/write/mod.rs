//! Writes data as Lua.

mod data_file;
mod error;
mod strings;

use std::collections::BTreeSet;

use serde_json::{Number, Value as Json};

pub use self::error::WriteError;
use self::strings::{is_unprintable, long_string, printable, quoted, suits_long_string};
use crate::Limits;

const INDENT: &str = "    ";

/// Writes snippets that [`parse`](crate::parse()), Lua and AI Studio's importer all read alike.
///
/// Fields keep their order, and nulls are left out. A text becomes a long string, `[===[…]===]`,
/// if it has several lines or over 80 characters. Either way it comes back exactly.
///
/// [`Writer::serialize`] writes a data file instead.
///
/// ```
/// let text = moonkeep_snippet::Writer::new()
///     .comment("Ask IT for access.")
///     .quote_field("Path")
///     .table(&serde_json::json!({ "Path": "a\nb", "Note": "c\nd", "Icon": null }))?;
/// assert_eq!(text, r#"-- Ask IT for access.
/// {
///     ["Path"] = "a\nb",
///     ["Note"] = [===[c
/// d]===],
/// }"#);
/// # Ok::<(), moonkeep_snippet::WriteError>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Writer {
    comments: String,
    quotes_all: bool,
    quoted_fields: BTreeSet<String>,
    /// The limits that the caller has set. Snippets and data files have different defaults.
    limits: Option<Limits>,
}

impl Writer {
    /// A writer without comments, within the default [`Limits`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a comment at the top. No text can break out of it: each of its lines gets its own
    /// `--`, and other control characters become spaces.
    #[must_use]
    pub fn comment(mut self, text: &str) -> Self {
        for line in text.replace("\r\n", "\n").split(['\n', '\r']) {
            // The space keeps a leading `[[` from opening a block comment.
            let line = format!("-- {}", line.replace(is_unprintable, " "));
            self.comments += line.trim_end();
            self.comments.push('\n');
        }
        self
    }

    /// Writes every text in quotes, never as a long string.
    #[must_use]
    pub fn quote_all(self) -> Self {
        Self { quotes_all: true, ..self }
    }

    /// Writes in quotes every text in or below a field of this name, at any depth.
    #[must_use]
    pub fn quote_field(mut self, name: impl Into<String>) -> Self {
        self.quoted_fields.insert(name.into());
        self
    }

    /// Sets the limits of the reader that the text is meant for.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits: Some(limits), ..self }
    }

    /// A snippet that appends `value` to the list `table` of `CONFIG`, with no final line break.
    ///
    /// # Errors
    /// The text could not be read back as `value`.
    pub fn snippet(&self, table: &str, value: &Json) -> Result<String, WriteError> {
        let list = format!("CONFIG[{}]", quoted(table));
        self.finish(format!("{}{list}[#{list}+1] = ", self.comments), value)
    }

    /// A bare table, with no final line break.
    ///
    /// # Errors
    /// The text could not be read back as `value`.
    pub fn table(&self, value: &Json) -> Result<String, WriteError> {
        self.finish(self.comments.clone(), value)
    }

    fn snippet_limits(&self) -> Limits {
        self.limits.unwrap_or_default()
    }

    fn finish(&self, mut text: String, value: &Json) -> Result<String, WriteError> {
        if !value.is_object() && !value.is_array() {
            return Err(WriteError::NotATable);
        }
        self.write(&mut text, value, 0, self.quotes_all)?;
        if self.snippet_limits().is_too_long(&text) {
            return Err(WriteError::TooLong(self.snippet_limits().length));
        }
        Ok(text)
    }

    fn write(
        &self,
        out: &mut String,
        value: &Json,
        depth: usize,
        must_quote: bool,
    ) -> Result<(), WriteError> {
        match value {
            Json::String(text) if !must_quote && suits_long_string(text) => {
                *out += &long_string(text);
            }
            Json::String(text) => *out += &quoted(text),
            Json::Number(number) if !is_exact(number) => return Err(WriteError::InexactNumber),
            Json::Null | Json::Bool(_) | Json::Number(_) => *out += &literal(value),
            _ if depth > self.snippet_limits().depth => {
                return Err(WriteError::TooDeep(self.snippet_limits().depth));
            }
            _ if entries(value).next().is_none() => *out += "{}",
            Json::Array(_) | Json::Object(_) => {
                *out += "{\n";
                for (key, value) in entries(value) {
                    *out += &INDENT.repeat(depth + 1);
                    out.extend(key.map(|key| format!("[{}] = ", quoted(key))));
                    let is_named = key.is_some_and(|key| self.quoted_fields.contains(key));
                    self.write(out, value, depth + 1, must_quote || is_named)?;
                    *out += ",\n";
                }
                *out += &INDENT.repeat(depth);
                out.push('}');
            }
        }
        Ok(())
    }
}

/// A value as a Lua expression on one line, for generated code and for showing it to people.
///
/// Null is `nil`, and is left out inside a table. Control characters are escaped, so the result is
/// safe for a terminal; most of them need escapes that Lua has and snippets lack.
///
/// ```
/// let value = serde_json::json!({ "Sizes": [1, 2.0], "Note": "a\n\u{1b}" });
/// let lua = r#"{ ["Sizes"] = { 1, 2.0 }, ["Note"] = "a\n\027" }"#;
/// assert_eq!(moonkeep_snippet::literal(&value), lua);
/// ```
pub fn literal(value: &Json) -> String {
    match value {
        Json::Null => "nil".to_owned(),
        Json::Bool(flag) => flag.to_string(),
        Json::Number(number) => decimal(number),
        Json::String(text) => printable(text),
        Json::Array(_) | Json::Object(_) => {
            let entry = |(key, value)| match key {
                Some(key) => format!("[{}] = {}", printable(key), literal(value)),
                None => literal(value),
            };
            let entries: Vec<_> = entries(value).map(entry).collect();
            if entries.is_empty() {
                "{}".to_owned()
            } else {
                format!("{{ {} }}", entries.join(", "))
            }
        }
    }
}

/// The entries of an array or an object that are not null.
fn entries(table: &Json) -> impl Iterator<Item = (Option<&str>, &Json)> {
    let items = table.as_array().into_iter().flatten().map(|item| (None, item));
    let fields = table.as_object().into_iter().flatten();
    let fields = fields.map(|(key, value)| (Some(key.as_str()), value));
    items.chain(fields).filter(|(_, value)| !value.is_null())
}

fn is_exact(number: &Number) -> bool {
    let beyond_integers = number.as_u64().filter(|_| !number.is_i64());
    beyond_integers.is_none_or(|whole| whole as f64 as u128 == u128::from(whole))
}

/// Never with an exponent, and a float always with a point.
fn decimal(number: &Number) -> String {
    match number.as_f64().filter(|_| number.is_f64()) {
        Some(float) if float.fract() == 0.0 => format!("{float}.0"),
        Some(float) => float.to_string(),
        None => number.to_string(),
    }
}
