//! Any JSON Schema that schemars writes, seen without its indirections.
//!
//! A [`Contract`](crate::Contract) covers only what Lua can write. Stored and printed types may
//! also be recursive or hold data in their enums, so the checks work on the schema itself.

use serde_json::{Map, Value as Json};

type Keywords = Map<String, Json>;

/// One schema within its document.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    document: &'a Json,
    schema: &'a Json,
}

/// One of the alternatives that a schema allows: a single type, or a single value.
#[derive(Clone)]
pub(crate) struct Choice<'a> {
    document: &'a Json,
    /// The schemas that all apply, outermost first.
    layers: Vec<&'a Keywords>,
    pub(crate) kind: Kind,
    pub(crate) constant: Option<&'a Json>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Any,
    Null,
    Boolean,
    Integer,
    Number,
    String,
    Array,
    Object,
}

impl<'a> View<'a> {
    pub(crate) fn root(document: &'a Json) -> Self {
        Self { document, schema: document }
    }

    /// Another schema, whose references lead into this one's document.
    pub(crate) fn at(self, schema: &'a Json) -> Self {
        Self { schema, ..self }
    }

    /// Tells the places of a document apart, so that a walk notices when it comes round again.
    pub(crate) fn identity(self) -> *const Json {
        self.schema
    }

    /// A keyword that is written right here.
    pub(crate) fn get(self, keyword: &str) -> Option<&'a Json> {
        self.schema.get(keyword)
    }

    pub(crate) fn choices(self) -> Vec<Choice<'a>> {
        let mut choices = Vec::new();
        for layers in self.alternatives(&[]) {
            let any = Choice { document: self.document, layers, kind: Kind::Any, constant: None };
            if let Some(values) = any.get("const").map(std::slice::from_ref).or(any.list("enum")) {
                let constant =
                    |it| Choice { kind: Kind::of(it), constant: Some(it), ..any.clone() };
                choices.extend(values.iter().map(constant));
            } else if let Some(names) = any.list("type") {
                choices
                    .extend(names.iter().map(|it| Choice { kind: Kind::named(it), ..any.clone() }));
            } else {
                choices.push(any);
            }
        }
        choices
    }

    /// Multiplies out `$ref`, `allOf`, `oneOf` and `anyOf`.
    fn alternatives(self, trail: &[*const Json]) -> Vec<Vec<&'a Keywords>> {
        let keywords = match self.schema {
            _ if trail.contains(&self.identity()) => return Vec::new(),
            Json::Object(keywords) => keywords,
            Json::Bool(true) => return vec![Vec::new()],
            _ => return Vec::new(),
        };
        let trail = [trail, &[self.identity()]].concat();
        let listed = |keyword| self.get(keyword).and_then(Json::as_array).map(Vec::as_slice);
        let pointer = self.get("$ref").and_then(|it| it.as_str()?.strip_prefix('#'));
        let each = pointer.and_then(|it| self.document.pointer(it)).into_iter();
        let each = each.chain(listed("allOf").unwrap_or_default()).map(std::slice::from_ref);
        each.chain(listed("oneOf")).chain(listed("anyOf")).fold(
            vec![vec![keywords]],
            |outer, options| {
                let inner = options.iter().flat_map(|it| self.at(it).alternatives(&trail));
                let joined = |inner: Vec<_>| {
                    outer
                        .iter()
                        .map(|outer| [outer.as_slice(), &inner].concat())
                        .collect::<Vec<_>>()
                };
                inner.flat_map(joined).collect()
            },
        )
    }

    /// The choice that `data` takes: the one with its value, or else the one that knows most of
    /// its fields.
    pub(crate) fn choice_for(self, data: &Json) -> Option<Choice<'a>> {
        let fitting = self.choices().into_iter().filter(|choice| choice.may_be(data));
        let known =
            |it: &Choice<'_>| it.fields().filter(|(name, _)| data.get(name).is_some()).count();
        fitting.rev().max_by_key(known)
    }

    /// `data` with its keys and its sets sorted, since hash tables give them in any order.
    pub(crate) fn in_order(self, data: &Json) -> Json {
        let mut data = data.clone();
        match (self.choice_for(&data), &mut data) {
            (Some(choice), Json::Array(items)) => {
                items.iter_mut().for_each(|item| *item = choice.items().in_order(item));
                if choice.get("uniqueItems").is_some_and(|it| it == true) {
                    items.sort_by_cached_key(Json::to_string);
                }
            }
            (Some(choice), Json::Object(entries)) => {
                for (key, value) in entries.iter_mut() {
                    if let Some(view) = choice.field(key).or(choice.map_values()) {
                        *value = view.in_order(value);
                    }
                }
                entries.sort_keys();
            }
            _ => {}
        }
        data
    }
}

