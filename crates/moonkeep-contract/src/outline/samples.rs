//! Values that a contract accepts, as one release spells them.

use moonkeep_value::{Key, Value};
use serde_json::Value as Json;

use super::lua::{Entry, Lua, prefixed, quoted};
use super::{Kind, Member, Outline, Table};
use crate::shape::{Existing, Form, MapKey, PathRules, Shape, StringRules, Variant};
use crate::union::{Case, Tag, case_of};
use crate::{Contract, Field, Id};

/// Makes the examples of one document.
pub(super) struct Sampler<'a> {
    outline: &'a Outline<'a>,
    /// The `Id` of the example in each table, which the other examples refer to.
    ids: Vec<Id>,
}

impl<'a> Sampler<'a> {
    pub(super) fn new(outline: &'a Outline<'a>, new_id: impl FnMut() -> Id) -> Self {
        Self { outline, ids: std::iter::repeat_with(new_id).take(outline.tables.len()).collect() }
    }

    /// The statement that fills `table`. It is a comment if it needs the author.
    pub(super) fn statement(&self, table: &Table<'_>) -> String {
        let mut entries = self.fields(table.contract, None);
        if table.is_list() {
            let id = Lua::Data(self.id_of(|it| it.name == table.name).to_string().into());
            entries.insert(0, Entry::required(Some("Id".into()), id));
        }
        comment_out_unsound(&mut entries, |entries| {
            let entry = Lua::Table(entries.to_vec()).to_value();
            (table.is_sound)(&if table.is_list() { Value::List(vec![entry]) } else { entry })
        });
        let place = format!("CONFIG[{}]", quoted(table.name));
        let place = if table.is_list() { format!("{place}[#{place}+1]") } else { place };
        statement(&place, &Lua::Table(entries))
    }

    /// `given`, else the field's example, else a default that shows something, else a made value.
    pub(super) fn field(&self, field: &Field, given: Option<&Json>) -> Lua {
        let default = field.default().filter(|default| !is_blank(default));
        let candidates = [given, field.contract.example.as_ref(), default];
        let mut usable = candidates.into_iter().flatten();
        (usable.find_map(|data| self.spelled(&field.contract, data, true)))
            .unwrap_or_else(|| self.made(&field.contract, &field.name))
    }

    /// The field's default, if it has one that the release can spell.
    pub(super) fn default(&self, field: &Field) -> Option<Lua> {
        self.spelled(&field.contract, field.default()?, false)
    }

    fn fields(&self, contract: &Contract, given: Option<&Json>) -> Vec<Entry> {
        let entry = |Member { name, field }| {
            let given = [given, contract.example.as_ref()].into_iter().flatten();
            let value = self.field(&field, given.filter_map(|it| it.get(&field.name)).next());
            let (key, is_optional) = (Some(Key::Name(name)), !field.required);
            Entry { key, is_optional, is_comment: is_optional && value.needs_author(), value }
        };
        self.outline.members(contract).into_iter().map(entry).collect()
    }

    /// Stored `data` as the release spells it. With `completes`, a struct gets its other fields.
    fn spelled(&self, contract: &Contract, data: &Json, completes: bool) -> Option<Lua> {
        let entries = match (&*contract.shape, data) {
            (_, Json::Null) => return None,
            (Shape::Enum(variants), _) => {
                return Some(Lua::Data(self.variant(variants, data.as_str()?)?.into()));
            }
            (Shape::Union(cases), _) => {
                let case = case_of(cases, data).filter(|it| self.has_case(it))?;
                return self.spelled(&case.contract, data, completes);
            }
            (Shape::Tuple(contracts), Json::Array(items)) => (contracts.iter().zip(items))
                .map(|(it, data)| Some(Entry::required(None, self.spelled(it, data, completes)?)))
                .collect::<Option<_>>()?,
            (Shape::List { item, .. }, Json::Array(items)) => (items.iter())
                .map(|data| Some(Entry::required(None, self.spelled(item, data, completes)?)))
                .collect::<Option<_>>()?,
            (Shape::Map { key, value }, Json::Object(entries)) => {
                let entry = |(name, data): (&String, _)| {
                    let key = match key {
                        MapKey::Text => name.as_str().into(),
                        MapKey::Integer { .. } => Key::Index(name.parse().ok()?),
                        MapKey::Enum(variants) => self.variant(variants, name)?.into(),
                    };
                    Some(Entry::required(Some(key), self.spelled(value, data, completes)?))
                };
                entries.iter().filter_map(entry).collect()
            }
            (Shape::Struct { .. }, Json::Object(_)) if completes => {
                self.fields(contract, Some(data))
            }
            (Shape::Struct { .. }, Json::Object(_)) => {
                let entry = |Member { name, field }| {
                    let value = self.spelled(&field.contract, &data[&field.name], false)?;
                    Some(Entry::required(Some(Key::Name(name)), value))
                };
                self.outline.members(contract).into_iter().filter_map(entry).collect()
            }
            _ => return Some(Lua::Data(data.clone())),
        };
        Some(Lua::Table(entries))
    }

    /// Whether the release has an alternative under its present name.
    fn has_case(&self, case: &Case) -> bool {
        let is_current =
            |it: &Variant| it.history.name_in(&it.name, self.outline.target) == Some(&it.name);
        case.variants().iter().all(is_current)
    }

