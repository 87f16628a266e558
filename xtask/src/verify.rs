//! Everything that must hold before a change is merged.

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::cargo::{self, Run, cargo};
use crate::workspace::Workspace;
use crate::{deny, layering};

/// The checks, quickest first.
#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Check {
    /// The code is formatted
    Format,
    /// Each crate keeps to its layer
    Layering,
    /// The dependencies' licences, sources and bans
    Deny,
    /// Clippy has nothing to say, about tests either
    Clippy,
    /// The API documentation builds without warnings
    Docs,
    /// Each crate builds on its own, with its default features
    Alone,
    /// The sandbox leaves `mlua`'s feature `send` to the app, and works when the app turns it on
    Mlua,
    /// Tests and doctests pass, and generated files are fresh
    Tests,
}

impl Check {
    fn run(self, workspace: &Workspace, advisories: bool) -> Result<()> {
        match self {
            Self::Format => cargo("fmt --all --check").run(),
            Self::Layering => layering::check(workspace),
            Self::Deny => deny::check(workspace, advisories),
            Self::Clippy => cargo("clippy --workspace --all-targets --features")
                .arg(workspace.quick_features().join(","))
                .args(["--", "--deny", "warnings"])
                .run(),
            // Libraries only: the binary has the facade's name, and would overwrite its pages.
            Self::Docs => cargo("doc --workspace --lib --no-deps --features")
                .arg(workspace.quick_features().join(","))
                .env("RUSTDOCFLAGS", "--deny warnings")
                .run(),
            // One call for each, since Cargo merges the features of packages that it builds together.
            Self::Alone => workspace.crates().try_for_each(|package| {
                cargo(&format!("clippy --package {} -- --deny warnings", package.name)).run()
            }),
            Self::Mlua => {
                let runtime = "--package moonkeep-runtime --all-features";
                let features =
                    cargo(&format!("tree {runtime} --edges features --invert mlua")).read()?;
                ensure!(
                    !features.contains("mlua feature \"send\""),
                    "the sandbox turns on `mlua/send`"
                );
                cargo::test(&format!("{runtime} --features mlua/send --test it")).run()
            }
            // The dependencies get the features that they have in `cargo xtask interop`, so the two
            // share one build of them.
            Self::Tests => cargo::test("--workspace --features")
                .arg(workspace.self_contained_features().join(","))
                .run(),
        }
    }
}

/// Runs the given checks, or all of them. A failure does not stop the others.
pub(crate) fn run(workspace: &Workspace, only: &[Check], advisories: bool) -> Result<()> {
    let checks = if only.is_empty() { Check::value_variants() } else { only };
    let mut summary = String::new();
    let mut failed = Vec::new();
    for check in checks {
        let name = check.to_possible_value().unwrap_or_default().get_name().to_owned();
        eprintln!("\n== {name}");
        let start = Instant::now();
        let result = check.run(workspace, advisories);
        let verdict = if result.is_ok() { "ok" } else { "FAILED" };
        summary += &format!("{name:<10}{verdict:<8}{:>4} s\n", start.elapsed().as_secs());
        if let Err(error) = result {
            eprintln!("error: {error:#}");
            failed.push(name);
        }
    }
    eprint!("\n{summary}");
    ensure!(failed.is_empty(), "repeat what failed with `cargo xtask verify {}`", failed.join(" "));
    Ok(())
}
