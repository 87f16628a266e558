//! A sandbox in which a plugin has loaded, and which no call has used yet.

use std::hash::{BuildHasher as _, RandomState};
use std::sync::{Arc, OnceLock};

use moonkeep_host::Plugin;
use moonkeep_runtime::{Callback, CancelHandle, Sandbox, SandboxBuilder};
use moonkeep_value::{KeyPath, Value};

use crate::ctx::{self, Sink};
use crate::plugin::TOOLS;
use crate::{Error, ErrorKind};

pub(super) struct Loaded {
    sandbox: Sandbox,
    /// The plugin's `TOOLS`. A list that is built with `pairs` has another order in each sandbox.
    tools: Value,
    pub(super) launcher: Callback,
    /// Unset while the plugin loads, since the host's pass has already logged what it prints then.
    print: Arc<OnceLock<Sink<str>>>,
}

impl Loaded {
    pub(super) fn new(plugin: &Plugin, cancel: CancelHandle) -> Result<Self, Error> {
        let print = Arc::<OnceLock<Sink<str>>>::default();
        let later = Arc::clone(&print);
        let on_print = move |line: &str| {
            if let Some(print) = later.get() {
                print(line);
            }
        };
        let mut sandbox =
            plugin.start(|it| with_hints(it).cancel_handle(cancel).on_print(on_print))?;
        // Loading must be repeatable, and a call must not be. A plugin may have no `math` left.
        let seed = RandomState::new().hash_one(()).cast_signed();
        _ = sandbox.call::<()>(KeyPath::from("math").join("randomseed"), seed);
        let (tools, launcher) = (sandbox.global(TOOLS)?, ctx::launcher(&mut sandbox)?);
        Ok(Self { sandbox, tools, launcher, print })
    }

    /// Gives the sandbox to one call of `tool`, and returns that tool's `Run`.
    pub(super) fn begin(&self, tool: &str, print: Sink<str>) -> Result<Callback, Error> {
        _ = self.print.set(print);
        let mut tools = self.tools.entries().into_iter().flatten();
        let (key, _) = tools.find(|(_, it)| it["Id"].as_str() == Some(tool)).ok_or_else(|| {
            Error::new(ErrorKind::Failed, format!("the plugin did not declare `{tool}` this time"))
                .with_hint("make `TOOLS` the same on each run")
        })?;
        Ok(self.sandbox.function(KeyPath::from(TOOLS).join(key).join("Run"))?)
    }
}

/// Names what a tool has in place of the libraries that no sandbox has.
fn with_hints(sandbox: SandboxBuilder) -> SandboxBuilder {
    sandbox
        .missing_global_hint(
            "os",
            "the sandbox has no `os`; use `ctx.time`, `ctx.env` or `ctx.shell`",
        )
        .missing_global_hint("io", "the sandbox has no `io`; use `ctx.fs`")
        .missing_global_hint("debug", "the sandbox has no `debug`; use `ctx.log`")
}
