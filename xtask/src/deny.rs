//! Runs `cargo-deny`, after installing it if need be.

use std::path::PathBuf;

use anyhow::Result;

use crate::cargo::{Run, cargo, program};
use crate::workspace::Workspace;

/// The release that `deny.toml` is written for. `.ci/run` names it too.
const VERSION: &str = "0.19.0";

pub(crate) fn check(workspace: &Workspace, advisories: bool) -> Result<()> {
    let mut deny = program(find_or_install(workspace)?);
    // It reads the dependencies of every platform, which a build does not download.
    cargo("fetch --locked").run()?;
    if advisories {
        deny.args(["--locked", "check", "advisories"]);
    } else {
        deny.args(["--locked", "--offline", "check"]);
    }
    deny.args(["bans", "licenses", "sources"]).run()
}

fn find_or_install(workspace: &Workspace) -> Result<PathBuf> {
    let tools = workspace.target_directory.join("tools");
    let own = tools.join("bin").join("cargo-deny");
    let works = |path: &PathBuf| program(path).arg("--version").read().is_ok();
    if let Some(found) = [own.clone(), PathBuf::from("cargo-deny")].into_iter().find(works) {
        return Ok(found);
    }
    eprintln!("installing cargo-deny {VERSION} in {}, once", tools.display());
    // Unoptimized, because building it takes far longer than running it.
    cargo(&format!("install cargo-deny@{VERSION} --locked --debug --root"))
        .arg(tools)
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .run()?;
    Ok(own)
}
