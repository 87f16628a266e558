//! `find`, `match`, `gmatch` and `gsub`, on a matcher that the time limit can stop.
//!
//! A debug build inlines none of it, since the matcher recurses and its frames must stay small.

mod matcher;
mod syntax;

use std::ffi::c_int;
use std::ops::Range;

use self::matcher::{Capture, Matcher};
use crate::vm::raw::{Buffer, Slot, Stack, Type};

/// Where `gsub` has its replacement.
const REPLACEMENT: Slot = 3;

/// The offset that the optional third argument names. It may lie beyond the subject.
unsafe fn start_offset(lua: Stack<'_>, subject: &[u8]) -> usize {
    let position = lua.integer_or(3, 1);
    let distance = usize::try_from(position.unsigned_abs()).unwrap_or(usize::MAX);
    if position < 0 { subject.len().saturating_sub(distance) } else { distance.saturating_sub(1) }
}

impl Matcher<'_> {
    /// The first match from the offset `from` on, or at it if the pattern begins with `^`.
    unsafe fn first(&mut self, pattern: &[u8], from: usize) -> Option<Range<usize>> {
        let behind = self.subject.len() + 1;
        match pattern {
            [b'^', pattern @ ..] => {
                self.search(pattern, from..behind.min(from.saturating_add(1)), None)
            }
            _ => self.search(pattern, from..behind, None),
        }
    }

    unsafe fn push_capture(&self, capture: Capture) {
        match capture {
            Capture::Closed(start, end) => self.lua.push_bytes(&self.subject[start..end]),
            Capture::Position(at) => self.lua.push_integer(at as i64 + 1),
            Capture::Open(_) => self.lua.raise(format_args!("unfinished capture")),
        }
    }

    /// Pushes the captures, or `whole` if there are none.
    unsafe fn push_captures(&self, whole: Option<Range<usize>>) -> c_int {
        let count = self.captures().len() as c_int;
        if let (0, Some(whole)) = (count, whole) {
            self.lua.push_bytes(&self.subject[whole]);
            return 1;
        }
        if !self.lua.reserve(count + 4) {
            self.lua.raise(format_args!("stack overflow (too many captures)"));
        }
        for capture in self.captures() {
            self.push_capture(*capture);
        }
        count
    }

    /// What `%0` to `%9` stand for in a replacement.
    unsafe fn numbered(&self, number: usize, whole: &Range<usize>) -> Capture {
        match (number, self.captures()) {
            (0, _) | (1, []) => Capture::Closed(whole.start, whole.end),
            (_, captures) if number <= captures.len() => captures[number - 1],
            _ => self.lua.raise(format_args!("invalid capture index %{number}")),
        }
    }

    unsafe fn add_expanded(
        &mut self,
        text: &mut Buffer<'_>,
        mut template: &[u8],
        whole: &Range<usize>,
    ) {
        while let Some(escape) = memchr::memchr(b'%', template) {
            self.pay(escape + 8);
            text.add(&template[..escape]);
            match template.get(escape + 1) {
                Some(b'%') => text.add(b"%"),
                Some(digit @ b'0'..=b'9') => match self.numbered((digit - b'0').into(), whole) {
                    Capture::Closed(start, end) => text.add(&self.subject[start..end]),
                    other => {
                        self.push_capture(other);
                        text.add_top();
                    }
                },
                _ => self.lua.raise(format_args!("invalid use of '%' in replacement string")),
            }
            template = &template[escape + 2..];
        }
        text.add(template);
    }

    /// Adds what the replacement, a function or a table, gives for a match.
    unsafe fn add_looked_up(&self, text: &mut Buffer<'_>, whole: Range<usize>) {
        let lua = self.lua;
        lua.step();
        if lua.type_of(REPLACEMENT) == Type::Function {
            lua.push_copy(REPLACEMENT);
            lua.call(self.push_captures(Some(whole.clone())), 1);
        } else {
            self.push_capture(self.numbered(1, &whole));
            lua.get(REPLACEMENT);
        }
        match lua.type_of(-1) {
            Type::String | Type::Number => text.add_top(),
            _ if lua.is_truthy(-1) => {
                lua.raise(format_args!("invalid replacement value (a {})", lua.type_name(-1)))
            }
            _ => {
                lua.pop(1);
                text.add(&self.subject[whole]);
            }
        }
    }
}

