//! What a schema compiles to.

use std::ops::RangeInclusive;
use std::sync::Arc;

use moonkeep_value::KeyPath;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::convert::Conversion;
use crate::union::Case;
use crate::{History, Mode, Reader};

/// The values that a type, or one of its fields, accepts. Cheap to clone.
#[derive(Clone)]
pub struct Contract {
    pub(crate) shape: Arc<Shape>,
    pub(crate) nullable: bool,
    pub(crate) description: Option<String>,
    pub(crate) history: History,
    /// The types that it had in earlier releases, newest first.
    pub(crate) conversions: Vec<Conversion>,
    /// The schema of the type that was compiled, which all its parts share.
    pub(crate) document: Arc<Json>,
    /// Where this part's schema is in it.
    pub(crate) pointer: String,
    /// The last `#[schemars(example = …)]`. A field's comes after its type's.
    #[cfg_attr(not(feature = "outline"), expect(dead_code))]
    pub(crate) example: Option<Json>,
    /// For the type that was compiled: its schema with `$defs`, which name the types inside it.
    #[cfg_attr(not(feature = "outline"), expect(dead_code))]
    pub(crate) with_names: Option<fn() -> Json>,
}

#[derive(Debug)]
pub(crate) enum Shape {
    Any,
    Bool,
    Integer { range: RangeInclusive<i64>, advisory: Option<RangeInclusive<i64>> },
    Number { range: RangeInclusive<f64>, is_f32: bool },
    String(StringRules),
    Path(PathRules),
    Secret,
    Enum(Vec<Variant>),
    Union(Vec<Case>),
    Tuple(Vec<Contract>),
    List { item: Contract, unique: bool, length: RangeInclusive<usize> },
    Map { key: MapKey, value: Contract },
    Struct { fields: Vec<Field>, shorthand: Option<String> },
}

#[derive(Debug)]
pub(crate) struct StringRules {
    pub(crate) form: Form,
    pub(crate) trimmed: bool,
    /// In characters.
    pub(crate) length: RangeInclusive<usize>,
    /// The schema names of the types whose `Id` this may be.
    pub(crate) refers_to: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Plain,
    Text,
    Markdown,
    Id,
    Version,
}

#[derive(Debug)]
pub(crate) struct PathRules {
    pub(crate) existing: Option<Existing>,
    pub(crate) inside_plugin: bool,
    /// An extension and a largest size.
    pub(crate) file_of: Option<(String, u64)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Existing {
    File,
    Folder,
}

#[derive(Debug)]
pub(crate) enum MapKey {
    Text,
    Integer { minimum: i64 },
    Enum(Vec<Variant>),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Variant {
    pub(crate) name: String,
    pub(crate) description: Option<String>,
    pub(crate) history: History,
}

impl Variant {
    pub(crate) fn plain(name: &str) -> Self {
        Self { name: name.to_owned(), description: None, history: History::default() }
    }
}

/// One field of a struct.
#[derive(Debug, Clone)]
pub struct Field {
    pub(crate) name: String,
    pub(crate) contract: Contract,
    pub(crate) required: bool,
    pub(crate) default: Option<Json>,
    pub(crate) flags: Flags,
}

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Flags {
    #[serde(rename = "x-additive")]
    pub(crate) additive: bool,
    #[serde(rename = "x-merged")]
    pub(crate) merged: bool,
    #[serde(rename = "x-organization-only")]
    pub(crate) organization_only: bool,
    #[serde(rename = "x-user-only")]
    pub(crate) user_only: bool,
    #[serde(rename = "x-no-override")]
    pub(crate) no_override: bool,
    #[serde(rename = "x-strict")]
    pub(crate) strict: bool,
    #[serde(rename = "x-read-apart")]
    pub(crate) read_apart: bool,
}

impl Flags {
    /// Those of a field that lies in a field with the flags `outer`.
    fn inside(self, outer: Self) -> Self {
        Self {
            organization_only: self.organization_only || outer.organization_only,
            user_only: self.user_only || outer.user_only,
            no_override: self.no_override || outer.no_override,
            ..self
        }
    }
}

impl Contract {
    /// The doc comment of the field, or else of the type.
    pub fn description(&self) -> Option<&str> {
        self.description.as_deref()
    }

    /// Which releases have it.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// The JSON Schema that it was compiled from, which refers to no other.
    pub fn schema(&self) -> &Json {
        self.document.pointer(&self.pointer).unwrap_or(&Json::Null)
    }

    /// A struct's fields, in the order of their declaration. Other types have none.
    pub fn fields(&self) -> &[Field] {
        match &*self.shape {
            Shape::Struct { fields, .. } => fields,
            _ => &[],
        }
    }

    /// Whether it takes `null`, as an `Option` does.
    pub fn is_nullable(&self) -> bool {
        self.nullable
    }

    /// Whether it takes a boolean.
    pub fn is_bool(&self) -> bool {
        matches!(*self.shape, Shape::Bool)
    }

    /// Whether it takes a [`Secret`](crate::Secret).
    pub fn is_secret(&self) -> bool {
        matches!(*self.shape, Shape::Secret)
    }

    /// Whether it takes a list or a set.
    pub fn is_list(&self) -> bool {
        matches!(*self.shape, Shape::List { .. })
    }

    /// Whether it takes a table of any kind.
    pub fn is_table(&self) -> bool {
        matches!(
            *self.shape,
            Shape::List { .. } | Shape::Tuple(_) | Shape::Map { .. } | Shape::Struct { .. }
        )
    }

