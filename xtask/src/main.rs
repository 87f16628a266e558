//! The repository's own checks and generators. Run `cargo xtask --help`.

mod cargo;
mod compat;
mod deny;
mod dist;
mod layering;
mod package;
mod sanitize;
mod tool;
mod verify;
mod windows;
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
    /// Build for Windows, and run the tests under Wine
    #[command(disable_help_flag = true)]
    Windows {
        /// Passed on to `cargo test`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Write the command's archives, and their checksums, to `target/dist`
    Dist {
        /// Only for these systems
        #[arg(value_enum)]
        only: Vec<dist::System>,
    },
    /// Take the README's picture of the local page anew
    Screenshot,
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
            Self::Windows { arguments } => windows::test(&Workspace::read()?, &arguments),
            Self::Dist { only } => dist::run(&Workspace::read()?, &only),
            Self::Screenshot => cargo::test("--workspace --test interop chromium --features")
                .arg(Workspace::read()?.quick_features().join(","))
                .env(cargo::GENERATE, "1")
                .run(),
            Self::Bench { arguments } => {
                // Some rows measure the command. Built together, the two share their dependencies.
                cargo("build --release --package moonkeep-bench --package moonkeep-cli").run()?;
                let bench = Workspace::read()?.target_directory.join("release/moonkeep-bench");
                cargo::program(bench).args(arguments).run()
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
