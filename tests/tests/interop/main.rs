//! Tests against real outside programs.

mod archives;
mod editor;
mod mcp;
mod minisign;
mod nginx;
mod programs;
mod squid;
