//! Running a plugin's tool in a fresh sandbox.

use std::collections::BTreeSet;
use std::hash::{BuildHasher as _, RandomState};
use std::sync::{Arc, Mutex};

use moonkeep_runtime::{Sandbox, SandboxBuilder};
use moonkeep_store::Plaintext;
use moonkeep_value::KeyPath;
use serde_json::{Map, Value as Json};

use super::Toolbox;
use super::inventory::{Entry, Owner};
use crate::answer::edit_strings;
use crate::ctx::{self, Context, Refusal};
use crate::grants::{CAP, covers};
use crate::plugin::TOOLS;
use crate::threads::lock;
use crate::{Artifact, Call, Error, ErrorKind, Permission};

/// A tool that tries host after host must not bloat the audit log.
const MOST_REFUSALS: usize = 16;

impl Toolbox {
    pub(super) fn run(
        &self,
        owner: &Owner,
        entry: &Entry<'_>,
        call: &Call,
        arguments: Json,
        refusals: &mut Vec<String>,
    ) -> Result<(Json, Vec<Artifact>), Error> {
        let (config, secrets) = self.open_settings(owner, entry)?;
        let log = Logger { tool: entry.definition.id.as_str().into(), secrets };
        let refused = Arc::new(Mutex::new(Vec::new()));
        let (host, cancel) = (Arc::clone(&self.host), call.cancel_handle().clone());
        let arguments = ctx::for_lua(arguments).unwrap_or_default();
        let running = Context {
            plugin: owner.identity,
            plugin_folder: owner.plugin.folder.clone(),
            home: self.host.home().clone(),
            permissions: owner.grants.held.clone(),
            params: arguments.clone(),
            config,
            working_directory: self.working_directory.clone(),
            limits: self.limits,
            knowledge: self.knowledge.as_ref().map(|open| open(call, owner.identity)),
            network: Box::new(move |address| host.network_for(address)),
            is_cancelled: Box::new(move || cancel.is_cancelled()),
            on_log: Box::new(log.clone().sink()),
            on_refusal: Box::new(collect(Arc::clone(&refused))),
        }
        .start();

        let (plugin, tool) = (owner.plugin.clone(), entry.definition.id.clone());
        let (cancel, print, functions) =
            (call.cancel_handle().clone(), log.clone().sink(), running.functions());
        let result = self.workers.run(&owner.plugin, &entry.definition.id, move || {
            let mut sandbox =
                plugin.start(|it| with_hints(it).cancel_handle(cancel).on_print(print))?;
            // Loading must be repeatable, and a call must not be. A plugin may have no `math` left.
            let seed = RandomState::new().hash_one(()).cast_signed();
            _ = sandbox.call::<()>(KeyPath::from("math").join("randomseed"), seed);
            let function = find_run(&sandbox, &tool)?;
            match sandbox.call_with(function, &functions, (arguments,))? {
                // Lua's own ways to fail must not look like an empty success.
                (Json::Null | Json::Bool(false), cause) if !Json::is_null(&cause) => {
                    let cause = cause.as_str().map_or_else(|| cause.to_string(), str::to_owned);
                    Err(Error::new(ErrorKind::Failed, cause))
                }
                (result, _) => Ok(result),
            }
        });

        let refused = std::mem::take(&mut *lock(&refused));
        refusals.extend(refused.iter().map(|it| log.hide_secrets(&audit_text(it, owner))));
        let result = result.and_then(|result| conforming(result, entry)).map(|mut result| {
            if !log.secrets.is_empty() {
                edit_strings(&mut result, &mut |text| *text = log.hide_secrets(text));
            }
            (result, running.artifacts())
        });
        result.map_err(|mut error| {
            error.edit_text(|text| *text = log.hide_secrets(text));
            match refused.last() {
                Some(Refusal::Permission(missing))
                    if error.to_string().contains(&format!("`{missing}`")) =>
                {
                    error.with_hint(remedy(missing, owner, self.grant_hint))
                }
                _ => error,
            }
        })
    }

