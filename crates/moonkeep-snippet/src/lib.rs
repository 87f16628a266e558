//! Reads and writes Lua snippets as data, and finds things in Lua source.
//!
//! A *snippet* is one statement that appends a table to a list of `CONFIG`. People exchange them
//! by copy and paste, so they earn no trust.
//!
//! **Invariant:** input is read, never run. What [`parse()`] accepts, Lua reads as the same
//! table, and no input causes a panic or a deep recursion.
//!
//! ```
//! use moonkeep_snippet::{Writer, parse, parse_table, serde_json};
//!
//! let text = Writer::new().snippet("PROFILES", &serde_json::json!({ "Name": "Editor" }))?;
//! assert_eq!(text, r#"CONFIG["PROFILES"][#CONFIG["PROFILES"]+1] = {
//!     ["Name"] = "Editor",
//! }"#);
//!
//! let snippet = parse(&text)?;
//! assert_eq!(snippet.table(), "PROFILES");
//! assert_eq!(snippet.value()["Name"].as_str(), Some("Editor"));
//!
//! let error = parse_table("{ count() }").unwrap_err();
//! assert_eq!(error.to_string(), "1:3: a call is not data");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # The grammar
//!
//! | Part | Accepted | Refused |
//! |---|---|---|
//! | Statement | one `CONFIG["NAME"][#CONFIG["NAME"]+1] = {…}` | anything before or after it |
//! | Comments | `--` to the end of the line | `--[[ … ]]` |
//! | Entries | `["key"] = value` or `value`, with `,` or `;` | other keys, a key twice |
//! | Values | `true`, `false`, numbers, strings, tables | `nil`, names, calls, operators |
//! | Numbers | `5`, `-5`, `0.25`, `-.5`, `5.` | `0x10`, `1e3` |
//! | Strings | `"…"`, `'…'`, `[[…]]`, `[=[…]=]` and so on | a line break between quotes |
//! | Escapes | `\a \b \f \n \r \t \v \\ \" \'` | all others |
//!
//! [`parse_table`] and [`Writer::table`] take and give the table alone. [`Limits`] bounds the size.
//! To get a type of your own, pass [`Value::to_json`] to [`serde_json::from_value`]; an empty table
//! then counts as an object.
//!
//! # Finding a key
//!
//! For any Lua 5.4 source, a [`Locator`] finds where a key is written.

#[cfg(feature = "analysis")]
mod analysis;
mod limits;
mod lines;
mod parse;
mod strings;
mod tokens;
mod write;

#[cfg(feature = "analysis")]
pub use analysis::{
    GlobalUse, Locator, NewerSyntax, Overwrite, SyntaxUse, Written, global_uses, literal_string,
    newer_syntax, overwrites,
};
pub use limits::Limits;
pub use moonkeep_value::{
    Code, Finding, Key, KeyPath, Location, NotData, Opaque, Severity, Source, Value,
};
pub use parse::{Error, ErrorKind, Snippet, parse, parse_table};
/// A [`Writer`] takes this crate's values, which `serde_json::to_value` makes from any serde type.
#[doc(no_inline)]
pub use serde_json;
pub use write::{WriteError, Writer, literal};
