//! The tools of one host.

mod call;
mod config;
mod listing;
mod manage;
mod run;
mod shelf;
mod trial;
mod workers;

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use moonkeep_guard::injection::{Filter, RuleFilter};
use moonkeep_host::Host;

pub use self::config::{ToolSetting, ToolSettingSource};
pub use self::listing::{HeldBack, Tool};
pub use self::shelf::registry;
use self::trial::Trial;
use self::workers::Workers;
use crate::audit::Log;
use crate::ctx::rag::KnowledgeBase;
use crate::identity::Identity;
use crate::{Builtin, Call, ToolLimits};

type OpenKnowledge = dyn Fn(&Call, Identity) -> Arc<dyn KnowledgeBase> + Send + Sync;

/// Lists, calls and manages the tools of a host whose catalog went through
/// [`register`](crate::register).
///
/// It is `Send + Sync`, and calls may run at the same time. It remembers no verdict: each listing
/// and call reads the host's plugins and policy, and the user's grants, as they are then.
pub struct Toolbox {
    host: Arc<Host>,
    builtins: Vec<Builtin>,
    trial: Mutex<Option<Arc<Trial>>>,
    limits: ToolLimits,
    filter: Box<dyn Filter>,
    /// Gives `ctx.rag` its documents.
    pub(crate) knowledge: Option<Box<OpenKnowledge>>,
    working_directory: Option<PathBuf>,
    workers: Workers,
    log: Log,
}

impl Toolbox {
    /// The tools of `host`'s plugins, with the default limits and the built-in injection filter.
    ///
    /// # Panics
    /// If the host's catalog did not go through [`register`](crate::register).
    pub fn new(host: impl Into<Arc<Host>>) -> Self {
        let host = host.into();
        assert!(crate::is_registered(host.catalog()), "pass the catalog through `register` first");
        Self {
            log: Log::new(host.home()),
            host,
            builtins: Vec::new(),
            trial: Mutex::default(),
            limits: ToolLimits::default(),
            filter: Box::new(RuleFilter::new()),
            knowledge: None,
            working_directory: None,
            workers: Workers::default(),
        }
    }

    /// Adds a tool of the app's own, in place of an earlier one of that name.
    #[must_use]
    pub fn with_builtin(mut self, tool: Builtin) -> Self {
        self.builtins.push(tool);
        self
    }

    /// Bounds what `ctx` may use. The limits of the Lua code are the host's.
    #[must_use]
    pub fn with_limits(self, limits: ToolLimits) -> Self {
        Self { limits, ..self }
    }

    /// Replaces the injection filter.
    #[must_use]
    pub fn with_filter(self, filter: impl Filter + 'static) -> Self {
        Self { filter: Box::new(filter), ..self }
    }

    /// Names the folder that the permission `workdir` opens for reading.
    #[must_use]
    pub fn with_working_directory(self, folder: impl Into<PathBuf>) -> Self {
        Self { working_directory: Some(folder.into()), ..self }
    }

    /// The host.
    pub fn host(&self) -> &Arc<Host> {
        &self.host
    }
}

impl fmt::Debug for Toolbox {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Toolbox").field("host", &self.host).finish_non_exhaustive()
    }
}
