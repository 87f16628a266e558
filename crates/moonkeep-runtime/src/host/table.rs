//! Declarations of functions, values and classes.

use std::fmt;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};

use super::{AnyClass, Function};
use crate::data::{self, Data, handle};
use crate::definitions::Definitions;
use crate::{Class, Doc, Error, HostError};

/// An API for scripts: functions, values and classes, declared once for any number of sandboxes.
///
/// A script gets it as its [globals](crate::SandboxBuilder::globals), or as one table. It is a serde
/// type, so that table can be any argument or result. Cloning it is cheap.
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
    entries: Arc<Vec<Entry>>,
    classes: Arc<Vec<AnyClass>>,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) item: Item,
    pub(crate) doc: Doc,
}

#[derive(Clone)]
pub(crate) enum Item {
    Function(Arc<Function>),
    Value(Result<Data, Error>),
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
    ///
    /// Arguments and results can be, or contain, a [`Callback`](crate::Callback) or an
    /// [`Object`](crate::Object). The error of a callback that `?` passes on reaches the script
    /// unchanged.
    pub fn function<A, R>(
        self,
        name: &str,
        function: impl Fn(A) -> Result<R, HostError> + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned,
        R: Serialize,
    {
        let function = Function::new(name.to_owned(), move |&(), arguments| function(arguments));
        self.add(name, Item::Function(Arc::new(function)))
    }

    /// Adds a function that awaits. To a script it is an ordinary function, also inside its own
    /// coroutines, but it works only in an [async call](crate::Callback::call_async).
    ///
    /// The wait counts towards the total time alone. When that is over or the call is cancelled, the
    /// future is dropped.
    ///
    /// ```
    /// # use moonkeep_runtime::{HostTable, Sandbox, Source};
    /// # async fn download(url: &str) -> std::io::Result<String> { Ok(format!("<{url}>")) }
    /// # futures_executor::block_on(async {
    /// let api = HostTable::new()
    ///     .async_function("fetch", |url: String| async move { Ok(download(&url).await?) });
    /// let mut sandbox = Sandbox::builder().globals(api).build()?;
    /// sandbox.run(&Source::new("plugin.lua", "function size(url) return #fetch(url) end"))?;
    /// assert_eq!(sandbox.call_async::<usize>("size", "example").await?, 9);
    /// # Ok::<(), moonkeep_runtime::Error>(())
    /// # }).unwrap();
    /// ```
    #[cfg(feature = "async")]
    pub fn async_function<A, R, F>(
        self,
        name: &str,
        function: impl Fn(A) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned,
        R: Serialize,
        F: Future<Output = Result<R, HostError>> + Send + 'static,
    {
        let function =
            Function::new_async(name.to_owned(), move |(), arguments| function(arguments));
        self.add(name, Item::Function(Arc::new(function)))
    }

    /// Adds a copy of a value, under a name as for [`function`](Self::function). If Lua cannot hold
    /// it, using the table is an error.
    pub fn value(self, name: &str, value: impl Serialize) -> Self {
        self.add(name, Item::Value(data::to_data(&value)))
    }

    /// Lets a sandbox that has got this table hold objects of `T`. A later class for the same type
    /// replaces an earlier one.
    pub fn class<T: Send + 'static>(self, class: Class<T>) -> Self {
        self.add_class(class.erased)
    }

    /// Describes the latest function or value, for [`definitions`](Self::definitions).
    pub fn doc(mut self, doc: impl Into<Doc>) -> Self {
        if let Some(entry) = Arc::make_mut(&mut self.entries).last_mut() {
            entry.doc = doc.into();
        }
        self
    }

    /// Refuses calls of the latest function in any sandbox that lacks this
    /// [permission](crate::SandboxBuilder::permission).
    ///
    /// ```
    /// # use moonkeep_runtime::{ErrorKind, HostTable, Sandbox, Source};
    /// let api = HostTable::new().function("clipboard", |()| Ok("text")).needs("clipboard:read");
    /// let script = Source::new("plugin.lua", "clipboard()");
    /// let refusal = Sandbox::builder().globals(api.clone()).build()?.run(&script).unwrap_err();
    /// assert_eq!(refusal.kind(), ErrorKind::NotPermitted);
    /// Sandbox::builder().globals(api).permission("clipboard:read").build()?.run(&script)?;
    /// # Ok::<(), moonkeep_runtime::Error>(())
    /// ```
    ///
    /// # Panics
    /// If the latest entry is not a function, since that would leave something unguarded.
    pub fn needs(mut self, permission: &str) -> Self {
        match Arc::make_mut(&mut self.entries).last_mut().map(|entry| &mut entry.item) {
            Some(Item::Function(function)) => {
                Arc::make_mut(function).needs = Some(permission.to_owned())
            }
            _ => panic!("`needs` must follow a function"),
        }
        self
    }

    /// The names of its functions and values.
    #[doc(hidden)]
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.name.as_str())
    }

    /// The permission of each function and method that [needs](Self::needs) one.
    #[doc(hidden)]
    pub fn permissions(&self) -> impl Iterator<Item = &str> {
        let functions = self.entries.iter().filter_map(|entry| match &entry.item {
            Item::Function(function) => Some(function),
            Item::Value(_) => None,
        });
        let methods = self.classes.iter().flat_map(|it| &it.methods).map(|it| &it.function);
        functions.chain(methods).filter_map(|function| function.needs.as_deref())
    }

    /// The text of a file that tells the Lua language server about these globals and classes.
    ///
    /// The types of parameters follow from the Rust types. Their names, the results and the
    /// descriptions come from [`doc`](Self::doc).
    ///
    /// ```
    /// # use moonkeep_runtime::{Doc, HostTable};
    /// let api = HostTable::new()
    ///     .function("shout", |text: String| Ok(text.to_uppercase()))
    ///     .doc(Doc::new("Makes it loud.").param("text").returns("string"));
    /// let expected = "---@meta
    ///
    /// --- Makes it loud.
    /// ---@param text string
    /// ---@return string
    /// function shout(text) end
    /// ";
    /// assert_eq!(api.definitions(), expected);
    /// ```
    pub fn definitions(&self) -> String {
        Definitions(self).to_string()
    }

    /// Adds all that `other` declares, after what this table has.
    pub(crate) fn merge(mut self, other: Self) -> Self {
        if self.entries.is_empty() {
            self.entries = other.entries;
        } else {
            Arc::make_mut(&mut self.entries).extend(other.entries.iter().cloned());
        }
        other.classes.iter().cloned().fold(self, Self::add_class)
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub(crate) fn classes(&self) -> &[AnyClass] {
        &self.classes
    }

    fn add(mut self, name: &str, item: Item) -> Self {
        let entry = Entry { name: name.to_owned(), item, doc: Doc::default() };
        Arc::make_mut(&mut self.entries).push(entry);
        self
    }

    fn add_class(mut self, class: AnyClass) -> Self {
        let classes = Arc::make_mut(&mut self.classes);
        classes.retain(|earlier| earlier.type_id != class.type_id);
        classes.push(class);
        self
    }
}

/// Leaves out the values, which may be secrets.
impl fmt::Debug for HostTable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.entries.iter().map(|entry| &entry.name)).finish()
    }
}

/// A sandbox gets a new table with these entries. Other formats refuse it.
impl Serialize for HostTable {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        handle::serialize(Data::HostTable(self.clone()), serializer)
    }
}
