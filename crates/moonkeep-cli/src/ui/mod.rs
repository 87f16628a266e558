//! `ui`: the home as a page in the user's browser.
//!
//! Each module in `pages` renders one page from a [`Model`](model::Model), and passes what its forms
//! send on to the libraries. The script only swaps in what the server has rendered.

mod controls;
mod model;
mod pages;
mod server;
mod visit;
mod widgets;

use std::fmt::Write as _;
use std::io::{self, BufRead as _, Write as _};
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use moonkeep_access::Guard;
use moonkeep_tools::Permission;
use schemars::JsonSchema;
use serde::Serialize;
use tempfile::NamedTempFile;

use self::model::App;
use crate::commands::tools::signals;
use crate::context::Context;
use crate::failure::Refusal;
use crate::output;

/// How long a cancelled call of a tool may take to end.
const LONGEST_END: Duration = Duration::from_secs(3);

/// Show the settings, objects, plugins and tools as a page in your browser
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep ui --plugin my-assistant")]
pub(crate) struct Ui {
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Only print the link
    #[arg(long)]
    no_open: bool,
    /// Also show the assistant or the tools in this folder, anew after each save. Can be repeated
    #[arg(long, value_name = "DIR")]
    plugin: Vec<PathBuf>,
    /// Give those tools a permission that they ask for, for this run
    #[arg(long, value_name = "PERMISSION", requires = "plugin", value_delimiter = ',')]
    allow: Vec<Permission>,
}

/// A way into the page.
#[derive(Serialize, JsonSchema)]
#[serde(rename = "PageLink")]
pub(crate) struct Link {
    /// It lets one browser in, within two minutes.
    url: String,
}

impl Ui {
    pub(crate) fn run(self, context: &Context) -> Result<()> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port)).map_err(|cause| {
            let cause = format!("cannot listen on port {}: {cause}", self.port);
            Refusal::new(cause, "choose another `--port`, or leave it out to get a free one")
        })?;
        let remedy = format!("For a new one, press Enter where `{} ui` runs.", context.program());
        let guard = Arc::new(Guard::new(listener.local_addr()?.port())?.with_remedy(remedy));
        let (app, watchers) = App::start(context, self.plugin, self.allow)?;
        let runtime = signals::runtime()?;
        let served = runtime.block_on(async {
            let termination = signals::termination()?;
            listener.set_nonblocking(true)?;
            let listener = tokio::net::TcpListener::from_std(listener)?;
            let server = axum::serve(listener, server::router(&app, &guard)).into_future();
            let _file = if self.no_open { None } else { open_browser(&guard) };
            tokio::select! {
                served = server => Ok(served?),
                printed = print_links(context, &guard) => printed,
                () = termination => Ok(()),
            }
        });
        app.cancel.cancel();
        runtime.shutdown_timeout(LONGEST_END);
        // Dropping a watcher would wait for its reload, and a cut-off one loses nothing.
        std::mem::forget(watchers);
        served
    }
}

/// Prints a link now, and another for each line of input. It returns only if that fails.
async fn print_links(context: &Context, guard: &Guard) -> Result<()> {
    let (sender, mut lines) = tokio::sync::mpsc::channel(1);
    std::thread::spawn(move || {
        io::stdin().lock().lines().map_while(Result::ok).try_for_each(|_| sender.blocking_send(()))
    });
    loop {
        let link = Link { url: guard.new_link()? };
        context.emit_event(&link, |out| {
            writeln!(out, "{}\nThis link works once, for two minutes.", link.url)?;
            writeln!(out, "Press Enter for another, or Ctrl+C to stop.")
        })?;
        if lines.recv().await.is_none() {
            std::future::pending::<()>().await;
        }
    }
}

/// The link goes through a file that only this user can read, since others can see arguments.
fn open_browser(guard: &Guard) -> Option<NamedTempFile> {
    let open = || {
        let mut file = NamedTempFile::with_suffix(".html")?;
        write!(file, r#"<meta http-equiv="refresh" content="0; url={}">"#, guard.new_link()?)?;
        open::that_detached(file.path()).map(|()| file)
    };
    open()
        .inspect_err(|cause| output::note(&format!("no browser opens ({cause}); use the link")))
        .ok()
}
