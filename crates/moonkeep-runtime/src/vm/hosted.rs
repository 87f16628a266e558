//! The host's functions and objects that Lua holds.
//!
//! Each has an empty userdata in Lua, and is found by that userdata's address. When Lua collects the
//! userdata, the host's value is released.

use std::any::{Any, TypeId};
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use mlua::{LightUserData, Table};
use moonkeep_value::Opaque;
use rustc_hash::FxHashMap;

use super::Context;
use crate::data::Data;
use crate::host::{AnyClass, AnyObject, Function, Measure};
use crate::{Error, ErrorKind};

/// What each function or object is charged to the memory limit, beside an object's own size.
const CHARGE: usize = 128;

/// What each is guessed to hold in the host, to decide when garbage is collected.
const GUESSED_SIZE: usize = 1 << 10;

/// Less possible garbage than this is not worth a collection.
const LEAST_GARBAGE: usize = 64 << 10;

/// The `Rc` spares each call the cost of an atomic count.
type HostedFunction = Rc<Arc<Function>>;

#[derive(Default)]
pub(super) struct Hosted {
    functions: RefCell<FxHashMap<usize, HostedFunction>>,
    objects: RefCell<FxHashMap<usize, Rc<HostedObject>>>,
    classes: RefCell<FxHashMap<TypeId, (Table, Option<Measure>)>>,
    function_metatable: OnceCell<Table>,
    /// The objects with a size that have been read, and that the host may be about to change.
    touched: RefCell<Vec<usize>>,
    /// Values that Lua has collected. Dropping one runs the host's code, which must wait until the
    /// collector is done: that code could call a script, and a finalizer has no hook.
    released: RefCell<Vec<Rc<dyn Any>>>,
    /// How many bytes may have become garbage in the host since the last collection.
    garbage: Cell<usize>,
}

pub(super) struct HostedObject {
    object: AnyObject,
    /// The same as an `Object<T>`, which a method can borrow without an atomic count.
    pub(super) typed: Box<dyn Any>,
    pub(super) value_type: TypeId,
    measure: Option<Measure>,
    /// The size with which a lent object came. That much is the host's own, and is not charged.
    lent_size: usize,
    charged: Cell<usize>,
}

impl Hosted {
    #[inline]
    pub(super) fn function_at(&self, address: usize) -> Result<HostedFunction, Error> {
        let function = self.functions.borrow().get(&address).cloned();
        function.ok_or_else(|| Error::new(ErrorKind::Expired, "the host function is gone"))
    }

    /// The object at an address. It is noted as one that the host may change.
    #[inline(always)]
    pub(super) fn touch(&self, address: usize) -> Option<Rc<HostedObject>> {
        let hosted = self.objects.borrow().get(&address).cloned()?;
        if hosted.measure.is_some() && self.touched.borrow().last() != Some(&address) {
            self.touched.borrow_mut().push(address);
        }
        Some(hosted)
    }

    pub(super) fn object_at(&self, address: usize) -> Data {
        let hosted = self.touch(address);
        hosted.map_or(Data::Opaque(Opaque::Userdata), |it| Data::Object(it.object.clone()))
    }

    #[inline]
    pub(super) fn take_touched(&self) -> Vec<usize> {
        self.touched.take()
    }

    #[inline]
    pub(super) fn forget_touched(&self) {
        self.touched.borrow_mut().clear();
    }

    /// Runs the host's code.
    #[inline]
    pub(super) fn drop_released(&self) {
        if !self.released.borrow().is_empty() {
            drop(self.released.take());
        }
    }
}

impl Context {
    pub(super) fn host_function(&self, function: &Arc<Function>) -> Result<mlua::Function, Error> {
        self.expect_garbage(GUESSED_SIZE);
        let metatable = match self.hosted.function_metatable.get() {
            Some(metatable) => metatable,
            None => {
                let metatable = self.new_metatable().map_err(Error::from_mlua)?;
                self.hosted.function_metatable.get_or_init(|| metatable)
            }
        };
        let (userdata, caller) = self.new_function(metatable).map_err(Error::from_mlua)?;
        self.charge(CHARGE)?;
        let address = userdata.to_pointer().addr();
        self.hosted.functions.borrow_mut().insert(address, Rc::new(function.clone()));
        Ok(caller)
    }

    /// Gives the objects of a type their methods, from now on.
    pub(super) fn add_class(&self, class: &AnyClass) -> Result<(), Error> {
        let methods = self.handles().lua.create_table().map_err(Error::from_mlua)?;
        for method in &class.methods {
            let function = self.host_function(&method.function)?;
            methods.raw_set(method.name.as_str(), function).map_err(Error::from_mlua)?;
        }
        let describe = |metatable: Table| {
            metatable.raw_set("__index", methods)?;
            metatable.raw_set("__name", class.name.as_str())?;
            metatable.raw_set("__metatable", false)?;
            Ok(metatable)
        };
        let metatable = self.new_metatable().and_then(describe).map_err(Error::from_mlua)?;
        let entry = (metatable, class.measure.clone());
        let replaced = self.hosted.classes.borrow_mut().insert(class.type_id, entry);
        if let Some((_, Some(measure))) = replaced {
            self.hosted.released.borrow_mut().push(Rc::new(measure));
        }
        Ok(())
    }

