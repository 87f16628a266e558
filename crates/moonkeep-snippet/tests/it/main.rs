//! The crate's behaviour, through its public API.

mod any;
mod data_against_lua;
mod data_read;
mod data_round_trip;
mod data_write;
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
