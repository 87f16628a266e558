//! The control for a value of some JSON Schema, and reading that value back from a form.
//!
//! Nothing here judges a value. Text that is no number, for one, goes to the host as text.

use maud::{Markup, html};
use serde_json::{Map, Value as Json};

use super::visit::{Fields, Problem};
use super::widgets::{code_spans, label};

/// A longer text gets more than one line.
const LONGEST_LINE: usize = 60;

/// A schema that refers to itself is not followed further than this.
const DEEPEST: usize = 3;

pub(super) enum Control<'a> {
    Switch,
    Choice {
        options: Vec<&'a Json>,
        is_optional: bool,
    },
    Choices(Vec<&'a Json>),
    Number,
    Text {
        is_optional: bool,
    },
    Secret,
    Lines,
    /// The fields of a struct, each with its schema.
    Group(Vec<(&'a str, &'a Json, Control<'a>)>),
    Json,
}

/// Where a control stands in its page.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub(super) id: &'a str,
    pub(super) name: &'a str,
    /// The ID of what describes it.
    pub(super) described_by: &'a str,
    pub(super) is_disabled: bool,
}

pub(super) fn is_struct(schema: &Json) -> bool {
    resolve(schema, schema).0["properties"].is_object()
}

/// The schema behind any reference and any `Option`, and whether it takes `null`.
fn resolve<'a>(mut schema: &'a Json, root: &'a Json) -> (&'a Json, bool) {
    let mut is_optional = false;
    for _ in 0..=DEEPEST {
        let pointer = schema["$ref"].as_str().and_then(|it| root.pointer(it.strip_prefix('#')?));
        match (pointer, schema["anyOf"].as_array().map(Vec::as_slice)) {
            (Some(target), _) => schema = target,
            (_, Some([value, null])) if null["type"] == "null" => {
                (schema, is_optional) = (value, true)
            }
            _ => break,
        }
    }
    let has_null = schema["type"].as_array().is_some_and(|it| it.contains(&"null".into()));
    (schema, is_optional || has_null)
}

/// The values of an enum without data.
fn options(schema: &Json) -> Option<Vec<&Json>> {
    if let Some(variants) = schema["oneOf"].as_array() {
        return Some(variants.iter().map(options).collect::<Option<Vec<_>>>()?.concat());
    }
    let listed = schema["enum"].as_array().map(|it| it.iter().filter(|it| !it.is_null()).collect());
    listed.or_else(|| Some(vec![schema.get("const")?]))
}

impl<'a> Control<'a> {
    /// `root` holds the definitions to which `schema` refers.
    pub(super) fn of(schema: &'a Json, root: &'a Json) -> Self {
        Self::at_depth(schema, root, 0)
    }

    fn at_depth(schema: &'a Json, root: &'a Json, depth: usize) -> Self {
        static BOOLEANS: [Json; 2] = [Json::Bool(true), Json::Bool(false)];
        let (schema, is_optional) = resolve(schema, root);
        if let Some(options) = options(schema) {
            return Self::Choice { options, is_optional };
        }
        match schema["type"].as_str().or(schema["type"][0].as_str()).unwrap_or_default() {
            "boolean" if is_optional => {
                Self::Choice { options: BOOLEANS.iter().collect(), is_optional }
            }
            "boolean" => Self::Switch,
            "integer" | "number" => Self::Number,
            "string" if schema["x-marker"] == "secret" => Self::Secret,
            "string" => Self::Text { is_optional },
            // Where `null` differs from an empty list, or the order counts, simpler controls would lose that.
            "array" if !is_optional && depth < DEEPEST => {
                match Self::at_depth(&schema["items"], root, DEEPEST) {
                    Self::Choice { options, .. } if schema["uniqueItems"] == true => {
                        Self::Choices(options)
                    }
                    Self::Choice { .. } | Self::Text { .. } | Self::Number => Self::Lines,
                    _ => Self::Json,
                }
            }
            "object" if !is_optional && depth < DEEPEST && schema["properties"].is_object() => {
                let fields = schema["properties"].as_object().into_iter().flatten();
                Self::Group(
                    fields
                        .map(|(name, it)| (&**name, it, Self::at_depth(it, root, depth + 1)))
                        .collect(),
                )
            }
            _ => Self::Json,
        }
    }

    /// Whether one click is a whole change, which needs no button to be saved.
    pub(super) fn is_immediate(&self) -> bool {
        matches!(self, Self::Switch | Self::Choice { .. } | Self::Choices(_))
    }

    /// Whether it needs a row of its own.
    pub(super) fn is_wide(&self) -> bool {
        matches!(self, Self::Choices(_) | Self::Lines | Self::Group(_) | Self::Json)
    }

