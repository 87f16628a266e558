//! Runs Lua against the real `ctx`, in a temporary home.

mod basics;
mod files;
mod http;
#[cfg(target_os = "linux")]
mod shell;
mod storage;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use moonkeep_contract::Id;
use moonkeep_http::{ExtraRoots, Network};
use moonkeep_runtime::{Sandbox, Source};
use moonkeep_store::Home;
use serde_json::{Value as Json, json};

use super::{Context, ENTRIES, PluginData, Refusal, Running, ToolLimits};
use crate::identity::Identity;

/// A plugin, and around it `work/`, which holds the home, and `private.txt`, which no tool may read.
struct Plugin {
    root: tempfile::TempDir,
    permissions: Vec<String>,
    limits: ToolLimits,
    log: Arc<Mutex<Vec<String>>>,
    refusals: Arc<Mutex<Vec<Refusal>>>,
}

const ID: Id = Id::from_u128(1);

impl Plugin {
    fn with(permissions: &[&str]) -> Self {
        let (limits, log, refusals) = Default::default();
        let permissions = permissions.iter().map(|it| (*it).to_owned()).collect();
        let plugin =
            Self { root: tempfile::tempdir().unwrap(), permissions, limits, log, refusals };
        plugin.write("private.txt", "private");
        plugin.write("work/notes.txt", "notes");
        plugin.write("work/home/secrets.json", "secrets");
        plugin.write("work/home/plugins/own/asset.txt", "asset");
        plugin
    }

    fn limited(self, change: impl FnOnce(ToolLimits) -> ToolLimits) -> Self {
        Self { limits: change(self.limits), ..self }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.root.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    fn home(&self) -> Home {
        Home::new(self.path("work/home"), ENTRIES)
    }

    fn data(&self) -> PluginData {
        PluginData::new(&self.home(), Identity::local(ID))
    }

    fn context(&self) -> Context {
        let (log, refusals) = (Arc::clone(&self.log), Arc::clone(&self.refusals));
        Context {
            plugin: Identity::local(ID),
            plugin_folder: self.path("work/home/plugins/own"),
            home: self.home(),
            permissions: self.permissions.iter().map(|it| it.parse().unwrap()).collect(),
            params: json!({ "root": self.root.path() }),
            config: json!({ "Region": "north" }),
            working_directory: Some(self.path("work")),
            limits: self.limits,
            measurement: Default::default(),
            python: Default::default(),
            fakes: None,
            knowledge: None,
            on_progress: Box::new(|_| {}),
            network: Box::new(|_| Network::from_variables(|_| None)),
            is_cancelled: Box::new(|| false),
            on_log: Box::new(move |line| log.lock().unwrap().push(line.to_owned())),
            on_refusal: Box::new(move |refusal| refusals.lock().unwrap().push(refusal.clone())),
        }
    }

    fn cancelled_after(&self, milliseconds: u64) -> Arc<Running> {
        let moment = Instant::now() + Duration::from_millis(milliseconds);
        Context { is_cancelled: Box::new(move || Instant::now() > moment), ..self.context() }
            .start()
    }

    /// What one call with this body returns.
    #[track_caller]
    fn run(&self, body: &str) -> Json {
        run(&self.context().start(), body).unwrap()
    }

    /// Asserts that the call fails for `cause`, and returns the whole message.
    #[track_caller]
    fn fails(&self, body: &str, cause: &str) -> String {
        let message = run(&self.context().start(), body).expect_err(body);
        assert!(message.contains(cause), "{body}: {message}");
        message
    }

    fn take_refusals(&self) -> Vec<Refusal> {
        std::mem::take(&mut self.refusals.lock().unwrap())
    }
}

fn run(call: &Arc<Running>, body: &str) -> Result<Json, String> {
    let mut sandbox = Sandbox::builder().build().unwrap();
    let source = format!("function run(ctx) local root = ctx.params.root {body}\nend");
    sandbox.run(&Source::new("plugin.lua", source)).unwrap();
    let launcher = super::launcher(&mut sandbox).unwrap();
    call.launch(&launcher, &sandbox.function("run").unwrap(), ()).map_err(|error| error.to_string())
}

fn missing(permission: &str) -> Refusal {
    Refusal::Permission(permission.parse().unwrap())
}
