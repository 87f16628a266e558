use std::fs;
use std::io::Write;

use insta::assert_snapshot;
use moonkeep_plugins::{Package, PackageErrorKind, PackageLimits};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use zip::write::SimpleFileOptions;

use crate::tree::Tree;
use crate::zips::{self, named, patch, zip};

fn unpack(archive: &[u8]) -> Package {
    Package::from_zip(archive, PackageLimits::default()).unwrap()
}

fn read(tree: &Tree) -> Package {
    Package::read(&tree.path(""), PackageLimits::default()).unwrap()
}

fn check_within(limits: PackageLimits, archive: &[u8]) -> String {
    match Package::from_zip(archive, limits).and_then(Package::into_single_plugin) {
        Ok(package) => package.files().map(|(name, _)| name).collect::<Vec<_>>().join(" "),
        Err(error) => error.to_string(),
    }
}

fn check(archive: &[u8]) -> String {
    check_within(PackageLimits::default(), archive)
}

#[test]
fn packing_depends_only_on_names_and_contents() {
    let clean = Tree::with(&["plugin.lua", "lib/a.lua", "B.txt"]);
    let used =
        Tree::with(&["B.txt", ".git/HEAD", "lib/.DS_Store", "lib/a.lua", "old.zip", "plugin.lua"]);
    let file = fs::File::options().append(true).open(used.path("plugin.lua")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();

    let archive = read(&clean).to_zip().unwrap();
    assert_eq!(read(&used).without_file("old.zip").to_zip().unwrap(), archive);
    assert_eq!(unpack(&archive), read(&clean));
    let mut reader = zip::ZipArchive::new(std::io::Cursor::new(archive)).unwrap();
    assert_eq!(reader.by_name("plugin.lua").unwrap().last_modified().unwrap().year(), 1980);
}

#[test]
fn backslashes_from_windows_become_real_folders() {
    let archive =
        zip(&[(r"cfg\", b""), (r"cfg\plugin.lua", b"x=1"), (r"cfg\lib\a.lua", b"return 1")]);
    let tree = Tree::with(&[]);
    unpack(&archive).into_single_plugin().unwrap().write_to(&tree.path("")).unwrap();
    assert_eq!(fs::read(tree.path("lib").join("a.lua")).unwrap(), b"return 1");
}

#[test]
fn names_in_a_windows_code_page_or_from_macos_give_the_clean_result() {
    let windows = patch(named(&["plugin.lua", "bXro.lua", "Thumbs.db"]), b"bXro", b"b\x81ro");
    let macos = named(&[
        "c/",
        "c/plugin.lua",
        "c/buXXro.lua",
        "c/.DS_Store",
        "c/Icon\r",
        "__MACOSX/c/._plugin.lua",
    ]);
    let macos = patch(macos, b"uXX", "u\u{308}".as_bytes());
    assert_eq!(check(&windows), "büro.lua plugin.lua");
    assert_eq!(check(&macos), "büro.lua plugin.lua");
}

#[test]
fn a_leading_dot_is_accepted_with_a_warning() {
    let archive = named(&["./", "./plugin.lua"]);
    assert_eq!(check(&archive), "plugin.lua");
    assert_snapshot!(unpack(&archive).warnings()[0], @"`./`: AI Studio refuses an archive with `.` as a folder name; pack the files by name, not as `.`");
}

#[test]
fn names_that_escape_are_refused() {
    for name in ["../x", r"a\..\..\x", "/x", r"\\host\x", "C:x", r"C:\x", "./C:x", "__MACOSX/../x"]
    {
        let error =
            Package::from_zip(&named(&["plugin.lua", name]), PackageLimits::default()).unwrap_err();
        assert!(matches!(error.kind(), PackageErrorKind::Escapes), "{error}");
        assert_eq!(error.entry(), Some(name));
    }
}

#[test]
fn bad_entries_are_named() {
    let mut link = zips::start(&[("plugin.lua", b"")]);
    link.add_symlink("lib", "other", SimpleFileOptions::default()).unwrap();
    let reports = [
        zips::finish(link),
        patch(named(&["plugin.lua", "plugin.luX"]), b"luX", b"lua"),
        named(&["plugin.lua", "a/b", r"a\b"]),
        named(&["plugin.lua", "Plugin.lua"]),
        named(&["plugin.lua", "a", "a/b"]),
        named(&["plugin.lua", "a\x1b[2J"]),
        named(&["plugin.lua", " "]),
        zip(&[("plugin.lua", b""), ("a/", b"data")]),
        named(&["c/plugin.lua.txt"]),
        named(&["a/plugin.lua", "b/plugin.lua"]),
        named(&[]),
        b"<html>Please log in".to_vec(),
    ];
    assert_snapshot!(reports.map(|archive| check(&archive)).join("\n"), @r"
    `lib`: it is a link or a special file; put a copy of the file in its place
    `plugin.lua`: the name occurs twice, letter case aside; remove or rename one of the two
    `a\b`: the name occurs twice, letter case aside; remove or rename one of the two
    `Plugin.lua`: the name occurs twice, letter case aside; remove or rename one of the two
    `a/b`: the name occurs twice, letter case aside; remove or rename one of the two
    `a\u{1b}[2J`: the name is blank, too long or not printable; rename it
    ` `: the name is blank, too long or not printable; rename it
    `a/`: the archive is cut off or damaged; download or pack it again
    `c/plugin.lua.txt`: there is no file named exactly `plugin.lua`; every plugin needs one
    `b/plugin.lua`: this is one of 2 plugins; install them one at a time
    there is no file named exactly `plugin.lua`; every plugin needs one
    this is not a ZIP archive, but a web page, perhaps a proxy's or one that asks for a login; pack the plugin's folder as a ZIP file
    ");
}

#[test]
fn what_windows_could_not_unpack_is_not_packed() {
    for name in ["aux.lua", "lib/COM1", "ab:c", "dot.", "what?"] {
        let package = Package::from_zip(&named(&["plugin.lua", name]), PackageLimits::default());
        let error = package.and_then(|package| package.to_zip()).unwrap_err();
        assert!(matches!(error.kind(), PackageErrorKind::ReservedName), "{error}");
    }
    assert!(unpack(&named(&["plugin.lua", "auxiliary.lua", "com10", "com"])).to_zip().is_ok());
}

#[test]
fn an_archive_cut_off_anywhere_is_refused_even_with_another_inside() {
    let mut writer = zips::start(&[("plugin.lua", b"x=1")]);
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    writer.start_file("old.zip", stored).unwrap();
    writer.write_all(&named(&["plugin.lua"])).unwrap();
    let archive = zips::finish(writer);
    assert_eq!(check(&archive), "old.zip plugin.lua");
    for length in 2..archive.len() {
        assert!(check(&archive[..length]).contains("cut off"), "at {length}");
    }
}

#[test]
fn limits_are_exact_and_do_not_trust_headers() {
    let archive = zip(&[("plugin.lua", &[0; 1000]), ("a/b/c", &[0; 70_000])]);
    let limits = PackageLimits::default().with_bytes(71_000).with_entries(4);
    assert_eq!(check_within(limits, &archive), "a/b/c plugin.lua");
    assert_snapshot!(check_within(limits.with_entries(3), &archive), @"`a/b/c`: there are more than the limit of 3 files and folders; leave out what the plugin does not need");

    let understated = patch(archive.clone(), &70_000u32.to_le_bytes(), &1u32.to_le_bytes());
    for archive in [archive, understated] {
        assert_eq!(
            check_within(limits.with_bytes(70_999), &archive),
            "`a/b/c`: the files pass the limit of 70999 bytes unpacked; leave out what the plugin does not need"
        );
    }
    let litter = named(&["plugin.lua", "._a", "._b"]);
    assert!(check_within(limits.with_entries(2), &litter).starts_with("`._b`: there are more"));
}

#[test]
#[cfg(unix)]
fn a_folder_is_held_to_the_same_rules() {
    let tree = Tree::with(&["plugin.lua", "lib/a.lua"]);
    let refusal = |limits| Package::read(&tree.path(""), limits).unwrap_err().to_string();
    assert!(
        refusal(PackageLimits::default().with_bytes(12))
            .starts_with("`plugin.lua`: the files pass")
    );
    tree.link("lib/b.lua", "lib/a.lua");
    assert!(refusal(PackageLimits::default()).starts_with("`lib/b.lua`: it is a link"));
}

#[test]
fn empty_folders_are_written_unless_they_were_made_for_a_file_that_is_left_out() {
    let tree = Tree::with(&[]);
    let package = unpack(&named(&["plugin.lua", "empty/", "dist/new/a.zip", "next/"]));
    let package = package.without_file("dist/new/a.zip").without_file("next/b.zip");
    assert_eq!(package, unpack(&named(&["plugin.lua", "empty/"])));
    package.write_to(&tree.path("")).unwrap();
    assert!(tree.path("empty").is_dir());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_name_is_refused_or_stays_inside_and_survives_packing(name in r"[ab./\\: ]{0,7}") {
        if let Ok(package) = Package::from_zip(&named(&["plugin.lua", &name]), PackageLimits::default()) {
            for (path, _) in package.files() {
                prop_assert!(path.split('/').all(|it| !matches!(it, "" | "." | "..") && !it.contains('\\')));
            }
            if let Ok(archive) = package.to_zip() {
                prop_assert!(unpack(&archive).files().eq(package.files()));
            }
        }
    }

    #[test]
    fn a_damaged_byte_never_changes_a_files_content(at: prop::sample::Index, byte: u8) {
        let mut archive = zip(&[("plugin.lua", b"return 'some text to damage'")]);
        *at.get_mut(&mut archive) = byte;
        if let Ok(package) = Package::from_zip(&archive, PackageLimits::default()) {
            prop_assert!(package.files().eq([("plugin.lua", &b"return 'some text to damage'"[..])]));
        }
    }
}

#[test]
fn what_is_no_zip_archive_is_named() {
    let refusal =
        |bytes: &[u8]| Package::from_zip(bytes, PackageLimits::default()).unwrap_err().to_string();
    let tar = [&[0; 257][..], b"ustar"].concat();
    for (bytes, name) in
        [(&b"\x1f\x8b\x08"[..], "gzip"), (&tar, "tar"), (b"\r\n<!DOCTYPE html>", "web page")]
    {
        assert!(refusal(bytes).contains(&format!("not a ZIP archive, but a {name}")), "{name}");
    }
}
