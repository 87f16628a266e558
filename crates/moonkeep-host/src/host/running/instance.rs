//! One version of one plugin, while it runs.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};

use moonkeep_runtime::{Callback, CancelHandle, Error, HostTable, Sandbox};
use serde_json::Value as Json;

use super::{Runner, lock};
use crate::catalog::{Api, Names, choice};
use crate::pass::{Candidate, Plugin};

/// The most handlers, and the most commands, that one plugin may add.
const MOST_HANDLERS: usize = 10_000;

const LONGEST_NAME: usize = 200;

/// What a plugin may do and has been told, at one moment.
#[derive(Clone, PartialEq)]
pub(super) struct Terms {
    pub(super) held: Names,
    /// The values of its settings, by name.
    pub(super) values: Json,
}

pub(super) struct Instance {
    pub(super) plugin: Arc<Plugin>,
    pub(super) held: Names,
    shared: Arc<Shared>,
    sandbox: Mutex<Option<Sandbox>>,
    cancel: CancelHandle,
    /// The versions that it has replaced, in which calls may still be under way.
    predecessors: Mutex<Vec<Weak<Self>>>,
    /// The sum of its handlers' `timeouts`.
    pub(super) timeouts: AtomicU32,
}

/// What the built-in functions share with the runner.
#[derive(Default)]
struct Shared {
    /// Each with its event, in the order in which they were added.
    handlers: Mutex<Vec<(&'static str, Arc<Handler>)>>,
    commands: Mutex<BTreeMap<String, Arc<Handler>>>,
    values: Mutex<Json>,
}

pub(super) struct Handler {
    pub(super) callback: Callback,
    /// How often in a row it has failed.
    pub(super) failures: AtomicU32,
    /// How many of those failures were passed time limits.
    pub(super) timeouts: AtomicU32,
}

/// A handler or a command, with the plugin that has added it.
#[derive(Clone)]
pub(super) struct Target {
    pub(super) instance: Arc<Instance>,
    pub(super) handler: Arc<Handler>,
}

impl Runner {
    /// Runs the entry module of a plugin that has loaded as `candidate`.
    pub(super) fn start(
        &self,
        plugin: &Arc<Plugin>,
        candidate: &Arc<Candidate>,
        terms: Terms,
    ) -> Result<Arc<Instance>, Error> {
        let Terms { held, values } = terms;
        let shared = Arc::new(Shared { values: values.into(), ..Shared::default() });
        let built_in = built_in(&self.api, &shared, &self.additions);
        let cancel = CancelHandle::new();
        let job = (
            Arc::clone(&self.api),
            Arc::clone(&self.equip),
            Arc::clone(plugin),
            Arc::clone(candidate),
            held.clone(),
            cancel.clone(),
        );
        let sandbox = self.threads.run(move || {
            let (api, equip, plugin, candidate, held, cancel) = job;
            candidate.start_module(api.entry, |builder| {
                let builder = builder.globals(api.globals.clone()).globals(built_in);
                let builder = held.iter().fold(builder, |builder, it| builder.permission(it));
                equip(&plugin, builder).cancel_handle(cancel)
            })
        })??;
        Ok(Arc::new(Instance {
            plugin: Arc::clone(plugin),
            held,
            shared,
            sandbox: Some(sandbox).into(),
            cancel,
            predecessors: Mutex::default(),
            timeouts: AtomicU32::new(0),
        }))
    }
}

impl Instance {
    pub(super) fn is_running(&self) -> bool {
        !self.cancel.is_cancelled()
    }

    /// Ends it at once, with any calls that are under way in it or in its predecessors.
    pub(super) fn stop(&self) {
        self.cancel.cancel();
        let sandbox = lock(&self.sandbox).take();
        drop(sandbox);
        let predecessors = std::mem::take(&mut *lock(&self.predecessors));
        predecessors.iter().filter_map(Weak::upgrade).for_each(|it| it.stop());
    }

