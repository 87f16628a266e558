//! Reading the `CONFIG` table of a configuration plugin.

use moonkeep_contract::Mode;
use moonkeep_contract::codes::{LIMIT_PASSED, MISSING_FIELD, UNKNOWN_KEY, WRONG_TYPE};
use moonkeep_value::{Finding, Key, KeyPath, Value};

use crate::catalog::{Loading, SETTINGS};
use crate::pass::Place;

const CONFIG: &str = "CONFIG";
const UNSYNCED_ARE_LOCAL: &str = "UNSYNCED_PLUGINS_ARE_LOCAL";

/// What a configuration says is stored in the home, and every start reads it.
const MOST_TEXT_MIB: usize = 32;

/// What a plugin says today.
#[derive(Default)]
pub(crate) struct Contribution {
    pub(crate) settings: moonkeep_settings::Reading,
    pub(crate) tables: moonkeep_objects::Readings,
    /// It wants staged and hand-deployed plugins to count as local. Only a system plugin is heard.
    pub(crate) unsynced_are_local: bool,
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

    let unsynced_are_local = read_switch(loading, UNSYNCED_ARE_LOCAL);
    let contribution = loading.with_reader(Mode::Forgiving, |reader| {
        let tables = [SETTINGS].into_iter().chain(catalog.objects().tables().map(|(it, _)| it));
        for (key, _) in config.entries().unwrap_or_default() {
            let help = match &key {
                Key::Name(name) if tables.clone().any(|table| name == table) => continue,
                Key::Name(name) if catalog.settings().get(name).is_some() => {
                    format!("move it into `{CONFIG}.{SETTINGS}`")
                }
                Key::Name(name) if name == "PRIORITY" || name == UNSYNCED_ARE_LOCAL => {
                    format!("write it without `{CONFIG}`, as a global")
                }
                _ => {
                    reader.report_unknown("table", &path.join(key), tables.clone());
                    continue;
                }
            };
            let finding = Finding::warning(UNKNOWN_KEY, "this has no effect here");
            reader.report(finding.with_help(help).at(path.join(key)));
        }
        Contribution {
            settings,
            tables: catalog.objects().read(&config, &path, reader),
            unsynced_are_local,
        }
    });
    has_settings.then_some(contribution)
}

/// A slip here would quietly lift a protection, so it breaks the plugin.
fn read_switch(loading: &mut Loading<'_>, name: &str) -> bool {
    let value = loading.global(name);
    if !matches!(value, Value::Nil | Value::Bool(_)) {
        let message = format!("`{name}` must be a boolean, found {}", value.kind());
        let finding = Finding::error(WRONG_TYPE, message).with_help("write `true`, without quotes");
        loading.refuse(finding.at(name.into()));
    }
    value == Value::Bool(true)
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
