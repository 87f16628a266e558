//! The app's own layers, such as a file, the environment and flags. They are never saved.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fmt;
use std::sync::Arc;

use moonkeep_contract::codes::{UNKNOWN_KEY, WRONG_TYPE};
use moonkeep_contract::{Mode, Reader};
use moonkeep_value::{Finding, KeyPath, Location, nearest};
use serde::Serialize;
use serde_json::{Map, Value as Json};

use crate::registry::loose;
use crate::{Registry, Setting, codes};

/// Looking for the nearest key is slow, and nobody reads further than this.
const MOST_SUGGESTIONS: usize = 100;

/// Values that the app lays over the user's, such as those of a TOML file, the environment or flags.
///
/// A layer beats the user's value and an editable default, and only a lock beats it. It has the
/// user's rights, and is never saved. It names only what it changes: a nested struct or a merged
/// map keeps the rest, and null or `None` says nothing.
///
/// Keys may be nested or have dots, and their letter case and separators do not matter. So
/// `{ "editor": { "font_size": 12 } }` and `NOTES_EDITOR_FONT_SIZE=12` both set `Editor.Font.Size`.
/// A fault is a finding that names the layer, and the other keys apply.
#[derive(Clone)]
#[must_use]
pub struct AppLayer {
    label: Arc<str>,
    /// What the keys start with.
    start: String,
    /// The loose form of the only section that counts. It is empty if all do.
    only: String,
    values: Arc<Map<String, Json>>,
    faults: Vec<Finding>,
}

/// The valid values of a layer, by key.
pub(crate) struct Values {
    pub(crate) label: Arc<str>,
    pub(crate) values: BTreeMap<String, Json>,
}

impl AppLayer {
    /// The fields or entries of `values`. `label` names the layer in findings and explanations.
    pub fn new(label: &str, values: impl Serialize) -> Self {
        let (values, fault) = match serde_json::to_value(values) {
            Ok(Json::Object(values)) => (values, None),
            Ok(Json::Null) => (Map::new(), None),
            Ok(_) => (Map::new(), Some("its values have no names".to_owned())),
            Err(error) => (Map::new(), Some(error.to_string())),
        };
        let fault = fault.map(|cause| {
            Finding::error(WRONG_TYPE, format!("the layer is not used: {cause}"))
                .with_help("give a struct or a map")
        });
        Self {
            label: label.into(),
            start: String::new(),
            only: String::new(),
            values: values.into(),
            faults: Vec::from_iter(fault),
        }
    }

    /// The `variables` whose names start with `prefix`, such as those of `std::env::vars_os()`. Each
    /// is bare text for a single value, and JSON for a list or a table.
    pub fn from_variables(
        label: &str,
        prefix: &str,
        variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>,
    ) -> Self {
        let (mut values, mut faults) = (BTreeMap::new(), Vec::new());
        for (name, value) in variables {
            let name = name.as_ref().to_string_lossy();
            match (name.strip_prefix(prefix), value.as_ref().to_str()) {
                (None, _) => {}
                (Some(key), Some(text)) => _ = values.insert(key.to_owned(), text.to_owned()),
                (Some(_), None) => {
                    let finding = Finding::error(
                        WRONG_TYPE,
                        format!("`{}` is not UTF-8", name.escape_debug()),
                    );
                    faults.push(finding.with_help("set it again, as UTF-8"));
                }
            }
        }
        Self { faults, ..Self::new(label, values) }
    }

    /// Puts its keys inside `key`, for a source that does not name the section.
    pub fn under(self, key: &str) -> Self {
        Self { start: format!("{key}.{}", self.start), ..self }
    }

    /// Its keys inside `section` alone, for a registry that has only that section.
    #[doc(hidden)]
    pub fn only(&self, section: &str) -> Self {
        Self { only: loose(section), faults: Vec::new(), ..self.clone() }
    }

    /// Checks the layer against `registry`, and adds what is wrong with it to `findings`.
    pub(crate) fn read(&self, registry: &Registry, findings: &mut Vec<Finding>) -> Values {
        let mut reading = Reading {
            registry,
            only: &self.only,
            reader: Reader::new(Mode::UserInput),
            normalized: Vec::new(),
        };
        for (name, value) in self.values.iter() {
            reading.add(&mut format!("{}{name}", self.start), value);
        }
        let values = reading.through_types();
        let faults = self.faults.iter().cloned().chain(reading.reader.into_findings());
        findings.extend(faults.map(|it| it.located(Location::file(&*self.label))));
        Values { label: Arc::clone(&self.label), values }
    }
}

