//! The host, as an app uses it.

mod aliases;
mod bounds;
mod catalog;
mod editing;
mod extensions;
mod histories;
mod installing;
mod layers;
mod nested;
mod passes;
mod running;
mod sections;
mod slips;
mod support;
mod system;
mod typed;
#[cfg(feature = "watch")]
mod watching;
