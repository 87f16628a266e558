//! The values that props can have.

use moonkeep_value::Value;
use serde::Serialize;

/// The value of a prop, as the plugin gave it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub(crate) enum Prop {
    /// A string.
    Text(String),
    /// A boolean.
    Flag(bool),
    /// A whole number.
    Integer(i64),
    /// Any other number.
    Number(f64),
    /// One item of a dropdown.
    Item(Item),
    /// The items of a dropdown. An empty list is of this kind too.
    Items(Vec<Item>),
    /// The entries of a `LIST`.
    Entries(Vec<ListEntry>),
}

/// One choice of a dropdown.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Item {
    /// What the prompt gets.
    pub value: String,
    /// What the user sees.
    pub display: String,
}

/// One line of a `LIST`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct ListEntry {
    /// `LINK` for a link, and anything else for text.
    pub r#type: String,
    /// What it says.
    pub text: String,
    /// Where a link leads.
    pub href: Option<String>,
    /// The name of its icon.
    pub icon: Option<String>,
    /// The colour of that icon.
    pub icon_color: Option<String>,
}

impl Prop {
    /// `None` if no prop can have this value. One bad member spoils a list.
    pub(super) fn of(value: &Value) -> Option<Self> {
        let field = |table: &Value, name: &str| table[name].as_str().map(str::to_owned);
        let item =
            |it: &Value| Some(Item { value: field(it, "Value")?, display: field(it, "Display")? });
        let entry = |it: &Value| {
            let [href, icon, icon_color] =
                ["Href", "Icon", "IconColor"].map(|name| field(it, name));
            Some(ListEntry {
                r#type: field(it, "Type")?,
                text: field(it, "Text")?,
                href,
                icon,
                icon_color,
            })
        };
        match value {
            Value::String(text) => Some(Self::Text(text.clone())),
            Value::Bool(flag) => Some(Self::Flag(*flag)),
            Value::Integer(number) => Some(Self::Integer(*number)),
            Value::Float(number) => {
                Some(value.as_i64().map_or(Self::Number(*number), Self::Integer))
                    .filter(|_| number.is_finite())
            }
            _ => item(value).map(Self::Item).or_else(|| {
                let list = value.as_list()?.iter();
                let items = list.clone().map(item).collect::<Option<_>>().map(Self::Items);
                items.or_else(|| list.map(entry).collect::<Option<_>>().map(Self::Entries))
            }),
        }
    }

    pub(super) fn to_text(&self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text.clone()),
            Self::Flag(flag) => Some(flag_text(*flag).to_owned()),
            Self::Integer(number) => Some(number.to_string()),
            Self::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    pub(super) fn to_flag(&self) -> Option<bool> {
        self.to_text()?.trim().to_lowercase().parse().ok()
    }

    pub(super) fn to_integer(&self) -> Option<i32> {
        self.to_text()?.trim().parse().ok()
    }
}

/// A boolean as .NET writes it.
pub(super) fn flag_text(flag: bool) -> &'static str {
    if flag { "True" } else { "False" }
}
