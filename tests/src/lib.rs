//! A scratch folder with a home in it, and the real binary to run there.

mod browser;
mod mcp;
mod pages;
mod server;
mod usage;

use std::fmt;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value as Json;
use tempfile::TempDir;

pub use crate::browser::{Browser, PageServer, Reply};
pub use crate::mcp::McpClient;
pub use crate::pages::PAGES;
pub use crate::server::{Answer, CONFIGS, Server, zip};

/// Tests name AI Studio's policy folder as on Linux. On Windows, that stands for the second one.
const POLICY_FOLDER: &str = "etc/mindwork-ai-studio";
const WINDOWS_POLICY_FOLDER: &str = "etc/MindWorkAI/AI-Studio";

/// A [`Machine`] that runs this package's build of the binary.
#[macro_export]
macro_rules! machine {
    () => {
        $crate::Machine::new(env!("CARGO_BIN_EXE_moonkeep-under-test"))
    };
}

/// The ID with this number, for plugins and objects.
pub fn id(number: u32) -> String {
    format!("00000000-0000-4000-8000-{number:012}")
}

/// A plugin with all of AI Studio's metadata on its first line, and `body` from line 2 on.
pub fn plugin(number: u32, name: &str, plugin_type: &str, body: &str) -> String {
    format!(
        "ID = \"{}\" NAME = \"{name}\" VERSION = \"1.0.0\" TYPE = \"{plugin_type}\" \
         DESCRIPTION = \"A test\" AUTHORS = {{ \"IT\" }} SUPPORT_CONTACT = \"it@example.org\" \
         SOURCE_URL = \"https://example.org\" CATEGORIES = {{ \"CORE\" }} \
         TARGET_GROUPS = {{ \"EVERYONE\" }} IS_MAINTAINED = true DEPRECATION_MESSAGE = \"\"\n{body}\n",
        id(number)
    )
}

/// A configuration plugin with `body` from line 3 on. There, `S` is its table of settings.
pub fn configuration(number: u32, name: &str, body: &str) -> String {
    let body = format!("CONFIG = {{ SETTINGS = {{}} }} local S = CONFIG.SETTINGS\n{body}");
    plugin(number, name, "CONFIGURATION", &body)
}

/// An assistant whose form has one text area, `text`, and `body` from line 3 on.
pub fn assistant(number: u32, name: &str, body: &str) -> String {
    let form = "ASSISTANT = { Title = NAME, Description = '', SystemPrompt = '', SubmitText = '', \
        AllowProfiles = false, UI = { Type = 'FORM', Children = { \
        { Type = 'TEXT_AREA', Props = { Name = 'text', Label = 'Text' } } } } }";
    plugin(number, name, "ASSISTANT", &format!("{form}\n{body}"))
}

/// The repository's root.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this package lies in the repository")
}

/// Copies a file, or a folder with all that is in it.
pub fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        std::fs::create_dir_all(to.parent().unwrap()).unwrap();
        return std::fs::write(to, std::fs::read(from).unwrap()).unwrap();
    }
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        copy(&entry.path(), &to.join(entry.file_name()));
    }
}

/// A working directory with a home at `home`. Commands see nothing of the real user's environment.
pub struct Machine {
    binary: PathBuf,
    folder: TempDir,
    variables: Vec<(String, String)>,
}

/// How a command ended. It displays as a snapshot of all that it printed.
pub struct Run {
    /// The exit code.
    pub code: i32,
    /// Standard output, with the machine's folder left out of paths.
    pub stdout: String,
    /// Standard error, likewise.
    pub stderr: String,
}

impl Machine {
    /// Use [`machine!`].
    pub fn new(binary: &str) -> Self {
        Self { binary: binary.into(), folder: TempDir::new().unwrap(), variables: Vec::new() }
    }

    /// Sets an environment variable for every later command.
    pub fn set_variable(&mut self, name: &str, value: &str) {
        self.variables.push((name.to_owned(), value.to_owned()));
    }

