//! The settings that plugins declare for themselves, and whether such plugins may run.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use moonkeep_contract::Id;
use moonkeep_plugins::Authority;
use moonkeep_settings::{
    AppLayer, Effective, Fate, Registry, Resolution, Resolver, Source, UserSettings,
};
use moonkeep_value::{Finding, Key};
use serde_json::Value as Json;

use super::View;
use crate::catalog::{
    DataOwner, Declared, PluginRules, registry_of, section_of, split_key, usual_key,
};
use crate::codes;
use crate::error::{Error, ItemKind};
use crate::pass::{Record, State};

/// Resolves plugins' own settings in one state.
pub(crate) struct PluginSettings<'a> {
    state: &'a State,
    layers: Arc<[AppLayer]>,
    /// The positions of the records that claim any setting, strongest first.
    claimants: Vec<usize>,
}

impl<'a> PluginSettings<'a> {
    pub(crate) fn new(state: &'a State, layers: Arc<[AppLayer]>) -> Self {
        let claims_any = |position: &usize| {
            state.plugins[*position].settings.iter().any(|(key, _)| split_key(key).is_some())
        };
        let has_any = (0..state.plugins.len()).any(|it| claims_any(&it));
        let mut claimants = if has_any { state.ranking() } else { Vec::new() };
        claimants.retain(claims_any);
        Self { state, layers, claimants }
    }

    /// Those of each plugin in force that declares any.
    pub(super) fn of_all(&self) -> BTreeMap<Id, Resolution<usize>> {
        let records = self.state.plugins.iter().filter(|record| !record.dormant);
        let resolved = records.filter_map(|record| {
            Some((
                record.id,
                self.resolve(&registry_of(record.id, &record.declared_settings)?, record.owner()),
            ))
        });
        resolved.collect()
    }

    /// The setting `name` of the plugin in force that has this ID, and whose data its value is.
    pub(crate) fn one(
        &self,
        plugin: Id,
        name: &str,
    ) -> Result<(Effective<usize>, DataOwner), Error> {
        let key = format!("{}.{name}", section_of(plugin));
        let record = self.state.plugins.iter().find(|it| it.id == plugin && !it.dormant);
        let record =
            record.ok_or_else(|| Error::unknown(ItemKind::Plugin, &plugin.to_string(), []))?;
        let registry = registry_of(plugin, &record.declared_settings).unwrap_or_default();
        let setting = registry.get(&key).ok_or_else(|| {
            Error::unknown(ItemKind::Setting, &key, registry.settings().iter().map(|it| it.key()))
        })?;
        Ok((self.resolver(&registry, record.owner()).effective(setting), record.owner()))
    }

    fn resolve(&self, registry: &Registry, owner: DataOwner) -> Resolution<usize> {
        self.resolver(registry, owner).resolve()
    }

    fn resolver<'r>(&'r self, registry: &'r Registry, owner: DataOwner) -> Resolver<'r, usize> {
        static NONE: LazyLock<UserSettings> = LazyLock::new(UserSettings::default);
        let own = self.state.user.plugin_choices.of(owner).map_or(&*NONE, |it| &it.settings);
        let mut resolver = Resolver::new(registry, own);
        for &position in &self.claimants {
            let record = &self.state.plugins[position];
            resolver = resolver.plugin(position, record.place.author(), &record.settings);
        }
        let section = section_of(owner.id);
        self.layers.iter().fold(resolver, |resolver, layer| resolver.layer(&layer.only(&section)))
    }
}

/// The plugin whose setting a layer's finding is about, however the layer spells the key.
pub(super) fn plugin_of(finding: &Finding) -> Option<Id> {
    let Key::Name(key) = finding.path.as_ref()?.keys().first()? else { return None };
    let key = key.replace(['.', '-', '_'], "").to_lowercase();
    key.strip_prefix(&PluginRules::SECTION.to_lowercase())?.get(..32)?.parse().ok()
}

/// Decides which plugins may run inside the app, in one view.
pub(crate) struct Admission<'a> {
    view: &'a View,
    settings: PluginSettings<'a>,
    pub(crate) rules: PluginRules,
}

impl View {
    /// A setting of the app's or of a plugin's, by its usual key.
    pub(crate) fn setting(&self, key: &str) -> Option<&Effective<usize>> {
        self.settings
            .get(key)
            .or_else(|| self.of_plugins.get(&split_key(key)?.0)?.get(&usual_key(key)?))
    }

    pub(crate) fn admission(&self) -> Admission<'_> {
        let settings = PluginSettings::new(&self.state, Arc::clone(&self.layers));
        Admission { view: self, settings, rules: self.settings.section().unwrap_or_default() }
    }
}

impl Admission<'_> {
    /// The values of the settings that one version of a plugin has `declared`, by name, or else why
    /// that version may not run.
    pub(crate) fn admit(
        &self,
        owner: DataOwner,
        declared: &Declared,
    ) -> Result<Json, Box<Finding>> {
        let state = &self.view.state;
        let forbidding = self.rules.forbidding_key(owner.id, declared.hash.as_ref());
        if let Some(key) = forbidding.filter(|_| !owner.organization) {
            let origin = state.origin(self.view.setting(key).and_then(|it| it.resolved.plugin));
            let finding = Finding::error(
                codes::FORBIDDEN_PLUGIN,
                format!("{origin} does not let this plugin run, by `{key}`"),
            );
            let contact = origin.contact.as_deref().unwrap_or("your administrator");
            let help = match declared.hash {
                Some(_) => format!("remove or disable it, or ask {contact}"),
                None => "it has no hash; take links and unreadable files out of its folder".into(),
            };
            return Err(finding.with_help(help).at("ID".into()).into());
        }
        let Some(registry) = registry_of(owner.id, &declared.settings) else {
            return Ok(Json::Null);
        };
        let settings = self.settings.resolve(&registry, owner);
        // Otherwise a local configuration could stop a plugin that the user may not disable, and one
        // in the home a plugin of the system.
        let is_system = |record: &Record| record.location() == (Authority::System, true);
        let is_protected = state.plugins.iter().any(|it| it.id == owner.id && is_system(it));
        let counts = |by: usize| match &state.plugins[by] {
            claimant if is_protected => is_system(claimant),
            claimant => !owner.organization || claimant.owner().organization,
        };
        for setting in settings.settings() {
            let mut claims = setting.layers.iter().filter(|it| it.plugin.is_some_and(counts));
            let strongest = claims.find(|it| it.source == Source::Lock || it.fate != Fate::Invalid);
            if let Some(lock) = strongest.filter(|it| it.fate == Fate::Invalid) {
                let (name, origin) = (setting.setting.field().name(), state.origin(lock.plugin));
                let message = format!(
                    "{origin} locks `{name}` to a value that this plugin does not take, so it does not start"
                );
                let finding = Finding::error(codes::REJECTED_LOCK, message)
                    .with_help("have the lock corrected, or use another version of the plugin");
                return Err(finding
                    .at(moonkeep_value::KeyPath::from("SETTINGS").join(name))
                    .into());
            }
        }
        Ok(settings.section().unwrap_or_default())
    }
}
