//! The codes of the findings about settings, beyond those of [`moonkeep_contract::codes`].

use moonkeep_value::Code;

/// A plugin gives a value to a setting that it has no say in.
pub const NOT_MANAGEABLE: Code = Code::new("not-manageable");
/// An `AllowUserOverride` flag has no effect.
pub const IGNORED_OVERRIDE: Code = Code::new("ignored-override");
/// A plugin gives a whole struct or merged map, and so also claims what it leaves out.
pub const WHOLE_VALUE: Code = Code::new("whole-value");
/// A lock beats a value in one of the app's layers.
pub const LAYER_LOCKED: Code = Code::new("layer-locked");
/// The user's value is saved, but one of the app's layers hides it.
pub const HIDDEN_BY_LAYER: Code = Code::new("hidden-by-layer");
