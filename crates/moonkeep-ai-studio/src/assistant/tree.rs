//! Reading a form's components. What AI Studio would drop is an error, and what it would ignore is a
//! warning.

use std::collections::{BTreeMap, HashSet};

use moonkeep_contract::codes::{LIMIT_PASSED, NOT_IN_RELEASE};
use moonkeep_contract::{Reader, Target};
use moonkeep_value::{Finding, Key, KeyPath, Opaque, Severity, Value, nearest};

use super::declarations::{PropDeclaration, Role, Takes};
use super::{Component, ComponentType, Prop};
use crate::V26_11_1;
use crate::codes::INVALID_FORM;

const MOST_COMPONENTS: usize = 5_000;

/// The entry of a callback's `input` that is no component.
pub(super) const PROFILE: &str = "profile";

/// Reads the table `UI`, which lies at `path`.
pub(super) fn read(ui: &Value, path: &KeyPath, reader: &mut Reader<'_>) -> Vec<Component> {
    let mut tree = Tree { reader, names: HashSet::new(), count: 0 };
    if !ui["Type"].as_str().is_some_and(|it| it.eq_ignore_ascii_case("FORM"))
        || ui["Children"].is_nil()
    {
        tree.error(
            format!("`{path}` is no form"),
            r#"write `UI = { Type = "FORM", Children = { … } }`"#,
            path.clone(),
        );
        return Vec::new();
    }
    tree.unknown_fields(ui, path);
    let components = tree.children(ui, path, None);
    if tree.count > MOST_COMPONENTS {
        let finding = Finding::error(
            LIMIT_PASSED,
            format!("the form has more than {MOST_COMPONENTS} components"),
        );
        tree.reader
            .report(finding.with_help("look for a loop that adds too many").at(path.clone()));
    }
    components
}

struct Tree<'a, 'r> {
    reader: &'a mut Reader<'r>,
    names: HashSet<String>,
    count: usize,
}

impl Tree<'_, '_> {
    fn children(
        &mut self,
        parent: &Value,
        path: &KeyPath,
        only: Option<ComponentType>,
    ) -> Vec<Component> {
        let (written, path) = (&parent["Children"], path.join("Children"));
        let Some(children) = written.as_list().or(written.is_nil().then_some(&[])) else {
            let help =
                "give each component braces of its own, and leave no gap or nil between them";
            self.error(format!("`Children` must be a list, found {}", written.kind()), help, path);
            return Vec::new();
        };
        let mut components = Vec::new();
        for (index, child) in (1..).zip(children) {
            self.count += 1;
            if self.count > MOST_COMPONENTS {
                break;
            }
            let Some(component) = self.component(child, path.join(index)) else { continue };
            if let Some(only) = only.filter(|it| *it != component.component_type) {
                let message = format!("only a {} can stand here", only.name());
                self.error(
                    message,
                    "move it out of its parent, or into a component of that type",
                    component.path.join("Type"),
                );
            }
            components.push(component);
        }
        components
    }

    fn component(&mut self, written: &Value, path: KeyPath) -> Option<Component> {
        let Some(name) = written["Type"].as_str() else {
            self.error(
                "this is no component".to_owned(),
                r#"write `{ Type = "TEXT", Props = { … } }`"#,
                path,
            );
            return None;
        };
        let all = ComponentType::ALL.iter().copied();
        let Some(component_type) = all.clone().find(|it| it.name().eq_ignore_ascii_case(name))
        else {
            let help = nearest(&name.to_uppercase(), all.map(ComponentType::name))
                .map(|it| format!("did you mean \"{it}\"?"));
            self.error(
                format!("there is no component of the type {name:?}"),
                help.as_deref().unwrap_or("the reference lists them"),
                path.join("Type"),
            );
            return None;
        };
        self.unknown_fields(written, &path);
        let mut component = Component {
            component_type,
            props: BTreeMap::new(),
            children: Vec::new(),
            callback: None,
            path,
        };
        self.props(&mut component, &written["Props"]);
        self.name(&mut component);
        self.particulars(&component);
        component.derive_props();
        match component_type.role() {
            Role::Container(only) => {
                component.children = self.children(written, &component.path, only)
            }
            _ if written["Children"].entries().is_none_or(|it| it.is_empty()) => {}
            // AI Studio would hide such inputs from the user, and still send their values.
            _ => self.error(
                format!("a {} shows no children", component_type.name()),
                "put them into a layout beside it",
                component.path.join("Children"),
            ),
        }
        Some(component)
    }

