//! What `require` loads, and what stays out of its reach.

use std::fs;

use insta::assert_snapshot;
use moonkeep_runtime::{Limits, Modules, Sandbox};
use tempfile::TempDir;

use crate::support::{outcome, outcome_in, shown};

/// A plugin in `plugin/`, beside files that are not its own.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("../extra.lua", "return 'outside'");
        folder.write("../plugin-two/extra.lua", "return 'outside'");
        folder.write("lib/helpers.lua", "RUNS = (RUNS or 0) + 1 return { name = ... }");
        folder
    }

    fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        let path = self.0.path().join("plugin").join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn modules(&self) -> Modules {
        Modules::folder(self.0.path().join("plugin"))
    }

    fn run(&self, script: &str) -> String {
        outcome_in(Sandbox::builder().modules(self.modules()), script)
    }

    fn refusal(&self, name: &str) -> String {
        let error =
            self.modules().read(name, &Limits::default().with_source_size(1024)).unwrap_err();
        format!("{}; {}", shown(&error), error.hint())
    }
}

#[test]
fn a_module_runs_once() {
    let folder = Folder::new();
    folder.write("lib/user.lua", "return require('./lib/helpers')");
    folder.write("v1.2.lua", "");
    let script = "local helpers = require('lib/helpers')
                  return helpers.name, helpers == require('lib/user'), RUNS, require('v1.2')";
    assert_eq!(folder.run(script), "lib/helpers true 1 true");
}

