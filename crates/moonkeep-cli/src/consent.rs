//! Asking before something is replaced.

use std::io::{self, IsTerminal as _};

use anyhow::{Context as _, Result, bail};

use crate::context::Context;
use crate::failure::Refusal;
use crate::output;
use crate::render::{Plain, style};

impl Context {
    /// Succeeds if the user gave `--yes`, or agrees to `question` on a terminal after seeing
    /// `preview`, which is already safe to print. Without a terminal it shows that and refuses.
    pub(crate) fn confirm(&self, yes: bool, preview: &str, question: &str) -> Result<()> {
        if yes {
            return Ok(());
        }
        output::aside(preview);
        if !io::stdin().is_terminal() {
            let cause = "nothing was changed, because this needs your consent";
            bail!(Refusal::new(cause, "run it again with `--yes`"));
        }
        output::aside(&format!("{0}{1}{0:#} [y/N] ", style::BOLD, Plain(question)));
        let mut answer = String::new();
        io::stdin().read_line(&mut answer).context("cannot read your answer")?;
        if !matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
            bail!("nothing was changed");
        }
        Ok(())
    }
}
