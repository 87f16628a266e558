use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::vm::Options;
use crate::{CancelHandle, Class, Error, HostError, HostTable, Limits, Modules, Sandbox};

/// The options of a [`Sandbox`]. By default it is granted nothing.
#[must_use]
pub struct SandboxBuilder {
    options: Options,
    globals: HostTable,
}

impl SandboxBuilder {
    pub(crate) fn new() -> Self {
        let options = Options {
            limits: Limits::default(),
            modules: Modules::default(),
            print: Box::new(|line| log::info!("{line}")),
            cancel: CancelHandle::new(),
            hints: BTreeMap::new(),
            permissions: BTreeSet::new(),
        };
        Self { options, globals: HostTable::new() }
    }

    /// Sets the limits.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.options.limits = limits;
        self
    }

    /// Sets where `require` looks.
    pub fn modules(mut self, modules: Modules) -> Self {
        self.options.modules = modules;
        self
    }

    /// Takes what each `print` prints, which otherwise goes to the `log` crate at the level `info`.
    /// The time that this takes counts as the script's.
    pub fn on_print(mut self, print: impl Fn(&str) + Send + 'static) -> Self {
        self.options.print = Box::new(print);
        self
    }

    /// Lets `handle` stop the sandbox. Host functions and other sandboxes can share it.
    pub fn cancel_handle(mut self, handle: CancelHandle) -> Self {
        self.options.cancel = handle;
        self
    }

    /// Sets the [hint](Error::hint) for a script that fails because the global `name` is `nil`.
    ///
    /// For `os`, `io` and `debug`, the default says that the sandbox has none. An app can name what
    /// it offers instead.
    pub fn missing_global_hint(mut self, name: &str, hint: &str) -> Self {
        self.options.hints.insert(name.to_owned(), hint.to_owned());
        self
    }

    /// Lets scripts call the functions and methods that [need](HostTable::needs) this permission.
    pub fn permission(mut self, permission: &str) -> Self {
        self.options.permissions.insert(permission.to_owned());
        self
    }

    /// Gives scripts all that `table` declares, as globals.
    pub fn globals(self, table: HostTable) -> Self {
        Self { globals: self.globals.merge(table), ..self }
    }

    /// Lets scripts hold objects of `T`, as [`HostTable::class`] describes.
    pub fn class<T: Send + 'static>(self, class: Class<T>) -> Self {
        Self { globals: self.globals.class(class), ..self }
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
        Sandbox::new(self.options, &self.globals)
    }
}

impl fmt::Debug for SandboxBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("SandboxBuilder")
            .field("limits", &self.options.limits)
            .field("globals", &self.globals)
            .finish_non_exhaustive()
    }
}
