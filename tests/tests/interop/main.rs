//! Tests against real outside programs.

mod editor;
mod mcp;
mod nginx;
