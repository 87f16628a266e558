//! Holds the crates to the layers in [`rules`].

mod modules;
mod rules;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Result, ensure};
use walkdir::WalkDir;

use self::rules::{FACADE, LAST_DEFAULT_LAYER, LAYERS, Never, OPT_IN};
use crate::cargo::{Run, cargo};
use crate::workspace::{Package, Workspace};

pub(crate) fn check(workspace: &Workspace) -> Result<()> {
    let mut faults = Vec::new();
    for package in workspace.crates() {
        faults.extend(order_faults(workspace, package));
        let built = built_with(&format!("{} --all-features", package.name))?;
        faults.extend(ban_faults(&package.name, &built));
        for entry in WalkDir::new(package.folder().join("src")).sort_by_file_name() {
            let path = entry?.into_path();
            if path.extension().is_some_and(|it| it == "rs") && !path.ends_with("tests.rs") {
                let file = path.strip_prefix(&workspace.workspace_root)?.display().to_string();
                let source = fs::read_to_string(&path)?;
                faults.extend(source_faults(&package.name, &file, &source));
                faults.extend(modules::faults(&file.replace('\\', "/"), &source));
            }
        }
    }
    faults.extend(facade_faults(workspace, &built_with(FACADE)?));
    ensure!(
        faults.is_empty(),
        "see xtask/src/layering/rules.rs for the layers\n{}",
        faults.join("\n")
    );
    Ok(())
}

/// What a user of a package builds. `cargo metadata` would merge the features of all members.
fn built_with(package: &str) -> Result<BTreeSet<String>> {
    let tree = format!("tree --edges normal --target all --prefix none --package {package}");
    Ok(cargo(&tree).read()?.lines().filter_map(|it| it.split(' ').next()).map(Into::into).collect())
}

fn layer(name: &str) -> Option<usize> {
    LAYERS.iter().position(|(layer, _)| *layer == name)
}

fn nevers(name: &str) -> &'static [Never] {
    layer(name).map_or(&[], |index| LAYERS[index].1)
}

fn order_faults(workspace: &Workspace, package: &Package) -> Vec<String> {
    let name = &package.name;
    let Some(own) = layer(name) else { return vec![format!("{name} has no layer")] };
    let mut faults = Vec::new();
    for dependency in package.shipped_dependencies() {
        let is_earlier = layer(dependency).is_some_and(|other| other < own);
        if workspace.package(dependency).is_some() && !is_earlier {
            faults.push(format!("{name} depends on {dependency}, which is not an earlier layer"));
        }
    }
    faults
}

fn ban_faults(name: &str, built: &BTreeSet<String>) -> Vec<String> {
    let mut faults = Vec::new();
    for Never { what, crates, .. } in nevers(name) {
        let banned = crates.iter().filter(|banned| built.contains(**banned));
        faults.extend(banned.map(|banned| format!("{name} never {what}, but reaches {banned}")));
    }
    faults
}

fn source_faults(name: &str, file: &str, source: &str) -> Vec<String> {
    let shipped = source.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default();
    let mut faults = Vec::new();
    for (number, line) in (1..).zip(shipped.lines()) {
        let code = line.split("//").next().unwrap_or_default();
        for Never { what, words, .. } in nevers(name) {
            if let Some(word) = words.iter().find(|word| has_word(code, word)) {
                faults.push(format!(
                    "{file}:{number}: {name} never {what}, but has `{}`",
                    word.trim()
                ));
            }
        }
    }
    faults
}

fn has_word(code: &str, word: &str) -> bool {
    let is_identifier = |c: char| c.is_alphanumeric() || c == '_';
    code.match_indices(word).any(|(start, _)| !code[..start].ends_with(is_identifier))
}

/// `built` names every package in a build of the facade with its default features.
fn facade_faults(workspace: &Workspace, built: &BTreeSet<String>) -> Vec<String> {
    let mut faults = Vec::new();
    for Package { name, .. } in workspace.crates().filter(|package| package.name != FACADE) {
        match (layer(name) <= layer(LAST_DEFAULT_LAYER), built.contains(name)) {
            (true, false) => faults.push(format!("{FACADE} lacks {name} by default")),
            (false, true) => faults.push(format!("{FACADE} brings {name} by default")),
            _ => {}
        }
    }
    for (what, crates) in OPT_IN {
        let found = crates.iter().filter(|name| built.contains(**name));
        faults.extend(found.map(|name| format!("{FACADE} brings {what} by default: {name}")));
    }
    faults
}
