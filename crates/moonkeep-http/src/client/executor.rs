//! Waiting for the futures of `reqwest`, which all run on one thread of their own.
//!
//! The blocking client of `reqwest` does not serve: in a debug build it panics when an async
//! function calls it, and it cannot limit silence and total time at once.

use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;
use std::{io, thread};

use tokio::runtime::{Builder, Handle};

use super::Failure;

/// Runs `future`, and blocks this thread until it is done or `limit` has passed.
pub(super) fn wait<T: Send + 'static>(
    limit: Duration,
    future: impl Future<Output = T> + Send + 'static,
) -> Result<T, Failure> {
    if limit.is_zero() {
        return Err(Failure::TimedOut);
    }
    let (sender, result) = mpsc::channel();
    handle()?.spawn(async move { sender.send(tokio::time::timeout(limit, future).await).is_ok() });
    result.recv().map_err(|_| Failure::CutOff)?.map_err(|_| Failure::TimedOut)
}

/// The thread starts with the first request, and does not delay the end of the process.
fn handle() -> io::Result<Handle> {
    static HANDLE: Mutex<Option<Handle>> = Mutex::new(None);

    let mut handle = HANDLE.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(handle) = &*handle {
        return Ok(handle.clone());
    }
    let (sender, started) = mpsc::channel();
    thread::Builder::new().name("moonkeep-http".into()).spawn(move || {
        match Builder::new_current_thread().enable_io().enable_time().build() {
            Ok(runtime) if sender.send(Ok(runtime.handle().clone())).is_ok() => {
                runtime.block_on(std::future::pending())
            }
            Ok(_) => {}
            Err(error) => drop(sender.send(Err(error))),
        }
    })?;
    Ok(handle.insert(started.recv().map_err(io::Error::other)??).clone())
}
