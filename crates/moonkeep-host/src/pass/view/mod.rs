//! The settings and objects that result from a stored state.

mod declared;
mod live;
mod misspelt;
mod objects;
mod settings;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use moonkeep_contract::Id;
use moonkeep_settings::{AppLayer, Resolution};
use moonkeep_value::{Finding, Location};

pub(crate) use self::declared::{Admission, PluginSettings};
pub(crate) use self::live::LiveTables;
pub use self::live::{Info, Live};
pub use self::objects::Object;
pub use self::settings::{
    ExplainedLayer, Explanation, Precedence, SettingDescription, SettingState,
};
use crate::catalog::Catalog;
use crate::codes;
use crate::pass::{Layout, STATE, State};

/// Every setting and object of one state, resolved. Secrets are sealed, but not yet redacted.
pub(crate) struct View {
    pub(crate) state: State,
    /// It knows a plugin by its position in the state.
    pub(crate) settings: Resolution<usize>,
    /// The settings that plugins declare, by `ID`.
    pub(crate) of_plugins: BTreeMap<Id, Resolution<usize>>,
    /// The app's layers that `settings` has.
    pub(crate) layers: Arc<[AppLayer]>,
    /// By table, then by number.
    pub(crate) objects: BTreeMap<&'static str, Vec<Object>>,
    /// About stored values that have no effect.
    pub(crate) warnings: Vec<Finding>,
}

impl View {
    /// Without a `layout`, relative paths stay relative.
    pub(crate) fn new(catalog: &Catalog, state: State, layout: Option<&Layout>) -> Self {
        let file =
            layout.map(|it| Location::file(it.home.path(STATE.entry()).display().to_string()));
        let unusable = |message: String| {
            let mut finding = Finding::warning(codes::INVALID_STORED_VALUE, message);
            finding.location.clone_from(&file);
            finding.with_help("correct or remove it").with_note("it is kept, and has no effect")
        };

        let layers = layout.map(|it| it.layers().clone()).unwrap_or_default();
        let settings = state.settings(catalog, layout).resolve();
        let mut warnings: Vec<_> = settings::invalid(&state, &settings).map(unusable).collect();
        warnings.extend(settings::incompatible(&state, &settings));
        let of_plugins = PluginSettings::new(&state, Arc::clone(&layers)).of_all();
        let describe = |plugin: &usize| state.origin(Some(*plugin)).to_string();
        let is_the_apps =
            |it: &Finding| declared::plugin_of(it).is_none_or(|id| !of_plugins.contains_key(&id));
        warnings.extend(settings.layer_findings(describe).into_iter().filter(is_the_apps));
        for settings in of_plugins.values() {
            warnings.extend(settings::invalid(&state, settings).map(unusable));
            warnings.extend(settings.layer_findings(describe));
        }
        let (objects, faults) = objects::resolve(catalog, &state, layout);
        warnings.extend(faults.into_iter().chain(misspelt::keys(catalog, &state)).map(unusable));
        Self { state, settings, of_plugins, layers, objects, warnings }
    }
}

impl State {
    /// Lays the app's layers and the claims of the records over the user's values.
    pub(crate) fn settings<'a>(
        &'a self,
        catalog: &'a Catalog,
        layout: Option<&'a Layout>,
    ) -> moonkeep_settings::Resolver<'a, usize> {
        let mut resolver =
            moonkeep_settings::Resolver::new(catalog.settings(), &self.user.settings);
        for position in self.ranking() {
            let record = &self.plugins[position];
            resolver = resolver.plugin(position, self.author_of(record, catalog), &record.settings);
        }
        let layers = layout.map(|it| it.layers().clone()).unwrap_or_default();
        let resolver = layers.iter().fold(resolver, moonkeep_settings::Resolver::layer);
        resolver.relative_to(move |owner| self.folder_of(owner, layout?))
    }

    /// Lays the objects of the records over the user's.
    pub(crate) fn objects<'a>(
        &'a self,
        layout: Option<&'a Layout>,
    ) -> moonkeep_objects::Resolver<'a, usize> {
        let mut resolver = moonkeep_objects::Resolver::new(&self.user.objects, &self.numbers);
        for position in self.ranking() {
            resolver = resolver.plugin(position, &self.plugins[position].objects);
        }
        resolver.relative_to(move |owner| self.folder_of(owner, layout?))
    }

    /// A plugin's paths start at its folder, and the user's at the home.
    fn folder_of(&self, owner: Option<&usize>, layout: &Layout) -> Option<PathBuf> {
        match owner {
            Some(position) => layout.folder_of(&self.plugins[*position]),
            None => Some(layout.home.root().to_owned()),
        }
    }
}
