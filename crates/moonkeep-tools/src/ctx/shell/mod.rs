//! `ctx.shell`: programs, confined to the plugin's folders.

#[cfg_attr(not(target_os = "linux"), path = "unconfined.rs")]
mod confine;
mod interpreter;
mod process;
mod python;
mod reach;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use moonkeep_contract::Id;
use serde::{Deserialize, Serialize};

pub(crate) use self::interpreter::Interpreter;
use self::process::{End, Finished};
pub(super) use self::python::run_python;
use self::reach::Reach;
use super::fs::{self, Folder, Usage};
use super::limits::size;
use super::time::Milliseconds;
use super::{Error, Refusal, Result, Running, lock};
use crate::Permission;

/// Where a confined program looks for others. The user's `PATH` is mostly out of its reach.
const SYSTEM_PATH: &str =
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/run/current-system/sw/bin";

/// What a program on Windows cannot do without.
const WINDOWS_VARIABLES: [&str; 3] = ["SystemRoot", "ComSpec", "PATHEXT"];

/// The least pause between two measurements of a running program's files.
const QUOTA_PAUSE: Duration = Duration::from_millis(100);

/// A scratch folder of this age was left by a process that was killed.
const ABANDONED: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Deserialize)]
#[serde(untagged, expecting = "give a command line, or a list of a program and its arguments")]
pub(super) enum Invocation {
    Line(String),
    List(Vec<Argument>),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "an argument is a string or a number")]
pub(super) enum Argument {
    Text(String),
    Number(serde_json::Number),
}

