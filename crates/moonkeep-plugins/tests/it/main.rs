//! Tests of the public API.

mod discovery;
mod hash;
mod package;
mod policy;
#[cfg(feature = "sync")]
mod server;
#[cfg(feature = "sync")]
mod sync;
mod tree;
#[cfg(feature = "watch")]
mod watch;
mod zips;
