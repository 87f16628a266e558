//! The workspace, as `cargo metadata` describes it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::cargo::{Run, cargo};

/// The feature that only `cargo xtask interop` builds, since `candle` takes minutes.
const LONG_BUILD: &str = "local-embeddings";

#[derive(Deserialize, Default)]
pub(crate) struct Workspace {
    pub(crate) packages: Vec<Package>,
    pub(crate) workspace_root: PathBuf,
    pub(crate) target_directory: PathBuf,
}

#[derive(Deserialize, Default)]
pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) manifest_path: PathBuf,
    pub(crate) dependencies: Vec<Dependency>,
    pub(crate) features: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
pub(crate) struct Dependency {
    /// The package's own name, even if the manifest renames it.
    pub(crate) name: String,
    /// `dev`, `build`, or nothing.
    pub(crate) kind: Option<String>,
}

impl Workspace {
    pub(crate) fn read() -> anyhow::Result<Self> {
        Self::read_at(&Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))
    }

    pub(crate) fn read_at(root: &Path) -> anyhow::Result<Self> {
        let metadata = cargo("metadata --format-version 1 --no-deps").current_dir(root).read()?;
        Ok(serde_json::from_str(&metadata)?)
    }

    pub(crate) fn package(&self, name: &str) -> Option<&Package> {
        self.packages.iter().find(|package| package.name == name)
    }

    /// The product's packages, without tooling and end-to-end tests.
    pub(crate) fn crates(&self) -> impl Iterator<Item = &Package> {
        let folder = self.workspace_root.join("crates");
        self.packages.iter().filter(move |package| package.manifest_path.starts_with(&folder))
    }

    /// Every feature as `package/feature`, except those that bring [`LONG_BUILD`].
    pub(crate) fn quick_features(&self) -> Vec<String> {
        let mut features = Vec::new();
        for package in &self.packages {
            let quick = package.features.iter().filter(|(name, enables)| {
                !enables.iter().chain([*name]).any(|feature| feature.ends_with(LONG_BUILD))
            });
            features.extend(quick.map(|(name, _)| format!("{}/{name}", package.name)));
        }
        features
    }

    /// The quick features, except those that need outside programs.
    pub(crate) fn self_contained_features(&self) -> Vec<String> {
        self.quick_features().into_iter().filter(|name| !name.ends_with("/interop")).collect()
    }
}

impl Package {
    pub(crate) fn folder(&self) -> &Path {
        self.manifest_path.parent().unwrap_or(Path::new(""))
    }

    /// The direct dependencies that a user of this package may get, optional ones included.
    pub(crate) fn shipped_dependencies(&self) -> impl Iterator<Item = &str> {
        let shipped = self.dependencies.iter().filter(|it| it.kind.as_deref() != Some("dev"));
        shipped.map(|dependency| dependency.name.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_run_with_every_feature_but_interop() {
        let features = ["interop", "sync"].map(|name| (name.to_owned(), Vec::new())).into();
        let package = Package { name: "a".into(), features, ..Package::default() };
        let workspace = Workspace { packages: vec![package], ..Workspace::default() };
        assert_eq!(workspace.self_contained_features(), ["a/sync"]);
    }

    #[test]
    fn whatever_brings_the_long_build_is_left_out() {
        let features = [(LONG_BUILD, "dep:candle"), ("interop", LONG_BUILD), ("sync", "dep:ureq")];
        let features = features.map(|(name, it)| (name.to_owned(), vec![it.to_owned()])).into();
        let package = Package { name: "a".into(), features, ..Package::default() };
        let workspace = Workspace { packages: vec![package], ..Workspace::default() };
        assert_eq!(workspace.quick_features(), ["a/sync"]);
    }
}
