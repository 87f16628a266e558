//! What the declarations tell authors: editor types, the reference, and a new plugin.

use std::fmt::Write as _;

use super::declarations::{COLORS, PropDeclaration, Role, Takes};
use super::definition::CONTRACT;
use super::tree::wanted;
use super::{ComponentType, helpers};

const SHARED_TYPES: &str = "\
---@alias Assistant.Item { Value: string, Display: string }
---@alias Assistant.Entry { Type: string, Text: string, Href?: string, Icon?: string, IconColor?: string }
---@alias Assistant.Input table<string, any>
---@alias Assistant.Callback fun(input: Assistant.Input): { state: table<string, { Value?: any, Props?: table }> }?

--- Shows a table as text, for the log.
---@param value? table
---@return string
function InspectTable(value) end
";

/// Definitions for the Lua language server.
pub(crate) fn definitions() -> String {
    let mut text = SHARED_TYPES.to_owned();
    for component in ComponentType::ALL {
        _ = writeln!(text, "\n--- {}\n---@class Assistant.{}", component.about(), component.name());
        for prop in component.props() {
            let lua_type = match prop.takes {
                Takes::Text | Takes::Icon => "string".to_owned(),
                Takes::Flag => "boolean".to_owned(),
                Takes::Integer => "integer".to_owned(),
                Takes::Word(words) => format!("\"{}\"", words.join("\"|\"")),
                Takes::Item => "Assistant.Item".to_owned(),
                Takes::Items => "Assistant.Item[]".to_owned(),
                Takes::Entries => "Assistant.Entry[]".to_owned(),
                Takes::Function => "Assistant.Callback".to_owned(),
            };
            _ = writeln!(
                text,
                "---@field {}{} {lua_type}",
                prop.name,
                if prop.is_required { "" } else { "?" }
            );
        }
    }
    let all = |each: fn(&str) -> String| {
        Vec::from_iter(ComponentType::ALL.iter().map(|it| each(it.name()))).join("|")
    };
    _ = write!(
        text,
        "\n---@class Assistant.Component\n---@field Type {}\n---@field Props? {}\n---@field Children? Assistant.Component[]\n\n---@class Assistant\n",
        all(|name| format!("\"{name}\"")),
        all(|name| format!("Assistant.{name}")),
    );
    for field in CONTRACT.fields() {
        let lua_type = match field.name() {
            "UI" => "{ Type: \"FORM\", Children: Assistant.Component[] }",
            "BuildPrompt" => "fun(input: Assistant.Input): string",
            _ if field.contract().is_bool() => "boolean",
            _ if field.contract().is_list() => "string[]",
            _ => "string",
        };
        let (about, mark) = (
            field.contract().description().unwrap_or_default(),
            if field.is_required() { "" } else { "?" },
        );
        _ = writeln!(text, "--- {about}\n---@field {}{mark} {lua_type}", field.name());
    }
    text + helpers::of_host("").definitions().trim_start_matches("---@meta\n")
}

/// Markdown about the table and each component.
pub(crate) fn reference() -> String {
    let mut text =
        "The table `ASSISTANT` has these fields.\n\n| Field | Meaning |\n|---|---|\n".to_owned();
    for field in CONTRACT.fields() {
        let (about, since) =
            (field.contract().description().unwrap_or_default(), field.history().added_after());
        let since = since.map(|release| format!(" Newer than {release}.")).unwrap_or_default();
        _ = writeln!(text, "| `{}` | {about}{since} |", field.name());
    }
    text += "\nA component is `{ Type = \"…\", Props = { … }, Children = { … } }`. Bold props are required, and a prop is a string unless it says otherwise.\n\n| Type | Is | Props |\n|---|---|---|\n";
    for component in ComponentType::ALL {
        let children = match component.role() {
            Role::Container(Some(only)) => {
                format!(" Its children are of the type `{}`.", only.name())
            }
            Role::Container(None) => " It has children.".to_owned(),
            _ => String::new(),
        };
        let props = Vec::from_iter(component.props().iter().map(describe));
        _ = writeln!(
            text,
            "| `{}` | {}{children} | {} |",
            component.name(),
            component.about(),
            props.join(", ")
        );
    }
    text + &format!("\nA colour is {}.", wanted(Takes::Word(COLORS)))
}

fn describe(prop: &PropDeclaration) -> String {
    let takes = match prop.takes {
        Takes::Text => None,
        Takes::Icon => Some("an icon".to_owned()),
        Takes::Word(COLORS) => Some("a colour".to_owned()),
        takes => Some(wanted(takes)),
    };
    let default = (!prop.default.is_empty() && !prop.is_required)
        .then(|| format!("by default `{}`", prop.default));
    let since = prop.added_after.map(|release| format!("newer than {release}"));
    let name =
        if prop.is_required { format!("**`{}`**", prop.name) } else { format!("`{}`", prop.name) };
    match Vec::from_iter([takes, default, since].into_iter().flatten()).join("; ") {
        details if details.is_empty() => name,
        details => format!("{name} ({details})"),
    }
}

/// A working form, with an example of each type of component.
pub(crate) fn template() -> String {
    let mut text = r#"---@type Assistant
ASSISTANT = {
    Title = NAME,
    Description = DESCRIPTION,
    SystemPrompt = "Answer briefly.",
    SubmitText = "Ask",
    AllowProfiles = false,
    UI = { Type = "FORM", Children = {
        { Type = "TEXT_AREA", Props = { Name = "question", Label = "Your question" } },
"#
    .to_owned();
    for component in ComponentType::ALL {
        let required = component.props().iter().filter(|prop| prop.is_required).map(|prop| {
            let item = r#"{ Value = "a", Display = "A" }"#;
            let value = match (prop.takes, prop.name) {
                (_, "Name") => format!("{:?}", component.name().to_lowercase()),
                (_, "Src") => {
                    r#""data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg'/%3E""#
                        .to_owned()
                }
                (Takes::Flag | Takes::Integer, _) => prop.default.to_owned(),
                (Takes::Item, _) => item.to_owned(),
                (Takes::Items, _) => format!("{{ {item} }}"),
                (Takes::Entries, _) => r#"{ { Type = "TEXT", Text = "A line" } }"#.to_owned(),
                (Takes::Function, _) => {
                    r#"function() return { state = { question = { Value = "" } } } end"#.to_owned()
                }
                (_, name) => format!("\"<{name}>\""),
            };
            format!(" {} = {value}", prop.name)
        });
        let children =
            if matches!(component.role(), Role::Container(_)) { ", Children = {}" } else { "" };
        let props = Vec::from_iter(required).join(",");
        _ = writeln!(
            text,
            "--- {}\n--         {{ Type = \"{}\", Props = {{{props} }}{children} }},",
            component.about(),
            component.name()
        );
    }
    text + "    } },\n--- Without this function, the prompt lists every input.\n--     BuildPrompt = function(input) return \"Question: \" .. input.question.Value end,\n}\n"
}
