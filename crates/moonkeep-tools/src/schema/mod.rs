//! A tool's JSON Schema: read from Lua once, then held against the arguments of each call.

mod check;
mod read;
mod slips;

use std::collections::BTreeMap;

use moonkeep_value::{Finding, KeyPath, Value};
use regex_lite::Regex;
use serde_json::Value as Json;

use crate::{Error, ErrorKind, codes};

/// The schema of a tool's arguments or of its result, whose root is an object.
#[derive(Debug)]
pub(crate) struct Parameters {
    published: Json,
    rules: Schema,
}

/// What arguments are checked against. The default allows anything.
#[derive(Debug, Default)]
struct Schema {
    is_impossible: bool,
    types: Vec<Type>,
    choices: Option<Vec<Json>>,
    default: Option<Json>,
    bounds: Vec<Bound>,
    pattern: Option<Regex>,
    items: Option<Box<Schema>>,
    has_unique_items: bool,
    properties: BTreeMap<String, Schema>,
    required: Vec<String>,
    other_properties: Option<Box<Schema>>,
    all_of: Vec<Schema>,
    any_of: Vec<Schema>,
    one_of: Vec<Schema>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Type {
    Null,
    Boolean,
    Integer,
    Number,
    String,
    Array,
    Object,
}

#[derive(Debug, Clone, Copy)]
struct Bound {
    measure: Measure,
    side: Side,
    limit: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Measure {
    Value,
    Characters,
    Items,
    Properties,
}

#[derive(Debug, Clone, Copy)]
enum Side {
    AtLeast,
    Above,
    AtMost,
    Below,
}

impl Parameters {
    /// Reads the schema that lies at `path`. `None` comes with at least one error.
    pub(crate) fn read(value: &Value, path: &KeyPath, findings: &mut Vec<Finding>) -> Option<Self> {
        let mut root = match value {
            Value::Nil => BTreeMap::new(),
            _ => value.as_map().cloned().unwrap_or_else(|| [("type".into(), value.clone())].into()),
        };
        // Clients drop every tool of a server over one root that is no object, or has no type.
        let is_object = *root.entry("type".into()).or_insert("object".into()) == "object".into();
        if !is_object || !(value.is_nil() || value.as_map().is_some()) {
            let message = format!("`{path}` must be the schema of an object");
            let help = r#"write `{ type = "object", properties = { … } }`"#;
            findings.push(
                Finding::error(codes::INVALID_SCHEMA, message).with_help(help).at(path.clone()),
            );
            return None;
        }
        root.entry("properties".into()).or_insert(Value::Map(BTreeMap::new()));

        let mut found = Vec::new();
        let (published, rules) = read::schema(&Value::Map(root), path, &mut found);
        let is_valid = !found.iter().any(Finding::is_error);
        findings.append(&mut found);
        is_valid.then_some(Self { published, rules })
    }

    /// A warning for each keyword and name that model vendors refuse at the root of the arguments' schema.
    pub(crate) fn refusals(&self, path: &KeyPath) -> impl Iterator<Item = Finding> {
        const BOTH: &str = "Anthropic's and OpenAI's APIs refuse";
        const ONE: &str = "OpenAI's API refuses";
        let all = [("allOf", BOTH), ("anyOf", BOTH), ("oneOf", BOTH), ("enum", ONE), ("not", ONE)];
        let present = all.into_iter().filter(|(name, _)| self.published.get(name).is_some());
        let unions = present.map(|(name, who)| {
            let message = format!("{who} every request while a tool has `{name}` at its root");
            Finding::warning(codes::INVALID_SCHEMA, message)
                .with_help("move it into a property, or check it in `Run`")
                .at(path.join(name))
        });
        let is_plain = |name: &str| {
            let is_allowed = |it: char| it.is_ascii_alphanumeric() || "_.-".contains(it);
            (1..=64).contains(&name.len()) && name.chars().all(is_allowed)
        };
        let names = self.published["properties"].as_object().into_iter().flat_map(|it| it.keys());
        unions.chain(names.filter(move |it| !is_plain(it)).map(|name| {
            let message = format!(
                "Anthropic's API refuses every request while a tool has the argument `{}`",
                crate::text::shortened(name)
            );
            Finding::warning(codes::INVALID_SCHEMA, message)
                .with_help("use 1 to 64 ASCII letters, digits, `_`, `.` or `-`")
                .at(path.join("properties").join(name.as_str()))
        }))
    }

    /// The schema as clients get it.
    pub(crate) fn published(&self) -> &Json {
        &self.published
    }

    /// The arguments as the tool gets them: with defaults, and with plain slips mended.
    pub(crate) fn check(&self, mut arguments: Json) -> Result<Json, Error> {
        const MOST_FAULTS: usize = 8;
        if arguments.is_null() {
            arguments = Json::Object(serde_json::Map::new());
        }
        let mut faults = self.rules.mend(&mut arguments);
        if faults.is_empty() {
            return Ok(arguments);
        }
        if faults.len() > MOST_FAULTS {
            let more = faults.split_off(MOST_FAULTS).len();
            faults.push(format!("and {more} more"));
        }
        Err(Error::new(ErrorKind::InvalidArguments, faults.join("; ")))
    }
}

impl Type {
    const NAMES: [(&str, Self); 7] = [
        ("null", Self::Null),
        ("boolean", Self::Boolean),
        ("integer", Self::Integer),
        ("number", Self::Number),
        ("string", Self::String),
        ("array", Self::Array),
        ("object", Self::Object),
    ];

    fn of(value: &Json) -> Self {
        match value {
            Json::Null => Self::Null,
            Json::Bool(_) => Self::Boolean,
            Json::Number(number) if number.is_i64() => Self::Integer,
            Json::Number(_) => Self::Number,
            Json::String(_) => Self::String,
            Json::Array(_) => Self::Array,
            Json::Object(_) => Self::Object,
        }
    }

    fn holds(self, value: &Json) -> bool {
        self == Self::of(value) || (self == Self::Number && value.is_number())
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean => "a boolean",
            Self::Integer => "an integer",
            Self::Number => "a number",
            Self::String => "a string",
            Self::Array => "an array",
            Self::Object => "an object",
        }
    }
}
