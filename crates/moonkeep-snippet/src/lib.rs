//! Reads and writes Lua snippets as data, and finds things in Lua source.
//!
//! A *snippet* is one statement that appends a table to a list of `CONFIG`. People exchange them
//! by copy and paste, so they earn no trust.
//!
//! **Invariant:** input is read, never run. What [`parse()`] accepts, Lua reads as the same
//! table, and no input causes a panic or a deep recursion.
//!
//! ```
//! use moonkeep_snippet::{Writer, parse, parse_table};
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
//!
//! # Looking into programs
//!
//! For any Lua 5.4 source, a [`Locator`] finds where a key is written and [`literal_string`] reads
//! one global. [`newer_syntax`] and [`global_uses`] show what would not run on Lua 5.2, and
//! [`overwrites`] which lines a later one undoes.

mod limits;
mod lines;
mod locate;
mod overwrite;
mod parse;
mod scan;
mod strings;
mod syntax;
mod tokens;
mod write;

pub use limits::Limits;
pub use locate::{Locator, Written, literal_string};
pub use overwrite::{Overwrite, overwrites};
pub use parse::{Error, ErrorKind, Snippet, parse, parse_table};
pub use scan::{GlobalUse, NewerSyntax, SyntaxUse, global_uses, newer_syntax};
pub use write::{WriteError, Writer, literal};
