//! Reads and writes Lua snippets as data, without running them.
