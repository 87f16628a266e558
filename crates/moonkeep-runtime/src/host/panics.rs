//! Keeps the panics of the host's code from unwinding through Lua.

use std::ops::Deref;
use std::panic::{self, AssertUnwindSafe};

use crate::{Error, ErrorKind};

/// Runs the host's code, and turns a panic into an error.
#[inline]
pub(crate) fn contain<T>(name: &str, host: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    // The panic's text is for the host's panic hook. It could tell the script a secret.
    panic::catch_unwind(AssertUnwindSafe(host)).unwrap_or_else(|payload| {
        drop_contained(payload);
        let error = Error::new(ErrorKind::Host, format!("the host function `{name}` panicked"));
        Err(error.with_hint("this is a fault of the app, so report it to its makers"))
    })
}

/// Drops a value of the host. A panic belongs to no call here, so only the panic hook reports it.
pub(crate) fn drop_contained<T>(value: T) {
    let mut outcome = panic::catch_unwind(AssertUnwindSafe(|| drop(value)));
    // Dropping the payload runs the host's code as well.
    while let Err(payload) = outcome {
        outcome = panic::catch_unwind(AssertUnwindSafe(|| drop(payload)));
    }
}

/// A value of the host that can be dropped anywhere, also while Lua is running.
pub(super) struct Contained<T>(Option<T>);

impl<T> Contained<T> {
    pub(super) fn new(value: T) -> Self {
        Self(Some(value))
    }
}

impl<T> Deref for Contained<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0.as_ref().expect("only dropping takes the value")
    }
}

impl<T> Drop for Contained<T> {
    fn drop(&mut self) {
        drop_contained(self.0.take());
    }
}
