//! Tool plugins: permissions, calls, and host functions that check every access.
//!
//! [`register`] adds the plugin type `TOOL` to a catalog. A [`Toolbox`] lists and calls the tools
//! of a host for a [`Conversation`], and keeps the user's [`Grants`], switches and settings.
//!
//! **Invariant:** a tool reaches only what its plugin declares and holds, each call starts from a
//! fresh sandbox, and every listing and call follows the policy of that moment. This crate knows no
//! protocol.
//!
//! ```
//! use moonkeep_guard::Provider;
//! use moonkeep_host::{Catalog, Host};
//! use moonkeep_tools::{CancelHandle, Conversation, Toolbox};
//!
//! let home = tempfile::tempdir()?;
//! std::fs::create_dir_all(home.path().join("plugins/math"))?;
//! std::fs::write(home.path().join("plugins/math/plugin.lua"), r#"
//!     ID, NAME, VERSION, TYPE = "7d1c0b52-3f0e-4a58-9a55-0c1f6f1d2a01", "Math", "1.0.0", "TOOL"
//!     TOOLS = { {
//!         Id = "double", Description = "Doubles a number.",
//!         Parameters = { properties = { n = { type = "integer" } }, required = { "n" } },
//!         Run = function(ctx, params) return params.n * 2 end,
//!     } }
//! "#)?;
//! let catalog = moonkeep_tools::register(Catalog::builder("notes")).build()?;
//! let toolbox = Toolbox::new(Host::open(catalog, home.path())?);
//!
//! let (chat, cancel) = (Conversation::new(Provider::unknown()), CancelHandle::new());
//! let call = |arguments| toolbox.call(&chat, "double", arguments, &cancel);
//! assert_eq!(call(serde_json::json!({ "n": "21" }))?.result, 42);
//! assert_eq!(call(serde_json::json!({})).unwrap_err().to_string(), "`n` is missing");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod answer;
mod audit;
mod builtin;
mod catalog;
mod choices;
pub mod codes;
mod conversation;
mod ctx;
mod error;
mod grants;
mod identity;
#[cfg(feature = "knowledge")]
pub mod knowledge;
mod permission;
mod plugin;
mod schema;
pub mod testing;
mod text;
mod threads;
mod toolbox;

pub use answer::Answer;
pub use builtin::{Builtin, BuiltinError};
pub use catalog::{is_registered, register};
pub use conversation::{Call, Conversation};
pub use ctx::{Artifact, Progress, ToolLimits};
pub use error::{Error, ErrorKind};
pub use grants::Grants;
pub use moonkeep_runtime::CancelHandle;
pub use permission::{FolderPath, HostPattern, InvalidPermission, Permission, VariableName};
pub use plugin::ToolPlugin;
pub use plugin::definition::Annotations;
pub use toolbox::{HeldBack, Tool, ToolSetting, ToolSettingSource, Toolbox, registry};
