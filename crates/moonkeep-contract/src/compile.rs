//! From the JSON Schema that schemars generates to a [`Contract`].

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::{Map, Value as Json};

use crate::convert::{self, Conversion, Convert};
use crate::shape::{Flags, Form, MapKey, PathRules, Shape, StringRules, Variant};
use crate::union::Case;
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
    /// `T` contains itself, flattens a map or an enum, or has a rule that the reader would not
    /// enforce. The error names the field.
    pub fn of<T: JsonSchema>() -> Result<Self, Unsupported> {
        let settings = SchemaSettings::draft2020_12().with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        });
        let generate = || settings.into_generator().into_root_schema_for::<T>().to_value();
        let (document, converters) = convert::collect(generate);
        let document = Document { schema: Arc::new(document), converters };
        let root =
            Node::new(&document, &document.schema, String::new(), T::schema_name().into_owned());
        Ok(Self { with_names: Some(|| schemars::schema_for!(T).into()), ..root.compile()? })
    }

    /// Compiles a JSON Schema that is known only at run time. It may have the keywords that schemars
    /// generates, and no `$ref`.
    ///
    /// # Errors
    /// As for [`of`](Self::of), with `name` for the type.
    #[doc(hidden)]
    pub fn from_schema(name: &str, schema: Json) -> Result<Self, Unsupported> {
        let document = Document { schema: Arc::new(schema), converters: Vec::new() };
        Node::new(&document, &document.schema, String::new(), name.to_owned()).compile()
    }
}

/// The schema of a whole type, and the functions that it names by their position.
struct Document {
    schema: Arc<Json>,
    converters: Vec<Convert>,
}

/// One schema, with the two ways of writing `Option` taken off.
struct Node<'a> {
    document: &'a Document,
    schema: &'a Json,
    /// Where `schema` is in `document`.
    pointer: String,
    keywords: BTreeMap<&'a str, &'a Json>,
    nullable: bool,
    /// The type and the fields that lead here.
    place: String,
}

impl<'a> Node<'a> {
    fn new(document: &'a Document, schema: &'a Json, pointer: String, place: String) -> Self {
        let own = |it: &'a Json| it.as_object().into_iter().flatten().map(|(k, v)| (k.as_str(), v));
        let mut keywords: BTreeMap<_, _> = own(schema).collect();
        let mut nullable = false;
        let pair = |it: Option<&&'a Json>| it?.as_array()?.as_array::<2>();
        if let Some([inner, null]) = pair(keywords.get("anyOf"))
            && null["type"] == "null"
        {
            keywords.remove("anyOf");
            keywords = own(inner).chain(keywords).collect();
            nullable = true;
        }
        if let Some([inner, null]) = pair(keywords.get("type"))
            && null == "null"
        {
            keywords.insert("type", inner);
            nullable = true;
        }
        Self { document, schema, pointer, keywords, nullable, place }
    }

    /// The `schema` that is the value of `keyword`, or lies under `key` in that value.
    fn child(&self, keyword: &str, key: Option<&str>, schema: &'a Json) -> Self {
        let is_own = self.schema.get(keyword).is_some_and(|it| std::ptr::eq(it, self.get(keyword)));
        let option = if is_own { "" } else { "/anyOf/0" };
        let key = key.map(|it| format!("/{}", it.replace('~', "~0").replace('/', "~1")));
        let pointer = format!("{}{option}/{keyword}{}", self.pointer, key.unwrap_or_default());
        Self::new(self.document, schema, pointer, self.place.clone())
    }

