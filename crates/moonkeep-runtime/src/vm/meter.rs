//! The time that a run has taken, and the reason why it must end.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use super::clock::{Clock, Nanos, nanos};
use crate::worker::{self, Due};
use crate::{CancelHandle, Error, ErrorKind, Frame, Limits};

/// The limits that can differ from call to call.
#[derive(Debug, Clone)]
pub(crate) struct CallLimits {
    pub(crate) time: Duration,
    pub(crate) total_time: Duration,
    /// Stops the call, as the sandbox's own handle also does.
    pub(crate) cancel: Option<CancelHandle>,
}

impl From<Limits> for CallLimits {
    fn from(limits: Limits) -> Self {
        Self { time: limits.time(), total_time: limits.total_time(), cancel: None }
    }
}

/// What a call has used so far. An async call has one run for each time that it is polled.
#[derive(Default)]
pub(super) struct Usage {
    start: Option<Nanos>,
    own_time: Nanos,
    /// Whether another run of the call may follow.
    goes_on: bool,
}

#[cfg(feature = "async")]
impl Usage {
    pub(super) fn in_parts() -> Self {
        Self { goes_on: true, ..Self::default() }
    }
}

/// One stay in Lua, with the host functions that it calls.
pub(super) struct Run {
    clock: Clock,
    /// The script's own time until `since`.
    used: Nanos,
    /// When the script last got control. It is `None` while host code runs.
    since: Option<Nanos>,
    /// The most that the script's own time may be.
    allowed: Nanos,
    /// When the total time is over.
    deadline: Nanos,
    /// The limits that `allowed` and `deadline` come from, for messages.
    time: Nanos,
    total_time: Nanos,
}

impl Run {
    #[inline]
    fn own_time(&self, now: Nanos) -> Nanos {
        self.used + self.since.map_or(0, |since| now.saturating_sub(since))
    }

    #[inline]
    fn is_late(&self, now: Nanos) -> bool {
        self.own_time(now) > self.allowed || now > self.deadline
    }

    /// Leaves this run no more time than `outer` has.
    #[inline(always)]
    fn fit_into(&mut self, outer: &Self, now: Nanos) {
        let left = self.used.saturating_add(outer.allowed.saturating_sub(outer.own_time(now)));
        if left < self.allowed {
            (self.allowed, self.time) = (left, outer.time);
        }
        if outer.deadline < self.deadline {
            (self.deadline, self.total_time) = (outer.deadline, outer.total_time);
        }
    }
}

pub(super) struct Meter {
    /// The innermost run. Each outer one waits in the function that began the next.
    run: RefCell<Option<Run>>,
    /// The sandbox's handle, and those of the calls in progress.
    cancel: RefCell<Vec<CancelHandle>>,
    stop: RefCell<Option<Error>>,
}

impl Meter {
    pub(super) fn new(cancel: CancelHandle) -> Self {
        Self {
            run: RefCell::default(),
            cancel: RefCell::new(vec![cancel]),
            stop: RefCell::default(),
        }
    }

    /// Starts the clock. Returns the outer run, which [`Meter::end`] needs.
    #[inline]
    pub(super) fn begin(&self, limits: &CallLimits, usage: &mut Usage) -> Option<Run> {
        let outer = self.run.take();
        let (time, total_time) = (nanos(limits.time), nanos(limits.total_time));
        let clock = Clock::for_limit(time.min(total_time));
        let clock = outer.as_ref().map_or(clock, |outer| outer.clock.min(clock));
        let now = clock.now();
        let start = *usage.start.get_or_insert(now);
        let mut run = Run {
            clock,
            used: usage.own_time,
            since: Some(now),
            allowed: time.saturating_add(clock.lag()),
            deadline: start.saturating_add(total_time).saturating_add(clock.lag()),
            time,
            total_time,
        };
        if let Some(outer) = &outer {
            run.fit_into(outer, now);
        }
        self.run.replace(Some(run));
        if let Some(cancel) = &limits.cancel {
            self.cancel.borrow_mut().push(cancel.clone());
        }
        worker::enter_lua(|| self.due());
        outer
    }

    /// Stops the clock, and tells whether an outer run goes on.
    #[inline]
    pub(super) fn end(
        &self,
        mut outer: Option<Run>,
        limits: &CallLimits,
        usage: &mut Usage,
    ) -> bool {
        worker::leave_lua();
        if limits.cancel.is_some() {
            self.cancel.borrow_mut().pop();
        }
        let mut run = self.run.borrow_mut();
        if outer.is_none() && !usage.goes_on {
            *run = None;
            return false;
        }
        let own_time = run.as_ref().map_or(0, |run| run.own_time(run.clock.now()));
        if let Some(outer) = outer.as_mut().filter(|outer| outer.since.is_none()) {
            outer.used += own_time.saturating_sub(usage.own_time);
        }
        usage.own_time = own_time;
        *run = outer;
        run.is_some()
    }