    fn unknown_fields(&mut self, component: &Value, path: &KeyPath) {
        const FIELDS: [&str; 3] = ["Type", "Props", "Children"];
        for (key, _) in component.entries().unwrap_or_default() {
            if !matches!(&key, Key::Name(name) if FIELDS.contains(&name.as_str())) {
                self.reader.report_unknown("field", &path.join(key), FIELDS);
            }
        }
    }

    fn props(&mut self, component: &mut Component, written: &Value) {
        let (component_type, path) = (component.component_type, component.path.join("Props"));
        if !written.is_nil() && written.entries().is_none() {
            return self.error(
                format!("`Props` must be a table, found {}", written.kind()),
                "write `Props = { … }`",
                path,
            );
        }
        for (key, _) in written.entries().unwrap_or_default() {
            if !matches!(&key, Key::Name(name) if component_type.prop(name).is_some()) {
                self.reader.report_unknown(
                    "prop",
                    &path.join(key),
                    component_type.props().iter().map(|it| it.name),
                );
            }
        }
        for declared in component_type.props() {
            let (name, value, wanted) =
                (declared.name, &written[declared.name], wanted(declared.takes));
            let target = self.reader.target();
            match (value, Prop::of(value)) {
                (Value::Nil, _) if declared.is_required => {
                    let path = if written.is_nil() { component.path.clone() } else { path.clone() };
                    self.error(
                        format!("a {} needs the prop `{name}`", component_type.name()),
                        &format!("set it to {wanted}"),
                        path,
                    );
                }
                (Value::Nil, _) => {}
                (Value::Opaque(Opaque::Function), _) if declared.takes == Takes::Function => {
                    component.callback = Some(name)
                }
                (_, Some(prop)) if fits(declared, &prop) => {
                    if let Some(cause) = newer_than(declared, &prop, target) {
                        let finding = Finding::warning(
                            NOT_IN_RELEASE,
                            format!("release {target} ignores {cause}"),
                        );
                        self.reader.report(
                            finding
                                .with_help("remove it, or target a later release")
                                .at(path.join(name)),
                        );
                    }
                    component.props.insert(name.to_owned(), prop);
                }
                _ => {
                    let severity =
                        if declared.is_required { Severity::Error } else { Severity::Warning };
                    let finding = Finding::new(
                        severity,
                        INVALID_FORM,
                        format!("the prop `{name}` must be {wanted}"),
                    );
                    self.reader.report(
                        finding
                            .with_help("correct it; AI Studio would not use it")
                            .at(path.join(name)),
                    );
                }
            }
        }
    }

    fn name(&mut self, component: &mut Component) {
        let Some(name) = component.props.get("Name").and_then(Prop::to_text) else { return };
        let cause = if name.trim().is_empty() || name.contains(char::is_control) {
            Some("a name must be one line that is not blank".to_owned())
        } else if name == PROFILE {
            Some(format!(
                "callbacks find the user's profile under {PROFILE:?}, and not this component"
            ))
        } else {
            (!self.names.insert(name.clone()))
                .then(|| format!("an earlier component is called {name:?} too"))
        };
        if let Some(cause) = cause {
            self.error(cause, "choose another name", component.path_of("Name"));
        }
        component.props.insert("Name".to_owned(), Prop::Text(name));
    }

