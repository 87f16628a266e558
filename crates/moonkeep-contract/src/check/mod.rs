//! Checks for a project's tests, so that no change to its JSON goes unnoticed.
//!
//! Each takes text or JSON that the caller has read, and reports every fault at once. That every
//! type has a schema at all is left to the compiler; see [`roots!`](crate::roots).
//!
//! ```
//! use moonkeep_contract::{Registry, Root, check};
//! # use {schemars::JsonSchema, serde::{Deserialize, Serialize}};
//!
//! #[derive(Serialize, Deserialize, JsonSchema)]
//! struct Before {
//!     port: u32,
//! }
//!
//! #[derive(Serialize, Deserialize, JsonSchema)]
//! struct After {
//!     port: u16,
//!     proxy: Option<String>,
//! }
//!
//! let released = Registry::new([Root::stored::<Before>("server")])?.schemas();
//! let today = Registry::new([Root::stored::<After>("server")])?;
//! check::defaults(&today)?;
//!
//! let faults = check::compatible(&released, &today.schemas()).unwrap_err();
//! assert_eq!(
//!     faults.as_slice()[0].to_string(),
//!     "server: port: `maximum` changed from 4294967295 to 65535",
//! );
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compare;
mod defaults;
mod files;
mod limits;
mod samples;

use std::fmt;

pub use compare::compatible;
pub use defaults::defaults;
pub use files::fresh;
pub use samples::{lossless, populated};

/// Everything that a check found, and the remedy. `Debug` reads as `Display` does, so that
/// `unwrap` or `?` in a test prints a plain list.
#[derive(Clone, PartialEq, Eq)]
pub struct Faults {
    faults: Vec<Fault>,
    remedy: String,
}

/// One thing that a check found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    place: Place,
    cause: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Place {
    document: String,
    path: String,
}

impl Faults {
    fn verdict(all: Vec<Fault>, remedy: impl Into<String>) -> Result<(), Self> {
        let mut faults = Vec::new();
        for fault in all {
            // The variants of an enum repeat the fields that they share.
            if !faults.contains(&fault) {
                faults.push(fault);
            }
        }
        if faults.is_empty() { Ok(()) } else { Err(Self { faults, remedy: remedy.into() }) }
    }

    /// The faults, of which there is at least one.
    pub fn as_slice(&self) -> &[Fault] {
        &self.faults
    }
}

impl Fault {
    /// The name of the schema or the file.
    pub fn document(&self) -> &str {
        &self.place.document
    }

    /// Where in it, such as `plugins.*.tags[]`: `*` is any key of a map, and `[]` any item of a
    /// list. Empty for the whole.
    pub fn path(&self) -> &str {
        &self.place.path
    }

    /// What is wrong there.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl Place {
    fn root(document: &str) -> Self {
        Self { document: document.to_owned(), path: String::new() }
    }

    fn field(&self, name: &str) -> Self {
        let dot = if self.path.is_empty() { "" } else { "." };
        Self { document: self.document.clone(), path: format!("{}{dot}{name}", self.path) }
    }

    fn item(&self, index: impl fmt::Display) -> Self {
        Self { document: self.document.clone(), path: format!("{}[{index}]", self.path) }
    }

    fn fault(&self, cause: impl Into<String>) -> Fault {
        Fault { place: self.clone(), cause: cause.into() }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Place { document, path } = &self.place;
        let colon = if path.is_empty() { "" } else { ": " };
        write!(formatter, "{document}{colon}{path}: {}", self.cause)
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.faults.iter().try_for_each(|fault| writeln!(formatter, "{fault}"))?;
        write!(formatter, "help: {}", self.remedy)
    }
}

impl fmt::Debug for Faults {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "\n{self}")
    }
}

impl std::error::Error for Faults {}
