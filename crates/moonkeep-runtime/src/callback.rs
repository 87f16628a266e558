use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::data::handle::{self, Handle};
use crate::data::{self, Data, Row, Subject};
use crate::vm::{CallLimits, Kept};
use crate::{CancelHandle, Error};

/// A Lua function that the host can keep, and call at any time and from any thread.
///
/// It is a serde type, so it can be an argument or a result, also inside a struct, a list or a map.
/// It does not work inside `#[serde(flatten)]` or an untagged enum, where serde makes a copy first.
///
/// ```
/// # use std::sync::mpsc;
/// # use moonkeep_runtime::{Callback, Sandbox, Source};
/// let (register, handlers) = mpsc::channel();
/// let mut sandbox = Sandbox::builder()
///     .function("app.on_save", move |handler: Callback| Ok(register.send(handler)?))
///     .build()?;
/// sandbox.run(&Source::new("plugin.lua", "app.on_save(function(name) return #name end)"))?;
///
/// let handler = handlers.recv().unwrap();
/// assert_eq!(handler.call::<usize>("notes.txt")?, 9);
/// # Ok::<(), moonkeep_runtime::Error>(())
/// ```
///
/// Lua can collect the function once the last clone is dropped. Until then it counts 256 bytes
/// towards the memory limit. It does not keep its sandbox alive.
#[derive(Clone)]
pub struct Callback {
    function: Arc<Kept>,
    limits: CallLimits,
}

/// Arguments that are converted once, for any number of calls in any sandboxes and threads.
pub struct Arguments(Row);

impl Arguments {
    /// Converts `arguments` as [`Callback::call`] does.
    ///
    /// # Errors
    /// Lua cannot hold one of the values.
    pub fn new(arguments: impl Serialize) -> Result<Self, Error> {
        let mut row = Row::new();
        data::to_row(&arguments, &mut row)?;
        Ok(Self(row))
    }
}

/// Leaves out the values, which may be secrets.
impl fmt::Debug for Arguments {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Arguments").finish_non_exhaustive()
    }
}

impl Callback {
    pub(crate) fn new(function: Arc<Kept>) -> Self {
        Self { limits: function.limits(), function }
    }

    /// Calls the function, with arguments and results as for [`Sandbox::call`](crate::Sandbox::call).
    ///
    /// Inside a host function of the same sandbox, the call is part of the outer one: it spends that
    /// call's time, and is cancelled with it. While another thread uses the sandbox, it waits for at
    /// most its time limit.
    ///
    /// # Errors
    /// The function fails or passes a limit, its results are not an `R`, or the sandbox is
    /// [gone](crate::ErrorKind::Expired) or stays [busy](crate::ErrorKind::Busy).
    pub fn call<R: DeserializeOwned>(&self, arguments: impl Serialize) -> Result<R, Error> {
        let (mut row, mut results) = (Row::new(), Row::new());
        data::to_row(&arguments, &mut row)?;
        self.function.call(&self.limits, &row, &mut results)?;
        data::from_row(&mut results, Subject::Results)
    }

    /// Like [`call`](Self::call), but the script may use
    /// [async host functions](crate::HostTable::async_function).
    ///
    /// The future works on any executor. Lua itself runs inside `poll`, for at most the time limit.
    /// While the script waits, no thread is held and the sandbox takes other calls. Dropping the
    /// future drops that of the host function, and no more of this call's Lua runs.
    ///
    /// # Errors
    /// As for [`call`](Self::call).
    #[cfg(feature = "async")]
    pub fn call_async<R: DeserializeOwned>(
        &self,
        arguments: impl Serialize,
    ) -> impl Future<Output = Result<R, Error>> + Send {
        Self::finish(self.start(&arguments))
    }

    /// Like [`call`](Self::call), with arguments that are converted already.
    ///
    /// # Errors
    /// As for `call`.
    pub fn apply<R: DeserializeOwned>(&self, arguments: &Arguments) -> Result<R, Error> {
        let mut results = Row::new();
        self.function.call(&self.limits, &arguments.0, &mut results)?;
        data::from_row(&mut results, Subject::Results)
    }

    /// Like [`call_async`](Self::call_async), with arguments that are converted already.
    ///
    /// # Errors
    /// As for [`call`](Self::call).
    #[cfg(feature = "async")]
    pub fn apply_async<R: DeserializeOwned>(
        &self,
        arguments: &Arguments,
    ) -> impl Future<Output = Result<R, Error>> + Send + use<R> {
        let row = arguments.0.iter().cloned().collect();
        Self::finish(Ok(crate::vm::Task::new(self.function.clone(), self.limits.clone(), row)))
    }

    #[cfg(feature = "async")]
    pub(crate) fn start(&self, arguments: &impl Serialize) -> Result<crate::vm::Task, Error> {
        let mut row = Row::new();
        data::to_row(arguments, &mut row)?;
        Ok(crate::vm::Task::new(self.function.clone(), self.limits.clone(), row))
    }

    #[cfg(feature = "async")]
    pub(crate) async fn finish<R: DeserializeOwned>(
        task: Result<crate::vm::Task, Error>,
    ) -> Result<R, Error> {
        data::from_row(&mut task?.await?, Subject::Results)
    }

    /// The same function, with another [time limit](crate::Limits::with_time) than the sandbox's.
    #[must_use]
    pub fn with_time(&self, time: Duration) -> Self {
        self.with(CallLimits { time, ..self.limits.clone() })
    }

    /// The same function, with another [total time](crate::Limits::with_total_time).
    #[must_use]
    pub fn with_total_time(&self, total_time: Duration) -> Self {
        self.with(CallLimits { total_time, ..self.limits.clone() })
    }

    /// The same function, whose calls `handle` also stops. The sandbox then takes other calls.
    #[must_use]
    pub fn with_cancel_handle(&self, handle: CancelHandle) -> Self {
        self.with(CallLimits { cancel: Some(handle), ..self.limits.clone() })
    }

    fn with(&self, limits: CallLimits) -> Self {
        Self { function: self.function.clone(), limits }
    }
}

impl fmt::Debug for Callback {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Callback").finish_non_exhaustive()
    }
}

impl Handle for Callback {
    const KIND: handle::Kind = handle::Kind::Function;

    fn expecting(formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a function")
    }

    fn from_data(data: Data) -> Result<Self, &'static str> {
        match data {
            Data::Function(function) => Ok(Self::new(function)),
            other => Err(other.kind()),
        }
    }

    fn placeholder() -> Self {
        Self::new(Arc::default())
    }
}

impl<'de> Deserialize<'de> for Callback {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        handle::deserialize(deserializer)
    }
}

/// Its own sandbox gets the function back. Any other sandbox or format refuses it.
impl Serialize for Callback {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        handle::serialize(Data::Function(self.function.clone()), serializer)
    }
}
