//! Catching up with the host: which plugins start, restart and stop.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, Weak};

use moonkeep_contract::Id;
use moonkeep_runtime::ErrorKind;
use moonkeep_value::Finding;
use serde_json::Value as Json;

use super::instance::{Instance, Target, Terms};
use super::notice::traced;
use super::{Notice, NoticeKind, Runner, lock};
use crate::catalog::SETTING_CHANGED;
use crate::codes;
use crate::host::Snapshot;
use crate::pass::{Admission, Plugin, PluginState, View};

/// The plugins that run for one snapshot of the host, in their order.
#[derive(Default)]
pub(super) struct Roster {
    snapshot: Weak<Snapshot>,
    instances: Vec<Arc<Instance>>,
    handlers: Mutex<HashMap<&'static str, Handlers>>,
}

/// How many handlers had been added in all when those of one event were looked up, and those.
type Handlers = (u64, Arc<[Target]>);

/// The name and the new value of each setting that has changed.
type NewValues = Vec<(String, Json)>;

impl Roster {
    pub(super) fn running(&self) -> impl Iterator<Item = &Arc<Instance>> {
        self.instances.iter().filter(|it| it.is_running())
    }

    fn is_for(&self, snapshot: &Arc<Snapshot>) -> bool {
        std::ptr::eq(self.snapshot.as_ptr(), Arc::as_ptr(snapshot))
    }
}

/// What a runner remembers of one plugin.
#[derive(Default)]
pub(super) struct Slot {
    /// It stays here after it was stopped for failing, so that it is not started again as it is.
    instance: Option<Arc<Instance>>,
    /// The last version that did not load or start, and the terms under which it was tried.
    failed: Option<(Arc<Plugin>, Option<Terms>)>,
}

/// One round of catching up. What it has to tell waits until the locks are released.
struct Round<'a> {
    runner: &'a Runner,
    view: &'a View,
    admission: Admission<'a>,
    notices: Vec<Notice>,
    changed_settings: Vec<(Arc<Instance>, NewValues)>,
    /// A start was refused for no fault of the plugin's, so the next call tries again.
    lacked_a_worker: bool,
}

impl Runner {
    /// Catches up with the host now. Every event and command does this too, so it is needed only to
    /// start the plugins early, or if the app keeps callbacks of theirs.
    pub fn refresh(&self) {
        self.roster();
    }

    /// Starts a plugin anew, also one that was stopped for failing. Its state in Lua is lost.
    /// From a host function, that happens before the next event or command.
    pub fn restart(&self, plugin: Id) {
        lock(&self.restarts).push(plugin);
        self.refresh();
    }

    /// The plugins that run, as of the host's present snapshot. Inside a call it is as of that call.
    pub(super) fn roster(&self) -> Arc<Roster> {
        let current = || Arc::clone(&lock(&self.roster));
        let roster = current();
        let is_current = |roster: &Roster, snapshot: &Arc<Snapshot>| {
            roster.is_for(snapshot) && lock(&self.restarts).is_empty()
        };
        if is_current(&roster, &self.host.snapshot()) || self.threads.is_inside_a_call() {
            return roster;
        }
        let mut slots = lock(&self.slots);
        // Another thread may have caught up meanwhile.
        let (roster, snapshot) = (current(), self.host.snapshot());
        if is_current(&roster, &snapshot) {
            return roster;
        }
        let restarts = std::mem::take(&mut *lock(&self.restarts));
        let forgotten = slots.extract_if(|owner, _| restarts.contains(&owner.id));
        forgotten.filter_map(|(_, slot)| slot.instance).for_each(|it| it.stop());

        let view = &snapshot.view;
        let mut round = Round {
            runner: self,
            view,
            admission: view.admission(),
            notices: Vec::new(),
            changed_settings: Vec::new(),
            lacked_a_worker: false,
        };
        let mut old = std::mem::take(&mut *slots);
        let mut instances = Vec::new();
        for plugin in self.in_order(&snapshot) {
            let Some(owner) = plugin.owner() else { continue };
            let slot = round.follow(old.remove(&owner).unwrap_or_default(), plugin);
            instances.extend(slot.instance.clone());
            slots.insert(owner, slot);
        }
        let mut gone = Vec::from_iter(old);
        gone.sort_by_key(|(owner, _)| *owner);
        for (_, slot) in gone {
            round.stop(slot.instance, None);
        }
        let roster = Arc::new(Roster {
            snapshot: if round.lacked_a_worker { Weak::new() } else { Arc::downgrade(&snapshot) },
            instances,
            handlers: Mutex::default(),
        });
        round.report_duplicate_commands(&roster);
        *lock(&self.roster) = Arc::clone(&roster);
        drop(slots);

        round.notices.into_iter().for_each(&self.listener);
        for (instance, changes) in round.changed_settings {
            for arguments in
                changes.into_iter().filter_map(|it| moonkeep_runtime::Arguments::new(it).ok())
            {
                self.deliver::<()>(instance.handlers(SETTING_CHANGED).into(), arguments);
            }
        }
        roster
    }

