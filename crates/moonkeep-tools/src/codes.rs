//! The codes of the findings about tool plugins, beside those of [`moonkeep_contract::codes`].

use moonkeep_value::Code;

/// Another tool or collection has this name.
pub const DUPLICATE_TOOL: Code = Code::new("duplicate-tool");
/// A tool's `Parameters` are no JSON Schema that clients take.
pub const INVALID_SCHEMA: Code = Code::new("invalid-schema");
/// A keyword of a schema reaches the model, but arguments are not checked against it.
pub const UNCHECKED_KEYWORD: Code = Code::new("unchecked-keyword");
/// A folder on trial is given a permission that it does not declare.
pub const UNDECLARED_PERMISSION: Code = Code::new("undeclared-permission");
