//! The contract crate, as its users see it.

mod checks;
mod comparing;
mod compiling;
mod reading;
