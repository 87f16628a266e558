//! Bounds the size of what is read and written.

use crate::tokens::byte_order_mark;

/// A little deeper, Lua itself refuses a table.
const DEEPEST: usize = 190;

/// How large a text may be. The defaults are for snippets, and are those of AI Studio's importer.
///
/// ```
/// use moonkeep_snippet::{ErrorKind, Limits};
///
/// let flat = Limits::default().with_max_depth(0);
/// assert!(flat.parse_table("{ 1, 2 }").is_ok());
/// assert_eq!(flat.parse_table("{ {} }").unwrap_err().kind(), ErrorKind::TooDeep);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    pub(crate) length: usize,
    pub(crate) depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { length: 1_000_000, depth: 32 }
    }
}

impl Limits {
    /// The limits of [`from_str`](crate::from_str) and [`to_string`](crate::to_string):
    /// 16,000,000 characters, and 128 levels of tables inside the outer one.
    ///
    /// Lua's compiler has a limit of its own, as it holds up to 50 items of each open list in its
    /// 255 registers. It may refuse long lists that nest more than five levels deep.
    pub fn for_data_files() -> Self {
        Self { length: 16_000_000, depth: 128 }
    }

    /// The most characters, counted in UTF-16 units. Default: 1,000,000.
    #[must_use]
    pub fn with_max_length(self, length: usize) -> Self {
        Self { length, ..self }
    }

    /// The most levels of tables inside the outer one. Default: 32. More than 190 counts as 190,
    /// so that Lua can read whatever is accepted.
    #[must_use]
    pub fn with_max_depth(self, depth: usize) -> Self {
        Self { depth: depth.min(DEEPEST), ..self }
    }

    pub(crate) fn is_too_long(self, text: &str) -> bool {
        is_longer(&text[byte_order_mark(text)..], self.length)
    }
}

/// Whether a text has more UTF-16 units than `limit`. Reads no further than that.
pub(crate) fn is_longer(text: &str, limit: usize) -> bool {
    text.len() > limit && text.encode_utf16().nth(limit).is_some()
}
