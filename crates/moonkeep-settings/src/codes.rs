//! The codes of the findings about settings, beyond those of [`moonkeep_contract::codes`].

use moonkeep_value::Code;

/// A plugin gives a value to a setting that it has no say in.
pub const NOT_MANAGEABLE: Code = Code::new("not-manageable");
/// An `AllowUserOverride` flag has no effect.
pub const IGNORED_OVERRIDE: Code = Code::new("ignored-override");
