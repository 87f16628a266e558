//! Reading the `CONFIG` table of a configuration plugin.

use moonkeep_contract::Mode;
use moonkeep_contract::codes::{MISSING_FIELD, WRONG_TYPE};
use moonkeep_value::{Finding, Key, KeyPath, Value};

use super::Loading;
use crate::state::Place;

const CONFIG: &str = "CONFIG";
pub(crate) const SETTINGS: &str = "SETTINGS";

/// What a plugin says today. The tables are in the catalog's order.
#[derive(Default)]
pub(crate) struct Contribution {
    pub(crate) settings: moonkeep_settings::Reading,
    pub(crate) objects: Vec<moonkeep_objects::Reading>,
    pub(crate) live: Vec<moonkeep_objects::Reading>,
}

/// `None` if the plugin is broken. Taking a missing `SETTINGS` for an empty one would let one slip
/// of the pen lift every lock.
pub(super) fn read(loading: &mut Loading<'_>) -> Option<Contribution> {
    let catalog = loading.catalog();
    let (config, path) = (loading.global(CONFIG), KeyPath::from(CONFIG));
    if !demand_table(loading, &config, &path) {
        return None;
    }
    let (settings, settings_path) = (&config[SETTINGS], path.join(SETTINGS));
    let has_settings = demand_table(loading, settings, &settings_path);
    let author = Place::of(loading.folder()).author();
    let settings = loading.with_reader(Mode::Strict, |reader| {
        catalog.settings().read(settings, &settings_path, author, reader)
    });

    let contribution = loading.with_reader(Mode::Forgiving, |reader| {
        let tables = ([SETTINGS].into_iter())
            .chain(catalog.object_types().iter().map(|it| it.table()))
            .chain(catalog.live_types().iter().map(|it| it.table()));
        for (key, _) in config.entries().unwrap_or_default() {
            if !tables.clone().any(|table| matches!(&key, Key::Name(name) if name == table)) {
                reader.report_unknown("table", &path.join(key), tables.clone());
            }
        }
        let objects = (catalog.object_types().iter())
            .map(|it| it.read_table(&config[it.table()], &path.join(it.table()), reader))
            .collect();
        let live = (catalog.live_types().iter())
            .map(|it| it.read_table(&config[it.table()], &path.join(it.table()), reader))
            .collect();
        Contribution { settings, objects, live }
    });
    has_settings.then_some(contribution)
}

fn demand_table(loading: &mut Loading<'_>, value: &Value, path: &KeyPath) -> bool {
    let finding = match value {
        Value::Map(_) | Value::List(_) | Value::Irregular(_) => return true,
        Value::Nil => Finding::error(MISSING_FIELD, format!("`{path}` is missing")),
        _ => {
            Finding::error(WRONG_TYPE, format!("`{path}` must be a table, found {}", value.kind()))
        }
    };
    loading.refuse(finding.with_help(format!("begin with `{path} = {{}}`")).at(path.clone()));
    false
}
