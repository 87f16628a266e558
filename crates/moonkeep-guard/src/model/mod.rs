//! What a model can do.

mod entry;
mod name;
mod overrides;
mod profile;
mod terms;

pub use entry::ModelEntry;
pub use overrides::CapabilityOverrides;
pub use profile::{Model, ModelPlugin, Profile, ProfileSource};
pub use terms::{Capability, MatchKind, ModelKind, Reasoning, TokenizerKind};
