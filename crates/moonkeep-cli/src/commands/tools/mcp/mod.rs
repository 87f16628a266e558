//! `mcp`: the tools, served to one AI client on stdin and stdout.

mod artifacts;
mod batches;
mod handler;
mod message;
#[cfg(feature = "ai-studio")]
mod prompts;
mod result;
mod session;
mod transport;

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result};
use rmcp::ServiceExt as _;
use rmcp::service::ServerInitializeError;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::Notify;

use self::handler::Handler;
use self::session::Session;
use self::transport::Lines;
use super::{Recipient, Trial, packages, signals};
use crate::context::Context;

/// How long running calls may take to answer once the client has closed stdin.
const GRACE: Duration = Duration::from_secs(1);

/// How long cancelled calls may take to end. One that waits for a reload or a lock may never look
/// at its cancellation.
const LONGEST_END: Duration = Duration::from_secs(3);

/// Serve the tools and assistants to an AI client, over MCP on stdin and stdout
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep mcp --provider 'Acme Chat' --print-config")]
pub(crate) struct Mcp {
    #[command(flatten)]
    recipient: Recipient,
    #[command(flatten)]
    trial: Trial,
    /// Print the configuration to paste into a client, and do not serve
    #[arg(long)]
    print_config: bool,
}

/// The part of an MCP client's configuration that starts this server.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct McpConfiguration {
    /// By the name that the client shows.
    mcp_servers: BTreeMap<String, McpServer>,
}

/// How to start a server.
#[derive(Serialize, JsonSchema)]
struct McpServer {
    /// The program, as an absolute path.
    command: String,
    /// Its arguments.
    args: Vec<String>,
}

impl Mcp {
    pub(in crate::commands) fn run(self, context: &Context) -> Result<()> {
        if self.print_config {
            let configuration = self.configuration(context)?;
            let text = serde_json::to_string_pretty(&configuration)?;
            return context.emit(&configuration, |out| writeln!(out, "{text}"));
        }
        let (session, watcher) = Session::start(context, &self.recipient, self.trial)?;
        let runtime = signals::runtime()?;
        let served = runtime.block_on(serve(Arc::new(Handler::new(context, session))));
        // A read of stdin cannot be interrupted, and must not hold up the end.
        runtime.shutdown_background();
        // Nor must a reload, for which dropping the watcher would wait. A cut-off one loses nothing.
        std::mem::forget(watcher);
        served
    }

    /// A client starts the server in a folder and an environment of its own choice.
    fn configuration(&self, context: &Context) -> Result<McpConfiguration> {
        let toolbox = self.trial.open(context)?;
        toolbox.list(&self.recipient.conversation())?;
        let mut args = vec!["mcp".to_owned()];
        let mut add = |flag: &str, value: String| args.extend([flag.to_owned(), value]);
        add("--home", absolute(toolbox.host().home().root())?);
        context.lasting_options().into_iter().for_each(|(flag, value)| add(flag, value));
        self.recipient.provider.iter().for_each(|provider| add("--provider", provider.clone()));
        for folder in &self.trial.plugin {
            add("--plugin", absolute(folder)?);
        }
        // The client's `PATH` may lead to a Python without the packages that were found here.
        let needs_packages = !packages::note_missing(&toolbox, &toolbox.plugins()?).is_empty();
        if needs_packages || context.python()?.is_some() {
            add("--python", absolute(&toolbox.python()?)?);
        }
        self.trial.allow.iter().for_each(|permission| add("--allow", permission.to_string()));
        let server = McpServer { command: absolute(&std::env::current_exe()?)?, args };
        Ok(McpConfiguration { mcp_servers: [(context.program().to_owned(), server)].into() })
    }
}

fn absolute(path: &Path) -> Result<String> {
    let path = std::path::absolute(path)?;
    let text = path.to_str().with_context(|| format!("JSON cannot hold the path {path:?}"))?;
    Ok(text.to_owned())
}

async fn serve(handler: Arc<Handler>) -> Result<()> {
    let (termination, input_ended) = (signals::termination()?, Arc::new(Notify::new()));
    let (input, output) = rmcp::transport::io::stdio_pipes();
    let lines = Lines::start(input, output, Arc::clone(&input_ended));
    let service = async {
        match Arc::clone(&handler).serve(lines).await {
            Ok(running) => running.waiting().await.map(drop).map_err(anyhow::Error::from),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error).context("the client does not speak MCP"),
        }
    };
    let abandoned = async {
        input_ended.notified().await;
        tokio::time::sleep(GRACE).await;
    };
    let served = tokio::select! {
        served = service => served,
        () = abandoned => Ok(()),
        () = termination => Ok(()),
    };
    _ = tokio::time::timeout(LONGEST_END, handler.end_calls()).await;
    served
}
