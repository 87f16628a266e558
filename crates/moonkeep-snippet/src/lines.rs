//! From byte offsets to lines and columns.

use moonkeep_value::{Location, Source};

use crate::tokens::{BYTE_ORDER_MARK, Span};

/// Characters are counted ahead in blocks of this many bytes, so that a look-up stays quick in a
/// file that is one long line.
const BLOCK: usize = 256;

pub(crate) struct Lines {
    source: Source,
    lines: Vec<Span>,
    characters_before_block: Vec<usize>,
}

impl Lines {
    pub(crate) fn new(source: &Source) -> Self {
        let text = source.text();
        let span = |line: &str| {
            let start = line.as_ptr().addr() - text.as_ptr().addr();
            Span { start, end: start + line.len() }
        };
        let mut lines: Vec<Span> = source.lines().map(span).collect();
        if text.starts_with(BYTE_ORDER_MARK) {
            lines[0].start = BYTE_ORDER_MARK.len_utf8();
        }
        let totals = text.as_bytes().chunks(BLOCK).scan(0, |total, block| {
            *total += count_characters(block);
            Some(*total)
        });
        let characters_before_block = std::iter::once(0).chain(totals).collect();
        Self { source: source.clone(), lines, characters_before_block }
    }

    /// The part of `span` that lies on its first line.
    pub(crate) fn locate(&self, span: Span) -> Location {
        let number = self.lines.partition_point(|line| line.start <= span.start).max(1);
        let line = self.lines[number - 1];
        let [first, start, end] = [line.start, span.start, span.end]
            .map(|offset| self.characters_before(offset.clamp(line.start, line.end)));
        let small = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
        Location::file(self.source.name())
            .at_line(small(number))
            .at_column(small(start - first + 1), small((end - start).max(1)))
    }

    fn characters_before(&self, offset: usize) -> usize {
        let in_block = &self.source.text().as_bytes()[offset - offset % BLOCK..offset];
        self.characters_before_block[offset / BLOCK] + count_characters(in_block)
    }
}

/// Works on any part of UTF-8 text, as it counts the bytes that start a character.
fn count_characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| *byte & 0xc0 != 0x80).count()
}
