//! The keyring store against GNOME Keyring, on a session bus of its own.
//!
//! Needs `dbus-run-session`, `dbus-send` and `gnome-keyring-daemon`.

#![cfg(target_os = "linux")]

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use moonkeep_store::{ErrorKind, Home, KeyringSecrets, SecretName, SecretStore};

/// Runs `body` in a second process, under `dbus-run-session` and with a temporary `HOME`.
fn in_session(body: fn(&Path)) {
    if let Some(folder) = std::env::var_os("PRIVATE_SESSION") {
        return body(&PathBuf::from(folder));
    }
    let folder = tempfile::tempdir().unwrap();
    // No service folder is named, so this bus starts no keyring by itself.
    let config = folder.path().join("bus.conf");
    let rules = r#"<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>"#;
    let bus = format!("<listen>unix:path={}/bus</listen>", folder.path().display());
    let policy = format!(r#"<policy context="default">{rules}</policy>"#);
    fs::write(&config, format!("<busconfig><type>session</type>{bus}{policy}</busconfig>"))
        .unwrap();

    let output = Command::new("dbus-run-session")
        .args(["--config-file".as_ref(), config.as_os_str(), "--".as_ref()])
        .arg(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .envs(["PRIVATE_SESSION", "HOME", "XDG_RUNTIME_DIR"].map(|name| (name, folder.path())))
        .output()
        .expect("dbus-run-session is installed");
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(stdout.contains("1 passed"), "{stdout}\n{stderr}");
}

struct Daemon(Child);

impl Daemon {
    fn start() -> Self {
        let child = Command::new("gnome-keyring-daemon")
            .args(["--foreground", "--unlock", "--components=secrets"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn();
        let mut daemon = Self(child.expect("gnome-keyring-daemon is installed"));
        daemon.0.stdin.take().unwrap().write_all(b"password").unwrap();

        let mut ask = Command::new("dbus-send");
        ask.args(["--session", "--print-reply", "--dest=org.freedesktop.secrets"]);
        ask.args(["/org/freedesktop/secrets", "org.freedesktop.Secret.Service.ReadAlias"]);
        ask.arg("string:default");
        let deadline = Instant::now() + Duration::from_secs(30);
        while !String::from_utf8_lossy(&ask.output().unwrap().stdout).contains("collection/login") {
            assert!(Instant::now() < deadline, "org.freedesktop.secrets did not appear");
            std::thread::sleep(Duration::from_millis(20));
        }
        daemon
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn store(root: &Path) -> KeyringSecrets {
    KeyringSecrets::new(&Home::new(root, []), "notes").with_other_choice("set NOTES_SECRETS=file")
}

fn name() -> SecretName {
    SecretName::new("PROVIDERS", "1", "APIKey")
}

fn get(root: &Path, name: &SecretName) -> Option<String> {
    store(root).get(name).unwrap().map(|secret| secret.expose().to_owned())
}

fn copy_home(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    fs::copy(from.join("keyring.json"), to.join("keyring.json")).unwrap();
}

#[test]
fn secrets_outlive_the_daemon_and_stay_out_of_the_home() {
    in_session(|folder| {
        let (home, managed) = (&folder.join("a"), name().owned_by("org", "deployed"));
        let daemon = Daemon::start();
        store(home).set(&name(), "sk-first").unwrap();
        store(home).set(&name(), "sk-Grüße\n").unwrap();
        store(home).set(&managed, "sk-managed").unwrap();
        assert!(!fs::read_to_string(home.join("keyring.json")).unwrap().contains("sk-"));
        drop(daemon);

        let _daemon = Daemon::start();
        assert_eq!(store(home).list().unwrap(), [name(), managed.clone()]);
        let index = fs::read(home.join("keyring.json")).unwrap();
        assert!(store(home).remove(&managed).unwrap() && !store(home).remove(&managed).unwrap());
        // With its name listed again, the answer comes from the keyring.
        fs::write(home.join("keyring.json"), index).unwrap();
        assert_eq!(get(home, &managed), None);
        assert_eq!(get(home, &name()).unwrap(), "sk-Grüße\n");
    });
}

#[test]
fn every_home_has_its_own_secrets_however_it_came_about() {
    in_session(|folder| {
        let _daemon = Daemon::start();
        let [first, moved, copy, early_copy, last] =
            ["first", "moved", "copy", "early copy", "last"].map(|name| folder.join(name));
        store(&first).set(&name(), "original").unwrap();
        fs::rename(&first, &moved).unwrap();
        store(&first).set(&name(), "a new home in the old place").unwrap();
        assert_eq!(get(&moved, &name()).unwrap(), "original");

        copy_home(&moved, &copy);
        assert_eq!(get(&copy, &name()).unwrap(), "original");
        store(&copy).set(&name(), "changed in the copy").unwrap();
        assert_eq!(get(&moved, &name()).unwrap(), "original");

        copy_home(&moved, &early_copy);
        fs::rename(&moved, &last).unwrap();
        assert_eq!(get(&last, &name()).unwrap(), "original");
        assert!(store(&early_copy).remove(&name()).unwrap());
        let secrets = [first, copy, last].map(|home| get(&home, &name()).unwrap());
        assert_eq!(secrets, ["a new home in the old place", "changed in the copy", "original"]);
    });
}

#[test]
fn without_a_keyring_the_error_names_the_other_choice() {
    in_session(|folder| {
        let store = store(&folder.join("a"));
        let error = store.set(&name(), "sk-test").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Keyring);
        assert_eq!(error.hint(), "start and unlock a keyring, or set NOTES_SECRETS=file");
        assert!(store.list().unwrap().is_empty() && !store.remove(&name()).unwrap());
    });
}
