//! The Rust side of a sandbox: entering Lua, leaving it for the host, and deciding on a stop.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::panic::{self, AssertUnwindSafe};
use std::process;
use std::sync::Arc;

use super::failure::Trail;
use super::hosted::Hosted;
use super::kept::Link;
use super::meter::{CallLimits, Meter, Usage};
use super::raw::{Memory, Raw};
use crate::data::{Data, Row};
use crate::host::{Failure, Function, contain};
use crate::{CancelHandle, Error, ErrorKind, Limits, Modules};

/// How many runs may be inside each other on one thread, through host functions.
const MOST_NESTED_RUNS: usize = 32;

/// How much of the thread's stack the outer runs may take. In a debug build, the innermost run can
/// need another 1.8 MiB.
const MOST_NESTED_BYTES: usize = 160 << 10;

thread_local! {
    /// The number of runs on this thread, and where on its stack the outermost began.
    static NESTING: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

/// What the host has chosen for a sandbox.
pub(crate) struct Options {
    pub(crate) limits: Limits,
    pub(crate) modules: Modules,
    pub(crate) print: Box<dyn Fn(&str) + Send>,
    pub(crate) cancel: CancelHandle,
    /// The hint for a script that fails on a missing global, by the global's name.
    pub(crate) hints: BTreeMap<String, String>,
    pub(crate) permissions: BTreeSet<String>,
}

/// What every function that Lua calls can reach.
pub(super) struct Context {
    pub(super) limits: Limits,
    pub(super) modules: Modules,
    printer: Box<dyn Fn(&str) + Send>,
    pub(super) hints: BTreeMap<String, String>,
    permissions: BTreeSet<String>,
    /// The names of the sources that have been compiled. Only these appear in locations.
    pub(super) files: RefCell<BTreeSet<String>>,
    pub(super) hosted: Hosted,
    pub(super) link: Arc<Link>,
    pub(super) trail: Trail,
    pub(super) meter: Meter,
    pub(super) memory: Memory,
    #[cfg(feature = "async")]
    pub(super) exchange: super::task::Exchange,
    pub(super) raw: Raw,
    /// Whether the previous run was stopped.
    was_stopped: Cell<bool>,
}

impl Context {
    pub(super) fn new(options: Options, raw: Raw) -> Self {
        Self {
            limits: options.limits,
            modules: options.modules,
            printer: options.print,
            hints: options.hints,
            permissions: options.permissions,
            files: RefCell::default(),
            hosted: Hosted::default(),
            link: Arc::new(Link::new(options.limits)),
            trail: Trail::default(),
            meter: Meter::new(options.cancel),
            memory: Memory::new(options.limits.memory()),
            #[cfg(feature = "async")]
            exchange: super::task::Exchange::default(),
            raw,
            was_stopped: Cell::new(false),
        }
    }

    /// Refuses a function that needs a permission which this sandbox lacks.
    #[inline]
    pub(super) fn permit(&self, function: &Function) -> Result<(), Error> {
        match &function.needs {
            Some(needed) if !self.permissions.contains(needed) => {
                let message = format!("`{}` needs the permission `{needed}`", function.name());
                Err(Error::new(ErrorKind::NotPermitted, message))
            }
            _ => Ok(()),
        }
    }

    /// Runs `work` with the clock going. A stop takes the place of whatever it returns.
    ///
    /// Inside another run of this sandbox, it also spends that run's time and shares its fate.
    #[inline]
    pub(super) fn run<T>(
        &self,
        limits: &CallLimits,
        usage: &mut Usage,
        work: impl FnOnce(&Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let _nesting = Nesting::enter()?;
        if let Some(stop) = self.meter.stop() {
            return Err(stop);
        }
        if self.was_stopped.take() {
            // A stop closes nothing, so a string under construction waits for its finalizer. The
            // collector does not know its size, and runs no finalizer when memory is short.
            self.memory.without_limit(|| self.collect_garbage());
        }
        self.release_kept();
        let outer = self.meter.begin(limits, usage);
        // The host's own panics are contained. One of ours would have unwound through Lua's C code,
        // and left a state that can be neither used nor closed.
        let result = panic::catch_unwind(AssertUnwindSafe(|| work(self)))
            .unwrap_or_else(|_| process::abort());
        let has_stop = self.is_stopping();
        let result = self.conclude(result);
        let is_nested = self.meter.end(outer, limits, usage);
        if let (true, true, Err(stop)) = (has_stop, is_nested, &result) {
            self.pass_stop_outwards(stop);
        }
        self.hosted.forget_touched();
        self.hosted.drop_released();
        result
    }

    /// Puts the stop, if there is one, in the place of a result. The sandbox is then usable again.
    #[inline]
    pub(super) fn conclude<T>(&self, result: Result<T, Error>) -> Result<T, Error> {
        if !self.is_stopping() {
            return result;
        }
        self.was_stopped.set(true);
        self.memory.take_refusal();
        let Some(stop) = self.meter.take_stop() else { return result };
        Err(match result {
            Ok(_) => stop,
            Err(error) => stop.or_placed_like(&error),
        })
    }

    /// A stop ends the outer run too, unless it came from tighter limits of the inner call alone.
    /// Otherwise a script could catch it as the error of a host function.
    #[cold]
    fn pass_stop_outwards(&self, inner: &Error) {
        let is_shared = inner.kind() == ErrorKind::MemoryLimit;
        if let Some(stop) = self.meter.reason_to_stop().or_else(|| is_shared.then(|| inner.clone()))
        {
            self.stop(stop.or_placed_like(inner));
        }
    }

    /// Whether the run must end, as far as is known without reading the clock.
    #[inline]
    pub(super) fn is_stopping(&self) -> bool {
        self.meter.has_stop() || self.memory.has_refused() && self.decide_on_stop()
    }

    /// Reads the clock, and tells whether the run must end.
    #[inline]
    pub(super) fn must_stop(&self) -> bool {
        self.is_stopping() || self.meter.is_overdue() && self.decide_on_stop()
    }

    /// Fails if the run must end. The run's stop takes the place of the error.
    #[inline]
    pub(super) fn check(&self) -> Result<(), Error> {
        if self.must_stop() { Err(Error::stopped()) } else { Ok(()) }
    }

    #[cold]
    fn decide_on_stop(&self) -> bool {
        let mut reason = self.meter.reason_to_stop();
        // The allocator also refuses for lack of time.
        if self.memory.has_refused() {
            let cause = reason.unwrap_or_else(|| Error::out_of_memory(&self.limits));
            reason = Some(cause.or_traced(self.memory.take_refusal()));
        }
        reason.map(|reason| self.stop(reason)).is_some()
    }

    /// Ends the run, whatever the script does next.
    pub(super) fn stop(&self, reason: Error) {
        self.meter.set_stop(reason.or_traced(self.traceback()));
        self.hurry();
    }

    #[inline]
    pub(super) fn call_host(
        &self,
        function: &Function,
        receiver: &dyn Any,
        arguments: &mut [Data],
        results: &mut Row,
    ) -> Result<(), Error> {
        let touched = self.hosted.take_touched();
        let outcome = self.in_host(function.name(), || {
            self.permit(function)?;
            function.call(receiver, arguments, results)
        });
        self.measure_again(&touched)?;
        outcome
    }

    /// Runs the host's code, whose time counts only towards the total.
    #[inline]
    pub(super) fn in_host<T>(
        &self,
        name: &str,
        host: impl FnOnce() -> Result<T, Failure>,
    ) -> Result<T, Error> {
        let (result, is_overdue) = self.meter.aside(|| {
            self.hosted.drop_released();
            contain(name, || host().map_err(|failure| failure.into_error(name, self.link.id())))
        });
        if is_overdue && !self.meter.has_stop() {
            self.decide_on_stop();
        }
        result
    }

    /// Gives a line to the host. The time that this takes counts as the script's.
    pub(super) fn print(&self, line: &str) -> Result<(), Error> {
        let printed = self.meter.outside_lua(|| {
            contain("print", || {
                (self.printer)(line);
                Ok(())
            })
        });
        self.check().and(printed)
    }

    /// Whether an async host function has started, and its call has yet to hear of it.
    #[cfg(not(feature = "async"))]
    pub(super) fn is_waiting(&self) -> bool {
        false
    }
}

/// Counts one run on this thread. Lua bounds its own use of the thread's stack, but only within one
/// call of one sandbox.
struct Nesting((usize, usize));

impl Nesting {
    #[inline]
    fn enter() -> Result<Self, Error> {
        let before @ (runs, outermost) = NESTING.get();
        let here = (&raw const before).addr();
        let outermost = if runs == 0 { here } else { outermost };
        if runs >= MOST_NESTED_RUNS || outermost.abs_diff(here) > MOST_NESTED_BYTES {
            let message = "calls between the script and the host are nested too deeply";
            return Err(Error::new(ErrorKind::DepthLimit, message));
        }
        NESTING.set((runs + 1, outermost));
        Ok(Self(before))
    }
}

impl Drop for Nesting {
    #[inline]
    fn drop(&mut self) {
        NESTING.set(self.0);
    }
}