    fn get(&self, keyword: &str) -> &'a Json {
        self.keywords.get(keyword).copied().unwrap_or(&Json::Null)
    }

    fn has(&self, keyword: &str) -> bool {
        self.keywords.contains_key(keyword)
    }

    fn parse<T: Deserialize<'a>>(&self, keyword: &str) -> Option<T> {
        T::deserialize(*self.keywords.get(keyword)?).ok()
    }

    fn refuse(&self, reason: impl Into<String>) -> Unsupported {
        Unsupported { place: self.place.clone(), reason: reason.into() }
    }

    fn compile(&self) -> Result<Contract, Unsupported> {
        Ok(Contract {
            shape: Arc::new(self.shape()?),
            nullable: self.nullable || self.alternatives().any(|(_, it)| it["type"] == "null"),
            description: self.parse("description"),
            history: self.history()?,
            conversions: self.conversions()?,
            document: Arc::clone(&self.document.schema),
            pointer: self.pointer.clone(),
            example: self.get("examples").as_array().and_then(|all| all.last().cloned()),
            with_names: None,
        })
    }

    fn shape(&self) -> Result<Shape, Unsupported> {
        if self.has("$ref") {
            return Err(self.refuse("it contains itself; refer to other objects by `Ref`"));
        }
        if let Some(items) = self.get("prefixItems").as_array() {
            let item = |(index, it): (usize, _)| {
                self.item(self.child("prefixItems", Some(&index.to_string()), it))
            };
            return items.iter().enumerate().map(item).collect::<Result<_, _>>().map(Shape::Tuple);
        }
        let is_plain = |(keyword, it): (&str, &Json)| {
            keyword == "oneOf" && (it.get("enum").is_some() || it.get("const").is_some())
        };
        if !self.alternatives().all(is_plain) {
            return self.union();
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
                is_f32: self.get("format") == "float",
            }),
            Some("string") => self.string(),
            Some("array") => Ok(Shape::List {
                item: self.item(self.child("items", None, self.get("items")))?,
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
        let not_plain = || self.refuse("its values are not names; use an enum");
        let mut variants = Vec::new();
        if let Some(options) = self.get("oneOf").as_array() {
            for (index, option) in options.iter().enumerate() {
                let option = self.child("oneOf", Some(&index.to_string()), option);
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
            let names = names.or(self.keywords.get("const").copied().map(std::slice::from_ref));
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

    /// The schemas of which a value must match one, each with the keyword that lists it.
    fn alternatives(&self) -> impl Iterator<Item = (&'static str, &'a Json)> {
        let listed = |keyword| {
            self.get(keyword).as_array().into_iter().flatten().map(move |it| (keyword, it))
        };
        listed("oneOf").chain(listed("anyOf"))
    }

    fn union(&self) -> Result<Shape, Unsupported> {
        if self.has("properties") || self.has("allOf") {
            return Err(self.refuse("it flattens an enum into a struct; give the enum a field"));
        }
        if self.has("x-except") {
            return Err(self.refuse("only an enum whose variants hold no data can except one"));
        }
        let mut cases = Vec::new();
        for (index, (keyword, schema)) in self.alternatives().enumerate() {
            if schema["type"] != "null" {
                let contract = self.item(self.child(keyword, Some(&index.to_string()), schema))?;
                cases.push(Case::new(contract, schema["additionalProperties"] == false));
            }
        }
        Ok(Shape::Union(cases))
    }

    fn conversions(&self) -> Result<Vec<Conversion>, Unsupported> {
        let mut conversions = Vec::new();
        for (until, position) in self.parse::<Vec<(&str, usize)>>("x-converted").unwrap_or_default()
        {
            let until =
                until.parse().map_err(|error| self.refuse(format!("`{until}`: {error}")))?;
            let convert = self.document.converters.get(position).cloned();
            conversions.extend(convert.map(|convert| Conversion { until, convert }));
        }
        conversions.sort_by_key(|it| std::cmp::Reverse(it.until));
        Ok(conversions)
    }

    fn item(&self, mut item: Self) -> Result<Contract, Unsupported> {
        for &keyword in INHERITED.iter().filter(|keyword| self.has(keyword)) {
            item.keywords.insert(keyword, self.get(keyword));
        }
        item.compile()
    }

    fn table(&self) -> Result<Shape, Unsupported> {
        let mut properties: Vec<(&str, Self)> =
            (self.get("properties").as_object().into_iter().flatten())
                .map(|(name, schema)| (name.as_str(), self.child("properties", Some(name), schema)))
                .collect();
        let others = self.get("additionalProperties");
        let map = |key, value| Ok(Shape::Map { key, value: self.item(value)? });

        if let Some((pattern, value)) = self.get("patternProperties").as_object().and_then(only) {
            let value = self.child("patternProperties", Some(pattern), value);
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
            let others = self.child("additionalProperties", None, others);
            return match self.keywords.get("propertyNames") {
                Some(names) => {
                    map(MapKey::Enum(self.child("propertyNames", None, names).variants()?), others)
                }
                None => map(MapKey::Text, others),
            };
        }
        if self.is_enum_keyed_map(&properties) {
            let variants = properties.iter().map(|(name, _)| Variant::plain(name)).collect();
            return map(MapKey::Enum(variants), properties.swap_remove(0).1);
        }
        let required: Vec<&str> = self.parse("required").unwrap_or_default();
        let fields = properties.into_iter().map(|(name, node)| {
            let place = format!("{}.{name}", self.place);
            Self { place, ..node }.field(name, required.contains(&name))
        });
        let fields = fields.collect::<Result<_, _>>()?;
        Ok(Shape::Struct { fields, shorthand: self.parse("x-shorthand") })
    }

    /// A map keyed by a plain enum looks like a closed struct. But its properties are all alike and
    /// all optional, with neither a default nor `null` as a struct's optional fields would have.
    fn is_enum_keyed_map(&self, properties: &[(&str, Self)]) -> bool {
        let Some((_, value)) = properties.first() else { return false };
        self.get("additionalProperties") == false
            && !self.has("required")
            && properties.iter().all(|(_, other)| other.schema == value.schema)
            && !value.has("default")
            && !value.nullable
    }

    fn field(&self, name: &str, required: bool) -> Result<Field, Unsupported> {
        let contract = self.compile()?;
        let flags = Flags::deserialize(self.schema).unwrap_or_default();
        if flags.additive && !contract.is_list() {
            return Err(self.refuse("only a list or a set can be additive"));
        }
        if flags.merged && (contract.nullable || !matches!(*contract.shape, Shape::Map { .. })) {
            return Err(self.refuse("only a map that is not optional can be merged"));
        }
        let default = self.keywords.get("default").map(|it| contract.tidied((*it).clone()));
        Ok(Field { name: name.to_owned(), contract, required, default, flags })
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
            unsure_until: self.parse("x-unsure-until").map(release).transpose()?,
            former_names,
        })
    }
}

fn only(map: &Map<String, Json>) -> Option<(&String, &Json)> {
    map.iter().next().filter(|_| map.len() == 1)
}
