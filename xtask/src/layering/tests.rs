use insta::assert_snapshot;

use super::*;
use crate::workspace::Dependency;

/// A workspace from lines such as `package dependency dev:dependency`.
fn workspace(lines: &[&str]) -> Workspace {
    let package = |line: &&str| {
        let mut words = line.split(' ');
        let name = words.next().unwrap().to_owned();
        let dependencies = words.map(|word| match word.split_once(':') {
            Some((kind, name)) => Dependency { name: name.into(), kind: Some(kind.into()) },
            None => Dependency { name: word.into(), kind: None },
        });
        Package {
            manifest_path: format!("crates/{name}/Cargo.toml").into(),
            name,
            dependencies: dependencies.collect(),
            ..Package::default()
        }
    };
    Workspace { packages: lines.iter().map(package).collect(), ..Workspace::default() }
}

fn dependencies(lines: &[&str]) -> String {
    let workspace = workspace(lines);
    let faults = workspace.crates().flat_map(|package| order_faults(&workspace, package));
    faults.collect::<Vec<_>>().join("\n")
}

#[test]
fn dependencies_point_to_earlier_layers() {
    assert_eq!(dependencies(&["moonkeep-value serde", "moonkeep-host moonkeep-value"]), "");
    assert_snapshot!(dependencies(&["moonkeep-value build:moonkeep-host", "moonkeep-host", "new"]), @r"
    moonkeep-value depends on moonkeep-host, which is not an earlier layer
    new has no layer
    ");
}

#[test]
fn a_banned_crate_is_found_through_other_layers_but_not_in_tests() {
    let faults = |like| ban_faults("moonkeep-snippet", &built_with(like).unwrap()).join("\n");
    assert_eq!(faults("moonkeep-snippet"), "", "only its tests run Lua");
    assert_snapshot!(faults("moonkeep-host"), @"moonkeep-snippet never runs Lua, but reaches mlua-sys");
}

#[test]
fn banned_words_are_found_in_shipped_code_only() {
    let source = "\
//! std::fs::read(path)
let text = std::fs::read(path);
let key = prefs::key();
#[cfg(test)]
mod tests {
    println!();
}";
    assert_snapshot!(
        source_faults("moonkeep-settings", "lib.rs", source).join("\n"),
        @"lib.rs:2: moonkeep-settings never does I/O, but has `fs::`"
    );
    assert!(source_faults("moonkeep-store", "lib.rs", source).is_empty());
    assert_eq!(source_faults("moonkeep-host", "lib.rs", "eprintln!();").len(), 1);
    assert_eq!(source_faults(FACADE, "lib.rs", "pub use a::B;\npub fn b() {}").len(), 1);
}

#[test]
fn the_facade_gives_the_core_by_default_and_nothing_heavy() {
    let workspace = workspace(&["moonkeep", "moonkeep-host", "moonkeep-guard"]);
    let faults = |built: [&str; 2]| facade_faults(&workspace, &built.map(String::from).into());
    assert!(faults(["moonkeep", "moonkeep-host"]).is_empty());
    assert_snapshot!(faults(["moonkeep-guard", "ureq"]).join("\n"), @r"
    moonkeep lacks moonkeep-host by default
    moonkeep brings moonkeep-guard by default
    moonkeep brings HTTP by default: ureq
    ");
}
