//! `ctx.shell.runPython`: the user's own Python, with its packages.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Argument, Job, Outcome};
use crate::Permission;
use crate::ctx::time::Milliseconds;
use crate::ctx::{Error, Result, Running, fs};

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
    let python = call.context.python.find(&|| call.go_on())?;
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
    let mut outcome = job.run(command, timeout)?;
    let last_line = outcome.stderr.lines().last().unwrap_or_default();
    if let (Some(error), Some(cause)) =
        (&mut outcome.error, last_line.strip_prefix("ModuleNotFoundError: "))
    {
        let python = python.executable.display();
        *error = format!("{cause}; the user can install it for {python}, or name another Python");
    }
    Ok(outcome)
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
