//! Definitions for the Lua language server.

use std::collections::BTreeSet;

use super::glossary::{Content, Glossary};
use super::lua::{prefixed, quoted};
use super::samples::Sampler;
use super::words::{paragraph, sentence, wrapped};
use super::{Member, OVERRIDE, Outline};
use crate::shape::{MapKey, Shape};
use crate::{Contract, Field, Id};

/// The class of the global `CONFIG`.
pub(super) const CONFIG_CLASS: &str = "CONFIG";

pub(super) struct Definitions<'a> {
    outline: &'a Outline<'a>,
    glossary: Glossary<'a>,
    sampler: Sampler<'a>,
}

impl Outline<'_> {
    /// A LuaLS definition file, which gives completion, hover text and type errors.
    ///
    /// LuaLS checks what is assigned to a global only where the same file annotates it, as the
    /// source from [`configuration`](Self::configuration) does.
    pub fn definitions(&self) -> String {
        let definitions = Definitions::of(self);
        let head = format!(
            "---@meta\n-- What plugins for {} may write. Generated.\n",
            paragraph(&self.title())
        );
        let mut blocks = vec![head];
        blocks.extend(definitions.globals());
        blocks.extend(definitions.config());
        blocks.extend(definitions.terms());
        blocks.extend(self.further_definitions.iter().map(|block| (*block).to_owned()));
        blocks.join("\n")
    }
}

impl<'a> Definitions<'a> {
    pub(super) fn of(outline: &'a Outline<'a>) -> Self {
        Self {
            outline,
            glossary: Glossary::of(outline),
            sampler: Sampler::new(outline, || Id::NIL),
        }
    }

    fn globals(&self) -> Vec<String> {
        let of_types = self.outline.plugin_types.iter().map(|(_, contract)| *contract);
        let members = self.outline.manifest.into_iter().chain(of_types);
        let mut seen = BTreeSet::new();
        let members = members.flat_map(|contract| self.outline.members(contract));
        let global = |Member { name, field }| {
            format!(
                "{}---@type {}\n{name} = nil\n",
                self.hover(&field),
                self.type_of(&field.contract)
            )
        };
        members.filter(|member| seen.insert(member.name.clone())).map(global).collect()
    }

    fn config(&self) -> Vec<String> {
        let mut config =
            format!("---@class {CONFIG_CLASS}\n---@field SETTINGS {CONFIG_CLASS}.SETTINGS\n");
        let mut classes = vec![self.settings()];
        for table in &self.outline.tables {
            let class = identifier(&format!("{CONFIG_CLASS}.{}", table.name));
            let about = comment(table.contract.description().unwrap_or_default());
            let (optional, list, id) = match table.is_list() {
                true => ("", "[]", "--- A GUID that stays with this entry.\n---@field Id string\n"),
                false => ("?", "", ""),
            };
            config += &format!("{about}---@field {}{optional} {class}{list}\n", key(table.name));
            classes.push(format!("{about}---@class {class}\n{id}{}", self.fields(table.contract)));
        }
        classes.insert(0, config + "CONFIG = {}\n");
        classes
    }

    fn settings(&self) -> String {
        let mut class = format!("---@class {CONFIG_CLASS}.SETTINGS\n");
        let keys = self.outline.sections.iter().flat_map(|(name, it)| self.outline.keys(name, it));
        for member in keys.filter(|member| !member.field.is_user_only()) {
            class += &self.field(&member);
            if member.field.allows_override() {
                class += &comment("Lets the user change the value, which is locked otherwise.");
                class += &format!("---@field [{}]? boolean\n", quoted(&(member.name + OVERRIDE)));
            }
        }
        class
    }

