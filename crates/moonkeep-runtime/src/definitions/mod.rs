//! Definitions of the host's functions and objects for the Lua language server.
//!
//! **Invariant:** the app's names and descriptions stay text. None becomes code or an annotation.

mod doc;
mod shape;

use std::collections::BTreeSet;
use std::fmt::{self, Write as _};

pub use doc::Doc;
pub(crate) use shape::{Shape, parameters_of};

use crate::HostTable;
use crate::data::Data;
use crate::host::{AnyClass, Entry, Function, Item};
use crate::traceback::is_identifier;

const KEYWORDS: &str = "and break do else elseif end false for function goto if in local nil not \
                        or repeat return then true until while";

/// Displays as the text of a definitions file.
pub(crate) struct Definitions<'a>(pub(crate) &'a HostTable);

impl fmt::Display for Definitions<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "---@meta")?;
        for class in self.0.classes() {
            self.class(out, class)?;
        }
        let entries = self.0.entries();
        let mut tables = BTreeSet::new();
        for (index, entry) in entries.iter().enumerate() {
            if entries[index + 1..].iter().any(|later| later.name == entry.name) {
                continue;
            }
            for (end, _) in entry.name.match_indices('.') {
                if tables.insert(&entry.name[..end]) {
                    writeln!(out, "\n{} = {{}}", variable(&entry.name[..end]))?;
                }
            }
            self.entry(out, entry)?;
        }
        Ok(())
    }
}

impl Definitions<'_> {
    fn class(&self, out: &mut fmt::Formatter<'_>, class: &AnyClass) -> fmt::Result {
        let name = plain_name(&class.name);
        describe(out, &class.doc)?;
        writeln!(out, "---@class {name}\nlocal {name} = {{}}")?;
        for method in &class.methods {
            let parameters = self.signature(out, &method.function, &method.doc)?;
            if is_name(&method.name) {
                writeln!(out, "function {name}:{}({}) end", method.name, parameters.join(", "))?;
            } else {
                let parameters = [vec!["self".to_owned()], parameters].concat().join(", ");
                writeln!(out, "{name}[{}] = function({parameters}) end", quoted(&method.name))?;
            }
        }
        Ok(())
    }

    fn entry(&self, out: &mut fmt::Formatter<'_>, entry: &Entry) -> fmt::Result {
        let name = variable(&entry.name);
        match &entry.item {
            Item::Function(function) => {
                let parameters = self.signature(out, function, &entry.doc)?.join(", ");
                if name.contains('[') {
                    writeln!(out, "{name} = function({parameters}) end")
                } else {
                    writeln!(out, "function {name}({parameters}) end")
                }
            }
            // The value itself is left out, since it may be a secret.
            Item::Value(value) => {
                describe(out, &entry.doc)?;
                let found = value.as_ref().map_or_else(|_| "any".to_owned(), |it| self.type_of(it));
                let lua_type = entry.doc.results.first().map_or(found, |it| one_line(it));
                writeln!(out, "---@type {lua_type}\n{name} = nil")
            }
        }
    }

    /// Writes the annotations of a function, and returns the names of its parameters.
    fn signature(
        &self,
        out: &mut fmt::Formatter<'_>,
        function: &Function,
        doc: &Doc,
    ) -> Result<Vec<String>, fmt::Error> {
        describe(out, doc)?;
        if let Some(permission) = &function.needs {
            writeln!(out, "--- Needs the permission `{}`.", one_line(permission))?;
        }
        if function.is_async() {
            writeln!(out, "---@async")?;
        }
        let mut names = Vec::new();
        for (index, shape) in (function.parameters)().iter().enumerate() {
            let declared = doc.parameters.get(index);
            let name =
                declared.map_or_else(|| format!("arg{}", index + 1), |it| plain_name(&it.name));
            let (mark, found) = self.member(shape);
            let lua_type = declared.and_then(|it| it.lua_type.as_deref()).map_or(found, one_line);
            writeln!(out, "---@param {name}{mark} {lua_type}")?;
            names.push(name);
        }
        if doc.results.is_empty() {
            writeln!(out, "---@return any ...")?;
        }
        for result in &doc.results {
            writeln!(out, "---@return {}", one_line(result))?;
        }
        Ok(names)
    }

    /// The mark after the name of a parameter or field that may be left out, and its type.
    fn member(&self, shape: &Shape) -> (&'static str, String) {
        match shape {
            Shape::Optional(inner) => ("?", self.notation(inner)),
            required => ("", self.notation(required)),
        }
    }

    fn notation(&self, shape: &Shape) -> String {
        match shape {
            Shape::Any => "any".to_owned(),
            Shape::Named(name) => (*name).to_owned(),
            Shape::Optional(inner) => format!("{}|nil", self.notation(inner)),
            Shape::List(item) => match **item {
                Shape::Optional(_) | Shape::Enum(_) => format!("({})[]", self.notation(item)),
                _ => format!("{}[]", self.notation(item)),
            },
            Shape::Tuple(items) => {
                let items: Vec<_> = items.iter().map(|item| self.notation(item)).collect();
                format!("[{}]", items.join(", "))
            }
            Shape::Map(value) => format!("table<string, {}>", self.notation(value)),
            Shape::Struct(fields) => {
                let field = |(name, shape): &(&str, Shape)| {
                    let key = if is_name(name) {
                        (*name).to_owned()
                    } else {
                        format!("[{}]", quoted(name))
                    };
                    let (mark, lua_type) = self.member(shape);
                    format!("{key}{mark}: {lua_type}")
                };
                format!("{{ {} }}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
            }
            // A variant with content is a table, and serde does not tell which ones have any.
            Shape::Enum(variants) => {
                variants.iter().map(|variant| quoted(variant) + "|").collect::<String>() + "table"
            }
            Shape::Object(type_name) => self.class_name(|class| class.type_name == type_name),
        }
    }

    fn type_of(&self, value: &Data) -> String {
        let name = match value {
            Data::Nil | Data::Opaque(_) => "any",
            Data::Bool(_) => "boolean",
            Data::Integer(_) => "integer",
            Data::Float(_) => "number",
            Data::String(_) | Data::Bytes(_) => "string",
            Data::List(_) | Data::Map(_) | Data::Irregular(_) | Data::HostTable(_) => "table",
            Data::Function(_) => "function",
            Data::Object(object) => return self.class_name(|it| it.type_id == object.value_type()),
        };
        name.to_owned()
    }

    fn class_name(&self, is_wanted: impl Fn(&AnyClass) -> bool) -> String {
        let class = self.0.classes().iter().find(|class| is_wanted(class));
        class.map_or_else(|| "userdata".to_owned(), |class| plain_name(&class.name))
    }
}

