//! Rust values that scripts can hold.

#![expect(unsafe_code, reason = "a lent object holds a reference without its lifetime")]

use std::any::{self, Any, TypeId};
use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, mem};

use parking_lot::{ReentrantMutex, ReentrantMutexGuard};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::panics::Contained;
use crate::data::Data;
use crate::data::handle::{self, Handle};
use crate::{Error, ErrorKind};

/// How long a use waits for another thread's. Two threads could otherwise wait for each other.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// A Rust value that the host and scripts share. Scripts call the methods of its
/// [`Class`](crate::Class), and cannot see inside it.
///
/// It is a serde type, so it can be an argument or a result wherever a
/// [`Callback`](crate::Callback) can. Clones share the value, which lives until the host has dropped
/// its clones and Lua has collected its own. A value that keeps a callback that in turn reaches the
/// object lives as long as the sandbox. A panic in the value's destructor reaches only the panic hook.
pub struct Object<T>(Arc<Shared<T>>);

struct Shared<T> {
    /// Reentrant, because a method may call a script that calls another method.
    slot: Contained<ReentrantMutex<RefCell<Slot<T>>>>,
    is_lent: bool,
}

enum Slot<T> {
    Owned(T),
    /// The reference that [`Object::lend`] holds. It empties the slot before it returns.
    Lent(NonNull<T>),
    Empty,
}

// SAFETY: the pointer stands for a `&mut T`, which is `Send` if `T` is.
unsafe impl<T: Send> Send for Slot<T> {}

impl<T: Send + 'static> Object<T> {
    /// An object that owns `value`.
    pub fn new(value: T) -> Self {
        Self::from_slot(Slot::Owned(value))
    }

    /// Makes an object of `value` for as long as `scope` runs. A script that keeps the object gets
    /// an [`Expired`](ErrorKind::Expired) error when it uses it later.
    ///
    /// ```
    /// # use moonkeep_runtime::{Class, ErrorKind, Object, Sandbox, Source};
    /// let class = Class::<String>::new("Text").method_mut("add", |text, more: String| {
    ///     text.push_str(&more);
    ///     Ok(())
    /// });
    /// let mut sandbox = Sandbox::builder().class(class).build()?;
    /// let script = "function edit(text) KEPT = text text:add('!') end
    ///               function later() KEPT:add('?') end";
    /// sandbox.run(&Source::new("plugin.lua", script))?;
    ///
    /// let mut text = String::from("Hello");
    /// Object::lend(&mut text, |text| sandbox.call::<()>("edit", text))?;
    /// assert_eq!(text, "Hello!");
    /// assert_eq!(sandbox.call::<()>("later", ()).unwrap_err().kind(), ErrorKind::Expired);
    /// # Ok::<(), moonkeep_runtime::Error>(())
    /// ```
    ///
    /// An async call outlasts any scope. Give it an object that owns the value, and
    /// [`take`](Self::take) the value back afterwards.
    pub fn lend<R>(value: &mut T, scope: impl FnOnce(&Self) -> R) -> R {
        /// Ends the loan, also after a panic.
        struct Loan<T>(Object<T>);
        impl<T> Drop for Loan<T> {
            fn drop(&mut self) {
                // The lock waits for a use on another thread. On this thread each use began inside
                // the scope, and so has ended.
                self.0.0.slot.lock().replace(Slot::Empty);
            }
        }
        let loan = Loan(Self::from_slot(Slot::Lent(NonNull::from(value))));
        scope(&loan.0)
    }

    /// Reads the value.
    ///
    /// # Errors
    /// The loan has ended or the value was taken, a call further out is changing it, or another
    /// thread has been using it for five seconds.
    #[inline]
    pub fn with<R>(&self, read: impl FnOnce(&T) -> R) -> Result<R, Error> {
        let lock = self.lock()?;
        let slot = lock.try_borrow().map_err(|_| Self::busy())?;
        match &*slot {
            Slot::Owned(value) => Ok(read(value)),
            // SAFETY: the loan cannot end while the lock is held, and the slot is not being changed.
            Slot::Lent(value) => Ok(read(unsafe { value.as_ref() })),
            Slot::Empty => Err(self.expired()),
        }
    }

    /// Changes the value.
    ///
    /// # Errors
    /// As for [`with`](Self::with), and also if a call further out is reading it.
    #[inline]
    pub fn with_mut<R>(&self, change: impl FnOnce(&mut T) -> R) -> Result<R, Error> {
        let lock = self.lock()?;
        let mut slot = lock.try_borrow_mut().map_err(|_| Self::busy())?;
        match &mut *slot {
            Slot::Owned(value) => Ok(change(value)),
            // SAFETY: the loan cannot end while the lock is held, and this is the slot's only use.
            Slot::Lent(value) => Ok(change(unsafe { value.as_mut() })),
            Slot::Empty => Err(self.expired()),
        }
    }

    /// Takes the value out. Every later use of the object fails, in Lua too.
    ///
    /// # Errors
    /// As for [`with_mut`](Self::with_mut), and also if the value is only lent.
    pub fn take(&self) -> Result<T, Error> {
        let lock = self.lock()?;
        let mut slot = lock.try_borrow_mut().map_err(|_| Self::busy())?;
        match mem::replace(&mut *slot, Slot::Empty) {
            Slot::Owned(value) => Ok(value),
            Slot::Empty => Err(self.expired()),
            lent @ Slot::Lent(_) => {
                *slot = lent;
                let message = format!("the {} is only lent, so it cannot be taken", name_of::<T>());
                Err(Error::new(ErrorKind::Busy, message).with_hint("make a copy of it instead"))
            }
        }
    }

    fn from_slot(slot: Slot<T>) -> Self {
        let is_lent = matches!(slot, Slot::Lent(_));
        let slot = Contained::new(ReentrantMutex::new(RefCell::new(slot)));
        Self(Arc::new(Shared { slot, is_lent }))
    }

    #[inline]
    fn lock(&self) -> Result<ReentrantMutexGuard<'_, RefCell<Slot<T>>>, Error> {
        self.0.slot.try_lock_for(LONGEST_WAIT).ok_or_else(Self::busy)
    }

    #[cold]
    fn busy() -> Error {
        Error::new(ErrorKind::Busy, format!("the {} is in use by another call", name_of::<T>()))
    }

    #[cold]
    fn expired(&self) -> Error {
        let cause = if self.0.is_lent {
            "was lent for a call that has ended"
        } else {
            "has been taken back"
        };
        Error::new(ErrorKind::Expired, format!("the {} {cause}", name_of::<T>()))
    }
}

