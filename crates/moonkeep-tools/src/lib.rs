//! Tool plugins: permissions, calls, and host functions that check every access.

mod ctx;
