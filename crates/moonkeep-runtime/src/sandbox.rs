use std::panic::{self, AssertUnwindSafe};
use std::{fmt, process};

use moonkeep_value::{Key, KeyPath, Location, Source, Value};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::data::{self, Subject};
use crate::vm::{Context, Stack, State, Type};
use crate::{CancelHandle, Error, ErrorKind, HostTable, SandboxBuilder, failure, library};

/// One Lua state, with its globals and limits.
///
/// It stays usable after an error, a passed limit included, with its globals as the script left
/// them. It can move to another thread, and shares nothing with other sandboxes.
pub struct Sandbox {
    state: State,
    /// The globals that the host has added.
    given: Vec<String>,
}

impl Sandbox {
    /// Starts with the default limits, no modules and no host functions.
    pub fn builder() -> SandboxBuilder {
        SandboxBuilder::new()
    }

    pub(crate) fn new(context: Context, globals: &HostTable) -> Result<Self, Error> {
        let given = globals.outermost_names().map(str::to_owned).collect();
        let sandbox = Self { state: State::new(context)?, given };
        globals.register(sandbox.state.stack())?;
        sandbox.enter(|lua| {
            execute(lua, |lua| {
                library::install(lua);
                lua.push_globals();
                globals.fill(lua);
            })
        })?;
        Ok(sandbox)
    }

    /// Runs a script. What it returns is dropped; what it assigns to globals stays.
    ///
    /// # Errors
    /// It does not compile, fails, passes a limit or is cancelled.
    pub fn run(&mut self, source: &Source) -> Result<(), Error> {
        self.enter_timed(|lua| {
            library::compile_file(lua, source)?;
            execute(lua, |lua| lua.call(0, 0))
        })
        .map_err(|error| error.or_located(Location::file(source.name())))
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
        let results = self.invoke(&function.into(), None, &data::to_values(&arguments)?)?;
        data::from_values(results, Subject::Results)
    }

    /// Like [`call`](Self::call), with `table` before the other arguments.
    ///
    /// The sandbox keeps the table's functions until it is dropped, since a script may keep them.
    ///
    /// # Errors
    /// As for [`call`](Self::call).
    pub fn call_with<R: DeserializeOwned>(
        &mut self,
        function: impl Into<KeyPath>,
        table: &HostTable,
        arguments: impl Serialize,
    ) -> Result<R, Error> {
        table.register(self.state.stack())?;
        let results = self.invoke(&function.into(), Some(table), &data::to_values(&arguments)?)?;
        data::from_values(results, Subject::Results)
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
        self.enter_timed(|lua| {
            let key = [Key::from(name)];
            execute(lua, |lua| push_at(lua, &key))?;
            Ok(data::copy_out(lua, lua.top(), Subject::Global(name))?.pop().unwrap_or_default())
        })
    }

    /// The globals that scripts have added, sorted.
    pub fn global_names(&self) -> Vec<String> {
        let lua = self.state.stack();
        let mut names = Vec::new();
        lua.push_globals();
        lua.push_nil();
        while lua.next(1) {
            lua.pop(1);
            let name = lua.bytes(2).and_then(|name| str::from_utf8(name).ok());
            let is_new =
                |name: &&str| !library::has_global(name) && !self.given.iter().any(|it| it == name);
            names.extend(name.filter(is_new).map(str::to_owned));
        }
        lua.set_top(0);
        names.sort();
        names
    }

    /// A handle with which another thread can stop this sandbox.
    pub fn cancel_handle(&self) -> CancelHandle {
        self.state.stack().context().meter.cancel_handle().clone()
    }

    fn invoke(
        &self,
        path: &KeyPath,
        table: Option<&HostTable>,
        arguments: &[Value],
    ) -> Result<Vec<Value>, Error> {
        self.enter_timed(|lua| {
            execute(lua, |lua| push_at(lua, path.keys()))?;
            if lua.type_of(-1) != Type::Function {
                return Err(no_function(path, lua.type_name(-1)));
            }
            execute(lua, |lua| {
                if let Some(table) = table {
                    lua.push_table(0, 0);
                    table.fill(lua);
                }
                arguments.iter().for_each(|argument| data::push(lua, argument));
                lua.call(lua.top() - 1, Stack::ALL);
            })?;
            data::copy_out(lua, 1, Subject::Results)
        })
    }

    /// Lends `work` the empty main stack. A stop takes the place of whatever it returns.
    fn enter<T>(&self, work: impl FnOnce(Stack<'_>) -> Result<T, Error>) -> Result<T, Error> {
        let lua = self.state.stack();
        // The host's own panics are contained. One of ours would have unwound through Lua's C code,
        // and left a state that can be neither used nor closed.
        let result = panic::catch_unwind(AssertUnwindSafe(|| work(lua)))
            .unwrap_or_else(|_| process::abort());
        lua.set_top(0);
        match lua.end_run() {
            Some(stop) => Err(stop.or_located(result.err().and_then(|it| it.location().cloned()))),
            None => result,
        }
    }

    fn enter_timed<T>(&self, work: impl FnOnce(Stack<'_>) -> Result<T, Error>) -> Result<T, Error> {
        self.enter(|lua| {
            lua.begin_run();
            // If the sandbox is already cancelled, this makes the first instruction raise.
            lua.is_stopped();
            work(lua)
        })
    }
}

fn no_function(path: &KeyPath, found: &str) -> Error {
    let hint = match path.keys() {
        [Key::Name(name)] if name.contains('.') => "name a function inside a table by a `KeyPath`",
        _ => "define the function, without `local`",
    };
    let message = format!("`{path}` must be a function, but is {found}");
    Error::new(ErrorKind::Data, message).at(path.clone()).with_hint(hint)
}

/// Runs `body`, which may raise, on all the values of the stack.
fn execute(lua: Stack<'_>, body: impl FnOnce(Stack<'_>) + Copy) -> Result<(), Error> {
    lua.push_native(failure::describe, 0);
    lua.insert(1);
    let outcome = lua.protect_with(1, lua.top() - 1, body);
    lua.remove(1);
    outcome.map_err(|failed| failed.into_error(lua, ErrorKind::Runtime))
}

/// Pushes what lies at `keys` below the globals, or nil. Runs no metamethod.
fn push_at(lua: Stack<'_>, keys: &[Key]) {
    lua.push_globals();
    for key in keys {
        if lua.type_of(-1) == Type::Table {
            data::push_key(lua, key);
            lua.raw_get(-2);
        } else {
            lua.push_nil();
        }
        lua.remove(-2);
    }
}

impl fmt::Debug for Sandbox {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limits = &self.state.stack().context().limits;
        formatter.debug_struct("Sandbox").field("limits", limits).finish_non_exhaustive()
    }
}
