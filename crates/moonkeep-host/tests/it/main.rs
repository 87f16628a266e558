//! The host, as an app uses it.

mod catalog;
mod editing;
mod histories;
mod installing;
mod passes;
mod sections;
mod slips;
mod support;
#[cfg(feature = "watch")]
mod watching;
