//! Help for a plugin's author, from the contracts that read the plugin.
//!
//! An [`Outline`] lists what the plugins of one release may write. It gives definitions for the Lua
//! language server, a reference page, and the source of a new plugin.
//!
//! An example shows the field's `#[schemars(example = …)]`, else its default, else a value made to
//! fit. An example on a struct gives the values of some of its fields.
//!
//! ```
//! use moonkeep_contract::outline::Outline;
//! use moonkeep_contract::{Contract, Target};
//!
//! #[derive(schemars::JsonSchema)]
//! struct Editor {
//!     /// The width of a line.
//!     #[schemars(example = 80)]
//!     width: Option<u8>,
//! }
//!
//! let editor = Contract::of::<Editor>()?;
//! let outline = Outline::new("notes", Target::Latest).settings("Editor", &editor);
//! assert!(outline.definitions().contains(r#"---@field ["Editor.width"]? integer"#));
//! assert!(outline.reference().contains("The width of a line."));
//! assert!(outline.configuration().contains(r#"-- CONFIG["SETTINGS"]["Editor.width"] = 80"#));
//! # Ok::<(), moonkeep_contract::Unsupported>(())
//! ```

mod definitions;
mod glossary;
mod lua;
mod plugin;
mod reference;
mod samples;
mod unions;
mod words;

use std::borrow::Cow;

use moonkeep_value::Value;

use crate::{Contract, Field, Target};

/// After a setting's key, this names the flag that makes its value an editable default.
const OVERRIDE: &str = ".AllowUserOverride";

/// What the plugins of one release of an app may write.
#[must_use]
pub struct Outline<'a> {
    app: &'a str,
    target: Target,
    manifest: Option<&'a Contract>,
    plugin_types: Vec<(&'a str, &'a Contract)>,
    sections: Vec<(&'a str, &'a Contract)>,
    tables: Vec<Table<'a>>,
    further_definitions: Vec<&'a str>,
    /// Markdown that follows a plugin type's globals in the reference, by the type's name.
    further_reference: Vec<(&'a str, &'a str)>,
}

/// A table below `CONFIG`.
#[must_use]
#[doc(hidden)]
pub struct Table<'a> {
    name: &'a str,
    contract: &'a Contract,
    kind: Kind<'a>,
    notes: Vec<String>,
    is_sound: Box<dyn Fn(&Value) -> bool + 'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind<'a> {
    /// With the name by which references know them.
    Objects(&'a str),
    LiveList,
    LiveSingle,
}

/// A field that the release has, under the name that it has there.
struct Member<'a> {
    name: String,
    field: Cow<'a, Field>,
}

impl<'a> Outline<'a> {
    /// An empty outline. Whatever is added to it counts only if `target` has it.
    pub fn new(app: &'a str, target: Target) -> Self {
        let (plugin_types, sections, tables, further_definitions, further_reference) =
            Default::default();
        Self {
            app,
            target,
            manifest: None,
            plugin_types,
            sections,
            tables,
            further_definitions,
            further_reference,
        }
    }

    /// Takes the fields of `globals` as what every plugin sets.
    pub fn manifest(self, globals: &'a Contract) -> Self {
        Self { manifest: Some(globals), ..self }
    }

    /// Adds a type of plugin, which also sets the fields of `globals`.
    pub fn plugin_type(mut self, name: &'a str, globals: &'a Contract) -> Self {
        if self.has(name, globals) {
            self.plugin_types.push((name, globals));
        }
        self
    }

    /// Adds LuaLS `definitions` and Markdown for the `reference` of one plugin type, for what no
    /// contract describes.
    #[doc(hidden)]
    pub fn written_out(
        mut self,
        plugin_type: &'a str,
        definitions: &'a [String],
        reference: &'a str,
    ) -> Self {
        self.further_definitions.extend(definitions.iter().map(String::as_str));
        self.further_reference.push((plugin_type, reference));
        self
    }

