//! Two versions of a contract.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::limits::{limit, tighter};
use super::{Fault, Faults, Place};
use crate::roots::ROLE;
use crate::view::{Choice, Kind, View};

/// Attributes that take something from a field's users when they appear.
const RESTRICTIONS: &[&str] = &[
    "x-additive",
    "x-no-override",
    "x-organization-only",
    "x-removed-after",
    "x-strict",
    "x-user-only",
];

/// Checks that the `current` schemas break nobody who relies on the `released` ones. Both come
/// from [`Registry::schemas`](crate::Registry::schemas).
///
/// | Change | Stored | Printed |
/// |---|---|---|
/// | A schema, field or enum value is added | passes | passes |
/// | One is removed, or a value is retyped | breaks | breaks |
/// | One is renamed, with [`formerly`](crate::policy::formerly) | passes | breaks |
/// | A field becomes required or loses null, or a range narrows | breaks | passes |
/// | A field becomes optional or gains null, or a range widens | passes | breaks |
/// | A default changes, or a [`policy`](crate::policy) tightens | breaks | passes |
///
/// # Errors
/// Names each breaking change by its path.
pub fn compatible(
    released: &BTreeMap<String, Json>,
    current: &BTreeMap<String, Json>,
) -> Result<(), Faults> {
    let mut faults = Vec::new();
    for (name, old) in released {
        let place = Place::root(name);
        match current.get(name) {
            Some(new) => {
                let comparison = Comparison { is_stored: old[ROLE] != "printed", trail: &[] };
                faults.extend(comparison.values(View::root(old), View::root(new), &place));
            }
            None => faults.push(place.fault("the schema is removed")),
        }
    }
    Faults::verdict(faults, "undo these changes, or make them as additions beside what is released")
}

#[derive(Clone, Copy)]
struct Comparison<'t> {
    is_stored: bool,
    /// The pairs of schemas that are being compared further out.
    trail: &'t [(*const Json, *const Json)],
}

