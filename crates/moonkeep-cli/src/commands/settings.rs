//! `get`, `set` and `reset`.

use anyhow::Result;
use moonkeep_host::{Host, SettingState};

use crate::context::Context;
use crate::{output, render};

/// Show a setting's value and where it comes from
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep get DataApp.StartPage")]
pub(crate) struct Get {
    /// The setting, with its section [default: all of them]
    key: Option<String>,
}

/// Give a setting your own value
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  moonkeep set DataApp.StartPage CHAT\n  \
                        moonkeep set DataApp.HiddenAssistants '[\"ERI_ASSISTANT\"]'")]
pub(crate) struct Set {
    /// The setting, with its section
    key: String,
    /// Bare text for a single value, JSON for a list or a table
    #[arg(allow_negative_numbers = true)]
    value: String,
}

/// Delete your own value of a setting, so that a default applies again
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep reset DataApp.StartPage")]
pub(crate) struct Reset {
    /// The setting, with its section
    key: String,
}

impl Get {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let host = context.open()?;
        if let Some(key) = self.key {
            return show(context, &host, &key);
        }
        let all: Vec<SettingState> = host.describe().into_iter().map(|it| it.state).collect();
        context.emit(&all, |out| all.iter().try_for_each(|state| render::setting(out, state)))
    }
}

impl Set {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let host = context.open()?;
        let warnings = host.edit(|edit| {
            edit.set_text(&self.key, &self.value)?;
            Ok(edit.warnings().to_vec())
        })?;
        output::warn(&warnings);
        show(context, &host, &self.key)
    }
}

impl Reset {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let host = context.open()?;
        host.reset(&self.key)?;
        show(context, &host, &self.key)
    }
}

fn show(context: &Context, host: &Host, key: &str) -> Result<()> {
    let state = host.get(key)?;
    context.emit(&state, |out| render::setting(out, &state))
}