#[test]
fn modules_may_require_each_other_once_loaded() {
    let folder = Folder::new();
    folder.write("even.lua", "return function(n) return n == 0 or require('odd')(n - 1) end");
    folder.write(
        "odd.lua",
        "local even = require('even') return function(n) return n > 0 and even(n - 1) end",
    );
    assert_eq!(folder.run("return require('odd')(7)"), "true");
    folder.write("even.lua", "require('odd')");
    assert_snapshot!(folder.run("require('odd')"), @r#"unreadable-source: even.lua:1: the module "odd" is required while it is still loading"#);
}

#[test]
fn an_error_names_the_module_and_its_line() {
    let folder = Folder::new();
    folder.write("lib/typo.lua", "\nreturn +");
    folder.write("lib/fails.lua", "\n\nerror('no')");
    folder.write("lib/bare.lua", "\n\nerror({ message = 'no position' })");
    assert_snapshot!(folder.run("require('lib/typo')"), @"syntax-error: lib/typo.lua:2: unexpected symbol near '+'");
    assert_snapshot!(folder.run("pcall(require, 'lib/fails') require('lib/fails')"), @"runtime-error: lib/fails.lua:3: no");
    assert_snapshot!(folder.run("require('lib/bare')"), @"runtime-error: lib/bare.lua:3: no position");
    assert_snapshot!(folder.run("\nrequire('extra')"), @r#"unreadable-source: plugin.lua:2: cannot load the module "extra": the plugin's folder has no `extra.lua`"#);
    assert_snapshot!(outcome("require('lib/helpers')"), @r#"unreadable-source: plugin.lua:1: cannot load the module "lib/helpers": this code has no folder"#);
}

#[test]
fn a_slip_gets_a_hint() {
    let folder = Folder::new();
    assert_snapshot!(folder.refusal("lib.helpers"), @r#"unreadable-source: cannot load the module "lib.helpers": the plugin's folder has no `lib.helpers.lua`; separate folders with a slash: require("lib/helpers")"#);
    assert_snapshot!(folder.refusal("lib/helpers.lua"), @r#"unreadable-source: cannot load the module "lib/helpers.lua": the plugin's folder has no `lib/helpers.lua.lua`; leave out the extension: require("lib/helpers")"#);
    assert_snapshot!(folder.refusal(r"lib\helpers"), @r#"unreadable-source: cannot load the module "lib\\helpers": folders are separated by `/`; write require("lib/helpers")"#);
    assert_snapshot!(folder.refusal(""), @r#"unreadable-source: cannot load the module "": that is not the name of a file; write a path such as require("lib/helpers")"#);
}

#[test]
fn nothing_outside_the_folder_loads() {
    let folder = Folder::new();
    let absolute = folder.0.path().join("extra");
    for name in [
        "../extra",
        "lib/../../extra",
        "../plugin-two/extra",
        "C:extra",
        absolute.to_str().unwrap(),
    ] {
        assert!(folder.refusal(name).contains("outside the plugin's folder"), "{name}");
    }
}

#[test]
fn the_working_directory_is_not_searched() {
    let folder = Folder::new();
    // No other test depends on the working directory.
    let before = std::env::current_dir().unwrap();
    std::env::set_current_dir(folder.0.path()).unwrap();
    let (modules, refusal) = (Modules::folder("plugin"), folder.refusal("extra"));
    std::env::set_current_dir(before).unwrap();
    assert!(refusal.contains("has no `extra.lua`"));
    assert!(modules.read("lib/helpers", &Limits::default()).is_ok());
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_only_within_the_folder() {
    let folder = Folder::new();
    for (link, target) in
        [("in.lua", "lib/helpers.lua"), ("out.lua", "../extra.lua"), ("two", "../plugin-two")]
    {
        std::os::unix::fs::symlink(target, folder.0.path().join("plugin").join(link)).unwrap();
    }
    assert_eq!(folder.run("return require('in').name"), "in");
    assert!(folder.refusal("out").contains("outside"));
    assert!(folder.refusal("two/extra").contains("outside"));
}

#[test]
fn a_file_loads_however_it_was_saved() {
    let folder = Folder::new();
    let text = "-- a comment\nNAME = 'Büro'\nerror(NAME .. [[\n]] .. #[[a\nb]])\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{FEFF}{text}").encode_utf16().flat_map(bytes).collect()
    };
    let variants: [Vec<u8>; _] = [
        text.into(),
        format!("\u{FEFF}{}", text.replace('\n', "\r\n")).into(),
        text.replace('\n', "\r").into(),
        text.replace("-- a comment", "#!/usr/bin/env lua").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for variant in variants {
        folder.write("icon.lua", variant);
        assert_eq!(folder.run("require('icon')"), "runtime-error: icon.lua:3: Büro3");
    }
}

#[test]
fn a_file_that_is_no_source_is_refused_with_the_cause() {
    let folder = Folder::new();
    folder.write("ansi.lua", b"NAME = 'B\xFCro'");
    folder.write("large.lua", [b' '; 1025]);
    folder.write("folder.lua/inner.lua", "");
    assert_snapshot!(folder.refusal("ansi"), @"wrong-encoding: ansi.lua: the file's encoding is neither UTF-8 nor UTF-16 with a byte order mark; save the file as UTF-8");
    assert_snapshot!(folder.refusal("large"), @"source-limit: large.lua: the source is larger than the limit of 1 KiB; split it into modules, or raise the limit");
    assert_snapshot!(folder.refusal("folder"), @r#"unreadable-source: cannot load the module "folder": `folder.lua` is not a regular file; check the file's name, and that it is in the plugin's folder"#);
}

#[test]
fn clones_run_the_text_that_was_read_first() {
    let folder = Folder::new();
    let modules = folder.modules();
    let run = || {
        outcome_in(
            Sandbox::builder().modules(modules.clone()),
            "return require('lib/helpers').name",
        )
    };
    assert_eq!(run(), "lib/helpers");
    folder.write("lib/helpers.lua", "error('changed')");
    assert_eq!(run(), "lib/helpers");
    assert_eq!(
        modules.loaded().iter().map(|it| it.name()).collect::<Vec<_>>(),
        ["lib/helpers.lua"]
    );
}

#[test]
fn pinned_modules_run_as_they_were_whatever_happens_to_the_files() {
    let folder = Folder::new();
    folder.write("edited.lua", "return 'judged'");
    folder.write("lib/deleted.lua", "return 'still here'");
    folder.write("binary.lua", b"\xFF\xFF\xFF");
    let modules = folder.modules();
    modules.pin(&Limits::default());
    assert!(modules.loaded().is_empty());

    folder.write("edited.lua", "return 'edited'");
    folder.write("added.lua", "return 'added'");
    folder.write("binary.lua", "return 'mended'");
    fs::remove_file(folder.0.path().join("plugin/lib/deleted.lua")).unwrap();
    let require = |name: &str| {
        outcome_in(Sandbox::builder().modules(modules.clone()), &format!("return require '{name}'"))
    };
    assert_eq!(require("edited"), "judged");
    assert_eq!(require("lib/deleted"), "still here");
    assert!(require("binary").starts_with("wrong-encoding: binary.lua"));
    assert_snapshot!(require("added"), @r#"unreadable-source: plugin.lua:1: cannot load the module "added": it was not in the folder when the plugin was loaded"#);
}

#[test]
fn dots_separate_folders_only_on_request() {
    let folder = Folder::new();
    folder.write("v1.2.lua", "return 'a file'");
    let modules = folder.modules().with_dotted_names();
    let script = "return require('lib.helpers') == require('lib/helpers'), RUNS, require('./v1.2')";
    assert_eq!(outcome_in(Sandbox::builder().modules(modules.clone()), script), "true 1 a file");

    let hint = |name| modules.read(name, &Limits::default()).unwrap_err().hint().to_owned();
    assert_snapshot!(hint("lib.helpers.lua"), @r#"leave out the extension: require("lib/helpers")"#);
    for name in ["..extra", ".extra", "lib..helpers", "lib."] {
        assert_eq!(hint(name), r#"write a name such as require("lib.helpers")"#);
    }
    assert_snapshot!(hint("../extra"), @"copy the file into the folder, and name it relative to that");
}
