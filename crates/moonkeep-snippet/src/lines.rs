//! Turns byte offsets into lines and columns.

use std::sync::OnceLock;

use memchr::memchr2;
use moonkeep_value::{Location, Source};

use crate::strings::line_break;
use crate::tokens::{Span, byte_order_mark};

/// Characters are counted ahead in blocks of this many bytes, so that a look-up stays quick in a
/// file that is one long line.
const BLOCK: usize = 256;

/// The lines of a file. Each index is built by the first look-up that needs it.
pub(crate) struct Lines {
    source: Source,
    lines: OnceLock<Vec<Span>>,
    characters_before_block: OnceLock<Vec<usize>>,
}

impl Lines {
    pub(crate) fn new(source: &Source) -> Self {
        Self {
            source: source.clone(),
            lines: OnceLock::new(),
            characters_before_block: OnceLock::new(),
        }
    }

    /// The part of `span` that lies on its first line.
    pub(crate) fn locate(&self, span: Span) -> Location {
        let lines = self.lines.get_or_init(|| split_lines(self.source.text()));
        let number = lines.partition_point(|line| line.start <= span.start).max(1);
        let line = lines[number - 1];
        let [start, end] = [span.start, span.end].map(|offset| offset.clamp(line.start, line.end));
        let column = self.characters_between(line.start, start) + 1;
        let width = self.characters_between(start, end).max(1);
        let small = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
        Location::file(self.source.name())
            .at_line(small(number))
            .at_column(small(column), small(width))
    }

    fn characters_between(&self, start: usize, end: usize) -> usize {
        let bytes = self.source.text().as_bytes();
        if end - start <= BLOCK {
            return count_characters(&bytes[start..end]);
        }
        let before_block = self.characters_before_block.get_or_init(|| {
            let totals = bytes.chunks(BLOCK).scan(0, |total, block| {
                *total += count_characters(block);
                Some(*total)
            });
            std::iter::once(0).chain(totals).collect()
        });
        let before = |offset: usize| {
            before_block[offset / BLOCK] + count_characters(&bytes[offset - offset % BLOCK..offset])
        };
        before(end) - before(start)
    }
}

/// The lines without their ends, and without a byte order mark.
fn split_lines(text: &str) -> Vec<Span> {
    let bytes = text.as_bytes();
    let mut lines = Vec::new();
    let mut start = byte_order_mark(text);
    while let Some(length) = memchr2(b'\n', b'\r', &bytes[start..]) {
        let end = start + length;
        lines.push(Span { start, end });
        start = end + line_break(&bytes[end..]);
    }
    lines.push(Span { start, end: bytes.len() });
    lines
}

/// Works on any part of UTF-8 text, as it counts the bytes that start a character.
fn count_characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| *byte & 0xc0 != 0x80).count()
}