impl Argument {
    fn into_text(self) -> String {
        match self {
            Self::Text(text) => text,
            Self::Number(number) => number.to_string(),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Outcome {
    stdout: String,
    stderr: String,
    exit_code: i32,
    timed_out: bool,
    truncated: bool,
    error: Option<String>,
}

pub(super) fn exec(
    call: &Running,
    invocation: Invocation,
    timeout: Option<Milliseconds>,
) -> Result<Outcome> {
    call.require(Permission::Shell)?;
    let command = match invocation {
        Invocation::Line(line) => shell_command(&line),
        Invocation::List(list) => {
            let mut words = list.into_iter().map(Argument::into_text);
            let program = words.next().ok_or_else(|| Error::new("the list names no program"))?;
            let mut command = Command::new(program);
            command.args(words);
            command
        }
    };
    Job::new(call)?.run(command, timeout)
}

#[cfg(not(windows))]
fn shell_command(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", "--", line]);
    command
}

#[cfg(windows)]
fn shell_command(line: &str) -> Command {
    let mut command = Command::new("cmd.exe");
    std::os::windows::process::CommandExt::raw_arg(&mut command, format!("/d /s /c \"{line}\""));
    command
}

/// One run of a program, with a folder for its temporary files that goes when it does.
struct Job<'a> {
    call: &'a Running,
    is_confined: bool,
    scratch: Folder,
    /// What an interpreter reads, beyond the system's files.
    interpreter_files: Vec<PathBuf>,
    /// Searched for programs before the system's folders.
    interpreter_folder: Option<PathBuf>,
}

impl<'a> Job<'a> {
    fn new(call: &'a Running) -> Result<Self> {
        let obstacle = confine::obstacle();
        if let Some(obstacle) = obstacle.filter(|_| !call.has(&Permission::ShellUnconfined)) {
            return Err(Error::refused(
                Refusal::Permission(Permission::ShellUnconfined),
                format!(
                    "programs cannot be confined here, because {obstacle}; to run them with all \
                     of the user's rights, declare `shell:unconfined` and have it granted"
                ),
            ));
        }
        let all = call.data().scratch();
        for entry in all.path().read_dir().into_iter().flatten().flatten() {
            let age = entry.metadata().ok().and_then(|it| it.modified().ok()?.elapsed().ok());
            if age.is_some_and(|age| age > ABANDONED.max(call.context.limits.call_time)) {
                // It only takes up space, and the next job tries again.
                let _ = fs::remove_tree(&entry.path());
            }
        }
        let scratch = Folder::new(all.path().join(Id::random().to_string()));
        scratch.create()?;
        let (interpreter_files, interpreter_folder) = Default::default();
        let is_confined = obstacle.is_none();
        Ok(Self { call, is_confined, scratch, interpreter_files, interpreter_folder })
    }

    fn run(self, mut command: Command, timeout: Option<Milliseconds>) -> Result<Outcome> {
        let (call, data, limits) = (self.call, self.call.data(), &self.call.context.limits);
        let (sandbox, artifacts) = (fs::sandbox_dir(call)?, fs::artifacts_dir(call)?);
        self.set_environment(&mut command, &sandbox, &artifacts);
        command.current_dir(&sandbox);

        let (usage, stamps) = (Usage::of(call)?, data.artifact_stamps()?);
        let reach = self.is_confined.then(|| {
            let writable = vec![sandbox, artifacts, self.scratch.path().to_owned()];
            Reach::new(call, writable, &self.interpreter_files, usage.largest_file(limits))
        });
        let check_quota = || Usage::of(call)?.check_growth(usage, limits);
        let mut next_check = Instant::now() + QUOTA_PAUSE;
        let timeout = timeout.map_or(limits.program_time, |it| it.0);
        let finished = process::run(command, reach, timeout, limits.program_output, || {
            let start = Instant::now();
            if start >= next_check {
                check_quota()?;
                // With many files, measuring takes at most a fifth of the time.
                next_check = Instant::now() + QUOTA_PAUSE.max(4 * start.elapsed());
            }
            call.go_on()
        });

        call.context.measurement.forget();
        let mut written = data.artifact_stamps()?;
        written.retain(|name, stamp| stamps.get(name) != Some(stamp));
        lock(&call.artifact_names).extend(written.into_keys());
        let finished = finished?;
        check_quota()?;
        Ok(outcome(call, finished, timeout))
    }

    /// Clears the environment, but for what is granted and what `command` sets itself.
    fn set_environment(&self, command: &mut Command, sandbox: &Path, artifacts: &Path) {
        let own = command.get_envs().filter_map(|(name, value)| Some((name.into(), value?.into())));
        let own: Vec<(PathBuf, PathBuf)> = own.collect();
        let inherited = std::env::var_os("PATH").filter(|_| !self.is_confined);
        let path = inherited.unwrap_or_else(|| SYSTEM_PATH.into());
        let folders = self.interpreter_folder.iter().cloned().chain(std::env::split_paths(&path));
        let windows = WINDOWS_VARIABLES.into_iter().filter(|_| cfg!(windows));
        command
            .env_clear()
            .env("LANG", "C.UTF-8")
            .envs(windows.filter_map(|name| Some((name, std::env::var_os(name)?))))
            .envs(self.call.variables())
            .envs(own)
            .env("PATH", std::env::join_paths(folders).as_ref().unwrap_or(&path))
            .env("HOME", sandbox)
            .envs(["TMPDIR", "TEMP", "TMP"].map(|name| (name, self.scratch.path())))
            .env("ARTIFACTS_DIR", artifacts)
            .env("PLUGIN_DIR", fs::real_path(&self.call.context.plugin_folder));
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        // What stays is cleared as abandoned later.
        let _ = fs::remove_tree(self.scratch.path());
    }
}

fn outcome(call: &Running, finished: Finished, timeout: Duration) -> Outcome {
    let Finished { output, exit_code, end } = finished;
    let [stdout, stderr] = output.map(|bytes| String::from_utf8_lossy(&bytes).trim().to_owned());
    let lacks_semaphores = stderr.contains("SemLock") && stderr.contains("PermissionError");
    let error = match end {
        End::Exited if exit_code != 0 && lacks_semaphores => Some(
            "Python's `multiprocessing` needs `/dev/shm`, which a confined program may not share \
             with others; use `concurrent.futures.ThreadPoolExecutor` or `subprocess`"
                .to_owned(),
        ),
        End::Exited => (exit_code != 0).then(|| format!("the program exited with {exit_code}")),
        End::TimedOut => Some(format!("the program timed out after {timeout:?}")),
        End::TooMuchOutput => {
            let limit = size(call.context.limits.program_output);
            (call.context.on_refusal)(&Refusal::Limit("a program's output"));
            Some(format!("the program printed more than the limit of {limit}; use a file"))
        }
    };
    let (timed_out, truncated) = (end == End::TimedOut, end == End::TooMuchOutput);
    Outcome { stdout, stderr, exit_code, timed_out, truncated, error }
}