    /// The absolute path of something in the working directory.
    pub fn path(&self, relative: &str) -> PathBuf {
        if cfg!(windows) {
            // There, a canonical path has a prefix that users do not type.
            let relative = relative.replace(POLICY_FOLDER, WINDOWS_POLICY_FOLDER);
            return self.folder.path().join(relative.replace('/', r"\"));
        }
        self.folder.path().canonicalize().unwrap().join(relative)
    }

    /// Writes a file, and the folders that lead to it.
    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    /// Deletes a file.
    pub fn delete(&self, relative: &str) {
        std::fs::remove_file(self.path(relative)).unwrap();
    }

    /// A file's text.
    pub fn read(&self, relative: &str) -> String {
        std::fs::read_to_string(self.path(relative)).unwrap()
    }

    /// Turns every example in a new plugin's source into code.
    pub fn uncomment(&self, relative: &str) {
        self.write(relative, self.read(relative).replace("\n-- ", "\n"));
    }

    /// Copies a folder of the repository here.
    pub fn copy_in(&self, from: &str, to: &str) {
        copy(&repository().join(from), &self.path(to));
    }

    /// Writes a deployed plugin.
    pub fn deploy(&self, folder: &str, source: impl AsRef<[u8]>) {
        self.write(&format!("home/plugins/.config/{folder}/plugin.lua"), source);
    }

    /// Deletes a deployed plugin.
    pub fn withdraw(&self, folder: &str) {
        std::fs::remove_dir_all(self.path(&format!("home/plugins/.config/{folder}"))).unwrap();
    }

    /// Writes a local plugin.
    pub fn install(&self, folder: &str, source: impl AsRef<[u8]>) {
        self.write(&format!("home/plugins/{folder}/plugin.lua"), source);
    }

    /// The command, not yet started.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.isolated(&self.binary);
        command.args(arguments);
        command
    }

    /// Bash, about to run `script`. It has the binary on its `PATH` as `moonkeep`.
    #[cfg(unix)]
    pub fn bash(&self, script: &str) -> Command {
        let link = self.path("bin/moonkeep");
        if !link.exists() {
            std::fs::create_dir_all(self.path("bin")).unwrap();
            std::os::unix::fs::symlink(&self.binary, link).unwrap();
        }
        let path = format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap());
        let mut bash = self.isolated("bash".as_ref());
        bash.args(["-e", "-c", script]).env("PATH", path);
        bash
    }

    fn isolated(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env_clear().stdin(Stdio::null());
        command.env("MOONKEEP_HOME", "home").env("MOONKEEP_SECRETS", "file");
        command.env("HOME", self.path("user")).env("XDG_CONFIG_DIRS", self.path("etc"));
        if cfg!(windows) {
            let needed = ["SYSTEMROOT", "TEMP"].map(|name| (name, std::env::var_os(name).unwrap()));
            command.envs(needed).env("PROGRAMDATA", self.path("etc"));
        }
        command.envs(self.variables.iter().map(|(name, value)| (name, value)));
        command
    }

    /// Runs a command to its end.
    pub fn run(&self, arguments: &[&str]) -> Run {
        self.run_with_input(arguments, "")
    }

    /// Runs a command with `input` on its standard input.
    pub fn run_with_input(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
        let mut command = self.command(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // A command that refuses early need not read its input.
        let _ = child.stdin.take().unwrap().write_all(input.as_ref());
        self.ended(child.wait_with_output().unwrap())
    }

    /// What a command printed that was started here.
    pub fn ended(&self, output: Output) -> Run {
        let here = self.path("").display().to_string();
        let text = |bytes| {
            let text = String::from_utf8(bytes).unwrap();
            if cfg!(windows) { as_on_linux(&text, &here) } else { text.replace(&here, "") }
        };
        let code = output.status.code().expect("the command ends by itself");
        Run { code, stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// Runs a command that must succeed, and gives what it printed with `--json`.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Json {
        let run = self.run(&[&["--json"], arguments].concat());
        assert_eq!(run.code, 0, "{arguments:?} failed:\n{run}");
        run.json()
    }

    /// A setting's value and source, such as `"CHAT" lock`.
    #[track_caller]
    pub fn get(&self, key: &str) -> String {
        let state = self.json(&["get", key]);
        format!("{} {}", state["value"], state["source"].as_str().unwrap())
    }
}

/// Words what a command has printed on Windows as on Linux, and leaves the folder `here` out.
fn as_on_linux(text: &str, here: &str) -> String {
    // Schemas and snippets have backslashes, but no paths.
    if text.contains("\"$schema\"") || text.starts_with("CONFIG[") {
        return text.to_owned();
    }
    let separator = if text.starts_with(['{', '[']) { r"\\" } else { r"\" };
    let text = text.replace(&here.replace('\\', separator), "");
    let mut pieces = text.split(separator);
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_in_name = |it: char| it.is_alphanumeric() || "._-~".contains(it);
        let name = piece.split(|it| !is_in_name(it)).next().unwrap_or_default();
        let is_path = result.ends_with(is_in_name)
            && !result.ends_with("`..")
            && !["", "n", "r", "u"].contains(&name);
        result += if is_path { "/" } else { separator };
        result += piece;
    }
    (result.replace(WINDOWS_POLICY_FOLDER, POLICY_FOLDER))
        .replace(&format!("C:{separator}Program Files/"), "/etc/")
        .replace("File not found.", "No such file or directory")
        .replace("The system cannot find the file specified.", "No such file or directory")
}

impl Run {
    /// Standard output as one JSON document.
    #[track_caller]
    pub fn json(&self) -> Json {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in:\n{self}"))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "exit {}\n{}", self.code, self.stdout)?;
        if !self.stderr.is_empty() {
            write!(formatter, "--- stderr\n{}", self.stderr)?;
        }
        Ok(())
    }
}
