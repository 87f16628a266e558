use std::path::Path;

use insta::assert_snapshot;
use moonkeep_contract::Id;
use moonkeep_plugins::{DeploymentNames, Environment, ExtraRoots, Policy};

use crate::tree::Tree;

/// Writes out `#a` and the like as GUIDs.
fn expand(text: &str) -> String {
    ('a'..='f').fold(text.to_owned(), |text, it| text.replace(&format!("#{it}"), &guid(it)))
}

fn guid(letter: char) -> String {
    format!("{letter}0000000-0000-0000-0000-000000000000")
}

fn id(letter: char) -> Id {
    guid(letter).parse().unwrap()
}

/// Entries are `$VARIABLE`, `@registry_value`, or a file in the folder `1` or `2`.
fn read(entries: &[(&str, &str)]) -> (Policy, Tree) {
    let tree = Tree::with(&[]);
    let mut environment = folders(&tree);
    for (name, value) in entries {
        match name.split_at(1) {
            ("$", name) => {
                environment = environment.with_variable(&format!("APP_{name}"), expand(value))
            }
            ("@", name) => environment = environment.with_registry_value(name, expand(value)),
            _ => tree.write(name, expand(value)),
        }
    }
    (Policy::read(&DeploymentNames::new("app"), &environment), tree)
}

fn folders(tree: &Tree) -> Environment {
    Environment::empty().with_policy_folder(tree.path("1")).with_policy_folder(tree.path("2"))
}

fn check(entries: &[(&str, &str)]) -> String {
    let (policy, tree) = read(entries);
    let urls = policy.assignments().iter().map(|it| it.url().to_owned());
    let lines = urls.chain(policy.findings().iter().map(|it| tree.relative(it)));
    let text = lines.collect::<Vec<_>>().join("\n");
    ('a'..='f').fold(text, |text, it| text.replace(&guid(it), &format!("#{it}")))
}

#[test]
fn slots_come_in_numeric_order_then_the_list_then_the_pair() {
    let entries = [
        ("$CONFIG_ID", "#e"),
        ("$CONFIG_SERVER_URL", "HTTPS://pair/Büro 1/"),
        ("$CONFIGS", " #d @ http://list ; #a@http://repeated;"),
        ("$CONFIG_ID_10", "#c"),
        ("$CONFIG_SERVER_URL10", "http://ten"),
        ("$CONFIG_ID_2", " {B0000000-0000-0000-0000-000000000000} "),
        ("$CONFIG_SERVER_URL_2", "http://two"),
        ("$CONFIG_ID_02", "#a"),
        ("$CONFIG_SERVER_URL_02", "http://zero-two"),
    ];
    assert_snapshot!(check(&entries), @r"
    http://two/#b.zip
    http://zero-two/#a.zip
    http://ten/#c.zip
    http://list/#d.zip
    https://pair/B%C3%BCro%201/#e.zip
    ");
}

#[test]
fn the_first_source_with_a_pair_supplies_all_and_the_secret_comes_on_its_own() {
    let entries = [
        ("@Configs", "#a@http://registry"),
        ("1/config_1.yaml", "id: #b\nserver_url: http://file"),
        ("2/config_encryption_secret.yaml", "config_encryption_secret: 'hunter2='"),
        ("$CONFIGS", "#c@http://variable;never looked at"),
        ("$CONFIG_ENCRYPTION_SECRET", "other"),
    ];
    assert_eq!(check(&entries[..4]), "http://registry/#a.zip");
    assert_eq!(check(&entries[1..4]), "http://file/#b.zip");

    let (policy, tree) = read(&entries);
    let secret = policy.secret().unwrap();
    assert_eq!(
        (secret.expose(), &*tree.relative(secret.origin())),
        ("hunter2=", "2/config_encryption_secret.yaml")
    );
    assert!(!format!("{policy:?}").contains("hunter2"));
    assert!(policy.withdraws(id('b')) && !policy.withdraws(id('A')));
}

#[test]
fn each_value_comes_from_the_first_folder_that_has_it() {
    let entries = [
        ("1/config1.yaml", "server_url: http://first"),
        ("2/config_1.yaml", "id: #a\nserver_url: http://second"),
    ];
    assert_eq!(check(&entries), "http://first/#a.zip");
}

#[test]
fn files_as_editors_save_them_give_the_clean_result() {
    let text =
        expand("\u{FEFF}# Base\r\n\r\n id : \"#a\" \r\nnote: x\r\nserver_url:\t'http://h:1/'");
    let utf16 = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.clone().into_bytes(), text.replace('\n', "").into_bytes(), utf16] {
        let tree = Tree::with(&[]);
        tree.write("1/config_00000.yaml", bytes);
        let policy = Policy::read(&DeploymentNames::new("app"), &folders(&tree));
        assert_eq!(policy.assignments()[0].url(), expand("http://h:1/#a.zip"));
        assert!(policy.is_complete());
    }
}

