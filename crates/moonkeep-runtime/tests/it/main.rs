//! The sandbox, as its users see it.

#![cfg(test)]

mod data;
mod differential;
mod errors;
mod host;
mod language;
mod limits;
mod modules;
mod support;
