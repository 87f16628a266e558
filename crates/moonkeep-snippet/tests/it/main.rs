//! The crate's behaviour, through its public API.

#[cfg(feature = "analysis")]
mod locate;
#[cfg(feature = "analysis")]
mod locate_against_lua;
mod lua;
mod parse;
mod parse_against_lua;
#[cfg(feature = "analysis")]
mod robustness;
#[cfg(feature = "analysis")]
mod scan;
mod write;