    /// Runs host code that does not panic, and whose time counts only towards the total. Also tells
    /// whether the run is overdue afterwards.
    #[inline]
    pub(super) fn aside<T>(
        &self,
        host: impl FnOnce() -> Result<T, Error>,
    ) -> (Result<T, Error>, bool) {
        if let Some(run) = &mut *self.run.borrow_mut() {
            run.used = run.own_time(run.clock.now());
            run.since = None;
        }
        let result = if worker::leave_lua() { host() } else { Err(worker::abandoned()) };
        let is_overdue = self.run.borrow_mut().as_mut().is_some_and(|run| {
            let now = run.clock.now();
            run.since = Some(now);
            run.is_late(now) || self.is_cancelled()
        });
        worker::enter_lua(|| self.due());
        (result, is_overdue)
    }

    /// Runs host code that does not panic, on the script's time. A worker is not abandoned
    /// meanwhile, and an abandoned one runs none.
    pub(super) fn outside_lua(
        &self,
        host: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        let result = if worker::leave_lua() { host() } else { Err(worker::abandoned()) };
        worker::enter_lua(|| self.due());
        result
    }

    /// When the innermost run must stop, if there is one.
    #[inline(never)]
    fn due(&self) -> Option<Due> {
        let run = self.run.borrow();
        let run = run.as_ref()?;
        let now = run.clock.now();
        let own_time = run.allowed.saturating_sub(run.own_time(now));
        let left = Duration::from_nanos(own_time.min(run.deadline.saturating_sub(now)));
        Some(Due { deadline: Instant::now().checked_add(left), cancel: self.cancel_handles() })
    }

    /// Every handle that stops the current run.
    pub(super) fn cancel_handles(&self) -> Vec<CancelHandle> {
        self.cancel.borrow().clone()
    }

    /// What is left of the total time.
    #[cfg(feature = "async")]
    pub(super) fn total_time_left(&self) -> Duration {
        let left = |run: &Run| run.deadline.saturating_sub(run.clock.now());
        Duration::from_nanos(self.run.borrow().as_ref().map_or(0, left))
    }

    #[inline]
    fn is_cancelled(&self) -> bool {
        self.cancel.borrow().iter().any(CancelHandle::is_cancelled)
    }

    /// Reads the clock, and tells whether there is a [reason to stop](Self::reason_to_stop).
    #[inline]
    pub(super) fn is_overdue(&self) -> bool {
        let is_overdue = |run: &Run| self.is_cancelled() || run.is_late(run.clock.now());
        self.run.borrow().as_ref().is_some_and(is_overdue)
    }

    /// Whether the run had a reason to stop when it began. This does not read the clock.
    #[inline]
    pub(super) fn began_overdue(&self) -> bool {
        let is_late = |run: &Run| run.since.is_some_and(|since| run.is_late(since));
        self.is_cancelled() || self.run.borrow().as_ref().is_some_and(is_late)
    }

    pub(super) fn reason_to_stop(&self) -> Option<Error> {
        let run = self.run.borrow();
        let run = run.as_ref()?;
        let now = run.clock.now();
        let (name, limit) = if self.is_cancelled() {
            let error = Error::new(ErrorKind::Cancelled, "the script was cancelled");
            let is_final = self.cancel.borrow().first().is_some_and(CancelHandle::is_cancelled);
            return Some(if is_final {
                error
            } else {
                error.with_hint("call it again with a new handle")
            });
        } else if run.own_time(now) > run.allowed {
            ("time limit", run.time)
        } else if now > run.deadline {
            ("total time limit", run.total_time)
        } else {
            return None;
        };
        let limit = Duration::from_nanos(limit);
        Some(Error::new(ErrorKind::TimeLimit, format!("the script passed its {name} of {limit:?}")))
    }

    #[inline]
    pub(super) fn has_stop(&self) -> bool {
        self.stop.borrow().is_some()
    }

    #[inline]
    pub(super) fn stop(&self) -> Option<Error> {
        self.stop.borrow().clone()
    }

    /// The first reason stays.
    pub(super) fn set_stop(&self, reason: Error) {
        self.stop.borrow_mut().get_or_insert(reason);
    }

    pub(super) fn take_stop(&self) -> Option<Error> {
        self.stop.take()
    }

    /// Adds the frames of the thread that had resumed the stopped one.
    pub(super) fn extend_traceback(&self, outer: Vec<Frame>) {
        self.stop.replace(self.stop.take().map(|stop| stop.with_outer_frames(outer)));
    }
}
