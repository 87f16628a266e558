//! Calls from the host into Lua and from Lua into the host.
//!
//! `mlua`'s own calls will not do. Its errors reach a script as userdata instead of text, its
//! message handler loses an error's line, and it starts every call on the main thread, where Lua
//! would not count how deep the C stack already is.
//!
//! Numbers and booleans go straight to the stack. Every other value is made or read by `mlua`, and
//! passes through one place in the registry.

use std::any::Any;
use std::ffi::c_int;

use mlua::{AnyUserData, Function, Table};
use moonkeep_value::Source;

use super::errors::describe;
use super::{Failed, Slot, Stack, Type};
use crate::data::{Data, Row, Subject};
use crate::vm::{Context, Kept, copy};
use crate::{Error, ErrorKind};

/// Free slots for the work of this module, beside the values themselves.
const SPARE_SLOTS: c_int = 8;

/// The function to call.
#[derive(Clone, Copy)]
pub(in crate::vm) enum Callee<'a> {
    Function(&'a Function),
    Kept(&'a Kept),
}

/// Drops what was pushed since it was made.
pub(super) struct StackGuard<'a> {
    lua: Stack<'a>,
    top: Slot,
}

impl Drop for StackGuard<'_> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the caller of `Stack::guard` pops nothing below this top.
        unsafe { self.lua.set_top(self.top) }
    }
}

/// None of these raises.
impl<'a> Stack<'a> {
    /// Makes room for a few values, which the guard drops.
    #[inline]
    pub(super) unsafe fn guard(self) -> Result<StackGuard<'a>, Error> {
        self.make_room(0)?;
        Ok(StackGuard { lua: self, top: self.top() })
    }

    #[inline]
    unsafe fn make_room(self, values: usize) -> Result<(), Error> {
        let slots = c_int::try_from(values).ok().and_then(|count| count.checked_add(SPARE_SLOTS));
        if slots.is_some_and(|slots| self.reserve(slots)) {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Runtime, "stack overflow"))
    }

    /// A handle to the value in `slot`.
    unsafe fn handle<T: mlua::FromLua>(self, slot: Slot) -> mlua::Result<T> {
        let handles = self.context().handles();
        let transfer = handles.transfer.borrow();
        self.push_copy(slot);
        self.raw_set_index(Self::REGISTRY, transfer.id().into());
        let value = handles.lua.registry_value(&transfer);
        self.clear_transfer(transfer.id());
        value
    }

    /// Pushes the value of a handle, which must not be `nil`.
    unsafe fn push_handle(self, value: impl mlua::IntoLua) -> Result<(), Error> {
        let handles = self.context().handles();
        let mut transfer = handles.transfer.borrow_mut();
        handles.lua.replace_registry_value(&mut transfer, value).map_err(Error::from_mlua)?;
        self.raw_get_index(Self::REGISTRY, transfer.id().into());
        self.clear_transfer(transfer.id());
        Ok(())
    }

    /// The key keeps a value, so that writing to it never allocates.
    unsafe fn clear_transfer(self, key: c_int) {
        self.push_bool(false);
        self.raw_set_index(Self::REGISTRY, key.into());
    }

    /// Whether the value came from the host as a list.
    pub(super) unsafe fn is_list(self, slot: Slot) -> bool {
        self.push_metatable(slot) && {
            let is_marked = self.address(-1) == self.context().handles().list_mark_address;
            self.pop(1);
            is_marked
        }
    }

    #[inline]
    pub(super) unsafe fn push_row(self, context: &Context, row: &[Data]) -> Result<(), Error> {
        self.make_room(row.len())?;
        for data in row {
            match data {
                Data::Nil | Data::Opaque(_) => self.push_nil(),
                Data::Bool(flag) => self.push_bool(*flag),
                Data::Integer(number) => self.push_integer(*number),
                Data::Float(number) => self.push_number(*number),
                _ => self.push_handle(context.to_lua(data)?)?,
            }
        }
        Ok(())
    }

    /// Adds to `row` copies of the values from the slot `first` to the top.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn read_row(
        self,
        context: &Context,
        first: Slot,
        subject: Subject<'_>,
        row: &mut Row,
    ) -> Result<(), Error> {
        let count = (self.top() + 1 - first) as usize;
        if count <= context.limits.data_size() / copy::ENTRY {
            for slot in (first..).take(count) {
                // A push for each type is faster than one push of a value that the arms share.
                match self.integer(slot) {
                    Some(number) => row.push(Data::Integer(number)),
                    None => match self.type_of(slot) {
                        Type::Nil => row.push(Data::Nil),
                        Type::Boolean => row.push(Data::Bool(self.is_truthy(slot))),
                        Type::Number => row.push(Data::Float(self.number(slot))),
                        Type::Userdata => row.push(context.hosted.object_at(self.userdata(slot))),
                        _ => break,
                    },
                }
            }
        }
        if row.len() < count {
            self.make_room(0)?;
            *row = context.copy_out(count, &|index| self.handle(first + index as Slot), subject)?;
        }
        Ok(())
    }

    /// Pushes the message handler, the function and its arguments.
    #[inline]
    pub(super) unsafe fn push_call(
        self,
        context: &Context,
        callee: Callee<'_>,
        arguments: &[Data],
    ) -> Result<(), Error> {
        self.push_native(describe, 0);
        match callee {
            Callee::Function(function) => self.push_handle(function)?,
            Callee::Kept(kept) => self.push_kept(context, kept)?,
        }
        self.push_row(context, arguments)
    }

    #[inline]
    pub(super) unsafe fn push_kept(self, context: &Context, kept: &Kept) -> Result<(), Error> {
        self.raw_get_index(Self::REGISTRY, context.key_of(kept)?.id().into());
        Ok(())
    }
}