unsafe fn nothing(lua: Stack<'_>) -> c_int {
    lua.push_nil();
    1
}

pub(super) unsafe extern "C-unwind" fn find(lua: Stack<'_>) -> c_int {
    let (subject, pattern) = (lua.expect_bytes(1), lua.expect_bytes(2));
    let from = start_offset(lua, subject);
    let is_special = |byte: &u8| {
        matches!(byte, b'^' | b'$' | b'*' | b'+' | b'?' | b'.' | b'(' | b'[' | b'%' | b'-')
    };
    let mut matcher = Matcher::new(lua, subject);
    let found = if lua.is_truthy(4) || !pattern.iter().any(is_special) {
        // This search takes linear time, so it needs no steps.
        let offset = subject.get(from..).and_then(|rest| memchr::memmem::find(rest, pattern));
        offset.map(|offset| from + offset..from + offset + pattern.len())
    } else {
        matcher.first(pattern, from)
    };
    let Some(found) = found else { return nothing(lua) };
    lua.push_integer(found.start as i64 + 1);
    lua.push_integer(found.end as i64);
    2 + matcher.push_captures(None)
}

pub(super) unsafe extern "C-unwind" fn first_match(lua: Stack<'_>) -> c_int {
    let (subject, pattern) = (lua.expect_bytes(1), lua.expect_bytes(2));
    let mut matcher = Matcher::new(lua, subject);
    match matcher.first(pattern, start_offset(lua, subject)) {
        None => nothing(lua),
        whole => matcher.push_captures(whole),
    }
}

pub(super) unsafe extern "C-unwind" fn gmatch(lua: Stack<'_>) -> c_int {
    unsafe extern "C-unwind" fn next_match(lua: Stack<'_>) -> c_int {
        let text = |number| lua.bytes(Stack::upvalue(number)).unwrap_or_default();
        let offset = |number| lua.integer(Stack::upvalue(number)).map(|offset| offset as usize);
        let (subject, pattern, previous_end) = (text(1), text(2), offset(4));
        let from = previous_end.or(offset(3)).unwrap_or_default();
        let mut matcher = Matcher::new(lua, subject);
        let Some(whole) = matcher.search(pattern, from..subject.len() + 1, previous_end) else {
            return 0;
        };
        lua.push_integer(whole.end as i64);
        lua.replace(Stack::upvalue(4));
        matcher.push_captures(Some(whole))
    }
    let (subject, _) = (lua.expect_bytes(1), lua.expect_bytes(2));
    let from = start_offset(lua, subject);
    lua.set_top(2);
    lua.push_integer(from as i64);
    lua.push_nil();
    lua.push_native(next_match, 4);
    1
}

pub(super) unsafe extern "C-unwind" fn gsub(lua: Stack<'_>) -> c_int {
    let (subject, pattern) = (lua.expect_bytes(1), lua.expect_bytes(2));
    let most = lua.integer_or(4, i64::MAX);
    let template = match lua.type_of(REPLACEMENT) {
        Type::String | Type::Number => Some(lua.expect_bytes(REPLACEMENT)),
        Type::Function | Type::Table => None,
        _ => lua.refuse_type(REPLACEMENT, "string/function/table"),
    };
    let (pattern, behind, most) = match pattern {
        [b'^', pattern @ ..] => (pattern, 1, most.min(1)),
        _ => (pattern, subject.len() + 1, most),
    };
    let mut matcher = Matcher::new(lua, subject);
    let mut count = 0;
    lua.push_built(|text| {
        let mut done = 0;
        while count < most
            && let Some(whole) = matcher.search(pattern, done..behind, (count > 0).then_some(done))
        {
            text.add(&subject[done..whole.start]);
            (done, count) = (whole.end, count + 1);
            match template {
                Some(template) => matcher.add_expanded(text, template, &whole),
                None => matcher.add_looked_up(text, whole),
            }
        }
        text.add(&subject[done..]);
    });
    lua.push_integer(count);
    2
}
