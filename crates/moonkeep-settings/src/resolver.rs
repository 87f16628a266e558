//! Laying the claims of any number of plugins over the user's values.

use std::collections::HashSet;
use std::fmt;
use std::path::PathBuf;

use moonkeep_value::Finding;

use crate::conflicts::settle;
use crate::parties::{Parties, Party, Said};
use crate::{AppLayer, Author, Claims, Effective, Registry, Resolution, Setting, UserSettings};

type FolderOf<'a, P> = Box<dyn Fn(Option<&P>) -> Option<PathBuf> + 'a>;

/// Collects everyone who has a say in the settings, and works out the result.
///
/// A *plugin* here is any source of claims: a Lua plugin, a policy file, a server's answer. `P` is
/// whatever identifies one to you, such as its name. When a plugin is gone, leave it out. Nothing
/// of it is in the user's data, so their own values are then back.
#[must_use]
pub struct Resolver<'a, P> {
    registry: &'a Registry,
    parties: Parties<'a>,
    /// What identifies each plugin among the parties.
    plugins: Vec<P>,
    /// What is wrong with the app's layers.
    findings: Vec<Finding>,
    folder_of: FolderOf<'a, P>,
}

impl<'a, P: Clone + PartialEq> Resolver<'a, P> {
    /// Starts with the app's defaults and the user's values.
    pub fn new(registry: &'a Registry, user: &'a UserSettings) -> Self {
        let parties = Parties { plugins: Vec::new(), app: Vec::new(), user };
        Self {
            registry,
            parties,
            plugins: Vec::new(),
            findings: Vec::new(),
            folder_of: Box::new(|_| None),
        }
    }

    /// Adds the claims of a plugin, which is weaker than those that were added before.
    pub fn plugin(mut self, plugin: P, author: Author, claims: &'a Claims) -> Self {
        self.plugins.push(plugin);
        self.parties.plugins.push((author, claims));
        self
    }

    /// Adds one of the app's own layers, which beats those that were added before.
    pub fn layer(mut self, layer: &AppLayer) -> Self {
        self.parties.app.insert(0, layer.read(self.registry, &mut self.findings));
        self
    }

    /// Makes each relative [`PluginPath`](moonkeep_contract::PluginPath) absolute. `folder_of` gives
    /// the folder at which a plugin's paths start, and for `None` that of the user and the app.
    pub fn relative_to(self, folder_of: impl Fn(Option<&P>) -> Option<PathBuf> + 'a) -> Self {
        Self { folder_of: Box::new(folder_of), ..self }
    }

    /// One setting, with all that is inside it. This does not look at the rest of its section, so
    /// it finds no [`Conflict`](crate::Conflict).
    pub fn effective(&self, setting: &Setting) -> Effective<P> {
        self.resolve_with(setting, self.parties.said(setting))
    }

    /// The value of every setting.
    ///
    /// A struct's `Deserialize` may refuse values together that are each valid alone. The weakest
    /// of them then give way to the app's defaults, locks last, and each is a
    /// [`Conflict`](crate::Conflict).
    pub fn resolve(&self) -> Resolution<P> {
        let mut settings: Vec<_> =
            self.registry.settings().iter().map(|it| self.effective(it)).collect();
        let mut conflicts = Vec::new();
        let sections = (self.registry.sections().iter())
            .map(|it| settle(it, &mut settings[it.settings.clone()], &self.plugins, &mut conflicts))
            .collect();
        Resolution::new(settings, sections, conflicts, self.findings.clone())
    }

    fn resolve_with(&self, setting: &Setting, said: Vec<Said>) -> Effective<P> {
        let mut is_split = false;
        let mut resolve_inner = |inner: &Setting| {
            let said = self.parties.said_within(inner, &said);
            let is_named = said.iter().any(|it| !it.is_inherited);
            let inner = self.resolve_with(inner, said);
            is_split |= is_named || inner.is_split;
            inner
        };
        let parts = match setting.field().is_merged() {
            true => self.entries(setting, &said).iter().map(&mut resolve_inner).collect(),
            false => setting.parts().iter().map(&mut resolve_inner).collect(),
        };

        let plugin = |said: &Said| {
            if let Party::Plugin(it) = said.party { Some(self.plugins[it].clone()) } else { None }
        };
        let mut layers = self.parties.layers(setting, said, plugin);
        let contract = setting.field().contract();
        for layer in layers.iter_mut().filter(|_| contract.may_hold_paths()) {
            if let Some(folder) = (self.folder_of)(layer.plugin.as_ref()) {
                contract.resolve_paths(&mut layer.value, &folder);
            }
        }
        Effective::new(setting, layers, parts, is_split)
    }

    /// Each entry of a merged `map` that anyone mentions, once.
    fn entries(&self, map: &Setting, said: &[Said]) -> Vec<Setting> {
        let mut seen = HashSet::new();
        let entries =
            self.parties.entry_names(map, said).into_iter().filter_map(|it| map.entry(&it));
        entries.filter(|it| seen.insert(it.key().to_owned())).collect()
    }
}

impl<P: fmt::Debug> fmt::Debug for Resolver<'_, P> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Resolver");
        fields
            .field("user", self.parties.user)
            .field("plugins", &self.plugins)
            .finish_non_exhaustive()
    }
}
