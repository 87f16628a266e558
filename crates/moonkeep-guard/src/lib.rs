//! Decides which tool and which text may reach which model.

mod confidence;
mod model;
mod restrictions;
mod retrieval;

pub use confidence::{ConfidenceLevel, ConfidenceScheme, ProviderFamily};
pub use model::CapabilityOverrides;
pub use restrictions::{OutboundRestriction, SecurityPolicy};
pub use retrieval::RetrievalMode;
