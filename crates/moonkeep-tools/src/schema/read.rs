//! From a Lua table to a schema. Only the keyword can tell whether `{}` is an array or an object.

use moonkeep_contract::codes::UNKNOWN_KEY;
use moonkeep_value::{Finding, KeyPath, Value, nearest};
use serde_json::{Map, Value as Json, json};

use super::{Bound, Measure, Schema, Side, Type};
use crate::codes::{INVALID_SCHEMA, UNCHECKED_KEYWORD};
use crate::text::{listed, shortened};

#[derive(Clone, Copy)]
enum Keyword {
    Type,
    Text,
    Flag,
    Examples,
    Enum,
    Const,
    Default,
    Bound(Measure, Side),
    Pattern,
    Items,
    UniqueItems,
    Properties,
    Required,
    AdditionalProperties,
    Branches(fn(&mut Schema) -> &mut Vec<Schema>),
    Definitions,
    Unchecked,
}

/// In the order in which they are published.
const KEYWORDS: &[(&str, Keyword)] = &[
    ("$schema", Keyword::Text),
    ("$comment", Keyword::Text),
    ("type", Keyword::Type),
    ("title", Keyword::Text),
    ("description", Keyword::Text),
    ("format", Keyword::Text),
    ("contentEncoding", Keyword::Text),
    ("contentMediaType", Keyword::Text),
    ("deprecated", Keyword::Flag),
    ("enum", Keyword::Enum),
    ("const", Keyword::Const),
    ("minimum", Keyword::Bound(Measure::Value, Side::AtLeast)),
    ("exclusiveMinimum", Keyword::Bound(Measure::Value, Side::Above)),
    ("maximum", Keyword::Bound(Measure::Value, Side::AtMost)),
    ("exclusiveMaximum", Keyword::Bound(Measure::Value, Side::Below)),
    ("minLength", Keyword::Bound(Measure::Characters, Side::AtLeast)),
    ("maxLength", Keyword::Bound(Measure::Characters, Side::AtMost)),
    ("minItems", Keyword::Bound(Measure::Items, Side::AtLeast)),
    ("maxItems", Keyword::Bound(Measure::Items, Side::AtMost)),
    ("minProperties", Keyword::Bound(Measure::Properties, Side::AtLeast)),
    ("maxProperties", Keyword::Bound(Measure::Properties, Side::AtMost)),
    ("pattern", Keyword::Pattern),
    ("items", Keyword::Items),
    ("uniqueItems", Keyword::UniqueItems),
    ("properties", Keyword::Properties),
    ("required", Keyword::Required),
    ("additionalProperties", Keyword::AdditionalProperties),
    ("allOf", Keyword::Branches(|schema| &mut schema.all_of)),
    ("anyOf", Keyword::Branches(|schema| &mut schema.any_of)),
    ("oneOf", Keyword::Branches(|schema| &mut schema.one_of)),
    ("$defs", Keyword::Definitions),
    ("definitions", Keyword::Definitions),
    ("$ref", Keyword::Unchecked),
    ("multipleOf", Keyword::Unchecked),
    ("prefixItems", Keyword::Unchecked),
    ("contains", Keyword::Unchecked),
    ("propertyNames", Keyword::Unchecked),
    ("patternProperties", Keyword::Unchecked),
    ("dependentRequired", Keyword::Unchecked),
    ("not", Keyword::Unchecked),
    ("if", Keyword::Unchecked),
    ("then", Keyword::Unchecked),
    ("else", Keyword::Unchecked),
    ("examples", Keyword::Examples),
    // Last, because it is held against all the others.
    ("default", Keyword::Default),
];

