//! Which tools a model is offered.

mod block;
mod gate;
mod registry;
mod tool;

pub use block::Block;
pub use gate::{CatalogEntry, Gate, Request};
pub use registry::{Registry, Rejection};
pub use tool::{Collection, Destination, Readiness, Tool};
