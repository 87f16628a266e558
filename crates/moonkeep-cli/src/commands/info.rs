use std::fmt::{self, Write as _};

use anyhow::Result;

use crate::context::Context;
use crate::render::{Plain, style};

/// Read and accept the terms that plugins ask you to accept
#[derive(clap::Subcommand)]
pub(crate) enum Info {
    /// List the terms, with the text of those that you have not accepted
    #[command(after_help = "Example:\n  moonkeep info list")]
    List,
    /// Accept terms as they are now
    #[command(after_help = "Example:\n  moonkeep info accept 'Acceptable use'")]
    Accept {
        /// The entry's Id, or its title if that is unique
        id: String,
    },
}

impl Info {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let host = context.open()?;
        match self {
            Self::List => {
                let infos = host.infos();
                context.emit(&infos, |out| match infos.is_empty() {
                    true => writeln!(out, "No plugin asks you to accept anything."),
                    false => infos.iter().try_for_each(|info| write_info(out, info)),
                })
            }
            Self::Accept { id } => {
                let shown = host.find_info(&id)?;
                host.edit(|edit| {
                    edit.accept(&shown);
                    Ok(())
                })?;
                let info = host.find_info(&id)?;
                context.emit(&info, |out| write_info(out, &info))
            }
        }
    }
}

fn write_info(out: &mut String, info: &moonkeep_host::Info) -> fmt::Result {
    let (title, version) = (Plain(&info.terms.title), Plain(&info.terms.version));
    writeln!(out, "{0}{title}{0:#}, version {version} ({1})", style::BOLD, info.id)?;
    write!(out, "  from {}, ", Plain(&info.origin))?;
    if let Some(acceptance) = &info.acceptance {
        return writeln!(out, "accepted at {}", Plain(&acceptance.accepted_at));
    }
    writeln!(out, "not accepted")?;
    let mut lines = info.terms.markdown.lines();
    lines.try_for_each(|line| writeln!(out, "{}", format!("  | {}", Plain(line)).trim_end()))
}
