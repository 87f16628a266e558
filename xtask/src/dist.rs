//! The command as archives, for those who do not want to compile it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use clap::ValueEnum;
use tempfile::TempDir;

use crate::cargo::{Run, cargo, program};
use crate::windows;
use crate::workspace::Workspace;

/// Each shell, and the name under which it looks for its script.
const COMPLETIONS: [(&str, &str); 5] = [
    ("bash", "moonkeep"),
    ("elvish", "moonkeep.elv"),
    ("fish", "moonkeep.fish"),
    ("powershell", "moonkeep.ps1"),
    ("zsh", "_moonkeep"),
];

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum System {
    /// A `.tar.gz` for this machine's processor, and its glibc or a later one
    Linux,
    /// A `.zip` for x86-64
    Windows,
}

pub(crate) fn run(workspace: &Workspace, only: &[System]) -> Result<()> {
    let version = &workspace.package("moonkeep-cli").context("the CLI is gone")?.version;
    let (output, staging) = (workspace.target_directory.join("dist"), TempDir::new()?);
    if output.exists() {
        fs::remove_dir_all(&output)?;
    }
    fs::create_dir_all(&output)?;
    let build = || cargo("build --release --locked --package moonkeep-cli");
    // This one also prints the completions for the other.
    build().run()?;
    let native = workspace.target_directory.join("release/moonkeep");

    let mut archives = Vec::new();
    for system in if only.is_empty() { System::value_variants() } else { only } {
        let (platform, binary, extension, packer) = match system {
            System::Linux => {
                let platform = format!("{}-linux", std::env::consts::ARCH);
                (platform, native.clone(), "tar.gz", ["tar", "--owner=0", "--group=0", "-czf"])
            }
            System::Windows => {
                let mut build = build();
                windows::cross_compile(workspace, &mut build)?;
                build.run()?;
                let folder = workspace.target_directory.join("windows").join(windows::TARGET);
                let binary = folder.join("release/moonkeep.exe");
                ("x86_64-windows".to_owned(), binary, "zip", ["zip", "-q", "-X", "-r"])
            }
        };
        let name = format!("moonkeep-{version}-{platform}");
        stage(workspace, &staging.path().join(&name), &binary, &native)?;
        let archive = format!("{name}.{extension}");
        let mut pack = program(packer[0]);
        pack.args(&packer[1..]).arg(output.join(&archive)).arg(name).current_dir(&staging).run()?;
        archives.push(archive);
    }
    let sums = program("sha256sum").args(archives).current_dir(&output).read()?;
    print!("{sums}");
    Ok(fs::write(output.join("SHA256SUMS"), sums)?)
}

fn stage(workspace: &Workspace, folder: &Path, binary: &Path, native: &Path) -> Result<()> {
    fs::create_dir_all(folder.join("completions"))?;
    let texts = ["README.md", "LICENSE-APACHE", "LICENSE-MIT"];
    let texts = texts.map(|name| workspace.workspace_root.join(name));
    for file in texts.iter().map(PathBuf::as_path).chain([binary]) {
        fs::copy(file, folder.join(file.file_name().unwrap_or_default()))?;
    }
    for (shell, name) in COMPLETIONS {
        let script = program(native).args(["completions", shell]).read()?;
        fs::write(folder.join("completions").join(name), script)?;
    }
    Ok(())
}
