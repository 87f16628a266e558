//! Tests against real outside programs.

mod mcp;
mod nginx;
