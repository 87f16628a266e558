//! Lua values that the host keeps: callbacks, and the threads of async calls.

use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use mlua::{IntoLua, RegistryKey};
use parking_lot::{Mutex, ReentrantMutex};

use super::{CallLimits, Callee, Context, State, Vm};
use crate::data::{Data, Row};
use crate::{Error, ErrorKind, Limits};

/// What one kept value is charged to the memory limit. It covers the handle and a place for it in
/// the host's own collection, so that a script cannot fill the host's memory with callbacks.
const CHARGE: usize = 256;

/// The way from a kept value to its sandbox, which it does not keep alive.
#[derive(Default)]
pub(super) struct Link {
    limits: Limits,
    state: OnceLock<Weak<ReentrantMutex<State>>>,
    /// Values that were dropped, perhaps on another thread, and that Lua has yet to let go of.
    dropped: Mutex<Vec<RegistryKey>>,
    has_dropped: AtomicBool,
}

impl Link {
    pub(super) fn new(limits: Limits) -> Self {
        Self { limits, ..Self::default() }
    }

    pub(super) fn attach(&self, vm: &Vm) {
        _ = self.state.set(Arc::downgrade(&vm.0));
    }

    /// What tells this sandbox from all others that are alive.
    pub(super) fn id(&self) -> usize {
        (&raw const *self).addr()
    }
}

/// A place in Lua's registry. The default belongs to no sandbox.
#[derive(Default)]
pub(crate) struct Kept {
    key: Option<RegistryKey>,
    link: Arc<Link>,
}

impl Kept {
    /// Those of its sandbox.
    pub(crate) fn limits(&self) -> CallLimits {
        self.link.limits.into()
    }

    /// Calls the value.
    #[inline]
    pub(crate) fn call(
        &self,
        limits: &CallLimits,
        arguments: &[Data],
        results: &mut Row,
    ) -> Result<(), Error> {
        (self.vm()?)
            .enter(limits, |context| context.call(Callee::Kept(self), arguments, Some(results)))
            .map_err(|error| self.claim(error))
    }

    /// Marks an error as one of this sandbox's own scripts.
    pub(super) fn claim(&self, error: Error) -> Error {
        error.with_origin(self.link.id())
    }

    #[inline]
    pub(super) fn vm(&self) -> Result<Vm, Error> {
        self.link.state.get().and_then(Weak::upgrade).map(Vm).ok_or_else(|| {
            Error::new(ErrorKind::Expired, "the sandbox of this callback is gone")
                .with_hint("drop a sandbox's callbacks together with it")
        })
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        self.link.dropped.lock().extend(self.key.take());
        self.link.has_dropped.store(true, Ordering::Release);
    }
}

impl Context {
    pub(super) fn keep(&self, value: impl IntoLua) -> Result<Kept, Error> {
        self.release_kept();
        self.charge(CHARGE)?;
        match self.handles().lua.create_registry_value(value) {
            Ok(key) => Ok(Kept { key: Some(key), link: self.link.clone() }),
            Err(error) => {
                self.memory.refund(CHARGE);
                Err(Error::from_mlua(error))
            }
        }
    }

    #[inline]
    pub(super) fn key_of<'a>(&self, kept: &'a Kept) -> Result<&'a RegistryKey, Error> {
        kept.key.as_ref().filter(|_| Arc::ptr_eq(&kept.link, &self.link)).ok_or_else(|| {
            Error::new(ErrorKind::Data, "a callback cannot be given to another sandbox")
                .with_hint("give that sandbox a host function that calls the callback")
        })
    }

    /// Lets go of the values whose handles were dropped.
    #[inline]
    pub(super) fn release_kept(&self) {
        if self.link.has_dropped.load(Ordering::Acquire) {
            self.release_dropped();
        }
    }

    #[cold]
    fn release_dropped(&self) {
        self.link.has_dropped.store(false, Ordering::Relaxed);
        let dropped = mem::take(&mut *self.link.dropped.lock());
        let lua = &self.handles().lua;
        for mut key in dropped {
            // Only a full stack makes these fail. The value then goes when its place is used again.
            self.memory.without_limit(|| {
                #[cfg(feature = "async")]
                if let Ok(mlua::Value::Thread(root)) = lua.registry_value(&key) {
                    self.end_root(&root);
                }
                _ = lua.replace_registry_value(&mut key, false);
            });
            self.memory.refund(CHARGE);
        }
    }
}
