//! The toolbox, through its public API.

mod arguments;
mod audit;
mod loading;
mod removal;
mod restrictions;

use moonkeep_guard::Provider;
use moonkeep_host::{Catalog, Host};
use moonkeep_tools::{CancelHandle, Conversation, Toolbox};
use serde_json::Value as Json;
use tempfile::TempDir;

/// A home whose tool plugins have these bodies, each from line 2 on.
fn home(bodies: &[&str]) -> (TempDir, Toolbox) {
    let folder = TempDir::new().unwrap();
    for (number, body) in (1..).zip(bodies) {
        let plugin = folder.path().join(format!("plugins/p{number}"));
        std::fs::create_dir_all(&plugin).unwrap();
        let source = format!(
            "ID, NAME, VERSION, TYPE = '00000000-0000-4000-8000-{number:012}', 'P{number}', '1.0.0', 'TOOL' \
             local function echo(_, params) return params end\n{body}"
        );
        std::fs::write(plugin.join("plugin.lua"), source).unwrap();
    }
    let catalog = moonkeep_tools::register(Catalog::builder("notes")).build().unwrap();
    let toolbox = Toolbox::new(Host::open(catalog, folder.path()).unwrap());
    (folder, toolbox)
}

fn chat() -> Conversation {
    Conversation::new(Provider::unknown())
}

/// The result as JSON, or the error's code and cause.
fn call(toolbox: &Toolbox, chat: &Conversation, tool: &str, arguments: Json) -> String {
    match toolbox.call(chat, tool, arguments, &CancelHandle::new()) {
        Ok(answer) => answer.result.to_string(),
        Err(error) => format!("{}: {error}", error.kind().code()),
    }
}

fn offered(toolbox: &Toolbox, chat: &Conversation) -> Vec<String> {
    let tools = toolbox.list(chat).unwrap().into_iter();
    tools.filter(|tool| tool.held_back.is_none()).map(|tool| tool.id).collect()
}
