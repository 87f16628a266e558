//! What plugins leave behind. Only the user deletes it.

use std::collections::{BTreeMap, HashSet};

use moonkeep_contract::Id;
use moonkeep_store::Lock;
use moonkeep_value::{Finding, Severity};
use schemars::JsonSchema;
use serde::Serialize;

use super::Host;
use crate::catalog::{DataOwner, Names, Storage};
use crate::codes;
use crate::error::{Error, ItemKind, Refusal, identify};
use crate::pass::{Plugin, Record, STATE, State};

const DISABLED: &str = "the choice to disable it";

/// What the home keeps for a plugin that is gone. It is the plugin's again if that returns.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Leftover {
    /// Whose it is.
    #[serde(flatten)]
    pub owner: DataOwner,
    /// The name that the plugin last had, if it was ever installed.
    pub name: Option<String>,
    /// What is kept, such as "files".
    pub holds: Vec<&'static str>,
}

impl Host {
    /// What plugins that are gone have left behind, by `ID`. This looks at the disk.
    pub fn leftovers(&self) -> Vec<Leftover> {
        let now = self.snapshot();
        let (state, plugins) = (&now.view.state, &now.outcome.plugins);
        let seen = plugins.iter().filter_map(Plugin::owner);
        // A dormant record whose plugin a pass has not seen only waits for its `removed` hook.
        let has_looked = now.outcome.fingerprint.is_some();
        let recorded = state.plugins.iter().filter(|it| !(it.dormant && has_looked));
        let present: HashSet<DataOwner> = recorded.map(Record::owner).chain(seen).collect();
        let mut stored = self.stored_data(state);
        stored.retain(|owner, _| !present.contains(owner));
        for &id in &state.user.disabled_plugins {
            let sides = [false, true].map(|organization| DataOwner::new(id, organization));
            if !sides.iter().any(|owner| present.contains(owner)) {
                let owner =
                    sides.into_iter().find(|it| stored.contains_key(it)).unwrap_or(sides[0]);
                stored.entry(owner).or_default().push(DISABLED);
            }
        }
        let name_of = |id| {
            let of_other_side = || Some(&state.plugins.iter().find(|it| it.id == id)?.name);
            state.user.absent_plugins.get(&id).or_else(of_other_side).cloned()
        };
        let leftover =
            |(owner, holds): (DataOwner, _)| Leftover { owner, name: name_of(owner.id), holds };
        stored.into_iter().map(leftover).collect()
    }

