//! A plugin, as an app sees it after a pass.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use moonkeep_contract::{Id, Version};
use moonkeep_plugins::{Authority, PluginHash};
use moonkeep_runtime::{Sandbox, SandboxBuilder};
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::catalog::{Approval, CONFIGURATION, Content, DataOwner, Peer, PluginType};
use crate::error::{Error, Refusal, RefusalKind};
use crate::pass::{Candidate, Identified};

/// How a plugin fared in the last pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PluginState {
    /// It loaded and applies, but for any entries that have errors.
    Active,
    /// The user has disabled it, so it is not run.
    Disabled,
    /// It is a configuration that does not load, and its last good version stays in force.
    LastGood,
    /// It does not load, and nothing of it is in force.
    Broken,
    /// Another plugin has its `ID`, so it has no effect.
    Superseded,
    /// Its folder was unreadable or not searched, and its last good version stays in force.
    Unreachable,
    /// It loads, but the organization forbids it, or has locked one of its settings to a value that
    /// it does not take.
    Blocked,
}

/// One plugin. Of a plugin that has never loaded, little may be known.
#[derive(Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Plugin {
    /// Its `ID`.
    pub id: Option<Id>,
    /// Its `NAME`.
    pub name: Option<String>,
    /// Its `VERSION`.
    pub version: Option<Version>,
    /// Its `TYPE`.
    #[serde(rename = "type")]
    pub plugin_type: Option<String>,
    /// Its `PRIORITY`.
    pub priority: i64,
    /// Its `SUPPORT_CONTACT`.
    pub contact: Option<String>,
    /// What its location entitles it to.
    pub authority: Authority,
    /// Its folder.
    #[serde(serialize_with = "lossily")]
    pub folder: PathBuf,
    /// How it fared.
    pub state: PluginState,
    /// The hash of its code, if its type can be approved.
    pub hash: Option<PluginHash>,
    /// The organization's approval of that hash.
    pub approval: Option<Approval>,
    /// What is wrong with it, in the order of its files and lines.
    pub findings: Vec<Finding>,
    #[serde(skip)]
    pub(crate) candidate: Option<Arc<Candidate>>,
    /// The organization keeps it from being disabled.
    #[serde(skip)]
    pub(crate) is_required: bool,
}

impl Plugin {
    /// What an active plugin of the type `T` declares.
    pub fn content<T: PluginType>(&self) -> Option<&T> {
        self.active()?.yielded.as_ref()?.0.downcast_ref()
    }

    /// Runs an active plugin in a fresh sandbox, from the sources that were read when it loaded, so
    /// that the app can call its functions. `equip` adds host functions.
    ///
    /// A pass runs the plugin without them, so it must use them only inside its functions. The code
    /// runs on this thread; use a [`Worker`](moonkeep_runtime::Worker) where it must not hang it.
    ///
    /// # Errors
    /// The plugin is not active, or its code fails.
    pub fn start(
        &self,
        equip: impl FnOnce(SandboxBuilder) -> SandboxBuilder,
    ) -> Result<Sandbox, Error> {
        Ok(self
            .active()
            .ok_or_else(|| Error::NotRunning { folder: self.folder.clone() })?
            .start(equip)?)
    }

    /// The permissions that it asks for. See [`Host::grants`](crate::Host::grants) for what it has.
    pub fn permissions(&self) -> impl Iterator<Item = &str> {
        self.candidate.iter().flat_map(|it| &it.declared.permissions).map(String::as_str)
    }

    /// Gives a finding about this plugin its file, line and excerpt, from its path or from a location
    /// in one of the plugin's sources.
    pub fn locate(&self, finding: Finding) -> Finding {
        let mut located = Vec::new();
        if let Some(candidate) = &self.candidate {
            candidate.sources.add_findings(&mut located, vec![finding.clone()]);
        }
        located.pop().unwrap_or(finding)
    }

    pub(crate) fn owner(&self) -> Option<DataOwner> {
        Some(DataOwner::new(self.id?, self.authority.is_organization()))
    }

    pub(crate) fn has_code_of(&self, other: &Self) -> bool {
        self.candidate.as_ref().map(|it| &it.code) == other.candidate.as_ref().map(|it| &it.code)
    }

    /// Adds a finding that is not yet located.
    pub(crate) fn report(&mut self, finding: Finding) {
        if let Some(candidate) = &self.candidate {
            candidate.sources.add_findings(&mut self.findings, vec![finding]);
        }
    }

