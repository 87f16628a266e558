//! The settings that an app declares.

use std::any::TypeId;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

use moonkeep_contract::{Contract, Field, Mode, Reader, Root, Unsupported};
use moonkeep_value::{KeyPath, Value};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::aliases;

/// A struct whose fields are settings. It needs `#[serde(default)]`.
pub trait Settings: Default + Serialize + DeserializeOwned + JsonSchema + 'static {}

impl<T: Default + Serialize + DeserializeOwned + JsonSchema + 'static> Settings for T {}

/// All the settings of an app.
#[derive(Debug, Clone, Default)]
pub struct Registry {
    sections: Vec<Section>,
    settings: Vec<Setting>,
    /// By current and by former key.
    positions: HashMap<String, usize>,
}

/// The settings that one struct declares.
#[derive(Debug, Clone)]
#[doc(hidden)]
pub struct Section {
    name: String,
    type_id: TypeId,
    contract: Contract,
    root: Root,
    through_type: ThroughType,
}

/// Deserializes a section and serializes it again.
type ThroughType = fn(&mut Reader<'_>, &Json, &KeyPath) -> Option<Json>;

/// One setting, such as `Editor.StartPage`.
#[derive(Debug, Clone)]
pub struct Setting {
    key: String,
    field: Field,
    default: Json,
    /// The keys that its field's `#[serde(alias)]` attributes give it.
    aliases: Vec<String>,
    through_type: ThroughType,
}

/// A struct cannot serve as a section of settings.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DeclarationError {
    /// A field's type cannot be read from Lua.
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    /// The section with this name is not a struct with fields.
    #[error("the section `{0}` must be a struct with named fields")]
    NotAStruct(String),
    /// The setting with this key has no usable default.
    #[error("`{0}` has no valid default; give its struct `#[serde(default)]` and check its value")]
    NoDefault(String),
    /// This key or section is declared twice.
    #[error("`{0}` is declared twice; register each struct once, under a name of its own")]
    Duplicate(String),
}

impl Registry {
    /// Adds each field of `T` as the setting `section.field`.
    ///
    /// # Errors
    /// Names the field that cannot be a setting. The registry is then unchanged.
    pub fn add<T: Settings>(&mut self, section: &str) -> Result<(), DeclarationError> {
        let contract = Contract::of::<T>()?;
        let type_id = TypeId::of::<T>();
        if contract.fields().is_empty() {
            return Err(DeclarationError::NotAStruct(section.to_owned()));
        }
        if self.sections.iter().any(|other| other.name == section || other.type_id == type_id) {
            return Err(DeclarationError::Duplicate(section.to_owned()));
        }
        let defaults = serde_json::to_value(T::default()).unwrap_or_default();
        let through_type: ThroughType =
            |reader, data, path| serde_json::to_value(reader.deserialize::<T>(data, path)?).ok();
        let mut settings = Vec::new();
        let mut positions = HashMap::new();
        for field in contract.fields() {
            let setting = Setting {
                key: format!("{section}.{}", field.name()),
                field: field.clone(),
                default: defaults[field.name()].clone(),
                aliases: Vec::new(),
                through_type,
            };
            if field.is_required() || setting.revalidate(&setting.default).is_none() {
                return Err(DeclarationError::NoDefault(setting.key));
            }
            for key in setting.spellings() {
                let position = self.settings.len() + settings.len();
                let is_taken = self.get(key).is_some_and(|other| !other.is_alias(key));
                if positions.insert(key.to_owned(), position).is_some() || is_taken {
                    return Err(DeclarationError::Duplicate(key.to_owned()));
                }
            }
            settings.push(setting);
        }
        // An alias gives way to any declared key, whichever came first.
        for earlier in &mut self.settings {
            earlier.aliases.retain(|alias| !positions.contains_key(alias));
        }
        let first = self.settings.len();
        self.settings.extend(settings);
        self.positions.extend(positions);
        for (alias, field) in aliases::of::<T>(&contract, &defaults) {
            if let Entry::Vacant(free) = self.positions.entry(format!("{section}.{alias}")) {
                self.settings[first + field].aliases.push(free.key().clone());
                free.insert(first + field);
            }
        }
        let root = Root::stored_or_default::<T>(format!("settings/{section}"));
        self.sections.push(Section {
            name: section.to_owned(),
            type_id,
            contract,
            root,
            through_type,
        });
        Ok(())
    }

    /// The setting that has, or once had, this key.
    pub fn get(&self, key: &str) -> Option<&Setting> {
        self.positions.get(key).map(|position| &self.settings[*position])
    }

    /// Every setting, in the order of declaration.
    pub fn settings(&self) -> &[Setting] {
        &self.settings
    }

    /// Every section, in the order of declaration.
    #[doc(hidden)]
    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// The section that `T` declares.
    #[doc(hidden)]
    pub fn section_of<T: 'static>(&self) -> Option<&Section> {
        self.sections.iter().find(|section| section.type_id == TypeId::of::<T>())
    }
}

impl Section {
    /// What its keys start with, before the dot.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The contract of its struct.
    pub fn contract(&self) -> &Contract {
        &self.contract
    }

    /// The root that publishes its schema.
    pub fn root(&self) -> &Root {
        &self.root
    }

    /// Why its struct refuses these `fields` together, if it does.
    pub fn objection(&self, fields: &Json) -> Option<String> {
        let mut reader = Reader::new(Mode::Strict);
        (self.through_type)(&mut reader, fields, &self.name.as_str().into());
        reader.into_findings().pop().map(|finding| finding.message)
    }
}

impl Setting {
    /// Its key, with its section.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// Its declaration.
    pub fn field(&self) -> &Field {
        &self.field
    }

    /// The app's default.
    pub fn default(&self) -> &Json {
        &self.default
    }

    /// Checks a value for it, which lies at `path`, and gives the value's stored form.
    pub fn read(&self, value: &Value, path: &KeyPath, reader: &mut Reader<'_>) -> Option<Json> {
        let name = self.field.name();
        let data = reader.normalize(self.field.contract(), value, path)?;
        let mut section = (self.through_type)(reader, &json!({ name: &data }), path)?;
        // A field with `skip_serializing_if` may be absent.
        Some(section.get_mut(name).map_or(data, Json::take))
    }

    /// A stored value may have been edited by hand, or written by another build.
    pub(crate) fn revalidate(&self, stored: &Json) -> Option<Json> {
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

    /// Its key, then its former keys, then its aliases.
    pub(crate) fn spellings(&self) -> impl Iterator<Item = &str> {
        let former = self.field.history().former_names();
        std::iter::once(self.key()).chain(former).chain(self.aliases.iter().map(String::as_str))
    }

    pub(crate) fn is_alias(&self, key: &str) -> bool {
        self.aliases.iter().any(|alias| alias == key)
    }
}
