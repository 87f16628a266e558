//! Signing archives, and syncing on a machine that demands signatures.

use insta::assert_snapshot;
use moonkeep_tests::{Machine, Server, id, machine};
use serde_json::Value as Json;

use crate::syncing::{PAGE, assigned, locking, sync};

const KEYS: &str = "etc/mindwork-ai-studio/trusted_keys";

/// An administrator's desk, the server that it publishes to, and a machine that trusts `it.key`.
struct Site {
    machine: Machine,
    server: Server,
}

fn archive() -> String {
    format!("www/{}.zip", id(1))
}

fn signature() -> String {
    archive() + ".minisig"
}

impl Site {
    /// The machine has synced a version that locks the page to `CHAT`.
    fn new() -> Self {
        let (machine, server) = assigned();
        let site = Self { machine, server };
        site.machine.json(&["plugin", "keygen", "it.key"]);
        site.trust("it");
        site.pack("CHAT", &["--sign", "it.key"]);
        assert_eq!(site.sync(), "1 updated (exit 0)");
        site
    }

    fn trust(&self, key: &str) {
        self.machine.write(&format!("{KEYS}/{key}.pub"), self.machine.read(&format!("{key}.pub")));
    }

    fn pack(&self, page: &str, options: &[&str]) {
        self.machine.write("base/plugin.lua", locking(1, page));
        self.machine.json(&[&["plugin", "pack", "base", "--output", "www"], options].concat());
    }

    fn sign(&self, key: &str) {
        self.machine.json(&["plugin", "sign", &archive(), "--key", key]);
    }

    fn sync(&self) -> String {
        self.server.mirror(&self.machine.path("www"));
        sync(&self.machine)
    }