    /// This plugin for its type's review, if it is active and of that type.
    pub(super) fn as_peer(&self, plugin_type: &str) -> Option<Peer<'_, Content>> {
        let candidate =
            self.active().filter(|_| self.plugin_type.as_deref() == Some(plugin_type))?;
        let (content, name) = (&candidate.yielded.as_ref()?.0, self.name.as_deref()?);
        Some(Peer { content, name, authority: self.authority, priority: self.priority })
    }

    /// `essential` has the plugins that the app cannot do without.
    pub(crate) fn may_be_disabled(&self, id: Id, essential: &[Id]) -> Result<(), Refusal> {
        let (kind, reason) = if self.plugin_type.as_deref() == Some(CONFIGURATION) {
            (RefusalKind::Configuration, "is a configuration, and those cannot be disabled")
        } else if essential.contains(&id)
            || self.authority == Authority::System
            || self.is_required
            || self.approval.as_ref().is_some_and(|it| it.required)
        {
            (RefusalKind::Required, "is required, and cannot be disabled")
        } else {
            return Ok(());
        };
        Err(Refusal::new(kind, format!("the plugin {id} {reason}")))
    }

    fn active(&self) -> Option<&Candidate> {
        self.candidate.as_deref().filter(|_| self.state == PluginState::Active)
    }

    /// `folder` is used where the pass did not see the plugin, and `reviewed` is not yet located.
    pub(super) fn new(
        plugin: &Identified,
        folder: Option<PathBuf>,
        reviewed: Vec<Finding>,
    ) -> Self {
        let (candidate, record) = (plugin.candidate.as_deref(), plugin.record.as_ref());
        let state = match candidate.map(Candidate::loaded) {
            _ if plugin.superseded_by.is_some() => PluginState::Superseded,
            None => PluginState::Unreachable,
            Some(Some(_)) => PluginState::Active,
            Some(None) if candidate.is_some_and(|it| it.is_skipped) => PluginState::Disabled,
            // Only a configuration leaves anything in force without running.
            Some(None) if record.is_some_and(|it| it.plugin_type == CONFIGURATION) => {
                PluginState::LastGood
            }
            Some(None) => PluginState::Broken,
        };
        let mut findings = candidate.map(|it| it.findings.clone()).unwrap_or_default();
        if let Some(candidate) = candidate {
            candidate.sources.add_findings(&mut findings, reviewed);
        }
        if let Some(error) =
            findings.iter_mut().find(|it| it.is_error() && state == PluginState::LastGood)
        {
            error
                .notes
                .push("the plugin does not load, so its last good version applies".to_owned());
        }

        // What is in force describes the plugin, even where its files now say something else.
        let record = record.filter(|record| !record.dormant || candidate.is_none());
        let manifest = candidate.and_then(|it| it.manifest.as_ref()).filter(|_| record.is_none());
        let literals = candidate.map(|it| &it.literals);
        Self {
            id: plugin.id,
            name: (record.map(|it| it.name.clone()))
                .or(manifest.map(|it| it.name.to_string()))
                .or(literals.and_then(|it| Some(it.name.as_ref()?.to_string()))),
            version: (record.map(|it| it.version))
                .or(manifest.map(|it| it.version))
                .or(literals.and_then(|it| it.version)),
            plugin_type: (record.map(|it| it.plugin_type.clone()))
                .or(manifest.map(|it| it.plugin_type.to_string()))
                .or(literals.and_then(|it| it.plugin_type.clone())),
            priority: record.map(|it| it.priority).or(manifest.map(|it| it.priority)).unwrap_or(0),
            contact: (record.and_then(|it| it.contact.clone()))
                .or(manifest.and_then(|it| Some(it.support_contact.as_ref()?.to_string()))),
            authority: plugin.place.authority,
            folder: (candidate.map(|it| it.path.clone()).or(folder))
                .unwrap_or_else(|| plugin.place.path().into()),
            state,
            hash: candidate.and_then(|it| it.hash.clone()),
            approval: None,
            findings,
            candidate: plugin.candidate.clone(),
            is_required: false,
        }
    }
}

impl fmt::Debug for Plugin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Plugin");
        fields.field("id", &self.id).field("name", &self.name).field("folder", &self.folder);
        fields.field("state", &self.state).field("findings", &self.findings).finish_non_exhaustive()
    }
}

/// serde refuses a path that is not UTF-8, and one odd folder name must not fail a whole listing.
pub(crate) fn lossily<S: Serializer>(
    path: &std::path::Path,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}
