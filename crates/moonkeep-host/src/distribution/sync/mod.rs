//! Keeping the deployed configurations as the organization assigns and serves them.

mod fetch;
mod schedule;
mod status;

use moonkeep_contract::Id;
use moonkeep_plugins::deployed::{Ledger, TrustedKeys, Withdrawal, withdraw};
use moonkeep_plugins::{Assignment, Client, DeploymentNames, Policy, Root};
use moonkeep_store::Lock;
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::Serialize;

use self::fetch::Fetched;
pub use self::schedule::SyncSchedule;
pub use self::status::{Deployment, Deployments};
use crate::codes;
use crate::error::{Error, Refusal, RefusalKind};
use crate::host::Host;
use crate::pass::{Change, DEPLOYED, LEDGER, SYSTEM};

/// What one [`sync`](Host::sync) did.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Synced {
    /// The assigned configurations in their order, then the withdrawn ones.
    pub configurations: Vec<SyncedConfiguration>,
    /// One for each setting or object.
    pub changes: Vec<Change>,
    /// What is wrong with the machine's policy, why configurations failed, and which were repaired.
    pub findings: Vec<Finding>,
}

/// What a sync did about one configuration.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct SyncedConfiguration {
    /// The ID under which it is, or was, assigned.
    pub id: Id,
    /// What became of it.
    pub outcome: SyncOutcome,
}

/// What became of a configuration in a sync.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SyncOutcome {
    /// The server has what is installed.
    Unchanged,
    /// The server's version was installed.
    Updated,
    /// It is no longer assigned, and was deleted.
    Withdrawn,
    /// What was installed, if anything, stays.
    Failed,
}

impl Host {
    /// Downloads the configurations that this machine is assigned, deletes those that it no longer
    /// is, and reloads once. It blocks, but holds the home's lock only after the downloads.
    ///
    /// A download takes the place of the installed version only if its plugins load and, on a
    /// machine with trusted keys, it is signed. A folder that was modified is restored. A failure
    /// concerns one configuration, changes nothing of it, and shows in
    /// [`deployments`](Self::deployments) until a sync succeeds.
    ///
    /// # Errors
    /// The catalog has no `DeploymentNames`, or the home cannot be read or written.
    pub fn sync(&self) -> Result<Synced, Error> {
        self.sync_with(|client| client)
    }

    /// Like [`sync`](Self::sync), with other time-outs or limits for the downloads.
    ///
    /// # Errors
    /// As for `sync`.
    pub fn sync_with(&self, configure: impl FnOnce(Client) -> Client) -> Result<Synced, Error> {
        let policy = self.assigning_policy()?;
        let client = configure(Client::new(self.network()));
        let before = LEDGER.peek(self.home())?.value;
        let keys = self.trusted_keys();
        let fetch = |assignment: &Assignment| {
            let keys = keys.as_ref().map_err(|fault| vec![Finding::clone(fault)])?;
            let account = before.configurations.get(&assignment.id());
            self.fetch(&client, assignment, account, keys.as_ref())
        };
        let fetches: Vec<_> = policy.assignments().iter().map(|it| (it, fetch(it))).collect();

        let lock = self.home().lock()?;
        let mut ledger = LEDGER.load(&lock)?.value;
        let mut synced =
            Synced { configurations: vec![], changes: vec![], findings: policy.findings().into() };
        // What another sync has installed meanwhile may be newer than these downloads.
        let (overtaken, fetches): (Vec<_>, Vec<_>) = (fetches.into_iter())
            .partition(|(it, _)| ledger.installed(it.id()) != before.installed(it.id()));
        // Saved first, so that after a crash no folder is unlisted or under another's revision.
        for (assignment, fetched) in &fetches {
            ledger.begin(assignment, fetched.as_ref().is_ok_and(|it| it.staging.is_some()));
        }
        LEDGER.save(&lock, &ledger)?;

        for (assignment, fetched) in fetches {
            let result =
                put_in_place(&lock, assignment, fetched, &mut ledger, &mut synced.findings);
            synced.record(assignment.id(), result, &mut ledger);
        }
        for (assignment, _) in overtaken {
            synced.record(assignment.id(), Ok(SyncOutcome::Unchanged), &mut ledger);
        }
        let position = |id| policy.assignments().iter().position(|it| it.id() == id);
        synced.configurations.sort_by_key(|it| position(it.id));
        // Read again, because the downloads may have taken minutes.
        let (policy, folder) = (self.assigning_policy()?, self.home().path(&DEPLOYED));
        let remove = |name: &str| lock.remove_folder(&DEPLOYED, name).map(drop);
        for (id, withdrawal) in withdraw(&folder, &policy, &mut ledger, remove) {
            let outcome = SyncOutcome::Withdrawn;
            match withdrawal {
                Withdrawal::Done => synced.configurations.push(SyncedConfiguration { id, outcome }),
                Withdrawal::Failed(error) => {
                    synced.record(id, Err(disk_failure(error)), &mut ledger)
                }
                Withdrawal::Untidy(error) => log::warn!("a leftover of {id} stays: {error}"),
            }
        }

        let saved = LEDGER.save(&lock, &ledger);
        synced.changes = self.settle(&lock)?.changes;
        saved.map_err(|error| Error::Unsettled(Box::new(error.into())))?;
        Ok(synced)
    }

