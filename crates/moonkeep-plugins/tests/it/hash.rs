use moonkeep_plugins::PluginHash;

use crate::tree::Tree;

fn hash(files: &[(&str, &str)]) -> PluginHash {
    let tree = Tree::with(&[]);
    files.iter().for_each(|(name, content)| tree.write(name, content));
    PluginHash::of_folder(&tree.path("")).unwrap()
}

#[test]
fn one_file_gives_ai_studios_hash() {
    let hash = hash(&[("plugin.lua", "x=1")]);
    assert!(hash.matches(" 710c4f7afe6b43c587471cac71a857d291a51d5199d4e155e65b1da69d514d71\n"));
    assert!(!hash.matches("710C4F7A"));
}

#[test]
#[cfg(unix)]
fn several_files_give_ai_studios_hash() {
    let files = [
        ("plugin.lua", "x=1"),
        ("lib/a.lua", "return 1\n"),
        ("lib2.lua", "return 2\r\n"),
        ("notes.txt", "any"),
    ];
    assert_eq!(
        hash(&files).as_str(),
        "3520C4979FDA899F6FD9518B84A28A2DC5E25BAA81B66F412AF516DD1FBA70C4"
    );
}

#[test]
fn names_are_ordered_by_utf16_units() {
    // In UTF-8 the emoji would come last.
    let files = [("\u{FF21}.lua", "a"), ("\u{1F600}.lua", "b")];
    assert_eq!(
        hash(&files).as_str(),
        "53D87BEAB285C0ECBAB097E8963EAC96AE7E947F475266F82542745521126E53"
    );
}

#[test]
fn without_lua_there_is_nothing_to_approve() {
    let hash = hash(&[("notes.txt", "")]);
    assert_eq!(hash.as_str(), "");
    assert!(!hash.matches(""));
    assert!(PluginHash::of_folder(&Tree::with(&[]).path("missing")).is_err());
}
