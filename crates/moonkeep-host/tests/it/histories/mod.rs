//! Random histories of real plugin folders, held against a [`Model`].

mod model;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;

use moonkeep_contract::Id;
use moonkeep_contract::policy::merged;
use moonkeep_host::{Host, HostBuilder, PluginState};
use moonkeep_plugins::Authority;
use moonkeep_settings::AppLayer;
use proptest::array::{uniform2, uniform6};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use self::model::{Claim, Damage, Entry, FONT, File, KEYS, Model, SYSTEM, Slot, WHOLES, meaning};
use crate::support::{Note, Prefs, Scratch, app, configuration, id};

/// The last is in a folder of its own, and not in the home.
const LOCATIONS: [&str; 4] = ["plugins", "plugins/.config", "plugins/.config-tests", "plugins"];
/// In order if letter case is ignored, and only then.
const FOLDERS: [&str; 3] = ["a", "B", "c"];

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
struct Look {
    font: Font,
    #[schemars(transform = merged)]
    keys: BTreeMap<String, u8>,
}

impl Default for Look {
    fn default() -> Self {
        Self { font: Font::default(), keys: [("a".to_owned(), 0)].into() }
    }
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
struct Font {
    size: u8,
    weight: u8,
}

/// A change to the folders. The numbers pick among the plugins that exist.
#[derive(Debug, Clone)]
enum Deed {
    Deploy(Slot, File),
    Edit(usize, File),
    Break(usize, Damage),
    Mend(usize),
    Rename(usize, Slot),
    Duplicate(usize, Slot),
    Remove(usize),
}

#[derive(Debug, Clone)]
enum Step {
    Reload(Vec<Deed>),
    Restart(Vec<Deed>),
    /// Stores what this file says as the record of a folder of the system, and restarts. With
    /// the damage, that folder's plugin breaks at the same time.
    Forge(u8, File, Option<Damage>),
    Choose(usize, Option<u8>),
    /// Sets the whole struct, with its locked fields as they are, or resets it.
    ChooseFont(Option<u8>),
    ChooseTags(BTreeSet<u8>),
    ReplaceLayers([[Option<u8>; 6]; 2]),
}

fn entry<T: Strategy<Value: Clone>>(value: T) -> impl Strategy<Value = Entry<T::Value>> {
    (0..6, value).prop_map(|(kind, value)| match kind {
        0 | 1 => Entry::Absent,
        2 => Entry::Invalid,
        _ => Entry::Valid(value),
    })
}

fn file() -> impl Strategy<Value = File> {
    let claim =
        entry((1..9_u8, any::<bool>()).prop_map(|(value, editable)| Claim { value, editable }));
    let whole = (uniform2(prop::option::of(1..9_u8)), any::<bool>())
        .prop_map(|(value, editable)| Claim { value, editable });
    // Half of the files name no part, so that their wholes stay in one piece.
    let claims = (uniform6(claim), any::<bool>(), uniform2(entry(whole))).prop_map(
        |(mut settings, names_parts, wholes)| {
            if !names_parts {
                settings[2..].fill(Entry::Absent);
            }
            (settings, wholes)
        },
    );
    let objects = [entry(1..9_u8), entry(1..9), entry(1..9)];
    (1..5_u8, 0..2_u8, claims, entry(1..5_u8), objects, prop::bool::weighted(0.15)).prop_map(
        |(id, priority, (settings, wholes), tag, objects, has_object_without_id)| File {
            id,
            priority,
            settings,
            wholes,
            tag,
            objects,
            has_object_without_id,
            damage: None,
        },
    )
}

fn step() -> impl Strategy<Value = Step> {
    let (slot, which) = (|| (0..=SYSTEM, 0..3_u8), || 0..9_usize);
    let damage = prop::sample::select(&[Damage::SyntaxError, Damage::Garbage][..]);
    let deed = prop_oneof![
        3 => (slot(), file()).prop_map(|(slot, file)| Deed::Deploy(slot, file)),
        3 => (which(), file()).prop_map(|(which, file)| Deed::Edit(which, file)),
        2 => (which(), damage).prop_map(|(which, damage)| Deed::Break(which, damage)),
        1 => which().prop_map(Deed::Mend),
        2 => (which(), slot()).prop_map(|(which, slot)| Deed::Rename(which, slot)),
        1 => (which(), slot()).prop_map(|(which, slot)| Deed::Duplicate(which, slot)),
        2 => which().prop_map(Deed::Remove),
    ];
    let deeds = prop::collection::vec(deed, 1..4);
    let chosen = || prop::option::weighted(0.75, 10..19_u8);
    prop_oneof![
        4 => deeds.clone().prop_map(Step::Reload),
        2 => deeds.prop_map(Step::Restart),
        2 => (0..3_u8, file(), prop::option::of(Just(Damage::Garbage)))
            .prop_map(|(folder, file, damage)| Step::Forge(folder, File { priority: 9, ..file }, damage)),
        6 => (0..KEYS.len(), chosen()).prop_map(|(key, value)| Step::Choose(key, value)),
        2 => chosen().prop_map(Step::ChooseFont),
        2 => uniform2(uniform6(prop::option::weighted(0.2, 20..29_u8))).prop_map(Step::ReplaceLayers),
        1 => prop::collection::btree_set(1..5_u8, 0..3).prop_map(Step::ChooseTags),
    ]
}

fn perform(files: &mut BTreeMap<Slot, File>, deed: Deed) -> Option<File> {
    let slots: Vec<Slot> = files.keys().copied().collect();
    let pick = |which: usize| slots.get(which.checked_rem(slots.len())?).copied();
    let (slot, file) = match deed {
        Deed::Deploy(slot, file) => (slot, file),
        Deed::Edit(n, file) => (pick(n)?, File { id: files[&pick(n)?].id, ..file }),
        Deed::Break(n, damage) => {
            (pick(n)?, File { damage: Some(damage), ..files[&pick(n)?].clone() })
        }
        Deed::Mend(n) => (pick(n)?, File { damage: None, ..files[&pick(n)?].clone() }),
        Deed::Rename(n, to) => (to, files.remove(&pick(n)?)?),
        Deed::Duplicate(n, to) => (to, files[&pick(n)?].clone()),
        Deed::Remove(n) => return files.remove(&pick(n)?),
    };
    files.insert(slot, file)
}

fn source(file: &File, object_ids: [Id; 3]) -> String {
    let mut body = format!("PRIORITY = {}\nCONFIG.NOTES = {{}}\n", file.priority);
    let mut line = |text: String| writeln!(body, "{text}").unwrap();
    for (position, (key, entry)) in KEYS.into_iter().zip(file.settings).enumerate() {
        match entry {
            Entry::Valid(Claim { value, editable }) => {
                line(format!("S['{key}.AllowUserOverride'] = {editable}"));
                line(match meaning(position, value) {
                    Some(value) => format!("S['{key}'] = {value}"),
                    None => format!("S['{key}.Forbidden'] = true"),
                });
            }
            Entry::Invalid => line(format!("S['{key}'] = 'wide'")),
            Entry::Absent => {}
        }
    }
    for ((key, names), entry) in
        WHOLES.into_iter().zip([["Size", "Weight"], ["a", "b"]]).zip(file.wholes)
    {
        match entry {
            Entry::Valid(Claim { value, editable }) => {
                let parts = names
                    .iter()
                    .zip(value)
                    .filter_map(|(name, it)| Some(format!("{name} = {}", it?)));
                let parts = parts.collect::<Vec<_>>().join(", ");
                line(format!(
                    "S['{key}'], S['{key}.AllowUserOverride'] = {{ {parts} }}, {editable}"
                ));
            }
            Entry::Invalid => line(format!("S['{key}'] = 'wide'")),
            Entry::Absent => {}
        }
    }
    match file.tag {
        Entry::Valid(tag) => line(format!("S['Prefs.Tags'] = {{ {tag} }}")),
        Entry::Invalid => line("S['Prefs.Tags'] = { 9, 'ten' }".to_owned()),
        Entry::Absent => {}
    }
    for (id, entry) in object_ids.into_iter().zip(file.objects) {
        match entry {
            Entry::Valid(n) => {
                line(format!("table.insert(CONFIG.NOTES, {{ Id = '{id}', Name = 'v{n}' }})"))
            }
            Entry::Invalid => line(format!("table.insert(CONFIG.NOTES, {{ Id = '{id}' }})")),
            Entry::Absent => {}
        }
    }
    if file.has_object_without_id {
        line("table.insert(CONFIG.NOTES, { Id = 'none', Name = 'lost' })".to_owned());
    }
    match file.damage {
        None => configuration(file.id, &body),
        Some(Damage::SyntaxError) => configuration(file.id, &body) + "CONFIG[",
        Some(Damage::Garbage) => "<html>".to_owned(),
    }
}

fn layers(model: &Model) -> [AppLayer; 2] {
    model
        .layers
        .map(|values| AppLayer::new("layer", BTreeMap::from_iter(KEYS.into_iter().zip(values))))
}

fn open(home: &Scratch, system: &Scratch, model: &Model) -> Host {
    let builder = Host::builder(app().settings::<Look>("Look").build().unwrap(), home.path(""));
    let builder = builder.system_folder(system.path("plugins"));
    layers(model).into_iter().fold(builder, HostBuilder::layer).open().unwrap()
}

/// A real home beside the model.
struct World {
    model: Model,
    home: Scratch,
    system: Scratch,
    host: Host,
    object_ids: [Id; 3],
    /// Who has had each running number.
    numbered: BTreeMap<u64, Id>,
}

impl World {
    fn new() -> Self {
        let (home, system) = (Scratch::new(), Scratch::new());
        let host = open(&home, &system, &Model::default());
        let own = host.edit(|edit| edit.add_object("NOTES", json!({"Name": "own"}))).unwrap();
        Self {
            model: Model::default(),
            home,
            system,
            host,
            object_ids: [own, id(101), id(102)],
            numbered: BTreeMap::new(),
        }
    }

