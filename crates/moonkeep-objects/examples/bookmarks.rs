//! Bookmarks that both the user and an organization have, and that users share as snippets.

use moonkeep_objects::contract::{Id, Mode, Reader};
use moonkeep_objects::value::{Finding, KeyPath, Source};
use moonkeep_objects::{
    Descriptor, ExportOptions, Import, Importer, Importing, Numbers, Registry, Resolver, Rules,
    Tables,
};
use serde_json::json;

#[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Bookmark {
    title: String,
    server: String,
}

impl Descriptor for Bookmark {
    const TABLE: &str = "BOOKMARKS";
    const IMPORT: Import = Import::Allowed(&[]);

    fn name(&self) -> &str {
        &self.title
    }

    fn check(&mut self, rules: &mut Rules<'_>) {
        if self.server.contains('/') {
            rules.refuse("Server", "this is more than a server's name", "leave the path out");
        }
    }

    fn import(&mut self, importing: &mut Importing<'_>) {
        importing.contacts(&self.server);
    }
}

fn explain(findings: Vec<Finding>) -> String {
    findings.iter().map(|finding| format!("{finding}\n")).collect()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut registry = Registry::default();
    registry.add::<Bookmark>()?;
    let bookmarks = registry.object_type::<Bookmark>().ok_or("it was just added")?;
    let mut input = Reader::new(Mode::UserInput);

    // One user makes a bookmark, and shares it.
    let fields = json!({ "Title": "Recipes", "Server": "recipes.example" });
    let recipes = bookmarks.create(Id::random(), &fields, &mut input).ok_or("it is not valid")?;
    let snippet = bookmarks.export(&recipes, &ExportOptions::default()).map_err(explain)?.snippet;
    println!("{snippet}\n");

    // Another sees what it would do, and agrees.
    let (importer, pasted) = (Importer::new(&registry), Source::new("clipboard", snippet));
    let imported = importer.parse(&pasted).and_then(|it| it.import()).map_err(explain)?;
    println!("Importing {:?}: {}", imported.name, explain(imported.notes()));
    let own =
        bookmarks.create(Id::random(), &imported.fields, &mut input).ok_or("it is not valid")?;
    let mut user = Tables::default();
    user.put(Bookmark::TABLE, own);

    // The organization's file has one good entry and one slip.
    let file = json!({ "BOOKMARKS": [
        { "Id": Id::random(), "Title": "Intranet", "Server": "intra.example" },
        { "Id": Id::random(), "Title": "Canteen", "Server": "intra.example/menu" },
    ] });
    let mut reader = Reader::new(Mode::Forgiving);
    let readings = registry.read(&(&file).into(), &KeyPath::root(), &mut reader);
    println!("The organization's file: {}", explain(reader.into_findings()));
    let managed = readings.succeeding(Tables::default());

    let list = |resolver: Resolver<'_, &str>| -> Vec<String> {
        let objects = resolver.objects(bookmarks).entries.into_iter();
        objects
            .map(|it| format!("{}. {} ({})", it.number, it.name, it.plugin.unwrap_or("mine")))
            .collect()
    };
    let mut numbers = Numbers::default();
    numbers.settle([&managed, &user]);
    let shown = list(Resolver::new(&user, &numbers).plugin("IT", &managed));
    println!("{}", shown.join("\n"));
    assert_eq!(shown, ["1. Intranet (IT)", "2. Recipes (mine)"]);

    // The organization withdraws its file. The user's bookmark keeps its number.
    numbers.settle([&user]);
    assert_eq!(list(Resolver::new(&user, &numbers)), ["2. Recipes (mine)"]);
    Ok(())
}