    /// `title` names a control that has several inputs, since no `label` element can.
    pub(super) fn render(&self, place: Place<'_>, title: &str, value: &Json) -> Markup {
        let Place { id, name, described_by, is_disabled } = place;
        let input = |kind: &str, text: &str| {
            html! {
                input id=(id) name=(name) type=(kind) value=(text) disabled[is_disabled] aria-describedby=(described_by)
                    inputmode=[matches!(self, Self::Number).then_some("decimal")]
                    autocomplete=[matches!(self, Self::Secret).then_some("new-password")];
            }
        };
        let area = |class: &str, hint: &str, text: &str| {
            html! {
                textarea id=(id) name=(name) class=(class) placeholder=(hint) rows=(text.lines().count().clamp(1, 12))
                    disabled[is_disabled] aria-describedby=(described_by) { "\n" (text) }
            }
        };
        let items = value.as_array().map_or(&[][..], Vec::as_slice);
        match self {
            Self::Switch => html! {
                input id=(id) name=(name) type="checkbox" role="switch" value="true" checked[*value == true]
                    disabled[is_disabled] aria-describedby=(described_by);
            },
            Self::Choice { options, is_optional } => html! {
                select id=(id) name=(name) disabled[is_disabled] aria-describedby=(described_by) {
                    @if *is_optional || value.is_null() { option value="" { "Not set" } }
                    @for option in options { option value=(text(option)) selected[*option == value] { (text(option)) } }
                }
            },
            Self::Choices(options) => html! {
                fieldset.choices id=(id) aria-label=(title) disabled[is_disabled] aria-describedby=(described_by) {
                    @for option in options {
                        label { input type="checkbox" name=(name) value=(text(option)) checked[items.contains(option)]; (text(option)) }
                    }
                }
            },
            Self::Number => input("text", &text(value)),
            Self::Secret => input("password", ""),
            // The element must stay the same while a text grows, so every text is an area.
            Self::Text { .. } => {
                area(if text(value).len() > LONGEST_LINE { "long" } else { "" }, "", &text(value))
            }
            Self::Lines => {
                area("long", "One on each line", &Vec::from_iter(items.iter().map(text)).join("\n"))
            }
            Self::Json if value.is_null() => area("long json", "JSON", ""),
            Self::Json => area("long json", "JSON", &format!("{value:#}")),
            Self::Group(fields) => html! {
                fieldset.group id=(id) aria-label=(title) {
                    @for (field, schema, control) in fields {
                        @let (id, name) = (super::widgets::id(id, field), format!("{name}.{field}"));
                        @let inner = Place { id: &id, name: &name, ..place };
                        (control.labelled(inner, field, schema, value.get(field).unwrap_or(&schema["default"]), html! {}))
                    }
                }
            },
        }
    }

    /// The control with its label and description, and `outcome` below it.
    pub(super) fn labelled(
        &self,
        place: Place<'_>,
        name: &str,
        schema: &Json,
        value: &Json,
        outcome: Markup,
    ) -> Markup {
        html! {
            div.field {
                label for=(place.id) { (label(name)) }
                @if let Some(about) = schema["description"].as_str() { p.muted { (code_spans(about)) } }
                (self.render(place, &label(name), value))
                (outcome)
            }
        }
    }

    /// What the form holds for the control of this name. `null` stands for nothing.
    pub(super) fn read(&self, fields: &Fields, name: &str) -> Result<Json, Problem> {
        let typed = fields.get(name);
        let chosen = |options: &[&Json], typed: &str| {
            options
                .iter()
                .find(|it| text(it) == typed)
                .map_or_else(|| typed.into(), |it| (*it).clone())
        };
        Ok(match self {
            Self::Switch => (typed == "true").into(),
            Self::Choices(options) => {
                fields.all(name).into_iter().map(|it| chosen(options, it)).collect()
            }
            Self::Lines => typed.lines().map(str::trim).filter(|it| !it.is_empty()).collect(),
            Self::Text { is_optional: false } => typed.into(),
            Self::Group(parts) => {
                let mut values = Map::new();
                for (part, _, control) in parts {
                    values.insert(
                        (*part).to_owned(),
                        control.read(fields, &format!("{name}.{part}"))?,
                    );
                }
                values.retain(|_, value| !value.is_null());
                values.into()
            }
            _ if typed.trim().is_empty() => Json::Null,
            Self::Choice { options, .. } => chosen(options, typed),
            Self::Number => typed.trim().parse().map_or_else(|_| typed.into(), Json::Number),
            Self::Text { .. } | Self::Secret => typed.into(),
            Self::Json => serde_json::from_str(typed).map_err(|cause| {
                Problem::new(
                    format!("this is not JSON: {cause}"),
                    Some(r#"write it like `{"a": ["b", 1]}`"#),
                )
            })?,
        })
    }
}

fn text(value: &Json) -> String {
    match value {
        Json::Null => String::new(),
        Json::String(text) => text.clone(),
        other => other.to_string(),
    }
}