    /// Takes the place of `old`. Calls that are under way may end there, unless it may do more.
    pub(super) fn succeed(&self, old: &Arc<Self>) {
        if !old.held.is_subset(&self.held) {
            return old.stop();
        }
        let mut predecessors = std::mem::take(&mut *lock(&old.predecessors));
        predecessors.retain(|it| it.strong_count() > 0);
        predecessors.push(Arc::downgrade(old));
        *lock(&self.predecessors) = predecessors;
    }

    pub(super) fn handlers(self: &Arc<Self>, event: &str) -> Vec<Target> {
        let handlers = lock(&self.shared.handlers);
        handlers.iter().filter(|(name, _)| *name == event).map(|(_, it)| self.target(it)).collect()
    }

    pub(super) fn command(self: &Arc<Self>, name: &str) -> Option<Target> {
        lock(&self.shared.commands).get(name).map(|it| self.target(it))
    }

    pub(super) fn command_names(&self) -> Vec<String> {
        lock(&self.shared.commands).keys().cloned().collect()
    }

    /// Gives its settings these `values`, and returns those that differ.
    pub(super) fn update(&self, values: Json) -> Vec<(String, Json)> {
        let old = std::mem::replace(&mut *lock(&self.shared.values), values.clone());
        let Json::Object(values) = values else { return Vec::new() };
        values.into_iter().filter(|(name, value)| old[name] != *value).collect()
    }

    fn target(self: &Arc<Self>, handler: &Arc<Handler>) -> Target {
        Target { instance: Arc::clone(self), handler: Arc::clone(handler) }
    }
}

/// `on`, `command` and `setting` for one plugin.
fn built_in(api: &Api, shared: &Arc<Shared>, additions: &Arc<AtomicU64>) -> HostTable {
    let handler = |callback| Arc::new(Handler { callback, failures: 0.into(), timeouts: 0.into() });
    let room_for = |count: usize| match count {
        MOST_HANDLERS.. => Err(format!("a plugin may add at most {MOST_HANDLERS}")),
        _ => Ok(()),
    };
    let shortened = |name: &str| name[..name.floor_char_boundary(LONGEST_NAME)].to_owned();

    let (own, additions, events) =
        (Arc::clone(shared), Arc::clone(additions), Vec::from_iter(api.events.keys().copied()));
    let on = move |(event, callback): (String, Callback)| {
        let event = shortened(&event);
        let known = events.iter().find(|it| **it == event);
        let known = known
            .ok_or_else(|| format!("there is no event {event:?}; {}", choice(&event, &events)))?;
        let mut handlers = lock(&own.handlers);
        room_for(handlers.len())?;
        handlers.push((known, handler(callback)));
        additions.fetch_add(1, Ordering::Release);
        Ok(())
    };
    let own = Arc::clone(shared);
    let command = move |(name, callback): (String, Callback)| {
        if name.is_empty() || name.len() > LONGEST_NAME || name.contains(char::is_control) {
            return Err(format!(
                "a command needs a name of one line and at most {LONGEST_NAME} bytes"
            )
            .into());
        }
        let mut commands = lock(&own.commands);
        room_for(commands.len())?;
        commands.insert(name, handler(callback));
        Ok(())
    };
    let own = Arc::clone(shared);
    let setting = move |name: String| {
        let values = lock(&own.values);
        values.get(&name).cloned().ok_or_else(|| {
            let (name, known) =
                (shortened(&name), values.as_object().into_iter().flat_map(|it| it.keys()));
            let help = choice(&name, &Vec::from_iter(known.map(String::as_str)));
            format!("the plugin's `SETTINGS` have no {name:?}; {help}").into()
        })
    };
    let name = |function: &str| format!("{}.{function}", api.namespace);
    HostTable::new()
        .function(&name("on"), on)
        .function(&name("command"), command)
        .function(&name("setting"), setting)
}
