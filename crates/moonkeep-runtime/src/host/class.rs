//! The methods of a type of object.

use std::any::{Any, TypeId};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::object::name_of;
use super::panics::Contained;
use super::{Function, Receiver};
use crate::{Doc, ErrorKind, HostError, Object};

/// Tells the size of an `Object<T>`, unless the object is in use.
pub(crate) type Measure = Arc<dyn Fn(&dyn Any) -> Option<usize> + Send + Sync>;

/// What scripts can do with an [`Object<T>`]: the methods that they call with `:`.
///
/// ```
/// # use moonkeep_runtime::{Class, Object, Sandbox, Source};
/// struct Buffer(Vec<String>);
///
/// let class = Class::<Buffer>::new("Buffer")
///     .method("line", |buffer, number: usize| Ok(buffer.0.get(number.wrapping_sub(1)).cloned()))
///     .method_mut("append", |buffer, line: String| Ok(buffer.0.push(line)))
///     .size(|buffer| buffer.0.iter().map(|line| size_of::<String>() + line.len()).sum());
/// let mut sandbox = Sandbox::builder()
///     .class(class)
///     .function("app.new_buffer", |()| Ok(Object::new(Buffer(Vec::new()))))
///     .build()?;
///
/// let script = "local buffer = app.new_buffer() buffer:append('first') return buffer:line(1)";
/// assert_eq!(sandbox.eval::<String>(&Source::new("plugin.lua", script))?, "first");
/// # Ok::<(), moonkeep_runtime::Error>(())
/// ```
#[must_use]
pub struct Class<T> {
    pub(super) erased: AnyClass,
    value: PhantomData<fn(T)>,
}

/// A [`Class`] of any type.
#[derive(Clone)]
pub(crate) struct AnyClass {
    pub(crate) name: String,
    pub(crate) type_id: TypeId,
    /// The name of the Rust type, by which an argument asks for this class.
    pub(crate) type_name: &'static str,
    pub(crate) doc: Doc,
    pub(crate) methods: Vec<Method>,
    pub(crate) measure: Option<Measure>,
}

#[derive(Clone)]
pub(crate) struct Method {
    pub(crate) name: String,
    pub(crate) function: Arc<Function>,
    pub(crate) doc: Doc,
}

impl<T: Send + 'static> Class<T> {
    /// A class without methods. `name` appears in errors, in `tostring` and in definitions.
    pub fn new(name: &str) -> Self {
        let erased = AnyClass {
            name: name.to_owned(),
            type_id: TypeId::of::<T>(),
            type_name: name_of::<T>(),
            doc: Doc::default(),
            methods: Vec::new(),
            measure: None,
        };
        Self { erased, value: PhantomData }
    }

    /// Adds a method that reads the value. Its arguments, results and errors are those of a
    /// [host function](crate::HostTable::function).
    pub fn method<A: DeserializeOwned, R: Serialize>(
        self,
        name: &str,
        method: impl Fn(&T, A) -> Result<R, HostError> + Send + Sync + 'static,
    ) -> Self {
        let call =
            move |object: &Object<T>, arguments| object.with(|value| method(value, arguments))?;
        self.add(name, |full_name| Function::new(full_name, call))
    }

    /// Adds a method that changes the value. If it calls back into Lua, the script cannot use the
    /// object meanwhile.
    pub fn method_mut<A: DeserializeOwned, R: Serialize>(
        self,
        name: &str,
        method: impl Fn(&mut T, A) -> Result<R, HostError> + Send + Sync + 'static,
    ) -> Self {
        let call = move |object: &Object<T>, arguments| {
            object.with_mut(|value| method(value, arguments))?
        };
        self.add(name, |full_name| Function::new(full_name, call))
    }

    /// Adds a method that [awaits](crate::HostTable::async_function). It gets the object and not
    /// the value, since other calls may use the value while it waits.
    #[cfg(feature = "async")]
    pub fn async_method<A, R, F>(
        self,
        name: &str,
        method: impl Fn(Object<T>, A) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned,
        R: Serialize,
        F: Future<Output = Result<R, HostError>> + Send + 'static,
    {
        self.add(name, |full_name| Function::new_async(full_name, method))
    }

    /// Refuses calls of the latest method without this [permission](crate::HostTable::needs).
    ///
    /// # Panics
    /// If the class has no method yet.
    pub fn needs(mut self, permission: &str) -> Self {
        let method = self.erased.methods.last_mut().expect("`needs` must follow a method");
        Arc::make_mut(&mut method.function).needs = Some(permission.to_owned());
        self
    }

    /// Charges each object's size to the memory limit, for as long as Lua holds the object.
    ///
    /// `size` tells how many bytes a value owns on the heap. It is asked when the object goes to
    /// Lua, and after each method or host function that got the object, so it should be quick. Of a
    /// [lent](Object::lend) object, only the growth is charged.
    pub fn size(mut self, size: impl Fn(&T) -> usize + Send + Sync + 'static) -> Self {
        let size = Contained::new(size);
        self.erased.measure =
            Some(Arc::new(move |object| match object.downcast_ref::<Object<T>>()?.with(&*size) {
                Ok(size) => Some(size),
                Err(error) => (error.kind() == ErrorKind::Expired).then_some(0),
            }));
        self
    }

    /// Describes the latest method for [definitions](crate::HostTable::definitions), or the class
    /// itself if it has no method yet.
    pub fn doc(mut self, doc: impl Into<Doc>) -> Self {
        match self.erased.methods.last_mut() {
            Some(method) => method.doc = doc.into(),
            None => self.erased.doc = doc.into(),
        }
        self
    }

    fn add(mut self, name: &str, function: impl FnOnce(String) -> Function) -> Self {
        let mut function = function(format!("{}:{name}", self.erased.name));
        function.receiver = Some(Receiver { type_id: TypeId::of::<T>(), name: name_of::<T>() });
        let function = Arc::new(function);
        self.erased.methods.retain(|method| method.name != name);
        self.erased.methods.push(Method { name: name.to_owned(), function, doc: Doc::default() });
        self
    }
}

impl<T> Clone for Class<T> {
    fn clone(&self) -> Self {
        Self { erased: self.erased.clone(), value: PhantomData }
    }
}

impl<T> fmt::Debug for Class<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let methods: Vec<_> = self.erased.methods.iter().map(|method| &method.name).collect();
        formatter
            .debug_struct("Class")
            .field("name", &self.erased.name)
            .field("methods", &methods)
            .finish()
    }
}
