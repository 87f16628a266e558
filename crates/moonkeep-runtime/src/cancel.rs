use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Stops a sandbox from any thread. Clones share one flag.
///
/// Cancelling is final, so it cannot be lost by coming just before a run: the current run and every
/// later one end with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled). A host function is not
/// interrupted; one that waits should watch [`is_cancelled`](Self::is_cancelled).
#[derive(Debug, Clone, Default)]
pub struct CancelHandle(Arc<AtomicBool>);

impl CancelHandle {
    /// A handle to give to [`SandboxBuilder::cancel_handle`](crate::SandboxBuilder::cancel_handle).
    pub fn new() -> Self {
        Self::default()
    }

    /// Stops every sandbox that has this handle.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
