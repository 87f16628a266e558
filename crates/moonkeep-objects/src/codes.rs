//! The codes of the findings about objects, beyond those of [`moonkeep_contract::codes`].

use moonkeep_value::Code;

/// One table has two entries with the same `Id`.
pub const DUPLICATE_ENTRY: Code = Code::new("duplicate-entry");
/// An entry's fields do not go together.
pub const INCONSISTENT_FIELDS: Code = Code::new("inconsistent-fields");
/// An object cannot be written as a snippet.
pub const NOT_EXPORTABLE: Code = Code::new("not-exportable");
/// A snippet lacks a field, because the targeted release does.
pub const LEFT_OUT: Code = Code::new("left-out");
/// A snippet's object cannot become the user's own.
pub const NOT_IMPORTABLE: Code = Code::new("not-importable");
/// An imported object names something that cannot be used here.
pub const UNAVAILABLE: Code = Code::new("unavailable");