impl<'a> Choice<'a> {
    pub(crate) fn get(&self, keyword: &str) -> Option<&'a Json> {
        self.layers.iter().find_map(|layer| layer.get(keyword))
    }

    /// A keyword of an enum's value itself, and not of the field that holds it.
    pub(crate) fn own(&self, keyword: &str) -> Option<&'a Json> {
        self.layers.last()?.get(keyword)
    }

    /// A keyword's values. A single one counts as a list of one.
    pub(crate) fn list(&self, keyword: &str) -> Option<&'a [Json]> {
        let value = self.get(keyword)?;
        Some(value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
    }

    fn view(&self, schema: &'a Json) -> View<'a> {
        View { document: self.document, schema }
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = (&'a str, View<'a>)> {
        let properties = self.layers.iter().filter_map(|it| it.get("properties")?.as_object());
        properties.flatten().map(|(name, schema)| (name.as_str(), self.view(schema)))
    }

    pub(crate) fn field(&self, name: &str) -> Option<View<'a>> {
        self.layers.iter().find_map(|it| Some(self.view(it.get("properties")?.get(name)?)))
    }

    pub(crate) fn requires(&self, name: &str) -> bool {
        let required = self.layers.iter().filter_map(|it| it.get("required")?.as_array());
        required.flatten().any(|required| required == name)
    }

    /// What a list holds.
    pub(crate) fn items(&self) -> View<'a> {
        self.view(self.get("items").unwrap_or(&Json::Bool(true)))
    }

    /// What a tuple holds.
    pub(crate) fn positions(&self) -> Vec<View<'a>> {
        self.list("prefixItems").unwrap_or_default().iter().map(|it| self.view(it)).collect()
    }

    /// What a map holds.
    pub(crate) fn map_values(&self) -> Option<View<'a>> {
        let by_pattern =
            self.get("patternProperties").and_then(|it| it.as_object()?.values().next());
        let others = self.get("additionalProperties").filter(|others| **others != false);
        by_pattern.or(others).map(|schema| self.view(schema))
    }

    /// What a map's keys must be, where the schema says.
    pub(crate) fn map_keys(&self) -> Option<View<'a>> {
        self.get("propertyNames").map(|schema| self.view(schema))
    }

    /// The name of an enum's variant that holds data: its tag's value, or its only key.
    pub(crate) fn variant(&self) -> Option<&'a str> {
        let mut required = self.fields().filter(|(name, _)| self.requires(name));
        let tag = required.find_map(|(_, field)| field.get("const")?.as_str());
        let is_wrapper = self.get("additionalProperties").is_some_and(|it| it == false)
            && self.fields().count() == 1;
        tag.or(self.fields().next().map(|(name, _)| name).filter(|_| is_wrapper))
    }

    fn may_be(&self, data: &Json) -> bool {
        let has_its_tag = |(name, field): (&str, View<'_>)| {
            field.get("const").is_none_or(|tag| data.get(name) == Some(tag))
        };
        self.kind.covers(Kind::of(data))
            && self.constant.is_none_or(|constant| constant == data)
            && (self.kind != Kind::Object || self.fields().all(has_its_tag))
    }
}

impl Kind {
    fn of(data: &Json) -> Self {
        match data {
            Json::Null => Self::Null,
            Json::Bool(_) => Self::Boolean,
            Json::Number(number) if number.is_f64() => Self::Number,
            Json::Number(_) => Self::Integer,
            Json::String(_) => Self::String,
            Json::Array(_) => Self::Array,
            Json::Object(_) => Self::Object,
        }
    }

    fn named(name: &Json) -> Self {
        use Kind::{Array, Boolean, Integer, Null, Number, Object, String};
        let all = [Null, Boolean, Integer, Number, String, Array, Object];
        all.into_iter().find(|kind| name == kind.name()).unwrap_or(Self::Any)
    }

    /// As JSON Schema calls it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Any => "anything",
            Self::Null => "null",
            Self::Boolean => "boolean",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::String => "string",
            Self::Array => "array",
            Self::Object => "object",
        }
    }

    /// Whether every value of the kind `other` is also of this one.
    pub(crate) fn covers(self, other: Self) -> bool {
        self == other || self == Self::Any || (self, other) == (Self::Number, Self::Integer)
    }
}
