//! Starts Cargo and other programs.

use std::env;
use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// Makes the test of the generated files write them instead of comparing them.
pub(crate) const GENERATE: &str = "MOONKEEP_GENERATE";

/// Makes it record today's contracts as the released ones.
pub(crate) const BASELINE: &str = "MOONKEEP_BASELINE";

/// A program that starts in the repository's root.
pub(crate) fn program(name: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(name);
    command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    // `cargo run` describes xtask in these. Some build scripts watch them, and would run again on
    // every change between `cargo test` and `cargo xtask`.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(&name);
        }
    }
    command
}

/// Cargo with these space-separated arguments.
pub(crate) fn cargo(arguments: &str) -> Command {
    let mut command = program(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.args(arguments.split_whitespace());
    command
}

/// `cargo test`, such that a missing or stale expectation fails and is not rewritten.
pub(crate) fn test(arguments: &str) -> Command {
    let mut command = cargo(&format!("test --no-fail-fast {arguments}"));
    command.env("INSTA_UPDATE", "no").env_remove("INSTA_FORCE_PASS");
    command.env_remove(GENERATE).env_remove(BASELINE);
    command
}

/// Running a command such that a failure is an error which names it.
pub(crate) trait Run {
    fn run(&mut self) -> Result<()>;

    /// Returns the standard output.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        self.stdout(Stdio::inherit()).read().map(drop)
    }

    fn read(&mut self) -> Result<String> {
        let name = Path::new(self.get_program()).file_stem().unwrap_or_default();
        let words = [name].into_iter().chain(self.get_args()).map(OsStr::to_string_lossy);
        let line = words.collect::<Vec<_>>().join(" ");
        let output = self
            .stderr(Stdio::inherit())
            .output()
            .with_context(|| format!("cannot start `{line}`"))?;
        ensure!(output.status.success(), "`{line}` failed");
        Ok(String::from_utf8(output.stdout)?)
    }
}
