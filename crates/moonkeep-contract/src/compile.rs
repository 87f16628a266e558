//! From the JSON Schema that schemars generates to a [`Contract`].

use std::ops::RangeInclusive;
use std::sync::Arc;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::{Map, Value as Json};

use crate::shape::{Flags, Form, MapKey, PathRules, Shape, StringRules, Variant};
use crate::{Contract, Field, History, Version};

/// The keywords that describe a single value, and so pass from a collection to its items.
const INHERITED: &[&str] = &[
    "x-advisory",
    "x-except",
    "x-existing",
    "x-file-of",
    "x-inside-plugin",
    "x-refers-to",
    "x-trimmed",
];

/// A type has a shape that cannot be read from Lua.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{place}` is not supported: {reason}")]
pub struct Unsupported {
    place: String,
    reason: String,
}

impl Contract {
    /// Compiles the schema of `T`.
    ///
    /// # Errors
    /// `T` contains itself, a tuple, an enum whose variants hold data, or a rule that the reader
    /// would not enforce. The error names the field.
    pub fn of<T: JsonSchema>() -> Result<Self, Unsupported> {
        let settings = SchemaSettings::draft2020_12().with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        });
        let schema = settings.into_generator().into_root_schema_for::<T>();
        let contract = Node::new(schema.as_value(), T::schema_name().into_owned()).compile()?;
        Ok(Self { with_names: Some(|| schemars::schema_for!(T).into()), ..contract })
    }
}

/// One schema, with the two ways of writing `Option` taken off.
struct Node<'a> {
    schema: &'a Json,
    keywords: Map<String, Json>,
    nullable: bool,
    /// The type and the fields that lead here.
    place: String,
}

impl<'a> Node<'a> {
    fn new(schema: &'a Json, place: String) -> Self {
        let mut keywords = schema.as_object().cloned().unwrap_or_default();
        let mut nullable = false;
        if let Some([inner, null]) = schema["anyOf"].as_array().map(Vec::as_slice)
            && null["type"] == "null"
        {
            keywords.remove("anyOf");
            for (keyword, value) in inner.as_object().into_iter().flatten() {
                keywords.entry(keyword).or_insert_with(|| value.clone());
            }
            nullable = true;
        }
        if let Some([inner, null]) = schema["type"].as_array().map(Vec::as_slice)
            && null == "null"
        {
            keywords.insert("type".to_owned(), inner.clone());
            nullable = true;
        }
        Self { schema, keywords, nullable, place }
    }

    fn get(&self, keyword: &str) -> &Json {
        self.keywords.get(keyword).unwrap_or(&Json::Null)
    }

    fn has(&self, keyword: &str) -> bool {
        self.keywords.contains_key(keyword)
    }

    fn parse<'de, T: Deserialize<'de>>(&'de self, keyword: &str) -> Option<T> {
        T::deserialize(self.keywords.get(keyword)?).ok()
    }

    fn refuse(&self, reason: impl Into<String>) -> Unsupported {
        Unsupported { place: self.place.clone(), reason: reason.into() }
    }

    fn compile(&self) -> Result<Contract, Unsupported> {
        Ok(Contract {
            shape: Arc::new(self.shape()?),
            nullable: self.nullable,
            description: self.parse("description"),
            history: self.history()?,
            schema: Arc::new(self.schema.clone()),
            example: self.get("examples").as_array().and_then(|all| all.last().cloned()),
            with_names: None,
        })
    }

    fn shape(&self) -> Result<Shape, Unsupported> {
        if self.has("$ref") {
            return Err(self.refuse("it contains itself; refer to other objects by `Ref`"));
        }
        if self.has("prefixItems") {
            return Err(self.refuse("it is a tuple; use a struct with named fields"));
        }
        if ["enum", "const", "oneOf", "anyOf", "allOf"].iter().any(|keyword| self.has(keyword)) {
            return self.variants().map(Shape::Enum);
        }
        match self.get("type").as_str() {
            Some("boolean") => Ok(Shape::Bool),
            Some("integer") => Ok(Shape::Integer {
                range: self.integer_range(),
                advisory: self.parse("x-advisory").map(|(minimum, maximum)| minimum..=maximum),
            }),
            Some("number") => Ok(Shape::Number {
                range: self.parse("minimum").unwrap_or(f64::MIN)
                    ..=self.parse("maximum").unwrap_or(f64::MAX),
            }),
            Some("string") => self.string(),
            Some("array") => Ok(Shape::List {
                item: self.item(self.get("items"))?,
                unique: self.get("uniqueItems") == true,
                length: self.length("minItems", "maxItems"),
            }),
            Some("object") => self.table(),
            None if !self.has("type") => Ok(Shape::Any),
            _ => Err(self.refuse("it has no type that Lua can write")),
        }
    }

    /// For the wider integer types, schemars gives the bounds only as a `format`.
    fn integer_range(&self) -> RangeInclusive<i64> {
        let (minimum, maximum) = match self.get("format").as_str() {
            Some("int32") => (i32::MIN.into(), i32::MAX.into()),
            Some("uint32") => (0, u32::MAX.into()),
            _ => (i64::MIN, i64::MAX),
        };
        self.parse("minimum").unwrap_or(minimum)..=self.parse("maximum").unwrap_or(maximum)
    }

    fn length(&self, minimum: &str, maximum: &str) -> RangeInclusive<usize> {
        self.parse(minimum).unwrap_or(0)..=self.parse(maximum).unwrap_or(usize::MAX)
    }

