//! The commands of the `moonkeep` binary, for any app's catalog.
//!
//! **Invariant:** this crate parses arguments and prints. Every rule lives in the libraries, so an
//! app that embeds them behaves as these commands do.
//!
//! This is a whole program. It has `team-notes set Editor.Width 100`, `team-notes check`, and every
//! other command that its catalog has something for:
//!
#![doc = concat!("```no_run\n", include_str!("../examples/team_notes.rs"), "```")]

mod args;
mod commands;
mod consent;
mod context;
mod failure;
mod help;
mod input;
mod output;
mod outputs;
mod progress;
mod render;
#[cfg(feature = "ui")]
mod ui;

use std::path::PathBuf;
use std::process::ExitCode;

use moonkeep_host::Catalog;
use moonkeep_settings::AppLayer;

use crate::args::Args;
use crate::context::Context;

/// Runs the command that this process's arguments name. It is short for `App::new(catalog).run()`.
///
/// The exit code is 0 when done, and 1 when refused or errors were found. It does not return after
/// `--help`, `--version` or wrong usage, which ends the process with code 2.
pub fn run(catalog: Catalog) -> ExitCode {
    App::new(catalog).run()
}

/// A command-line program over one catalog.
#[derive(Debug, Clone)]
#[must_use]
pub struct App {
    catalog: Catalog,
    name: String,
    version: Option<String>,
    layers: Vec<AppLayer>,
    system_folder: Option<PathBuf>,
}

impl App {
    /// A program that is named after the catalog's app: `team-notes` for "Team Notes".
    pub fn new(catalog: Catalog) -> Self {
        let name = catalog.name().split_whitespace().collect::<Vec<_>>().join("-").to_lowercase();
        Self { name, version: None, catalog, layers: Vec::new(), system_folder: None }
    }

    /// Names the program as users type it, in its help, hints and shell completions.
    ///
    /// The name keeps one app's data from another's, so it must not change between releases. That of
    /// `team-notes` is also its default home in the platform's data folder, its service in the
    /// keyring, and the start of `TEAM_NOTES_HOME`, `TEAM_NOTES_TARGET` and `TEAM_NOTES_SECRETS`.
    pub fn name(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    /// Gives the program a `--version`.
    pub fn version(self, version: &str) -> Self {
        Self { version: Some(version.to_owned()), ..self }
    }

    /// Lays one of the app's own layers over the user's values, so that `get` and `explain` show
    /// what the app sees. Later layers are stronger.
    pub fn layer(mut self, layer: AppLayer) -> Self {
        self.layers.push(layer);
        self
    }

    /// Names the system folder, for an app that does so with
    /// [`HostBuilder::system_folder`](moonkeep_host::HostBuilder::system_folder).
    pub fn system_folder(self, path: impl Into<PathBuf>) -> Self {
        Self { system_folder: Some(path.into()), ..self }
    }

    /// See [`run`].
    pub fn run(self) -> ExitCode {
        let Args { options, command } = Args::parse_for(&self);
        output::log_to_stderr(options.verbose);
        let context = Context::new(self, options);
        command.run(&context).unwrap_or_else(|error| failure::report(&context, &error))
    }

    /// The environment variable that stands for a global option.
    fn variable(&self, option: &str) -> String {
        let name = format!("{}_{option}", self.name);
        name.replace(|it: char| !it.is_ascii_alphanumeric(), "_").to_ascii_uppercase()
    }
}
