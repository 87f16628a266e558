//! One model's dealings with the tools, and one call within them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use moonkeep_contract::Id;
use moonkeep_guard::{OutboundRestriction, Payload, Policy, Provider, Restrictions};
use moonkeep_host::Host;
use moonkeep_runtime::CancelHandle;

use crate::catalog::binding;
use crate::identity::Identity;
use crate::threads::lock;
use crate::{Artifact, Error, ErrorKind};

/// Who gets the results of calls, and what the results so far demand. Threads may share one.
#[derive(Debug)]
pub struct Conversation {
    recipient: Recipient,
    restrictions: Mutex<Restrictions>,
    artifacts: Mutex<BTreeMap<(Id, String), (Identity, Artifact)>>,
}

#[derive(Debug)]
enum Recipient {
    Given(Provider),
    Configured(String),
}

impl Conversation {
    /// A conversation with this provider.
    pub fn new(provider: Provider) -> Self {
        Self::with(Recipient::Given(provider))
    }

    /// A conversation with the app's provider that has this ID or unique name. It is looked up at
    /// each listing and call, since the organization may change or withdraw it.
    pub fn with_configured(provider: impl Into<String>) -> Self {
        Self::with(Recipient::Configured(provider.into()))
    }

    fn with(recipient: Recipient) -> Self {
        Self { recipient, restrictions: Mutex::default(), artifacts: Mutex::default() }
    }

    /// What the conversation demands by now. Store it with the conversation.
    pub fn restrictions(&self) -> Restrictions {
        lock(&self.restrictions).clone()
    }

    /// Adds demands: stored ones, or those of data that did not come from a tool.
    pub fn restrict(&self, demands: &Restrictions) {
        let mut restrictions = lock(&self.restrictions);
        *restrictions = restrictions.merge(demands);
    }

    /// What its calls have saved, each with the plugin that did.
    pub fn artifacts(&self) -> Vec<(Id, Artifact)> {
        lock(&self.artifacts).values().map(|(plugin, it)| (plugin.id, it.clone())).collect()
    }

    /// One of [`artifacts`](Self::artifacts).
    pub fn artifact(&self, plugin: Id, name: &str) -> Option<Artifact> {
        lock(&self.artifacts).get(&(plugin, name.to_owned())).map(|(_, it)| it.clone())
    }

    /// Who saved this artifact, if a call of this conversation did.
    pub(crate) fn author_of(&self, plugin: Id, name: &str) -> Option<Identity> {
        lock(&self.artifacts).get(&(plugin, name.to_owned())).map(|(author, _)| *author)
    }

    pub(crate) fn add_artifacts(&self, plugin: Identity, artifacts: &[Artifact]) {
        let entry = |it: &Artifact| ((plugin.id, it.name.clone()), (plugin, it.clone()));
        lock(&self.artifacts).extend(artifacts.iter().map(entry));
    }

    pub(crate) fn provider(&self, host: &Host) -> Result<Provider, Error> {
        match (&self.recipient, binding(host)) {
            (Recipient::Given(provider), _) => Ok(provider.clone()),
            (Recipient::Configured(name), Some(binding)) => Ok(binding.provider(host, name)?),
            (Recipient::Configured(name), None) => Err(Error::unknown("provider", name, [])),
        }
    }

    /// Hands over what `call` produced, if its provider may see that.
    pub(crate) fn receive<T>(&self, call: &Call, content: T) -> Result<T, Error> {
        let payload = Payload::new(content, lock(&call.0.demands).clone());
        let delivered =
            payload.deliver(call.policy(), call.provider(), &mut lock(&self.restrictions));
        Ok(delivered.map_err(|undelivered| undelivered.refusal)?)
    }
}

/// A call in progress, as Rust code that serves it sees it. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Call(Arc<Circumstances>);

#[derive(Debug)]
pub(crate) struct Circumstances {
    pub(crate) host: Arc<Host>,
    pub(crate) policy: Arc<Policy>,
    pub(crate) provider: Provider,
    pub(crate) cancel: CancelHandle,
    /// The tool is a plugin's, and its permissions let it send data out.
    pub(crate) can_leak: bool,
    pub(crate) demands: Mutex<Restrictions>,
}

impl Call {
    pub(crate) fn new(circumstances: Circumstances) -> Self {
        Self(Arc::new(circumstances))
    }

    /// The host.
    pub fn host(&self) -> &Host {
        &self.0.host
    }

    /// The rules that were in force when the call began.
    pub fn policy(&self) -> &Policy {
        &self.0.policy
    }

    /// Who gets the result.
    pub fn provider(&self) -> &Provider {
        &self.0.provider
    }

    /// Whether the caller has given up. Slow work should watch this.
    pub fn is_cancelled(&self) -> bool {
        self.0.cancel.is_cancelled()
    }

    /// Ask this before data with these `demands` enters the call. They then travel with its result
    /// or its error.
    ///
    /// # Errors
    /// The provider may not see such data, or the tool could send it out. Leave the data out.
    pub fn admit(&self, demands: &Restrictions) -> Result<(), Error> {
        self.policy().admit(self.provider(), demands)?;
        if self.0.can_leak && demands.outbound() != OutboundRestriction::Unrestricted {
            let message = format!(
                "the data is restricted to {}, and this tool can send data out",
                demands.outbound()
            );
            return Err(Error::new(ErrorKind::Restricted, message).with_hint(
                "use a plugin that has no permission for the network, or set the data's \
                 `OutboundDataRestriction` to `UNRESTRICTED`",
            ));
        }
        let mut all = lock(&self.0.demands);
        *all = all.merge(demands);
        Ok(())
    }

    /// Whether restricted data has entered the call.
    pub(crate) fn has_demands(&self) -> bool {
        *lock(&self.0.demands) != Restrictions::default()
    }

    pub(crate) fn cancel_handle(&self) -> &CancelHandle {
        &self.0.cancel
    }
}
