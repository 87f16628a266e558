//! What a schema declares about a field that is left out, against what serde does.

use serde_json::{Map, Value as Json, json};

use super::{Fault, Faults, Place};
use crate::Registry;
use crate::markers::{SAMPLE_ID, SAMPLE_SECRET};
use crate::roots::Reread;
use crate::view::{Choice, Kind, View};

/// Checks that JSON which leaves out an optional field reads as the declared default, at every
/// depth of every stored root. A table that is left out must also read like one that is empty.
///
/// It builds the smallest document that reaches each field. Where a type's own `Deserialize`
/// demands more than its schema says, give the type a `#[schemars(example = …)]`.
///
/// # Errors
/// Names each field that reads otherwise.
pub fn defaults(registry: &Registry) -> Result<(), Faults> {
    let mut faults = Vec::new();
    for root in registry.iter() {
        let Some(reread) = root.reread else { continue };
        let schema = root.schema();
        let slot = Slot { place: Place::root(root.name()), pointer: String::new(), fill: &|it| it };
        Probe { reread, trail: Vec::new(), faults: &mut faults }.visit(View::root(&schema), &slot);
    }
    Faults::verdict(faults, "declare each default once, with `#[serde(default)]` on the struct")
}

/// A place in the smallest document that has it.
struct Slot<'a> {
    place: Place,
    pointer: String,
    /// Gives that document, with a value in the place.
    fill: &'a dyn Fn(Json) -> Json,
}

struct Probe<'a> {
    reread: Reread,
    trail: Vec<*const Json>,
    faults: &'a mut Vec<Fault>,
}

impl Probe<'_> {
    fn visit(&mut self, view: View<'_>, slot: &Slot<'_>) {
        if self.trail.contains(&view.identity()) {
            return;
        }
        self.trail.push(view.identity());
        for choice in view.choices() {
            match (choice.kind, smallest_of(&choice, &[])) {
                (Kind::Object, Some(smallest)) => self.object(view, &choice, &smallest, slot),
                (Kind::Array, Some(smallest)) => self.array(&choice, &smallest, slot),
                _ => {}
            }
        }
        self.trail.pop();
    }

    fn object(&mut self, view: View<'_>, object: &Choice<'_>, smallest: &Json, slot: &Slot<'_>) {
        if !smallest.is_object() {
            return;
        }
        match (self.reread)(&(slot.fill)(smallest.clone())) {
            // A table that is skipped when it is written cannot be looked at.
            Ok(read) => (read.pointer(&slot.pointer).into_iter())
                .for_each(|read| self.left_out(view, object, read, &slot.place)),
            Err(error) => {
                let cause = format!("it cannot be read from its required fields alone: {error}");
                return self.faults.push(slot.place.fault(cause));
            }
        }
        let key = sample_key(object);
        let fields = object.fields().map(|(name, field)| (name, name, field));
        for (label, key, inner) in fields.chain(object.map_values().map(|it| ("*", &*key, it))) {
            let fill = |value| {
                let mut whole = smallest.clone();
                whole[key] = value;
                (slot.fill)(whole)
            };
            let pointer = format!("{}/{}", slot.pointer, key.replace('~', "~0").replace('/', "~1"));
            self.visit(inner, &Slot { place: slot.place.field(label), pointer, fill: &fill });
        }
    }

    fn array(&mut self, array: &Choice<'_>, smallest: &Json, slot: &Slot<'_>) {
        let positions = array.positions();
        let is_tuple = !positions.is_empty();
        let parts = if is_tuple { positions } else { vec![array.items()] };
        for (index, inner) in parts.into_iter().enumerate() {
            let fill = |value| {
                let mut items = smallest.as_array().cloned().unwrap_or_default();
                items.resize(items.len().max(index + 1), Json::Null);
                items[index] = value;
                (slot.fill)(items.into())
            };
            let place = if is_tuple { slot.place.item(index) } else { slot.place.item("") };
            let pointer = format!("{}/{index}", slot.pointer);
            self.visit(inner, &Slot { place, pointer, fill: &fill });
        }
    }

    /// Judges what was `read` from an object with none of its optional fields.
    fn left_out(&mut self, view: View<'_>, object: &Choice<'_>, read: &Json, place: &Place) {
        let may_be_empty = object.fields().all(|(name, _)| !object.requires(name));
        let whole_default = view.get("default").filter(|it| it.is_object() && may_be_empty);
        for (name, field) in object.fields().filter(|(name, _)| !object.requires(name)) {
            let actual = field.in_order(&read[name]);
            let declared = field.get("default").unwrap_or(&Json::Null);
            let cause = match whole_default.map(|whole| &whole[name]) {
                _ if field.get("writeOnly").is_some() => continue,
                _ if actual != *declared => format!("its schema declares {declared}"),
                Some(other) if actual != *other => format!("as {other} if its table is left out"),
                _ => continue,
            };
            let cause = format!("left out, it reads as {actual}, but {cause}");
            self.faults.push(place.field(name).fault(cause));
        }
    }
}

/// The least that a schema accepts. There is none for a type that must contain itself.
fn smallest(view: View<'_>, trail: &[*const Json]) -> Option<Json> {
    if trail.contains(&view.identity()) {
        return None;
    }
    let trail = [trail, &[view.identity()]].concat();
    view.choices().iter().find_map(|choice| smallest_of(choice, &trail))
}

fn smallest_of(choice: &Choice<'_>, trail: &[*const Json]) -> Option<Json> {
    let example = choice.list("examples").and_then(<[_]>::last).filter(|it| !it.is_object());
    if let Some(given) = choice.constant.or(example) {
        return Some(given.clone());
    }
    let at_least = |keyword| choice.get(keyword).and_then(Json::as_u64).unwrap_or(0) as usize;
    Some(match choice.kind {
        Kind::Any | Kind::Null => Json::Null,
        Kind::Boolean => false.into(),
        Kind::Integer | Kind::Number => {
            choice.get("minimum").or(choice.get("maximum")).cloned().unwrap_or(json!(0))
        }
        Kind::String => {
            match (choice.get("x-marker").or(choice.get("format"))).and_then(Json::as_str) {
                Some("id" | "uuid") => SAMPLE_ID.to_string().into(),
                Some("secret") => SAMPLE_SECRET.into(),
                Some("version") => "1.0.0".into(),
                _ => "a".repeat(at_least("minLength").max(1)).into(),
            }
        }
        Kind::Array => {
            let parts = choice.positions().into_iter().chain(std::iter::repeat(choice.items()));
            parts.take(at_least("minItems")).map(|it| smallest(it, trail)).collect::<Option<_>>()?
        }
        Kind::Object => {
            let required = choice.fields().filter(|(name, _)| choice.requires(name));
            let entries = required.map(|(name, it)| Some((name.to_owned(), smallest(it, trail)?)));
            entries.collect::<Option<Map<_, _>>>()?.into()
        }
    })
}

/// A schema does not say that a map is keyed by IDs, so an ID serves wherever any text would.
fn sample_key(map: &Choice<'_>) -> String {
    match map.map_keys().and_then(|keys| smallest(keys, &[])) {
        Some(Json::String(key)) => key,
        _ if map.get("patternProperties").is_some() => "1".to_owned(),
        _ => SAMPLE_ID.to_string(),
    }
}
