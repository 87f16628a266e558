//! Writes a tree of Lua data as a data file.

use std::borrow::Borrow;

use serde::Serialize;

use super::strings::{is_unprintable, long_string, printable, printable_bytes};
use super::{INDENT, WriteError, Writer};
use crate::Limits;
use crate::data::to_tree;
use crate::data::tree::{Data, Node, Shape};
use crate::tokens::is_name;

/// A list of plain values stands on one line if it takes no more bytes than this.
const LONGEST_ROW: usize = 72;

impl Writer {
    /// A [data file](crate#data-files) that returns `value`, with a final line break.
    ///
    /// Here a text becomes a long string only if it has several lines. Unless the writer has other
    /// limits, [`Limits::for_data_files`] applies.
    ///
    /// ```
    /// let text = moonkeep_snippet::Writer::new().comment("Generated.").serialize(&[1, 2])?;
    /// assert_eq!(text, "-- Generated.\nreturn { 1, 2 }\n");
    /// # Ok::<(), moonkeep_snippet::WriteError>(())
    /// ```
    ///
    /// # Errors
    /// The text could not be read back as `value`.
    pub fn serialize<T: Serialize + ?Sized>(&self, value: &T) -> Result<String, WriteError> {
        let limits = self.limits.unwrap_or_else(Limits::for_data_files);
        let mut text = format!("{}return ", self.comments);
        self.write_data(&mut text, &to_tree(value, limits.depth)?, 0, self.quotes_all);
        text.push('\n');
        if limits.is_too_long(&text) {
            return Err(WriteError::FileTooLong(limits.length));
        }
        Ok(text)
    }

    fn write_data(&self, out: &mut String, data: &Data<'_>, depth: usize, must_quote: bool) {
        match data {
            Data::Nil => *out += "nil",
            Data::Bool(flag) => *out += &flag.to_string(),
            // Its decimal digits alone are too large for an integer, so Lua would read a float.
            Data::Integer(i64::MIN) => *out += "-0x8000000000000000",
            Data::Integer(number) => *out += &number.to_string(),
            Data::Float(number) => *out += &float(*number),
            Data::Text(text) if !must_quote && is_paragraph(text) => *out += &long_string(text),
            Data::Text(text) => *out += &printable(text),
            Data::Bytes(bytes) => *out += &printable_bytes(bytes),
            Data::Sequence(items, shape) => {
                let is_map = *shape == Some(Shape::Map);
                if items.is_empty() {
                    *out += if is_map { "{}" } else { "{ --[[list]] }" };
                } else if is_map {
                    *out += "{ --[[map]]";
                    let entries = items
                        .iter()
                        .zip(1..)
                        .map(|(item, index)| (Some(Data::Integer(index)), item));
                    self.write_lines(out, entries, depth, must_quote);
                } else if let Some(row) = self.row(items, must_quote) {
                    *out += &row;
                } else {
                    out.push('{');
                    self.write_lines(
                        out,
                        items.iter().map(|item| (None::<Data<'_>>, item)),
                        depth,
                        must_quote,
                    );
                }
            }
            Data::Keyed(entries) => {
                out.push('{');
                let entries = entries.iter().map(|(key, value)| (Some(&key.data), value));
                self.write_lines(out, entries, depth, must_quote);
            }
        }
    }

    /// Writes a line for each entry, and then closes the table.
    fn write_lines<'t, 'a: 't>(
        &self,
        out: &mut String,
        entries: impl Iterator<Item = (Option<impl Borrow<Data<'a>>>, &'t Node<'a>)>,
        depth: usize,
        must_quote: bool,
    ) {
        for (key, value) in entries {
            let key = key.as_ref().map(Borrow::borrow);
            start_line(out, depth + 1);
            if let Some(key) = key {
                self.write_key(out, key);
            }
            let is_named =
                matches!(key, Some(Data::Text(name)) if self.quoted_fields.contains(&**name));
            self.write_data(out, &value.data, depth + 1, must_quote || is_named);
            out.push(',');
        }
        start_line(out, depth);
        out.push('}');
    }

    fn write_key(&self, out: &mut String, key: &Data<'_>) {
        match key {
            Data::Text(name) if is_name(name) => *out += name,
            _ => {
                out.push('[');
                self.write_data(out, key, 0, true);
                out.push(']');
            }
        }
        *out += " = ";
    }

    /// The list on one line, if it is short and holds no table.
    fn row(&self, items: &[Node<'_>], must_quote: bool) -> Option<String> {
        let mut row = String::new();
        for item in items {
            if item.data.is_table() {
                return None;
            }
            row += if row.is_empty() { "{ " } else { ", " };
            self.write_data(&mut row, &item.data, 0, must_quote);
            if row.len() > LONGEST_ROW || row.contains('\n') {
                return None;
            }
        }
        Some(row + " }")
    }
}

fn start_line(out: &mut String, depth: usize) {
    out.push('\n');
    out.extend(std::iter::repeat_n(INDENT, depth));
}

/// The shortest digits that give this float. What has none is spelled without `math`, so that the
/// file also loads in an empty environment.
fn float(number: f64) -> String {
    match number {
        f64::INFINITY => "1e9999".to_owned(),
        f64::NEG_INFINITY => "-1e9999".to_owned(),
        _ if number.is_nan() => "(0/0)".to_owned(),
        _ => format!("{number:?}"),
    }
}

/// Whether a text has several lines, and nothing that needs an escape.
fn is_paragraph(text: &str) -> bool {
    let needs_escape = |character| is_unprintable(character) && !matches!(character, '\n' | '\t');
    text.contains('\n') && !text.contains(needs_escape)
}
