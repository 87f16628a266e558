//! Holding a value against a schema. A fault names its place and never quotes the value.

use std::collections::HashSet;
use std::fmt::Display;

use moonkeep_value::{KeyPath, Value, nearest};
use serde_json::{Map, Value as Json};

use super::{Bound, Measure, Schema, Side, Type, slips};
use crate::text::{listed, shortened};

/// One walk over a value.
struct Walk {
    forgives: bool,
    /// Array positions count from 0, as the model that wrote them does.
    path: KeyPath,
    faults: Vec<String>,
}

impl Schema {
    /// Fills in defaults, mends plain slips, and says what is still wrong.
    pub(super) fn mend(&self, value: &mut Json) -> Vec<String> {
        let mut walk = Walk { forgives: true, path: KeyPath::root(), faults: Vec::new() };
        walk.visit(self, value);
        walk.faults
    }
}

impl Walk {
    fn visit(&mut self, schema: &Schema, value: &mut Json) {
        if schema.is_impossible {
            return self.fault("is not allowed");
        }
        if !schema.types.is_empty() && !schema.types.iter().any(|it| it.holds(value)) {
            let meant = schema.types.iter().find_map(|it| slips::convert(value, *it));
            let Some(meant) = meant.filter(|_| self.forgives) else {
                let nouns: Vec<&str> = schema.types.iter().map(|it| it.noun()).collect();
                let found = Type::of(value).noun();
                return self.fault(format!("must be {}, found {found}", nouns.join(" or ")));
            };
            *value = meant;
        }
        if let Some(choices) = &schema.choices
            && !choices.iter().any(|choice| slips::is_same(choice, value))
        {
            match slips::choice(value, choices).filter(|_| self.forgives) {
                Some(meant) => *value = meant.clone(),
                None => return self.fault(format!("must be one of {}", listed(choices))),
            }
        }
        match value {
            Json::Array(items) => self.array(schema, items),
            Json::Object(entries) => self.object(schema, entries),
            Json::String(text) => {
                if let Some(pattern) = schema.pattern.as_ref().filter(|it| !it.is_match(text)) {
                    self.fault(format!("must match `{pattern}`"));
                }
            }
            _ => {}
        }
        for demand in schema.bounds.iter().filter_map(|bound| bound.unmet_by(value)) {
            self.fault(demand);
        }
        schema.all_of.iter().for_each(|branch| self.visit(branch, value));
        self.choose(&schema.any_of, usize::MAX, value);
        self.choose(&schema.one_of, 1, value);
    }

    fn array(&mut self, schema: &Schema, items: &mut [Json]) {
        if let Some(rules) = &schema.items {
            (0..).zip(&mut *items).for_each(|(index, item)| self.inside(index, rules, item));
        }
        let mut seen = HashSet::new();
        // `Value` orders the keys of objects, so equal items print alike.
        if schema.has_unique_items
            && !items.iter().all(|item| seen.insert(format!("{:?}", Value::from(item))))
        {
            self.fault("must not hold an item twice");
        }
    }

    fn object(&mut self, schema: &Schema, entries: &mut Map<String, Json>) {
        if self.forgives {
            slips::mend_entries(schema, entries);
        }
        for (name, value) in entries.iter_mut() {
            match schema.properties.get(name).or(schema.other_properties.as_deref()) {
                Some(rules) if rules.is_impossible => {
                    let meant = nearest(name, schema.properties.keys().map(String::as_str));
                    let help = meant.map(|it| format!(" (did you mean `{it}`?)"));
                    let complaint = format!("is not known{}", help.unwrap_or_default());
                    self.fault_at(&shortened(name), complaint);
                }
                Some(rules) => self.inside(name.as_str(), rules, value),
                None => {}
            }
        }
        for (name, rules) in &schema.properties {
            if let Some(default) = &rules.default {
                entries.entry(name).or_insert_with(|| default.clone());
            }
        }
        for name in schema.required.iter().filter(|name| !entries.contains_key(*name)) {
            self.fault_at(name, "is missing");
        }
    }

    /// A branch that fits the value as it is beats one that fits only after mending.
    fn choose(&mut self, branches: &[Schema], most: usize, value: &mut Json) {
        if branches.is_empty() {
            return;
        }
        let attempt = |branch: &Schema, forgives: bool| {
            let mut walk = Self { forgives, path: self.path.clone(), faults: Vec::new() };
            let mut copy = value.clone();
            walk.visit(branch, &mut copy);
            walk.faults.into_iter().next().map_or(Ok(copy), Err)
        };
        let mut attempts: Vec<_> = branches.iter().map(|it| attempt(it, false)).collect();
        if self.forgives && attempts.iter().all(Result::is_err) {
            attempts = branches.iter().map(|it| attempt(it, true)).collect();
        }
        let faults: Vec<String> = attempts.iter().filter_map(|it| it.clone().err()).collect();
        let mut fitting = attempts.into_iter().flatten();
        match fitting.next() {
            None => self.faults.push(faults.join(", or ")),
            Some(_) if fitting.count() >= most => self.fault("must fit only one of its forms"),
            Some(fitted) => *value = fitted,
        }
    }

    fn inside(&mut self, key: impl Into<moonkeep_value::Key>, schema: &Schema, value: &mut Json) {
        self.path.push(key);
        self.visit(schema, value);
        self.path.pop();
    }

    fn fault_at(&mut self, name: &str, complaint: impl Display) {
        self.faults.push(format!("`{}` {complaint}", self.path.join(name)));
    }

    fn fault(&mut self, complaint: impl Display) {
        self.faults.push(match self.path.keys() {
            [] => format!("the value {complaint}"),
            _ => format!("`{}` {complaint}", self.path),
        });
    }
}

impl Bound {
    fn unmet_by(self, value: &Json) -> Option<String> {
        let (size, verb, unit) = match self.measure {
            Measure::Value => (value.as_f64()?, "be", ""),
            Measure::Characters => (value.as_str()?.chars().count() as f64, "have", " characters"),
            Measure::Items => (value.as_array()?.len() as f64, "have", " items"),
            Measure::Properties => (value.as_object()?.len() as f64, "have", " properties"),
        };
        let (is_met, side) = match self.side {
            Side::AtLeast => (size >= self.limit, "at least"),
            Side::Above => (size > self.limit, "more than"),
            Side::AtMost => (size <= self.limit, "at most"),
            Side::Below => (size < self.limit, "less than"),
        };
        (!is_met).then(|| format!("must {verb} {side} {}{unit}", self.limit))
    }
}
