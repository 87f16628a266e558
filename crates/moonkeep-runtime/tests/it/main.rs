//! The sandbox, as its users see it.

#![cfg(test)]

#[cfg(feature = "async")]
mod asynchronous;
mod beside_mlua;
mod callbacks;
mod data;
mod definitions;
mod differential;
mod errors;
mod host;
mod language;
mod limits;
mod modules;
mod objects;
mod support;
