//! A backtracking matcher that pays for its work.

use std::ops::Range;

use super::syntax::{Class, Count, Item, first_item};
use crate::vm::raw::Stack;

/// Lua's own bounds, so that the same patterns are refused.
const MOST_CAPTURES: usize = 32;
const DEEPEST: usize = 200;

/// How many bytes are looked at for the price of one step.
const BYTES_PER_STEP: usize = 256;

#[derive(Clone, Copy)]
pub(super) enum Capture {
    Open(usize),
    Closed(usize, usize),
    Position(usize),
}

pub(super) struct Matcher<'a> {
    pub(super) lua: Stack<'a>,
    pub(super) subject: &'a [u8],
    captures: [Capture; MOST_CAPTURES],
    count: usize,
    depth: usize,
    unpaid: usize,
}

impl<'a> Matcher<'a> {
    pub(super) fn new(lua: Stack<'a>, subject: &'a [u8]) -> Self {
        Self { lua, subject, captures: [Capture::Open(0); _], count: 0, depth: 0, unpaid: 0 }
    }

    /// Those of the latest match.
    pub(super) fn captures(&self) -> &[Capture] {
        &self.captures[..self.count]
    }

    /// The first match that starts within `starts`, and does not end where the previous one did.
    pub(super) unsafe fn search(
        &mut self,
        pattern: &[u8],
        starts: Range<usize>,
        previous_end: Option<usize>,
    ) -> Option<Range<usize>> {
        let needed = match first_item(pattern) {
            Some(Ok((Item::Repeat(class, Count::One | Count::Most(1)), _))) => Some(class),
            _ => None,
        };
        self.pay(pattern.len());
        let mut start = starts.start;
        while start < starts.end {
            if let Some(class) = needed {
                start = self.skip(class, start..starts.end - 1, false);
            }
            self.count = 0;
            match self.attempt(pattern, start) {
                Some(end) if Some(end) != previous_end => return Some(start..end),
                _ => start += 1,
            }
        }
        None
    }

    /// The first offset in `range` whose byte is not in the class, or is in it if `is_member` is
    /// false. Without one, it is the end of the range.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn skip(&mut self, class: Class<'_>, mut range: Range<usize>, is_member: bool) -> usize {
        let most = (BYTES_PER_STEP >> class.cost().ilog2()).max(1);
        loop {
            let piece = &self.subject[range.start..range.end.min(range.start + most)];
            let skipped = class.span(piece, is_member);
            self.pay((skipped + 1) * class.cost());
            range.start += skipped;
            if skipped < most {
                return range.start;
            }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn pay(&mut self, bytes: usize) {
        self.unpaid += bytes;
        if self.unpaid > BYTES_PER_STEP {
            self.unpaid = 0;
            self.lua.step();
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn accepts(&mut self, class: Class<'_>, at: usize) -> bool {
        self.pay(class.cost());
        at < self.subject.len() && class.contains(self.subject[at])
    }

    /// Where `pattern` ends if it matches from `at`. Each choice that may be undone is one level.
    unsafe fn attempt(&mut self, pattern: &[u8], at: usize) -> Option<usize> {
        if self.depth == DEEPEST {
            self.lua.raise(format_args!("pattern too complex"));
        }
        self.depth += 1;
        let end = self.follow(pattern, at);
        self.depth -= 1;
        end
    }

    #[inline]
    unsafe fn follow(&mut self, mut pattern: &[u8], mut at: usize) -> Option<usize> {
        while let Some(parsed) = first_item(pattern) {
            let item;
            (item, pattern) =
                parsed.unwrap_or_else(|fault| self.lua.raise(format_args!("{fault}")));
            self.pay(1);
            match item {
                Item::Repeat(class, count) => match (self.accepts(class, at), count) {
                    (false, Count::One | Count::Most(1)) => return None,
                    (false, _) => {}
                    (true, Count::One) => at += 1,
                    (true, Count::Optional) => {
                        if let Some(end) = self.attempt(pattern, at + 1) {
                            return Some(end);
                        }
                    }
                    (true, Count::Most(fewest)) => {
                        return self.longest(class, pattern, at + fewest);
                    }
                    (true, Count::Fewest) => return self.shortest(class, pattern, at),
                },
                Item::Open => return self.open(Capture::Open(at), pattern, at),
                Item::Position => return self.open(Capture::Position(at), pattern, at),
                Item::Close => return self.close(pattern, at),
                Item::Again(number) => at = self.again(number, at)?,
                Item::Balanced(open, close) => at = self.balanced(open, close, at)?,
                Item::Frontier(set) => self.is_frontier(set, at).then_some(())?,
                Item::End => (at == self.subject.len()).then_some(())?,
            }
        }
        Some(at)
    }

    unsafe fn longest(&mut self, class: Class<'_>, rest: &[u8], from: usize) -> Option<usize> {
        let mut at = self.skip(class, from..self.subject.len(), true);
        loop {
            match self.attempt(rest, at) {
                None if at > from => at -= 1,
                end => return end,
            }
        }
    }

    unsafe fn shortest(&mut self, class: Class<'_>, rest: &[u8], mut at: usize) -> Option<usize> {
        loop {
            match self.attempt(rest, at) {
                None if self.accepts(class, at) => at += 1,
                end => return end,
            }
        }
    }

    unsafe fn open(&mut self, capture: Capture, rest: &[u8], at: usize) -> Option<usize> {
        match self.captures.get_mut(self.count) {
            Some(free) => *free = capture,
            None => self.lua.raise(format_args!("too many captures")),
        }
        self.count += 1;
        let end = self.attempt(rest, at);
        self.count -= usize::from(end.is_none());
        end
    }

    unsafe fn close(&mut self, rest: &[u8], at: usize) -> Option<usize> {
        let innermost =
            self.captures().iter().enumerate().rev().find_map(|(index, capture)| match capture {
                Capture::Open(start) => Some((index, *start)),
                _ => None,
            });
        let Some((index, start)) = innermost else {
            self.lua.raise(format_args!("invalid pattern capture"))
        };
        self.captures[index] = Capture::Closed(start, at);
        let end = self.attempt(rest, at);
        if end.is_none() {
            self.captures[index] = Capture::Open(start);
        }
        end
    }

    unsafe fn again(&mut self, number: u8, at: usize) -> Option<usize> {
        match self.captures().get(usize::from(number).wrapping_sub(1)).copied() {
            Some(Capture::Closed(start, end)) => {
                self.pay(end - start);
                self.subject[at..]
                    .starts_with(&self.subject[start..end])
                    .then_some(at + end - start)
            }
            Some(Capture::Position(_)) => None,
            _ => self.lua.raise(format_args!("invalid capture index %{number}")),
        }
    }

    unsafe fn balanced(&mut self, open: u8, close: u8, at: usize) -> Option<usize> {
        let inside = self.subject[at..].strip_prefix(&[open])?;
        let mut unclosed = 1_usize;
        let last = inside.iter().position(|&byte| {
            self.pay(1);
            unclosed =
                if byte == close { unclosed - 1 } else { unclosed + usize::from(byte == open) };
            unclosed == 0
        });
        Some(at + last? + 2)
    }

    /// Both ends of the subject count as a zero byte.
    unsafe fn is_frontier(&mut self, set: Class<'_>, at: usize) -> bool {
        self.pay(2 * set.cost());
        let byte = |at: usize| self.subject.get(at).copied().unwrap_or(0);
        !set.contains(byte(at.wrapping_sub(1))) && set.contains(byte(at))
    }
}