    fn variant<'v>(&self, variants: &'v [Variant], name: &str) -> Option<&'v str> {
        let variant = variants.iter().find(|variant| variant.name == name)?;
        variant.history.name_in(&variant.name, self.outline.target)
    }

    /// The values of an enum, those first that do not just say "nothing".
    fn choices<'v>(&self, variants: &'v [Variant]) -> Vec<&'v str> {
        let mut names: Vec<_> = self.outline.values(variants).map(|(name, _)| name).collect();
        names.sort_by_key(|name| name.eq_ignore_ascii_case("none"));
        names
    }

    fn made(&self, contract: &Contract, label: &str) -> Lua {
        self.made_nth(contract, label, 0)
    }

    /// Each `n` gives another value where the contract allows it, for the items of a set.
    fn made_nth(&self, contract: &Contract, label: &str, n: u16) -> Lua {
        let example = contract.example.as_ref().filter(|_| n == 0);
        if let Some(example) = example.and_then(|it| self.spelled(contract, it, true)) {
            return example;
        }
        Lua::Data(match &*contract.shape {
            Shape::Any => return Lua::Table(Vec::new()),
            Shape::Bool => (n == 0).into(),
            Shape::Integer { range, advisory } => {
                let range = advisory.as_ref().unwrap_or(range);
                let first = (*range.start()).max(1);
                first.saturating_add(n.into()).min(*range.end()).into()
            }
            Shape::Number { range, .. } => {
                (range.start().max(1.0) + f64::from(n)).min(*range.end()).into()
            }
            Shape::String(rules) => self.string(rules, label, n).into(),
            Shape::Path(rules) => return path(rules),
            Shape::Secret => return Lua::Placeholder("ENC:v1:…".to_owned()),
            Shape::Enum(variants) => match self.choices(variants).get(usize::from(n)) {
                Some(name) => (*name).into(),
                None => return Lua::Placeholder(String::new()),
            },
            // An alternative with data shows more than a bare name does.
            Shape::Union(cases) => {
                let cases = cases.iter().filter(|it| self.has_case(it));
                return match cases.min_by_key(|it| matches!(it.tag, Tag::Names(_))) {
                    Some(case) => self.made_nth(&case.contract, label, 0),
                    None => Lua::Placeholder(String::new()),
                };
            }
            Shape::Tuple(items) => {
                return Lua::Table(
                    items.iter().map(|it| Entry::required(None, self.made(it, label))).collect(),
                );
            }
            Shape::List { item, length, .. } => {
                let count = (*length.start()).max(1).min(*length.end());
                let items = (0..=u16::MAX).take(count).map(|n| self.made_nth(item, label, n));
                return Lua::Table(items.map(|item| Entry::required(None, item)).collect());
            }
            Shape::Map { key, value } => {
                let key = match key {
                    MapKey::Text => Some("example".into()),
                    MapKey::Integer { .. } => Some(Key::Index(1)),
                    MapKey::Enum(variants) => self.choices(variants).first().map(|&it| it.into()),
                };
                let entry = key.map(|key| Entry::required(Some(key), self.made(value, label)));
                return Lua::Table(Vec::from_iter(entry));
            }
            Shape::Struct { .. } => return Lua::Table(self.fields(contract, None)),
        })
    }

    fn string(&self, rules: &StringRules, label: &str, n: u16) -> String {
        if rules.form == Form::Id || !rules.refers_to.is_empty() {
            let is_meant =
                |it: &Table<'_>| rules.refers_to.iter().any(|name| it.kind == Kind::Objects(name));
            return self.id_of(is_meant).to_string();
        }
        if rules.form == Form::Version {
            return format!("1.0.{n}");
        }
        let text = if n == 0 { format!("<{label}>") } else { format!("<{n} {label}>") };
        let length = text.chars().count().max(*rules.length.start()).min(*rules.length.end());
        text.chars().chain(std::iter::repeat('x')).take(length).collect()
    }

    fn id_of(&self, is_meant: impl Fn(&Table<'_>) -> bool) -> Id {
        self.outline.tables.iter().position(is_meant).map_or(Id::NIL, |index| self.ids[index])
    }
}

/// `place = value`, ended. It is a comment if it needs the author.
pub(super) fn statement(place: &str, value: &Lua) -> String {
    prefixed(if value.needs_author() { "-- " } else { "" }, &format!("{place} = {}", value.block()))
}

/// Keeps each optional field that is sound together with the required and the earlier ones.
fn comment_out_unsound(entries: &mut [Entry], is_sound: impl Fn(&[Entry]) -> bool) {
    if is_sound(entries) {
        return;
    }
    let is_open = |index: &usize| entries[*index].is_optional && !entries[*index].is_comment;
    let open: Vec<usize> = (0..entries.len()).filter(is_open).collect();
    open.iter().for_each(|&index| entries[index].is_comment = true);
    for index in open {
        entries[index].is_comment = false;
        entries[index].is_comment = !is_sound(entries);
    }
}

/// An absolute path is never looked up, so it works as it stands.
fn path(rules: &PathRules) -> Lua {
    let name = match (&rules.file_of, rules.existing) {
        (Some((extension, _)), _) => format!("example.{extension}"),
        (None, Some(Existing::Folder)) => "folder".to_owned(),
        (None, _) => "example".to_owned(),
    };
    match (rules.inside_plugin, rules.existing) {
        (true, Some(_)) => Lua::Placeholder(format!("assets/{name}")),
        (true, None) => Lua::Data(format!("assets/{name}").into()),
        (false, _) => Lua::Data(format!("/path/to/{name}").into()),
    }
}

fn is_blank(data: &Json) -> bool {
    match data {
        Json::Null => true,
        Json::String(text) => text.is_empty() || text.parse() == Ok(Id::NIL),
        Json::Array(items) => items.is_empty(),
        Json::Object(entries) => entries.is_empty(),
        Json::Bool(_) | Json::Number(_) => false,
    }
}
