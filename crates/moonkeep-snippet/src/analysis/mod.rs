//! Answers questions about any Lua 5.4 program, without running it.
//!
//! [`syntax`] turns the tokens into an outline of the program. [`locate`] follows that outline to
//! find where a key is written, and the other modules scan it, or the tokens, for lints.

mod literal;
mod locate;
mod overwrite;
mod scan;
mod syntax;

pub use literal::literal_string;
pub use locate::{Locator, Written};
pub use overwrite::{Overwrite, overwrites};
pub use scan::{GlobalUse, NewerSyntax, SyntaxUse, global_uses, newer_syntax};
