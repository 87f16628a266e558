//! The items of a pattern.
//!
//! A pattern is read one item at a time, while it is matched. That needs no memory, and reports a
//! malformed item only if matching gets that far, as Lua does.

#[derive(Clone, Copy)]
pub(super) enum Item<'a> {
    Repeat(Class<'a>, Count),
    /// `(`
    Open,
    /// `)`
    Close,
    /// `()`
    Position,
    /// `%1`, with its digit.
    Again(u8),
    /// `%bxy`
    Balanced(u8, u8),
    /// `%f[set]`
    Frontier(Class<'a>),
    /// `$`
    End,
}

#[derive(Clone, Copy)]
pub(super) enum Count {
    One,
    /// `?`
    Optional,
    /// `*` and `+`, with the fewest that will do.
    Most(usize),
    /// `-`
    Fewest,
}

/// What one byte may be.
#[derive(Clone, Copy)]
pub(super) enum Class<'a> {
    Any,
    Byte(u8),
    /// What follows a `%`.
    Escape(u8),
    Set {
        members: &'a [u8],
        is_negated: bool,
    },
}

type Parsed<'a, T> = Result<(T, &'a [u8]), &'static str>;

/// Splits off the first item, if there is one.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn first_item(pattern: &[u8]) -> Option<Parsed<'_, Item<'_>>> {
    Some(match pattern {
        [] => return None,
        [b'(', b')', rest @ ..] => Ok((Item::Position, rest)),
        [b'(', rest @ ..] => Ok((Item::Open, rest)),
        [b')', rest @ ..] => Ok((Item::Close, rest)),
        [b'$'] => Ok((Item::End, &[])),
        [b'%', b'b', open, close, rest @ ..] => Ok((Item::Balanced(*open, *close), rest)),
        [b'%', b'b', ..] => Err("malformed pattern (missing arguments to '%b')"),
        [b'%', b'f', b'[', rest @ ..] => set(rest).map(|(set, rest)| (Item::Frontier(set), rest)),
        [b'%', b'f', ..] => Err("missing '[' after '%f' in pattern"),
        [b'%', digit @ b'0'..=b'9', rest @ ..] => Ok((Item::Again(digit - b'0'), rest)),
        [b'%', letter, rest @ ..] => Ok(counted(Class::Escape(*letter), rest)),
        [b'%'] => Err("malformed pattern (ends with '%')"),
        [b'[', rest @ ..] => set(rest).map(|(set, rest)| counted(set, rest)),
        [b'.', rest @ ..] => Ok(counted(Class::Any, rest)),
        [byte, rest @ ..] => Ok(counted(Class::Byte(*byte), rest)),
    })
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn counted<'a>(class: Class<'a>, pattern: &'a [u8]) -> (Item<'a>, &'a [u8]) {
    let (count, rest) = match pattern {
        [b'?', rest @ ..] => (Count::Optional, rest),
        [b'*', rest @ ..] => (Count::Most(0), rest),
        [b'+', rest @ ..] => (Count::Most(1), rest),
        [b'-', rest @ ..] => (Count::Fewest, rest),
        rest => (Count::One, rest),
    };
    (Item::Repeat(class, count), rest)
}

/// Reads what follows a `[`. A set is never empty, so a `]` at its start is a member.
fn set(pattern: &[u8]) -> Parsed<'_, Class<'_>> {
    let is_negated = pattern.first() == Some(&b'^');
    let pattern = &pattern[usize::from(is_negated)..];
    let mut end = 0;
    loop {
        match pattern.get(end) {
            None => return Err("malformed pattern (missing ']')"),
            Some(b']') if end > 0 => break,
            Some(b'%') => end += 2,
            Some(_) => end += 1,
        }
    }
    Ok((Class::Set { members: &pattern[..end], is_negated }, &pattern[end + 1..]))
}

impl Class<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn contains(self, byte: u8) -> bool {
        match self {
            Self::Any => true,
            Self::Byte(only) => byte == only,
            Self::Escape(letter) => escape_contains(letter, byte),
            Self::Set { members, is_negated } => set_contains(members, byte) != is_negated,
        }
    }

    /// How many of the first `bytes` are in the class, or outside it if `is_member` is false.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn span(self, bytes: &[u8], is_member: bool) -> usize {
        // Each arm gets a loop of its own, without the choice between classes in it.
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn count(bytes: &[u8], test: impl Fn(u8) -> bool) -> usize {
            bytes.iter().take_while(|byte| test(**byte)).count()
        }
        match self {
            Self::Any if is_member => bytes.len(),
            Self::Escape(letter) => count(bytes, |it| escape_contains(letter, it) == is_member),
            Self::Set { members: &[only], is_negated } if only != b'%' => {
                count(bytes, |it| ((it == only) != is_negated) == is_member)
            }
            _ => count(bytes, |it| self.contains(it) == is_member),
        }
    }

    /// How many bytes of the pattern one test reads.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn cost(self) -> usize {
        match self {
            Self::Set { members, .. } => members.len(),
            _ => 1,
        }
    }
}

/// The classes are those of the C locale, whatever the process has set.
#[cfg_attr(not(debug_assertions), inline(always))]
fn escape_contains(letter: u8, byte: u8) -> bool {
    let is_member = match letter.to_ascii_lowercase() {
        b'a' => byte.is_ascii_alphabetic(),
        b'c' => byte.is_ascii_control(),
        b'd' => byte.is_ascii_digit(),
        b'g' => byte.is_ascii_graphic(),
        b'l' => byte.is_ascii_lowercase(),
        b'p' => byte.is_ascii_punctuation(),
        b's' => matches!(byte, b' ' | b'\t'..=b'\r'),
        b'u' => byte.is_ascii_uppercase(),
        b'w' => byte.is_ascii_alphanumeric(),
        b'x' => byte.is_ascii_hexdigit(),
        b'z' => byte == 0,
        _ => return byte == letter,
    };
    is_member != letter.is_ascii_uppercase()
}

fn set_contains(mut members: &[u8], byte: u8) -> bool {
    loop {
        let is_member;
        (is_member, members) = match members {
            [] => return false,
            [b'%', letter, rest @ ..] => (escape_contains(*letter, byte), rest),
            // Left over when a range ends in `%`. Lua takes it to escape the closing bracket.
            [b'%'] => return byte == b']',
            [low, b'-', high, rest @ ..] => ((*low..=*high).contains(&byte), rest),
            [only, rest @ ..] => (byte == *only, rest),
        };
        if is_member {
            return true;
        }
    }
}
