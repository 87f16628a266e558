//! Reading the `CONFIG` table of a configuration plugin.

use moonkeep_contract::Mode;
use moonkeep_contract::codes::{LIMIT_PASSED, MISSING_FIELD, WRONG_TYPE};
use moonkeep_value::{Finding, Key, KeyPath, Value};

use crate::catalog::{Loading, SETTINGS};
use crate::pass::Place;

const CONFIG: &str = "CONFIG";

/// What a configuration says is stored in the home, and every start reads it.
const MOST_TEXT_MIB: usize = 32;

/// What a plugin says today.
#[derive(Default)]
pub(crate) struct Contribution {
    pub(crate) settings: moonkeep_settings::Reading,
    pub(crate) tables: moonkeep_objects::Readings,
}

/// `None` if the plugin is broken. Taking a missing `SETTINGS` for an empty one would let one slip
/// of the pen lift every lock.
pub(super) fn read(loading: &mut Loading<'_>) -> Option<Contribution> {
    let catalog = loading.catalog;
    let (config, path) = (loading.global(CONFIG), KeyPath::from(CONFIG));
    if !demand_table(loading, &config, &path) {
        return None;
    }
    if text_bytes(&config) > MOST_TEXT_MIB << 20 {
        let message = format!("`{CONFIG}` holds more than {MOST_TEXT_MIB} MiB of text");
        let help = "shorten it, or keep long texts in files";
        loading.refuse(Finding::error(LIMIT_PASSED, message).with_help(help).at(path));
        return None;
    }
    let (settings, settings_path) = (&config[SETTINGS], path.join(SETTINGS));
    let has_settings = demand_table(loading, settings, &settings_path);
    let author = Place::of(loading.folder()).author();
    let settings = loading.with_reader(Mode::Strict, |reader| {
        catalog.settings().read(settings, &settings_path, author, reader)
    });

    let contribution = loading.with_reader(Mode::Forgiving, |reader| {
        let tables = [SETTINGS].into_iter().chain(catalog.objects().tables().map(|(it, _)| it));
        for (key, _) in config.entries().unwrap_or_default() {
            if !tables.clone().any(|table| matches!(&key, Key::Name(name) if name == table)) {
                reader.report_unknown("table", &path.join(key), tables.clone());
            }
        }
        Contribution { settings, tables: catalog.objects().read(&config, &path, reader) }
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

fn text_bytes(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::List(items) => items.iter().map(text_bytes).sum(),
        Value::Map(entries) => entries.iter().map(|(key, it)| key.len() + text_bytes(it)).sum(),
        Value::Irregular(entries) => entries.values().map(text_bytes).sum(),
        _ => 0,
    }
}