    /// What it takes, in words: "a whole number from 1 to 7".
    pub(crate) fn expected(&self) -> String {
        match &*self.shape {
            Shape::Any => "data".to_owned(),
            Shape::Bool => "true or false".to_owned(),
            Shape::Integer { range, .. } => match (*range.start(), *range.end()) {
                (i64::MIN, i64::MAX) => "a whole number".to_owned(),
                (minimum, i64::MAX) => format!("a whole number of at least {minimum}"),
                (i64::MIN, maximum) => format!("a whole number of at most {maximum}"),
                (minimum, maximum) => format!("a whole number from {minimum} to {maximum}"),
            },
            Shape::Number { range, .. } => match (*range.start(), *range.end()) {
                (f64::MIN, f64::MAX) => "a number".to_owned(),
                (minimum, f64::MAX) => format!("a number of at least {minimum}"),
                (f64::MIN, maximum) => format!("a number of at most {maximum}"),
                (minimum, maximum) => format!("a number from {minimum} to {maximum}"),
            },
            Shape::String(rules) => {
                let form = match rules.form {
                    Form::Plain => "a string",
                    Form::Text | Form::Markdown => "a non-blank string",
                    Form::Id => "a GUID",
                    Form::Version => "a version such as \"1.0.0\"",
                };
                format!("{form}{}", length_in_words(&rules.length, "character"))
            }
            Shape::Path(_) => "a path".to_owned(),
            Shape::Secret => "an encrypted value".to_owned(),
            Shape::Enum(_) => "the name of one of its values".to_owned(),
            Shape::Union(cases) => {
                let mut forms: Vec<String> = cases.iter().flat_map(Case::forms).collect();
                forms.dedup();
                forms.join(" or ")
            }
            Shape::Tuple(items) => {
                format!("a list{}", length_in_words(&(items.len()..=items.len()), "item"))
            }
            Shape::List { length, .. } => format!("a list{}", length_in_words(length, "item")),
            Shape::Map { key: MapKey::Integer { .. }, .. } => "a table keyed by numbers".to_owned(),
            Shape::Map { .. } | Shape::Struct { .. } => "a table with named keys".to_owned(),
        }
    }
}

fn length_in_words(length: &RangeInclusive<usize>, unit: &str) -> String {
    let count = |n: usize| format!("{n} {unit}{}", if n == 1 { "" } else { "s" });
    match (*length.start(), *length.end()) {
        (0, usize::MAX) => String::new(),
        (0, maximum) => format!(" of at most {}", count(maximum)),
        (minimum, usize::MAX) => format!(" of at least {}", count(minimum)),
        (minimum, maximum) if minimum == maximum => format!(" of {}", count(minimum)),
        (minimum, maximum) => format!(" of {minimum} to {}", count(maximum)),
    }
}

impl Field {
    /// Its name in Lua and JSON.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The values it accepts.
    pub fn contract(&self) -> &Contract {
        &self.contract
    }

    /// Whether it must be given.
    pub fn is_required(&self) -> bool {
        self.required
    }

    /// The default that its schema declares.
    pub fn default(&self) -> Option<&Json> {
        self.default.as_ref()
    }

    /// Which releases have it, and under which name.
    pub fn history(&self) -> &History {
        &self.contract.history
    }

    /// See [`policy::additive`](crate::policy::additive).
    pub fn is_additive(&self) -> bool {
        self.flags.additive
    }

    /// See [`policy::merged`](crate::policy::merged).
    #[doc(hidden)]
    pub fn is_merged(&self) -> bool {
        self.flags.merged
    }

    /// The fields of its struct, which are settings of their own if this field is one. Each also
    /// has this field's rules on who may set it. An optional struct has none, because it can only be
    /// there or absent as a whole.
    #[doc(hidden)]
    pub fn parts(&self) -> Vec<Self> {
        let fields = self.contract.fields().iter().filter(|_| !self.contract.nullable);
        let part =
            |it: &Self| Self { flags: it.flags.inside(self.flags), required: false, ..it.clone() };
        fields.filter(|it| !it.is_read_apart()).map(part).collect()
    }

    /// One entry of its [merged](crate::policy::merged) map, under the stored form of `name`. `None`
    /// if it is no such map, or cannot have that key.
    #[doc(hidden)]
    pub fn entry(&self, name: &str) -> Option<Self> {
        let Shape::Map { key, value } = &*self.contract.shape else { return None };
        let mut reader = Reader::new(Mode::Strict);
        let name =
            self.flags.merged.then(|| reader.map_key(key, name.into(), &KeyPath::root()))?.ok()?;
        let (contract, flags) = (value.clone(), Flags::default().inside(self.flags));
        Some(Self { name, contract, required: false, default: None, flags })
    }

    /// See [`policy::organization_only`](crate::policy::organization_only).
    pub fn is_organization_only(&self) -> bool {
        self.flags.organization_only
    }

    /// See [`policy::user_only`](crate::policy::user_only).
    pub fn is_user_only(&self) -> bool {
        self.flags.user_only
    }

    /// See [`policy::read_apart`](crate::policy::read_apart).
    #[doc(hidden)]
    pub fn is_read_apart(&self) -> bool {
        self.flags.read_apart
    }

    /// Whether a plugin's value can be an editable default.
    /// See [`policy::no_override`](crate::policy::no_override).
    pub fn allows_override(&self) -> bool {
        !(self.flags.no_override || self.flags.additive || self.flags.organization_only)
    }
}

impl std::fmt::Debug for Contract {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Contract")
            .field("shape", &self.shape)
            .field("nullable", &self.nullable)
            .finish_non_exhaustive()
    }
}
