//! Showing that long work is getting on.

use std::cell::Cell;
use std::io::{self, IsTerminal as _};
use std::time::{Duration, Instant};

use crate::output;

/// Work that is over sooner shows nothing, and no line is redrawn more often.
const INTERVAL: Duration = Duration::from_millis(200);

/// One line on stderr that is redrawn in place, on a terminal only, and erased when dropped.
pub(crate) struct ProgressLine {
    is_terminal: bool,
    drawn_at: Cell<Instant>,
    width: Cell<usize>,
}

impl ProgressLine {
    pub(crate) fn new() -> Self {
        let is_terminal = io::stderr().is_terminal();
        Self { is_terminal, drawn_at: Instant::now().into(), width: 0.into() }
    }

    pub(crate) fn show(&self, activity: &str, done: u64, total: u64) {
        if self.is_terminal && self.drawn_at.get().elapsed() >= INTERVAL {
            let percent = done.saturating_mul(100).checked_div(total).unwrap_or(100);
            let line = format!("{activity}: {percent}%");
            output::aside(&format!("\r{line:0$}", self.width.replace(line.len())));
            self.drawn_at.set(Instant::now());
        }
    }

    /// Makes room for other output.
    pub(crate) fn erase(&self) {
        if self.width.get() > 0 {
            output::aside(&format!("\r{}\r", " ".repeat(self.width.take())));
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.erase();
    }
}
