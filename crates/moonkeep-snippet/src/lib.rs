//! Reads and writes Lua snippets as data, without running them.

mod lines;
mod locate;
#[expect(dead_code, reason = "parts serve the snippet parser")]
mod strings;
#[expect(dead_code, reason = "parts serve the scans")]
mod syntax;
mod tokens;

pub use locate::{Locator, Written, literal_string};
