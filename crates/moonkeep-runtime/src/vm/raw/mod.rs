//! What `mlua` has no safe way to do: an allocator and a hook of our own, library functions that
//! count their steps, errors that reach scripts as text, and waiting inside a script's coroutines.
//!
//! The rest of the crate sees only safe methods of [`Context`](super::Context) and [`State`].
//!
//! # Safety
//!
//! Every `unsafe fn` here asks its caller to keep the rules of Lua's C API, the *stack rules*:
//!
//! 1. A slot exists and has the type that the function names, and `Stack::reserve` comes before
//!    more than 20 pushes. Lua asserts both in a debug build.
//! 2. Borrowed bytes and threads are used only while their value is on the stack.
//! 3. Lua raises errors and yields with `longjmp`. Whatever allocates, checks an argument or runs
//!    Lua code may raise, so it happens inside a function that Lua has called, with no destructor
//!    pending in that function. `Stack::raising` is for the parts that own Rust values.

#![expect(
    unsafe_op_in_unsafe_fn,
    reason = "nearly every line is a call under the same three rules"
)]

mod allocator;
mod blocks;
mod buffer;
mod calls;
mod compile;
mod coroutine;
mod crossing;
mod errors;
mod frames;
mod hook;
mod internals;
mod library;
mod stack;
mod state;
#[cfg(feature = "async")]
mod wait;

pub(super) use self::allocator::Memory;
use self::buffer::Buffer;
use self::calls::{Failed, Library, Native};
use self::coroutine::{Coroutine, Mark, Outcome, Status};
pub(super) use self::crossing::Callee;
pub(super) use self::library::has_global;
use self::stack::{Slot, Stack, Type};
pub(super) use self::state::{Raw, State};
