//! Every tool as it stands at one moment. Listing and calling both start here.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::{Arc, Weak};

use moonkeep_guard::{
    Block, Collection, ConfidenceLevel, Destination, Gate, Policy, Provider, Readiness, Registry,
    Request, Restrictions,
};
use moonkeep_host::{Host, Plugin};
use moonkeep_value::Finding;

use super::Toolbox;
use super::config::{Managed, Resolved};
use super::trial::Trial;
use crate::catalog::binding;
use crate::choices::{self, Choices};
use crate::grants::ToolPlugins;
use crate::identity::Identity;
use crate::plugin::{Definition, names};
use crate::text::listed;
use crate::threads::lock;
use crate::{Builtin, Error, ErrorKind, Grants, Permission, ToolPlugin};

/// The part of the app that the gate is asked about.
pub(super) const PART: &str = "tools";

pub(super) struct Inventory {
    /// The tools that are valid and have their name, by that name.
    pub(super) tools: BTreeMap<String, Entry>,
    /// The others, each with its name.
    pub(super) withheld: Vec<(String, Arc<Owner>, Error)>,
    pub(super) owners: Vec<Arc<Owner>>,
    pub(super) registry: Registry,
    pub(super) policy: Arc<Policy>,
    pub(super) choices: Choices,
}

pub(super) struct Entry {
    pub(super) definition: Arc<Definition>,
    pub(super) settings: Vec<Resolved>,
    pub(super) source: Source,
}

pub(super) enum Source {
    Builtin(Arc<Builtin>),
    Plugin(Arc<Owner>),
}

/// A running tool plugin.
pub(super) struct Owner {
    pub(super) identity: Identity,
    pub(super) plugin: Plugin,
    pub(super) grants: Grants,
    pub(super) is_on_trial: bool,
}

/// The valid tools of the host's plugins, for code that asks a [`Gate`] itself. It is empty while
/// the user's grants cannot be read, since no tool is offered then.
pub fn registry(host: &Host) -> Registry {
    Inventory::new(host, &[], &[]).map(|inventory| inventory.registry).unwrap_or_default()
}

/// The last inventory, and all that it was made from.
pub(super) struct Latest {
    generation: Weak<dyn Any + Send + Sync>,
    trials: Arc<[Trial]>,
    choices: Result<Vec<u8>, io::ErrorKind>,
    inventory: Arc<Inventory>,
}

impl Toolbox {
    /// Makes a new inventory only if something has changed. The user's choices are compared byte
    /// for byte, since two saves can have the same size and time.
    pub(super) fn inventory(&self) -> Result<Arc<Inventory>, Error> {
        let read = || std::fs::read(self.host.home().path(&choices::ENTRY)).map_err(|it| it.kind());
        let (generation, trials) = (self.host.generation(), lock(&self.trials).clone());
        let choices = read();
        if let Some(latest) = &*lock(&self.latest)
            && latest.generation.ptr_eq(&generation)
            && Arc::ptr_eq(&latest.trials, &trials)
            && latest.choices == choices
        {
            return Ok(Arc::clone(&latest.inventory));
        }
        let inventory = Arc::new(Inventory::new(&self.host, &self.builtins, &trials)?);
        if read() == choices {
            let inventory = Arc::clone(&inventory);
            *lock(&self.latest) = Some(Latest { generation, trials, choices, inventory });
        }
        Ok(inventory)
    }
}

impl Inventory {
    fn new(host: &Host, builtins: &[Arc<Builtin>], trials: &[Trial]) -> Result<Self, Error> {
        let mut inventory = Self {
            tools: BTreeMap::new(),
            withheld: Vec::new(),
            owners: Vec::new(),
            registry: Registry::default(),
            policy: binding(host).map(|it| it.policy(host)).unwrap_or_default().into(),
            choices: choices::read(host.home())?,
        };
        for builtin in builtins {
            let definition = Arc::clone(&builtin.definition);
            let entry = Entry {
                definition,
                settings: Vec::new(),
                source: Source::Builtin(builtin.clone()),
            };
            inventory.tools.insert(builtin.definition.id.clone(), entry);
        }
        inventory.add_plugins(host, trials);
        let declared = inventory.tools.values().map(|entry| entry.declare(host));
        inventory.registry = Registry::new(declared, collections(inventory.tools.values()));
        Ok(inventory)
    }

