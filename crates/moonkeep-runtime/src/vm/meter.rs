//! The time limit, and the stop that no script can catch.
//!
//! Lua calls a hook after a number of instructions, and calls and our own loops count steps; both
//! then read the clock. Once the run is stopped, the hook raises at *every* instruction and call. A
//! `pcall` can catch that, but nothing after it can run.

use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::ptr;
use std::time::{Duration, Instant};

use mlua_sys as ffi;

use super::Stack;
use crate::worker::{self, Due};
use crate::{CancelHandle, Error, ErrorKind, Limits};

/// The most instructions or steps between two looks at the clock.
const LONGEST_INTERVAL: usize = 1000;

/// How many bytes may be worked through between two looks at the clock. One instruction can take
/// as long as the heaviest value is large, so the interval shrinks as that grows.
const BYTES_PER_INTERVAL: usize = 16 << 20;

pub(crate) struct Meter {
    limits: Limits,
    cancel: CancelHandle,
    /// When the run began; `None` between runs.
    start: Cell<Option<Instant>>,
    in_host: Cell<Duration>,
    stop: RefCell<Option<Error>>,
    /// Whether the previous run was stopped.
    was_stopped: Cell<bool>,
    /// Instructions or steps between two looks at the clock.
    interval: Cell<usize>,
    steps_left: Cell<usize>,
    /// The thread that is executing. Null while the state is made or closed.
    pub(super) running: Cell<*mut ffi::lua_State>,
}

impl Meter {
    pub(super) fn new(limits: Limits, cancel: CancelHandle) -> Self {
        Self {
            limits,
            cancel,
            start: Cell::default(),
            in_host: Cell::default(),
            stop: RefCell::default(),
            was_stopped: Cell::default(),
            interval: Cell::new(LONGEST_INTERVAL),
            steps_left: Cell::default(),
            running: Cell::new(ptr::null_mut()),
        }
    }

    pub(crate) fn cancel_handle(&self) -> &CancelHandle {
        &self.cancel
    }

    /// Runs host code, whose time counts only towards the total.
    pub(crate) fn aside<T>(&self, host: impl FnOnce() -> T) -> Result<T, Error> {
        self.outside_lua(|| {
            let start = Instant::now();
            let result = host();
            self.in_host.set(self.in_host.get() + start.elapsed());
            result
        })
    }

    /// Runs host code. A worker is not abandoned meanwhile, and an abandoned one runs none.
    pub(crate) fn outside_lua<T>(&self, host: impl FnOnce() -> T) -> Result<T, Error> {
        /// The script goes on after a panic of the host too, and must be watched again.
        struct Return<'a>(&'a Meter);
        impl Drop for Return<'_> {
            fn drop(&mut self) {
                self.0.enter_lua();
            }
        }
        let _return = Return(self);
        if worker::leave_lua() { Ok(host()) } else { Err(worker::abandoned()) }
    }

    fn enter_lua(&self) {
        let Some(start) = self.start.get() else { return };
        worker::enter_lua(|| {
            let own_time = self.limits.time().saturating_add(self.in_host.get());
            let deadline = start.checked_add(own_time.min(self.limits.total_time()));
            Due { deadline, cancel: self.cancel.clone() }
        });
    }

    /// Adapts the interval to values of up to `weight` bytes.
    fn pace(&self, weight: usize) {
        let interval = interval_for(weight);
        self.interval.set(interval);
        self.steps_left.set(self.steps_left.get().min(interval - 1));
        self.arm();
    }

    /// Like [`Meter::pace`], but never lengthens the interval.
    pub(super) fn tighten(&self, weight: usize) {
        if interval_for(weight) < self.interval.get() {
            self.pace(weight);
        }
    }

    /// Has the clock read before the next instruction or step.
    pub(super) fn hurry(&self) {
        self.pace(usize::MAX);
    }

    /// Gives the running thread the current interval.
    fn arm(&self) {
        let (thread, interval) = (self.running.get(), self.interval.get() as c_int);
        // SAFETY: a running thread is alive, and a hook may be set at any moment.
        unsafe {
            if !thread.is_null() && ffi::lua_gethookcount(thread) != interval {
                ffi::lua_sethook(
                    thread,
                    Some(hook),
                    ffi::LUA_MASKCOUNT | ffi::LUA_MASKCALL,
                    interval,
                );
            }
        }
    }

    pub(super) fn is_overdue(&self) -> bool {
        self.reason_to_stop().is_some()
    }

    fn reason_to_stop(&self) -> Option<Error> {
        let total = self.start.get()?.elapsed();
        let (name, limit) = if self.cancel.is_cancelled() {
            return Some(Error::new(ErrorKind::Cancelled, "the script was cancelled"));
        } else if total.saturating_sub(self.in_host.get()) > self.limits.time() {
            ("time limit", self.limits.time())
        } else if total > self.limits.total_time() {
            ("total time limit", self.limits.total_time())
        } else {
            return None;
        };
        Some(Error::new(ErrorKind::TimeLimit, format!("the script passed its {name} of {limit:?}")))
    }
}