/// The schema as clients get it, and as arguments are checked against it.
pub(super) fn schema(value: &Value, path: &KeyPath, findings: &mut Vec<Finding>) -> (Json, Schema) {
    let mut rules = Schema::default();
    let Some(entries) = value.as_map() else {
        match value.as_bool() {
            Some(allows) => rules.is_impossible = !allows,
            None => findings.push(mismatch(path, r#"a schema, such as `{ type = "string" }`"#)),
        }
        // The TypeScript SDK rejects a server's whole list over one boolean among `properties`.
        return (if rules.is_impossible { json!({ "not": {} }) } else { json!({}) }, rules);
    };
    let mut published = Map::new();
    for &(name, keyword) in KEYWORDS {
        let Some(value) = entries.get(name) else { continue };
        let path = path.join(name);
        match rules.read(keyword, value, &path, findings) {
            Ok(json) => drop(published.insert(name.to_owned(), json)),
            Err(expected) => findings.push(mismatch(&path, &expected)),
        }
    }
    // VS Code refuses a tool with an array that has no `items`.
    if rules.types.contains(&Type::Array) {
        published.entry("items").or_insert(json!({}));
    }
    let names = KEYWORDS.iter().map(|(name, _)| *name);
    for name in entries.keys().filter(|name| !names.clone().any(|known| known == *name)) {
        let help = match nearest(name, names.clone()) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => "remove it, or move it into `properties` if it is an argument".to_owned(),
        };
        let message = format!("unknown schema keyword `{}`", shortened(name));
        let finding = Finding::warning(UNKNOWN_KEY, message).with_help(help);
        findings.push(finding.at(path.join(name.as_str())));
    }
    (published.into(), rules)
}

impl Schema {
    /// Takes in one keyword, and gives its published form. The error is what was expected.
    fn read(
        &mut self,
        keyword: Keyword,
        value: &Value,
        path: &KeyPath,
        findings: &mut Vec<Finding>,
    ) -> Result<Json, String> {
        let data = || value.to_json().map_err(|_| "plain data");
        Ok(match keyword {
            Keyword::Text => value.as_str().ok_or("a string")?.into(),
            Keyword::Flag => value.as_bool().ok_or("true or false")?.into(),
            Keyword::Type => {
                let names = value.as_list().unwrap_or(std::slice::from_ref(value));
                let named =
                    |name: &Value| Type::NAMES.iter().find(|it| Some(it.0) == name.as_str());
                let types: Option<Vec<Type>> = names.iter().map(|it| Some(named(it)?.1)).collect();
                self.types = (types.filter(|types| !types.is_empty()))
                    .ok_or_else(|| format!("one of {}", listed(Type::NAMES.map(|it| it.0))))?;
                data()?
            }
            Keyword::Examples => self.values(value).ok_or("a list of plain data")?.into(),
            Keyword::Enum => {
                let choices = self.values(value).filter(|choices| !choices.is_empty());
                self.choices.insert(choices.ok_or("a list of at least one value")?).clone().into()
            }
            Keyword::Const => {
                let only = self.shaped(data()?);
                self.choices = Some(vec![only.clone()]);
                only
            }
            Keyword::Default => {
                let mut default = self.shaped(data()?);
                if let Some(fault) = self.mend(&mut default).first() {
                    return Err(format!("valid itself, but {fault}"));
                }
                self.default.insert(default).clone()
            }
            Keyword::Bound(Measure::Value, side) => {
                let limit = data()?.as_f64().ok_or("a number")?;
                self.bounds.push(Bound { measure: Measure::Value, side, limit });
                data()?
            }
            Keyword::Bound(measure, side) => {
                let count = value.as_i64().filter(|it| *it >= 0).ok_or("a whole number from 0")?;
                self.bounds.push(Bound { measure, side, limit: count as f64 });
                count.into()
            }
            Keyword::Pattern => {
                match regex_lite::Regex::new(value.as_str().ok_or("a regular expression")?) {
                    Ok(pattern) => self.pattern = Some(pattern),
                    Err(error) => findings.push(unchecked(path).with_note(error.to_string())),
                }
                data()?
            }
            Keyword::UniqueItems => {
                self.has_unique_items = value.as_bool().ok_or("true or false")?;
                self.has_unique_items.into()
            }
            Keyword::Items | Keyword::AdditionalProperties => {
                let (published, rules) = schema(value, path, findings);
                if matches!(keyword, Keyword::Items) {
                    self.items = Some(rules.into());
                    published
                } else {
                    self.other_properties = Some(rules.into());
                    // The strict modes of model vendors look for exactly `false` here.
                    value.as_bool().map_or(published, Json::Bool)
                }
            }
            Keyword::Properties | Keyword::Definitions => {
                let mut published = Map::new();
                for (name, value) in value.as_map().ok_or("a table of schemas by name")? {
                    let (json, rules) = schema(value, &path.join(name.as_str()), findings);
                    published.insert(name.clone(), json);
                    if matches!(keyword, Keyword::Properties) {
                        self.properties.insert(name.clone(), rules);
                    }
                }
                published.into()
            }
            Keyword::Required => {
                let name = |it: &Value| it.as_str().map(str::to_owned);
                let names = value.as_list().and_then(|names| names.iter().map(name).collect());
                self.required = names.ok_or("a list of names, written beside `properties`")?;
                findings.extend(self.undescribed_requirements(path));
                self.required.clone().into()
            }
            Keyword::Branches(field) => {
                let branches = value.as_list().filter(|it| !it.is_empty());
                let branches = (1..).zip(branches.ok_or("a list of at least one schema")?);
                let (published, rules): (Vec<_>, Vec<_>) =
                    branches.map(|(index, it)| schema(it, &path.join(index), findings)).unzip();
                *field(self) = rules;
                published.into()
            }
            Keyword::Unchecked => {
                findings.push(unchecked(path));
                data()?
            }
        })
    }

    fn values(&self, list: &Value) -> Option<Vec<Json>> {
        list.as_list()?.iter().map(|it| Some(self.shaped(it.to_json().ok()?))).collect()
    }

    /// An empty table is an array where the type says so.
    fn shaped(&self, value: Json) -> Json {
        let is_empty = value.as_object().is_some_and(Map::is_empty);
        if is_empty && self.types.contains(&Type::Array) { Json::Array(Vec::new()) } else { value }
    }

    fn undescribed_requirements(&self, path: &KeyPath) -> Vec<Finding> {
        let described = self.properties.keys().map(String::as_str);
        let misspelt = (1..).zip(&self.required).filter_map(|(index, name)| {
            let meant = nearest(name, described.clone()).filter(|meant| meant != name)?;
            let message = format!("`{}` is required, but is no property", shortened(name));
            let finding = Finding::warning(INVALID_SCHEMA, message).at(path.join(index));
            Some(finding.with_help(format!("did you mean `{meant}`?")))
                .filter(|_| !self.properties.contains_key(name))
        });
        misspelt.collect()
    }
}

fn mismatch(path: &KeyPath, expected: &str) -> Finding {
    Finding::error(INVALID_SCHEMA, format!("`{path}` must be {expected}")).at(path.clone())
}

fn unchecked(path: &KeyPath) -> Finding {
    Finding::warning(UNCHECKED_KEYWORD, format!("arguments are not checked against `{path}`"))
        .with_help("check this in `Run`")
        .at(path.clone())
}
