//! The values of a form's inputs, and how the user and callbacks change them.

use std::collections::{BTreeMap, HashSet};

use jiff::civil::{Date, Time};
use moonkeep_value::Value;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use super::component::LONGEST_TEXT;
use super::error::choice;
use super::time_format::format;
use super::{Component, ComponentType, Error, ErrorKind, Form, Prop};

/// The value of one input.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum InputValue {
    /// That of most inputs.
    Text(String),
    /// That of a switch.
    Flag(bool),
    /// The choices of a multi-select or the paths of attachments, sorted and each once.
    Set(Vec<String>),
}

impl InputValue {
    /// Blank members do not count. The order is that of .NET, by UTF-16 code units.
    fn set(members: impl IntoIterator<Item = String>) -> Self {
        let mut members = Vec::from_iter(members.into_iter().filter(|it| !it.trim().is_empty()));
        members.sort_by(|left, right| left.encode_utf16().cmp(right.encode_utf16()));
        members.dedup();
        Self::Set(members)
    }

    fn at_start(input: &Component) -> Self {
        use ComponentType::*;
        match input.component_type {
            Switch => Self::Flag(input.flag("Value")),
            Dropdown if input.flag("IsMultiselect") => Self::set([input.default_item().value]),
            Dropdown => Self::Text(input.default_item().value),
            FileAttachments => Self::set([]),
            TextArea => Self::Text(input.text("PrefillText")),
            ColorPicker => Self::Text(input.text("Placeholder")),
            _ => Self::Text(input.text("Value")),
        }
    }
}

/// A form as callbacks have left it, with its values.
#[derive(Debug, Clone)]
pub(super) struct State {
    pub(super) form: Form,
    pub(super) values: BTreeMap<String, InputValue>,
}

impl State {
    pub(super) fn new(form: Form) -> Self {
        let inputs = form.components().filter(|it| it.component_type.is_input());
        let values = inputs
            .filter_map(|it| Some((it.name()?.to_owned(), InputValue::at_start(it))))
            .collect();
        Self { form, values }
    }

    /// The component of this name among those that are `wanted`, which `noun` describes.
    pub(super) fn find(
        &self,
        name: &str,
        noun: &str,
        wanted: fn(ComponentType) -> bool,
    ) -> Result<&Component, Error> {
        let candidates = || self.form.components().filter(|it| wanted(it.component_type));
        candidates().find(|it| it.name() == Some(name)).ok_or_else(|| {
            Error::new(
                ErrorKind::UnknownName,
                format!("the form has no {noun} {name:?}"),
                choice(name, candidates().filter_map(Component::name)),
            )
        })
    }

    /// Reads what a person typed: `true` or `false` for a switch, and a JSON list or one member for a set.
    pub(super) fn parse(&self, name: &str, text: &str) -> Result<InputValue, Error> {
        self.find(name, "input", ComponentType::is_input)?;
        Ok(match self.values[name] {
            InputValue::Flag(_) => text
                .trim()
                .to_lowercase()
                .parse()
                .map_or(InputValue::Text(text.to_owned()), InputValue::Flag),
            InputValue::Set(_) => InputValue::Set(
                serde_json::from_str(text).unwrap_or_else(|_| vec![text.to_owned()]),
            ),
            InputValue::Text(_) => InputValue::Text(text.to_owned()),
        })
    }

    /// Takes a value that the user could have entered on the page. Returns whether it is another.
    pub(super) fn enter(&mut self, name: &str, value: InputValue) -> Result<bool, Error> {
        let input = self.find(name, "input", ComponentType::is_input)?;
        let refusal = |cause: &str, hint: &str| {
            Error::new(ErrorKind::InvalidValue, format!("the input {name:?} {cause}"), hint)
        };
        if !input.is_editable() {
            return Err(refusal("is not for the user to change", "leave it out"));
        }
        let items = input.items();
        let offered = |text: String| {
            let found = items
                .iter()
                .find(|it| it.value == text)
                .or(items.iter().find(|it| it.display == text));
            match found {
                Some(item) => Ok(item.value.clone()),
                None if input.component_type != ComponentType::Dropdown
                    || text == input.default_item().value =>
                {
                    Ok(text)
                }
                None => Err(refusal(
                    &format!("does not offer {text:?}"),
                    &choice(&text, items.iter().map(|it| it.value.as_str())),
                )),
            }
        };
        let most = input.integer("MaxLength").filter(|it| *it > 0).unwrap_or(LONGEST_TEXT);
        let value = match (&self.values[name], value) {
            (InputValue::Text(_), InputValue::Text(text))
                if input.component_type == ComponentType::TextArea
                    && text.encode_utf16().count() > most as usize =>
            {
                return Err(refusal(
                    &format!("takes at most {most} characters"),
                    "shorten the text",
                ));
            }
            (InputValue::Text(_), InputValue::Text(text)) => {
                InputValue::Text(picked(input, &text).map_or_else(|| offered(text), Ok)?)
            }
            (InputValue::Flag(_), flag @ InputValue::Flag(_)) => flag,
            (InputValue::Set(_), InputValue::Set(members)) => {
                let members = members.into_iter().filter(|it| !it.trim().is_empty());
                InputValue::set(members.map(offered).collect::<Result<Vec<_>, _>>()?)
            }
            (present, _) => {
                return Err(refusal(
                    "takes another kind of value",
                    &format!("give {}", kind_of(present)),
                ));
            }
        };
        Ok(self.values.insert(name.to_owned(), value.clone()) != Some(value))
    }

