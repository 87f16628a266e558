//! Tests against real outside programs.

mod archives;
mod browser;
mod editor;
mod mcp;
mod minisign;
mod nginx;
mod office;
mod programs;
mod squid;
