//! A sandbox for someone else's Lua.
//!
//! **Invariant:** a script reaches only its own folder's modules and the functions that it is given.

mod error;
mod limits;
mod modules;
mod sandbox;
mod values;

pub use error::{Error, ErrorKind};
pub use limits::Limits;
pub use modules::Modules;
pub use sandbox::{Sandbox, SandboxBuilder};
