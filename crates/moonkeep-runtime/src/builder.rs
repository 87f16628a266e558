use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::vm::{Context, Printer};
use crate::{CancelHandle, Error, HostError, HostTable, Limits, Modules, Sandbox};

/// The options of a [`Sandbox`]. By default it is granted nothing.
#[must_use]
pub struct SandboxBuilder {
    limits: Limits,
    modules: Modules,
    print: Printer,
    cancel: CancelHandle,
    globals: HostTable,
}

impl SandboxBuilder {
    pub(crate) fn new() -> Self {
        Self {
            limits: Limits::default(),
            modules: Modules::default(),
            print: Box::new(|line| log::info!("{line}")),
            cancel: CancelHandle::new(),
            globals: HostTable::new(),
        }
    }

    /// Sets the limits.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets where `require` looks.
    pub fn modules(self, modules: Modules) -> Self {
        Self { modules, ..self }
    }

    /// Takes what each `print` prints, which otherwise goes to the `log` crate at the level `info`.
    /// The time that this takes counts as the script's.
    pub fn on_print(self, print: impl Fn(&str) + Send + 'static) -> Self {
        Self { print: Box::new(print), ..self }
    }

    /// Lets `handle` stop the sandbox. Host functions and other sandboxes can share it.
    pub fn cancel_handle(self, handle: CancelHandle) -> Self {
        Self { cancel: handle, ..self }
    }

    /// Gives scripts a global function, as [`HostTable::function`] describes.
    pub fn function<A, R>(
        self,
        name: &str,
        function: impl Fn(A) -> Result<R, HostError> + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned,
        R: Serialize,
    {
        Self { globals: self.globals.function(name, function), ..self }
    }

    /// Gives scripts a global value, as [`HostTable::value`] describes.
    pub fn value(self, name: &str, value: impl Serialize) -> Self {
        Self { globals: self.globals.value(name, value), ..self }
    }

    /// Makes the sandbox.
    ///
    /// # Errors
    /// The memory limit is too low for Lua itself, or a value cannot be given to Lua.
    pub fn build(self) -> Result<Sandbox, Error> {
        Sandbox::new(
            Context::new(self.limits, self.modules, self.print, self.cancel),
            &self.globals,
        )
    }
}

impl fmt::Debug for SandboxBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("SandboxBuilder")
            .field("limits", &self.limits)
            .field("globals", &self.globals)
            .finish_non_exhaustive()
    }
}