impl Context {
    /// Calls a function on the running thread. Its results are copied only if there is a row.
    #[inline]
    pub(in crate::vm) fn call(
        &self,
        callee: Callee<'_>,
        arguments: &[Data],
        results: Option<&mut Row>,
    ) -> Result<(), Error> {
        let lua = self.running();
        // SAFETY: the guard and `push_row` make room, and only the protected call can raise.
        unsafe {
            let guard = lua.guard()?;
            let handler = guard.top + 1;
            lua.push_call(self, callee, arguments)?;
            lua.try_call(arguments.len() as c_int, handler)
                .map_err(|Failed| lua.pop_error(ErrorKind::Runtime))?;
            results.map_or(Ok(()), |row| lua.read_row(self, handler + 1, Subject::Results, row))
        }
    }

    /// The function that a file compiles to.
    pub(in crate::vm) fn compile(&self, source: &Source) -> Result<Function, Error> {
        let lua = self.running();
        // SAFETY: the guard makes room, and nothing here raises.
        unsafe {
            let _guard = lua.guard()?;
            lua.compile_file(source)?;
            lua.handle(-1).map_err(Error::from_mlua)
        }
    }

    /// Whether the table came from the host as a list. `Table::metatable` panics without memory.
    pub(in crate::vm) fn is_list(&self, table: &Table) -> Result<bool, Error> {
        let lua = self.running();
        // SAFETY: the guard makes room, and nothing here raises.
        unsafe {
            let _guard = lua.guard()?;
            lua.push_handle(table)?;
            Ok(lua.is_list(-1))
        }
    }

    /// A metatable whose finalizer releases what is hosted at the address of a userdata.
    pub(in crate::vm) fn new_metatable(&self) -> mlua::Result<Table> {
        unsafe extern "C-unwind" fn release(lua: Stack<'_>) -> c_int {
            lua.context().release_hosted(lua.address(1));
            0
        }
        // SAFETY: `mlua` protects the closure, which owns nothing and pushes two values.
        unsafe {
            self.handles().lua.exec_raw((), |raw| {
                let lua = Stack::from_raw(raw);
                lua.push_table(0, 4);
                lua.push_native(release, 0);
                lua.set_field(1, c"__gc");
            })
        }
    }

    /// A userdata without content. Its address is the key to what the host keeps for it.
    pub(in crate::vm) fn new_userdata(&self, metatable: &Table) -> mlua::Result<AnyUserData> {
        // SAFETY: `mlua` protects the closure, which owns nothing and finds the table in slot 1.
        unsafe {
            self.handles().lua.exec_raw(metatable, |raw| Stack::from_raw(raw).make_userdata())
        }
    }

    /// A Lua function that calls the host function at the address of the returned userdata.
    pub(in crate::vm) fn new_function(
        &self,
        metatable: &Table,
    ) -> mlua::Result<(AnyUserData, Function)> {
        // SAFETY: as in `new_userdata`.
        unsafe {
            self.handles().lua.exec_raw(metatable, |raw| {
                let lua = Stack::from_raw(raw);
                lua.make_userdata();
                lua.push_copy(1);
                lua.push_native(call_host, 1);
            })
        }
    }
}

impl Stack<'_> {
    /// Replaces the table on top with a new userdata that has it as its metatable.
    unsafe fn make_userdata(self) {
        mlua::ffi::lua_newuserdatauv(self.raw, 1, 0);
        self.insert(-2);
        self.set_metatable(-2);
    }
}

unsafe extern "C-unwind" fn call_host(lua: Stack<'_>) -> c_int {
    let context = lua.context();
    // An async function has no results yet.
    let results = lua.raising(|| {
        let function = context.hosted.function_at(lua.userdata(Stack::upvalue(1)))?;
        let (mut arguments, mut results) = (Row::new(), Row::new());
        let subject = Subject::Arguments(function.name());
        let mut object = None;
        if let Some(wanted) = function.receiver {
            object = context.hosted.touch(lua.userdata(1));
            if object.as_ref().is_none_or(|object| object.value_type != wanted.type_id) {
                lua.set_top(1);
                lua.read_row(context, 1, subject, &mut arguments)?;
                return Err(function.refuse_object(wanted, arguments.take_first()));
            }
        }
        let receiver: &dyn Any = object.as_ref().map_or(&(), |object| &*object.typed);
        lua.read_row(context, 1 + Slot::from(object.is_some()), subject, &mut arguments)?;
        #[cfg(feature = "async")]
        if function.is_async() {
            return lua.start_waiting(&function, receiver, &mut arguments).map(|()| None);
        }
        context.call_host(&function, receiver, &mut arguments, &mut results)?;
        lua.push_row(context, &results)?;
        Ok(Some(results.len() as c_int))
    });
    #[cfg(feature = "async")]
    if results.is_none() {
        return lua.wait();
    }
    results.unwrap_or(0)
}