    /// The tool's `ctx.config`, and the secrets in it.
    fn open_settings(
        &self,
        owner: &Owner,
        entry: &Entry<'_>,
    ) -> Result<(Json, Arc<[Plaintext]>), Error> {
        let (mut config, mut secrets) = (Map::new(), Vec::new());
        for setting in &entry.settings {
            let Some(value) = setting.open(&self.host, owner.identity)? else { continue };
            config.insert(setting.field.clone(), value.expose().into());
            secrets.extend((setting.is_secret() && !value.expose().is_empty()).then_some(value));
        }
        Ok((config.into(), secrets.into()))
    }
}

/// Names what a tool has in place of the libraries that no sandbox has.
fn with_hints(sandbox: SandboxBuilder) -> SandboxBuilder {
    let substitutes = [
        ("os", "`ctx.time`, `ctx.env` or `ctx.shell`"),
        ("io", "`ctx.fs`"),
        ("debug", "`ctx.log`"),
    ];
    substitutes.into_iter().fold(sandbox, |sandbox, (name, substitute)| {
        let hint = format!("the sandbox has no `{name}`; use {substitute}");
        sandbox.missing_global_hint(name, &hint)
    })
}

/// Holds a result against the tool's `OutputSchema`, since clients throw away one that does not fit.
fn conforming(result: Json, entry: &Entry<'_>) -> Result<Json, Error> {
    let Some(schema) = &entry.definition.output else { return Ok(result) };
    schema.check(result).map_err(|faults| {
        Error::new(ErrorKind::Failed, format!("the result does not fit `OutputSchema`: {faults}"))
            .with_hint("the tool's author must correct one of the two")
    })
}

/// A list that is built with `pairs` has another order in each sandbox, so only the name is sure.
fn find_run(sandbox: &Sandbox, id: &str) -> Result<KeyPath, Error> {
    let tools = sandbox.global(TOOLS)?;
    let found = tools.entries().into_iter().flatten().find(|(_, it)| it["Id"].as_str() == Some(id));
    let (key, _) = found.ok_or_else(|| {
        Error::new(ErrorKind::Failed, format!("the plugin did not declare `{id}` this time"))
            .with_hint("make `TOOLS` the same on each run")
    })?;
    Ok(KeyPath::from(TOOLS).join(key).join("Run"))
}

fn collect(refused: Arc<Mutex<Vec<Refusal>>>) -> impl Fn(&Refusal) + Send + Sync {
    move |refusal| {
        let mut refused = lock(&refused);
        refused.retain(|earlier| earlier != refusal);
        refused.truncate(MOST_REFUSALS - 1);
        refused.push(refusal.clone());
    }
}

fn declared(owner: &Owner) -> &BTreeSet<Permission> {
    static NONE: BTreeSet<Permission> = BTreeSet::new();
    owner.content().map_or(&NONE, |content| content.permissions())
}

/// A host or a variable's name may come from the arguments, which the log must not hold.
fn audit_text(refusal: &Refusal, owner: &Owner) -> String {
    match refusal {
        Refusal::Permission(missing @ (Permission::Net(_) | Permission::Env(_))) => {
            match declared(owner).iter().find(|it| it.covers(missing)) {
                Some(asked_for) => Refusal::Permission(asked_for.clone()).to_string(),
                None => "a host or variable is not declared".to_owned(),
            }
        }
        _ => refusal.to_string(),
    }
}

fn remedy(missing: &Permission, owner: &Owner, grant_hint: super::GrantHint) -> String {
    if !covers(declared(owner), missing) {
        "the plugin must declare it in `PERMISSIONS`".to_owned()
    } else if !covers(&owner.grants.ungranted, missing) {
        format!("`{CAP}` does not allow it; ask your administrator")
    } else {
        grant_hint((!owner.is_on_trial).then_some(owner.identity.id), missing)
    }
}

/// Where a tool's `print` and `ctx.log` go.
#[derive(Clone)]
struct Logger {
    tool: Arc<str>,
    secrets: Arc<[Plaintext]>,
}

impl Logger {
    fn sink(self) -> impl Fn(&str) + Send + Sync {
        move |line| log::info!("{}: {}", self.tool, self.hide_secrets(line))
    }

    fn hide_secrets(&self, text: &str) -> String {
        // `ctx.http` escapes a secret in a query, and hands that address back.
        let forms =
            self.secrets.iter().flat_map(|it| [ctx::escape(it.expose()), it.expose().into()]);
        forms.fold(text.to_owned(), |text, form| text.replace(&form, "[secret]"))
    }
}
