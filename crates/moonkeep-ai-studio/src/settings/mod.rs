//! The managed settings, one struct for each section.
//!
//! A key is the section's name, a dot and the field's name: [`App::start_page`] is
//! `DataApp.StartPage`.

mod app;
mod approvals;
mod assistants;
mod audit;
mod batch_processing;
mod chat;
mod protection;
mod retrieval;
mod slide_builder;
mod tools;
mod visual_briefing;

pub use app::*;
pub use approvals::Approval;
pub use assistants::*;
pub use audit::*;
pub use batch_processing::*;
pub use chat::*;
pub use protection::*;
pub use retrieval::*;
pub use slide_builder::*;
pub use tools::*;
pub use visual_briefing::*;
