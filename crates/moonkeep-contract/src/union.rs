//! Enums whose variants hold data, in any of serde's representations.

use moonkeep_value::{KeyPath, Value};
use serde_json::Value as Json;

use crate::shape::{Shape, Variant};
use crate::{Contract, Mode, Reader};

/// One alternative of such an enum.
#[derive(Debug)]
pub(crate) struct Case {
    /// The whole value in this alternative, with its tag.
    pub(crate) contract: Contract,
    pub(crate) tag: Tag,
}

/// How a value says which alternative it is.
#[derive(Debug)]
pub(crate) enum Tag {
    /// It is a string that names one of these variants, which hold no data.
    Names(Vec<Variant>),
    /// It is a table whose only key names the variant: `{ Token = "…" }`.
    Key(Variant),
    /// It is a table in which this field names the variant: `{ Type = "Token", … }`.
    Field(String, Variant),
    /// It does not say. The first alternative that takes the value counts.
    None,
}

impl Case {
    /// `is_closed` says that the alternative's schema allows no further fields.
    pub(crate) fn new(contract: Contract, is_closed: bool) -> Self {
        let variant = |name: &str| Variant {
            name: name.to_owned(),
            description: contract.description.clone(),
            history: contract.history.clone(),
        };
        let tag = match (&*contract.shape, contract.fields()) {
            (Shape::Enum(names), _) if names.len() == 1 => {
                Tag::Names(vec![variant(&names[0].name)])
            }
            (Shape::Enum(names), _) => Tag::Names(names.clone()),
            (_, [first, rest @ ..]) if first.required => match &*first.contract.shape {
                Shape::Enum(names)
                    if names.len() == 1 && first.contract.schema().get("const").is_some() =>
                {
                    Tag::Field(first.name.clone(), variant(&names[0].name))
                }
                _ if is_closed && rest.is_empty() => Tag::Key(variant(&first.name)),
                _ => Tag::None,
            },
            _ => Tag::None,
        };
        Self { contract, tag }
    }

    pub(crate) fn variants(&self) -> &[Variant] {
        match &self.tag {
            Tag::Names(variants) => variants,
            Tag::Key(variant) | Tag::Field(_, variant) => std::slice::from_ref(variant),
            Tag::None => &[],
        }
    }

    /// What `value` gives as the name of its variant, if it were this alternative. A bare name may
    /// stand for a table with nothing but the tag.
    pub(crate) fn name_in<'v>(&self, value: &'v Value) -> Option<&'v str> {
        match (&self.tag, value) {
            (Tag::None, _) => None,
            (_, Value::String(name)) => Some(name),
            (Tag::Key(_), Value::Map(table)) if table.len() == 1 => {
                table.keys().next().map(String::as_str)
            }
            (Tag::Field(field, _), _) => value[field].as_str(),
            _ => None,
        }
    }

    /// How it is written, in words.
    pub(crate) fn forms(&self) -> Vec<String> {
        match &self.tag {
            Tag::Names(variants) => variants.iter().map(|it| format!("{:?}", it.name)).collect(),
            Tag::Key(variant) => vec![format!("{{ {} = … }}", variant.name)],
            Tag::Field(field, variant) => vec![format!("{{ {field} = {:?}, … }}", variant.name)],
            Tag::None => vec![self.contract.expected()],
        }
    }
}

/// The alternative that stored `data` has.
pub(crate) fn case_of<'c>(cases: &'c [Case], data: &Json) -> Option<&'c Case> {
    let value = Value::from(data);
    let chosen = Reader::new(Mode::Strict).choose_case(cases, &value, &mut KeyPath::root());
    chosen.map(|(case, _)| case)
}
