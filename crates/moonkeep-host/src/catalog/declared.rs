//! What a plugin asks of the app: permissions, settings of its own, and a version of the API.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use moonkeep_contract::codes::{INVALID_VALUE, LIMIT_PASSED, WRONG_TYPE};
use moonkeep_contract::{Contract, Id, Mode, Version};
use moonkeep_plugins::PluginHash;
use moonkeep_settings::Registry;
use moonkeep_value::{Finding, KeyPath, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};

use super::{Api, Loading, Names, PermissionRules, PluginRules};
use crate::codes;

const PERMISSIONS: &str = "PERMISSIONS";
const SETTINGS: &str = "SETTINGS";
const MIN_API_VERSION: &str = "MIN_API_VERSION";

const MOST_PERMISSIONS: usize = 5_000;
const MOST_SETTINGS: usize = 1_000;

/// A plugin's valid declarations of its settings, by name, as they are stored.
pub(crate) type SettingDeclarations = BTreeMap<String, Json>;

/// What one version of a plugin has declared.
#[derive(Default)]
pub(crate) struct Declared {
    pub(crate) permissions: Names,
    pub(crate) settings: SettingDeclarations,
    /// The hash of its code, if it runs inside the app.
    pub(crate) hash: Option<PluginHash>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Declaration {
    r#type: Type,
    default: Json,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    min: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1))]
    values: Option<Vec<String>>,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Type {
    Boolean,
    Integer,
    Number,
    String,
    List,
}

impl Declaration {
    fn schema(&self) -> Json {
        let object = |fields: Json| {
            let mut fields: Map<String, Json> = fields.as_object().cloned().unwrap_or_default();
            fields.retain(|_, it| !it.is_null());
            fields
        };
        let text = || json!({ "type": "string", "enum": self.values });
        let whole =
            [self.min.map(f64::ceil), self.max.map(f64::floor)].map(|it| it.map(|it| it as i64));
        let mut schema = object(match self.r#type {
            Type::Boolean => json!({ "type": "boolean" }),
            Type::Integer => json!({ "type": "integer", "minimum": whole[0], "maximum": whole[1] }),
            Type::Number => json!({ "type": "number", "minimum": self.min, "maximum": self.max }),
            Type::String => text(),
            Type::List => json!({ "type": "array", "items": object(text()) }),
        });
        schema.extend(object(json!({ "default": self.default, "description": self.description })));
        schema.into()
    }

    /// A field that is given, but means nothing for the setting's type.
    fn misplaced_field(&self) -> Option<&'static str> {
        let is_number = matches!(self.r#type, Type::Integer | Type::Number);
        let is_text = matches!(self.r#type, Type::String | Type::List);
        let fields = [
            ("Min", self.min.is_some() && !is_number),
            ("Max", self.max.is_some() && !is_number),
            ("Values", self.values.is_some() && !is_text),
        ];
        fields.into_iter().find_map(|(name, is_misplaced)| is_misplaced.then_some(name))
    }
}

/// What the keys of a plugin's settings start with, before the dot.
pub(crate) fn section_of(plugin: Id) -> String {
    format!("{}.{plugin}", PluginRules::SECTION)
}

/// The plugin and the name in a key such as `Plugins.<ID>.<Name>`.
pub(crate) fn split_key(key: &str) -> Option<(Id, &str)> {
    let (section, rest) = key.split_once('.')?;
    let (id, name) =
        rest.split_once('.').filter(|_| section.eq_ignore_ascii_case(PluginRules::SECTION))?;
    Some((id.parse().ok()?, name)).filter(|_| is_name(name))
}

/// That key with the ID as it displays.
pub(crate) fn usual_key(key: &str) -> Option<String> {
    split_key(key).map(|(id, name)| format!("{}.{name}", section_of(id)))
}

fn is_name(name: &str) -> bool {
    !name.is_empty()
        && name != "AllowUserOverride"
        && name.chars().all(|it| it.is_alphanumeric() || "_-".contains(it))
}

/// The settings that a plugin has declared, if there are any that this build understands.
pub(crate) fn registry_of(plugin: Id, declarations: &SettingDeclarations) -> Option<Registry> {
    let schemas = declarations
        .iter()
        .filter_map(|(name, it)| Some((name.clone(), Declaration::deserialize(it).ok()?.schema())));
    let schemas = Some(schemas.collect::<Map<_, _>>()).filter(|it| !it.is_empty())?;
    Registry::from_schema(&section_of(plugin), json!({ "type": "object", "properties": schemas }))
        .ok()
}

