//! Holds today's code against the last release, so that no program written for that one breaks.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::cargo::{self, Run, cargo, program};
use crate::tool;
use crate::workspace::{Package, Workspace};

/// The commit of the last release, 0.1.0.
const RELEASE: &str = "33221bb";

/// A release of `cargo-semver-checks` that reads the JSON of this toolchain's rustdoc.
const CHECKER: &str = "0.51.0";

/// As `cargo-semver-checks` itself asks for it. Stable rustdoc gives it with `RUSTC_BOOTSTRAP`.
const AS_JSON: &str = "-Z unstable-options --output-format=json --document-private-items \
                       --document-hidden-items --cap-lints=allow";

pub(crate) fn run(workspace: &Workspace) -> Result<()> {
    let checker = tool::find_or_install(workspace, "cargo-semver-checks", CHECKER)?;
    let folder = workspace.target_directory.join("compat");
    let released = Workspace::read_at(&check_out(&folder)?)?;
    let (old, new) = (folder.join(format!("{RELEASE}-api")), folder.join("api"));
    if !old.exists() {
        describe(&released, &folder.join("build"), &old)?;
    }
    describe(workspace, &folder.join("build"), &new)?;

    let mut broken = Vec::new();
    for package in released.crates() {
        eprintln!("\n== {}", package.name);
        let mut check = program(&checker);
        // Without a release type, a new version number would permit every break.
        check.args(["semver-checks", "--release-type", "minor"]);
        check.arg("--baseline-rustdoc").arg(old.join(json_name(package)));
        check.arg("--current-rustdoc").arg(new.join(json_name(package)));
        if let Err(error) = keeps_features(package, workspace).and_then(|()| check.run()) {
            eprintln!("error: {error:#}");
            broken.push(package.name.as_str());
        }
    }
    ensure!(broken.is_empty(), "these break programs written for {RELEASE}: {}", broken.join(", "));

    eprintln!("\n== commands and re-exports");
    // With the features of `cargo xtask verify`, whose build this then shares.
    cargo::test("--workspace --test compat --features")
        .arg(workspace.self_contained_features().join(","))
        .run()
}

/// Unpacks the release's sources in `folder`, and returns their root.
fn check_out(folder: &Path) -> Result<PathBuf> {
    let (root, archive) = (folder.join(RELEASE), folder.join("release.tar"));
    fs::create_dir_all(&root)?;
    (program("git").args(["archive", RELEASE, "--output"]).arg(&archive).run()).context(
        "the release's commit is needed; in a shallow clone, run `git fetch --unshallow`",
    )?;
    program("tar").arg("-xf").arg(&archive).current_dir(&root).run()?;
    Ok(root)
}

/// Puts rustdoc's description of each library, with all its features, into the folder `output`.
///
/// The checker could do this itself, but would build the dependencies anew for each crate.
fn describe(workspace: &Workspace, build: &Path, output: &Path) -> Result<()> {
    let for_each_crate = |arguments: &str| {
        let mut command = cargo(arguments);
        command.args(workspace.crates().flat_map(|package| ["--package", &package.name]));
        command.current_dir(&workspace.workspace_root).env("CARGO_TARGET_DIR", build);
        command.env("RUSTC_BOOTSTRAP", "1").env("RUSTDOCFLAGS", AS_JSON).run()
    };
    // Both sides share the dependencies, and Cargo would take the one's crates for the other's.
    for_each_crate("clean --quiet")?;
    let documents = build.join("doc");
    remove_folder(&documents)?;
    for_each_crate("doc --locked --lib --no-deps --all-features")?;
    remove_folder(output)?;
    Ok(fs::rename(documents, output)?)
}

fn remove_folder(folder: &Path) -> Result<()> {
    Ok(if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) }?)
}

fn json_name(package: &Package) -> String {
    format!("{}.json", package.name.replace('-', "_"))
}

/// A description has no features, so the checker cannot tell that one is gone.
fn keeps_features(released: &Package, workspace: &Workspace) -> Result<()> {
    let now = workspace.package(&released.name).context("the crate is gone")?;
    for feature in released.features.keys() {
        ensure!(now.features.contains_key(feature), "the feature `{feature}` is gone");
    }
    for feature in released.features.get("default").into_iter().flatten() {
        ensure!(now.features["default"].contains(feature), "`{feature}` is no longer a default");
    }
    Ok(())
}