    /// The keys with which downloads must be signed, if the machine has any.
    pub(super) fn trusted_keys(&self) -> Result<Option<TrustedKeys>, Box<Finding>> {
        let names = self.catalog().role::<DeploymentNames>();
        let folders = names.map(|it| it.policy_folders(&self.loader.environment));
        TrustedKeys::read(self.layout.root(SYSTEM).map(Root::path), &folders.unwrap_or_default())
    }

    fn assigning_policy(&self) -> Result<Policy, Refusal> {
        let cause = "this app has no configuration servers";
        self.loader.policy().ok_or_else(|| Refusal::new(RefusalKind::NoDeployment, cause))
    }
}

impl Synced {
    /// Whether there is anything to tell: a configuration that is not as it was, or a finding.
    pub fn is_news(&self) -> bool {
        let mut outcomes = self.configurations.iter().map(|it| it.outcome);
        outcomes.any(|outcome| outcome != SyncOutcome::Unchanged) || !self.findings.is_empty()
    }

    fn record(&mut self, id: Id, result: Result<SyncOutcome, Vec<Finding>>, ledger: &mut Ledger) {
        let now = format!("{:.0}", jiff::Timestamp::now());
        ledger.conclude(id, result.as_ref().err().map(Vec::as_slice), now);
        let outcome = result.unwrap_or_else(|mut causes| {
            // A key that cannot be read is the cause of every failure, and is shown once.
            causes.retain(|cause| !self.findings.contains(cause));
            self.findings.extend(causes);
            SyncOutcome::Failed
        });
        self.configurations.push(SyncedConfiguration { id, outcome });
    }
}

fn put_in_place(
    lock: &Lock,
    assignment: &Assignment,
    fetched: Result<Fetched, Vec<Finding>>,
    ledger: &mut Ledger,
    findings: &mut Vec<Finding>,
) -> Result<SyncOutcome, Vec<Finding>> {
    let Fetched { staging, installed, signature, drift } = fetched?;
    let outcome = if staging.is_some() { SyncOutcome::Updated } else { SyncOutcome::Unchanged };
    if let Some(staging) = staging {
        staging.commit(lock, assignment.id().to_string()).map_err(disk_failure)?;
    }
    findings.extend(drift.map(|drift| {
        let message = format!("configuration {} had been modified: {drift}", assignment.id());
        Finding::warning(codes::REPAIRED, message).with_note("it is now as the server has it")
    }));
    ledger.set_installed(assignment.id(), installed, signature);
    Ok(outcome)
}

fn disk_failure(error: moonkeep_store::Error) -> Vec<Finding> {
    vec![Finding::error(codes::SYNC_FAILED, error.to_string()).with_help(error.hint())]
}
