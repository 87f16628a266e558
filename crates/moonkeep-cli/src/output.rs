//! The only code that prints. Results go to stdout, and all else to stderr.
//!
//! Text always carries its colours. `anstream` strips them unless it writes to a terminal and
//! `NO_COLOR` is unset.

use std::fmt;
use std::io::{self, IsTerminal as _, Write as _};

use anyhow::{Context as _, Result};
use moonkeep_contract::Listed;
use moonkeep_value::Finding;
use serde::Serialize;

use crate::context::Context;
use crate::outputs::Outputs;
use crate::render::{self, Plain, style};

impl Context {
    /// Prints a command's result: as JSON if that is wanted, and else as `text` writes it.
    pub(crate) fn emit<T: Serialize + Listed<Outputs>>(
        &self,
        result: &T,
        text: impl FnOnce(&mut String) -> fmt::Result,
    ) -> Result<()> {
        if self.wants_json() {
            return print(&(serde_json::to_string_pretty(result)? + "\n")).map(drop);
        }
        let mut written = String::new();
        text(&mut written)?;
        print(&written).map(drop)
    }

    /// Prints one of an endless series of results, as JSON on one line. Returns whether anyone
    /// still reads them.
    pub(crate) fn emit_event<T: Serialize + Listed<Outputs>>(
        &self,
        event: &T,
        text: impl FnOnce(&mut String) -> fmt::Result,
    ) -> Result<bool> {
        if self.wants_json() {
            return print(&(serde_json::to_string(event)? + "\n"));
        }
        let mut written = String::new();
        text(&mut written)?;
        print(&written)
    }

    /// Prints a result whose `text` other programs read: byte for byte, unless to a terminal.
    pub(crate) fn emit_verbatim<T: Serialize + Listed<Outputs>>(
        &self,
        result: &T,
        text: &str,
    ) -> Result<()> {
        if self.wants_json() || io::stdout().is_terminal() {
            let lines = text.split('\n').map(|line| format!("{}\n", Plain(line)));
            return self.emit(result, |out| fmt::Write::write_str(out, &lines.collect::<String>()));
        }
        written(writeln!(io::stdout(), "{text}")).map(drop)
    }
}

/// Returns whether there was a reader.
fn print(text: &str) -> Result<bool> {
    written(anstream::stdout().write_all(text.as_bytes()))
}

fn written(result: io::Result<()>) -> Result<bool> {
    match result {
        // The reader has all it wants, as `head` does.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        written => written.map(|()| true).context("cannot write the result"),
    }
}

/// Prints text that is already safe for a terminal to stderr.
pub(crate) fn aside(text: &str) {
    // If stderr is gone, there is nowhere left to say so.
    let _ = anstream::stderr().write_all(text.as_bytes());
}

/// Prints findings that are not a command's result.
pub(crate) fn warn(findings: &[Finding]) {
    findings.iter().for_each(|finding| aside(&(render::finding(finding) + "\n")));
}

pub(crate) fn note(text: &str) {
    aside(&format!("{0}note{0:#}: {1}\n", style::BOLD, Plain(text)));
}

/// Shows the libraries' log, which holds what plugins print, if the user asked for it.
pub(crate) fn log_to_stderr(verbose: bool) {
    struct Stderr;

    impl log::Log for Stderr {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }

        fn log(&self, record: &log::Record<'_>) {
            aside(&format!("{}\n", Plain(record.args())));
        }

        fn flush(&self) {}
    }

    if verbose && log::set_logger(&Stderr).is_ok() {
        log::set_max_level(log::LevelFilter::Info);
    }
}
