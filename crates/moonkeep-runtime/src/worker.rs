//! A thread for sandboxes, which is given up when a stop does not arrive.
//!
//! Lua has a few loops in C that call no hook, and a thread cannot be killed. So the caller waits on
//! another thread, and stops waiting when the worker is stuck in Lua.

use std::cell::{Cell, OnceCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, TryRecvError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::{CancelHandle, Error, ErrorKind};

/// How often the caller looks at the worker.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Waking a thread can take longer than a small job does, so each side stays awake this long.
const LINGER: Duration = Duration::from_micros(80);

/// How many looks in a row must find a stop overdue. Counting looks instead of reading the clock
/// leaves the worker its grace after the whole process was suspended.
const GRACE_POLLS: u32 = 10;

/// How many abandoned threads may still be running before further jobs are refused.
const MOST_ABANDONED: usize = 8;

static ABANDONED: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// Set on the thread of a worker.
    static WATCH: OnceCell<Arc<Watch>> = const { OnceCell::new() };
    /// Whether `WATCH` is set. It has no destructor, which makes it quicker to read.
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

type Job = Box<dyn FnOnce() + Send>;

/// Runs code that uses sandboxes on a thread of its own, so that no script can hang the caller.
///
/// A few of Lua's inner loops cannot be interrupted. If a sandbox on the worker is past its time
/// limit or cancelled, and is still in Lua a second later, the worker is abandoned and the job
/// fails. The abandoned thread keeps its memory and a core until the loop ends. It can call no more
/// host functions, and it does not delay the exit of the process. The next job gets a new thread.
///
/// ```
/// # use std::time::Duration;
/// # use moonkeep_runtime::{Error, Sandbox, Source, Worker};
/// let sum = Worker::new().run(|| {
///     let mut sandbox = Sandbox::builder().build()?;
///     sandbox.run(&Source::new("plugin.lua", "function add(a, b) return a + b end"))?;
///     sandbox.call::<i64>("add", (1, 2))
/// })??;
/// assert_eq!(sum, 3);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Worker {
    thread: Option<(Sender<Job>, Arc<Watch>)>,
    has_reserve: bool,
}

impl Worker {
    /// A worker whose thread starts with its first job, and ends when the worker is dropped.
    pub fn new() -> Self {
        Self::default()
    }

    /// A worker that still takes jobs when others refuse them, because it tolerates far more
    /// abandoned threads. It is for scripts that other scripts must not keep from running.
    #[doc(hidden)]
    pub fn with_reserve() -> Self {
        Self { has_reserve: true, ..Self::default() }
    }

    /// Runs `job` on the worker's thread, and waits for its result. A panic continues here.
    ///
    /// The job of an abandoned worker goes on if Lua ever returns, so leave to the caller what must
    /// not happen late, such as saving a result.
    ///
    /// # Errors
    /// [`ErrorKind::Abandoned`] if a stop did not arrive. [`ErrorKind::WorkerLimit`] if the job was
    /// not started, because eight abandoned threads of this process are still running or the system
    /// has no thread left.
    pub fn run<T: Send + 'static>(
        &mut self,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Error> {
        // Workers that start at the same moment can each pass the bound once, so there is one more
        // for each core.
        let cores = || thread::available_parallelism().map_or(1, std::num::NonZero::get);
        let most = if self.has_reserve { 2 * MOST_ABANDONED + cores() } else { MOST_ABANDONED };
        if ABANDONED.load(Ordering::Relaxed) >= most {
            return Err(refusal(&format!("{most} others that hang are still running")));
        }
        let (jobs, watch) = self.thread.take().map_or_else(spawn, Ok)?;
        let (answer, answered) = mpsc::sync_channel(1);
        // If the thread is gone, the job is dropped and the wait below ends at once.
        _ = jobs
            .send(Box::new(move || _ = answer.send(panic::catch_unwind(AssertUnwindSafe(job)))));
        loop {
            match linger(&answered).map_or_else(|| answered.recv_timeout(POLL_INTERVAL), Ok) {
                Ok(result) => {
                    self.thread = Some((jobs, watch));
                    return Ok(result.unwrap_or_else(|payload| panic::resume_unwind(payload)));
                }
                Err(RecvTimeoutError::Timeout) if watch.abandon_if_stuck() => {
                    return Err(abandoned());
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(refusal("its thread has ended")),
            }
        }
    }

    /// Drops `value` on the worker's thread, without waiting. Closing a large sandbox takes a while.
    #[doc(hidden)]
    pub fn discard(&mut self, value: impl Send + 'static) {
        self.run_later(move || drop(value));
    }

    /// Gives the worker's thread something to do until the next [`run`](Self::run), which waits for
    /// it and watches it. A worker that has no thread drops `job`.
    #[doc(hidden)]
    pub fn run_later(&mut self, job: impl FnOnce() + Send + 'static) {
        if let Some((jobs, _)) = &self.thread {
            _ = jobs.send(Box::new(job));
        }
    }
}

/// Waits for a message for a moment, without sleeping.
fn linger<T>(messages: &Receiver<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match messages.try_recv() {
            Err(TryRecvError::Empty) if start.elapsed() < LINGER => thread::yield_now(),
            received => return received.ok(),
        }
    }
}

