//! What a catalog tells the authors of plugins.

use moonkeep_contract::outline::{Outline, Table};
use moonkeep_contract::{Mode, Reader, Target};
use moonkeep_objects::{Import, LiveType, ObjectType};
use moonkeep_plugins::Manifest;
use moonkeep_value::KeyPath;

use super::{Action, Catalog};

impl Catalog {
    /// What plugins for `target` may write. It gives LuaLS definitions and a reference page.
    pub fn outline(&self, target: Target) -> Outline<'_> {
        let mut outline = Outline::new(self.name(), target).manifest(Manifest::contract());
        for plugin_type in self.plugin_types() {
            outline = outline.plugin_type(plugin_type.name, &plugin_type.contract);
            let texts = plugin_type.texts();
            outline = outline.written_out(plugin_type.name, &texts.definitions, &texts.reference);
        }
        for section in self.settings().sections() {
            outline = outline.settings(section.name(), section.contract());
        }
        (self.object_types().iter().map(|it| self.object_table(it, target)))
            .chain(self.live_types().iter().map(|it| live_table(it, target)))
            .fold(outline, Outline::table)
    }

    fn object_table<'a>(&self, objects: &'a ObjectType, target: Target) -> Table<'a> {
        let condition = |keys: Vec<&str>| {
            let in_release = |key| {
                let setting = self.settings().get(key)?;
                Some(format!("`{}`", setting.field().history().name_in(setting.key(), target)?))
            };
            match keys.into_iter().filter_map(in_release).collect::<Vec<_>>().as_slice() {
                [] => String::new(),
                [key] => format!(" while {key} is true"),
                [others @ .., last] => format!(" while {} and {last} are true", others.join(", ")),
            }
        };
        let importing = match objects.import_rule() {
            Import::Allowed(keys) => {
                let keys = self.permissions(Action::ImportObject).chain(keys.iter().copied());
                format!("Whoever may add one may also import one{}.", condition(keys.collect()))
            }
            _ => "It cannot be imported.".to_owned(),
        };
        Table::objects(objects.table(), objects.schema_name(), objects.contract())
            .note(format!("The user may add one{}.", condition(objects.add_permissions().into())))
            .note(importing)
            .judged_by(move |table| {
                finds_nothing(target, |reader| objects.read_table(table, &KeyPath::root(), reader))
            })
    }
}

fn live_table(live: &LiveType, target: Target) -> Table<'_> {
    let table = if live.is_single() { Table::live_single } else { Table::live_list };
    table(live.table(), live.contract()).judged_by(move |table| {
        finds_nothing(target, |reader| live.read_table(table, &KeyPath::root(), reader))
    })
}

fn finds_nothing<T>(target: Target, read: impl FnOnce(&mut Reader<'_>) -> T) -> bool {
    let mut reader = Reader::new(Mode::Forgiving).for_target(target);
    read(&mut reader);
    reader.findings().is_empty()
}
