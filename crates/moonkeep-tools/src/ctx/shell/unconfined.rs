//! Systems that cannot confine a program. It is still ended with what it started, where possible.

use std::io;
use std::process::{Child, Command};

use super::reach::Reach;

pub(super) fn obstacle() -> Option<&'static str> {
    Some("only Linux has Landlock")
}

pub(super) fn prepare(command: &mut Command, reach: Option<Reach>) -> io::Result<()> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(not(unix))]
    let _ = command;
    reach.map_or(Ok(()), |_| Err(io::ErrorKind::Unsupported.into()))
}

pub(super) fn has_exited(child: &mut Child) -> io::Result<bool> {
    Ok(child.try_wait()?.is_some())
}

pub(super) fn kill_all(child: &mut Child) {
    // These fail only for what has ended already.
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    }
    let _ = child.kill();
}
