//! `ctx.shell.runPython`: the user's own Python, with its packages.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use serde::Deserialize;

use super::{Argument, Job, Outcome, process};
use crate::Permission;
use crate::ctx::time::Milliseconds;
use crate::ctx::{Error, Result, Running, ToolLimits, fs};

const NAMES: [&str; 2] = ["python3", "python"];

/// What `python3` names is often a script that picks an interpreter, and cannot run confined.
const QUESTION: &str = "\
import sys
sys.path[:] = [folder for folder in sys.path if folder]
import json, site
print(json.dumps({
    'executable': sys.executable,
    'prefixes': [sys.prefix, sys.base_prefix],
    'modules': sys.path,
    'user_base': site.getuserbase(),
}))";

/// The parts of a prefix that Python needs. A prefix may also be a project's folder or `~/.local`.
const PREFIX_PARTS: [&str; 5] = ["bin", "lib", "lib64", "ssl", "pyvenv.cfg"];

#[derive(Deserialize)]
struct Python {
    executable: PathBuf,
    prefixes: Vec<PathBuf>,
    modules: Vec<PathBuf>,
    user_base: PathBuf,
}

impl Python {
    /// The first Python on the `PATH`. It is asked once for each process, as that can be slow.
    fn find(call: &Running) -> Result<&'static Self> {
        static FOUND: OnceLock<Python> = OnceLock::new();
        if let Some(python) = FOUND.get() {
            return Ok(python);
        }
        let found = NAMES.into_iter().find_map(|name| Self::ask(call, name));
        call.go_on()?;
        let missing = "no working `python3` or `python` is on the `PATH`; install Python 3";
        found.map(|python| FOUND.get_or_init(|| python)).ok_or_else(|| Error::new(missing))
    }

    /// Runs unconfined, so nothing of the plugin's takes part: not its text, nor its folders.
    fn ask(call: &Running, name: &str) -> Option<Self> {
        let mut command = Command::new(name);
        command.args(["-E", "-c", QUESTION]);
        let ToolLimits { program_time, program_output, .. } = ToolLimits::default();
        let answer = process::run(command, None, program_time, program_output, || call.go_on());
        let [stdout, _] = answer.ok()?.output;
        serde_json::from_slice(stdout.trim_ascii_end().rsplit(|byte| *byte == b'\n').next()?).ok()
    }

    fn files(&self) -> Vec<PathBuf> {
        let parts = self.prefixes.iter().flat_map(|it| PREFIX_PARTS.map(|part| it.join(part)));
        parts.chain(self.modules.iter().chain([&self.executable]).cloned()).collect()
    }
}

pub(in crate::ctx) fn run_python(
    call: &Running,
    code_or_path: String,
    arguments: Option<Vec<Argument>>,
    timeout: Option<Milliseconds>,
) -> Result<Outcome> {
    call.require(Permission::Shell)?;
    let mut job = Job::new(call)?;
    let script = match script(call, &code_or_path)? {
        Some(script) => script,
        None => {
            let script = job.scratch.path().join("__main__.py");
            std::fs::write(&script, code_or_path)
                .map_err(|cause| Error::cannot("write", &script, cause))?;
            script
        }
    };
    let python = Python::find(call)?;
    job.interpreter_files = python.files();
    job.interpreter_folder = python.executable.parent().map(Path::to_owned);

    let mut command = Command::new(&python.executable);
    // Unbuffered, so that a time-out loses no output; in UTF-8; and without `__pycache__`.
    command.args(["-u", "-X", "utf8", "-B"]).arg(script);
    command.args(arguments.into_iter().flatten().map(Argument::into_text));
    // `HOME` is the sandbox, so Python would not find what `pip install --user` installed.
    command.env("PYTHONUSERBASE", &python.user_base);
    let own = [fs::real_path(&call.context.plugin_folder), fs::sandbox_dir(call)?];
    command.envs(std::env::join_paths(own).ok().map(|folders| ("PYTHONPATH", folders)));
    job.run(command, timeout)
}

/// The file that `text` names, or `None` if it is source.
fn script(call: &Running, text: &str) -> Result<Option<PathBuf>> {
    if text.contains('\n') {
        return Ok(None);
    }
    let found = fs::find(call, text).map(|it| it.map(|(folder, path)| folder.path().join(path)));
    // One line of source may end in `.py` too, but only in a comment.
    if text.ends_with(".py") && !text.contains('#') {
        found?.map(Some).ok_or_else(|| fs::not_found(call, text))
    } else {
        Ok(found.ok().flatten().filter(|path| path.is_file()))
    }
}
