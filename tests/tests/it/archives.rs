//! Packing, hashing, and archives as the paths of `check` and `plan`.

use insta::assert_snapshot;
use moonkeep_tests::{Machine, assistant, configuration, id, machine, plugin, zip};

const CHAT: &str = r#"S["DataApp.StartPage"] = "CHAT""#;

fn packed(machine: &Machine, arguments: &[&str]) -> Vec<u8> {
    let packed = machine.json(&[&["plugin", "pack"], arguments].concat());
    std::fs::read(machine.path("").join(packed["archive"].as_str().unwrap())).unwrap()
}

#[test]
fn findings_name_the_archive_and_the_file_in_it() {
    let machine = machine!();
    let source = configuration(1, "Base", r#"require("lib/a")"#);
    let module = r#"CONFIG.SETTINGS["DataApp.StartPgae"] = "CHAT""#;
    let entries = [("cfg/plugin.lua", &*source), ("cfg/lib/a.lua", module), ("x/Plugin.lua", "")];
    machine.write("base.zip", zip(&entries));
    let check = machine.run(&["check", "base.zip", "./base.zip"]);
    assert_snapshot!(check);
    assert_eq!(machine.json(&["check", "base.zip"])["plugins"][0]["folder"], "base.zip/cfg");
}

#[test]
fn a_new_plugins_editor_files_are_neither_packed_nor_hashed() {
    let machine = machine!();
    machine.json(&["plugin", "new", "assistant", "a"]);
    machine.write("bare/plugin.lua", machine.read("a/plugin.lua"));
    machine.write("bare/tests/example.lua", machine.read("a/tests/example.lua"));
    assert_eq!(packed(&machine, &["a", "-o", "a.zip"]), packed(&machine, &["bare", "-o", "b.zip"]));
    let hash = |path| machine.json(&["plugin", "hash", path])["hash"].clone();
    assert_eq!([hash("a"), hash("a.zip")], [hash("bare"), hash("bare")]);
}

#[test]
fn an_archive_is_planned_like_its_folder() {
    let machine = machine!();
    machine.write("base/plugin.lua", configuration(1, "Base", CHAT));
    packed(&machine, &["base", "-o", "base.mwplugin"]);
    let plan = machine.json(&["plan", "--with", "base.mwplugin"]);
    assert_eq!(plan["changes"][0]["new"]["value"], "CHAT");
    assert_eq!(plan, machine.json(&["plan", "--with", "base"]));
}

#[test]
fn an_archive_under_another_configurations_name_is_pointed_out() {
    let (machine, name) = (machine!(), format!("{}.zip", id(2)));
    machine.write(&name, zip(&[("plugin.lua", &configuration(1, "Base", ""))]));
    let findings = machine.json(&["check", &name])["findings"].to_string();
    assert!(findings.contains("under which the plugin is deployed"), "{findings}");
}

#[test]
fn a_bad_archive_is_refused_by_name_and_leaves_nothing_behind() {
    let mut machine = machine!();
    machine.write("temporary/.keep", "");
    machine.set_variable("TMPDIR", machine.path("temporary").to_str().unwrap());
    let source = configuration(1, "Base", "");
    let with = |name| zip(&[("plugin.lua", &source), (name, "")]);
    let whole = with("a.lua");
    let archives = [
        with(r"..\evil.lua"),
        with("PLUGIN.lua"),
        whole[..whole.len() / 2].to_vec(),
        b"<html>Sign in</html>".to_vec(),
        zip(&[("plugin.lua.txt", &source)]),
    ];
    let mut refusals = String::new();
    for archive in archives {
        machine.write("bad.zip", archive);
        let (check, install) = (
            machine.run(&["check", "bad.zip"]),
            machine.run(&["plugin", "install", "bad.zip", "--yes"]),
        );
        assert_eq!((check.code, install.code), (1, 1));
        assert!(check.stdout.starts_with(&install.stderr), "{check}{install}");
        refusals += &install.stderr;
    }
    assert_snapshot!(refusals);
    assert!(!machine.path("home/plugins").exists());
    assert_eq!(machine.path("temporary").read_dir().unwrap().count(), 1);
}

#[test]
fn packing_names_the_archive_for_the_server_and_repeats_its_bytes() {
    let machine = machine!();
    machine.write("base/plugin.lua", configuration(1, "Base", CHAT));
    machine.write("base/helper/plugin.lua", assistant(2, "Helper", ""));
    assert_snapshot!(machine.run(&["plugin", "pack", "base", "-o", "www"]));
    let first = std::fs::read(machine.path(&format!("www/{}.zip", id(1)))).unwrap();

    machine.write("base/.DS_Store", "litter");
    machine.write("base/plugin.lua", machine.read("base/plugin.lua"));
    for output in ["base/dist", "base/dist", "base", "base/own.zip", "base/own.zip"] {
        assert!(packed(&machine, &["base/plugin.lua", "-o", output]) == first, "{output}");
    }
}

#[cfg(unix)]
#[test]
fn a_web_server_may_read_the_archive_as_it_may_any_other_file() {
    let machine = machine!();
    machine.write("base/plugin.lua", configuration(1, "Base", ""));
    packed(&machine, &["base", "-o", "base.zip"]);
    let permissions = |file| machine.path(file).metadata().unwrap().permissions();
    assert_eq!(permissions("base.zip"), permissions("base/plugin.lua"));
}

#[test]
fn a_plugin_with_errors_for_the_target_is_not_packed() {
    let machine = machine!();
    let body = "MODELS = {}";
    machine.write("new/plugin.lua", plugin(1, "Models", "MODEL", body));
    let run = machine.run(&["plugin", "pack", "new", "-o", "www", "--target", "26.8.1"]);
    assert_snapshot!(run);
    assert!(!machine.path("www").exists());
    packed(&machine, &["new", "-o", "www"]);
}

#[test]
fn a_tree_without_a_main_plugin_is_not_packed() {
    let machine = machine!();
    machine.write("all/a/plugin.lua", configuration(1, "A", ""));
    machine.write("all/b/plugin.lua", assistant(2, "B", ""));
    assert_eq!(machine.json(&["plugin", "pack", "all"])["id"], id(1));
    machine.write("all/c/plugin.lua", configuration(3, "C", ""));
    assert_snapshot!(machine.run(&["plugin", "pack", "all"]));
}

#[test]
fn the_hash_is_ai_studios_for_a_folder_and_its_archive() {
    let machine = machine!();
    let files = [
        ("p/plugin.lua", "x=1"),
        ("p/lib/a.lua", "return 1\n"),
        ("p/lib2.lua", "return 2\r\n"),
        ("p/notes.txt", "anything"),
    ];
    files.iter().for_each(|(name, content)| machine.write(name, content));
    machine.write("p.zip", zip(&files));
    // On Windows, `lib2.lua` sorts before `lib\a.lua`.
    let hash = match cfg!(windows) {
        true => "483DB865726D4772874E32BFC1DE5A844B37E27F912581272B763D05CDA05CB6\n",
        false => "3520C4979FDA899F6FD9518B84A28A2DC5E25BAA81B66F412AF516DD1FBA70C4\n",
    };
    for path in ["p", "p/plugin.lua", "p.zip"] {
        assert_eq!(machine.run(&["plugin", "hash", path]).stdout, hash);
    }
    assert_eq!(machine.run(&["plugin", "hash", "p/lib"]).code, 1);
    assert_eq!(machine.run(&["plugin", "hash", "nowhere"]).code, 1);
}
