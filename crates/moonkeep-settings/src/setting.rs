//! One setting: a field of a section, a field of a struct inside that, or an entry of a merged map.

use std::sync::Arc;

use moonkeep_contract::{Contract, Field, Mode, Naming, Reader, Target};
use moonkeep_value::{KeyPath, Value};
use serde_json::{Map, Value as Json, json};

/// Deserializes a section and serializes it again.
pub(crate) type ThroughType = fn(&mut Reader<'_>, &Json, &KeyPath) -> Option<Json>;

/// The section of a key that is left open.
const NO_SECTION: usize = usize::MAX;

/// One setting, such as `Editor.StartPage`.
///
/// A setting whose type is a struct has [`parts`](Self::parts), such as `Editor.Font.Size`, and a
/// [merged](moonkeep_contract::policy::merged) map has entries. Those are settings
/// too. Whoever gives a value to the whole gives one to everything in it.
#[derive(Debug, Clone)]
pub struct Setting {
    own: Arc<Node>,
    parts: Vec<Setting>,
}

/// A setting without its parts, which is all that those need to know of it.
#[derive(Debug, Clone)]
struct Node {
    key: String,
    field: Field,
    /// Null for an entry that the default lacks, and for a field that it does not serialize.
    default: Json,
    /// The keys that lead to it, best first.
    spellings: Vec<Spelling>,
    /// The struct or map that it is in, without that one's parts.
    whole: Option<Setting>,
    /// The position of its section in the registry.
    section: usize,
    through_type: ThroughType,
}

#[derive(Debug, Clone)]
struct Spelling {
    key: String,
    /// The name that it uses for the field. For a field of a section, that includes the section.
    name: String,
    is_alias: bool,
}

impl Setting {
    pub(crate) fn declared(
        section_name: &str,
        section: usize,
        field: &Field,
        default: Json,
        through_type: ThroughType,
    ) -> Self {
        let key = format!("{section_name}.{}", field.name());
        let names = std::iter::once(key.as_str()).chain(field.history().former_names());
        let spelling =
            |name: &str| Spelling { key: name.into(), name: name.into(), is_alias: false };
        let spellings = names.map(spelling).collect();
        let node = Node {
            key,
            field: field.clone(),
            default,
            spellings,
            whole: None,
            section,
            through_type,
        };
        Self { own: node.into(), parts: Vec::new() }
    }

    /// Stands in for a setting of another registry, and takes any value.
    pub(crate) fn open(key: &str, as_written: &str) -> Option<Self> {
        let (section, name) = key.rsplit_once('.')?;
        let contract =
            Contract::from_schema(section, json!({ "type": "object", "properties": { name: {} } }))
                .ok()?;
        let unchanged: ThroughType = |_, data, _| Some(data.clone());
        let mut setting =
            Self::declared(section, NO_SECTION, contract.fields().first()?, Json::Null, unchanged);
        if as_written != key {
            setting.add_alias(as_written.to_owned());
        }
        Some(setting)
    }

    pub(crate) fn is_open(&self) -> bool {
        self.own.section == NO_SECTION
    }

    /// Gives it its parts. A struct that does not serialize as one stays whole.
    pub(crate) fn with_parts(self) -> Self {
        let fields = self.field().parts().into_iter().filter(|_| self.default().is_object());
        let part = |field: Field| {
            let names: Vec<String> = field.history().former_names().map(str::to_owned).collect();
            self.inner(field, &names).with_parts()
        };
        Self { parts: fields.map(part).collect(), ..self }
    }

    /// A setting inside this one, which may also be called by the `other_names`.
    fn inner(&self, field: Field, other_names: &[String]) -> Self {
        let names = || std::iter::once(field.name()).chain(other_names.iter().map(String::as_str));
        let spellings = self.spellings().flat_map(|whole| {
            names().map(move |name| Spelling {
                key: format!("{whole}.{name}"),
                name: name.into(),
                is_alias: false,
            })
        });
        let node = Node {
            key: format!("{}.{}", self.key(), field.name()),
            default: self.default()[field.name()].clone(),
            spellings: spellings.collect(),
            whole: Some(Self { own: Arc::clone(&self.own), parts: Vec::new() }),
            section: self.own.section,
            through_type: self.own.through_type,
            field,
        };
        Self { own: node.into(), parts: Vec::new() }
    }

    /// Its key, with its section.
    pub fn key(&self) -> &str {
        &self.own.key
    }

    /// Its declaration.
    pub fn field(&self) -> &Field {
        &self.own.field
    }

    /// The app's default. For an entry that the default lacks, this is null.
    pub fn default(&self) -> &Json {
        &self.own.default
    }

    /// The fields of its struct. Other types have none, and neither has an optional struct.
    pub fn parts(&self) -> &[Self] {
        &self.parts
    }

    /// The entry with this name, if this is a merged map that can have it. An entry that is absent
    /// or forbidden has the value null.
    pub(crate) fn entry(&self, name: &str) -> Option<Self> {
        let field = self.field().entry(name)?;
        let as_written = Vec::from_iter((field.name() != name).then(|| name.to_owned()));
        Some(self.inner(field, &as_written))
    }

    /// Checks a value for it, which lies at `path`, and gives the value's stored form.
    pub fn read(&self, value: &Value, path: &KeyPath, reader: &mut Reader<'_>) -> Option<Json> {
        if value.is_nil() && self.is_entry() {
            return Some(Json::Null);
        }
        let data = reader.normalize(self.field().contract(), value, path)?;
        self.through_type(data, path, reader)
    }

    /// Lets the section's type judge normalized `data`, beside the defaults of all else.
    pub(crate) fn through_type(
        &self,
        data: Json,
        path: &KeyPath,
        reader: &mut Reader<'_>,
    ) -> Option<Json> {
        let mut section = Json::Object(Map::new());
        self.put(&mut section, data.clone());
        let mut section = (self.own.through_type)(reader, &section, path)?;
        Some(self.take(&mut section).unwrap_or(data))
    }

    /// Writes `value` into the JSON of its section. A struct around it starts as its default.
    pub(crate) fn put(&self, section: &mut Json, value: Json) {
        let is_absent = self.is_absent(&value);
        let Json::Object(around) = self.around(section) else { return };
        match is_absent {
            true => drop(around.shift_remove(self.field().name())),
            false => drop(around.insert(self.field().name().to_owned(), value)),
        }
    }

    fn around<'j>(&self, section: &'j mut Json) -> &'j mut Json {
        let Some(whole) = self.whole() else { return section };
        let around = &mut whole.around(section)[whole.field().name()];
        if !around.is_object() {
            *around = if self.is_entry() { Map::new().into() } else { whole.default().clone() };
        }
        around
    }

    /// Takes its value out of a serialized section. A field with `skip_serializing_if` may be absent.
    pub(crate) fn take(&self, section: &mut Json) -> Option<Json> {
        Some(self.field().contract().tidied(self.locate(section)?.take()))
    }

    fn locate<'j>(&self, section: &'j mut Json) -> Option<&'j mut Json> {
        let around = match self.whole() {
            Some(whole) => whole.locate(section)?,
            None => section,
        };
        around.get_mut(self.field().name())
    }

    /// Whether `value` means that the struct or map around it does not have it.
    pub(crate) fn is_absent(&self, value: &Json) -> bool {
        let has_no_null = || self.is_entry() || !self.field().contract().is_nullable();
        value.is_null() && self.whole().is_some() && has_no_null()
    }

    /// A stored value may have been edited by hand, or written by another build.
    pub(crate) fn revalidate(&self, stored: &Json) -> Option<Json> {
        if self.is_absent(stored) {
            return Some(Json::Null);
        }
        let read = |stored: &Json, reader: &mut Reader<'_>| {
            self.read(&stored.into(), &KeyPath::root(), reader)
        };
        let mut reader = Reader::new(Mode::Strict);
        let as_declared = read(stored, &mut reader);
        if reader.findings().is_empty() {
            return as_declared;
        }
        // A name that the schema lacks may be an alias, which only the setting's type can tell.
        let renamed = read(stored, &mut Reader::new(Mode::Stored));
        renamed.and_then(|it| read(&it, &mut Reader::new(Mode::Strict))).or(as_declared)
    }

    /// The struct or map that it is in. That has no parts here.
    pub(crate) fn whole(&self) -> Option<&Self> {
        self.own.whole.as_ref()
    }

    /// This setting, then each that it is in.
    pub(crate) fn and_wholes(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |it| it.whole())
    }

    pub(crate) fn is_entry(&self) -> bool {
        self.whole().is_some_and(|whole| whole.field().is_merged())
    }

    pub(crate) fn section(&self) -> usize {
        self.own.section
    }

    pub(crate) fn parts_mut(&mut self) -> &mut Vec<Self> {
        &mut self.parts
    }

    /// Its key, then its former keys, then its aliases.
    pub(crate) fn spellings(&self) -> impl Iterator<Item = &str> + Clone {
        self.own.spellings.iter().map(|it| it.key.as_str())
    }

    /// Whether it is a field of a section, and `key` is its present or a former key.
    pub(crate) fn is_declared_as(&self, key: &str) -> bool {
        self.whole().is_none() && self.own.spellings.iter().any(|it| it.key == key && !it.is_alias)
    }

    pub(crate) fn add_alias(&mut self, key: String) {
        let name = self.key().to_owned();
        Arc::make_mut(&mut self.own).spellings.push(Spelling { key, name, is_alias: true });
    }

    pub(crate) fn retain_spellings(&mut self, mut keeps: impl FnMut(&str) -> bool) {
        if !self.spellings().all(&mut keeps) {
            Arc::make_mut(&mut self.own).spellings.retain(|it| keeps(&it.key));
        }
    }

    /// Its key in `target`, if that release has it.
    pub(crate) fn key_in(&self, target: Target) -> Option<String> {
        let history = self.field().history();
        match self.whole() {
            None => history.name_in(self.key(), target).map(str::to_owned),
            Some(whole) => Some(format!(
                "{}.{}",
                whole.key_in(target)?,
                history.name_in(self.field().name(), target)?
            )),
        }
    }

    /// Judges one of its spellings, found at `path`, name by name.
    pub(crate) fn judge(&self, key: &str, target: Target, path: &KeyPath) -> Naming {
        let Some(Spelling { name, .. }) = self.own.spellings.iter().find(|it| it.key == key) else {
            return Naming::Current;
        };
        let history = self.field().history();
        let Some(whole) = self.whole() else {
            return history.judge(self.key(), name, target, path);
        };
        let outer = whole.judge(&key[..key.len() - name.len() - 1], target, path);
        if self.is_entry() || matches!(outer, Naming::Unknown(_)) {
            return outer;
        }
        match history.judge(self.field().name(), name, target, path) {
            Naming::Current => outer,
            inner => inner,
        }
    }
}
