//! The settings that an app declares.

use std::any::TypeId;
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use moonkeep_contract::{Contract, Mode, Reader, Root, Unsupported};
use moonkeep_value::KeyPath;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::setting::ThroughType;
use crate::{Setting, aliases};

/// A struct whose fields are settings. It needs `#[serde(default)]`.
pub trait Settings: Default + Serialize + DeserializeOwned + JsonSchema + 'static {}

impl<T: Default + Serialize + DeserializeOwned + JsonSchema + 'static> Settings for T {}

/// All the settings of an app.
#[derive(Debug, Clone, Default)]
pub struct Registry {
    sections: Vec<Section>,
    settings: Vec<Setting>,
    /// Where each setting is, by every spelling of its key: its position in `settings`, then among
    /// the parts of that one, and so on.
    positions: HashMap<String, Vec<usize>>,
    /// The keys by their [`loose`] form. It is `None` where two keys have the same.
    loose_keys: HashMap<String, Option<String>>,
    open_keys: Option<fn(&str) -> Option<String>>,
}

/// The settings that one struct declares.
#[derive(Debug, Clone)]
pub struct Section {
    name: String,
    pub(crate) type_id: TypeId,
    /// The positions of its settings in the registry.
    pub(crate) settings: Range<usize>,
    contract: Contract,
    root: Root,
    pub(crate) through_type: ThroughType,
    /// Only deserializes, and reports a failure.
    check: fn(&mut Reader<'_>, &Json, &KeyPath),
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
        let defaults = contract.tidied(serde_json::to_value(T::default()).unwrap_or_default());
        self.insert::<T, _>(section, contract, &defaults, aliases::of::<T>)
    }

    /// A registry of one section that is known only at run time. `schema` describes an object whose
    /// properties each have a `default`. [`Resolution::section`](crate::Resolution::section) gives
    /// its values as a `serde_json::Value`.
    ///
    /// # Errors
    /// Names the property that cannot be a setting.
    #[doc(hidden)]
    pub fn from_schema(section: &str, schema: Json) -> Result<Self, DeclarationError> {
        let contract = Contract::from_schema(section, schema)?;
        let defaults =
            contract.fields().iter().map(|it| (it.name(), it.default().cloned())).collect();
        let mut registry = Self::default();
        registry.insert::<Json, _>(section, contract, &defaults, |_, _| [])?;
        Ok(registry)
    }

    /// Lets plugins and layers give any value to keys that another registry declares. For each such
    /// key, `usual_spelling` gives the one under which claims on it are stored.
    #[doc(hidden)]
    pub fn leave_open(&mut self, usual_spelling: fn(&str) -> Option<String>) {
        self.open_keys = Some(usual_spelling);
    }

    fn insert<T: Settings, A: IntoIterator<Item = (&'static str, usize)>>(
        &mut self,
        section: &str,
        contract: Contract,
        defaults: &Json,
        aliases: impl FnOnce(&Contract, &Json) -> A,
    ) -> Result<(), DeclarationError> {
        let type_id = TypeId::of::<T>();
        if contract.fields().is_empty() {
            return Err(DeclarationError::NotAStruct(section.to_owned()));
        }
        if self.sections.iter().any(|other| other.name == section || other.type_id == type_id) {
            return Err(DeclarationError::Duplicate(section.to_owned()));
        }
        let through_type: ThroughType =
            |reader, data, path| serde_json::to_value(reader.deserialize::<T>(data, path)?).ok();
        let mut settings = Vec::new();
        let mut keys = HashSet::new();
        for field in contract.fields() {
            let default = defaults[field.name()].clone();
            let setting =
                Setting::declared(section, self.sections.len(), field, default, through_type);
            if field.is_required() || setting.revalidate(setting.default()).is_none() {
                return Err(DeclarationError::NoDefault(setting.key().to_owned()));
            }
            for key in setting.spellings() {
                let is_taken = self.get(key).is_some_and(|other| other.is_declared_as(key));
                if !keys.insert(key.to_owned()) || is_taken {
                    return Err(DeclarationError::Duplicate(key.to_owned()));
                }
            }
            settings.push(setting);
        }
        for (alias, field) in aliases(&contract, defaults) {
            settings[field].add_alias(format!("{section}.{alias}"));
        }
        let settings: Vec<Setting> = settings.into_iter().map(Setting::with_parts).collect();
        if let Some(key) = key_inside_a_map(self.settings.iter().chain(&settings)) {
            return Err(DeclarationError::Duplicate(key.to_owned()));
        }
        let first = self.settings.len();
        self.settings.extend(settings);
        self.index();
        let root = Root::stored_or_default::<T>(format!("settings/{section}"));
        self.sections.push(Section {
            name: section.to_owned(),
            type_id,
            settings: first..self.settings.len(),
            contract,
            root,
            through_type,
            check: |reader, data, path| drop(reader.deserialize::<T>(data, path)),
        });
        Ok(())
    }

    /// The setting that has, or once had, this key. That may be a field of a nested struct.
    pub fn get(&self, key: &str) -> Option<&Setting> {
        let (first, rest) = self.positions.get(key)?.split_first()?;
        Some(rest.iter().fold(&self.settings[*first], |setting, part| &setting.parts()[*part]))
    }