    /// The entries of a callback's argument, one for each named component.
    pub(super) fn input(&self) -> Map<String, Json> {
        let entry = |component: &Component| {
            let name = component.name()?;
            let value = self.values.get(name);
            let items = component.items();
            let label = |value: &String| match items.iter().find(|it| it.value == *value) {
                _ if value.trim().is_empty() => component.default_item().display,
                found => found.map_or(value, |it| &it.display).clone(),
            };
            let display = value
                .filter(|_| component.component_type == ComponentType::Dropdown)
                .map(|value| match value {
                    InputValue::Set(members) => members.iter().map(label).collect(),
                    InputValue::Text(text) => label(text).into(),
                    InputValue::Flag(_) => Json::Null,
                });
            Some((
                name.to_owned(),
                json!({ "Type": component.component_type.name(), "Value": value, "Display": display, "Props": component.props }),
            ))
        };
        self.form.components().filter_map(entry).collect()
    }

    /// Applies what a callback has returned, and gives the cause for each part that was skipped.
    pub(super) fn update(&mut self, result: &Json) -> Vec<String> {
        let changes = match (result, &result["state"]) {
            (_, Json::Object(changes)) => changes,
            (Json::Null, _) => return Vec::new(),
            (Json::Object(fields), _) if fields.is_empty() => return Vec::new(),
            _ => return vec!["the result is no table with a table `state`".to_owned()],
        };
        let (mut faults, mut seen) = (Vec::new(), HashSet::new());
        let mut pending = Vec::from_iter(&mut self.form.children);
        while let Some(component) = pending.pop() {
            if let Some((name, change)) =
                component.name().and_then(|name| changes.get_key_value(name))
            {
                seen.insert(name);
                faults.extend(
                    apply(component, self.values.get_mut(name), change)
                        .into_iter()
                        .map(|it| format!("{name:?}: {it}")),
                );
            }
            pending.extend(&mut component.children);
        }
        faults.extend(
            changes
                .keys()
                .filter(|it| !seen.contains(it))
                .map(|name| format!("the form has no component {name:?}")),
        );
        faults.sort();
        faults
    }
}

/// Changes one component, and gives the cause for each part that was skipped.
fn apply(component: &mut Component, value: Option<&mut InputValue>, change: &Json) -> Vec<String> {
    let Some(fields) = change.as_object() else {
        return vec!["expected a table with `Value` or `Props`".to_owned()];
    };
    let unknown = fields.keys().filter(|it| !matches!(it.as_str(), "Value" | "Props"));
    let mut faults =
        Vec::from_iter(unknown.map(|it| format!("{it:?} is neither `Value` nor `Props`")));
    if let Some(new) = fields.get("Value") {
        faults.extend(
            value
                .map_or(Err("it has no value".to_owned()), |it| {
                    assign(component.component_type, it, new)
                })
                .err(),
        );
    }
    match fields.get("Props") {
        Some(Json::Object(props)) => {
            for (name, prop) in props {
                let is_protected =
                    component.component_type.prop(name).is_some_and(|it| it.is_protected);
                match Prop::of(&Value::from(prop)) {
                    _ if is_protected => {
                        faults.push(format!("the prop `{name}` cannot be changed"))
                    }
                    Some(prop) => _ = component.props.insert(name.clone(), prop),
                    None => faults.push(format!("the prop {name:?} cannot have that value")),
                }
            }
            component.derive_props();
        }
        Some(_) => faults.push("`Props` must be a table with named keys".to_owned()),
        None => {}
    }
    faults
}

fn assign(component_type: ComponentType, value: &mut InputValue, new: &Json) -> Result<(), String> {
    let members = |all: Vec<&Json>| {
        InputValue::set(all.into_iter().filter_map(Json::as_str).map(str::to_owned))
    };
    let new = match (&*value, new) {
        (InputValue::Flag(_), Json::Bool(flag)) => InputValue::Flag(*flag),
        (InputValue::Text(_), Json::String(text)) => InputValue::Text(text.clone()),
        (InputValue::Set(_), Json::String(_)) => members(vec![new]),
        (InputValue::Set(_), Json::Array(all)) => members(all.iter().collect()),
        (InputValue::Set(_), Json::Object(all)) => members(all.values().collect()),
        (present, _) => return Err(format!("its value must be {}", kind_of(present))),
    };
    // Otherwise a plugin could have any of the user's files sent to the model.
    if let (ComponentType::FileAttachments, InputValue::Set(old), InputValue::Set(new)) =
        (component_type, &*value, &new)
        && new.iter().any(|path| !old.contains(path))
    {
        return Err("only the user can attach a file".to_owned());
    }
    *value = new;
    Ok(())
}

fn kind_of(value: &InputValue) -> &'static str {
    match value {
        InputValue::Text(_) => "a string",
        InputValue::Flag(_) => "true or false",
        InputValue::Set(_) => "a list of strings",
    }
}

/// A date, a range or a time that is given in ISO 8601, in the format of its picker.
fn picked(input: &Component, text: &str) -> Option<String> {
    let date = |text: &str| {
        Some(format(text.trim().parse::<Date>().ok()?.into(), &input.text("DateFormat")))
    };
    match input.component_type {
        ComponentType::DatePicker => date(text),
        ComponentType::DateRangePicker => {
            let (start, end) = text.split_once(" - ")?;
            Some(format!("{} - {}", date(start)?, date(end)?))
        }
        ComponentType::TimePicker => {
            let (own, usual) =
                (input.text("TimeFormat"), if input.flag("AmPm") { "hh:mm tt" } else { "HH:mm" });
            Some(format(
                Date::ZERO.to_datetime(text.trim().parse::<Time>().ok()?),
                if own.is_empty() { usual } else { &own },
            ))
        }
        _ => None,
    }
}
