//! From a plugin's folder to its typed contribution. Nothing here knows of other plugins or of the
//! stored state.

mod configuration;
mod decryption;
mod hangs;
mod unrun;

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use moonkeep_contract::{Id, Sources, Target};
use moonkeep_plugins::{
    DeploymentNames, ENTRY_FILE, Environment, Folder, Manifest, PackageLimits, PluginHash, Policy,
};
use moonkeep_runtime::{ErrorKind, Limits, Modules, Sandbox, SandboxBuilder, Worker};
use moonkeep_value::{Finding, Source, Value};
use sha2::{Digest, Sha256};

pub(crate) use self::configuration::Contribution;
pub(crate) use self::decryption::{Decryption, secrets_in};
pub(crate) use self::hangs::{HangList, Hangs};
pub(crate) use self::unrun::{Disabled, Literals};
use crate::catalog::{Approvals, CONFIGURATION, Catalog, Content, Declared, Loading};
use crate::pass::Place;

/// The module that `plugin.lua` holds.
const ENTRY_MODULE: &str = "plugin";

/// How plugins are loaded.
#[derive(Debug, Clone)]
pub(crate) struct Loader {
    pub(crate) catalog: Catalog,
    pub(crate) limits: Limits,
    pub(crate) package_limits: PackageLimits,
    pub(crate) target: Target,
    /// Whether lints will look at the globals. A language's texts are too big to keep for nothing.
    pub(crate) keeps_globals: bool,
    pub(crate) environment: Environment,
    pub(crate) decryption: Decryption,
    pub(crate) hangs: Hangs,
    /// Whether it runs system plugins, which the hanging of others must not keep from running.
    pub(crate) is_for_system: bool,
    /// The global by which a plugin says that it is for an organization to deliver.
    pub(crate) managed_flag: Option<&'static str>,
    /// The plugins that the app cannot do without.
    pub(crate) essential: Vec<Id>,
}

/// What was found in one plugin folder.
pub(crate) struct Candidate {
    /// The folder as people know it, which may lie in an archive.
    pub(crate) path: PathBuf,
    /// Where its files can be read.
    pub(crate) files: PathBuf,
    pub(crate) place: Place,
    /// The `ID` that it set, or failing that the one written in its source.
    pub(crate) claimed_id: Option<Id>,
    pub(crate) manifest: Option<Manifest>,
    /// What its source says, if there is no manifest.
    pub(crate) literals: Literals,
    /// It was not run, because the user has disabled it.
    pub(crate) is_skipped: bool,
    /// Absent if the plugin is broken or was not run.
    pub(crate) yielded: Option<(Content, Contribution)>,
    pub(crate) findings: Vec<Finding>,
    /// Those that loading read, if the loader keeps them.
    pub(crate) globals: BTreeMap<String, Value>,
    /// It says that it is for an organization to deliver.
    pub(crate) is_managed: bool,
    /// Only of a plugin that can be approved.
    pub(crate) hash: Option<PluginHash>,
    /// Keeps its files, if they are a temporary copy.
    pub(crate) copy: Option<Arc<tempfile::TempDir>>,
    /// Its `plugin.lua` and the modules that it loaded.
    pub(crate) sources: Sources,
    pub(crate) declared: Declared,
    /// All its Lua as it was when it loaded, to tell one version from another.
    pub(crate) code: Vec<Source>,
    modules: Modules,
    limits: Limits,
}

/// What running a plugin gave. The default is that of a plugin that was not run.
#[derive(Default)]
struct Run {
    manifest: Option<Manifest>,
    yielded: Option<(Content, Contribution)>,
    /// Not yet located.
    findings: Vec<Finding>,
    globals: BTreeMap<String, Value>,
    is_managed: bool,
    declared: Declared,
    sandbox: Option<Sandbox>,
}

impl Run {
    fn failed(finding: Finding) -> Self {
        Self { findings: vec![finding], ..Self::default() }
    }
}

impl Loader {
    pub(crate) fn new(
        catalog: Catalog,
        managed_flag: Option<&'static str>,
        essential: Vec<Id>,
    ) -> Self {
        Self {
            catalog,
            limits: Limits::default(),
            package_limits: PackageLimits::default(),
            target: Target::Latest,
            keeps_globals: false,
            environment: Environment::current(),
            decryption: Decryption::Never,
            hangs: Hangs::default(),
            is_for_system: false,
            managed_flag,
            essential,
        }
    }

    /// What the machine's administrators say right now, if the catalog tells where they say it.
    pub(crate) fn policy(&self) -> Option<Policy> {
        Some(Policy::read(self.catalog.role::<DeploymentNames>()?, &self.environment))
    }