    fn string(&self) -> Result<Shape, Unsupported> {
        let form = match self.get("x-marker").as_str() {
            Some("secret") => return Ok(Shape::Secret),
            Some("path") => {
                return Ok(Shape::Path(PathRules {
                    existing: self.parse("x-existing"),
                    inside_plugin: self.get("x-inside-plugin") == true,
                    file_of: self.parse("x-file-of"),
                }));
            }
            Some("id") => Form::Id,
            Some("version") => Form::Version,
            Some("text") => Form::Text,
            Some("markdown") => Form::Markdown,
            _ if self.has("pattern") => {
                return Err(self.refuse("patterns are not enforced; use `#[serde(try_from)]`"));
            }
            _ => Form::Plain,
        };
        Ok(Shape::String(StringRules {
            form,
            trimmed: self.get("x-trimmed") == true,
            length: self.length("minLength", "maxLength"),
            refers_to: self.parse("x-refers-to").unwrap_or_default(),
        }))
    }

    fn variants(&self) -> Result<Vec<Variant>, Unsupported> {
        let not_plain = || self.refuse("only enums whose variants hold no data can be read");
        let mut variants = Vec::new();
        if let Some(options) = self.get("oneOf").as_array() {
            for option in options {
                let option = Node::new(option, self.place.clone());
                let history = option.history()?;
                let plain = option.variants()?.into_iter();
                variants.extend(plain.map(|it| Variant {
                    description: option.parse("description"),
                    history: history.clone(),
                    ..it
                }));
            }
        } else {
            let names = self.get("enum").as_array().map(Vec::as_slice);
            let names = names.or(self.keywords.get("const").map(std::slice::from_ref));
            for name in names.ok_or_else(not_plain)?.iter().filter(|name| !name.is_null()) {
                variants.push(Variant::plain(name.as_str().ok_or_else(not_plain)?));
            }
        }
        for excluded in self.parse::<Vec<&str>>("x-except").unwrap_or_default() {
            let position = variants.iter().position(|variant| variant.name == excluded);
            let unknown = || self.refuse(format!("it excepts `{excluded}`, which is no value"));
            variants.remove(position.ok_or_else(unknown)?);
        }
        Ok(variants)
    }

    fn item(&self, schema: &Json) -> Result<Contract, Unsupported> {
        let mut item = Node::new(schema, self.place.clone());
        for &keyword in INHERITED.iter().filter(|keyword| self.has(keyword)) {
            item.keywords.insert(keyword.to_owned(), self.get(keyword).clone());
        }
        item.compile()
    }

    fn table(&self) -> Result<Shape, Unsupported> {
        let no_properties = Map::new();
        let properties = self.get("properties").as_object().unwrap_or(&no_properties);
        let others = self.get("additionalProperties");
        let map = |key, value| Ok(Shape::Map { key, value: self.item(value)? });

        if let Some((pattern, value)) = self.get("patternProperties").as_object().and_then(only) {
            return match pattern.as_str() {
                r"^\d+$" => map(MapKey::Integer { minimum: 0 }, value),
                r"^-?\d+$" => map(MapKey::Integer { minimum: i64::MIN }, value),
                _ => Err(self.refuse("a map's keys must be strings, integers or an enum")),
            };
        }
        if others.is_object() || others == true {
            if !properties.is_empty() {
                return Err(self.refuse("it flattens a map into a struct; give the map a field"));
            }
            return match self.keywords.get("propertyNames") {
                Some(names) => {
                    map(MapKey::Enum(Node::new(names, self.place.clone()).variants()?), others)
                }
                None => map(MapKey::Text, others),
            };
        }
        if let Some(value) = self.value_of_enum_keyed_map(properties) {
            let variants = properties.keys().map(|name| Variant::plain(name));
            return map(MapKey::Enum(variants.collect()), value);
        }
        let required: Vec<&str> = self.parse("required").unwrap_or_default();
        let fields = properties.iter().map(|(name, schema)| {
            let node = Node::new(schema, format!("{}.{name}", self.place));
            node.field(name, required.contains(&name.as_str()))
        });
        let fields = fields.collect::<Result<_, _>>()?;
        Ok(Shape::Struct { fields, shorthand: self.parse("x-shorthand") })
    }

    /// A map keyed by a plain enum looks like a closed struct. But its properties are all alike and
    /// all optional, with neither a default nor `null` as a struct's optional fields would have.
    fn value_of_enum_keyed_map<'p>(&self, properties: &'p Map<String, Json>) -> Option<&'p Json> {
        let value = properties.values().next()?;
        let is_map = self.get("additionalProperties") == false
            && !self.has("required")
            && properties.values().all(|other| other == value)
            && value.get("default").is_none()
            && !Node::new(value, String::new()).nullable;
        is_map.then_some(value)
    }

    fn field(&self, name: &str, required: bool) -> Result<Field, Unsupported> {
        let contract = self.compile()?;
        let flags = Flags::deserialize(self.schema).unwrap_or_default();
        if flags.additive && !contract.is_list() {
            return Err(self.refuse("only a list or a set can be additive"));
        }
        Ok(Field {
            name: name.to_owned(),
            contract,
            required,
            default: self.keywords.get("default").cloned(),
            flags,
        })
    }

    fn history(&self) -> Result<History, Unsupported> {
        let release = |text: &str| {
            text.parse::<Version>().map_err(|error| self.refuse(format!("`{text}`: {error}")))
        };
        let mut former_names = Vec::new();
        for (name, until) in self.parse::<Vec<(String, &str)>>("x-formerly").unwrap_or_default() {
            former_names.push((name, release(until)?));
        }
        former_names.sort_by_key(|(_, until)| *until);
        Ok(History {
            added_after: self.parse("x-added-after").map(release).transpose()?,
            removed_after: self.parse("x-removed-after").map(release).transpose()?,
            former_names,
        })
    }
}

fn only(map: &Map<String, Json>) -> Option<(&String, &Json)> {
    map.iter().next().filter(|_| map.len() == 1)
}