/// Starts a declaration with its description.
fn describe(out: &mut fmt::Formatter<'_>, doc: &Doc) -> fmt::Result {
    writeln!(out)?;
    for line in doc.text.lines().flat_map(|line| line.split('\r')) {
        let line = one_line(line);
        // These would start an annotation. Markdown shows them without the backslash.
        let escape = if line.trim_start().starts_with(['@', '|']) { "\\" } else { "" };
        let text = if escape.is_empty() { &line } else { line.trim_start() };
        writeln!(out, "{}", format!("--- {escape}{text}").trim_end())?;
    }
    Ok(())
}

/// The Lua expression for a dotted name.
fn variable(dotted: &str) -> String {
    let mut expression = String::new();
    for part in dotted.split('.') {
        match (expression.is_empty(), is_name(part)) {
            (true, true) => expression.push_str(part),
            (false, true) => _ = write!(expression, ".{part}"),
            (true, false) => _ = write!(expression, "_G[{}]", quoted(part)),
            (false, false) => _ = write!(expression, "[{}]", quoted(part)),
        }
    }
    expression
}

fn is_name(text: &str) -> bool {
    is_identifier(text) && !KEYWORDS.split_whitespace().any(|keyword| keyword == text)
}

/// The text if it is a Lua name, and otherwise a name that is like it.
fn plain_name(text: &str) -> String {
    if is_name(text) {
        return text.to_owned();
    }
    format!("_{}", text.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"))
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// A Lua string literal.
fn quoted(text: &str) -> String {
    let mut literal = String::from('"');
    for letter in text.chars() {
        if letter.is_control() || matches!(letter, '"' | '\\') {
            _ = write!(literal, "\\u{{{:X}}}", u32::from(letter));
        } else {
            literal.push(letter);
        }
    }
    literal + "\""
}
