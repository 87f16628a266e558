//! Sharing values with other threads, and waiting for them.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use crate::BuiltinError;

/// How often a function that waits looks for a cancellation.
pub(crate) const TICK: Duration = Duration::from_millis(10);

/// A panic ends only its own call, and no other relies on what that left half done.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Waits for `work` until `go_on` fails, which is the outer error. A socket or a model cannot be
/// interrupted, so the work has a thread of its own, and then ends there unheard.
pub(crate) fn wait_for<T: Send + 'static, E>(
    work: impl FnOnce() -> Result<T, BuiltinError> + Send + 'static,
    go_on: impl Fn() -> Result<(), E>,
) -> Result<Result<T, BuiltinError>, E> {
    go_on()?;
    let (sender, outcome) = mpsc::channel();
    if let Err(error) = thread::Builder::new().spawn(move || drop(sender.send(work()))) {
        return Ok(Err(error.into()));
    }
    loop {
        match outcome.recv_timeout(TICK) {
            Ok(outcome) => return Ok(outcome),
            Err(RecvTimeoutError::Timeout) => go_on()?,
            Err(RecvTimeoutError::Disconnected) => return Ok(Err("the work panicked".into())),
        }
    }
}