    /// Why a sync fails, which must keep the installed version.
    #[track_caller]
    fn refusal(&self) -> String {
        assert_eq!(self.sync(), "1 failed (exit 1)");
        assert_eq!(self.machine.get(PAGE), r#""CHAT" lock"#);
        let cause = self.machine.json(&["status"])["findings"][0]["notes"][0].clone();
        let cause = cause.as_str().unwrap().replace(self.server.url(), "").replace(&id(1), "ID");
        let is_key_id = |word: &str| word.len() == 17 && word.ends_with(',');
        let words = cause.split(' ').map(|word| if is_key_id(word) { "KEY," } else { word });
        words.collect::<Vec<_>>().join(" ") + "\n"
    }

    /// As if the installed version had been signed this much later.
    fn postdate_installed(&self, seconds: u64) {
        let mut ledger: Json = self.machine.read("home/deployments.json").parse().unwrap();
        let timestamp = &mut ledger["configurations"][id(1)]["signature"]["timestamp"];
        *timestamp = (timestamp.as_u64().unwrap() + seconds).into();
        self.machine.write("home/deployments.json", ledger.to_string());
    }

    fn is_signed(&self) -> Json {
        self.machine.run(&["report", "--json"]).json()["configurations"][0]["signed"].clone()
    }
}

#[test]
fn a_missing_wrong_or_foreign_signature_keeps_the_installed_version() {
    let site = Site::new();
    let Site { machine, .. } = &site;
    site.pack("PLUGINS", &[]);
    let mut causes = site.refusal();

    machine.delete(&signature());
    causes += &site.refusal();

    machine.write(&signature(), "<html>Not found</html>");
    causes += &site.refusal();

    machine.json(&["plugin", "keygen", "other.key"]);
    site.sign("other.key");
    causes += &site.refusal();

    let elsewhere = format!("{}.zip", id(2));
    std::fs::copy(machine.path(&archive()), machine.path(&elsewhere)).unwrap();
    machine.json(&["plugin", "sign", &elsewhere, "--key", "it.key"]);
    let for_another = machine.read(&format!("{elsewhere}.minisig"));
    machine.write(&signature(), &for_another);
    causes += &site.refusal();

    machine.write(&signature(), for_another.replace(&id(2), &id(1)));
    causes += &site.refusal();
    assert_snapshot!(causes);

    site.sign("it.key");
    assert_eq!(
        (site.sync(), machine.get(PAGE)),
        ("1 updated (exit 0)".into(), r#""PLUGINS" lock"#.into())
    );
    assert_eq!((site.sync(), site.is_signed()), ("1 unchanged (exit 0)".into(), true.into()));
}

#[test]
fn an_older_signature_is_refused_while_the_key_of_the_newer_one_is_trusted() {
    let site = Site::new();
    site.postdate_installed(3600);
    site.machine.json(&["plugin", "keygen", "next.key"]);
    site.trust("next");
    site.pack("PLUGINS", &["--sign", "next.key"]);
    assert!(site.refusal().contains("is older than that of the installed version"));

    site.machine.delete(&format!("{KEYS}/it.pub"));
    assert_eq!(site.is_signed(), false);
    assert_eq!((site.sync(), site.is_signed()), ("1 updated (exit 0)".into(), true.into()));
}

#[test]
fn an_unverified_installation_is_fetched_again_once_there_is_a_key() {
    let (machine, server) = assigned();
    let site = Site { machine, server };
    site.pack("CHAT", &[]);
    assert_eq!((site.sync(), site.server.statuses()), ("1 updated (exit 0)".into(), vec![200]));

    site.machine.json(&["plugin", "keygen", "it.key"]);
    site.trust("it");
    assert_eq!(site.machine.run(&["report"]).code, 1);
    assert!(site.refusal().contains("the server has no `ID.zip.minisig`"));

    site.sign("it.key");
    site.server.statuses();
    assert_eq!([site.sync(), site.sync()], ["1 unchanged (exit 0)"; 2]);
    assert_eq!((site.server.statuses(), site.is_signed()), (vec![200, 200, 200, 304], true.into()));
}

#[test]
fn keys_and_signatures_are_read_as_people_save_them() {
    let site = Site::new();
    let (public, key_file) = (site.machine.read("it.pub"), format!("{KEYS}/it.pub"));
    let for_windows = |text: &str| format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    site.machine.write(&format!("{KEYS}/README.txt"), "Ask IT.");
    site.machine.write("it.key", for_windows(&site.machine.read("it.key")));
    for (page, key) in [
        ("PLUGINS", for_windows(&public).encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("CHAT", Vec::from(public.lines().nth(1).unwrap())),
    ] {
        site.machine.write(&key_file, key);
        site.pack(page, &["--sign", "it.key"]);
        site.machine.write(&signature(), for_windows(&site.machine.read(&signature())));
        assert_eq!(site.sync(), "1 updated (exit 0)");
    }
}

#[test]
fn a_key_that_cannot_be_read_fails_the_sync() {
    let site = Site::new();
    site.pack("PLUGINS", &["--sign", "it.key"]);
    let mut causes = String::new();
    for content in [site.machine.read("it.pub")[..70].to_owned(), site.machine.read("it.key")] {
        site.machine.write(&format!("{KEYS}/second.pub"), content);
        causes += &site.refusal();
    }
    site.machine.delete(&format!("{KEYS}/second.pub"));
    let key = site.machine.path(&format!("{KEYS}/it.pub"));
    std::fs::rename(&key, key.with_added_extension("txt")).unwrap();
    assert_snapshot!(causes + &site.refusal());
}

#[test]
fn a_key_is_private_never_replaced_and_never_packed() {
    let machine = machine!();
    let key_id =
        machine.json(&["plugin", "keygen", "it.key"])["key_id"].as_str().unwrap().to_owned();
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt as _;
        assert_eq!(machine.path("it.key").metadata().unwrap().mode() & 0o077, 0);
    }
    let secret = machine.read("it.key");
    machine.write("base/plugin.lua", locking(1, "CHAT"));
    let run = |line: &str| machine.run(&line.split(' ').collect::<Vec<_>>()).to_string();
    let mut story = run("plugin pack base --output base.zip --sign it.pub");
    assert!(!machine.path("base.zip").exists());
    story += &run("plugin pack base --output base.zip --sign it.key");
    story += &run("plugin sign base --key it.key");
    story += &run("plugin sign it.pub --key it.key");

    machine.write("base/it.key", &secret);
    story += &run("plugin pack base");
    machine.delete("it.pub");
    story += &run("plugin keygen it.key");
    assert_eq!((machine.read("it.key"), machine.path("it.pub").exists()), (secret, false));
    assert_snapshot!(story.replace(&key_id, "KEY"));
}

#[test]
fn a_key_with_a_password_signs_only_with_it() {
    let site = Site::new();
    let Site { machine, .. } = &site;
    assert_eq!(
        machine
            .run_with_input(&["plugin", "keygen", "safe.key", "--encrypt"], "open sesame\n")
            .code,
        0
    );
    site.trust("safe");
    site.pack("PLUGINS", &[]);
    let sign = |password| {
        machine.run_with_input(&["plugin", "sign", &archive(), "--key", "safe.key"], password)
    };
    assert!(sign("").stderr.contains("the password is blank"));
    assert!(sign("open").stderr.contains("the password does not open the key"));
    assert_eq!((sign("open sesame\r\n").code, site.sync()), (0, "1 updated (exit 0)".into()));
}
