//! What the host gives to scripts: functions, values and objects.

mod class;
mod function;
mod object;
mod panics;
mod table;

pub use class::Class;
pub(crate) use class::{AnyClass, Measure};
pub use function::HostError;
#[cfg(feature = "async")]
pub(crate) use function::HostFuture;
pub(crate) use function::{Failure, Function, Receiver};
pub(crate) use object::AnyObject;
pub use object::Object;
pub(crate) use panics::contain;
#[cfg(feature = "async")]
pub(crate) use panics::drop_contained;
pub use table::HostTable;
pub(crate) use table::{Entry, Item};
