//! `ctx.progress`.

use super::{Error, Result, Running, lock};

/// The most characters of a message.
const LONGEST: usize = 1_000;

/// How far a running call has come.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// How much is done, in a unit of the tool's choice. It grows with each report.
    pub done: f64,
    /// How much there is in all, if the tool knows.
    pub total: Option<f64>,
    /// What the tool is doing, for people.
    pub message: Option<String>,
}

pub(super) fn report(
    call: &Running,
    done: f64,
    total: Option<f64>,
    message: Option<String>,
) -> Result<()> {
    if !done.is_finite() || total.is_some_and(|it| !it.is_finite()) {
        return Err(Error::new("progress must be a finite number"));
    }
    let mut last = lock(&call.done);
    if last.is_none_or(|last| done > last) {
        *last = Some(done);
        // A long message is dropped and not cut, since half of a secret would not be masked.
        let message = message.filter(|it| crate::text::head(it, LONGEST).is_none());
        (call.context.on_progress)(&Progress { done, total, message });
    }
    Ok(())
}