#[test]
fn no_assignment_withdraws() {
    let cases: [&[_]; 4] = [
        &[],
        &[("$CONFIG_ID", ""), ("$CONFIG_SERVER_URL", " ")],
        &[
            ("1/config_1.yaml", "# id: #a"),
            ("1/config_2.yaml.bak", "?"),
            ("1/config.yaml", "theme: dark"),
        ],
        &[("1/config_encryption_secret.yaml", "malformed, but not an assignment")],
    ];
    for entries in cases {
        assert!(read(entries).0.withdraws(id('a')), "{entries:?}");
    }
}

#[test]
fn a_faulty_source_withdraws_nothing_and_says_why() {
    let cases = [
        ("1/config_1.yaml", "id: #a\n---\nserver_url: http://h"),
        ("1/config_1.yaml", "id: \"#a\" # base\nserver_url: http://h"),
        ("1/config_1.yaml", "id: #a\nserver-url: http://h"),
        ("1/config_1.yaml", "id: #a\nserver_url: http://h # base"),
        ("1/config_1.yaml", ""),
        ("1/config_1.yml", "id: #a\nserver_url: http://h"),
        ("1/config.yaml", "id: #a\nserver_url: http://h"),
        ("1/config_1.yaml/inside", ""),
        ("$CONFIG_SERVER_URL_1", "http://h"),
        ("$CONFIG_ID_123456", "#a"),
        ("$CONFIGS", "#a"),
        ("$CONFIGS", "#a@example.org"),
        ("@configs", "base@http://h"),
    ];
    for entry in cases {
        assert!(!read(&[entry]).0.withdraws(id('f')), "{entry:?}");
    }
    assert!(!read(&[("1", "a file in place of the folder")]).0.is_complete());
    assert_snapshot!(cases.map(|entry| check(&[entry])).join("\n"));
}