    fn lay_out<'a>(&self, home: &Scratch, files: impl Iterator<Item = (&'a Slot, &'a File)>) {
        for tree in [home, &self.system].into_iter().filter(|it| it.path("plugins").exists()) {
            tree.remove("plugins");
        }
        for (&(location, folder), file) in files {
            let tree = if location == SYSTEM { &self.system } else { home };
            let (location, folder) =
                (LOCATIONS[usize::from(location)], FOLDERS[usize::from(folder)]);
            tree.write(&format!("{location}/{folder}/plugin.lua"), &source(file, self.object_ids));
        }
        self.system.protect();
    }

    /// The record is the one that `file` gets as a local plugin. Copies of it claim the system's
    /// authority for folders that the system does not have.
    fn forge(&mut self, folder: u8, file: &File) {
        let workshop = Scratch::new();
        workshop.write("plugins/a/plugin.lua", &source(file, self.object_ids));
        open(&workshop, &Scratch::new(), &Model::default());
        let parse = |home: &Scratch| home.stored().parse::<serde_json::Value>().unwrap();
        let (mut record, mut stored) = (parse(&workshop)["plugins"][0].clone(), parse(&self.home));
        record["authority"] = "system".into();
        record["folder"] = FOLDERS[usize::from(folder)].into();

        let records = stored["plugins"].as_array_mut().unwrap();
        records.retain(|it| it["authority"] != "system");
        for root in ["<system>", "elsewhere", "plugins"] {
            record["root"] = root.into();
            records.push(record.clone());
        }
        self.home.write("settings.json", &stored.to_string());
        self.model.forge(folder, file);
    }

