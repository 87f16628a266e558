//! Running a plugin's tool in a fresh sandbox.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use moonkeep_store::Plaintext;
use serde_json::{Map, Value as Json};

use super::Toolbox;
use super::call::Listener;
use super::inventory::{Entry, Owner};
use crate::answer::edit_strings;
use crate::ctx::{self, Context, Refusal};
use crate::grants::{CAP, covers};
use crate::threads::lock;
use crate::{Artifact, Call, Error, ErrorKind, Permission, Progress};

/// A tool that tries host after host must not bloat the audit log.
const MOST_REFUSALS: usize = 16;

impl Toolbox {
    pub(super) fn run(
        &self,
        owner: &Arc<Owner>,
        entry: &Entry,
        call: &Call,
        arguments: Json,
        listener: Listener,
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
            measurement: lock(&self.measurements).entry(owner.identity).or_default().clone(),
            python: Arc::clone(&self.python),
            fakes: self.fakes.clone(),
            on_progress: self.screened(listener, call.clone(), log.clone()),
            knowledge: self.knowledge.as_ref().map(|open| open(call, owner.identity)),
            network: Box::new(move |address| host.network_for(address)),
            is_cancelled: Box::new(move || cancel.is_cancelled()),
            on_log: Box::new(log.clone().sink()),
            on_refusal: Box::new(collect(Arc::clone(&refused))),
        }
        .start();

        let (tool, cancel) = (Arc::clone(&entry.definition), call.cancel_handle().clone());
        let (print, context) = (Box::new(log.clone().sink()), Arc::clone(&running));
        let result = self.workers.run(owner, &entry.definition.id, cancel.clone(), move |loaded| {
            let run = loaded.begin(&tool.id, print)?;
            match context.launch(&loaded.launcher.with_cancel_handle(cancel), &run, arguments)? {
                // Lua's own ways to fail must not look like an empty success.
                (Json::Null | Json::Bool(false), cause) if !Json::is_null(&cause) => {
                    let cause = cause.as_str().map_or_else(|| cause.to_string(), str::to_owned);
                    Err(Error::new(ErrorKind::Failed, cause))
                }
                (result, _) => Ok(result),
            }
        });
        running.close();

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
                    error.with_hint(remedy(missing, owner, &self.grant_hint))
                }
                _ => error,
            }
        })
    }

    /// Lets `listener` hear a message only in a form in which a result could hold it.
    fn screened(&self, listener: Listener, call: Call, log: Logger) -> ctx::Sink<Progress> {
        let filter = Arc::clone(&self.filter);
        Box::new(move |progress| {
            // Restrictions reach the conversation only with the result.
            let message = progress.message.as_ref().filter(|_| !call.has_demands());
            let message = message.map(|it| filter.filter(&log.hide_secrets(it)).0.into_owned());
            listener(Progress { message, ..*progress });
        })
    }

    /// The tool's `ctx.config`, and the secrets in it.
    fn open_settings(
        &self,
        owner: &Owner,
        entry: &Entry,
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

/// Holds a result against the tool's `OutputSchema`, since clients throw away one that does not fit.
fn conforming(result: Json, entry: &Entry) -> Result<Json, Error> {
    let Some(schema) = &entry.definition.output else { return Ok(result) };
    schema.check(result).map_err(|faults| {
        Error::new(ErrorKind::Failed, format!("the result does not fit `OutputSchema`: {faults}"))
            .with_hint("the tool's author must correct one of the two")
    })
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

fn remedy(missing: &Permission, owner: &Owner, grant_hint: &super::GrantHint) -> String {
    let is_declared = covers(declared(owner), missing);
    if !is_declared
        && *missing == Permission::Workdir
        && covers(declared(owner), &Permission::Read(None))
    {
        "it asks for `read` instead, so the user can give it `read:FOLDER`".to_owned()
    } else if !is_declared {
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
