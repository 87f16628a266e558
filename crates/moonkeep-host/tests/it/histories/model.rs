//! The rules of reconciliation, written down once more and as plainly as possible.

use std::collections::{BTreeMap, BTreeSet};

use moonkeep_settings::Source;

pub(super) const KEYS: [&str; 2] = ["Prefs.Width", "Prefs.Height"];

/// A location (0 is local, 1 deployed, 2 staged) and a folder in it, by its rank among the paths.
pub(super) type Slot = (u8, u8);

/// What a plugin's file says about one entry.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Entry<T> {
    Absent,
    Invalid,
    Valid(T),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Claim {
    pub(super) value: u8,
    pub(super) editable: bool,
}

/// Object 0 has the `Id` of the user's own object.
#[derive(Debug, Clone)]
pub(super) struct File {
    pub(super) id: u8,
    pub(super) priority: u8,
    pub(super) settings: [Entry<Claim>; 2],
    pub(super) tag: Entry<u8>,
    pub(super) objects: [Entry<u8>; 3],
    pub(super) has_object_without_id: bool,
    pub(super) damage: Option<Damage>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Damage {
    SyntaxError,
    /// Not even the `ID` is left.
    Garbage,
}

/// A plugin's last good contribution.
#[derive(Debug, Clone, Default)]
struct Memory {
    id: u8,
    priority: u8,
    in_force: bool,
    settings: [Option<Claim>; 2],
    tag: Option<u8>,
    objects: [Option<u8>; 3],
}

#[derive(Debug, Default)]
pub(super) struct Model {
    pub(super) files: BTreeMap<Slot, File>,
    memories: BTreeMap<Slot, Memory>,
    pub(super) own_values: [Option<u8>; 2],
    chosen_over_default: [bool; 2],
    pub(super) own_tags: BTreeSet<u8>,
}

impl Model {
    pub(super) fn pass(&mut self) {
        let old = std::mem::take(&mut self.memories);
        let mut slots: Vec<Slot> = self.files.keys().copied().collect();
        slots.sort_by_key(|(location, path)| (std::cmp::Reverse(*location), *path));
        let mut earlier: Vec<(u8, u8)> = Vec::new();
        for slot in slots {
            let file = &self.files[&slot];
            let id = match (file.damage, old.get(&slot)) {
                (Some(_), Some(memory)) => memory.id,
                (Some(Damage::Garbage), None) => continue,
                _ => file.id,
            };
            let is_the_plugin = !earlier.iter().any(|(_, other)| *other == id);
            let is_first_here = !earlier.contains(&(slot.0, id));
            earlier.push((slot.0, id));

            let elsewhere =
                old.iter().filter(|(at, it)| at.0 == slot.0 && it.id == id && is_first_here);
            let moved = elsewhere.min_by_key(|(_, it)| !it.in_force).map(|(_, it)| it);
            let remembered = old.get(&slot).filter(|it| it.id == id).or(moved).cloned();
            let memory = match file.damage {
                None if is_the_plugin => Some(learn(file, remembered.unwrap_or_default())),
                _ => remembered.map(|it| Memory { in_force: is_the_plugin, ..it }),
            };
            self.memories.extend(memory.map(|memory| (slot, memory)));
        }
    }

    /// Strongest first.
    fn ranked(&self) -> Vec<(Slot, &Memory)> {
        let mut ranked: Vec<_> = self.memories.iter().filter(|(_, it)| it.in_force).collect();
        ranked.sort_by_key(|((location, path), it)| (*location, it.priority, *path));
        ranked.into_iter().rev().map(|(slot, memory)| (*slot, memory)).collect()
    }

    fn strongest_claim(&self, key: usize) -> Option<(Claim, u8)> {
        self.ranked().into_iter().find_map(|(_, it)| Some((it.settings[key]?, it.id)))
    }

    pub(super) fn organization_claims(&self, key: usize) -> bool {
        self.ranked().iter().any(|((location, _), it)| *location > 0 && it.settings[key].is_some())
    }

    /// The value, its source and its plugin.
    pub(super) fn setting(&self, key: usize) -> (u8, Source, Option<u8>) {
        match (self.strongest_claim(key), self.own_values[key]) {
            (Some((claim, id)), _) if !claim.editable => (claim.value, Source::Lock, Some(id)),
            (Some((claim, id)), _) if !self.chosen_over_default[key] => {
                (claim.value, Source::EditableDefault, Some(id))
            }
            (_, Some(value)) => (value, Source::User, None),
            (_, None) => (0, Source::Default, None),
        }
    }

    /// Sets or, with `None`, resets. Says whether that was allowed.
    pub(super) fn choose(&mut self, key: usize, value: Option<u8>) -> bool {
        let claim = self.strongest_claim(key);
        if claim.is_some_and(|(claim, _)| !claim.editable) {
            return false;
        }
        self.own_values[key] = value;
        self.chosen_over_default[key] =
            value.is_some() && (self.chosen_over_default[key] || claim.is_some());
        true
    }

    pub(super) fn tags(&self) -> BTreeSet<u8> {
        self.ranked().iter().filter_map(|(_, it)| it.tag).chain(self.own_tags.clone()).collect()
    }

    pub(super) fn choose_tags(&mut self, tags: &BTreeSet<u8>) {
        let only_contributed = &self.tags() - &self.own_tags;
        self.own_tags = tags - &only_contributed;
    }

    /// The version of an object that a plugin holds, and that plugin.
    pub(super) fn managed_object(&self, object: usize) -> Option<(u8, u8)> {
        self.ranked().into_iter().find_map(|(_, it)| Some((it.objects[object]?, it.id)))
    }
}

fn learn(file: &File, old: Memory) -> Memory {
    fn entry<T>(entry: Entry<T>, old: Option<T>, keep_absent: bool) -> Option<T> {
        match entry {
            Entry::Valid(value) => Some(value),
            Entry::Invalid => old,
            Entry::Absent => old.filter(|_| keep_absent),
        }
    }
    Memory {
        id: file.id,
        priority: file.priority,
        in_force: true,
        settings: [0, 1].map(|key| entry(file.settings[key], old.settings[key], false)),
        tag: entry(file.tag, old.tag, false),
        objects: [0, 1, 2]
            .map(|n| entry(file.objects[n], old.objects[n], file.has_object_without_id)),
    }
}
