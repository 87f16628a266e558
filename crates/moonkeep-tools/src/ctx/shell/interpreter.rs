//! Which Python runs a tool's scripts, and what it has installed.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::process;
use crate::ctx::{Error, Result, ToolLimits};

const NAMES: [&str; 2] = ["python3", "python"];

/// Where an environment has its interpreter: on Unix, and on Windows for `venv` and for conda.
const IN_ENVIRONMENT: [&str; 3] = ["bin/python", "Scripts/python.exe", "python.exe"];

/// What `python3` names is often a script that picks an interpreter, and cannot run confined.
const WHERE: &str = "\
import site
print(json.dumps({
    'executable': sys.executable,
    'prefixes': [sys.prefix, sys.base_prefix],
    'modules': sys.path,
    'user_base': site.getuserbase(),
}))";

/// Python imports the first of two packages with one name, so that one is written last.
const PACKAGES: &str = "\
from importlib.metadata import distributions
found = [it.metadata for it in distributions()][::-1]
print(json.dumps({it.get('Name', ''): it.get('Version', '') for it in found}))";

/// The parts of a prefix that Python needs. A prefix may also be a project's folder or `~/.local`.
const PREFIX_PARTS: [&str; 5] = ["bin", "lib", "lib64", "ssl", "pyvenv.cfg"];

/// The Python that the user has named, or else the first on the `PATH`.
#[derive(Default)]
pub(crate) struct Interpreter {
    named: Option<PathBuf>,
    /// It is asked only once, as that can be slow.
    found: OnceLock<Python>,
}

#[derive(Deserialize)]
pub(super) struct Python {
    pub(super) executable: PathBuf,
    prefixes: Vec<PathBuf>,
    modules: Vec<PathBuf>,
    pub(super) user_base: PathBuf,
}

impl Interpreter {
    /// `path` is an interpreter, or the folder of a virtual environment.
    pub(crate) fn named(path: PathBuf) -> Self {
        Self { named: Some(path), found: OnceLock::new() }
    }

    pub(crate) fn executable(&self) -> std::io::Result<PathBuf> {
        Ok(self.find(&|| Ok(()))?.executable.clone())
    }

    /// The version of each package that is installed now, by its name.
    pub(crate) fn packages(&self) -> std::io::Result<BTreeMap<String, String>> {
        let python = self.executable()?;
        let too_old = || Error::cannot("list the packages of", &python, "use Python 3.8 or later");
        Ok(ask(python.as_ref(), PACKAGES, &|| Ok(())).ok_or_else(too_old)?)
    }

    pub(super) fn find(&self, go_on: &dyn Fn() -> Result<()>) -> Result<&Python> {
        if let Some(python) = self.found.get() {
            return Ok(python);
        }
        let candidates = match &self.named {
            Some(folder) if folder.is_dir() => IN_ENVIRONMENT.map(|it| folder.join(it)).into(),
            Some(program) => vec![program.clone()],
            None => NAMES.map(PathBuf::from).into(),
        };
        let found = candidates.iter().find_map(|it| ask(it.as_ref(), WHERE, go_on));
        go_on()?;
        found.map(|python| self.found.get_or_init(|| python)).ok_or_else(|| {
            Error::new(match &self.named {
                Some(named) => format!(
                    "{named:?} is no working Python; name an interpreter, or the folder of a \
                     virtual environment"
                ),
                None => {
                    "no working `python3` or `python` is on the `PATH`; install Python 3".into()
                }
            })
        })
    }
}

impl Python {
    pub(super) fn files(&self) -> Vec<PathBuf> {
        let parts = self.prefixes.iter().flat_map(|it| PREFIX_PARTS.map(|part| it.join(part)));
        parts.chain(self.modules.iter().chain([&self.executable]).cloned()).collect()
    }
}

/// Runs unconfined, so nothing of a plugin's takes part: not its text, nor its folders.
fn ask<T: DeserializeOwned>(
    python: &OsStr,
    question: &str,
    go_on: &dyn Fn() -> Result<()>,
) -> Option<T> {
    // The empty entry is the working directory, from which nothing may be imported.
    let script =
        format!("import sys\nsys.path[:] = filter(None, sys.path)\nimport json\n{question}");
    let mut command = Command::new(python);
    command.args(["-E", "-c", &script]);
    let ToolLimits { program_time, program_output, .. } = ToolLimits::default();
    let [stdout, _] = process::run(command, None, program_time, program_output, go_on).ok()?.output;
    serde_json::from_slice(stdout.trim_ascii_end().rsplit(|byte| *byte == b'\n').next()?).ok()
}
