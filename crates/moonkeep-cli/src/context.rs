//! What every command starts from.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context as _, Result};
use etcetera::BaseStrategy as _;
use moonkeep_contract::Target;
use moonkeep_host::{Catalog, Checker, Host, HostBuilder};
use moonkeep_runtime::Limits;
use moonkeep_store::{FileSecrets, KeyringSecrets};
use moonkeep_value::Finding;

use crate::args::{Options, SecretStore};
use crate::{App, output, render};

/// The app and the global options.
pub(crate) struct Context {
    app: App,
    options: Options,
}

impl Context {
    pub(crate) fn new(app: App, options: Options) -> Self {
        Self { app, options }
    }

    pub(crate) fn app(&self) -> &App {
        &self.app
    }

    /// The program's name, for hints that name a command.
    pub(crate) fn program(&self) -> &str {
        &self.app.name
    }

    pub(crate) fn catalog(&self) -> &Catalog {
        &self.app.catalog
    }

    pub(crate) fn target(&self) -> Target {
        self.options.target
    }

    pub(crate) fn wants_json(&self) -> bool {
        self.options.json
    }

    pub(crate) fn checker(&self) -> Checker {
        Checker::new(self.catalog().clone()).limits(self.limits()).target(self.target())
    }

    pub(crate) fn host_builder(&self) -> Result<HostBuilder> {
        let builder = Host::builder(self.catalog().clone(), self.home()?).limits(self.limits());
        let builder = self.app.layers.iter().cloned().fold(builder, HostBuilder::layer);
        let builder = self.app.system_folder.iter().fold(builder, HostBuilder::system_folder);
        Ok(match self.options.secrets {
            SecretStore::File => builder.secret_store(FileSecrets::new),
            SecretStore::Keyring => builder.secret_store(|home| {
                let variable = self.app.variable("secrets");
                let other_choice =
                    format!("set {variable}=file to keep secrets in a file of the home");
                KeyringSecrets::new(home, self.program()).with_other_choice(other_choice)
            }),
        })
    }

    /// Reconciles the home as an app does at its start, for a command that does not report on that.
    pub(crate) fn open(&self) -> Result<Host> {
        let host = self.host_builder()?.open()?;
        self.warn_of_home(&host);
        Ok(host)
    }

    /// Shows the findings about the home, and counts the plugins that have errors.
    pub(crate) fn warn_of_home(&self, host: &Host) {
        output::warn(&host.home_findings());
        self.note_faulty_plugins(host);
    }

    pub(crate) fn note_faulty_plugins(&self, host: &Host) {
        let plugins = host.plugins();
        let faulty = plugins.iter().filter(|it| it.findings.iter().any(Finding::is_error)).count();
        if faulty > 0 {
            let (plugins, program) = (render::count(faulty, "plugin"), self.program());
            output::note(&format!("errors in {plugins}; `{program} status` shows them"));
        }
    }

    /// The options, the home aside, with which a later run behaves like this one.
    #[cfg(feature = "tools")]
    pub(crate) fn lasting_options(&self) -> Vec<(&'static str, String)> {
        let in_file = matches!(self.options.secrets, SecretStore::File);
        let secrets = in_file.then(|| ("--secrets", "file".to_owned()));
        let time_limit = self.options.time_limit.map(|it| ("--time-limit", it.to_string()));
        secrets.into_iter().chain(time_limit).collect()
    }

    /// The Python that the user has named. A bare name that is no file here is one on the `PATH`.
    #[cfg(feature = "tools")]
    pub(crate) fn python(&self) -> Result<Option<PathBuf>> {
        let find =
            |it: &PathBuf| if it.exists() { std::path::absolute(it) } else { Ok(it.clone()) };
        Ok(self.options.python.as_ref().map(find).transpose()?)
    }

    pub(crate) fn limits(&self) -> Limits {
        let time = self.options.time_limit.map(Duration::from_millis);
        time.into_iter().fold(Limits::default(), Limits::with_time)
    }

    fn home(&self) -> Result<PathBuf> {
        if let Some(home) = &self.options.home {
            return Ok(home.clone());
        }
        let platform = etcetera::base_strategy::choose_native_strategy()
            .context("cannot find the platform's data folder; name a home with `--home`")?;
        Ok(platform.data_dir().join(self.program()))
    }
}
