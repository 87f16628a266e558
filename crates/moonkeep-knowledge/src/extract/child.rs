//! Reading a file in a process that can be ended.
//!
//! The child gets a line of JSON and then the file on its stdin, and answers with one line of JSON.

use std::ffi::OsString;
use std::io::{self, BufRead as _, Read as _, Write as _};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Cause, Format, Section};

#[derive(Debug, Clone)]
pub(super) struct Child {
    pub(super) program: PathBuf,
    pub(super) arguments: Vec<OsString>,
    pub(super) time: Duration,
}

#[derive(Serialize, Deserialize)]
struct Request {
    format: Format,
    limit: u64,
    seconds: u64,
}

impl Child {
    pub(super) fn read(
        &self,
        format: Format,
        content: &[u8],
        limit: u64,
    ) -> Result<Vec<Section>, Cause> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = (command.stderr(Stdio::null()).spawn()).map_err(|cause| {
            format!("{} cannot be started to read it: {cause}", self.program.display())
        })?;
        let (pipes, (sender, answer)) =
            (child.stdin.take().zip(child.stdout.take()), mpsc::channel());
        let request = Request { format, limit, seconds: self.time.as_secs() };
        let answer = thread::scope(|threads| {
            threads.spawn(move || {
                let (mut input, mut output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
                writeln!(input, "{}", serde_json::to_string(&request)?)?;
                input.write_all(content)?;
                drop(input);
                let mut printed = Vec::new();
                output.read_to_end(&mut printed)?;
                _ = sender.send(printed);
                io::Result::Ok(())
            });
            let answer = answer.recv_timeout(self.time);
            _ = child.kill().and_then(|()| child.wait());
            answer
        });
        if answer == Err(mpsc::RecvTimeoutError::Timeout) {
            return Err(format!(
                "reading it took more than {:?}; split it, or save it again",
                self.time
            ));
        }
        let printed = answer.unwrap_or_default();
        let line = printed.rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
        serde_json::from_slice(line).unwrap_or_else(|_| {
            Err("it is damaged, or unpacks beyond the limit on memory; save it again".to_owned())
        })
    }
}

pub(super) fn serve() -> io::Result<()> {
    let (mut input, mut line, mut content) = (io::stdin().lock(), String::new(), Vec::new());
    input.read_line(&mut line)?;
    let request: Request = serde_json::from_str(&line)?;
    input.read_to_end(&mut content)?;
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Resource, Rlimit, setrlimit};

        // The limit on time ends a child whose parent has died. A lower limit that is set stays.
        let memory = request.limit.saturating_mul(32).max(1 << 30);
        for (resource, most) in
            [(Resource::Data, memory), (Resource::Cpu, request.seconds.saturating_add(10))]
        {
            _ = setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) });
        }
    }
    let answer = serde_json::to_string(&request.format.read(&content, request.limit))?;
    // The answer starts a line, whatever a library may have printed.
    let mut output = io::stdout().lock();
    write!(output, "\n{answer}").and_then(|()| output.flush())
}
