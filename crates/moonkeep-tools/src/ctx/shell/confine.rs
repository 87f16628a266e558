//! Confines a program on Linux, and ends all that it started.
//!
//! Landlock limits its files. A seccomp filter covers what Landlock does only on the newest
//! kernels, or not at all: sockets, and leaving the session by which its processes are found.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope, path_beneath_rules,
};
use rustix::process::{self as sys, Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, TargetArch,
};

use super::reach::Reach;

/// Before this version, Landlock lets a program empty any file of the user's.
const OLDEST: ABI = ABI::V3;
/// All of this version is asked for, and the kernel enforces as much as it knows.
const NEWEST: ABI = ABI::V10;

/// Why programs cannot be confined on this machine, if so.
pub(super) fn obstacle() -> Option<&'static str> {
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    if strict.handle_access(AccessFs::from_all(OLDEST)).is_err() {
        Some("that takes Linux 6.2 or later with Landlock switched on")
    } else if TargetArch::try_from(std::env::consts::ARCH).is_err() {
        Some("system calls cannot be filtered on this processor")
    } else {
        None
    }
}

/// Makes the program start in a session of its own, and within `reach` if there is one.
#[allow(unsafe_code, reason = "the limits must bind the child alone, so they follow the fork")]
pub(super) fn prepare(command: &mut Command, reach: Option<Reach>) -> io::Result<()> {
    let mut confinement = reach.as_ref().map(Confinement::new).transpose()?;
    let enter = move || {
        sys::setsid()?;
        sys::set_parent_process_death_signal(Some(Signal::KILL))?;
        confinement.as_mut().map_or(Ok(()), Confinement::enter)
    };
    // SAFETY: Between fork and exec nothing may allocate, free or lock. `enter` only makes system
    // calls, with what was built before the fork, and its errors are plain numbers.
    unsafe { command.pre_exec(enter) };
    Ok(())
}

struct Confinement {
    ruleset: Option<RulesetCreated>,
    filter: BpfProgram,
    largest_file: u64,
}

impl Confinement {
    fn new(reach: &Reach) -> io::Result<Self> {
        let allowed = sys::getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX);
        Ok(Self {
            ruleset: Some(ruleset(reach).map_err(io::Error::other)?),
            filter: filter(reach.has_network).map_err(io::Error::other)?,
            largest_file: reach.largest_file.min(allowed),
        })
    }

    #[allow(unsafe_code, reason = "`close_range` has no safe wrapper")]
    fn enter(&mut self) -> io::Result<()> {
        // What the host itself inherited is open already, and so beyond Landlock.
        // SAFETY: The call takes numbers only, and closes nothing before the exec.
        let marked = unsafe {
            libc::syscall(libc::SYS_close_range, 3, libc::c_uint::MAX, libc::CLOSE_RANGE_CLOEXEC)
        };
        if marked != 0 {
            return Err(io::Error::last_os_error());
        }
        for (resource, limit) in [(Resource::Fsize, self.largest_file), (Resource::Core, 0)] {
            sys::setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) })?;
        }
        let status = self.ruleset.take().and_then(|ruleset| ruleset.restrict_self().ok());
        let is_enforced = status.is_some_and(|it| it.ruleset != RulesetStatus::NotEnforced);
        if is_enforced && seccompiler::apply_filter(&self.filter).is_ok() {
            Ok(())
        } else {
            Err(io::Error::from_raw_os_error(libc::EOPNOTSUPP))
        }
    }
}

fn ruleset(reach: &Reach) -> Result<RulesetCreated, RulesetError> {
    let all = AccessFs::from_all(NEWEST);
    let mut ruleset = Ruleset::default().handle_access(all)?.scope(Scope::from_all(NEWEST))?;
    if !reach.has_network {
        ruleset = ruleset.handle_access(AccessNet::from_all(NEWEST))?;
    }
    let devices = AccessFs::MakeChar | AccessFs::MakeBlock | AccessFs::IoctlDev;
    let read = AccessFs::Execute | AccessFs::ReadFile | AccessFs::ReadDir;
    let discard = AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::Truncate;
    ruleset
        .create()?
        .add_rules(path_beneath_rules(&reach.readable, read))?
        .add_rules(path_beneath_rules(&reach.writable, all & !devices))?
        .add_rules(path_beneath_rules(["/dev/null"], discard))
}

fn filter(has_network: bool) -> Result<BpfProgram, BackendError> {
    // A call without rules is always refused. Even with the network there are no Unix sockets,
    // because a service behind one, such as the session bus, starts programs for whoever asks.
    let mut sockets = Vec::new();
    if has_network {
        let other_than = |family: libc::c_int| {
            SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Ne, family as u64)
        };
        let families = [libc::AF_INET, libc::AF_INET6].map(other_than);
        sockets.push(SeccompRule::new(families.into_iter().collect::<Result<_, _>>()?)?);
    }
    let mut refused = BTreeMap::from([(libc::SYS_socket, sockets)]);
    // A ring makes sockets without `socket`, and the kernel's keyrings hold the user's secrets.
    let keys = [libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key];
    for call in [libc::SYS_setsid, libc::SYS_io_uring_setup].into_iter().chain(keys) {
        refused.insert(call, Vec::new());
    }
    if cfg!(target_arch = "x86_64") {
        const X32: libc::c_long = 0x4000_0000;
        refused.extend(refused.clone().into_iter().map(|(call, rules)| (call | X32, rules)));
    }
    let refusal = SeccompAction::Errno(libc::EACCES as u32);
    let processor = std::env::consts::ARCH.try_into()?;
    SeccompFilter::new(refused, SeccompAction::Allow, refusal, processor)?.try_into()
}

/// Does not reap the child, so that its number cannot pass to another session before [`kill_all`].
pub(super) fn has_exited(child: &mut Child) -> io::Result<bool> {
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    Ok(sys::waitid(WaitId::Pid(Pid::from_child(child)), options)?.is_some())
}

/// Kills the child's session: its group, and those that programs such as `timeout` split off.
pub(super) fn kill_all(child: &mut Child) {
    let session = Pid::from_child(child);
    // Killing fails only for what has ended already.
    let _ = sys::kill_process_group(session, Signal::KILL);
    let mut killed = HashSet::new();
    loop {
        let before = killed.len();
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        for pid in entries.filter_map(|it| Pid::from_raw(it.file_name().to_str()?.parse().ok()?)) {
            if session_of(pid) == session.as_raw_pid() && killed.insert(pid) {
                let _ = sys::kill_process(pid, Signal::KILL);
            }
        }
        // A process may have forked just before it was killed.
        if killed.len() == before {
            return;
        }
    }
}

/// Negative for a process that is gone, and 0 for the kernel's threads.
#[allow(unsafe_code, reason = "the safe wrapper assumes that no session has the number 0")]
fn session_of(pid: Pid) -> libc::pid_t {
    // SAFETY: The call takes a number and changes nothing.
    unsafe { libc::getsid(pid.as_raw_pid()) }
}