    /// Adds each field of `contract` as the setting `section.field`.
    pub fn settings(mut self, section: &'a str, contract: &'a Contract) -> Self {
        self.sections.push((section, contract));
        self
    }

    /// Adds a table below `CONFIG`.
    #[doc(hidden)]
    pub fn table(mut self, table: Table<'a>) -> Self {
        if self.has(table.name, table.contract) {
            self.tables.push(table);
        }
        self
    }

    fn has(&self, name: &str, contract: &Contract) -> bool {
        contract.history.name_in(name, self.target).is_some()
    }

    fn members<'c>(&self, contract: &'c Contract) -> Vec<Member<'c>> {
        self.members_after("", contract)
    }

    /// A section's settings under their whole keys, each followed by those inside it.
    fn keys<'c>(&self, section: &str, contract: &'c Contract) -> Vec<Member<'c>> {
        let mut keys = Vec::new();
        for member in self.members_after(&format!("{section}."), contract) {
            self.add_with_parts(member, &mut keys);
        }
        keys
    }

    fn add_with_parts<'c>(&self, member: Member<'c>, keys: &mut Vec<Member<'c>>) {
        let (key, parts) = (member.name.clone(), member.field.parts());
        let defaults = member.field.default.clone().unwrap_or_default();
        keys.push(member);
        for mut field in parts {
            if let Some(name) = field.history().name_in(&field.name, self.target) {
                let name = format!("{key}.{name}");
                // The outer field's default counts, so that one struct can serve in two places.
                field.default = defaults.get(&field.name).cloned().or(field.default);
                self.add_with_parts(Member { name, field: Cow::Owned(field) }, keys);
            }
        }
    }

    fn members_after<'c>(&self, prefix: &str, contract: &'c Contract) -> Vec<Member<'c>> {
        let member = |field: &'c Field| {
            let latest = format!("{prefix}{}", field.name);
            Some(Member {
                name: field.history().name_in(&latest, self.target)?.to_owned(),
                field: Cow::Borrowed(field),
            })
        };
        contract.fields().iter().filter_map(member).collect()
    }

    /// The app and its release, for a heading.
    fn title(&self) -> String {
        match self.target {
            Target::Latest => self.app.to_owned(),
            Target::Release(release) => format!("{} {release}", self.app),
        }
    }
}

impl<'a> Table<'a> {
    /// A list of stored objects, which references know by `schema_name`. Each has an `Id` and the
    /// fields of `contract`.
    pub fn objects(name: &'a str, schema_name: &'a str, contract: &'a Contract) -> Self {
        Self { kind: Kind::Objects(schema_name), ..Self::live_list(name, contract) }
    }

    /// A list of live content. Each entry has an `Id` and the fields of `contract`.
    pub fn live_list(name: &'a str, contract: &'a Contract) -> Self {
        let is_sound = Box::new(|_: &Value| true);
        Self { name, contract, kind: Kind::LiveList, notes: Vec::new(), is_sound }
    }

    /// Live content that is one table with the fields of `contract`.
    pub fn live_single(name: &'a str, contract: &'a Contract) -> Self {
        Self { kind: Kind::LiveSingle, ..Self::live_list(name, contract) }
    }

    /// Adds a sentence to its part of the reference.
    pub fn note(mut self, sentence: String) -> Self {
        self.notes.push(sentence);
        self
    }

    /// Applies rules across fields to its example. `is_sound` gets a value for the whole table,
    /// and an optional field that it objects to is left as a comment.
    pub fn judged_by(self, is_sound: impl Fn(&Value) -> bool + 'a) -> Self {
        Self { is_sound: Box::new(is_sound), ..self }
    }

    fn is_list(&self) -> bool {
        self.kind != Kind::LiveSingle
    }
}

impl std::fmt::Debug for Outline<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Outline")
            .field("app", &self.app)
            .field("target", &self.target)
            .finish_non_exhaustive()
    }
}

impl std::fmt::Debug for Table<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Table").field("name", &self.name).finish_non_exhaustive()
    }
}