    /// Loads the plugins on as many threads as there are cores, and keeps their order.
    pub(crate) fn load_all(&self, folders: &[Folder], disabled: &Disabled<'_>) -> Vec<Candidate> {
        let (loader, next) = (Arc::new(self.clone()), AtomicUsize::new(0));
        let work = || -> Vec<(usize, Candidate)> {
            let mut worker =
                if self.is_for_system { Worker::with_reserve() } else { Worker::new() };
            let positions = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let load = |position| {
                let folder = folders.get(position)?;
                Some((position, loader.load(folder, disabled, &mut worker)))
            };
            positions.map_while(load).collect()
        };
        // Asking the system reads several files, which one plugin does not need.
        let cores = match folders.len() {
            0 | 1 => 1,
            _ => std::thread::available_parallelism().map_or(1, NonZero::get),
        };
        let mut loaded = std::thread::scope(|scope| {
            let helpers: Vec<_> =
                (1..cores.min(folders.len())).map(|_| scope.spawn(work)).collect();
            let mut loaded = work();
            for helper in helpers {
                loaded.extend(helper.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
            }
            loaded
        });
        loaded.sort_by_key(|(position, _)| *position);
        loaded.into_iter().map(|(_, candidate)| candidate).collect()
    }

    fn load(
        self: &Arc<Self>,
        folder: &Folder,
        disabled: &Disabled<'_>,
        worker: &mut Worker,
    ) -> Candidate {
        let (place, modules) = (Place::of(folder), Modules::folder(&folder.path));
        let entry = modules.read(ENTRY_MODULE, &self.limits);
        let skipped = disabled.skip(&place, entry.as_ref().ok());
        let is_skipped = skipped.is_some();
        let run = match (&skipped, &entry) {
            (Some(skipped), _) => Run { is_managed: skipped.is_managed, ..Run::default() },
            (None, Ok(entry)) => self.run_on(worker, folder, entry, &modules),
            (None, Err(error)) => Run::failed(error.to_finding()),
        };
        worker.discard(run.sandbox);
        let literals = match (skipped, &run.manifest) {
            (Some(skipped), _) => skipped.literals,
            (None, Some(_)) => Literals::default(),
            (None, None) => Literals::of(entry.as_ref().ok()),
        };
        let plugin_type = match &run.manifest {
            Some(manifest) => Some(manifest.plugin_type.as_str()),
            None => literals.plugin_type.as_deref().filter(|_| is_skipped),
        };
        let entry = entry.unwrap_or_else(|_| Source::new(ENTRY_FILE, ""));
        let sources = Sources::new(entry, modules.loaded())
            .in_folder(&folder.shown)
            .with_secret_names(Arc::clone(self.catalog.secret_names()));
        let mut findings = Vec::new();
        sources.add_findings(&mut findings, run.findings);
        Candidate {
            path: folder.shown.clone(),
            files: folder.path.clone(),
            place,
            claimed_id: run.manifest.as_ref().map(|it| it.id).or(literals.id),
            is_managed: run.is_managed,
            hash: plugin_type.and_then(|plugin_type| self.hash(plugin_type, folder)),
            copy: None,
            manifest: run.manifest,
            literals,
            is_skipped,
            yielded: run.yielded,
            findings,
            globals: run.globals,
            sources,
            declared: run.declared,
            code: modules.known(),
            modules,
            limits: self.limits,
        }
    }

    /// Runs a plugin where it cannot hang this thread, unless it is known to hang.
    fn run_on(
        self: &Arc<Self>,
        worker: &mut Worker,
        folder: &Folder,
        entry: &Source,
        modules: &Modules,
    ) -> Run {
        if self.hangs.has_hung(&folder.path, entry, &self.limits) {
            return Run::failed(hangs::finding());
        }
        let job = (Arc::clone(self), folder.clone(), entry.clone(), modules.clone());
        let job = move || {
            let (loader, folder, entry, modules) = job;
            loader.run_here(&folder, &entry, &modules)
        };
        worker.run(job).unwrap_or_else(|error| {
            if error.kind() != ErrorKind::Abandoned {
                return Run::failed(error.to_finding());
            }
            self.hangs.remember(&modules.loaded(), &self.limits);
            Run::failed(hangs::finding())
        })
    }

    fn run_here(&self, folder: &Folder, entry: &Source, modules: &Modules) -> Run {
        let mut sandbox =
            match run(entry, &folder.shown, modules, self.limits, |it| self.explain_apis(it)) {
                Ok(sandbox) => sandbox,
                Err(error) => return Run::failed(error.to_finding()),
            };
        let is_true = |global| matches!(sandbox.global(global), Ok(Value::Bool(true)));
        let is_managed = self.managed_flag.is_some_and(is_true);
        let mut globals = BTreeMap::new();
        let kept = self.keeps_globals.then_some(&mut globals);
        let mut loading = Loading::new(&self.catalog, self.target, folder, &mut sandbox, kept);

        // Reading goes on even once the plugin is known to be broken, to report every fault.
        let plugin_type = loading.read_manifest();
        let api = plugin_type.and_then(|it| self.catalog.api(it.name));
        let yielded = plugin_type.and_then(|plugin_type| {
            if let Some(rules) = &plugin_type.permissions {
                loading.read_permissions(rules);
            }
            if let Some(api) = api {
                loading.read_needs(api);
            }
            let content = (plugin_type.read)(&plugin_type.contract, &mut loading);
            content.zip(match plugin_type.name {
                CONFIGURATION => configuration::read(&mut loading),
                _ => Some(Contribution::default()),
            })
        });
        loading.report_misspelt_globals();
        let Loading { manifest, mut findings, mut is_broken, mut declared, .. } = loading;
        let compiled = api.map(|api| {
            sandbox.load(&modules.clone().with_dotted_names().read(api.entry, &self.limits)?)
        });
        if let Some(Err(error)) = compiled {
            findings.push(error.to_finding());
            is_broken = true;
        }
        let yielded = yielded.filter(|_| !is_broken);
        if let Some((_, contribution)) = &yielded {
            findings.extend(self.try_decrypting(contribution));
            // A module that a function requires later must be the one of this moment too.
            modules.pin(&self.limits);
            declared.hash = api.and_then(|_| PluginHash::of_folder(&folder.path).ok());
        }
        Run { manifest, yielded, findings, globals, is_managed, declared, sandbox: Some(sandbox) }
    }

    /// Tells a `plugin.lua` that uses one of the app's APIs where that belongs.
    fn explain_apis(&self, mut builder: SandboxBuilder) -> SandboxBuilder {
        for api in self.catalog.apis() {
            for global in api.global_names() {
                let hint = format!(
                    "`{ENTRY_FILE}` only describes the plugin; use `{global}` in `{}.lua`",
                    api.entry.replace('.', "/")
                );
                builder = builder.missing_global_hint(global, &hint);
            }
        }
        builder
    }

    /// A plugin with a file that cannot be read has no hash, and so no approval.
    fn hash(&self, plugin_type: &str, folder: &Folder) -> Option<PluginHash> {
        self.catalog.role::<Approvals>().filter(|it| it.plugin_type == plugin_type)?;
        PluginHash::of_folder(&folder.path).ok()
    }
}

impl Candidate {
    /// What a plugin that is not broken says.
    pub(crate) fn loaded(&self) -> Option<(&Manifest, &Contribution)> {
        Some((self.manifest.as_ref()?, &self.yielded.as_ref()?.1))
    }

