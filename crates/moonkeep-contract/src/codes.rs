//! The codes of the findings that a [`Reader`](crate::Reader) reports.

use moonkeep_value::Code;

/// A value is of another kind than its key needs.
pub const WRONG_TYPE: Code = Code::new("wrong-type");
/// A value is of the right kind, but not allowed.
pub const INVALID_VALUE: Code = Code::new("invalid-value");
/// A required field is absent.
pub const MISSING_FIELD: Code = Code::new("missing-field");
/// A key, field or table has a name that nothing reads.
pub const UNKNOWN_KEY: Code = Code::new("unknown-key");
/// A key or value goes by a name that it had in an earlier release.
pub const FORMER_NAME: Code = Code::new("former-name");
/// A key or value does not exist in the targeted release.
pub const NOT_IN_RELEASE: Code = Code::new("not-in-release");
/// A number lies outside its advisory bounds.
pub const UNUSUAL_VALUE: Code = Code::new("unusual-value");
/// A secret is written in the clear.
pub const PLAINTEXT_SECRET: Code = Code::new("plaintext-secret");
/// An encrypted value is cut off, or of an unknown format.
pub const MALFORMED_SECRET: Code = Code::new("malformed-secret");
/// A path leaves its folder, or leads to nothing usable.
pub const INVALID_PATH: Code = Code::new("invalid-path");
/// The input is larger than a stated limit allows, or has too many faults.
pub const LIMIT_PASSED: Code = Code::new("limit-passed");
/// A plugin has more findings than are kept.
pub const TOO_MANY_FINDINGS: Code = Code::new("too-many-findings");
/// A value has the type that it had in an earlier release, and is converted.
pub const FORMER_TYPE: Code = Code::new("former-type");
/// It is not known whether the targeted release has a name.
pub const UNKNOWN_RELEASE: Code = Code::new("unknown-release");
