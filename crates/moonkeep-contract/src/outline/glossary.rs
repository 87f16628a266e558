//! The enums and nested structs of an outline, each once and with a name.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde_json::Value as Json;

use super::Outline;
use crate::shape::{MapKey, Shape, Variant};
use crate::union::Tag;
use crate::view::View;
use crate::{Contract, Field};

#[derive(Default)]
pub(super) struct Glossary<'a> {
    pub(super) terms: BTreeMap<String, Term<'a>>,
    names: HashMap<*const Shape, String>,
}

pub(super) struct Term<'a> {
    pub(super) description: Option<String>,
    pub(super) content: Content<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Content<'a> {
    Values(&'a [Variant]),
    Fields(&'a Contract),
}

impl<'a> Glossary<'a> {
    pub(super) fn of(outline: &Outline<'a>) -> Self {
        let roots = (outline.manifest.map(|it| ("Manifest", it)).into_iter())
            .chain(outline.plugin_types.iter().copied())
            .chain(outline.sections.iter().copied())
            .chain(outline.tables.iter().map(|table| (table.name, table.contract)));
        let mut glossary = Self::default();
        for (name, contract) in roots {
            let schema = contract.with_names.map(|generate| generate()).unwrap_or_default();
            glossary.add_fields(outline, &schema, name, contract);
        }
        glossary
    }

    /// The name of an enum, of a struct, or of the enum that keys a map.
    pub(super) fn name_of(&self, contract: &Contract) -> &str {
        self.names.get(&Arc::as_ptr(&contract.shape)).map_or("", String::as_str)
    }

    fn add_fields(&mut self, outline: &Outline<'_>, schema: &Json, place: &str, of: &'a Contract) {
        let is_in_release = |it: &&Field| outline.has(&it.name, &it.contract);
        for field in of.fields().iter().filter(is_in_release) {
            self.add(outline, schema, &format!("{place}.{}", field.name), &field.contract);
        }
    }

    fn add(&mut self, outline: &Outline<'_>, schema: &Json, place: &str, contract: &'a Contract) {
        match &*contract.shape {
            Shape::Enum(variants) => {
                _ = self.name(schema, place, contract, Content::Values(variants))
            }
            Shape::List { item, .. } => self.add(outline, schema, place, item),
            Shape::Tuple(items) => items.iter().for_each(|it| self.add(outline, schema, place, it)),
            // A tagged alternative has no name, and is spelled out where it is used.
            Shape::Union(cases) => {
                for (number, case) in (1..).zip(cases) {
                    match &case.tag {
                        Tag::Names(_) => {}
                        Tag::Key(variant) | Tag::Field(_, variant) => {
                            let skipped = usize::from(matches!(case.tag, Tag::Field(..)));
                            for field in &case.contract.fields()[skipped..] {
                                let place = match case.tag {
                                    Tag::Key(_) => format!("{place}.{}", variant.name),
                                    _ => format!("{place}.{}.{}", variant.name, field.name),
                                };
                                self.add(outline, schema, &place, &field.contract);
                            }
                        }
                        Tag::None => self.add(
                            outline,
                            schema,
                            &format!("{place}.Form{number}"),
                            &case.contract,
                        ),
                    }
                }
            }
            Shape::Map { key, value } => {
                if let MapKey::Enum(variants) = key {
                    self.name(schema, &format!("{place}.Key"), contract, Content::Values(variants));
                }
                self.add(outline, schema, place, value);
            }
            Shape::Struct { .. } => {
                let name = self.name(schema, place, contract, Content::Fields(contract));
                self.add_fields(outline, schema, &name, contract);
            }
            _ => {}
        }
    }

    /// A term is called as its Rust type is. Where that name is unknown or taken, or the field
    /// allows only a part of the type, it is called after the `place` where it is used.
    fn name(&mut self, schema: &Json, place: &str, of: &Contract, content: Content<'a>) -> String {
        let is_free =
            |name: &str| self.terms.get(name).is_none_or(|it| it.content.is_like(content));
        let declared = (schema["$defs"].as_object().into_iter().flatten()).find(|(name, it)| {
            is_free(name) && members(View::root(schema).at(it)) == content.members()
        });
        let alike = self.terms.iter().find(|(_, term)| term.content.is_like(content));
        let name = declared.map(|(name, _)| name).or(alike.map(|(name, _)| name));
        let name = name.map_or(place, String::as_str).to_owned();
        let description =
            declared.and_then(|(_, it)| it["description"].as_str().map(str::to_owned));
        let term = self.terms.entry(name.clone()).or_insert(Term { description: None, content });
        term.description = term.description.take().or(description);
        self.names.insert(Arc::as_ptr(&of.shape), name.clone());
        name
    }
}

impl<'a> Content<'a> {
    fn members(self) -> BTreeSet<&'a str> {
        match self {
            Self::Values(variants) => variants.iter().map(|it| it.name.as_str()).collect(),
            Self::Fields(contract) => contract.fields().iter().map(|it| it.name()).collect(),
        }
    }

    fn is_like(self, other: Self) -> bool {
        match (self, other) {
            (Self::Values(these), Self::Values(those)) => these == those,
            (Self::Fields(this), Self::Fields(that)) => {
                let (these, those) = (this.fields().iter(), that.fields().iter());
                these
                    .map(|it| (&it.name, it.contract.schema()))
                    .eq(those.map(|it| (&it.name, it.contract.schema())))
            }
            _ => false,
        }
    }
}

/// The names of a schema's values or fields.
fn members(view: View<'_>) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    for choice in view.choices() {
        names.extend(choice.constant.and_then(Json::as_str));
        names.extend(choice.fields().map(|(name, _)| name));
    }
    names
}
