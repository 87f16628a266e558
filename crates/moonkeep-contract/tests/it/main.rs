//! The contract crate, as its users see it.

mod compiling;
mod reading;
