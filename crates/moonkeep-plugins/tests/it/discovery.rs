use std::fs;

use insta::assert_snapshot;
use moonkeep_plugins::{Authority, Discovery, Root, discover};

use crate::tree::Tree;

fn search(tree: &Tree) -> Discovery {
    let mut roots = [
        Root::new("staged", tree.path("p/.config-tests"), Authority::Staged),
        Root::new("local", tree.path("p"), Authority::Local),
        Root::new("deployed", tree.path("p/.config"), Authority::Deployed),
    ];
    let found = discover(&roots);
    roots.reverse();
    assert_eq!(discover(&roots).fingerprint, found.fingerprint, "the order of roots matters");
    found
}

fn check(tree: &Tree) -> String {
    let found = search(tree);
    let folders = found.folders.iter().map(|it| format!("{} {:?}", it.authority, it.key));
    let unreadable =
        found.unreadable.iter().map(|it| format!("unreadable {} {:?}", it.root, it.key));
    let findings =
        found.findings.iter().map(|it| format!("{}: {}", it.severity, tree.relative(it)));
    folders.chain(unreadable).chain(findings).collect::<Vec<_>>().join("\n")
}

#[test]
fn folders_belong_to_the_innermost_root_and_come_weakest_first() {
    let tree = Tree::with(&[
        "p/.config-tests/plugin.lua",
        "p/.config/B/plugin.lua",
        "p/.config/_last/plugin.lua",
        "p/.config/a/plugin.lua",
        "p/.config/a/nested/plugin.lua",
        "p/.configs/plugin.lua",
        "p/deep/.config/plugin.lua",
    ]);
    assert_snapshot!(check(&tree), @r#"
    local ".configs"
    local "deep/.config"
    deployed "a"
    deployed "a/nested"
    deployed "B"
    deployed "_last"
    staged ""
    "#);
}

#[test]
fn a_missing_root_is_empty_and_a_file_in_its_place_is_unreadable() {
    assert_eq!(check(&Tree::with(&[])), "");
    let found = search(&Tree::with(&["p/.config"]));
    assert_eq!(found.unreadable.len(), 1);
    assert!(found.unreadable[0].contains("deployed", "any/plugin"));
    assert!(!found.unreadable[0].contains("local", "any/plugin"));
}

#[test]
fn leftovers_and_litter_are_never_plugins() {
    let tree = Tree::with(&[
        "p/.config/id.staging-1f/plugin.lua",
        "p/.config/id.backup-1f/plugin.lua",
        "p/.plugin-staging/a/plugin.lua",
        "p/.plugin-install-backups/a/plugin.lua",
        "p/__MACOSX/a/plugin.lua",
        "p/.git/plugin.lua",
    ]);
    assert_eq!(check(&tree), "");
}

#[test]
fn near_misses_get_a_warning_unless_they_are_part_of_a_plugin() {
    let tree = Tree::with(&[
        "p/a/Plugin.lua",
        "p/b/plugin.lua.txt",
        "p/c/plugin.lua/readme",
        "p/d/plugin.lua",
        "p/d/lib/plugins.lua",
    ]);
    assert_snapshot!(check(&tree), @r#"
    local "d"
    warning: p/a/Plugin.lua: this file's name does not make its folder a plugin; rename it to `plugin.lua`
    warning: p/b/plugin.lua.txt: this file's name does not make its folder a plugin; rename it to `plugin.lua`
    warning: p/c/plugin.lua: this is not a file, so its folder is not a plugin; replace it with a file named `plugin.lua`
    "#);
}

#[test]
fn the_fingerprint_follows_the_plugins_files_and_nothing_else() {
    let tree = Tree::with(&["p/a/plugin.lua"]);
    let mut last = search(&tree).fingerprint;
    let mut changed = || {
        let now = search(&tree).fingerprint;
        std::mem::replace(&mut last, now) != now
    };
    fs::read(tree.path("p/a/plugin.lua")).unwrap();
    tree.write("p/.lock", "");
    tree.write("p/a.staging-1/plugin.lua", "");
    assert!(!changed());

    for (file, content) in [("plugin.lua", "1"), ("plugin.lua", "2"), ("img/icon.png", "")] {
        tree.write(&format!("p/a/{file}"), content);
        assert!(changed(), "{file} holding {content:?}");
    }
    fs::remove_file(tree.path("p/a/img/icon.png")).unwrap();
    assert!(changed());
    fs::rename(tree.path("p/a"), tree.path("p/b")).unwrap();
    assert!(changed());
}

#[cfg(unix)]
mod links {
    use super::*;

    #[test]
    fn lead_out_of_the_roots_and_loops_end() {
        let tree = Tree::with(&["src/mine/plugin.lua", "share/base/plugin.lua"]);
        tree.link("p/mine", "src/mine");
        tree.link("p/twice", "src/mine");
        tree.link("p/up", "");
        tree.link("p/.config", "share");
        tree.link("src/mine/again", "src/mine");
        assert_snapshot!(check(&tree), @r#"
        local "mine"
        deployed "base"
        "#);
    }

    #[test]
    fn lend_no_authority() {
        let tree = Tree::with(&["p/mine/plugin.lua", "p/.config/base/plugin.lua"]);
        tree.link("p/alias", "p/.config/base");
        tree.link("p/.config/folder", "p/mine");
        tree.link("p/.config/file/plugin.lua", "p/mine/plugin.lua");
        tree.link("p/.config-tests", "p/mine");
        assert_snapshot!(check(&tree), @r#"
        local "mine"
        deployed "base"
        warning: p/.config-tests: this link is ignored: it cannot make what is local count as staged; move or copy the plugin here instead
        warning: p/.config/file/plugin.lua: this link is ignored: it cannot make what is local count as deployed; move or copy the plugin here instead
        warning: p/.config/folder: this link is ignored: it cannot make what is local count as deployed; move or copy the plugin here instead
        "#);
    }

    #[test]
    fn that_dangle_are_unreadable() {
        let tree = Tree::with(&[]);
        tree.link("p/.config/base", "gone");
        tree.link("p/mine/plugin.lua", "gone");
        assert_snapshot!(check(&tree), @r#"
        unreadable local "mine"
        unreadable deployed "base"
        error: p/.config/base: cannot search for plugins here: a link on its path leads nowhere; restore the link's target, or delete the link
        error: p/mine: cannot search for plugins here: a link on its path leads nowhere; restore the link's target, or delete the link
        "#);
    }

    #[test]
    fn that_dangle_above_a_root_make_it_unreadable() {
        let tree = Tree::with(&[]);
        tree.link("p", "gone");
        assert_eq!(search(&tree).unreadable.len(), 3);
    }
}
