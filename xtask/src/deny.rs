//! Runs `cargo-deny`, after installing it if need be.

use anyhow::Result;

use crate::cargo::{Run, cargo, program};
use crate::tool;
use crate::workspace::Workspace;

/// The release that `deny.toml` is written for. `.ci/run` names it too.
const VERSION: &str = "0.19.0";

pub(crate) fn check(workspace: &Workspace, advisories: bool) -> Result<()> {
    let mut deny = program(tool::find_or_install(workspace, "cargo-deny", VERSION)?);
    // It reads the dependencies of every platform, which a build does not download.
    cargo("fetch --locked").run()?;
    if advisories {
        deny.args(["--locked", "check", "advisories"]);
    } else {
        deny.args(["--locked", "--offline", "check"]);
    }
    deny.args(["bans", "licenses", "sources"]).run()
}
