//! The host, as an app uses it.

mod catalog;
mod editing;
mod histories;
mod passes;
mod support;
#[cfg(feature = "watch")]
mod watching;