    fn add_plugins(&mut self, host: &Host, trials: &[Trial]) {
        let mut plugins = host.plugins();
        let trials = Vec::from_iter(trials.iter().filter(|it| it.join(host, &mut plugins)));
        plugins.retain(|it| it.content::<ToolPlugin>().is_some());
        let reserved = self.tools.keys().map(String::as_str);
        let contenders = plugins.iter().filter_map(|plugin| {
            let (name, rank) =
                (plugin.name.as_deref().unwrap_or_default(), (plugin.authority, plugin.priority));
            Some(names::Contender { content: plugin.content()?, name, rank })
        });
        let claims = names::settle(contenders, reserved);

        let cap = host.cached_settings::<ToolPlugins>().allowed_permissions.clone();
        let owner = |plugin: Plugin| {
            let identity = Identity::of(&plugin)?;
            let declared = plugin.content::<ToolPlugin>()?.permissions();
            let allowed = trials.iter().find(|it| it.id == identity.id).map(|it| &it.allowed);
            let granted = match allowed {
                Some(allowed) => allowed.clone(),
                None if identity.is_organizations => declared.clone(),
                None => self.choices.granted(identity.id),
            };
            let grants = Grants::new(declared, &granted, cap.as_ref());
            Some(Arc::new(Owner { identity, plugin, grants, is_on_trial: allowed.is_some() }))
        };
        let owners: Vec<Option<Arc<Owner>>> = plugins.into_iter().map(owner).collect();

        let managed = Managed::new(host);
        for names::Claim { position, tool, clash } in claims {
            let Some(owner) = owners[position].clone() else { continue };
            if let Some(clash) = clash {
                self.withheld.push((tool.id.clone(), owner, invalid(&clash)));
                continue;
            }
            let settings = managed.resolve(&tool, owner.identity, self.choices.of(owner.identity));
            let entry = Entry { definition: tool, settings, source: Source::Plugin(owner) };
            self.tools.insert(entry.definition.id.clone(), entry);
        }
        for owner in owners.into_iter().flatten() {
            for (id, finding) in owner.content().iter().flat_map(|it| &it.withheld) {
                self.withheld.push((id.clone(), Arc::clone(&owner), invalid(finding)));
            }
            self.owners.push(owner);
        }
    }

    /// The valid tool of this name, whatever the policy says of it.
    pub(super) fn entry(&self, name: &str) -> Result<&Entry, Error> {
        self.tools.get(name).ok_or_else(|| match self.withheld.iter().find(|it| it.0 == name) {
            Some((.., error)) => error.clone(),
            None => Error::unknown("tool", name, self.tools.keys().map(String::as_str)),
        })
    }

    /// The one decision on whether a tool is offered and may be called.
    pub(super) fn admit(
        &self,
        host: &Host,
        entry: &Entry,
        provider: &Provider,
        conversation: &Restrictions,
    ) -> Result<(), Error> {
        let request = Request::new(PART, provider, conversation);
        // What the app says of its own tool can change without the host knowing.
        let own = entry.owner().is_none().then(|| Registry::new([entry.declare(host)], []));
        match Gate::new(own.as_ref().unwrap_or(&self.registry), &self.policy)
            .check(&entry.definition.id, &request)
        {
            Ok(_) => Ok(self.policy.admit(provider, conversation)?),
            Err(Block::NotConfigured) if entry.unset().next().is_some() => {
                let fault = entry.settings.iter().find_map(|it| {
                    Some(format!("`{}` is not used: {}", it.shown.key, it.shown.fault.as_ref()?))
                });
                let hint = fault.unwrap_or_else(|| format!("set {}", listed(entry.unset())));
                Err(Error::from(Block::NotConfigured).with_hint(hint))
            }
            Err(block) => Err(block.into()),
        }
    }
}

impl Entry {
    pub(super) fn owner(&self) -> Option<&Owner> {
        match &self.source {
            Source::Builtin(_) => None,
            Source::Plugin(owner) => Some(owner),
        }
    }

    /// The keys of the required settings that have no usable value.
    fn unset(&self) -> impl Iterator<Item = &str> {
        self.settings.iter().filter(|it| it.is_lacking()).map(|it| it.shown.key.as_str())
    }

    fn declare(&self, host: &Host) -> moonkeep_guard::Tool {
        let tool = moonkeep_guard::Tool::new(&self.definition.id);
        match &self.source {
            Source::Builtin(builtin) => (builtin.declare)(host, tool),
            Source::Plugin(owner) => tool
                .with_minimum(self.definition.minimum)
                .with_destination(owner.destination())
                .with_readiness(match self.unset().next() {
                    Some(_) => Readiness::NotConfigured,
                    None => Readiness::Ready,
                }),
        }
    }
}

impl Owner {
    pub(super) fn content(&self) -> Option<&ToolPlugin> {
        self.plugin.content()
    }

    /// Where its tools can send data. This follows from what they hold, never from their own word.
    pub(super) fn destination(&self) -> Destination {
        let held: &BTreeSet<Permission> = &self.grants.held;
        if held.contains(&Permission::ShellNetwork) || held.contains(&Permission::ShellUnconfined) {
            Destination::ModelChosenAddresses
        } else if held.iter().any(|it| matches!(it, Permission::Net(_))) {
            Destination::ThirdPartyQueries
        } else {
            Destination::None
        }
    }
}

/// A collection needs the confidence of its most demanding member.
fn collections<'e>(entries: impl Iterator<Item = &'e Entry>) -> Vec<Collection> {
    let mut found: BTreeMap<&str, (Vec<&str>, ConfidenceLevel)> = BTreeMap::new();
    for tool in entries.map(|entry| &entry.definition) {
        if let Some(collection) = &tool.collection {
            let (members, minimum) = found.entry(collection).or_default();
            members.push(&tool.id);
            *minimum = tool.minimum.max(*minimum);
        }
    }
    let declare = |(id, (members, minimum))| Collection::new(id, members).with_minimum(minimum);
    found.into_iter().map(declare).collect()
}

fn invalid(finding: &Finding) -> Error {
    let error = Error::new(ErrorKind::InvalidTool, finding.message.clone());
    finding.help.iter().fold(error, Error::with_hint)
}
