//! The contract crate, as its users see it.

mod checks;
mod comparing;
mod compiling;
#[cfg(feature = "outline")]
mod outline;
mod reading;
mod unions;