fn spawn() -> Result<(Sender<Job>, Arc<Watch>), Error> {
    let (jobs, queue) = mpsc::channel::<Job>();
    let watch = Arc::new(Watch::default());
    let own_watch = watch.clone();
    let work = move || {
        WATCH.with(|watch| _ = watch.set(own_watch.clone()));
        IS_WORKER.set(true);
        while let Some(job) = linger(&queue).or_else(|| queue.recv().ok()) {
            job();
        }
        if own_watch.state().is_abandoned {
            ABANDONED.fetch_sub(1, Ordering::Relaxed);
        }
    };
    match thread::Builder::new().name("moonkeep-worker".to_owned()).spawn(work) {
        Ok(_) => Ok((jobs, watch)),
        Err(error) => Err(refusal(&format!("no thread could be started: {error}"))),
    }
}

pub(crate) fn abandoned() -> Error {
    Error::new(ErrorKind::Abandoned, "the script could not be stopped, so it was given up")
}

fn refusal(cause: &str) -> Error {
    Error::new(ErrorKind::WorkerLimit, format!("the script was not run, because {cause}"))
}

/// What a worker's thread tells the thread that waits for it.
#[derive(Debug, Default)]
struct Watch(Mutex<WatchState>);

#[derive(Debug, Default)]
struct WatchState {
    /// Present while Lua is running.
    due: Option<Due>,
    overdue_polls: u32,
    is_abandoned: bool,
}

/// When the running script must stop.
#[derive(Debug)]
pub(crate) struct Due {
    /// `None` if the limit lies beyond what the clock can express.
    pub(crate) deadline: Option<Instant>,
    /// The sandbox's handle, and those of the calls in progress.
    pub(crate) cancel: Vec<CancelHandle>,
}

impl Watch {
    fn state(&self) -> MutexGuard<'_, WatchState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes one look, and tells whether the worker is now abandoned.
    fn abandon_if_stuck(&self) -> bool {
        let mut state = self.state();
        let is_overdue = state.due.as_ref().is_some_and(|due| {
            due.cancel.iter().any(CancelHandle::is_cancelled)
                || due.deadline.is_some_and(|it| it <= Instant::now())
        });
        state.overdue_polls = if is_overdue { state.overdue_polls + 1 } else { 0 };
        if state.overdue_polls > GRACE_POLLS {
            state.is_abandoned = true;
            ABANDONED.fetch_add(1, Ordering::Relaxed);
        }
        state.is_abandoned
    }
}

/// Tells this thread's worker, if there is one, that Lua runs from now on.
#[inline]
pub(crate) fn enter_lua(due: impl FnOnce() -> Option<Due>) {
    if IS_WORKER.get() {
        tell(due());
    }
}

/// Tells this thread's worker that Lua has returned or calls the host. Returns `false` if the worker
/// has been abandoned, in which case no host code may run for the script.
#[inline]
pub(crate) fn leave_lua() -> bool {
    !IS_WORKER.get() || tell(None)
}

/// Returns `false` if the worker has been abandoned.
fn tell(due: Option<Due>) -> bool {
    let update = |watch: &Arc<Watch>| {
        let mut state = watch.state();
        state.due = due;
        state.overdue_polls = 0;
        !state.is_abandoned
    };
    WATCH.try_with(|watch| watch.get().is_none_or(update)).unwrap_or(true)
}
