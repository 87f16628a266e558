//! A Lua sandbox that no script can hang, bloat or leave.
