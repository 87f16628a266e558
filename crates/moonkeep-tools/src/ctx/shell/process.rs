//! Runs one program to its end, and leaves nothing of it behind.

use std::io::{self, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use super::confine;
use super::reach::Reach;
use crate::ctx::{Error, Result, TICK};

/// How long the last output may take. Only a process that got away holds the pipes any longer.
const LAST_WORDS: Duration = Duration::from_millis(500);

pub(super) struct Finished {
    /// Standard output, then standard error.
    pub(super) output: [Vec<u8>; 2],
    pub(super) exit_code: i32,
    pub(super) end: End,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Exited,
    TimedOut,
    TooMuchOutput,
}

/// Runs `command` until it exits or passes a limit, or until `go_on` fails.
pub(super) fn run(
    mut command: Command,
    reach: Option<Reach>,
    timeout: Duration,
    max_output: u64,
    mut go_on: impl FnMut() -> Result<()>,
) -> Result<Finished> {
    let program = command.get_program().to_owned();
    let failed = |cause: io::Error| {
        let remedy = match cause.kind() {
            io::ErrorKind::NotFound => "; install it, and give each argument as its own list item",
            io::ErrorKind::PermissionDenied => {
                "; it must be executable, and lie in the system's or the plugin's folders"
            }
            _ => "",
        };
        Error::cannot("run", &program, format!("{cause}{remedy}"))
    };
    confine::prepare(&mut command, reach).map_err(failed)?;
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut family = Family { child: command.spawn().map_err(failed)?, is_ended: false };
    let mut output = Output::of(&mut family.child, max_output).map_err(failed)?;

    let start = Instant::now();
    let mut end = End::Exited;
    while !confine::has_exited(&mut family.child).map_err(failed)? && !output.is_cut {
        go_on()?;
        if start.elapsed() >= timeout {
            end = End::TimedOut;
            break;
        }
        if !output.collect(TICK) {
            // The pipes close a moment before the exit shows, or else long before.
            std::thread::sleep((start.elapsed() / 10).min(TICK));
        }
    }
    let exit_code = exit_code(family.end().map_err(failed)?);
    let ended = Instant::now();
    while !output.is_cut && ended.elapsed() < LAST_WORDS && output.collect(TICK) {}
    let end = if output.is_cut { End::TooMuchOutput } else { end };
    Ok(Finished { output: output.streams, exit_code, end })
}

/// A program and all that it started. They end when this is dropped, at the latest.
struct Family {
    child: Child,
    is_ended: bool,
}

impl Family {
    fn end(&mut self) -> io::Result<ExitStatus> {
        if !std::mem::replace(&mut self.is_ended, true) {
            confine::kill_all(&mut self.child);
        }
        self.child.wait()
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        // Whatever led here is the error worth reporting.
        let _ = self.end();
    }
}

/// As a shell gives it: 128 and the number of the signal, for a program that was killed.
fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(-1)
}

/// A stream's index, and some of its bytes.
type Chunk = (usize, Vec<u8>);

struct Output {
    chunks: Receiver<Chunk>,
    streams: [Vec<u8>; 2],
    room: usize,
    is_cut: bool,
}

impl Output {
    fn of(child: &mut Child, limit: u64) -> io::Result<Self> {
        let (sender, chunks) = mpsc::sync_channel(4);
        forward(0, child.stdout.take(), sender.clone())?;
        forward(1, child.stderr.take(), sender)?;
        let room = usize::try_from(limit).unwrap_or(usize::MAX);
        Ok(Self { chunks, streams: Default::default(), room, is_cut: false })
    }

    /// Waits for one chunk. False once both pipes are closed.
    fn collect(&mut self, patience: Duration) -> bool {
        match self.chunks.recv_timeout(patience) {
            Ok((stream, bytes)) => {
                let kept = bytes.len().min(self.room);
                self.streams[stream].extend(&bytes[..kept]);
                self.room -= kept;
                self.is_cut |= kept < bytes.len();
                true
            }
            Err(reason) => reason == RecvTimeoutError::Timeout,
        }
    }
}

fn forward(
    stream: usize,
    pipe: Option<impl Read + Send + 'static>,
    chunks: SyncSender<Chunk>,
) -> io::Result<()> {
    let mut pipe = pipe.ok_or(io::ErrorKind::BrokenPipe)?;
    let mut buffer = vec![0; 64 << 10];
    let copy = move || {
        loop {
            match pipe.read(&mut buffer) {
                Ok(length @ 1..) if chunks.send((stream, buffer[..length].to_vec())).is_ok() => {}
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => return,
            }
        }
    };
    std::thread::Builder::new().spawn(copy).map(drop)
}
