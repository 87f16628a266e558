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
mod progress;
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

pub(crate) use self::bind::launcher;
pub use self::data::Artifact;
pub(crate) use self::data::{ENTRIES, PluginData};
pub(crate) use self::error::Refusal;
use self::error::{Error, Result};
pub(crate) use self::fs::Measurement;
pub(crate) use self::http::request::escape;
pub(crate) use self::json::for_lua;
pub use self::limits::ToolLimits;
pub use self::progress::Progress;
use self::rag::KnowledgeBase;
pub(crate) use self::shell::Interpreter;
pub(crate) use self::time::parse_moment;
use crate::Permission;
use crate::identity::Identity;
use crate::testing::Fakes;
use crate::threads::{TICK, lock};

/// The LuaLS definitions of `ctx`, as the class `ToolContext`. They have no `---@meta` line.
pub(crate) const LUA_DEFINITIONS: &str = include_str!("definitions.lua");

/// In Base64 this is 4 MiB, which stays below the 5 MB that model vendors take for an image.
const MOST_ATTACHED_BYTES: u64 = 3 << 20;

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
    pub(crate) measurement: Measurement,
    pub(crate) python: Arc<Interpreter>,
    /// What stands in for the network and the clock in a test.
    pub(crate) fakes: Option<Fakes>,
    pub(crate) knowledge: Option<Arc<dyn KnowledgeBase>>,
    /// Asked for each request, with its address.
    pub(crate) network: Box<dyn Fn(&str) -> Network + Send + Sync>,
    /// Asked before each function, and while one waits.
    pub(crate) is_cancelled: Box<dyn Fn() -> bool + Send + Sync>,
    /// Gets each line of `ctx.log`, as the tool wrote it.
    pub(crate) on_log: Sink<str>,
    pub(crate) on_progress: Sink<Progress>,
    /// Hears of each refusal, even one that the tool catches.
    pub(crate) on_refusal: Sink<Refusal>,
}

pub(crate) type Sink<T> = Box<dyn Fn(&T) + Send + Sync>;

/// A [`Context`] while its call runs. [`launch`](Self::launch) gives a tool its `ctx`.
pub(crate) struct Running {
    context: Context,
    started: Instant,
    logged_bytes: AtomicUsize,
    artifact_names: Mutex<BTreeSet<String>>,
    attached: Mutex<BTreeSet<String>>,
    /// The `done` of the last report of progress.
    done: Mutex<Option<f64>>,
    database: Mutex<Option<storage::Database>>,
    connector: Connector,
}

impl Context {
    /// Starts the clock of the call.
    pub(crate) fn start(self) -> Arc<Running> {
        Arc::new(Running {
            context: self,
            started: Instant::now(),
            logged_bytes: AtomicUsize::new(0),
            artifact_names: Mutex::default(),
            attached: Mutex::default(),
            done: Mutex::default(),
            database: Mutex::default(),
            connector: Connector::default(),
        })
    }
}

impl Running {
    /// The artifacts that this call, or a program that it started, has written so far.
    pub(crate) fn artifacts(&self) -> Vec<Artifact> {
        let attached = lock(&self.attached).clone();
        let names = lock(&self.artifact_names);
        let mut artifacts = Vec::from_iter(names.iter().filter_map(|it| self.data().artifact(it)));
        // A file may have grown since it was attached.
        let mut room = MOST_ATTACHED_BYTES;
        for artifact in artifacts.iter_mut().filter(|it| attached.contains(&it.name)) {
            if let Some(left) = room.checked_sub(artifact.size) {
                (artifact.attached, room) = (true, left);
            }
        }
        artifacts
    }

    /// Closes the plugin's database, which must not wait until the sandbox is dropped.
    pub(crate) fn close(&self) {
        // The thread of a call that was given up may still hold it.
        if let Ok(mut database) = self.database.try_lock() {
            *database = None;
        }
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