    fn terms(&self) -> impl Iterator<Item = String> {
        self.glossary.terms.iter().map(|(name, term)| {
            let about = comment(term.description.as_deref().unwrap_or_default());
            let name = identifier(name);
            match term.content {
                Content::Fields(contract) => {
                    format!("{about}---@class {name}\n{}", self.fields(contract))
                }
                Content::Values(variants) => {
                    let values = self.outline.values(variants).map(|(name, variant)| {
                        let about = variant.description.as_deref().map(paragraph);
                        let about = about.map(|text| format!(" # {text}")).unwrap_or_default();
                        format!("---| {}{about}\n", quoted(name))
                    });
                    format!("{about}---@alias {name}\n{}", values.collect::<String>())
                }
            }
        })
    }

    fn fields(&self, contract: &Contract) -> String {
        self.outline.members(contract).iter().map(|member| self.field(member)).collect()
    }

    fn field(&self, Member { name, field }: &Member<'_>) -> String {
        let optional = if field.required { "" } else { "?" };
        let lua_type = self.type_of(&field.contract);
        format!("{}---@field {}{optional} {lua_type}\n", self.hover(field), key(name))
    }

    /// The comment above a field: what it is for, what its Lua type leaves unsaid, and its default.
    pub(super) fn hover(&self, field: &Field) -> String {
        let is_plain = matches!(
            *field.contract.shape,
            Shape::Bool | Shape::Enum(_) | Shape::Union(_) | Shape::Any
        ) || field.contract.is_table()
            || matches!(field.contract.expected().as_str(), "a string" | "a path");
        let expected = (!is_plain).then(|| sentence(&field.contract.expected()));
        let default = self.sampler.default(field).map(|it| format!("Default: `{}`.", it.inline()));
        let parts: Vec<_> =
            [self.outline.about(field)].into_iter().chain(expected).chain(default).collect();
        comment(&parts.join(" "))
    }

    pub(super) fn type_of(&self, contract: &Contract) -> String {
        let name = || identifier(self.glossary.name_of(contract));
        match &*contract.shape {
            Shape::Any => "any".to_owned(),
            Shape::Bool => "boolean".to_owned(),
            Shape::Integer { .. } => "integer".to_owned(),
            Shape::Number { .. } => "number".to_owned(),
            Shape::String(_) | Shape::Path(_) | Shape::Secret => "string".to_owned(),
            Shape::List { item, .. } => format!("{}[]", self.type_of(item)),
            Shape::Tuple(items) => {
                format!(
                    "[{}]",
                    items.iter().map(|it| self.type_of(it)).collect::<Vec<_>>().join(", ")
                )
            }
            Shape::Union(cases) => {
                let entry = |name: &str, is_required, value: &str| {
                    format!("{}{}: {value}", key(name), if is_required { "" } else { "?" })
                };
                format!(
                    "({})",
                    self.outline.alternatives(cases, |it| self.type_of(it), entry).join("|")
                )
            }
            Shape::Map { key, value } => {
                let key = match key {
                    MapKey::Text => "string".to_owned(),
                    MapKey::Integer { .. } => "integer".to_owned(),
                    MapKey::Enum(_) => name(),
                };
                format!("table<{key}, {}>", self.type_of(value))
            }
            Shape::Struct { shorthand: Some(_), .. } => format!("({}|string)", name()),
            Shape::Enum(_) | Shape::Struct { .. } => name(),
        }
    }
}

/// Prose, which LuaLS shows on hover. Three dashes also set it apart from code in a comment.
pub(super) fn comment(text: &str) -> String {
    // At the start of a line, LuaLS would take these for an annotation.
    let text = format!("\n{}", wrapped(text)).replace("\n@", "\n\\@").replace("\n|", "\n\\|");
    prefixed("--- ", &text[1..])
}

/// Where a name is declared in quotes, LuaLS neither misses it nor checks what is appended to it.
fn key(name: &str) -> String {
    let is_bare = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && !["public", "protected", "private", "package"].contains(&name);
    if is_bare { name.to_owned() } else { format!("[{}]", quoted(name)) }
}

fn identifier(name: &str) -> String {
    name.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '.', "_")
}