#[test]
fn a_key_that_has_no_effect_is_named() {
    let files = [
        "ID: #a\nserver_url: http://h",
        "id: #a\nserver_url: http://first\nid: #b\nserver_url: http://second",
        "i\0d\0:\0",
    ];
    assert_snapshot!(files.map(|text| check(&[("1/config_1.yaml", text)])).join("\n\n"), @r"
    1/config_1.yaml:1: this key has no effect, because it is misspelt; write `id`
    1/config_1.yaml:2: this server URL has no ID; add one, or remove the URL

    http://second/#b.zip
    1/config_1.yaml:1: this key has no effect, because line 3 replaces it; write each key once; another configuration needs a file of its own
    1/config_1.yaml:2: this key has no effect, because line 4 replaces it; write each key once; another configuration needs a file of its own

    1/config_1.yaml: the file's encoding is not known; save it as UTF-8
    ");
    let roots = ("1/extra_roots.yaml", "enabled: true\nAllowedHosts: h");
    assert_snapshot!(check(&[roots]), @"1/extra_roots.yaml:2: this key has no effect, because it is misspelt; write `allowed_hosts`");
}

#[test]
fn valid_assignments_survive_a_fault_beside_them() {
    let (policy, _tree) = read(&[("1/config_1.yaml", "?"), ("$CONFIGS", "#a@http://h")]);
    assert_eq!((policy.assignments().len(), policy.is_complete()), (1, false));
    // The source is chosen before its IDs are checked.
    assert!(
        read(&[("@configs", "x@http://h"), ("$CONFIGS", "#a@http://h")]).0.assignments().is_empty()
    );
}

#[test]
fn credentials_in_a_url_are_dropped() {
    assert_snapshot!(check(&[("$CONFIGS", "#a@https://me:hunter2@h/x")]), @r"
    https://h/x/#a.zip
    $APP_CONFIGS: the URL's user name and password are not sent; remove them
    ");
}

#[test]
fn the_machine_overrides_the_settings_extra_roots() {
    let bundle = |entries: &[_]| {
        let roots = read(entries).0.extra_roots(ExtraRoots::new("settings.pem", ["h"]));
        roots.bundle_for("h").map(|path| path.display().to_string())
    };
    let variable = ("$EXTRA_ROOTS_BUNDLE_PATH", "variable.pem");
    let file = "2/extra_roots.yaml";
    assert_eq!(bundle(&[]).unwrap(), "settings.pem");
    assert_eq!(bundle(&[variable]).unwrap(), "variable.pem");
    assert_eq!(
        bundle(&[variable, (file, "enabled: true\nbundle_path: C:\\a.pem\nallowed_hosts: g;h")])
            .unwrap(),
        r"C:\a.pem"
    );
    assert_eq!(bundle(&[variable, (file, "enabled: False")]), None);
    assert_eq!(bundle(&[("$EXTRA_ROOTS_ALLOWED_HOSTS", "g")]), None);
}

#[test]
#[cfg(target_os = "linux")]
fn linux_searches_the_flatpak_folder_and_then_the_xdg_folders() {
    let names = DeploymentNames::new("app").with_flatpak_folder("Vendor");
    let plain =
        Environment::current().with_variable("FLATPAK_ID", "").with_variable("XDG_CONFIG_DIRS", "");
    assert_eq!(names.policy_folders(&plain), [Path::new("/etc/xdg/app")]);
    let flatpak =
        plain.with_variable("FLATPAK_ID", "a").with_variable("XDG_CONFIG_DIRS", "/b:relative::/a");
    assert_eq!(
        names.policy_folders(&flatpak),
        ["/app/etc/Vendor", "/b/app", "/a/app"].map(Path::new)
    );
}

#[test]
fn of_two_slots_with_one_number_the_shorter_comes_first() {
    let slots = [
        ("1/config_01.yaml", "id: #a\nserver_url: https://padded.test"),
        ("1/config_1.yaml", "id: #a\nserver_url: https://plain.test"),
    ];
    assert_eq!(check(&slots), "https://plain.test/#a.zip");
}

#[test]
fn a_secret_that_another_source_contradicts_is_named_with_both() {
    let file = |folder| (folder, "config_encryption_secret: old");
    let same = [file("1/config_encryption_secret.yaml"), ("$CONFIG_ENCRYPTION_SECRET", "old")];
    assert_eq!(check(&same), "");
    let other = ("2/config_encryption_secret.yaml", "config_encryption_secret: new");
    assert_snapshot!(check(&[same[0], same[1], other]), @"the organization's secret is taken from 1/config_encryption_secret.yaml; the one in 2/config_encryption_secret.yaml differs; remove the one that is out of date");
}

#[test]
#[cfg(windows)]
fn windows_has_the_registry_then_program_data_and_a_system_folder_in_program_files() {
    let app = format!("moonkeep-test-{}", std::process::id());
    let path = format!(r"Software\{app}");
    let names = DeploymentNames::new(&app).with_registry_key(&path);
    let tree = Tree::with(&[]);
    tree.write(&format!("{app}/config_1.yaml"), expand("id: #b\r\nserver_url: https://file.test"));
    let environment = Environment::current()
        .with_variable("ProgramData", tree.path(""))
        .with_variable("ProgramFiles", r"C:\Users\ada");
    let url = || Policy::read(&names, &environment).assignments()[0].url().to_owned();
    assert_eq!(url(), expand("https://file.test/#b.zip"));

    let key = windows_registry::CURRENT_USER.create(&path).unwrap();
    key.set_string("Config_ID", guid('a')).unwrap();
    key.set_expand_string("config_server_url", "https://registry.test").unwrap();
    let from_registry = url();
    windows_registry::CURRENT_USER.remove_tree(&path).unwrap();
    assert_eq!(from_registry, expand("https://registry.test/#a.zip"));

    let program_files = std::env::var_os("ProgramW6432").unwrap();
    let expected = Path::new(&program_files).join(app).join("plugins");
    assert_eq!(names.system_folder(&environment), Some(expected));
}