impl Comparison<'_> {
    /// Who reads what the other wrote. A new build reads old files; an old script reads new output.
    fn reader_and_writer<T>(self, old: T, new: T) -> (T, T) {
        if self.is_stored { (new, old) } else { (old, new) }
    }

    fn values(self, old: View<'_>, new: View<'_>, place: &Place) -> Vec<Fault> {
        let pair = (old.identity(), new.identity());
        if self.trail.contains(&pair) {
            return Vec::new();
        }
        let inner =
            Comparison { is_stored: self.is_stored, trail: &[self.trail, &[pair]].concat() };
        let (old, new) = (old.choices(), new.choices());
        let (readable, written) = self.reader_and_writer(&old, &new);
        if !written.iter().all(|it| readable.iter().any(|reader| reader.kind.covers(it.kind))) {
            return vec![place.fault(format!(
                "its type changed from {} to {}",
                kinds(&old),
                kinds(&new)
            ))];
        }
        if old.iter().chain(&new).any(|choice| choice.kind == Kind::Any) {
            return Vec::new();
        }
        let is_plain =
            |all: &[Choice<'_>]| all.iter().filter(|it| it.kind == Kind::Object).count() < 2;
        let by_name = !(is_plain(&old) && is_plain(&new));
        let old = old.iter().filter(|choice| choice.kind != Kind::Null);
        old.flat_map(|choice| inner.choice(choice, &new, by_name, place)).collect()
    }

    /// Looks for the successor of `old` among the `new` choices.
    fn choice(
        self,
        old: &Choice<'_>,
        new: &[Choice<'_>],
        by_name: bool,
        place: &Place,
    ) -> Vec<Fault> {
        let related = new.iter().filter(|it| it.kind.covers(old.kind) || old.kind.covers(it.kind));
        if let Some(value) = old.constant {
            let is_retired = |it: &Choice<'_>| it.own("x-removed-after").is_some();
            let mut successors = related.filter(|it| is_retired(old) || !is_retired(it));
            let stays = successors.any(|it| self.stands_for(it, value));
            return Vec::from_iter(
                (!stays).then(|| place.fault(format!("the value {value} is gone"))),
            );
        }
        let variant = old.variant().filter(|_| by_name);
        let successors = related.clone().filter(|it| it.constant.is_none());
        let successors = successors.filter(|it| variant.is_none() || it.variant() == variant);
        let closest = successors.map(|new| self.within_type(old, new, place)).min_by_key(Vec::len);
        closest.unwrap_or_else(|| match (variant, related.count()) {
            (Some(name), _) => vec![place.fault(format!("the variant {name:?} is gone"))],
            (None, 0) => vec![place.fault(format!("it is no longer of type {}", old.kind.name()))],
            _ if self.is_stored => vec![place.fault("it now takes only certain values")],
            _ => Vec::new(),
        })
    }

    fn stands_for(self, new: &Choice<'_>, old: &Json) -> bool {
        let is_renamed = || former_names(new.own("x-formerly")).any(|name| old == name);
        new.constant.is_none_or(|value| value == old) || self.is_stored && is_renamed()
    }

    fn within_type(self, old: &Choice<'_>, new: &Choice<'_>, place: &Place) -> Vec<Fault> {
        let (reader, writer) = self.reader_and_writer(old, new);
        let change = |keyword| changed(keyword, limit(old, keyword), limit(new, keyword));
        let mut faults: Vec<Fault> =
            tighter(reader, writer).into_iter().map(|it| place.fault(change(it))).collect();
        if old.kind == Kind::Array {
            for (index, (old, new)) in old.positions().into_iter().zip(new.positions()).enumerate()
            {
                faults.extend(self.values(old, new, &place.item(index)));
            }
            faults.extend(self.values(old.items(), new.items(), &place.item("")));
        } else if old.kind == Kind::Object {
            faults.extend(self.fields(old, new, place));
            faults.extend(self.entries(old, new, place));
        }
        faults
    }

    fn fields(self, old: &Choice<'_>, new: &Choice<'_>, place: &Place) -> Vec<Fault> {
        let mut faults = Vec::new();
        let mut succeeding = Vec::new();
        for (name, before) in old.fields() {
            let place = place.field(name);
            let Some((new_name, after)) = self.successor(name, new) else {
                faults.push(place.fault("the field is removed"));
                continue;
            };
            succeeding.push(new_name);
            match (old.requires(name), new.requires(new_name), self.is_stored) {
                (false, true, true) => faults.push(place.fault("the field is now required")),
                (true, false, false) => faults.push(place.fault("the field may now be absent")),
                (false, false, true) => faults.extend(self.default(before, after, &place)),
                _ => {}
            }
            if self.is_stored {
                faults.extend(policy(before, after).into_iter().map(|cause| place.fault(cause)));
            }
            faults.extend(self.values(before, after, &place));
        }
        for (name, _) in new.fields().filter(|(name, _)| !succeeding.contains(name)) {
            if self.is_stored && new.requires(name) {
                faults.push(place.field(name).fault("the field is new, and required"));
            }
        }
        faults
    }

    fn successor<'a>(self, name: &str, new: &Choice<'a>) -> Option<(&'a str, View<'a>)> {
        // A setting's former name begins with its section.
        let is_former = |former: &str| former.rsplit('.').next() == Some(name);
        let renamed = |(_, it): &(_, View<'_>)| former_names(it.get("x-formerly")).any(is_former);
        let same = new.fields().find(|(other, _)| *other == name);
        same.or_else(|| new.fields().find(renamed).filter(|_| self.is_stored))
    }

    /// The keys that are not fields.
    fn entries(self, old: &Choice<'_>, new: &Choice<'_>, place: &Place) -> Vec<Fault> {
        let place = place.field("*");
        let (reader, writer) = self.reader_and_writer(old, new);
        let is_closed =
            |it: &Choice<'_>| it.get("additionalProperties").is_some_and(|it| it == false);
        let mut faults = match (old.map_values(), new.map_values()) {
            (Some(old), Some(new)) => self.values(old, new, &place),
            (Some(_), None) => return vec![place.fault("other keys are no longer kept")],
            (None, _) => Vec::new(),
        };
        if let (Some(old), Some(new)) = (old.map_keys(), new.map_keys()) {
            faults.extend(self.values(old, new, &place));
        } else if reader.map_keys().is_some()
            || key_pattern(reader).is_some_and(|it| key_pattern(writer) != Some(it))
            || self.is_stored && is_closed(reader) && !is_closed(writer)
        {
            faults.push(place.fault("the keys that are allowed have changed"));
        }
        faults
    }

    fn default(self, old: View<'_>, new: View<'_>, place: &Place) -> Option<Fault> {
        let (before, after) = (old.get("default"), new.get("default"));
        let data = |default: Option<&Json>| default.cloned().unwrap_or_default();
        let is_same = self.means_the_same((old, &data(before)), (new, &data(after)));
        (!is_same).then(|| place.fault(changed("default", before.cloned(), after.cloned())))
    }

    /// A default is the same if it differs only by fields that came, went or were renamed.
    fn means_the_same(self, old: (View<'_>, &Json), new: (View<'_>, &Json)) -> bool {
        let (before, after) = (old.1, new.1);
        let (Some(old), Some(new)) = (old.0.choice_for(before), new.0.choice_for(after)) else {
            return before == after;
        };
        match (before, after) {
            (Json::Array(before), Json::Array(after)) => {
                let same = |(a, b)| self.means_the_same((old.items(), a), (new.items(), b));
                before.len() == after.len() && before.iter().zip(after).all(same)
            }
            (Json::Object(_), Json::Object(_)) if old.map_values().is_none() => {
                let is_same = |(name, field)| {
                    self.successor(name, &new).is_none_or(|(new_name, successor)| {
                        self.means_the_same((field, &before[name]), (successor, &after[new_name]))
                    })
                };
                old.variant() == new.variant() && old.fields().all(is_same)
            }
            (Json::Number(_), Json::Number(_)) => before.as_f64() == after.as_f64(),
            _ => before == after || new.constant.is_some() && self.stands_for(&new, before),
        }
    }
}

/// What a field's attributes now forbid.
fn policy(old: View<'_>, new: View<'_>) -> Vec<String> {
    let gained = RESTRICTIONS.iter().filter(|it| old.get(it).is_none() && new.get(it).is_some());
    let only_in = |one: View<'_>, other: View<'_>, keyword| {
        let list = |view: View<'_>| view.get(keyword).and_then(Json::as_array).cloned();
        let others = list(other).unwrap_or_default();
        // A former name comes with its last release, which may be corrected.
        let name = |it: &Json| it.get(0).unwrap_or(it).clone();
        list(one)
            .into_iter()
            .flatten()
            .filter(move |it| others.iter().all(|other| name(other) != name(it)))
    };
    (gained.map(|keyword| format!("the field is now `{keyword}`")))
        .chain(only_in(new, old, "x-except").map(|it| format!("the value {it} is gone")))
        .chain(
            only_in(old, new, "x-formerly").map(|it| format!("the former name {} is gone", it[0])),
        )
        .collect()
}

fn key_pattern<'a>(map: &Choice<'a>) -> Option<&'a String> {
    map.get("patternProperties")?.as_object()?.keys().next()
}

fn former_names(keyword: Option<&Json>) -> impl Iterator<Item = &str> {
    keyword.and_then(Json::as_array).into_iter().flatten().filter_map(|entry| entry[0].as_str())
}

fn changed(keyword: &str, old: Option<Json>, new: Option<Json>) -> String {
    let show = |value: Option<Json>| value.map_or("none".to_owned(), |it| it.to_string());
    format!("`{keyword}` changed from {} to {}", show(old), show(new))
}

fn kinds(choices: &[Choice<'_>]) -> String {
    let mut names: Vec<&str> = choices.iter().map(|choice| choice.kind.name()).collect();
    names.dedup();
    names.join(" or ")
}
