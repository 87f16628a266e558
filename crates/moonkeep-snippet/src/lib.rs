//! Reads and writes Lua as data: data files through serde, and snippets that people share.
//!
//! **Invariant:** input is read, never run. What this crate accepts, Lua reads as the same data,
//! and no input causes a panic or a deep recursion.
//!
//! ```
//! #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
//! struct Server {
//!     name: String,
//!     ports: Vec<u16>,
//! }
//!
//! let server: Server = moonkeep_snippet::from_str("return { name = 'a', ports = { 80 } }")?;
//! let text = moonkeep_snippet::to_string(&server)?;
//! assert_eq!(moonkeep_snippet::from_str::<Server>(&text)?, server);
//!
//! let error = moonkeep_snippet::from_str::<Server>("return { name = io.read() }").unwrap_err();
//! assert_eq!(error.to_string(), "1:17: name: a variable is not data");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Data files
//!
//! A *data file* holds one value, usually a table after `return`. [`from_str`] and [`from_slice`]
//! read one, and [`to_string`] writes one.
//!
//! | Part | Accepted | Refused |
//! |---|---|---|
//! | File | a byte order mark, a `#!` line, `return`, one value, `;` | other statements |
//! | Comments and line ends | all of Lua's | |
//! | Entries | `name = value`, `[key] = value` or `value` | a table as a key, a key twice |
//! | Values | `nil`, `true`, `false`, numbers, strings, tables | names, calls, operators |
//! | Numbers | all numerals of Lua 5.4, with or without `-`; `1/0`, `(0/0)`, `math.huge`, `math.maxinteger`, `math.mininteger` | other arithmetic |
//! | Strings | all forms and escapes of Lua 5.4 | |
//!
//! | In Rust | Is written as | Is refused when writing |
//! |---|---|---|
//! | Integers | integers. A whole float below 2<sup>53</sup>, such as `1e3`, is read as one too | beyond 64 signed bits |
//! | Floats | floats, `1e9999`, `-1e9999` and `(0/0)` | |
//! | Strings, characters, bytes | strings | |
//! | `None`, `()` | `nil` | `Some(None)`, `Some(())` |
//! | Sequences, tuples | `{ 1, 2 }` | |
//! | Structs, maps | `{ name = "a", [5] = "b" }` | a key twice; a float, a table or `None` as a key |
//! | Enums | `"Name"` or `{ Name = value }`, or as their serde attributes say | |
//!
//! ## Lists and maps
//!
//! To Lua, `{}` is both an empty list and an empty map, and `{ [1] = "a" }` is the list `{ "a" }`.
//! The Rust type usually settles which is meant. It cannot for a flattened field, inside an
//! untagged or internally tagged enum, or for a `serde_json::Value`. So the writer adds a comment:
//! an empty list is `{ --[[list]] }`, and a map with the keys 1 to n starts with `{ --[[map]]`.
//!
//! Where neither the type nor a comment says, the keys 1 to n make a list and `{}` is a map. If the
//! type then refuses the file, each such `{}` is tried as a list.
//!
//! ## Entries that are `nil`
//!
//! `None` is written as `name = nil` and is read back as `None`, even in a map, at the end of a
//! list, or for a field with another default. Lua itself sees no entry there. If the type refuses
//! the file, it is tried again without such entries, so `width = nil` gives a number its default.
//!
//! # Snippets
//!
//! A *snippet* is one statement that appends a table to a list of `CONFIG`. People exchange them
//! by copy and paste, so they earn no trust, and [`parse()`] has a stricter grammar.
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
//! # Analysing programs
//!
//! The feature `analysis`, which is on by default, works on any Lua 5.4 source. A `Locator` finds
//! where a key is written, and `literal_string` reads one global of a file that may be broken.
//! For lints, `global_uses` lists the globals that a program names, `newer_syntax` what Lua 5.2
//! lacks, and `overwrites` the assignments that undo earlier ones.

#[cfg(feature = "analysis")]
mod analysis;
mod data;
mod limits;
mod lines;
mod numbers;
mod parse;
mod strings;
mod tokens;
mod write;

#[cfg(feature = "analysis")]
pub use analysis::{
    GlobalUse, Locator, NewerSyntax, Overwrite, SyntaxUse, Written, global_uses, literal_string,
    newer_syntax, overwrites,
};
pub use data::{from_slice, from_str, to_string};
pub use limits::Limits;
pub use moonkeep_value::{
    Code, Finding, Key, KeyPath, Location, NotData, Opaque, Severity, Source, Value,
};
pub use parse::{Error, ErrorKind, Snippet, parse, parse_table};
/// A [`Writer`] takes this crate's values, which `serde_json::to_value` makes from any serde type.
#[doc(no_inline)]
pub use serde_json;
pub use write::{WriteError, Writer, literal};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}
