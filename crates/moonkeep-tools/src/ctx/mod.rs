//! The host functions that a tool gets as `ctx`.
//!
//! A [`Context`] is all that one call may reach. Starting it opens nothing: a folder, the database
//! or a connection is opened by the first function that needs it.
#![allow(dead_code, unused_imports, reason = "the calls that use this module are being written")]

mod data;
mod limits;
mod rag;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use moonkeep_contract::Id;
use moonkeep_store::Home;
use serde_json::Value as Json;

pub use self::data::Artifact;
pub(crate) use self::data::{ENTRIES, PluginData};
pub use self::limits::ToolLimits;
pub use self::rag::{KnowledgeBase, KnowledgeDocument, KnowledgeError, KnowledgeHit};
use crate::Permission;

/// The LuaLS definitions of `ctx`, as the class `ToolContext`. They have no `---@meta` line.
pub(crate) const LUA_DEFINITIONS: &str = include_str!("definitions.lua");

/// All that one call's `ctx` needs. It has no `Debug`, because `config` holds secrets.
pub(crate) struct Context {
    pub(crate) plugin_id: Id,
    /// Where the plugin's own code and assets are. They can be read, never written.
    pub(crate) plugin_folder: PathBuf,
    /// A home with the [`ENTRIES`].
    pub(crate) home: Home,
    /// What is declared, granted and allowed, all three.
    pub(crate) permissions: BTreeSet<Permission>,
    pub(crate) params: Json,
    /// The tool's resolved settings, with secrets in the clear.
    pub(crate) config: Json,
    /// What `workdir` opens for reading.
    pub(crate) working_directory: Option<PathBuf>,
    pub(crate) limits: ToolLimits,
    pub(crate) knowledge: Option<Arc<dyn KnowledgeBase>>,
    /// Asked while a program or request runs.
    pub(crate) is_cancelled: Box<dyn Fn() -> bool + Send + Sync>,
    /// Gets each line of `ctx.log`, as the tool wrote it.
    pub(crate) on_log: Sink<str>,
    /// Hears of each refusal, even one that the tool catches.
    pub(crate) on_refusal: Sink<Refusal>,
}

pub(crate) type Sink<T> = Box<dyn Fn(&T) + Send + Sync>;

/// An access that a `ctx` function refused. It holds no path, command or other argument.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("the permission `{0}` is missing")]
    Permission(Permission),
    #[error("a path leads out of the plugin's folders")]
    Path,
    #[error("the limit on {0} is reached")]
    Limit(&'static str),
}

/// A [`Context`] while its call runs.
///
/// `running.functions()` is the `ctx` argument: `sandbox.call_at(path, (running.functions(), params))`.
pub(crate) struct Running {
    context: Context,
    started: Instant,
}

impl Context {
    /// Starts the clock of the call.
    pub(crate) fn start(self) -> Arc<Running> {
        Arc::new(Running { context: self, started: Instant::now() })
    }
}

impl Running {
    /// The artifacts that this call, or a program that it started, has written so far.
    pub(crate) fn artifacts(&self) -> Vec<Artifact> {
        Vec::new()
    }
}
