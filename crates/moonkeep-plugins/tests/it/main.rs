//! Tests of the public API.

mod discovery;
mod tree;
