//! Cargo's own helper programs, which are installed on first use.

use std::path::PathBuf;

use anyhow::Result;

use crate::cargo::{Run, cargo, program};
use crate::workspace::Workspace;

/// The program `name` of an earlier call or on the `PATH`, or else its `version`, newly installed.
pub(crate) fn find_or_install(workspace: &Workspace, name: &str, version: &str) -> Result<PathBuf> {
    let tools = workspace.target_directory.join("tools");
    let own = tools.join("bin").join(name);
    let works = |path: &PathBuf| program(path).arg("--version").read().is_ok();
    if let Some(found) = [own.clone(), PathBuf::from(name)].into_iter().find(works) {
        return Ok(found);
    }
    eprintln!("installing {name} {version} in {}, once", tools.display());
    // Unoptimized, because building it takes far longer than running it.
    cargo(&format!("install {name}@{version} --locked --debug --root"))
        .arg(tools)
        // A program's own manifest may ask for optimized dependencies even then.
        .args(["--config", r#"profile.dev.package."*".opt-level = 0"#])
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .run()?;
    Ok(own)
}
