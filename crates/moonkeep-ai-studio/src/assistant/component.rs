//! One part of a form.

use std::collections::BTreeMap;

use moonkeep_contract::PluginPath;
use moonkeep_value::KeyPath;

use super::declarations::{Role, Takes};
use super::{ComponentType, Item, ListEntry, Prop};
use crate::address::is_web_url;

/// The most characters of a text area, unless it says otherwise.
pub(super) const LONGEST_TEXT: i32 = 524_288;

/// One part of a form. Its props have the names that plugins write, and reading one gives its
/// default where it is absent or does not convert.
#[derive(Debug, Clone)]
pub struct Component {
    pub(super) component_type: ComponentType,
    pub(super) props: BTreeMap<String, Prop>,
    pub(super) children: Vec<Component>,
    /// The name of the prop that has its function.
    pub(super) callback: Option<&'static str>,
    /// Where the plugin writes it.
    pub(super) path: KeyPath,
}

/// Where the picture of an `IMAGE` is.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Image {
    /// At this path below the plugin's folder, which has `/` and no `..`.
    File(String),
    /// In this `data:` URL.
    Data(String),
    /// On the web. Fetching it tells its server that the form is open.
    Remote(String),
}

impl Component {
    /// Its type.
    pub fn component_type(&self) -> ComponentType {
        self.component_type
    }

    /// Its `Name`, which is unique in its form. Headings, texts and the like have none.
    pub fn name(&self) -> Option<&str> {
        match self.props.get("Name") {
            Some(Prop::Text(name)) if self.component_type.role() != Role::Content => Some(name),
            _ => None,
        }
    }

    /// What it contains, if it is a group or a layout.
    pub fn children(&self) -> &[Self] {
        &self.children
    }

    /// A prop as text. A word for a style is one of those that the prop takes.
    pub fn text(&self, prop: &str) -> String {
        let is_taken = |text: &String| match self.component_type.prop(prop).map(|it| it.takes) {
            Some(Takes::Word(words)) => words.contains(&text.as_str()),
            _ => true,
        };
        self.converted(prop, |it| it.to_text().filter(is_taken)).unwrap_or_default()
    }

    /// A prop as a boolean.
    pub fn flag(&self, prop: &str) -> bool {
        self.converted(prop, Prop::to_flag).unwrap_or_default()
    }

    /// A prop as a whole number, if it is set or has a default.
    pub fn integer(&self, prop: &str) -> Option<i32> {
        self.converted(prop, Prop::to_integer)
    }

    /// What a dropdown offers. Its default comes first if `Items` lacks it.
    pub fn items(&self) -> Vec<Item> {
        let (default, listed) = (self.default_item(), self.listed_items());
        let is_unlisted =
            !default.value.trim().is_empty() && listed.iter().all(|it| it.value != default.value);
        is_unlisted.then_some(default).into_iter().chain(listed.iter().cloned()).collect()
    }

    /// The lines of a `LIST`.
    pub fn entries(&self) -> &[ListEntry] {
        match self.props.get("Items") {
            Some(Prop::Entries(entries)) => entries,
            _ => &[],
        }
    }

    /// The picture of an `IMAGE`.
    pub fn image(&self) -> Option<Image> {
        let source =
            Some(self.text("Src")).filter(|_| self.component_type == ComponentType::Image)?;
        let (scheme, rest) = source.split_once(':')?;
        match scheme.to_lowercase().as_str() {
            "plugin" => {
                let path =
                    rest.strip_prefix("//")?.replace('\\', "/").trim_start_matches('/').to_owned();
                let is_inside = path.parse().is_ok_and(|it: PluginPath| it.is_relative())
                    && !path.contains(':')
                    && path.split('/').all(|it| it != "..");
                (is_inside && !path.is_empty()).then_some(Image::File(path))
            }
            "data" => Some(Image::Data(source)),
            _ => is_web_url(&source).then_some(Image::Remote(source)),
        }
    }

    /// Whether the user can give it a value.
    pub fn is_editable(&self) -> bool {
        let is_set = |prop| self.component_type.prop(prop).is_some() && self.flag(prop);
        self.component_type.is_input() && !is_set("ReadOnly") && !is_set("Disabled")
    }

    pub(crate) fn path_of(&self, prop: &str) -> KeyPath {
        self.path.join("Props").join(prop)
    }

    pub(super) fn default_item(&self) -> Item {
        match self.props.get("Default") {
            Some(Prop::Item(item)) => item.clone(),
            _ => self.listed_items().first().cloned().unwrap_or_default(),
        }
    }

    /// Sets the props that follow from others.
    pub(super) fn derive_props(&mut self) {
        if let Some(newer) = self.props.get("PreselectContentCleaner").cloned() {
            self.props.insert("PreselectContentCleanerAgent".to_owned(), newer);
        }
        if self.component_type != ComponentType::TextArea {
            return;
        }
        match self.integer("MaxLength") {
            Some(0) => {
                _ = self.props.insert("MaxLength".to_owned(), Prop::Integer(LONGEST_TEXT.into()))
            }
            Some(LONGEST_TEXT) | None => {}
            Some(most) => _ = self.props.insert("Counter".to_owned(), Prop::Integer(most.into())),
        }
        if self.integer("Counter").is_some() {
            self.props.insert("IsImmediate".to_owned(), Prop::Flag(true));
        }
    }

    fn listed_items(&self) -> &[Item] {
        match self.props.get("Items") {
            Some(Prop::Items(items)) => items,
            _ => &[],
        }
    }

    fn converted<T>(&self, prop: &str, convert: impl Fn(&Prop) -> Option<T>) -> Option<T> {
        let default = || convert(&Prop::Text(self.component_type.prop(prop)?.default.to_owned()));
        self.props.get(prop).and_then(&convert).or_else(default)
    }
}

/// Each of `components` and all inside it, in the order in which they are shown.
pub(super) fn walk(components: &[Component]) -> impl Iterator<Item = &Component> {
    let mut pending = Vec::from_iter(components.iter().rev());
    std::iter::from_fn(move || {
        let next = pending.pop()?;
        pending.extend(next.children.iter().rev());
        Some(next)
    })
}
