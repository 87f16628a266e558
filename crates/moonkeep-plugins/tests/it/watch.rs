use std::fs;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use moonkeep_plugins::{Authority, Root, Watch, Watcher, discover};

use crate::tree::Tree;

const QUIET: Duration = Duration::from_millis(300);
/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(30);

struct Signals {
    receiver: Receiver<()>,
    watcher: Watcher,
}

impl Signals {
    fn of(tree: &Tree, paths: &[&str]) -> Self {
        let (sender, receiver) = mpsc::channel();
        let watch = paths.iter().fold(Watch::new(), |watch, path| watch.path(tree.path(path)));
        let watcher =
            watch.with_quiet_period(QUIET).start(move || sender.send(()).unwrap_or_default());
        Self { receiver, watcher: watcher.unwrap() }
    }

    #[track_caller]
    fn expect_none(&self) {
        assert_eq!(self.receiver.recv_timeout(2 * QUIET), Err(RecvTimeoutError::Timeout));
    }

    #[track_caller]
    fn expect_next(&self) {
        assert_eq!(self.receiver.recv_timeout(PATIENCE), Ok(()));
    }
}

/// Wine notices changes only in the folders that were opened since the watch began.
fn read_as_a_host_does(tree: &Tree) {
    discover(&[Root::new("", tree.path(""), Authority::Local)]);
}

#[test]
fn reads_give_no_signal_and_a_burst_gives_one() {
    let tree = Tree::with(&["p/a/plugin.lua"]);
    let signals = Signals::of(&tree, &["p", "p/.config"]);
    fs::read(tree.path("p/a/plugin.lua")).unwrap();
    discover(&[Root::new("", tree.path("p"), Authority::Local)]);
    signals.expect_none();
    ["1", "2", "3"].iter().for_each(|content| tree.write("p/a/plugin.lua", content));
    signals.expect_next();
    signals.expect_none();
}

#[test]
fn a_writers_lock_file_holds_the_signal_back() {
    let tree = Tree::with(&["p/a/plugin.lua"]);
    let signals = Signals::of(&tree, &["p"]);
    ["p/.lock", "p/a/plugin.lua"].iter().for_each(|file| tree.write(file, "half"));
    signals.expect_none();
    fs::remove_file(tree.path("p/.lock")).unwrap();
    signals.expect_next();
}

#[test]
fn staging_is_silent_until_it_is_put_in_place() {
    let tree = Tree::with(&["p/a/plugin.lua"]);
    let signals = Signals::of(&tree, &["p"]);
    tree.write("p/b.staging-1/lib/a.lua", "");
    ["p/a/.git/index", "unrelated"].iter().for_each(|file| tree.write(file, ""));
    signals.expect_none();
    fs::rename(tree.path("p/b.staging-1"), tree.path("p/b")).unwrap();
    signals.expect_next();
    read_as_a_host_does(&tree);
    tree.write("p/b/lib/a.lua", "changed");
    signals.expect_next();
}

#[test]
fn folders_may_appear_vanish_and_return() {
    let tree = Tree::with(&[]);
    let signals = Signals::of(&tree, &["home/p"]);
    for _ in 0..2 {
        for content in ["new", "changed"] {
            tree.write("home/p/deep/a/plugin.lua", content);
            signals.expect_next();
            read_as_a_host_does(&tree);
        }
        fs::remove_dir_all(tree.path("home")).unwrap();
        signals.expect_next();
    }
}

#[test]
fn a_file_is_followed_through_replacement_and_its_neighbours_are_not() {
    let tree = Tree::with(&[]);
    let signals = Signals::of(&tree, &["settings.json"]);
    tree.write("settings.json.lock", "");
    signals.expect_none();
    for _ in 0..2 {
        tree.write("new", "{}");
        fs::rename(tree.path("new"), tree.path("settings.json")).unwrap();
        signals.expect_next();
    }
    drop(signals.watcher);
    assert_eq!(signals.receiver.try_recv(), Err(mpsc::TryRecvError::Disconnected));
}

#[test]
#[cfg(target_os = "linux")]
fn links_are_followed_and_bad_ones_do_no_harm() {
    let tree = Tree::with(&["real/a/plugin.lua", "src/plugin.lua"]);
    tree.link("p", "real");
    tree.link("real/a/loop", "real");
    tree.link("real/dangling", "gone");
    let signals = Signals::of(&tree, &["p"]);
    tree.link("p/mine", "src");
    signals.expect_next();
    tree.write("src/plugin.lua", "changed");
    signals.expect_next();
    signals.expect_none();
}
