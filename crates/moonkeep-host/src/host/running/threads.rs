//! The threads on which a runner's plugins run.

use std::cell::RefCell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use moonkeep_runtime::{Error, Worker};

use super::lock;

thread_local! {
    /// The runners whose plugins are running on this thread, outermost first.
    static CALLERS: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

pub(super) struct Threads {
    /// What tells this runner from others.
    id: u64,
    /// The idle workers. `None` if plugins run on the calling thread.
    workers: Option<Mutex<Vec<Worker>>>,
}

impl Default for Threads {
    fn default() -> Self {
        Self { workers: Some(Mutex::default()), ..Self::calling() }
    }
}

impl Threads {
    pub(super) fn calling() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self { id: NEXT.fetch_add(1, Ordering::Relaxed), workers: None }
    }

    /// Whether this thread is in a host function that one of this runner's plugins has called.
    pub(super) fn is_inside_a_call(&self) -> bool {
        CALLERS.with_borrow(|callers| callers.contains(&self.id))
    }

    /// Runs `job`, which calls plugins. A call from inside another stays on its thread, since only
    /// that thread can enter the outer call's sandbox again.
    pub(super) fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Error> {
        let id = self.id;
        let Some(workers) = self.workers.as_ref().filter(|_| CALLERS.with_borrow(Vec::is_empty))
        else {
            return Ok(inside(id, job));
        };
        let mut worker = lock(workers).pop().unwrap_or_default();
        let result = worker.run(move || inside(id, job));
        lock(workers).push(worker);
        result
    }

    /// Awaits a call of a plugin. It stays on the executor's thread, whose context the futures of
    /// host functions may need.
    #[cfg(feature = "async")]
    pub(super) async fn wait<T>(&self, call: impl Future<Output = T>) -> T {
        let mut call = std::pin::pin!(call);
        std::future::poll_fn(|context| inside(self.id, || call.as_mut().poll(context))).await
    }
}

fn inside<T>(runner: u64, job: impl FnOnce() -> T) -> T {
    /// Ends the call, also after a panic.
    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            CALLERS.with_borrow_mut(Vec::pop);
        }
    }
    CALLERS.with_borrow_mut(|callers| callers.push(runner));
    let _leave = Leave;
    job()
}
