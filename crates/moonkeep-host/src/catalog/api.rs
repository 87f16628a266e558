//! What an app offers to plugins that run inside it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;

use moonkeep_contract::Version;
use moonkeep_runtime::HostTable;
use moonkeep_value::nearest;

use super::{CONFIGURATION, PermissionRules, PluginRules};

/// The event that tells a plugin of a new value of one of its settings.
pub(crate) const SETTING_CHANGED: &str = "setting_changed";

/// The functions that every API has in its namespace.
const BUILT_IN: [&str; 3] = ["on", "command", "setting"];

/// The functions, objects, events and permissions that an app offers to one type of plugin.
///
/// Such a plugin has an entry module beside its `plugin.lua`, which a [`Runner`](crate::Runner) runs
/// with this API in place. It also gets `app.on(event, handler)`, `app.command(name, handler)` and
/// `app.setting(name)`, and may declare `PERMISSIONS`, `SETTINGS` and `MIN_API_VERSION`.
#[derive(Debug, Clone)]
#[must_use]
pub struct Api {
    pub(crate) plugin_type: &'static str,
    pub(crate) entry: &'static str,
    pub(crate) namespace: &'static str,
    pub(crate) version: Version,
    pub(crate) globals: HostTable,
    /// The LuaLS type of each event's handler.
    pub(crate) events: BTreeMap<&'static str, &'static str>,
    /// What each permission allows.
    permissions: BTreeMap<&'static str, &'static str>,
}

impl Api {
    /// For plugins whose `TYPE` is `plugin_type`. They get all that `globals` declares.
    pub fn new(plugin_type: &'static str, globals: HostTable) -> Self {
        Self {
            plugin_type,
            entry: "main",
            namespace: "app",
            version: Version::new(1, 0, 0),
            globals,
            events: [(SETTING_CHANGED, "fun(name: string, value: any)")].into(),
            permissions: BTreeMap::new(),
        }
    }

    /// Adds an event. `handler` is its handlers' type for the Lua language server, such as
    /// `"fun(buffer: Buffer): boolean"`.
    pub fn event(mut self, name: &'static str, handler: &'static str) -> Self {
        self.events.insert(name, handler);
        self
    }

    /// Adds a permission that functions can [need](HostTable::needs), and says what it allows.
    pub fn permission(mut self, name: &'static str, description: &'static str) -> Self {
        self.permissions.insert(name, description);
        self
    }

    /// Sets the API's version, which is 1.0.0 otherwise. A plugin whose `MIN_API_VERSION` is higher
    /// does not load.
    pub fn version(self, version: Version) -> Self {
        Self { version, ..self }
    }

    /// Names the entry module as `require` would. It is `"main"` otherwise.
    pub fn entry(self, module: &'static str) -> Self {
        Self { entry: module, ..self }
    }

    /// Names the global that has `on`, `command` and `setting`. It is `"app"` otherwise.
    pub fn namespace(self, global: &'static str) -> Self {
        Self { namespace: global, ..self }
    }

    /// The globals that only the entry module has.
    pub(crate) fn global_names(&self) -> BTreeSet<&str> {
        self.globals.names().filter_map(|it| it.split('.').next()).chain([self.namespace]).collect()
    }

    /// Why this cannot work, if it cannot.
    pub(super) fn fault(&self) -> Option<String> {
        let is_odd = |name: &&str| {
            name.is_empty()
                || !name.chars().all(|it| it.is_ascii_alphanumeric() || "_-.:/".contains(it))
        };
        let is_built_in = |name: &&str| {
            let inside = name.strip_prefix(self.namespace).and_then(|it| it.strip_prefix('.'));
            *name == self.namespace || inside.is_some_and(|it| BUILT_IN.contains(&it))
        };
        let names = self.events.keys().chain(self.permissions.keys()).copied();
        let fault = if self.plugin_type == CONFIGURATION {
            "a configuration never runs inside the app; choose another type".to_owned()
        } else if let Some(name) = names.chain([self.namespace, self.entry]).find(is_odd) {
            format!("the name {name:?} may have only letters, digits and `_-.:/`")
        } else if let Some(name) = self.globals.names().find(is_built_in) {
            format!("`{name}` is built in; rename yours, or choose another namespace")
        } else {
            let name = self.globals.permissions().find(|it| !self.permissions.contains_key(it))?;
            format!("a function needs `{name}`; add it with `Api::permission`")
        };
        Some(format!("the API of `{}`: {fault}", self.plugin_type))
    }

    pub(super) fn permission_rules(&self) -> PermissionRules {
        let known: Vec<&str> = self.permissions.keys().copied().collect();
        PermissionRules::new(PluginRules::CAP, move |text| {
            let found = known.iter().find(|name| name.eq_ignore_ascii_case(text.trim()));
            found
                .map(|name| (*name).to_owned())
                .ok_or_else(|| format!("{text:?} is no permission; {}", choice(text, &known)))
        })
    }

    /// LuaLS definitions of all that such a plugin can declare and call.
    pub(super) fn definitions(&self) -> String {
        let app = self.namespace;
        let permissions = self
            .permissions
            .iter()
            .map(|(name, about)| format!("\n---| \"{name}\" # {}", one_line(about)));
        let alias = format!("{}.Permission", self.plugin_type);
        let permissions =
            if self.permissions.is_empty() { " nil".to_owned() } else { permissions.collect() };
        let mut text = format!(
            "---@alias {alias}{permissions}\n\n---@type {alias}[]?\nPERMISSIONS = nil\n\n{}",
            include_str!("api.lua")
                .replace("app.", &format!("{app}."))
                .replace("app =", &format!("{app} ="))
        );
        for (event, handler) in &self.events {
            _ = write!(
                text,
                "\n--- Calls `handler` each time that the event happens.\n---@param event \"{event}\"\n\
                 ---@param handler {}\nfunction {app}.on(event, handler) end\n",
                one_line(handler)
            );
        }
        text + self.globals.definitions().trim_start_matches("---@meta\n")
    }

    /// What a new plugin has in its `plugin.lua`, after its globals.
    pub(crate) fn manifest_template(&self) -> String {
        let mut text = format!(
            "--- The lowest version of the app's API that the plugin works with.\nMIN_API_VERSION = \"{}\"\n\n\
             --- What the plugin asks the user for.\nPERMISSIONS = {{\n",
            self.version
        );
        for (name, about) in &self.permissions {
            _ = writeln!(text, "--- {}\n-- \"{name}\",", one_line(about));
        }
        text + "}\n\n--- The plugin's own settings, which the user can change and the organization can lock.\n\
                SETTINGS = {\n    Greeting = { Type = \"string\", Default = \"Hello\", Description = \"How to greet.\" },\n}\n"
    }

    /// The entry module of a new plugin.
    pub(crate) fn entry_template(&self) -> String {
        let app = self.namespace;
        let mut text = format!(
            "--- This runs when the app starts the plugin, and again after each change to its code.\n\n\
             {app}.command(\"greet\", function()\n    return {app}.setting(\"Greeting\")\nend)\n"
        );
        for (event, handler) in &self.events {
            _ = write!(
                text,
                "\n--- The handler is a `{}`.\n-- {app}.on(\"{event}\", function(...) end)\n",
                one_line(handler)
            );
        }
        text
    }
}

/// The remedy for a name that is not among the `known` ones.
pub(crate) fn choice(written: &str, known: &[&str]) -> String {
    match nearest(written, known.iter().copied()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None if known.is_empty() => "there are none".to_owned(),
        None => format!("choose among `{}`", known.join("`, `")),
    }
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
