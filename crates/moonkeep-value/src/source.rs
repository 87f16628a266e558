//! Source text, and places in it.

use std::sync::Arc;

/// The text of one file, under the name that messages use for it. Cheap to clone.
#[derive(Clone, PartialEq, Eq)]
pub struct Source {
    name: Arc<str>,
    text: Arc<str>,
}

impl Source {
    /// A source such as `Source::new("lib/helpers.lua", "return {}")`.
    pub fn new(name: impl Into<Arc<str>>, text: impl Into<Arc<str>>) -> Self {
        Self { name: name.into(), text: text.into() }
    }

    /// The file's name. For a plugin's files it is relative to the plugin's folder, with `/`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The lines, without their ends. As in Lua, LF, CR, CRLF and LFCR each end one.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        let mut rest = Some(self.text());
        std::iter::from_fn(move || {
            let text = rest.take()?;
            let Some(end) = text.find(['\n', '\r']) else { return Some(text) };
            let is_pair = matches!(text.as_bytes()[end..], [b'\r', b'\n', ..] | [b'\n', b'\r', ..]);
            rest = Some(&text[end + 1 + usize::from(is_pair)..]);
            Some(&text[..end])
        })
    }
}

/// Leaves out the text, which may hold secrets.
impl std::fmt::Debug for Source {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Source").field("name", &self.name).finish_non_exhaustive()
    }
}

/// A place in a file. Lines and columns count from 1, columns in characters.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Location {
    /// The file's name.
    pub file: String,
    /// The line, if known.
    pub line: Option<u32>,
    /// The column, if known.
    pub column: Option<u32>,
    /// How many characters of the line are meant. Zero without a column.
    pub width: u32,
}

impl Location {
    /// A whole file.
    pub fn file(file: impl Into<String>) -> Self {
        Self { file: file.into(), line: None, column: None, width: 0 }
    }

    /// Narrows the place to a line.
    #[must_use]
    pub fn at_line(self, line: u32) -> Self {
        Self { line: Some(line), ..self }
    }

    /// Narrows the place to `width` characters, starting at `column`.
    #[must_use]
    pub fn at_column(self, column: u32, width: u32) -> Self {
        Self { column: Some(column), width, ..self }
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.file)?;
        [self.line, self.column].iter().flatten().try_for_each(|n| write!(formatter, ":{n}"))
    }
}

/// A file is in an encoding that cannot be read without guessing.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the file's encoding is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8")]
#[non_exhaustive]
pub struct EncodingError;

/// The text of a file: UTF-8, or UTF-16 where a byte order mark says so.
///
/// # Errors
/// The bytes are not valid in that encoding.
pub fn decode_text(bytes: &[u8]) -> Result<std::borrow::Cow<'_, str>, EncodingError> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed { Err(EncodingError) } else { Ok(text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_end_where_lua_ends_them() {
        let source = Source::new("a.lua", "a\r\nb\rc\n\rd\n\ne");
        assert_eq!(source.lines().collect::<Vec<_>>(), ["a", "b", "c", "d", "", "e"]);
    }

    #[test]
    fn a_byte_order_mark_decides_the_encoding() {
        assert_eq!(decode_text(b"\xEF\xBB\xBFB\xC3\xBC").unwrap(), "Bü");
        assert_eq!(decode_text(b"\xFF\xFEB\0\xFC\0").unwrap(), "Bü");
        assert_eq!(decode_text(b"B\xFC"), Err(EncodingError));
    }
}
