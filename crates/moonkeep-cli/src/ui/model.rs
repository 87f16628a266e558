//! What the pages show. It is gathered once for each change, so that a page does not take longer in
//! a large home.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::{Context as _, Result};
use moonkeep_contract::{Id, Target};
use moonkeep_host::{
    Checker, Deployment, Host, Info, Object, Plugin, PluginType as _, ReportedConfiguration,
    SecretEntry, SettingDescription,
};
use moonkeep_plugins::{Root, Watch, Watcher};
use moonkeep_runtime::CancelHandle;
use moonkeep_tools::{Permission, Tool, ToolPlugin, Toolbox};
use moonkeep_value::Finding;
use tokio::sync::watch;

use super::visit::Problem;
use crate::commands::tools::toolbox;
use crate::context::Context;

/// All that the server keeps.
pub(super) struct App {
    pub(super) host: Arc<Host>,
    pub(super) program: String,
    pub(super) target: Target,
    pub(super) toolbox: Option<Toolbox>,
    /// Ends the calls of tools when the server does.
    pub(super) cancel: CancelHandle,
    pub(super) models: watch::Sender<Arc<Model>>,
    #[cfg(feature = "ai-studio")]
    pub(super) forms: super::pages::OpenForms,
    checker: Checker,
    folders: Vec<PathBuf>,
    allowed: BTreeSet<Permission>,
    /// Held while a model is made, so that no older one replaces a newer one.
    loaded: Mutex<Loaded>,
}

/// What the last reload gave, beyond what the host keeps.
#[derive(Default, Clone)]
pub(super) struct Loaded {
    /// The plugins of `--plugin`.
    pub(super) drafts: Vec<Plugin>,
    pub(super) findings: Vec<Finding>,
    pub(super) failures: Vec<Problem>,
}

#[derive(Default)]
pub(super) struct Model {
    pub(super) version: u64,
    pub(super) loaded: Loaded,
    /// Those that have findings come first.
    pub(super) plugins: Vec<Plugin>,
    /// The worst come first.
    pub(super) findings: Vec<Finding>,
    pub(super) deployments: Vec<(Deployment, ReportedConfiguration)>,
    /// Those that are not accepted come first.
    pub(super) terms: Vec<Info>,
    /// Each that has a control of its own, with the parts of structs in their place.
    pub(super) settings: Vec<SettingDescription>,
    /// By table. The user's own come first.
    pub(super) objects: BTreeMap<&'static str, Vec<Object>>,
    /// Where each object is in its table's list.
    pub(super) positions: BTreeMap<(&'static str, Id), usize>,
    pub(super) secrets: OnceLock<Result<Vec<SecretEntry>, Problem>>,
    /// For the provider that was last asked about.
    pub(super) tools: Mutex<Option<(String, Arc<[Tool]>)>>,
    #[cfg(feature = "ai-studio")]
    pub(super) assistants: OnceLock<Vec<super::pages::Assistant>>,
}

impl App {
    /// It follows the disk for as long as the watchers live.
    pub(super) fn start(
        context: &Context,
        folders: Vec<PathBuf>,
        allowed: Vec<Permission>,
    ) -> Result<(Arc<Self>, [Watcher; 2])> {
        let host = Arc::new(context.host_builder()?.open()?);
        let has_tools = moonkeep_tools::is_registered(context.catalog());
        let absolute = |it: PathBuf| {
            it.canonicalize().with_context(|| format!("cannot open {}", it.display()))
        };
        let app = Arc::new(Self {
            toolbox: has_tools.then(|| toolbox(context, Arc::clone(&host))).transpose()?,
            host,
            program: context.program().to_owned(),
            target: context.target(),
            cancel: CancelHandle::new(),
            models: watch::Sender::default(),
            #[cfg(feature = "ai-studio")]
            forms: Default::default(),
            checker: context.checker(),
            folders: folders.into_iter().map(absolute).collect::<Result<_>>()?,
            allowed: allowed.into_iter().collect(),
            loaded: Mutex::default(),
        });
        let in_home = |name| app.host.home().root().join(name);
        let roots = app.host.roots().iter().map(Root::path).map(PathBuf::from);
        let plugins = roots.chain(app.folders.clone()).chain([in_home("settings.json")]).collect();
        let others =
            ["tools.json", "tool-audit", "deployments.json", "secrets.json", "keyring.json"];
        let follow = |paths: Vec<PathBuf>, react: fn(&Self)| {
            let (watch, app) =
                (paths.into_iter().fold(Watch::new(), Watch::path), Arc::clone(&app));
            watch.start(move || react(&app)).context("cannot watch the home for changes")
        };
        let watchers =
            [follow(plugins, Self::reload)?, follow(others.map(in_home).into(), Self::publish)?];
        // For what has changed between the first pass and the start of the watch.
        app.reload();
        Ok((app, watchers))
    }

    pub(super) fn model(&self) -> Arc<Model> {
        Arc::clone(&self.models.borrow())
    }

    /// Gives the open pages what the host has now.
    pub(super) fn publish(&self) {
        let loaded = lock(&self.loaded);
        let model = Model::new(&self.host, loaded.clone(), self.model().version + 1);
        self.models.send_replace(model.into());
    }

    fn reload(&self) {
        let mut loaded = Loaded::default();
        loaded.failures.extend(self.host.reload().err().map(Problem::from));
        for folder in &self.folders {
            let check = self.checker.check(&[folder]);
            loaded.drafts.extend(check.plugins);
            loaded.findings.extend(check.findings);
        }
        if let Some(toolbox) = &self.toolbox {
            let tools = loaded
                .drafts
                .iter()
                .filter(|it| it.plugin_type.as_deref() == Some(ToolPlugin::TYPE));
            let folders = Vec::from_iter(tools.map(|it| &it.folder));
            let tried = toolbox.try_folders(&self.checker, &folders, &self.allowed);
            loaded.failures.extend(tried.err().map(Problem::from));
        }
        *lock(&self.loaded) = loaded;
        self.publish();
    }
}

impl Model {
    fn new(host: &Host, loaded: Loaded, version: u64) -> Self {
        let mut model = Self {
            version,
            loaded,
            plugins: host.plugins(),
            terms: host.infos(),
            ..Self::default()
        };
        model.plugins.sort_by_key(|it| it.findings.is_empty());
        model.terms.sort_by_key(|it| it.acceptance.is_some());

        let deployments = host.deployments();
        model.findings =
            [deployments.findings, host.decryption_findings(), host.findings()].concat();
        model.findings.sort_by_key(|it| std::cmp::Reverse(it.severity));
        if !deployments.configurations.is_empty() {
            // A report lists the assigned configurations first, and in their order.
            let reported = host.report("").configurations;
            model.deployments = deployments.configurations.into_iter().zip(reported).collect();
        }

        let mut pending = Vec::from_iter(host.describe().into_iter().rev());
        while let Some(mut setting) = pending.pop() {
            let is_struct =
                !setting.parts.is_empty() && super::controls::is_struct(&setting.schema);
            pending.extend(setting.parts.drain(..).rev());
            model.settings.extend((!is_struct).then_some(setting));
        }

        for table in host.catalog().object_types().iter().map(|it| it.table()) {
            let mut objects = host.objects_in(table).unwrap_or_default();
            objects.sort_by_key(|it| it.origin.plugin.is_some());
            model.positions.extend(objects.iter().enumerate().map(|(at, it)| ((table, it.id), at)));
            model.objects.insert(table, objects);
        }
        model
    }
}

/// A panic ends only its own request.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
