//! The settings and objects that result from a stored state.

mod live;
mod misspelt;
mod objects;
mod origin;
mod sections;
mod settings;

use std::path::PathBuf;

use moonkeep_contract::{Contract, Id};
use moonkeep_objects::ObjectType;
use moonkeep_settings::Setting;
use moonkeep_value::{Finding, Location};
use serde_json::Value as Json;

pub use self::live::{Info, Live};
pub(crate) use self::live::{infos, live_entries};
pub use self::objects::Object;
pub use self::origin::Origin;
use self::sections::SetAside;
pub use self::settings::{
    ExplainedLayer, Explanation, Precedence, SettingDescription, SettingState,
};
use crate::layout::{Layout, STATE, make_absolute};
use crate::state::{Record, State};
use crate::{Catalog, codes};

/// Every setting and object of one state, resolved. Secrets are sealed, but not yet redacted.
pub(crate) struct View {
    pub(crate) state: State,
    /// In the catalog's order.
    pub(crate) settings: Vec<SettingState>,
    /// The values that gave way to a default in `settings`.
    pub(crate) set_aside: Vec<SetAside>,
    /// By table in the catalog's order, then by number.
    pub(crate) objects: Vec<(&'static str, Vec<Object>)>,
    /// About stored values that have no effect.
    pub(crate) warnings: Vec<Finding>,
}

impl View {
    /// Without a `layout`, relative paths stay relative.
    pub(crate) fn new(catalog: &Catalog, state: State, layout: Option<&Layout>) -> Self {
        let (resolver, mut warnings) = (Resolver::new(&state, layout), Vec::new());
        let registry = catalog.settings();
        let mut settings: Vec<_> =
            registry.settings().iter().map(|it| resolver.setting(it, &mut warnings)).collect();
        let set_aside: Vec<_> = (registry.sections().iter())
            .flat_map(|section| resolver.set_aside(registry, section, &mut settings))
            .collect();
        warnings.extend(set_aside.iter().map(SetAside::finding));
        let objects = catalog.object_types().iter();
        let objects = objects.map(|it| (it.table(), resolver.objects(it, &mut warnings))).collect();
        warnings.extend(resolver.misspelt_keys(catalog));
        Self { state, settings, set_aside, objects, warnings }
    }

    pub(crate) fn setting(&self, setting: &Setting) -> &SettingState {
        let found = self.settings.iter().find(|state| state.key == setting.key());
        found.expect("a view has every setting of its catalog")
    }

    /// The value that won `setting`, if it was set aside.
    fn set_aside(&self, setting: &Setting) -> Option<&SettingState> {
        self.set_aside.iter().map(|it| &it.state).find(|state| state.key == setting.key())
    }

    pub(crate) fn objects(&self, object_type: &ObjectType) -> &[Object] {
        let found = self.objects.iter().find(|(table, _)| *table == object_type.table());
        found.map_or(&[], |(_, objects)| objects)
    }

    pub(crate) fn object(&self, object_type: &ObjectType, id: Id) -> Option<&Object> {
        self.objects(object_type).iter().find(|object| object.id == id)
    }
}

/// Lays the records of a state over its user's data.
pub(crate) struct Resolver<'a> {
    state: &'a State,
    layout: Option<&'a Layout>,
    /// Strongest first.
    records: Vec<&'a Record>,
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(state: &'a State, layout: Option<&'a Layout>) -> Self {
        Self { state, layout, records: state.in_force() }
    }

    /// A plugin's paths start at its folder, and the user's at the home.
    fn resolve_paths(&self, contract: &Contract, value: &mut Json, owner: Option<&Record>) {
        let folder: Option<PathBuf> = self.layout.and_then(|layout| match owner {
            Some(record) => layout.folder_of(record),
            None => Some(layout.home.root().to_owned()),
        });
        if let Some(folder) = folder {
            make_absolute(contract, value, &folder);
        }
    }

    fn unusable(&self, message: String) -> Finding {
        let finding = Finding::warning(codes::INVALID_STORED_VALUE, message)
            .with_help("correct or remove it")
            .with_note("it is kept, and has no effect");
        let file = self.layout.map(|layout| layout.home.path(STATE.entry()));
        file.into_iter()
            .fold(finding, |it, file| it.located(Location::file(file.display().to_string())))
    }
}
