//! What the host gives to scripts.

use std::ffi::c_int;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use moonkeep_value::Value;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::data::{self, Subject};
use crate::failure::raising;
use crate::vm::{Stack, Type};
use crate::{Error, ErrorKind};

/// Why a host function failed. `?` makes one from any error, and `.into()` from a string.
///
/// The script sees its text, as an error that `pcall` can catch.
pub type HostError = Box<dyn std::error::Error + Send + Sync>;

/// A host function with its types erased. It reads its arguments from the stack.
pub(crate) type Function = Arc<dyn Fn(Stack<'_>) -> Result<Vec<Value>, Error> + Send + Sync>;

/// Functions and values that a script receives as one table, from
/// [`Sandbox::call_with`](crate::Sandbox::call_with).
///
/// ```
/// # use moonkeep_runtime::{HostTable, Sandbox, Source};
/// let ctx = HostTable::new()
///     .value("user", "Ada")
///     .function("text.join", |(left, right): (String, String)| Ok(left + &right));
///
/// let mut sandbox = Sandbox::builder().build()?;
/// let script = "function run(ctx, greeting) return ctx.text.join(greeting, ctx.user) end";
/// sandbox.run(&Source::new("plugin.lua", script))?;
/// assert_eq!(sandbox.call_with::<String>("run", &ctx, "Hi ")?, "Hi Ada");
/// # Ok::<(), moonkeep_runtime::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct HostTable {
    entries: Vec<(String, Entry)>,
}

#[derive(Clone)]
enum Entry {
    Function(Function),
    Value(Result<Value, Error>),
}

impl HostTable {
    /// An empty table.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a function. A dotted name such as `"fs.read"` makes the tables on its way, and a later
    /// entry replaces an earlier one.
    ///
    /// A tuple or an array stands for several arguments or results, `()` for none, and any other
    /// type for one.
    /// As in Lua, a missing argument is `nil`, which an `Option` accepts, and extra ones are
    /// ignored. A wrong argument, an `Err` and a panic each raise an error in the script.
    pub fn function<A, R>(
        mut self,
        name: &str,
        function: impl Fn(A) -> Result<R, HostError> + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned,
        R: Serialize,
    {
        let own_name = name.to_owned();
        let erased = move |lua: Stack<'_>| {
            let subject = Subject::Arguments(&own_name);
            let arguments = data::copy_out(lua, 1, subject)?;
            contain(&own_name, || {
                let arguments = data::from_values(arguments, subject)?;
                match lua.context().meter.aside(|| function(arguments))? {
                    Ok(results) => data::to_values(&results),
                    Err(cause) => Err(Error::new(ErrorKind::Host, format!("{own_name}: {cause}"))),
                }
            })
        };
        self.entries.push((name.to_owned(), Entry::Function(Arc::new(erased))));
        self
    }

    /// Adds a copy of a value, under a name as for [`function`](Self::function). If Lua cannot hold
    /// it, using the table is an error.
    pub fn value(mut self, name: &str, value: impl Serialize) -> Self {
        self.entries.push((name.to_owned(), Entry::Value(data::to_value(&value))));
        self
    }

    pub(crate) fn outermost_names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter_map(|(name, _)| name.split('.').next())
    }

    /// Has the sandbox keep the functions, as [`HostTable::fill`] needs.
    pub(crate) fn register(&self, lua: Stack<'_>) -> Result<(), Error> {
        let mut functions = lua.context().functions.borrow_mut();
        for (_, entry) in &self.entries {
            match entry {
                Entry::Function(function) => _ = functions.insert(id(function), function.clone()),
                Entry::Value(Ok(_)) => {}
                Entry::Value(Err(error)) => return Err(error.clone()),
            }
        }
        Ok(())
    }

    /// Writes the entries into the table on top. May raise.
    pub(crate) fn fill(&self, lua: Stack<'_>) {
        let table = lua.top();
        for (name, entry) in &self.entries {
            let mut parts = name.split('.');
            let last = parts.next_back().unwrap_or_default();
            lua.push_copy(table);
            parts.for_each(|part| descend(lua, part));
            lua.push_bytes(last.as_bytes());
            match entry {
                Entry::Function(function) => {
                    lua.push_integer(id(function) as i64);
                    lua.push_native(call_host, 1);
                }
                Entry::Value(value) => data::push(lua, value.as_ref().unwrap_or(&Value::Nil)),
            }
            lua.raw_set(-3);
            lua.set_top(table);
        }
    }
}

/// Leaves out the values, which may be secrets.
impl fmt::Debug for HostTable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.entries.iter().map(|(name, _)| name)).finish()
    }
}

fn id(function: &Function) -> usize {
    Arc::as_ptr(function).addr()
}

/// Replaces the table on top with its table `name`, which is made if need be.
fn descend(lua: Stack<'_>, name: &str) {
    lua.push_bytes(name.as_bytes());
    lua.raw_get(-2);
    if lua.type_of(-1) != Type::Table {
        lua.pop(1);
        lua.push_table(0, 0);
        lua.push_bytes(name.as_bytes());
        lua.push_copy(-2);
        lua.raw_set(-4);
    }
    lua.remove(-2);
}

extern "C-unwind" fn call_host(lua: Stack<'_>) -> c_int {
    raising(lua, || {
        let functions = lua.context().functions.borrow();
        let function = lua.integer(Stack::upvalue(1)).and_then(|id| functions.get(&(id as usize)));
        let results = function.map_or(Ok(Vec::new()), |function| function(lua))?;
        lua.set_top(0);
        lua.protect(0, |lua| results.iter().for_each(|result| data::push(lua, result)))
            .map_err(|failed| failed.into_error(lua, ErrorKind::Runtime))?;
        Ok(lua.top())
    })
}

/// Runs the host's code, and keeps a panic from unwinding through Lua.
pub(crate) fn contain<T>(name: &str, host: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    // The panic's text is for the host's panic hook. It could tell the script a secret.
    panic::catch_unwind(AssertUnwindSafe(host)).unwrap_or_else(|mut payload| {
        // Dropping the payload runs the host's code as well.
        while let Err(next) = panic::catch_unwind(AssertUnwindSafe(|| drop(payload))) {
            payload = next;
        }
        let error = Error::new(ErrorKind::Host, format!("the host function `{name}` panicked"));
        Err(error.with_hint("this is a fault of the app, so report it to its makers"))
    })
}
