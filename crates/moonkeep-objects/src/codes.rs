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
/// A reference names an object that does not exist.
pub const DANGLING_REFERENCE: Code = Code::new("dangling-reference");
/// An encrypted value does not open with the organization's secret.
pub const UNDECRYPTABLE: Code = Code::new("undecryptable");
/// A snippet is for another table than the one that was demanded.
pub const OTHER_TYPE: Code = Code::new("other-type");
/// A shared object uses this file.
pub const NAMED_FILE: Code = Code::new("named-file");
/// An imported object sends data to this host.
pub const NAMED_HOST: Code = Code::new("named-host");
/// An imported object brings this secret.
pub const NAMED_SECRET: Code = Code::new("named-secret");
/// An imported object loses a path that is no local file.
pub const DROPPED_FILE: Code = Code::new("dropped-file");