    fn pass(&mut self, deeds: Vec<Deed>, restart: bool) {
        for deed in deeds {
            perform(&mut self.model.files, deed);
        }
        self.model.pass();
        self.lay_out(&self.home, self.model.files.iter());
        let twin = Scratch::new();
        twin.write("settings.json", &self.home.stored());
        self.lay_out(&twin, self.model.files.iter().rev());

        if restart {
            self.host = open(&self.home, &self.system, &self.model);
        } else {
            self.host.reload().unwrap();
        }
        let stored = self.home.stored();
        // The twin has no layers, which are never saved.
        open(&twin, &self.system, &Model::default());
        assert_eq!(twin.stored(), stored, "the order of the folders matters");
        assert_eq!(self.host.reload().unwrap().changes, [], "a second pass reports changes");
        assert_eq!(self.home.stored(), stored, "a second pass changes the stored state");
    }

    fn take(&mut self, step: Step) {
        match step {
            Step::Reload(deeds) => self.pass(deeds, false),
            Step::Restart(deeds) => self.pass(deeds, true),
            Step::Forge(folder, file, damage) => {
                self.forge(folder, &file);
                let breaking = Deed::Deploy((SYSTEM, folder), File { damage, ..file });
                self.pass(Vec::from_iter(damage.map(|_| breaking)), true);
            }
            Step::Choose(key, value) => {
                let answer = match value {
                    Some(number) => self.host.set(KEYS[key], meaning(key, number)),
                    None => self.host.reset(KEYS[key]),
                };
                assert_eq!(answer.is_ok(), self.model.choose(key, value), "{answer:?}");
            }
            Step::ChooseFont(value) => {
                let field =
                    |key| if self.model.is_locked(key) { self.model.setting(key).0 } else { value };
                let answer = match value {
                    Some(_) => self.host.set(
                        "Look.Font",
                        json!({"Size": field(FONT[0]), "Weight": field(FONT[1])}),
                    ),
                    None => self.host.reset("Look.Font"),
                };
                let allowed = FONT.map(|key| self.model.choose(key, value));
                assert_eq!(answer.is_ok(), allowed.contains(&true), "{answer:?}");
            }
            Step::ReplaceLayers(values) => {
                self.model.layers = values;
                self.host.set_layers(layers(&self.model));
            }
            Step::ChooseTags(tags) => {
                self.host.set("Prefs.Tags", &tags).unwrap();
                self.model.choose_tags(&tags);
            }
        }
        self.compare();
    }

