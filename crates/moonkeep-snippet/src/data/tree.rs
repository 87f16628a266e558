//! Lua data as it stands in a file.
//!
//! Unlike a [`Value`](crate::Value), this tree keeps the order of entries, their places in the text
//! and the entries that are `nil`, and it borrows its strings.

use std::borrow::Cow;
use std::collections::HashSet;

use moonkeep_value::{Key, KeyPath};

use crate::tokens::Span;

/// A value and where it is written. A value that was not read from a text has an empty span.
pub(crate) struct Node<'a> {
    pub(crate) data: Data<'a>,
    pub(crate) span: Span,
}

pub(crate) enum Data<'a> {
    Nil,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(Cow<'a, str>),
    /// A string that is not UTF-8.
    Bytes(Vec<u8>),
    /// A table with the keys 1 to n, or an empty one. To Lua it is as much a list as a map, so it
    /// comes with the shape that its writer meant, if that is known.
    Sequence(Vec<Node<'a>>, Option<Shape>),
    /// Any other table. No key is `nil`, NaN or a table, and none occurs twice.
    Keyed(Vec<Entry<'a>>),
}

/// A key and its value.
pub(crate) type Entry<'a> = (Node<'a>, Node<'a>);

/// What a table stands for. A file says so with a comment after the `{`, as in `{ --[[list]] }`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    List,
    Map,
}

impl Shape {
    /// The word in the comment.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::List => "list",
            Self::Map => "map",
        }
    }
}

/// What makes two keys the same key.
#[derive(PartialEq, Eq, Hash)]
enum Identity<'a> {
    Bool(bool),
    Integer(i64),
    FloatBits(u64),
    String(&'a [u8]),
}

impl<'a> Data<'a> {
    /// The table with these entries, whose keys must differ.
    pub(crate) fn table(mut entries: Vec<Entry<'a>>, shape: Option<Shape>) -> Self {
        let positions = 1..=entries.len() as i64;
        let position = |(key, _): &Entry<'_>| match key.data {
            Data::Integer(index) if positions.contains(&index) => Some(index),
            _ => None,
        };
        if !entries.iter().all(|entry| position(entry).is_some()) {
            return Self::Keyed(entries);
        }
        entries.sort_unstable_by_key(position);
        Self::Sequence(entries.into_iter().map(|(_, value)| value).collect(), shape)
    }

    /// This value as a step of a path, if it is an integer or a text.
    pub(crate) fn to_key(&self) -> Option<Key> {
        match self {
            Self::Integer(index) => Some(Key::Index(*index)),
            Self::Text(name) => Some(Key::from(&**name)),
            _ => None,
        }
    }

    pub(crate) fn is_table(&self) -> bool {
        matches!(self, Self::Sequence(..) | Self::Keyed(_))
    }

    /// Removes each `nil` that Lua would not keep, and tells whether there was one. A `nil` between
    /// the items of a list stays, so that the later items keep their positions.
    pub(crate) fn remove_nils(&mut self) -> bool {
        let is_present = |node: &Node<'_>| !matches!(node.data, Data::Nil);
        let mut has_changed = false;
        match self {
            Self::Sequence(items, _) => {
                let length = items.iter().rposition(is_present).map_or(0, |last| last + 1);
                has_changed = length < items.len();
                items.truncate(length);
                for item in items {
                    has_changed |= item.data.remove_nils();
                }
            }
            Self::Keyed(entries) => {
                for (_, value) in entries.iter_mut() {
                    has_changed |= !is_present(value) || value.data.remove_nils();
                }
                entries.retain(|(_, value)| is_present(value));
                *self = Self::table(std::mem::take(entries), None);
            }
            _ => {}
        }
        has_changed
    }

    fn identity(&self) -> Option<Identity<'_>> {
        Some(match self {
            Self::Bool(flag) => Identity::Bool(*flag),
            Self::Integer(number) => Identity::Integer(*number),
            Self::Float(number) => Identity::FloatBits(number.to_bits()),
            Self::Text(text) => Identity::String(text.as_bytes()),
            Self::Bytes(bytes) => Identity::String(bytes),
            Self::Nil | Self::Sequence(..) | Self::Keyed(_) => return None,
        })
    }
}

impl<'a> From<Data<'a>> for Node<'a> {
    fn from(data: Data<'a>) -> Self {
        Self { data, span: (0..0).into() }
    }
}

/// The first key that an earlier entry has too.
pub(crate) fn repeated_key<'t, 'a>(entries: &'t [Entry<'a>]) -> Option<&'t Node<'a>> {
    /// Up to this many keys, comparing each pair is quicker than hashing.
    const FEW: usize = 16;

    let mut keys = entries.iter().map(|(key, _)| key);
    if entries.len() > FEW {
        let mut seen = HashSet::with_capacity(entries.len());
        return keys.find(|key| !seen.insert(key.data.identity()));
    }
    keys.enumerate().find_map(|(position, key)| {
        let identity = key.data.identity();
        let mut earlier = entries[..position].iter();
        earlier.any(|(other, _)| other.data.identity() == identity).then_some(key)
    })
}

/// Makes a path start at the table that holds `key`, rather than at that key's value.
///
/// A path cannot name a key such as `true`, so it then ends at that table.
pub(crate) fn prepend(path: &mut KeyPath, key: &Data<'_>) {
    *path = match key.to_key() {
        Some(key) => std::iter::once(key).chain(path.keys().iter().cloned()).collect(),
        None => KeyPath::root(),
    };
}

/// How many options and newtypes may wrap one value. A type that contains itself without a table in
/// between would otherwise recurse without end.
pub(crate) const MAX_WRAPPERS: usize = 32;
