//! The `t` of one test.

use std::sync::Arc;

use anyhow::Result;
use moonkeep_guard::{Provider, ProviderFamily};
use moonkeep_host::{Host, Plugin};
use moonkeep_runtime::{ByteString, CancelHandle, HostError, HostTable};
use moonkeep_store::FileSecrets;
use moonkeep_tools::testing::{CannedResponse, Fakes};
use moonkeep_tools::{Conversation, Error, ErrorKind, Permission, ToolPlugin, Toolbox};
use serde_json::Value as Json;
use tempfile::TempDir;

use super::compare::{differences, shown};
use crate::commands::tools::{explain, toolbox};
use crate::context::Context;

pub(super) struct Harness {
    plugin: Plugin,
    toolbox: Toolbox,
    conversation: Conversation,
    fakes: Fakes,
    home: TempDir,
}

impl Harness {
    pub(super) fn new(context: &Context, plugin: &Plugin, allowed: &[Permission]) -> Result<Self> {
        let (home, fakes) = (TempDir::new()?, Fakes::default());
        let host = Host::builder(context.catalog().clone(), home.path()).limits(context.limits());
        let tests = plugin.folder.join(super::FOLDER);
        let toolbox = toolbox(context, host.secret_store(FileSecrets::new).open()?)?
            .with_fakes(fakes.clone())
            .with_working_directory(&tests);
        if let Some(tools) = plugin.content::<ToolPlugin>() {
            // A plugin may be tested before it is trusted, so it gets only what stays in the test.
            let harmless = tools.permissions().iter().filter_map(|permission| match permission {
                Permission::Read(None) => format!("read:{}", tests.display()).parse().ok(),
                Permission::Net(_) | Permission::Rag | Permission::Shell | Permission::Workdir => {
                    Some(permission.clone())
                }
                _ => None,
            });
            let allowed = harmless.chain(allowed.iter().cloned()).collect();
            toolbox.try_folder(&context.checker(), &plugin.folder, &allowed)?;
        }
        // A provider of this family has the highest confidence.
        let conversation = Conversation::new(Provider::new("test", ProviderFamily::SelfHosted));
        Ok(Self { plugin: plugin.clone(), toolbox, conversation, fakes, home })
    }

    /// Deletes the home now, since Lua keeps the functions until it next collects garbage.
    pub(super) fn end(&self) {
        _ = std::fs::remove_dir_all(self.home.path());
    }

    pub(super) fn functions(self: &Arc<Self>) -> HostTable {
        let [call, fails, artifact, set, time, http, requests] = [self; 7].map(Arc::clone);
        let table = HostTable::new()
            .function("equal", equal)
            .function("contains", contains)
            .function("call", move |(tool, arguments): (String, Json)| {
                Ok((call.call(&tool, arguments).map_err(failure)?,))
            })
            .function("fails", move |(tool, arguments): (String, Json)| {
                match fails.call(&tool, arguments) {
                    Ok(result) => Err(format!("the call returned {}", shown(&result, 0)).into()),
                    Err(error) if *error.kind() == ErrorKind::Unknown => Err(failure(error)),
                    Err(error) => Ok(explain(&error)),
                }
            })
            .function("artifact", move |name: String| artifact.artifact(&name))
            .function("set", move |(key, value): (String, String)| {
                let host = set.toolbox.host();
                match host.catalog().settings().get(&key) {
                    Some(_) => Ok(host
                        .edit(|edit| edit.set_text(&key, &value))
                        .map_err(|it| it.to_string())?),
                    None => set.toolbox.set(&key, Some(&value)).map(drop).map_err(failure),
                }
            })
            .function("time", move |moment: String| time.fakes.set_time(&moment).map_err(failure))
            .function("http", move |(method, url, response): (String, String, CannedResponse)| {
                http.fakes.answer(&method, &url, response);
                Ok(())
            })
            .function("requests", move |()| Ok(requests.fakes.requests()));
        #[cfg(feature = "knowledge")]
        let table = {
            let host = Arc::clone(self.toolbox.host());
            table.function("document", move |(name, text): (String, String)| {
                if !moonkeep_tools::knowledge::is_registered(host.catalog()) {
                    return Err("this app has no knowledge base".into());
                }
                let index = crate::commands::knowledge::search().keyword_index(&host);
                let added =
                    index.and_then(|it| it.ingest(&moonkeep_knowledge::Owner::User, &name, &text));
                Ok(added.map(drop).map_err(|it| it.to_string())?)
            })
        };
        #[cfg(feature = "ai-studio")]
        let table = super::assistant::add_functions(table, &self.plugin);
        table
    }

    fn call(&self, tool: &str, arguments: Json) -> Result<Json, Error> {
        Ok(self.toolbox.call(&self.conversation, tool, arguments, &CancelHandle::new())?.result)
    }

    fn artifact(&self, name: &str) -> Result<ByteString, HostError> {
        let plugin = self.plugin.id.ok_or("the plugin has no `ID`")?;
        self.toolbox
            .read_artifact(&self.conversation, plugin, name)
            .map(ByteString)
            .map_err(failure)
    }
}

fn equal((actual, expected): (Json, Json)) -> Result<(), HostError> {
    match differences(&actual, &expected) {
        found if found.is_empty() => Ok(()),
        found => Err(format!("the values differ\n{}", found.join("\n")).into()),
    }
}

fn contains((text, part): (String, String)) -> Result<(), HostError> {
    let is_there = text.contains(&part);
    let [text, part] = [text, part].map(|it| shown(&it.into(), 0));
    if is_there { Ok(()) } else { Err(format!("{part} is not in {text}").into()) }
}

fn failure(error: Error) -> HostError {
    explain(&error).into()
}
