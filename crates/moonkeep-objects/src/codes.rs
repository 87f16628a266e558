//! The codes of the findings about objects, beyond those of [`moonkeep_contract::codes`].

use moonkeep_value::Code;

/// One table has two entries with the same `Id`.
pub const DUPLICATE_ENTRY: Code = Code::new("duplicate-entry");
/// An entry's fields do not go together.
pub const INCONSISTENT_FIELDS: Code = Code::new("inconsistent-fields");
