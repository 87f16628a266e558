//! The repository's own checks and generators. Run `cargo xtask --help`.

mod cargo;
mod compat;
mod deny;
mod layering;
mod package;
mod sanitize;
mod tool;
mod verify;
mod workspace;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

use crate::cargo::{Run, cargo};
use crate::workspace::Workspace;

/// The repository's own checks and generators.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run every check that needs only Rust and a C compiler
    Verify {
        /// Also look for security advisories, which needs the network
        #[arg(long)]
        advisories: bool,
        /// Run only these checks
        #[arg(value_enum)]
        only: Vec<verify::Check>,
    },
    /// Run the tests against real outside programs, which `.ci/run` installs
    Interop,
    /// Hold the public API and the commands against those of the last release
    Compat,
    /// Package the crates, and install and use them outside the checkout
    Package,
    /// Run the sandbox's tests under AddressSanitizer, Lua's C code included
    Sanitize,
    /// Measure speed and memory in a release build
    #[command(disable_help_flag = true)]
    Bench {
        /// Passed on to the benchmark program
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Rewrite the generated files
    Generate {
        /// Also record today's contracts, and a home, as released
        #[arg(long)]
        baseline: bool,
    },
}

impl Task {
    fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Verify { advisories, only } => {
                verify::run(&Workspace::read()?, &only, advisories)
            }
            Self::Interop => cargo::test("--workspace --all-features --test interop").run(),
            Self::Compat => compat::run(&Workspace::read()?),
            Self::Package => package::run(&Workspace::read()?),
            Self::Sanitize => sanitize::run(&Workspace::read()?),
            Self::Bench { arguments } => {
                cargo("run --release --package moonkeep-bench --").args(arguments).run()
            }
            // Without the variable the same test fails on a stale file, so `verify` covers freshness.
            Self::Generate { baseline } => cargo::test("--package moonkeep-tests")
                .args(["--test", "generated", "--test", "released", "--test", "compat"])
                .env(cargo::GENERATE, "1")
                .envs(baseline.then_some((cargo::BASELINE, "1")))
                .run(),
        }
    }
}

fn main() -> ExitCode {
    match Task::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