/// The name of a type, without its modules and its parameters.
pub(super) fn name_of<T>() -> &'static str {
    let path = any::type_name::<T>().split('<').next().unwrap_or_default();
    path.rsplit("::").next().unwrap_or_default()
}

impl<T> Clone for Object<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// Leaves out the value, which may be a secret or in use.
impl<T> fmt::Debug for Object<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Object<{}>", name_of::<T>())
    }
}

impl<T: Send + 'static> Handle for Object<T> {
    const KIND: handle::Kind = handle::Kind::Object;

    fn expecting(formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(name_of::<T>())
    }

    #[inline]
    fn from_data(data: Data) -> Result<Self, &'static str> {
        let Data::Object(AnyObject(object)) = &data else { return Err(data.kind()) };
        let any: Arc<dyn Any + Send + Sync> = object.clone();
        any.downcast().map(Self).map_err(|_| data.kind())
    }

    fn placeholder() -> Self {
        Self::from_slot(Slot::Empty)
    }
}

impl<'de, T: Send + 'static> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        handle::deserialize(deserializer)
    }
}

/// A sandbox that has the [`Class`](crate::Class) of `T` gets the object. Other formats refuse it.
impl<T: Send + 'static> Serialize for Object<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        handle::serialize(Data::Object(AnyObject(self.0.clone())), serializer)
    }
}

/// An [`Object`] of any type.
#[derive(Clone)]
pub(crate) struct AnyObject(Arc<dyn Erased>);

trait Erased: Any + Send + Sync {
    fn value_type(&self) -> TypeId;
    fn type_name(&self) -> &'static str;
    fn typed(self: Arc<Self>) -> Box<dyn Any>;
    fn is_lent(&self) -> bool;
}

impl<T: Send + 'static> Erased for Shared<T> {
    fn value_type(&self) -> TypeId {
        TypeId::of::<T>()
    }

    fn type_name(&self) -> &'static str {
        name_of::<T>()
    }

    fn typed(self: Arc<Self>) -> Box<dyn Any> {
        Box::new(Object(self))
    }

    fn is_lent(&self) -> bool {
        self.is_lent
    }
}

impl AnyObject {
    /// The `Object<T>` that this stands for.
    pub(crate) fn typed(&self) -> Box<dyn Any> {
        self.0.clone().typed()
    }

    pub(crate) fn type_name(&self) -> &'static str {
        self.0.type_name()
    }

    pub(crate) fn value_type(&self) -> TypeId {
        self.0.value_type()
    }

    /// What tells the object from all others that are alive.
    pub(crate) fn address(&self) -> *const c_void {
        Arc::as_ptr(&self.0).cast()
    }

    pub(crate) fn is_lent(&self) -> bool {
        self.0.is_lent()
    }

    /// The size of the value itself, without what it points to.
    pub(crate) fn inline_size(&self) -> usize {
        size_of_val(&*self.0)
    }

    pub(crate) fn has_no_class(&self) -> Error {
        let name = self.type_name();
        Error::new(ErrorKind::Data, format!("bad value from the host: {name} has no class here"))
            .with_hint("give the sandbox a `Class` for the type, with `SandboxBuilder::class`")
    }
}