struct Reading<'a> {
    registry: &'a Registry,
    only: &'a str,
    reader: Reader<'a>,
    /// The values that their contracts take. Their sections' types have yet to see them.
    normalized: Vec<(Cow<'a, Setting>, Json)>,
}

impl<'a> Reading<'a> {
    fn add(&mut self, key: &mut String, value: &Json) {
        if !self.only.is_empty() {
            let key = loose(key);
            let leads_there = value.is_object() && self.only.starts_with(&key);
            if !leads_there && !key.starts_with(self.only) {
                return;
            }
        }
        match (self.registry.find_loosely(key), value) {
            (_, Json::Null) => {}
            (Some(setting), _) if setting.is_open() => {}
            (Some(setting), _) => self.add_to(setting, value),
            (None, Json::Object(values)) => self.add_each(key, values),
            (None, _) => self.report_unknown(key),
        }
    }

    fn add_each(&mut self, key: &mut String, values: &Map<String, Json>) {
        let length = key.len();
        for (name, value) in values {
            key.extend([".", name]);
            self.add(key, value);
            key.truncate(length);
        }
    }

    fn add_to(&mut self, setting: Cow<'a, Setting>, value: &Json) {
        let (key, field) = (setting.key(), setting.field());
        let path = KeyPath::from(key);
        let value = match value.as_str().map(|text| field.contract().parse_text(key, text)) {
            None => Cow::Borrowed(value),
            Some(Ok(parsed)) => Cow::Owned(parsed),
            Some(Err(finding)) => return self.reader.report(finding.at(path)),
        };
        if let Some(values) =
            value.as_object().filter(|_| field.is_merged() || !setting.parts().is_empty())
        {
            return self.add_each(&mut key.to_owned(), values);
        }
        if field.is_organization_only() {
            let finding = Finding::error(
                codes::NOT_MANAGEABLE,
                format!("only the organization may set `{key}`"),
            );
            return self.reader.report(finding.with_help("remove it").at(path));
        }
        let data = self.reader.normalize(field.contract(), &(&*value).into(), &path);
        self.normalized.extend(data.map(|data| (setting, data)));
    }

    fn report_unknown(&mut self, key: &str) {
        let mut finding =
            Finding::warning(UNKNOWN_KEY, format!("unknown setting `{}`", key.escape_debug()));
        let is_early = self.reader.findings().len() < MOST_SUGGESTIONS;
        let known = self.registry.with_parts().filter(|_| is_early);
        let known: BTreeMap<String, &str> = known.map(|it| (loose(it.key()), it.key())).collect();
        finding = match nearest(&loose(key), known.keys().map(String::as_str)) {
            Some(nearest) => finding.with_help(format!("did you mean `{}`?", known[nearest])),
            None => finding.with_help("remove it; it has no effect"),
        };
        self.reader.report(finding.at(key.into()));
    }

    /// Lets each section's type judge all its values at once. Only if it objects is each judged
    /// alone, to find those at fault.
    fn through_types(&mut self) -> BTreeMap<String, Json> {
        let sections = self.registry.sections();
        let mut inputs: BTreeMap<usize, Json> = BTreeMap::new();
        for (setting, data) in &self.normalized {
            setting.put(
                inputs.entry(setting.section()).or_insert_with(|| Map::new().into()),
                data.clone(),
            );
        }
        let mut outputs = vec![None; sections.len()];
        for (section, input) in inputs {
            outputs[section] = (sections[section].through_type)(
                &mut Reader::new(Mode::Strict),
                &input,
                &KeyPath::root(),
            );
        }
        let values =
            std::mem::take(&mut self.normalized).into_iter().filter_map(|(setting, data)| {
                let value = match &mut outputs[setting.section()] {
                    // A key that was given twice has been taken before, and leaves null.
                    Some(output) => setting.take(output).filter(|it| !it.is_null()).unwrap_or(data),
                    None => setting.through_type(data, &setting.key().into(), &mut self.reader)?,
                };
                Some((setting.key().to_owned(), value))
            });
        values.collect()
    }
}

/// Leaves out the values, which may hold secrets.
impl fmt::Debug for AppLayer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("AppLayer").field("label", &self.label).finish_non_exhaustive()
    }
}
