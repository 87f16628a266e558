//! The crate's behaviour, through its public API.

mod locate;
mod locate_against_lua;
mod lua;
mod parse;
mod parse_against_lua;
mod robustness;
mod scan;
mod write;
