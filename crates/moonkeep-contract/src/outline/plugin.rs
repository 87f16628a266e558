//! The source of a new plugin.
//!
//! Prose follows `--- ` and an example follows `-- `, so that a tool can tell them apart.

use serde_json::Value as Json;

use super::definitions::{CONFIG_CLASS, Definitions, comment};
use super::lua::{prefixed, quoted};
use super::samples::{Sampler, statement};
use super::{Member, OVERRIDE, Outline};
use crate::shape::Shape;
use crate::{Field, Id};

impl Outline<'_> {
    /// A `.luarc.json`, which tells LuaLS what the sandbox has and lacks.
    #[doc(hidden)]
    pub fn editor_settings(&self) -> String {
        let settings = serde_json::json!({
            "runtime.version": "Lua 5.4",
            "runtime.builtin": { "debug": "disable", "io": "disable", "os": "disable" },
            "runtime.path": ["?.lua"],
            "diagnostics.globals": ["bit32"],
            "files.associations": { "*.luacats": "lua" },
        });
        format!("{settings:#}\n")
    }

    /// The lines that set the globals of a plugin of this type, or `None` if the release lacks the
    /// type. Those that are required or `given` are code, and the others are commented examples.
    pub fn globals(&self, plugin_type: &str, given: &Json) -> Option<String> {
        let (_, contract) = self.plugin_types.iter().find(|(name, _)| *name == plugin_type)?;
        let own = self.members(contract);
        let mut members = self.manifest.map(|it| self.members(it)).unwrap_or_default();
        members.retain(|base| own.iter().all(|member| member.name != base.name));
        members.extend(own);

        let (definitions, sampler) = (Definitions::of(self), Sampler::new(self, Id::random));
        let blocks = members.iter().map(|Member { name, field }| {
            let example = contract.example.as_ref().and_then(|it| it.get(&field.name));
            let value = given.get(&field.name).or(example);
            let annotation = format!("---@type {}\n", definitions.type_of(&field.contract));
            let code = statement(name, &sampler.field(field, value));
            let code = match code.lines().count() {
                1 => format!("{} {annotation}", code.trim_end()),
                _ => annotation + &code,
            };
            let prefix = if field.required || value.is_some() { "" } else { "-- " };
            definitions.hover(field) + &prefixed(prefix, &code)
        });
        Some(blocks.collect::<Vec<_>>().join("\n"))
    }

    /// The lines that build an empty `CONFIG`, then a commented example of every setting and table.
    ///
    /// Taking one `-- ` from the start of every line gives a valid configuration. What needs a
    /// secret or a file of the author's is then still a comment. Each call makes fresh IDs.
    pub fn configuration(&self) -> String {
        let (definitions, sampler) = (Definitions::of(self), Sampler::new(self, Id::random));
        let mut blocks = vec![self.empty_config()];
        let mut has_shown_override = false;
        for (section, contract) in &self.sections {
            let mut keys = self.keys(section, contract);
            // A struct is shown by its fields, since its whole value would lock them all.
            keys.retain(|member| !member.field.is_user_only() && member.field.parts().is_empty());
            if !keys.is_empty() {
                blocks.push(heading(section, contract.description()));
            }
            for Member { name, field } in &keys {
                let place = |suffix| {
                    format!("CONFIG[\"SETTINGS\"][{}]", quoted(&format!("{name}{suffix}")))
                };
                let mut block = definitions.hover(field) + &self.listed_values(field);
                block += &prefixed("-- ", &statement(&place(""), &sampler.field(field, None)));
                if field.allows_override() && !std::mem::replace(&mut has_shown_override, true) {
                    block += &comment(
                        "A value locks its setting. With a line like this one, it is a default \
                         that the user may change.",
                    );
                    block += &format!("-- {} = true\n", place(OVERRIDE));
                }
                blocks.push(block);
            }
        }
        for table in &self.tables {
            let example = prefixed("-- ", &sampler.statement(table));
            blocks.push(heading(table.name, table.contract.description()) + "\n" + &example);
        }
        blocks.join("\n")
    }

    fn empty_config(&self) -> String {
        let lists = self.tables.iter().filter(|table| table.is_list()).map(|table| table.name);
        let tables = ["SETTINGS"].into_iter().chain(lists);
        let tables: String =
            tables.map(|name| format!("CONFIG[{}] = {{}}\n", quoted(name))).collect();
        let why = comment("This line lets an editor check what follows.");
        format!("CONFIG = {{}}\n{tables}\n{why}local CONFIG = CONFIG ---@type {CONFIG_CLASS}\n")
    }

    /// Saves a look at the reference, where an enum is short.
    fn listed_values(&self, field: &Field) -> String {
        const MOST: usize = 16;
        let contract = match &*field.contract.shape {
            Shape::List { item, .. } | Shape::Map { value: item, .. } => item,
            _ => &field.contract,
        };
        let Shape::Enum(variants) = &*contract.shape else { return String::new() };
        let names: Vec<&str> = self.values(variants).map(|(name, _)| name).collect();
        let rest = if names.len() > MOST {
            format!(" and {} more", names.len() - MOST)
        } else {
            String::new()
        };
        comment(&format!("Values: {}{rest}.", names[..names.len().min(MOST)].join(", ")))
    }
}

fn heading(name: &str, description: Option<&str>) -> String {
    let rule = "-".repeat(100);
    format!("{rule}\n{}{}{rule}\n", comment(name), comment(description.unwrap_or_default()))
}
