use std::fmt;
use std::sync::Arc;

use moonkeep_value::{KeyPath, Location, Source, Value};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::data::{self, Data, Row, Subject};
use crate::vm::{Options, Vm};
use crate::{Callback, CancelHandle, Error, HostTable, Limits, SandboxBuilder};

/// One Lua state, with its globals and limits.
///
/// It stays usable after an error, a passed limit included, with its globals as the script left
/// them. It can move to another thread, and shares nothing with other sandboxes.
pub struct Sandbox {
    vm: Vm,
    limits: Limits,
    cancel: CancelHandle,
    /// The globals that the host has added.
    given: Vec<String>,
}

impl Sandbox {
    /// Starts with the default limits, no modules and no host functions.
    pub fn builder() -> SandboxBuilder {
        SandboxBuilder::new()
    }

    pub(crate) fn new(options: Options, globals: &HostTable) -> Result<Self, Error> {
        let outermost = globals.entries().iter().filter_map(|entry| entry.name.split('.').next());
        Ok(Self {
            limits: options.limits,
            cancel: options.cancel.clone(),
            given: outermost.map(str::to_owned).collect(),
            vm: Vm::new(options, globals)?,
        })
    }

    /// Runs a script. What it returns is dropped; what it assigns to globals stays.
    ///
    /// # Errors
    /// It does not compile, fails, passes a limit or is cancelled.
    pub fn run(&mut self, source: &Source) -> Result<(), Error> {
        self.vm.run(&self.limits.into(), source, None).map_err(in_file(source))
    }

    /// Runs a script, and reads what it returns as [`call`](Self::call) reads results.
    ///
    /// ```
    /// # use moonkeep_runtime::{Sandbox, Source};
    /// let script = Source::new("sizes.lua", "return { 2^10, 3 * 7 }");
    /// assert_eq!(Sandbox::builder().build()?.eval::<Vec<u32>>(&script)?, [1024, 21]);
    /// # Ok::<(), moonkeep_runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`run`](Self::run), or its results are not an `R`.
    pub fn eval<R: DeserializeOwned>(&mut self, source: &Source) -> Result<R, Error> {
        let mut results = Row::new();
        (self.vm.run(&self.limits.into(), source, Some(&mut results)))
            .and_then(|()| data::from_row(&mut results, Subject::Results))
            .map_err(in_file(source))
    }

    /// Compiles a script without running it. Each call of the callback runs it, so this is the way
    /// to run a script in an async call, or with limits of its own.
    ///
    /// # Errors
    /// It does not compile, compiling passes a limit, or the sandbox is cancelled.
    pub fn load(&mut self, source: &Source) -> Result<Callback, Error> {
        let function = self.vm.load(&self.limits.into(), source).map_err(in_file(source))?;
        Ok(Callback::new(Arc::new(function)))
    }

    /// Calls a global function by its name, or one inside tables by its [`KeyPath`]. A name is not
    /// split at dots.
    ///
    /// A tuple or an array stands for several arguments or results, `()` for none, and any other
    /// type for one. Results must be data: a function, a cycle, NaN, a list with gaps and a table
    /// that mixes items and names are each an error with their path.
    ///
    /// ```
    /// # use moonkeep_runtime::{KeyPath, Sandbox, Source};
    /// let mut sandbox = Sandbox::builder().build()?;
    /// sandbox.run(&Source::new("a.lua", "OPS = { function(a, b) return a // b, a % b end }"))?;
    /// assert_eq!(sandbox.call::<(i64, i64)>(KeyPath::from("OPS").join(1), (7, 2))?, (3, 1));
    /// # Ok::<(), moonkeep_runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// There is no such function, it fails or passes a limit, or its results are not an `R`.
    pub fn call<R: DeserializeOwned>(
        &mut self,
        function: impl Into<KeyPath>,
        arguments: impl Serialize,
    ) -> Result<R, Error> {
        self.invoke(&function.into(), Row::new(), &arguments)
    }

