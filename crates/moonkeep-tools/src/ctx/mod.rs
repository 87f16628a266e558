//! The host functions that a tool gets as `ctx`.
