//! Tries the ways in which users get Moonkeep, outside the checkout.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::cargo::{Run, cargo, program};
use crate::workspace::{Package, Workspace};

/// The crates whose examples must run in a project that has no other part of Moonkeep.
const TAKEN_ALONE: [&str; 6] = [
    "moonkeep",
    "moonkeep-runtime",
    "moonkeep-snippet",
    "moonkeep-contract",
    "moonkeep-settings",
    "moonkeep-objects",
];

const CLI: &str = "moonkeep-cli";

pub(crate) fn run(workspace: &Workspace) -> Result<()> {
    // The builds below are offline, so they get the versions of `Cargo.lock`.
    cargo("fetch --locked").run()?;
    let outside = Outside { workspace, folder: TempDir::new()? };

    eprintln!("\n== cargo package");
    outside.package()?;

    eprintln!("\n== the command, from its package");
    let mut install = outside.with_packages("install --debug --path");
    outside.install_and_apply("from-package", install.arg(outside.unpacked(CLI)?))?;

    eprintln!("\n== the command, from a git URL");
    let url = outside.commit_checkout()?;
    let mut install = outside.cargo(&format!("install {CLI} --debug --locked --git"));
    outside.install_and_apply("from-git", install.arg(url))?;

    TAKEN_ALONE.into_iter().try_for_each(|name| {
        eprintln!("\n== a new project with {name}");
        outside.run_examples(name)
    })
}

/// A scratch folder in which Cargo sees nothing of the checkout.
struct Outside<'a> {
    workspace: &'a Workspace,
    folder: TempDir,
}

impl Outside<'_> {
    fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(path)
    }

    fn member(&self, name: &str) -> Result<&Package> {
        self.workspace.package(name).with_context(|| format!("there is no crate {name}"))
    }

    fn unpacked(&self, name: &str) -> Result<PathBuf> {
        Ok(self.path(format!("{name}-{}", self.member(name)?.version)))
    }

    /// All builds share one target folder. It is new, because Cargo takes a package that it has
    /// built before under the same version to be unchanged.
    fn cargo(&self, arguments: &str) -> Command {
        let mut command = cargo(arguments);
        command.current_dir(&self.folder);
        command.env("CARGO_TARGET_DIR", self.path("target"));
        command.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
        command
    }

    /// Cargo, with the unpacked packages in the place of published ones.
    fn with_packages(&self, arguments: &str) -> Command {
        self.cargo(&format!("--offline --config packages.toml {arguments}"))
    }

    fn package(&self) -> Result<()> {
        // Cargo need not build each package, since the later steps build them all.
        let mut package = self.cargo("package --workspace --locked --allow-dirty --no-verify");
        package.current_dir(&self.workspace.workspace_root).run()?;

        let mut patches = String::from("[patch.crates-io]\n");
        for package @ Package { name, version, .. } in self.workspace.crates() {
            let archive = format!("target/package/{name}-{version}.crate");
            program("tar").current_dir(&self.folder).args(["-xzf", &archive]).run()?;
            patches +=
                &format!("{name}.path = {}\n", serde_json::to_string(&self.unpacked(name)?)?);
            for file in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
                let packed = fs::read(self.unpacked(name)?.join(file)).ok();
                let original = fs::read(package.folder().join(file))
                    .or_else(|_| fs::read(self.workspace.workspace_root.join(file)))?;
                ensure!(packed == Some(original), "the package of {name} lacks {file}");
            }
        }
        Ok(fs::write(self.path("packages.toml"), patches)?)
    }

    /// Makes a repository of the checkout as it is now, and returns its URL.
    fn commit_checkout(&self) -> Result<String> {
        let repository = self.path("moonkeep.git");
        program("git").args(["init", "--quiet", "--bare"]).arg(&repository).run()?;
        let author = "-c user.name=xtask -c user.email=xtask@example.org -c commit.gpgsign=false";
        for arguments in ["add --all", &format!("{author} commit --quiet --message Checkout")] {
            let mut git = program("git");
            git.env("GIT_DIR", &repository).env("GIT_WORK_TREE", &self.workspace.workspace_root);
            git.args(arguments.split_whitespace()).run()?;
        }
        Ok(format!("file://{}", repository.display()))
    }

    /// Has the installed command do its main job: a plugin takes a setting over, and gives it back.
    fn install_and_apply(&self, name: &str, install: &mut Command) -> Result<()> {
        let root = self.path(name);
        install.arg("--root").arg(&root).run()?;
        let binary = root.join("bin/moonkeep").with_extension(env::consts::EXE_EXTENSION);
        let moonkeep = |arguments: &str| {
            let mut command = program(&binary);
            command.current_dir(&root).args(["--home", "home"]).args(arguments.split_whitespace());
            command.read()
        };
        let expect_start_page = |wanted: &str| {
            let shown = moonkeep("get DataApp.StartPage --json")?;
            let shown: serde_json::Value = serde_json::from_str(&shown)?;
            ensure!(shown["value"] == wanted, "the start page should be {wanted}: {shown}");
            Ok(())
        };

        moonkeep("set DataApp.StartPage SETTINGS")?;
        moonkeep("plugin new CONFIGURATION home/plugins/.config/base")?;
        let plugin = root.join("home/plugins/.config/base/plugin.lua");
        let lock = "CONFIG.SETTINGS['DataApp.StartPage'] = 'CHAT'\n";
        fs::write(&plugin, fs::read_to_string(&plugin)? + lock)?;
        expect_start_page("CHAT")?;
        fs::remove_file(plugin)?;
        expect_start_page("SETTINGS")
    }

    /// The project's library is the crate's front page, whose examples are its doctests. Its
    /// programs are the crate's examples.
    fn run_examples(&self, name: &str) -> Result<()> {
        let project = self.path(format!("with-{name}"));
        let source = fs::read_to_string(self.unpacked(name)?.join("src/lib.rs"))?;
        let front_page: String =
            source.split_inclusive('\n').take_while(|line| line.starts_with("//!")).collect();
        let features = if name == "moonkeep" { r#""async", "watch""# } else { "" };
        let manifest = format!(
            r#"package = {{ name = "user", edition = "2024" }}
            [dependencies]
            {name} = {{ version = "{}", features = [{features}] }}
            futures = "0.3"
            figment = {{ version = "0.10", features = ["env", "toml"] }}
            schemars = "1"
            serde = {{ version = "1", features = ["derive"] }}
            serde_json = "1"
            tempfile = "3"
            toml = "0.8""#,
            self.member(name)?.version
        );
        fs::create_dir_all(project.join("src"))?;
        fs::write(project.join("src/lib.rs"), front_page)?;
        fs::write(project.join("Cargo.toml"), manifest)?;

        let mut test = self.with_packages("test --doc --manifest-path");
        let results = test.arg(project.join("Cargo.toml")).read()?;
        ensure!(results.contains("... ok"), "{name} opens with no example that runs");

        let folder = self.unpacked(name)?.join("examples");
        program("cp").arg("-R").arg(&folder).arg(&project).run()?;
        let entries = fs::read_dir(folder)?.map(|it| Ok(it?.path()));
        let mut examples: Vec<PathBuf> = entries.collect::<Result<_>>()?;
        examples.retain(|it| it.is_dir() || it.extension().is_some_and(|it| it == "rs"));
        ensure!(!examples.is_empty(), "{name} has no example");
        for example in examples {
            let mut run = self.with_packages("run --quiet --manifest-path");
            run.arg(project.join("Cargo.toml"))
                .arg("--example")
                .args(example.file_stem())
                .read()?;
        }
        Ok(())
    }
}