    /// The userdata of an object. It is the same one for as long as Lua reaches it.
    pub(super) fn host_object(&self, object: &AnyObject) -> Result<mlua::Value, Error> {
        let identity = LightUserData(object.address().cast_mut());
        let known = &self.handles().objects;
        if let mlua::Value::UserData(userdata) =
            known.raw_get(identity).map_err(Error::from_mlua)?
        {
            self.measure_again(&[userdata.to_pointer().addr()])?;
            return Ok(mlua::Value::UserData(userdata));
        }
        let class = self.hosted.classes.borrow().get(&object.value_type()).cloned();
        let (metatable, measure) = class.ok_or_else(|| object.has_no_class())?;
        let typed = object.typed();
        let size = self.size_of(&*typed, measure.as_ref())?.unwrap_or(0);
        let (lent_size, own_size) = if object.is_lent() { (size, 0) } else { (0, size) };
        let charged = own_size.saturating_add(CHARGE + object.inline_size());
        self.expect_garbage(charged.saturating_add(GUESSED_SIZE));
        let userdata = self.new_userdata(&metatable).map_err(Error::from_mlua)?;
        self.charge(charged)?;
        let hosted = HostedObject {
            object: object.clone(),
            typed,
            value_type: object.value_type(),
            measure,
            lent_size,
            charged: charged.into(),
        };
        self.hosted.objects.borrow_mut().insert(userdata.to_pointer().addr(), Rc::new(hosted));
        known.raw_set(identity, &userdata).map_err(Error::from_mlua)?;
        Ok(mlua::Value::UserData(userdata))
    }

    /// The finalizer of a userdata. Runs neither Lua nor the host's code.
    pub(super) fn release_hosted(&self, address: usize) {
        let released: Rc<dyn Any> = match self.hosted.objects.borrow_mut().remove(&address) {
            Some(object) => {
                self.memory.refund(object.charged.take());
                object
            }
            None => {
                let Some(function) = self.hosted.functions.borrow_mut().remove(&address) else {
                    return;
                };
                self.memory.refund(CHARGE);
                function
            }
        };
        self.hosted.released.borrow_mut().push(released);
    }

    /// Charges the objects at these addresses with the sizes that they have now.
    #[inline]
    pub(super) fn measure_again(&self, addresses: &[usize]) -> Result<(), Error> {
        addresses.iter().try_for_each(|address| self.measure_object(*address))
    }

    fn measure_object(&self, address: usize) -> Result<(), Error> {
        let Some(hosted) = self.hosted.objects.borrow().get(&address).cloned() else {
            return Ok(());
        };
        let Some(size) = self.size_of(&*hosted.typed, hosted.measure.as_ref())? else {
            return Ok(());
        };
        let fixed = CHARGE + hosted.object.inline_size();
        let size = size.saturating_sub(hosted.lent_size).saturating_add(fixed);
        let before = hosted.charged.get();
        if size > before {
            self.expect_garbage(size - before);
            self.charge(size - before)?;
        } else {
            self.memory.refund(before - size);
        }
        hosted.charged.set(size);
        Ok(())
    }

    /// `None` if the object has no size, or is in use so that it cannot be measured now.
    fn size_of(&self, object: &dyn Any, measure: Option<&Measure>) -> Result<Option<usize>, Error> {
        measure.map_or(Ok(None), |measure| self.in_host("size", || Ok(measure(object))))
    }

    /// Counts bytes that the host holds for the script, and stops the run if they do not fit.
    pub(super) fn charge(&self, bytes: usize) -> Result<(), Error> {
        if !self.memory.charge(bytes) {
            self.collect_garbage();
            if !self.memory.charge(bytes) {
                self.stop(Error::out_of_memory(&self.limits));
                return Err(Error::stopped());
            }
        }
        Ok(())
    }

    /// Lua paces its collector by its own memory, in which a host's value is only a few bytes, and
    /// it runs no finalizer when memory is short. So the sandbox collects before garbage in the host
    /// can outgrow half of what is in use, or half of what is left.
    fn expect_garbage(&self, bytes: usize) {
        let bound = self.memory.used().min(self.memory.headroom()) / 2;
        if self.hosted.garbage.get() > bound.max(LEAST_GARBAGE) {
            self.collect_garbage();
        }
        self.hosted.garbage.set(self.hosted.garbage.get().saturating_add(bytes));
    }

    pub(super) fn collect_garbage(&self) {
        self.release_kept();
        self.hosted.garbage.set(0);
        // It fails only if the run is stopped or the stack is full, and the run then ends anyway.
        _ = self.handles().lua.gc_collect();
    }
}
