use std::collections::BTreeMap;
use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;

/// Stops a sandbox from any thread. Clones share one flag.
///
/// Cancelling is final, so it cannot be lost by coming just before a run: the current run and every
/// later one end with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled). A host function is not
/// interrupted; one that waits should watch [`is_cancelled`](Self::is_cancelled).
///
/// To stop one call and keep the sandbox, give a handle to
/// [`Callback::with_cancel_handle`](crate::Callback::with_cancel_handle).
#[derive(Debug, Clone, Default)]
pub struct CancelHandle(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    is_cancelled: AtomicBool,
    /// The async calls that are waiting, by the number of their subscription.
    wakers: Mutex<BTreeMap<u64, Waker>>,
}

impl CancelHandle {
    /// A handle to give to [`SandboxBuilder::cancel_handle`](crate::SandboxBuilder::cancel_handle).
    pub fn new() -> Self {
        Self::default()
    }

    /// Stops every sandbox and call that has this handle.
    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Ordering::Relaxed);
        let wakers = mem::take(&mut *self.wakers());
        wakers.into_values().for_each(Waker::wake);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.load(Ordering::Relaxed)
    }

    fn wakers(&self) -> MutexGuard<'_, BTreeMap<u64, Waker>> {
        self.0.wakers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Wakes a task when the handle is cancelled, or at once if it already is.
    #[cfg(feature = "async")]
    pub(crate) fn subscribe(self, waker: &Waker) -> Subscription {
        let mut wakers = self.wakers();
        let number = wakers.last_key_value().map_or(0, |(last, _)| last + 1);
        wakers.insert(number, waker.clone());
        drop(wakers);
        if self.is_cancelled() {
            waker.wake_by_ref();
        }
        Subscription { handle: self, number }
    }
}

/// Dropping it ends the subscription, so that a handle does not keep finished tasks.
#[cfg(feature = "async")]
pub(crate) struct Subscription {
    handle: CancelHandle,
    number: u64,
}

#[cfg(feature = "async")]
impl Drop for Subscription {
    fn drop(&mut self) {
        // Dropping a waker can drop a task, so the lock is released first.
        let waker = self.handle.wakers().remove(&self.number);
        drop(waker);
    }
}
