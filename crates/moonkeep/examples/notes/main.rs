//! A note-taking app that an organization manages and that plugins extend.
//!
//! Run it with `cargo run -p moonkeep --example notes`. Its plugins lie beside this file.

use std::collections::BTreeSet;
use std::error::Error;
use std::io::Write;

use moonkeep::policy::additive;
use moonkeep::{Catalog, Descriptor, Host, Import, PluginType, Ref, Text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Each field is a setting, such as `Editor.Theme`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
struct Editor {
    /// The colours of the page.
    theme: Theme,
    /// Whether notes may leave this machine.
    cloud_sync: bool,
    /// The template of a new note.
    template: Option<Ref<Template>>,
    /// Words that the spelling check accepts.
    #[schemars(transform = additive)]
    words: BTreeSet<String>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
enum Theme {
    #[default]
    Light,
    Dark,
}

/// An object type. Both plugins and the user can have templates.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Template {
    name: Text,
    body: String,
}

impl Descriptor for Template {
    const TABLE: &str = "TEMPLATES";
    const IMPORT: Import = Import::Allowed(&[]);

    fn name(&self) -> &str {
        &self.name
    }
}

/// A plugin type. Its fields are the globals that such a plugin sets.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
struct StatusLine {
    label: Text,
}

impl PluginType for StatusLine {
    const TYPE: &str = "STATUS_LINE";
}

fn run(out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let catalog = Catalog::builder("notes")
        .settings::<Editor>("Editor")
        .objects::<Template>()
        .plugin_type::<StatusLine>()
        .build()?;
    let home = tempfile::tempdir()?;
    let plugins = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/notes/plugins");
    let host = Host::builder(catalog, home.path()).deployed_folder("system", plugins).open()?;
    host.findings().iter().try_for_each(|finding| writeln!(out, "{finding}"))?;

    host.set("Editor.Theme", Theme::Dark)?;
    if let Err(refusal) = host.set("Editor.CloudSync", true) {
        writeln!(out, "{refusal}; {}\n", refusal.hint().unwrap_or_default())?;
    }
    for setting in host.describe() {
        let (state, lock) = (setting.state, if setting.editable { "      " } else { "locked" });
        writeln!(out, "{lock} {} = {} ({:?})", state.key, state.value, state.source)?;
    }

    let wanted = host.settings::<Editor>().template.map(Ref::id);
    let template = host.objects::<Template>().into_iter().find(|it| Some(it.id) == wanted);
    let note = template.map(|template| template.fields.body).unwrap_or_default();

    for plugin in host.plugins() {
        let Some(status_line) = plugin.content::<StatusLine>() else { continue };
        let note = note.clone();
        let mut lua =
            plugin.start(|it| it.function("notes.current", move |()| Ok(note.clone())))?;
        writeln!(out, "\n{}: {}", status_line.label, lua.call::<u32>("status", ())?)?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    run(&mut std::io::stdout())
}

#[test]
fn prints_what_the_guide_shows() {
    let mut printed = Vec::new();
    run(&mut printed).unwrap();
    let printed = String::from_utf8(printed).unwrap();
    let guide = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/embedding.md");
    let guide = std::fs::read_to_string(guide).unwrap();
    assert!(guide.contains(&format!("```text\n{printed}```")), "the guide lacks:\n{printed}");
}
