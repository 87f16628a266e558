//! The rules of reconciliation, written down once more and as plainly as possible.

use std::collections::{BTreeMap, BTreeSet};

use moonkeep_settings::Source;

/// Two plain settings, the two fields of a struct, and two entries of a merged map.
pub(super) const KEYS: [&str; 6] = [
    "Prefs.Width",
    "Prefs.Height",
    "Look.Font.Size",
    "Look.Font.Weight",
    "Look.Keys.a",
    "Look.Keys.b",
];
/// That struct and that map.
pub(super) const WHOLES: [&str; 2] = ["Look.Font", "Look.Keys"];
/// The positions of the struct's fields among the [`KEYS`].
pub(super) const FONT: [usize; 2] = [2, 3];
const DEFAULTS: [Option<u8>; 6] = [Some(0), Some(0), Some(0), Some(0), Some(0), None];

/// What a generated number stands for. Of a map, every fourth means that the entry is absent.
pub(super) fn meaning(key: usize, number: u8) -> Option<u8> {
    (key < 4 || !number.is_multiple_of(4)).then_some(number)
}

/// A location (0 is local, 1 deployed, 2 staged, 3 the system) and a folder in it, by its rank
/// among the paths.
pub(super) type Slot = (u8, u8);
pub(super) const SYSTEM: u8 = 3;

/// What a plugin's file says about one entry.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Entry<T> {
    Absent,
    Invalid,
    Valid(T),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Claim<T = u8> {
    pub(super) value: T,
    pub(super) editable: bool,
}

/// A claim on a whole struct or map, which may leave out each of its two parts.
pub(super) type Whole = Claim<[Option<u8>; 2]>;

/// Object 0 has the `Id` of the user's own object.
#[derive(Debug, Clone)]
pub(super) struct File {
    pub(super) id: u8,
    pub(super) priority: u8,
    pub(super) settings: [Entry<Claim>; 6],
    pub(super) wholes: [Entry<Whole>; 2],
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
    /// It is of a system plugin that is broken.
    is_unconfirmed: bool,
    settings: [Option<Claim>; 6],
    wholes: [Option<Whole>; 2],
    tag: Option<u8>,
    objects: [Option<u8>; 3],
}

impl Memory {
    /// A claim on a whole is one on each of its parts, unless the plugin names that part too.
    fn claim(&self, key: usize) -> Option<Claim<Option<u8>>> {
        let own = self.settings[key]
            .map(|it| Claim { value: meaning(key, it.value), editable: it.editable });
        own.or_else(|| {
            let Claim { value, editable } = self.wholes[(key / 2).checked_sub(1)?]?;
            let if_left_out = FONT.contains(&key).then_some(0);
            Some(Claim { value: value[key % 2].or(if_left_out), editable })
        })
    }
}

#[derive(Debug, Default)]
pub(super) struct Model {
    pub(super) files: BTreeMap<Slot, File>,
    memories: BTreeMap<Slot, Memory>,
    pub(super) own_values: [Option<u8>; 6],
    chosen_over_default: [bool; 6],
    /// The app's layers, weakest first.
    pub(super) layers: [[Option<u8>; 6]; 2],
    pub(super) own_tags: BTreeSet<u8>,
}

impl Model {
    pub(super) fn pass(&mut self) {
        let old = std::mem::take(&mut self.memories);
        let mut slots: Vec<Slot> = self.files.keys().copied().collect();
        let is_unconfirmed = |slot: &Slot| slot.0 == SYSTEM && self.files[slot].damage.is_some();
        slots.sort_by_key(|slot| (std::cmp::Reverse(slot.0), is_unconfirmed(slot), slot.1));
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
            let moved =
                elsewhere.min_by_key(|(_, it)| (!it.in_force, it.is_unconfirmed)).map(|(_, it)| it);
            let remembered = old.get(&slot).filter(|it| it.id == id).or(moved).cloned();
            let memory = match file.damage {
                None if is_the_plugin && slot.0 == SYSTEM => Some(learn(file, Memory::default())),
                None if is_the_plugin => Some(learn(file, remembered.unwrap_or_default())),
                _ => remembered.map(|it| Memory {
                    in_force: is_the_plugin,
                    is_unconfirmed: is_unconfirmed(&slot),
                    ..it
                }),
            };
            self.memories.extend(memory.map(|memory| (slot, memory)));
        }
    }

    /// The user replaces all stored records of system plugins with one of their own making.
    pub(super) fn forge(&mut self, folder: u8, file: &File) {
        self.memories.retain(|(location, _), _| *location != SYSTEM);
        self.memories.insert((SYSTEM, folder), learn(file, Memory::default()));
    }

    /// Whether the file of a system plugin that loads and counts has a claim on the key.
    pub(super) fn system_claims(&self, key: usize) -> bool {
        self.ranked().iter().any(|(slot, _)| {
            let file = &self.files[slot];
            slot.0 == SYSTEM
                && file.damage.is_none()
                && learn(file, Memory::default()).claim(key).is_some()
        })
    }

    /// Strongest first.
    fn ranked(&self) -> Vec<(Slot, &Memory)> {
        let mut ranked: Vec<_> = self.memories.iter().filter(|(_, it)| it.in_force).collect();
        ranked.sort_by_key(|((location, path), it)| {
            (*location, !it.is_unconfirmed, it.priority, *path)
        });
        ranked.into_iter().rev().map(|(slot, memory)| (*slot, memory)).collect()
    }

    fn strongest_claim(&self, key: usize) -> Option<(Claim<Option<u8>>, u8)> {
        self.ranked().into_iter().find_map(|(_, it)| Some((it.claim(key)?, it.id)))
    }

    pub(super) fn organization_claims(&self, key: usize) -> bool {
        self.ranked().iter().any(|((location, _), it)| *location > 0 && it.claim(key).is_some())
    }

    pub(super) fn is_locked(&self, key: usize) -> bool {
        self.strongest_claim(key).is_some_and(|(claim, _)| !claim.editable)
    }

    /// The value, its source and its plugin.
    pub(super) fn setting(&self, key: usize) -> (Option<u8>, Source, Option<u8>) {
        let of_layer = self.layers[1][key].or(self.layers[0][key]);
        match (self.strongest_claim(key), of_layer, self.own_values[key]) {
            (Some((claim, id)), ..) if !claim.editable => (claim.value, Source::Lock, Some(id)),
            (_, Some(value), _) => (Some(value), Source::AppLayer, None),
            (Some((claim, id)), ..) if !self.chosen_over_default[key] => {
                (claim.value, Source::EditableDefault, Some(id))
            }
            (.., Some(number)) => (meaning(key, number), Source::User, None),
            (.., None) => (DEFAULTS[key], Source::Default, None),
        }
    }

    /// Sets or, with `None`, resets. Says whether that was allowed.
    pub(super) fn choose(&mut self, key: usize, value: Option<u8>) -> bool {
        if self.is_locked(key) {
            return false;
        }
        let claim = self.strongest_claim(key);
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
        is_unconfirmed: false,
        settings: std::array::from_fn(|key| entry(file.settings[key], old.settings[key], false)),
        wholes: [0, 1].map(|key| entry(file.wholes[key], old.wholes[key], false)),
        tag: entry(file.tag, old.tag, false),
        objects: [0, 1, 2]
            .map(|n| entry(file.objects[n], old.objects[n], file.has_object_without_id)),
    }
}
