//! The host functions that a tool gets as `ctx`.
//!
//! A [`Context`] is all that one call may reach. Starting it opens nothing: a folder, the database
//! or a connection is opened by the first function that needs it.

mod bind;
mod crypto;
mod data;
mod encoding;
mod error;
mod fs;
mod http;
mod json;
mod limits;
mod log;
pub(crate) mod rag;
mod shell;
mod storage;
#[cfg(test)]
mod tests;
mod time;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use moonkeep_http::Network;
use moonkeep_http::client::Connector;
use moonkeep_store::Home;
use serde_json::Value as Json;

pub use self::data::Artifact;
pub(crate) use self::data::{ENTRIES, PluginData};
pub(crate) use self::error::Refusal;
use self::error::{Error, Result};
pub(crate) use self::http::request::escape;
pub(crate) use self::json::for_lua;
pub use self::limits::ToolLimits;
use self::rag::KnowledgeBase;
use crate::Permission;
use crate::identity::Identity;
use crate::threads::{TICK, lock};

/// The LuaLS definitions of `ctx`, as the class `ToolContext`. They have no `---@meta` line.
pub(crate) const LUA_DEFINITIONS: &str = include_str!("definitions.lua");

/// All that one call's `ctx` needs. It has no `Debug`, because `config` holds secrets.
pub(crate) struct Context {
    pub(crate) plugin: Identity,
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
    /// Asked for each request, with its address.
    pub(crate) network: Box<dyn Fn(&str) -> Network + Send + Sync>,
    /// Asked before each function, and while one waits.
    pub(crate) is_cancelled: Box<dyn Fn() -> bool + Send + Sync>,
    /// Gets each line of `ctx.log`, as the tool wrote it.
    pub(crate) on_log: Sink<str>,
    /// Hears of each refusal, even one that the tool catches.
    pub(crate) on_refusal: Sink<Refusal>,
}

pub(crate) type Sink<T> = Box<dyn Fn(&T) + Send + Sync>;

/// A [`Context`] while its call runs. [`functions`](Self::functions) is the `ctx` argument.
pub(crate) struct Running {
    context: Context,
    started: Instant,
    logged_bytes: AtomicUsize,
    artifact_names: Mutex<BTreeSet<String>>,
    usage: Mutex<Option<fs::Measured>>,
    database: Mutex<Option<storage::Database>>,
    connector: Connector,
}

impl Context {
    /// Starts the clock of the call.
    pub(crate) fn start(self) -> Arc<Running> {
        let (logged_bytes, artifact_names, usage, database, connector) = Default::default();
        let (context, started) = (self, Instant::now());
        Arc::new(Running {
            context,
            started,
            logged_bytes,
            artifact_names,
            usage,
            database,
            connector,
        })
    }
}

impl Running {
    /// The artifacts that this call, or a program that it started, has written so far.
    pub(crate) fn artifacts(&self) -> Vec<Artifact> {
        lock(&self.artifact_names).iter().filter_map(|name| self.data().artifact(name)).collect()
    }

    fn data(&self) -> PluginData {
        PluginData::new(&self.context.home, self.context.plugin)
    }

    fn has(&self, permission: &Permission) -> bool {
        self.context.permissions.iter().any(|held| held.covers(permission))
    }

    fn require(&self, permission: Permission) -> Result<()> {
        if self.has(&permission) { Ok(()) } else { Err(Error::missing(permission)) }
    }

    /// Fails once the call is cancelled or out of time.
    fn go_on(&self) -> Result<()> {
        let limit = self.context.limits.call_time;
        if (self.context.is_cancelled)() {
            Err(Error::new("the call was cancelled"))
        } else if self.started.elapsed() >= limit {
            Err(Error::limit("a call's time", format!("{limit:?}"), "do less in one call"))
        } else {
            Ok(())
        }
    }

    /// The variables that `env:NAME` grants, as far as they are set.
    fn variables(&self) -> impl Iterator<Item = (&str, std::ffi::OsString)> {
        self.context.permissions.iter().filter_map(|permission| match permission {
            Permission::Env(name) => Some((name.as_str(), std::env::var_os(name.as_str())?)),
            _ => None,
        })
    }
}
