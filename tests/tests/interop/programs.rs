//! Running outside programs.

use std::collections::BTreeSet;
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use moonkeep_tests::Machine;

/// One process that listens on loopback until this is dropped.
pub(crate) struct Daemon(Child);

impl Daemon {
    pub(crate) fn start(mut command: Command, port: u16) -> Self {
        let mut daemon = Self(command.spawn().expect("it is on the PATH; `.ci/run` installs it"));
        wait_until(|| {
            assert_eq!(daemon.0.try_wait().unwrap(), None, "{command:?} has ended");
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        daemon
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub(crate) fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

#[track_caller]
pub(crate) fn wait_until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(30), "waited in vain");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Runs a script that must succeed, and gives what it printed.
#[track_caller]
pub(crate) fn shell(machine: &Machine, script: &str) -> String {
    let run = machine.ended(machine.bash(script).output().unwrap());
    assert_eq!(run.code, 0, "{script}\n{run}\n`.ci/run` installs the programs");
    run.stdout
}

/// Runs a program that must succeed, and gives what it printed.
#[track_caller]
pub(crate) fn succeed(command: &mut Command) -> String {
    let output = command.output().expect("it is on the PATH; `.ci/run` installs it");
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{command:?} failed:\n{stdout}{stderr}");
    stdout.into_owned()
}

/// A folder of `tests/` with scripts for Node.js, with their packages installed.
pub(crate) fn node_project(name: &str) -> PathBuf {
    static INSTALLED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    let folder = moonkeep_tests::repository().join("tests").join(name);
    let mut installed = INSTALLED.lock().unwrap();
    if installed.insert(folder.clone()) {
        let install = ["ci", "--ignore-scripts", "--no-audit", "--no-fund"];
        succeed(Command::new("npm").args(install).current_dir(&folder));
    }
    folder
}
