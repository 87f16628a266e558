//! The tools of one host.

mod call;
mod config;
mod inventory;
mod listing;
mod loaded;
mod manage;
mod python;
mod run;
mod trial;
mod workers;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use moonkeep_contract::Id;
use moonkeep_guard::injection::{Filter, RuleFilter};
use moonkeep_host::Host;

pub use self::config::{ToolSetting, ToolSettingSource};
pub use self::inventory::registry;
pub use self::listing::{HeldBack, Tool};
use self::trial::Trial;
use self::workers::Workers;
use crate::audit::Log;
use crate::ctx::rag::KnowledgeBase;
use crate::ctx::{Interpreter, Measurement};
use crate::identity::Identity;
use crate::testing::Fakes;
use crate::{Builtin, Call, Permission, ToolLimits};

type OpenKnowledge = dyn Fn(&Call, Identity) -> Arc<dyn KnowledgeBase> + Send + Sync;
type GrantHint = Arc<dyn Fn(Option<Id>, &Permission) -> String + Send + Sync>;

/// Lists, calls and manages the tools of a host whose catalog went through
/// [`register`](crate::register).
///
/// It is `Send + Sync`, and calls may run at the same time. Each listing and call follows the
/// host's plugins and policy, and the user's grants, as they are then.
pub struct Toolbox {
    host: Arc<Host>,
    builtins: Vec<Arc<Builtin>>,
    trials: Mutex<Arc<[Trial]>>,
    latest: Mutex<Option<inventory::Latest>>,
    limits: ToolLimits,
    filter: Arc<dyn Filter>,
    measurements: Mutex<BTreeMap<Identity, Measurement>>,
    python: Arc<Interpreter>,
    fakes: Option<Fakes>,
    /// Gives `ctx.rag` its documents.
    pub(crate) knowledge: Option<Box<OpenKnowledge>>,
    working_directory: Option<PathBuf>,
    grant_hint: GrantHint,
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
            trials: Mutex::default(),
            latest: Mutex::default(),
            measurements: Mutex::default(),
            python: Arc::default(),
            fakes: None,
            limits: ToolLimits::default(),
            filter: Arc::new(RuleFilter::new()),
            knowledge: None,
            working_directory: None,
            grant_hint: Arc::new(|_, _| "the user can grant it".to_owned()),
            workers: Workers::default(),
        }
    }

    /// Adds a tool of the app's own, in place of an earlier one of that name.
    #[must_use]
    pub fn with_builtin(mut self, tool: Builtin) -> Self {
        self.builtins.push(tool.into());
        Self { latest: Mutex::default(), ..self }
    }

    /// Bounds what `ctx` may use. The limits of the Lua code are the host's.
    #[must_use]
    pub fn with_limits(self, limits: ToolLimits) -> Self {
        Self { limits, ..self }
    }

    /// Replaces the injection filter.
    #[must_use]
    pub fn with_filter(self, filter: impl Filter + 'static) -> Self {
        Self { filter: Arc::new(filter), ..self }
    }

    /// Names the folder that the permission `workdir` opens for reading.
    #[must_use]
    pub fn with_working_directory(self, folder: impl Into<PathBuf>) -> Self {
        Self { working_directory: Some(folder.into()), ..self }
    }

    /// Words the remedy for a permission that the user has not granted, so that it can name the
    /// app's command or page. `hint` gets the plugin's `ID`, or `None` for a plugin on trial.
    #[must_use]
    pub fn with_grant_hint(
        self,
        hint: impl Fn(Option<Id>, &Permission) -> String + Send + Sync + 'static,
    ) -> Self {
        Self { grant_hint: Arc::new(hint), ..self }
    }

    /// Gives tools these stand-ins for the network and the clock.
    #[must_use]
    pub fn with_fakes(self, fakes: Fakes) -> Self {
        Self { fakes: Some(fakes), ..self }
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