    /// The rules that hold for one type alone.
    fn particulars(&mut self, component: &Component) {
        let has = |prop| component.props.contains_key(prop);
        let (prop, cause, help) = match component.component_type {
            ComponentType::Image if has("Src") && component.image().is_none() => {
                let help = "write `plugin://` and a path inside the plugin, or a `data`, `http` or `https` URL";
                return self.error(
                    "`Src` names no image that may be shown".to_owned(),
                    help,
                    component.path_of("Src"),
                );
            }
            ComponentType::TextArea if component.integer("MaxLength").is_some_and(|it| it <= 0) => {
                ("MaxLength", "`MaxLength` must be at least 1", "remove it to have no limit")
            }
            ComponentType::TextArea if has("AdornmentIcon") && has("AdornmentText") => (
                "AdornmentText",
                "a text area has either an icon or a text as its adornment",
                "remove one of the two",
            ),
            ComponentType::Heading if !matches!(component.integer("Level"), Some(1..=3)) => {
                ("Level", "this level looks like level 2", "write 1, 2 or 3")
            }
            ComponentType::List
                if component
                    .entries()
                    .iter()
                    .any(|it| (it.r#type == "LINK") != it.href.is_some()) =>
            {
                (
                    "Items",
                    "an entry is a link only with both `Type = \"LINK\"` and an `Href`",
                    "give it both, or neither",
                )
            }
            _ => return,
        };
        self.reader.report(
            Finding::warning(INVALID_FORM, cause).with_help(help).at(component.path_of(prop)),
        );
    }

    fn error(&mut self, cause: String, help: &str, path: KeyPath) {
        self.reader.report(Finding::error(INVALID_FORM, cause).with_help(help).at(path));
    }
}

/// Whether AI Studio makes use of this value for the prop.
fn fits(declared: &PropDeclaration, prop: &Prop) -> bool {
    match (declared.takes, prop) {
        (Takes::Text, _) => prop.to_text().is_some(),
        // A web reader's flags are off unless they are a real `true`.
        (Takes::Flag, Prop::Text(_)) if declared.name.starts_with("Preselect") => false,
        (Takes::Flag, _) => prop.to_flag().is_some(),
        (Takes::Integer, _) => prop.to_integer().is_some(),
        (Takes::Word(words), Prop::Text(word)) => word.is_empty() || words.contains(&word.as_str()),
        (Takes::Icon, Prop::Text(icon)) => {
            icon.is_empty() || icon.starts_with("Icons.") || icon.starts_with("lucide:")
        }
        (Takes::Item, Prop::Item(_))
        | (Takes::Items, Prop::Items(_))
        | (Takes::Entries, Prop::Entries(_)) => true,
        (Takes::Entries, Prop::Items(items)) => items.is_empty(),
        _ => false,
    }
}

/// What of a prop is too new for `target`.
fn newer_than(declared: &PropDeclaration, prop: &Prop, target: Target) -> Option<String> {
    if declared.takes == Takes::Icon
        && !target.is_after(V26_11_1)
        && prop.to_text()?.starts_with("lucide:")
    {
        return Some("Lucide's icons".to_owned());
    }
    (!target.is_after(declared.added_after?)).then(|| format!("the prop `{}`", declared.name))
}

/// What a prop takes, in words.
pub(super) fn wanted(takes: Takes) -> String {
    let words = match takes {
        Takes::Word(words) => return format!("one of {}", words.join(", ")),
        Takes::Text => "a string",
        Takes::Flag => "true or false",
        Takes::Integer => "a whole number",
        Takes::Icon => "an icon such as `Icons.Material.Filled.Home`",
        Takes::Item => "a table with the strings `Value` and `Display`",
        Takes::Items => "a list of tables with the strings `Value` and `Display`",
        Takes::Entries => {
            "a list of tables with the strings `Type` and `Text`, and perhaps `Href`, `Icon` and `IconColor`"
        }
        Takes::Function => "a function",
    };
    words.to_owned()
}