/// Changes only when the weight doubles, so that the hook is seldom set anew.
fn interval_for(weight: usize) -> usize {
    (BYTES_PER_INTERVAL >> weight.max(1).ilog2()).clamp(1, LONGEST_INTERVAL)
}

impl Stack<'_> {
    /// Starts the clock.
    pub(crate) fn begin_run(self) {
        let context = self.context();
        if context.meter.was_stopped.take() {
            // A stop closes nothing, so a string under construction waits for its finalizer. The
            // collector does not know its size, and runs no finalizer when memory is short.
            // SAFETY: the thread is alive, and a collection never raises.
            unsafe { ffi::lua_gc(self.raw, ffi::LUA_GCCOLLECT) };
        }
        context.meter.start.set(Some(Instant::now()));
        context.meter.in_host.set(Duration::ZERO);
        context.meter.enter_lua();
        context.meter.pace(context.memory.weight());
    }

    /// Stops the clock, and tells why the run was stopped if it was.
    pub(crate) fn end_run(self) -> Option<Error> {
        let context = self.context();
        let stop = context.meter.stop.take().or(self.shortage());
        context.meter.start.set(None);
        worker::leave_lua();
        context.meter.was_stopped.set(stop.is_some());
        stop
    }

    /// The error for an allocation that was refused, for lack of memory or of time.
    fn shortage(self) -> Option<Error> {
        let context = self.context();
        let refusal = context.memory.take_refusal(&context.limits)?;
        let overdue = context.meter.reason_to_stop();
        Some(overdue.map(|error| error.or_located(refusal.location().cloned())).unwrap_or(refusal))
    }

    /// Makes this the running thread.
    pub(super) fn take_over(self) {
        let meter = &self.context().meter;
        meter.running.set(self.raw);
        meter.arm();
    }

    /// Reads the clock, and tells whether the run must end. Never raises.
    pub(crate) fn is_stopped(self) -> bool {
        let context = self.context();
        let mut stop = context.meter.stop.borrow_mut();
        if stop.is_none() {
            let reason = self.shortage().or_else(|| context.meter.reason_to_stop());
            *stop = reason.map(|error| error.or_located(self.location()));
            context.memory.watch(self);
        }
        context.meter.pace(if stop.is_some() { usize::MAX } else { context.memory.weight() });
        stop.is_some()
    }

    /// Counts one round of a loop, which may take as long as one instruction, and tells whether the
    /// run must end. Never raises.
    #[inline]
    pub(crate) fn is_stopped_after_step(self) -> bool {
        let meter = &self.context().meter;
        if let Some(left) = meter.steps_left.get().checked_sub(1) {
            meter.steps_left.set(left);
            return false;
        }
        let is_stopped = self.is_stopped();
        meter.steps_left.set(meter.interval.get() - 1);
        is_stopped
    }

    /// Reads the clock, and raises if the run must end.
    pub(crate) fn checkpoint(self) {
        if self.is_stopped() {
            self.throw_stop();
        }
    }

    /// Counts one round of a loop, and raises if the run must end.
    #[inline]
    pub(crate) fn step(self) {
        if self.is_stopped_after_step() {
            self.throw_stop();
        }
    }

    /// The meter has the reason, so any value will do: on a full stack, the one on top.
    #[cold]
    fn throw_stop(self) -> ! {
        if self.reserve(1) {
            self.push_nil();
        }
        self.throw()
    }
}

/// A call counts as a step, since C functions can call each other with no instruction between.
unsafe extern "C-unwind" fn hook(raw: *mut ffi::lua_State, event: *mut ffi::lua_Debug) {
    // SAFETY: Lua passes the running thread, and a valid event.
    let (lua, event) = unsafe { (Stack::from_raw(raw), (*event).event) };
    if event == ffi::LUA_HOOKCOUNT { lua.checkpoint() } else { lua.step() }
}