    /// Runs the plugin again, in a fresh sandbox, from the sources that were read when it loaded.
    pub(crate) fn start(
        &self,
        equip: impl FnOnce(SandboxBuilder) -> SandboxBuilder,
    ) -> Result<Sandbox, moonkeep_runtime::Error> {
        let entry = self.modules.read(ENTRY_MODULE, &self.limits)?;
        run(&entry, &self.path, &self.modules, self.limits, equip)
    }

    /// Like [`start`](Self::start), but it runs the `module` alone.
    pub(crate) fn start_module(
        &self,
        module: &str,
        equip: impl FnOnce(SandboxBuilder) -> SandboxBuilder,
    ) -> Result<Sandbox, moonkeep_runtime::Error> {
        let modules = self.modules.clone().with_dotted_names();
        run(&modules.read(module, &self.limits)?, &self.path, &modules, self.limits, equip)
    }

    /// What tells its Lua files from any others.
    pub(crate) fn digest(&self) -> String {
        let parts = self.code.iter().flat_map(|it| [it.name(), it.text()]);
        let digest = parts
            .fold(Sha256::new(), |sum, it| sum.chain_update(it.len().to_string()).chain_update(it));
        format!("{:.16x}", digest.finalize())
    }
}

/// Every plugin's sandbox is made here, whoever runs it.
fn run(
    entry: &Source,
    folder: &Path,
    modules: &Modules,
    limits: Limits,
    equip: impl FnOnce(SandboxBuilder) -> SandboxBuilder,
) -> Result<Sandbox, moonkeep_runtime::Error> {
    let folder = folder.display().to_string();
    let print = move |line: &str| log::info!("{folder}: {line}");
    let builder = Sandbox::builder().limits(limits).modules(modules.clone()).on_print(print);
    let mut sandbox = equip(builder).build()?;
    sandbox.run(entry)?;
    Ok(sandbox)
}