    fn compare(&mut self) {
        let plugins = self.host.plugins();
        let local = plugins
            .iter()
            .filter(|it| !it.authority.is_organization() && it.state != PluginState::Superseded);
        let local: Vec<Id> = local.filter_map(|plugin| plugin.id).collect();
        for (position, key) in KEYS.into_iter().enumerate() {
            let (value, source, plugin) = self.model.setting(position);
            let state = self.host.get(key).unwrap();
            assert_eq!(
                (state.value, state.source, state.origin.plugin),
                (value.into(), source, plugin.map(id)),
                "{key}"
            );
            let local_wins = state.origin.plugin.is_some_and(|winner| local.contains(&winner));
            assert!(
                !(local_wins && self.model.organization_claims(position)),
                "a local plugin wins"
            );
            if self.model.system_claims(position) {
                let strongest = self.host.explain(key).unwrap().layers.remove(0).origin.plugin;
                let strongest = self.host.plugin(strongest.unwrap()).unwrap();
                assert_eq!(
                    (strongest.authority, strongest.state),
                    (Authority::System, PluginState::Active),
                    "something in the home beats the system"
                );
            }
        }
        assert_eq!(self.host.settings::<Prefs>().tags, self.model.tags());
        let Look { font, keys } = self.host.settings();
        let typed =
            [Some(font.size), Some(font.weight), keys.get("a").copied(), keys.get("b").copied()];
        assert_eq!(typed, [2, 3, 4, 5].map(|key| self.model.setting(key).0));

        let objects = self.host.objects::<Note>();
        for (position, object_id) in self.object_ids.into_iter().enumerate() {
            let managed =
                self.model.managed_object(position).map(|(n, by)| (format!("v{n}"), Some(id(by))));
            let expected = managed.or((position == 0).then(|| ("own".to_owned(), None)));
            let found = objects.iter().find(|object| object.id == object_id);
            assert_eq!(found.map(|it| (it.name.clone(), it.origin.plugin)), expected);
        }
        for object in &objects {
            assert_eq!(
                *self.numbered.entry(object.num).or_insert(object.id),
                object.id,
                "a number is reused"
            );
        }
        assert_eq!((objects[0].num, objects[0].id), (1, self.object_ids[0]));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(2),
        cases: 40,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_host_follows_the_model(steps in prop::collection::vec(step(), 8..30)) {
        let mut world = World::new();
        steps.into_iter().for_each(|step| world.take(step));

        world.model.files.clear();
        world.model.layers = Default::default();
        world.take(Step::Restart(Vec::new()));
        let prefs = world.host.settings::<Prefs>();
        prop_assert_eq!([prefs.width, prefs.height], [0, 1].map(|key| world.model.own_values[key].unwrap_or_default()));
        prop_assert_eq!(prefs.tags, world.model.own_tags);
        prop_assert_eq!(world.host.objects::<Note>().len(), 1);
        let stored: serde_json::Value = serde_json::from_str(&world.home.stored()).unwrap();
        prop_assert_eq!(&stored["plugins"], &json!([]));
    }
}
