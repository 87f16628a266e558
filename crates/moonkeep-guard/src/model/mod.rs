//! What a model can do.

mod overrides;

pub use overrides::CapabilityOverrides;
