//! The commands of the `moonkeep` binary, for any app's catalog.
//!
//! **Invariant:** this crate parses arguments and prints. Every rule lives in the libraries, so an
//! app that embeds them behaves as these commands do.
//!
//! ```no_run
//! #[derive(Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
//! #[serde(default)]
//! struct Editor {
//!     width: u16,
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     let catalog = moonkeep_host::Catalog::builder("notes").settings::<Editor>("Editor");
//!     moonkeep_cli::run(catalog.build().expect("the declarations are sound"))
//! }
//! ```

mod args;
mod commands;
mod consent;
mod context;
mod failure;
mod output;
mod outputs;
mod progress;
mod render;

use std::process::ExitCode;

use moonkeep_host::Catalog;

use crate::args::Args;
use crate::context::Context;

/// Runs the command that this process's arguments name. It is short for `App::new(catalog).run()`.
///
/// The exit code is 0 when done, 1 when refused or errors were found, and 2 for wrong usage.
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
}

impl App {
    /// A program that is named after the catalog's app.
    pub fn new(catalog: Catalog) -> Self {
        Self { name: catalog.name().to_owned(), version: None, catalog }
    }

    /// Names the program, and its default home in the platform's data folder.
    pub fn name(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    /// Gives the program a `--version`.
    pub fn version(self, version: &str) -> Self {
        Self { version: Some(version.to_owned()), ..self }
    }

    /// See [`run`].
    pub fn run(self) -> ExitCode {
        let Args { options, command } = Args::parse_for(&self);
        output::log_to_stderr(options.verbose);
        let context = Context::new(self, options);
        command.run(&context).unwrap_or_else(|error| failure::report(&context, &error))
    }
}