impl Loading<'_> {
    /// The valid entries of its `PERMISSIONS`, if its type has
    /// [rules](crate::PluginType::permission_rules) for them.
    pub fn permissions(&self) -> impl Iterator<Item = &str> {
        self.declared.permissions.iter().map(String::as_str)
    }

    pub(crate) fn read_permissions(&mut self, rules: &PermissionRules) {
        let (written, path) = (self.global(PERMISSIONS), KeyPath::from(PERMISSIONS));
        let Some(items) = written.as_list().or(written.is_nil().then_some(&[])) else {
            let finding = Finding::error(
                WRONG_TYPE,
                format!("`{path}` must be a list, found {}", written.kind()),
            );
            return self.report(finding.with_help(r#"write `PERMISSIONS = { "NAME" }`"#).at(path));
        };
        if !self.allow_length(PERMISSIONS, items.len(), MOST_PERMISSIONS) {
            return;
        }
        for (index, item) in (1..).zip(items) {
            match rules.language.usual_spelling(item.as_str().unwrap_or(item.kind())) {
                Ok(permission) => _ = self.declared.permissions.insert(permission),
                Err(cause) => {
                    self.report(Finding::error(INVALID_VALUE, cause).at(path.join(index)))
                }
            }
        }
    }

    /// Reads what only a plugin that runs inside the app declares. Any fault breaks it, since its
    /// code counts on all of this.
    pub(crate) fn read_needs(&mut self, api: &Api) {
        static VERSION: LazyLock<Contract> =
            LazyLock::new(|| Contract::of::<Version>().expect("a version is a supported shape"));
        let (written, path) = (self.global(MIN_API_VERSION), KeyPath::from(MIN_API_VERSION));
        if !written.is_nil() {
            match self.with_reader(Mode::Strict, |it| it.read::<Version>(&VERSION, &written, &path))
            {
                Some(needed) if needed > api.version => {
                    let (app, has) = (self.catalog.name(), api.version);
                    let finding = Finding::error(
                        codes::NEWER_API,
                        format!(
                            "the plugin needs version {needed} of the API, and {app} has {has}"
                        ),
                    );
                    self.refuse(
                        finding
                            .with_help("update the app, or use an earlier version of the plugin")
                            .at(path),
                    );
                }
                needed => self.is_broken |= needed.is_none(),
            }
        }

        let (written, path) = (self.global(SETTINGS), KeyPath::from(SETTINGS));
        match written.as_map() {
            Some(all) if self.allow_length(SETTINGS, all.len(), MOST_SETTINGS) => {
                for (name, value) in all {
                    match self.read_setting(name, value, &path.join(name.as_str())) {
                        Some(declaration) => {
                            _ = self.declared.settings.insert(name.clone(), json!(declaration))
                        }
                        None => self.is_broken = true,
                    }
                }
            }
            None if !written.is_nil() => {
                let message =
                    format!("`{path}` must be a table with named keys, found {}", written.kind());
                let help = r#"write `SETTINGS = { Width = { Type = "integer", Default = 80 } }`"#;
                self.refuse(Finding::error(WRONG_TYPE, message).with_help(help).at(path));
            }
            _ => {}
        }
    }

    fn read_setting(&mut self, name: &str, value: &Value, path: &KeyPath) -> Option<Declaration> {
        static CONTRACT: LazyLock<Contract> = LazyLock::new(|| {
            Contract::of::<Declaration>().expect("a declaration has a supported shape")
        });
        let mut declaration: Declaration =
            self.with_reader(Mode::Strict, |it| it.read(&CONTRACT, value, path))?;
        let fault = if !is_name(name) {
            Finding::error(INVALID_VALUE, format!("{name:?} cannot name a setting"))
                .with_help("use letters, digits, `_` and `-`")
                .at(path.clone())
        } else if let Some(field) = declaration.misplaced_field() {
            let path = path.join(field);
            Finding::error(INVALID_VALUE, format!("`{path}` does not go with the setting's `Type`"))
                .with_help("remove it")
                .at(path)
        } else {
            let contract = Contract::from_schema(name, declaration.schema())
                .expect("each type has a supported schema");
            declaration.default = self.with_reader(Mode::Strict, |it| {
                it.normalize(&contract, &value["Default"], &path.join("Default"))
            })?;
            return Some(declaration);
        };
        self.report(fault);
        None
    }

    /// Whether a global has at most `most` entries. If it has more, the plugin is broken.
    #[doc(hidden)]
    pub fn allow_length(&mut self, global: &str, length: usize, most: usize) -> bool {
        if length > most {
            let message = format!("`{global}` has {length} entries, and the limit is {most}");
            let finding = Finding::error(LIMIT_PASSED, message).at(global.into());
            self.refuse(
                finding.with_help("look for a loop that adds too many, or split the plugin"),
            );
        }
        length <= most
    }
}