    /// Like [`get`](Self::get), but it also finds an entry of a
    /// [merged](moonkeep_contract::policy::merged) map, such as `Editor.Keys.ctrl+s`, and a
    /// plugin's own setting in a host.
    pub fn find(&self, key: &str) -> Option<Cow<'_, Setting>> {
        let open = || Setting::open(&self.open_keys?(key)?, key).map(Cow::Owned);
        self.get(key).map(Cow::Borrowed).or_else(open).or_else(|| {
            // The longest start that is a key counts, since the entry's name may have dots too.
            let mut splits = key.rmatch_indices('.').map(|(at, _)| (&key[..at], &key[at + 1..]));
            let (map, name) = splits.find_map(|(map, name)| Some((self.get(map)?, name)))?;
            map.entry(name).map(Cow::Owned)
        })
    }

    /// Every setting that [`get`](Self::get) finds, each before those inside it.
    #[doc(hidden)]
    pub fn with_parts(&self) -> impl Iterator<Item = &Setting> + Clone {
        with_parts(self.settings.iter())
    }

    /// Every field of every section, in the order of declaration.
    pub fn settings(&self) -> &[Setting] {
        &self.settings
    }

    /// Every section, in the order of declaration.
    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// Like [`find`](Self::find), but letter case and separators do not matter where the key is
    /// then still unique.
    pub(crate) fn find_loosely(&self, key: &str) -> Option<Cow<'_, Setting>> {
        let declared = |key: &str| self.get(self.loose_keys.get(&loose(key))?.as_ref()?);
        self.find(key).or_else(|| declared(key).map(Cow::Borrowed)).or_else(|| {
            let mut splits = key.rmatch_indices('.').chain(key.rmatch_indices('_'));
            splits.find_map(|(at, _)| declared(&key[..at])?.entry(&key[at + 1..]).map(Cow::Owned))
        })
    }

    /// Gives each key to one setting. A declared key beats an alias, and that beats the key of a
    /// nested field, whichever came first. A struct that cannot have all its keys stays whole.
    fn index(&mut self) {
        fn add_parts(of: &mut Setting, position: &[usize], all: &mut HashMap<String, Vec<usize>>) {
            if of.parts().iter().any(|part| all.contains_key(part.key())) {
                return of.parts_mut().clear();
            }
            for (number, part) in of.parts_mut().iter_mut().enumerate() {
                let position = [position, &[number]].concat();
                part.retain_spellings(|key| {
                    *all.entry(key.to_owned()).or_insert(position.clone()) == position
                });
                add_parts(part, &position, all);
            }
        }

        let mut all = HashMap::new();
        for (position, setting) in self.settings.iter().enumerate() {
            let declared = setting.spellings().filter(|key| setting.is_declared_as(key));
            all.extend(declared.map(|key| (key.to_owned(), vec![position])));
        }
        for (position, setting) in self.settings.iter_mut().enumerate() {
            setting.retain_spellings(|key| {
                *all.entry(key.to_owned()).or_insert(vec![position]) == [position]
            });
        }
        for (position, setting) in self.settings.iter_mut().enumerate() {
            add_parts(setting, &[position], &mut all);
        }
        self.positions = all;

        let mut loose_keys = HashMap::new();
        for setting in self.with_parts() {
            for spelling in setting.spellings() {
                let known =
                    loose_keys.entry(loose(spelling)).or_insert(Some(setting.key().to_owned()));
                known.take_if(|key| key != setting.key());
            }
        }
        self.loose_keys = loose_keys;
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

    /// The root that publishes the JSON Schema of its stored values.
    #[doc(hidden)]
    pub fn root(&self) -> &Root {
        &self.root
    }

    /// Why its struct refuses these `fields` together, if it does.
    pub(crate) fn objection(&self, fields: &Json) -> Option<String> {
        let mut reader = Reader::new(Mode::Strict);
        (self.check)(&mut reader, fields, &self.name.as_str().into());
        reader.into_findings().pop().map(|finding| finding.message)
    }
}

/// A key in lower case and without separators, so that `editor.font_size` and `EDITOR_FONT_SIZE`
/// are `Editor.Font.Size`.
pub(crate) fn loose(key: &str) -> String {
    key.chars().filter(|it| !".-_".contains(*it)).flat_map(char::to_lowercase).collect()
}

fn with_parts<'a>(
    settings: impl DoubleEndedIterator<Item = &'a Setting>,
) -> impl Iterator<Item = &'a Setting> + Clone {
    let mut pending: Vec<&Setting> = settings.rev().collect();
    std::iter::from_fn(move || {
        let next = pending.pop()?;
        pending.extend(next.parts().iter().rev());
        Some(next)
    })
}

/// A key among `settings` that would also be that of an entry of one of their merged maps.
fn key_inside_a_map<'a>(settings: impl DoubleEndedIterator<Item = &'a Setting>) -> Option<&'a str> {
    let all = with_parts(settings);
    all.clone().filter(|it| it.field().is_merged()).find_map(|map| {
        let is_inside =
            |key: &&str| key.strip_prefix(map.key()).is_some_and(|it| it.starts_with('.'));
        all.clone().map(Setting::key).find(is_inside)
    })
}