    /// Like [`call`](Self::call), with `table` before the other arguments.
    ///
    /// A script may keep the table's functions. They are dropped once Lua has collected them.
    ///
    /// # Errors
    /// As for [`call`](Self::call).
    pub fn call_with<R: DeserializeOwned>(
        &mut self,
        function: impl Into<KeyPath>,
        table: &HostTable,
        arguments: impl Serialize,
    ) -> Result<R, Error> {
        self.invoke(&function.into(), Row::from_iter([Data::HostTable(table.clone())]), &arguments)
    }

    /// Like [`call`](Self::call), as an [async call](Callback::call_async).
    ///
    /// # Errors
    /// As for [`call`](Self::call).
    #[cfg(feature = "async")]
    pub fn call_async<R: DeserializeOwned>(
        &self,
        function: impl Into<KeyPath>,
        arguments: impl Serialize,
    ) -> impl Future<Output = Result<R, Error>> + Send {
        Callback::finish(self.function(function).and_then(|function| function.start(&arguments)))
    }

    /// The function that [`call`](Self::call) would call now, to keep or to call with limits of its
    /// own.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use moonkeep_runtime::{ErrorKind, Sandbox, Source};
    /// let mut sandbox = Sandbox::builder().build()?;
    /// sandbox.run(&Source::new("plugin.lua", "function draw() while true do end end"))?;
    /// let draw = sandbox.function("draw")?.with_time(Duration::from_millis(5));
    /// assert_eq!(draw.call::<()>(()).unwrap_err().kind(), ErrorKind::TimeLimit);
    /// # Ok::<(), moonkeep_runtime::Error>(())
    /// ```
    ///
    /// # Errors
    /// There is no such function, or the sandbox is cancelled or out of memory.
    pub fn function(&self, function: impl Into<KeyPath>) -> Result<Callback, Error> {
        Ok(Callback::new(Arc::new(self.vm.function(&self.limits.into(), &function.into())?)))
    }

    /// Whether there is a function that [`call`](Self::call) could call. Runs no metamethod.
    ///
    /// # Errors
    /// The sandbox is cancelled or out of memory.
    pub fn has_function(&self, function: impl Into<KeyPath>) -> Result<bool, Error> {
        self.vm.has_function(&self.limits.into(), &function.into())
    }

    /// A copy of a global, read without running any metamethod.
    ///
    /// What is not data stays in its place, as [`Value::Opaque`], [`Value::Irregular`] or
    /// [`Value::Bytes`], so that a reader can refuse one entry and use the rest.
    ///
    /// # Errors
    /// It is deeper or larger than the limits allow, copying it passes the time limit, or the
    /// sandbox is cancelled.
    pub fn global(&self, name: &str) -> Result<Value, Error> {
        self.vm.global(&self.limits.into(), name)
    }

    /// The globals that scripts have added, sorted. If a callback is running on another thread,
    /// this waits for its end.
    pub fn global_names(&self) -> Vec<String> {
        let mut names = self.vm.global_names();
        names.retain(|name| !self.given.contains(name));
        names.sort();
        names
    }

    /// A handle with which another thread can stop this sandbox.
    pub fn cancel_handle(&self) -> CancelHandle {
        self.cancel.clone()
    }

    /// Calls a function with the values of `row`, followed by `arguments`.
    fn invoke<R: DeserializeOwned>(
        &self,
        path: &KeyPath,
        mut row: Row,
        arguments: &impl Serialize,
    ) -> Result<R, Error> {
        let mut results = Row::new();
        data::to_row(arguments, &mut row)?;
        self.vm.call(&self.limits.into(), path, &row, &mut results)?;
        data::from_row(&mut results, Subject::Results)
    }
}

/// Makes an error without a location name the source's file.
fn in_file(source: &Source) -> impl Fn(Error) -> Error {
    |error| error.or_located(Location::file(source.name()))
}

impl fmt::Debug for Sandbox {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Sandbox").field("limits", &self.limits).finish_non_exhaustive()
    }
}
