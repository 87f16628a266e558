//! From a plugin's folder to its typed contribution. Nothing here knows of other plugins or of the
//! stored state.

mod configuration;
mod loading;
mod locate;
mod snippet;
mod typography;

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use moonkeep_contract::{Found, Id, Target};
use moonkeep_plugins::{
    DeploymentNames, Environment, Folder, Manifest, PackageLimits, PluginHash, Policy,
};
use moonkeep_runtime::{Limits, Modules, Sandbox, SandboxBuilder};
use moonkeep_value::{Finding, Source, Value};

pub(crate) use self::configuration::{Contribution, SETTINGS};
pub use self::loading::Loading;
use self::locate::Sources;
pub(crate) use self::snippet::SnippetSource;
use crate::catalog::Content;
use crate::encryption::Decryption;
use crate::state::Place;
use crate::unpack::Unpacked;
use crate::{Approvals, Catalog, Distribution};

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
    /// Absent if the plugin is broken.
    pub(crate) yielded: Option<(Content, Contribution)>,
    pub(crate) findings: Vec<Finding>,
    /// Those that loading read, if the loader keeps them.
    pub(crate) globals: BTreeMap<String, Value>,
    /// It sets the app's [`Distribution::managed_flag`].
    pub(crate) is_managed: bool,
    /// Only of a plugin that can be approved.
    pub(crate) hash: Option<PluginHash>,
    /// Keeps its files, if they are a temporary copy.
    pub(crate) copy: Option<Arc<Unpacked>>,
    sources: Sources,
    modules: Modules,
    limits: Limits,
}

impl Loader {
    pub(crate) fn new(catalog: Catalog) -> Self {
        let environment = Environment::current();
        Self {
            catalog,
            limits: Limits::default(),
            package_limits: PackageLimits::default(),
            target: Target::Latest,
            keeps_globals: false,
            environment,
            decryption: Decryption::Never,
        }
    }

    /// What the machine's administrators say right now, if the catalog tells where they say it.
    pub(crate) fn policy(&self) -> Option<Policy> {
        Some(Policy::read(self.catalog.role::<DeploymentNames>()?, &self.environment))
    }

    /// Loads the plugins on as many threads as there are cores, and keeps their order.
    pub(crate) fn load_all(&self, folders: &[Folder]) -> Vec<Candidate> {
        let secret_names: Arc<[String]> = self.catalog.secret_names().into();
        let next = AtomicUsize::new(0);
        let work = || -> Vec<(usize, Candidate)> {
            let positions = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let load =
                |position| Some((position, self.load(folders.get(position)?, &secret_names)));
            positions.map_while(load).collect()
        };
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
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

    fn load(&self, folder: &Folder, secret_names: &Arc<[String]>) -> Candidate {
        let modules = Modules::folder(&folder.path);
        let entry = modules.read(ENTRY_MODULE, &self.limits);
        let source = entry.as_ref().ok().cloned();
        let mut sandbox =
            entry.and_then(|it| run(&it, &folder.shown, &modules, self.limits, |it| it));
        let sources = Sources::new(&folder.shown, source, modules.loaded(), secret_names);
        let is_managed = sandbox.as_mut().is_ok_and(|sandbox| self.is_managed(sandbox));
        let mut globals = BTreeMap::new();
        let (manifest, yielded, mut findings) = match sandbox {
            Ok(mut sandbox) => loading::read_plugin(self, folder, &mut sandbox, &mut globals),
            Err(error) => (None, None, vec![error.to_finding()]),
        };
        findings.extend(yielded.iter().flat_map(|(_, it)| self.try_decrypting(it)));
        Candidate {
            path: folder.shown.clone(),
            files: folder.path.clone(),
            place: Place::of(folder),
            claimed_id: manifest.as_ref().map(|it| it.id).or_else(|| sources.literal_id()),
            is_managed,
            hash: manifest.as_ref().and_then(|manifest| self.hash(manifest, folder)),
            copy: None,
            manifest,
            yielded,
            findings: findings.into_iter().map(|finding| sources.locate(finding)).collect(),
            globals,
            sources,
            modules,
            limits: self.limits,
        }
    }

    fn is_managed(&self, sandbox: &mut Sandbox) -> bool {
        let flag = self.catalog.role::<Distribution>().and_then(|it| it.managed_flag);
        flag.is_some_and(|flag| matches!(sandbox.global(flag), Ok(Value::Bool(true))))
    }

    /// A plugin with a file that cannot be read has no hash, and so no approval.
    fn hash(&self, manifest: &Manifest, folder: &Folder) -> Option<PluginHash> {
        let approvals = self.catalog.role::<Approvals>();
        approvals.filter(|it| it.plugin_type == manifest.plugin_type.as_str())?;
        PluginHash::of_folder(&folder.path).ok()
    }
}

impl Candidate {
    /// What a plugin that is not broken says.
    pub(crate) fn loaded(&self) -> Option<(&Manifest, &Contribution)> {
        Some((self.manifest.as_ref()?, &self.yielded.as_ref()?.1))
    }

    /// Its `plugin.lua` and the modules that it loaded.
    pub(crate) fn source_files(&self) -> Vec<Source> {
        self.sources.files().cloned().collect()
    }

    /// Gives a finding about this plugin its file, line and excerpt.
    pub(crate) fn locate(&self, finding: Finding) -> Finding {
        self.sources.locate(finding)
    }

    /// Runs the plugin again, in a fresh sandbox, from the sources that were read when it loaded.
    pub(crate) fn start(
        &self,
        equip: impl FnOnce(SandboxBuilder) -> SandboxBuilder,
    ) -> Result<Sandbox, moonkeep_runtime::Error> {
        let entry = self.modules.read(ENTRY_MODULE, &self.limits)?;
        run(&entry, &self.path, &self.modules, self.limits, equip)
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

/// What lies at `relative` in `folder`, for a [`Reader`](moonkeep_contract::Reader).
pub(crate) fn look_up(folder: &Path, relative: &str) -> Found {
    let (Ok(folder), Ok(target)) = (folder.canonicalize(), folder.join(relative).canonicalize())
    else {
        return Found::Nothing;
    };
    match target.metadata() {
        _ if !target.starts_with(folder) => Found::Outside,
        Ok(metadata) if metadata.is_dir() => Found::Folder,
        Ok(metadata) => Found::File(metadata.len()),
        Err(_) => Found::Nothing,
    }
}
