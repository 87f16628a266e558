//! A sandbox for someone else's Lua.
//!
//! A [`Sandbox`] is one Lua 5.4 state. It runs under [`Limits`], loads [`Modules`] from one folder,
//! and exchanges serde-typed values with the functions of its host. Two of those types are more
//! than data: a [`Callback`] is a Lua function that the host keeps and calls, and an [`Object`] is a
//! Rust value whose methods a script calls. With the feature `async`, host functions can await.
//!
//! **Invariant:** a script reaches only its own modules and the functions that it is given, and
//! a run that passes a limit is stopped. No script can catch a stop.
//!
//! Lua runs in the app's process, and two of its inner loops cannot be interrupted: growing a table
//! whose keys were chosen to collide, and following a long chain of `__call`. If scripts may be
//! written to hang the app, run them on a [`Worker`], which the app can give up.
//!
//! ```
//! use std::time::Duration;
//!
//! use moonkeep_runtime::{ErrorKind, Limits, Sandbox, Source};
//!
//! let mut sandbox = Sandbox::builder()
//!     .limits(Limits::default().with_time(Duration::from_millis(200)))
//!     .function("app.shout", |text: String| Ok(text.to_uppercase()))
//!     .build()?;
//! let script = "function greet(name) return app.shout('hello, ' .. name) end
//!               function spin() while true do pcall(spin) end end";
//! sandbox.run(&Source::new("plugin.lua", script))?;
//!
//! let stop = sandbox.call::<()>("spin", ()).unwrap_err();
//! assert_eq!(stop.kind(), ErrorKind::TimeLimit);
//! assert_eq!(stop.location().unwrap().to_string(), "plugin.lua:2");
//! assert_eq!(sandbox.call::<String>("greet", "moon")?, "HELLO, MOON");
//! # Ok::<(), moonkeep_runtime::Error>(())
//! ```

mod builder;
mod callback;
mod cancel;
mod data;
mod definitions;
mod error;
mod host;
mod limits;
mod modules;
mod sandbox;
mod traceback;
mod vm;
mod worker;

pub use builder::SandboxBuilder;
pub use callback::{Arguments, Callback};
pub use cancel::CancelHandle;
pub use data::ByteString;
pub use definitions::Doc;
pub use error::{Error, ErrorKind};
pub use host::{Class, HostError, HostTable, Object};
pub use limits::Limits;
pub use modules::Modules;
pub use moonkeep_value::{
    Code, Finding, Key, KeyPath, Location, NotData, Opaque, Severity, Source, Value,
};
pub use sandbox::Sandbox;
pub use traceback::Frame;
pub use worker::Worker;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}