    /// What is kept for one plugin, such as "files", whether it is present or not.
    #[doc(hidden)]
    pub fn data_of(&self, owner: DataOwner) -> Vec<&'static str> {
        self.stored_data(&self.snapshot().view.state).remove(&owner).unwrap_or_default()
    }

    /// The leftovers of the plugin that had this ID or unique name: the local one's, the
    /// organization's, or both.
    ///
    /// # Errors
    /// There are none, or several plugins had that name.
    #[doc(hidden)]
    pub fn find_leftovers(&self, wanted: &str) -> Result<Vec<Leftover>, Error> {
        let mut leftovers = self.leftovers();
        let known = leftovers.iter().map(|it| (it.owner.id, it.name.as_deref().unwrap_or("")));
        let id = identify(ItemKind::Plugin, wanted, known)?;
        leftovers.retain(|it| it.owner.id == id);
        Ok(leftovers)
    }

    /// Deletes what a plugin that is gone has left behind, so ask the user first. If it has left
    /// nothing, or has returned meanwhile, this does nothing.
    ///
    /// # Errors
    /// The home or the secret store fails. What could not be deleted is still a leftover.
    pub fn clear_leftover(&self, owner: DataOwner) -> Result<(), Error> {
        let lock = self.home().lock()?;
        self.reload_under(&lock)?;
        let mut leftovers = self.leftovers();
        leftovers.retain(|it| it.owner.id == owner.id);
        if leftovers.iter().all(|it| it.owner != owner) {
            return Ok(());
        }
        for plugin_type in self.catalog().plugin_types() {
            (plugin_type.clear_data)(owner, &self.storage(), &lock).map_err(|cause| {
                Refusal::file("clear a plugin's data in", self.home().root(), cause)
            })?;
        }
        let mut state = self.snapshot().view.state.clone();
        if leftovers.iter().any(|it| it.owner == owner && it.holds.contains(&DISABLED)) {
            state.user.disabled_plugins.remove(&owner.id);
        }
        state.user.plugin_choices.forget(owner);
        if leftovers.len() == 1 {
            state.user.absent_plugins.remove(&owner.id);
        }
        if STATE.save(&lock, &state)? {
            self.settle(&lock)?;
        }
        Ok(())
    }

    /// Tells what the plugins of `before` that `state` no longer has lose and leave, and notes their
    /// names there. With a `lock`, it also runs their `removed` hooks. Those run before the save, so
    /// a crash between the two only makes them run again.
    pub(crate) fn see_off(
        &self,
        before: &[Record],
        state: &mut State,
        lock: Option<&Lock>,
    ) -> Vec<Finding> {
        let remaining: HashSet<(Id, &str)> =
            state.plugins.iter().map(|record| (record.id, record.plugin_type.as_str())).collect();
        let gone = Vec::from_iter(
            before.iter().filter(|it| !remaining.contains(&(it.id, &it.plugin_type))),
        );
        let (mut findings, mut to_retry) = (Vec::new(), Vec::new());
        for record in gone {
            let Some(plugin_type) = self.catalog().plugin_type(&record.plugin_type) else {
                continue;
            };
            let name = record.origin();
            let rules = plugin_type.permissions.as_ref();
            let granted =
                rules.map_or(Ok(Names::new()), |it| self.end_grants(record.id, it, state, lock));
            let removal = lock.map(|lock| (plugin_type.removed)(record.id, lock));
            let failure = removal.and_then(|it| Some(it.err()?.to_string()));
            let failure =
                failure.or(granted.as_ref().err().filter(|_| lock.is_some()).map(Error::to_string));
            let granted = Vec::from_iter(granted.unwrap_or_default());
            if let Some(error) = failure {
                let message = format!("cannot clear what {name} left behind: {error}");
                let finding = Finding::warning(codes::REMOVAL_FAILED, message);
                findings.push(finding.with_help("remove the cause; the next pass tries again"));
                to_retry.push(Record { dormant: true, ..record.clone() });
            } else if !granted.is_empty() {
                let granted = granted.join("`, `");
                let message = format!("{name} is gone, so its permissions lapse: `{granted}`");
                let finding = Finding::warning(codes::PERMISSIONS_LAPSED, message);
                findings.push(finding.with_help("if it returns, grant them again"));
            }
        }
        state.plugins.extend(to_retry);
        findings.extend(self.note_what_stays(before, state));
        findings
    }

    /// Any plugin can write an `ID`, so whoever installs one should know what comes with that.
    pub(crate) fn inheritance(&self, owner: DataOwner) -> Option<Finding> {
        let leftover = self.leftovers().into_iter().find(|it| it.owner == owner)?;
        let name =
            leftover.name.map_or_else(|| "an earlier one".to_owned(), |it| format!("{it:?}"));
        let holds = leftover.holds.join(", ");
        let message =
            format!("the plugin has the `ID` of {name}, and gets what that left: {holds}");
        let finding = Finding::warning(codes::DATA_KEPT, message);
        Some(finding.with_help("if it is not the same plugin, clear those leftovers first"))
    }

    fn note_what_stays(&self, before: &[Record], state: &mut State) -> Vec<Finding> {
        let remaining: HashSet<DataOwner> = state.plugins.iter().map(Record::owner).collect();
        let gone: Vec<&Record> =
            before.iter().filter(|it| !remaining.contains(&it.owner())).collect();
        let mut stored = if gone.is_empty() { BTreeMap::new() } else { self.stored_data(state) };
        let mut findings = Vec::new();
        for record in gone {
            let mut holds = stored.remove(&record.owner()).unwrap_or_default();
            // These are about to lapse, but a plan has not run the hook that ends them.
            holds.retain(|it| *it != "permissions");
            let holds = Some(holds).filter(|it| !it.is_empty());
            let has_other_side = state.plugins.iter().any(|it| it.id == record.id);
            if !has_other_side
                && (holds.is_some() || state.user.disabled_plugins.contains(&record.id))
            {
                state.user.absent_plugins.insert(record.id, record.name.clone());
            }
            findings.extend(holds.map(|holds| {
                let (name, holds) = (record.origin(), holds.join(", "));
                let message = format!("{name} is gone, and its data stays: {holds}");
                Finding::new(Severity::Note, codes::DATA_KEPT, message).with_help(
                    "it returns with the plugin, unless you clear the plugin's leftovers",
                )
            }));
        }
        findings
    }

    fn stored_data(&self, state: &State) -> BTreeMap<DataOwner, Vec<&'static str>> {
        let of_types =
            self.catalog().plugin_types().iter().flat_map(|it| (it.stored_data)(&self.storage()));
        let mut stored = BTreeMap::<_, Vec<_>>::new();
        for (owner, what) in of_types.chain(state.user.plugin_choices.kept()) {
            let holds = stored.entry(owner).or_default();
            if !holds.contains(&what) {
                holds.push(what);
            }
        }
        stored
    }

    fn storage(&self) -> Storage<'_> {
        Storage { home: self.home(), secrets: self.secret_store.as_deref() }
    }
}
