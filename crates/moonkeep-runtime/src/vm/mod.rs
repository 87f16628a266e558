//! One Lua state behind a lock, and what the host can do with it.
//!
//! **Invariant:** no type of `mlua` leaves this module, which takes and gives [`Data`] instead.
//! That keeps `mlua` out of the public API, and it is why a state may move between threads.
//!
//! Values are made and read with `mlua`'s safe types. Only [`raw`] has `unsafe` code.

mod clock;
mod context;
mod copy;
mod failure;
mod gaps;
mod hosted;
mod kept;
mod meter;
mod push;
#[expect(unsafe_code, reason = "the limits need Lua's C API; the module says why")]
mod raw;
#[cfg(feature = "async")]
mod task;

use std::sync::Arc;

use moonkeep_value::{Key, KeyPath, Source, Value};
use parking_lot::ReentrantMutex;

use self::context::Context;
pub(crate) use self::context::Options;
pub(crate) use self::kept::Kept;
pub(crate) use self::meter::CallLimits;
use self::meter::Usage;
use self::raw::{Callee, State};
#[cfg(feature = "async")]
pub(crate) use self::task::Task;
use crate::data::{Data, Row, Subject};
use crate::{Error, ErrorKind, HostTable};

/// The lock is reentrant, because a host function may call back into the sandbox that called it.
pub(crate) struct Vm(Arc<ReentrantMutex<State>>);

impl Vm {
    pub(crate) fn new(options: Options, globals: &HostTable) -> Result<Self, Error> {
        let state = State::new(|raw| Context::new(options, raw))?;
        let filled = state.fill(&state.handles().globals, globals);
        state.conclude(filled)?;
        let vm = Self(Arc::new(ReentrantMutex::new(state)));
        vm.0.lock().link.attach(&vm);
        Ok(vm)
    }

    /// Runs a script. What it returns is copied only if there is a row for it.
    pub(crate) fn run(
        &self,
        limits: &CallLimits,
        source: &Source,
        results: Option<&mut Row>,
    ) -> Result<(), Error> {
        self.enter(limits, |context| {
            context.call(Callee::Function(&context.compile(source)?), &[], results)
        })
    }

    /// Compiles a script, and keeps its function.
    pub(crate) fn load(&self, limits: &CallLimits, source: &Source) -> Result<Kept, Error> {
        self.enter(limits, |context| context.keep(context.compile(source)?))
    }

    pub(crate) fn call(
        &self,
        limits: &CallLimits,
        path: &KeyPath,
        arguments: &[Data],
        results: &mut Row,
    ) -> Result<(), Error> {
        self.enter(limits, |context| {
            context.call(Callee::Function(&context.function(path)?), arguments, Some(results))
        })
    }

    /// Keeps the function that lies at `path` below the globals.
    pub(crate) fn function(&self, limits: &CallLimits, path: &KeyPath) -> Result<Kept, Error> {
        self.enter(limits, |context| context.keep(context.function(path)?))
    }

    pub(crate) fn global(&self, limits: &CallLimits, name: &str) -> Result<Value, Error> {
        self.enter(limits, |context| {
            let value = context.find(&[Key::from(name)])?;
            let mut copy = context.copy_out(1, &|_| Ok(value.clone()), Subject::Global(name))?;
            Ok(copy.take_first().into_value())
        })
    }

    pub(crate) fn has_function(&self, limits: &CallLimits, path: &KeyPath) -> Result<bool, Error> {
        self.enter(limits, |context| Ok(context.find(path.keys())?.is_function()))
    }

    /// The names of the globals that are not those of the standard library, in no order.
    pub(crate) fn global_names(&self) -> Vec<String> {
        let context = self.0.lock();
        context.memory.without_limit(|| {
            let entries = context.handles().globals.pairs::<mlua::Value, mlua::Value>().flatten();
            let names =
                entries.filter_map(|(key, _)| Some(key.as_string()?.to_str().ok()?.to_owned()));
            names.filter(|name| !raw::has_global(name)).collect()
        })
    }

    /// Waits until no other thread uses the state, and then runs `work` under the limits.
    #[inline]
    fn enter<T>(
        &self,
        limits: &CallLimits,
        work: impl FnOnce(&Context) -> Result<T, Error>,
    ) -> Result<T, Error> {
        // The wait has an end, since the other thread may be waiting for this one, or be abandoned.
        let state = self.0.try_lock_for(limits.time).ok_or_else(busy)?;
        state.run(limits, &mut Usage::default(), |context| {
            if context.meter.began_overdue() {
                context.check()?;
            }
            work(context)
        })
    }
}

fn busy() -> Error {
    Error::new(
        ErrorKind::Busy,
        "the sandbox stayed in use by another thread for the whole time limit",
    )
}

impl Context {
    /// What lies at `keys` below the globals, or nil. Runs no metamethod.
    fn find(&self, keys: &[Key]) -> Result<mlua::Value, Error> {
        let mut value = mlua::Value::Table(self.handles().globals.clone());
        for key in keys {
            let Some(table) = value.as_table() else { return Ok(mlua::Value::Nil) };
            let found = match key {
                Key::Index(index) => table.raw_get(*index),
                Key::Name(name) => table.raw_get(name.as_str()),
            };
            value = found.map_err(Error::from_mlua)?;
        }
        Ok(value)
    }

    fn function(&self, path: &KeyPath) -> Result<mlua::Function, Error> {
        let found = match self.find(path.keys())? {
            mlua::Value::Function(function) => return Ok(function),
            mlua::Value::Integer(_) => "number",
            other => other.type_name(),
        };
        let hint = match path.keys() {
            [Key::Name(name)] if name.contains('.') => {
                "name a function inside a table by a `KeyPath`"
            }
            _ => "define the function, without `local`",
        };
        let message = format!("`{path}` must be a function, but is {found}");
        Err(Error::new(ErrorKind::Data, message).at(path.clone()).with_hint(hint))
    }
}