    /// Every handler of a declared `event`.
    pub(super) fn handlers(&self, event: &'static str) -> Arc<[Target]> {
        let (roster, additions) = (self.roster(), self.additions.load(Ordering::Acquire));
        let mut known = lock(&roster.handlers);
        match known.get(event) {
            Some((as_of, handlers)) if *as_of == additions => Arc::clone(handlers),
            _ => {
                let handlers: Arc<[Target]> =
                    roster.running().flat_map(|it| it.handlers(event)).collect();
                known.insert(event, (additions, Arc::clone(&handlers)));
                handlers
            }
        }
    }

    fn in_order<'s>(&self, snapshot: &'s Snapshot) -> Vec<&'s Plugin> {
        let plugins =
            snapshot.outcome.plugins.iter().filter(|it| it.state != PluginState::Superseded);
        let mut plugins = Vec::from_iter(
            plugins.filter(|it| it.plugin_type.as_deref() == Some(self.api.plugin_type)),
        );
        // They come by path, and this sort keeps that order among equals.
        plugins.sort_by_key(|it| Reverse((it.authority, it.priority)));
        plugins
    }
}

impl Round<'_> {
    fn follow(&mut self, Slot { instance, mut failed }: Slot, plugin: &Plugin) -> Slot {
        let is_update = instance.as_ref().is_some_and(|it| !it.plugin.has_code_of(plugin));
        let rejects_a_lock = || plugin.findings.iter().any(|it| it.code == codes::REJECTED_LOCK);
        let terms = match plugin.state {
            PluginState::Active => self.terms(plugin).ok(),
            PluginState::Broken | PluginState::Unreachable if !self.is_disabled(plugin) => None,
            PluginState::Blocked if is_update && rejects_a_lock() => None,
            _ => {
                self.stop(instance, plugin.findings.iter().find(|it| it.is_error()).cloned());
                return Slot::default();
            }
        };
        let is_started = terms.is_some() && instance.is_some() && !is_update;
        let was_tried = failed
            .as_ref()
            .is_some_and(|(tried, under)| tried.has_code_of(plugin) && *under == terms);
        if is_started {
            failed = None;
        } else if !was_tried {
            let plugin = Arc::new(plugin.clone());
            let cause = match terms.clone().map(|terms| self.start(&plugin, terms)) {
                Some(Ok(new)) => {
                    instance.iter().for_each(|old| new.succeed(old));
                    return Slot { instance: Some(new), failed: None };
                }
                Some(Err(notice)) => notice.finding,
                None => plugin.findings.iter().find(|it| it.is_error()).cloned(),
            };
            let kind = match &instance {
                Some(old) if old.is_running() => NoticeKind::KeptLastGood,
                _ => NoticeKind::NotStarted,
            };
            self.notices.push(Notice { kind, plugin: Arc::clone(&plugin), finding: cause });
            failed = (!self.lacked_a_worker).then_some((plugin, terms));
        }
        Slot { instance: instance.and_then(|it| self.keep(it)), failed }
    }

    /// A plugin that does not load has that as its state, even if the user has disabled it.
    fn is_disabled(&self, plugin: &Plugin) -> bool {
        let id = plugin.id.filter(|id| self.view.state.user.disabled_plugins.contains(id));
        id.is_some_and(|id| plugin.may_be_disabled(id, &self.runner.host.loader.essential).is_ok())
    }

    /// Holds a version that was started earlier to today's policy, grants and settings.
    fn keep(&mut self, instance: Arc<Instance>) -> Option<Arc<Instance>> {
        let plugin = Arc::clone(&instance.plugin);
        let cause = match self.terms(&plugin) {
            Ok(terms) if terms.held == instance.held => {
                self.changed_settings.push((Arc::clone(&instance), instance.update(terms.values)));
                return Some(instance);
            }
            Ok(terms) => {
                instance.stop();
                let restarted = self.start(&plugin, terms);
                return restarted.map_err(|notice| self.notices.push(*notice)).ok();
            }
            Err(finding) => Notice::new(NoticeKind::Stopped, &plugin, Some(*finding)).finding,
        };
        self.stop(Some(instance), cause);
        None
    }

    fn terms(&self, plugin: &Plugin) -> Result<Terms, Box<Finding>> {
        let (owner, candidate) = plugin
            .owner()
            .zip(plugin.candidate.as_ref())
            .expect("only a plugin that has loaded is started");
        let values = self.admission.admit(owner, &candidate.declared)?;
        let held =
            self.runner.host.grants_in(self.view, plugin).map(|it| it.held).unwrap_or_default();
        Ok(Terms { held, values })
    }

    fn start(&mut self, plugin: &Arc<Plugin>, terms: Terms) -> Result<Arc<Instance>, Box<Notice>> {
        let candidate =
            plugin.candidate.as_ref().expect("only a plugin that has loaded is started");
        let started = self.runner.start(plugin, candidate, terms);
        self.lacked_a_worker |=
            started.as_ref().is_err_and(|it| it.kind() == ErrorKind::WorkerLimit);
        let instance = started
            .map_err(|error| Notice::new(NoticeKind::NotStarted, plugin, Some(traced(&error))))?;
        self.notices.push(Notice::new(NoticeKind::Started, plugin, None));
        Ok(instance)
    }

    /// `cause` has its location already.
    fn stop(&mut self, instance: Option<Arc<Instance>>, cause: Option<Finding>) {
        if let Some(instance) = instance.filter(|it| it.is_running()) {
            instance.stop();
            self.notices.push(Notice {
                kind: NoticeKind::Stopped,
                plugin: Arc::clone(&instance.plugin),
                finding: cause,
            });
        }
    }

    /// Tells of each command that an earlier plugin has too, if one of the two has just started.
    fn report_duplicate_commands(&mut self, roster: &Roster) {
        let started = self.notices.iter().filter(|it| it.kind == NoticeKind::Started);
        let started = Vec::from_iter(started.map(|it| it.plugin.id));
        let mut holders = HashMap::new();
        for instance in roster.running().filter(|_| !started.is_empty()) {
            for name in instance.command_names() {
                let (own, holder) =
                    (&instance.plugin, *holders.entry(name.clone()).or_insert(&instance.plugin));
                if holder.id != own.id
                    && (started.contains(&holder.id) || started.contains(&own.id))
                {
                    let holder = holder.name.as_deref().unwrap_or_default();
                    let finding = Finding::warning(
                        codes::DUPLICATE_COMMAND,
                        format!("{holder:?} has the command {name:?} too, and comes first"),
                    );
                    self.notices.push(Notice::new(
                        NoticeKind::Failed,
                        own,
                        Some(finding.with_help("rename one of the two")),
                    ));
                }
            }
        }
    }
}
