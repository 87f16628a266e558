//! The store as an app uses it.

mod backups;
mod databases;
mod documents;
mod folders;
mod paths;
mod refused_backups;
mod secrets;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use moonkeep_store::{Backups, Document, Entry, Error, Home};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

const SETTINGS: Entry = Entry::file("settings.json");
const PLUGINS: Entry = Entry::folder("plugins");
const DEPLOYED: Entry = Entry::folder("plugins/.config").left_out("deployed again");
const DOCUMENT: Document<State> = Document::new(SETTINGS, 1);

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct State {
    user: BTreeMap<String, u32>,
    policy: Vec<String>,
}

moonkeep_contract::roots! {
    enum Documents {
        stored "state" => State,
        stored "numbers" => BTreeMap<String, f64>,
        stored "anything" => BTreeMap<String, serde_json::Value>,
    }
}

fn state(zoom: u32) -> State {
    State { user: [("zoom".to_owned(), zoom)].into(), policy: Vec::new() }
}

fn home_at(root: impl Into<PathBuf>) -> Home {
    Home::new(root, [SETTINGS, PLUGINS, DEPLOYED])
}

/// Policy stays out of a backup, and a restore keeps this machine's.
fn backups<'a>() -> Backups<'a> {
    Backups::new("notes", "1.2.0").with_document(
        DOCUMENT,
        |state| State { policy: Vec::new(), ..state },
        |restored, current| State { policy: current.policy, ..restored },
    )
}

/// A home that does not exist yet, in a temporary folder.
struct Fixture {
    folder: TempDir,
    home: Home,
}

impl Fixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { home: home_at(folder.path().join("home")), folder }
    }

    fn with(files: &[(&str, &str)]) -> Self {
        let fixture = Self::new();
        files.iter().for_each(|(name, text)| fixture.write(name, text));
        fixture
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.root().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        write(&self.path(name), content);
    }

    fn save(&self, state: &State) -> bool {
        DOCUMENT.save(&self.home.lock().unwrap(), state).unwrap()
    }

    fn load(&self) -> State {
        DOCUMENT.load(&self.home.lock().unwrap()).unwrap().value
    }

    fn back_up(&self) -> PathBuf {
        let file = self.folder.path().join("backup.zip");
        backups().write(&self.home.lock().unwrap(), &file).unwrap();
        file
    }

    fn restore(&self, file: &Path) -> Result<Vec<moonkeep_store::FileChange>, Error> {
        backups().open(&self.home, file)?.apply(&self.home.lock()?)
    }

    /// All files after the next start, but for the store's permanent ones.
    fn restart(&self) -> Files {
        drop(self.home.lock().unwrap());
        let mut files = files(self.home.root());
        files.retain(|name, _| !name.ends_with(".lock") && !name.starts_with(".last-good/"));
        files
    }

    /// `text` without what differs between machines.
    fn portable(&self, text: impl ToString) -> String {
        let folder = format!("{}{}", self.folder.path().display(), std::path::MAIN_SEPARATOR);
        text.to_string().replace(&folder, "").replace("home\\", "home/")
    }

    fn explain(&self, error: &Error) -> String {
        self.portable(format!("{error}; {}", error.hint()))
    }
}

fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

type Files = BTreeMap<String, String>;

/// The text of every file below `root`, through links too.
fn files(root: &Path) -> Files {
    let items = walkdir::WalkDir::new(root).follow_links(true).into_iter().map(Result::unwrap);
    let file = |item: walkdir::DirEntry| {
        let name = item.path().strip_prefix(root).unwrap().to_string_lossy().replace('\\', "/");
        (name, String::from_utf8_lossy(&fs::read(item.path()).unwrap()).into_owned())
    };
    items.filter(|item| item.file_type().is_file()).map(file).collect()
}

fn listing(files: &[(&str, &str)]) -> Files {
    files.iter().map(|(name, text)| (name.to_string(), text.to_string())).collect()
}

#[cfg(unix)]
fn mode(path: &Path) -> u32 {
    std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o7777
}

#[cfg(unix)]
fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap();
}

/// A temporary folder that no rename from `fixture` reaches.
#[cfg(target_os = "linux")]
fn other_disk(fixture: &Fixture) -> TempDir {
    use std::os::unix::fs::MetadataExt;
    let disk = |path: &Path| path.metadata().unwrap().dev();
    let mut places = ["/dev/shm", env!("CARGO_TARGET_TMPDIR")].into_iter().map(Path::new);
    let place = places.find(|place| disk(place) != disk(fixture.folder.path()));
    tempfile::tempdir_in(place.expect("a second file system")).unwrap()
}
