//! An app that starts from AI Studio's catalog.

use moonkeep::ai_studio::adoption::SettingsFile;
use moonkeep::ai_studio::assistant::Body;
use moonkeep::ai_studio::plugins::Assistant;
use moonkeep::ai_studio::{catalog, is_registered};
use moonkeep_tests::{assistant, machine};

use crate::{builder, id, notes};

#[test]
fn an_app_walks_a_form_to_draw_it() {
    assert!(is_registered(&catalog()) && !is_registered(&notes()));
    let machine = machine!();
    let stack = "ASSISTANT.UI.Children[2] = { Type = 'LAYOUT_STACK', Props = { Name = 'stack' },
        Children = {
            { Type = 'HEADING', Props = { Text = 'Result', Level = 2 } },
            { Type = 'TEXT_AREA', Props = { Name = 'out', Label = 'Out', ReadOnly = true } },
        } }";
    machine.install("helper", assistant(1, "Helper", stack));
    let plugin = builder(catalog(), &machine).open().unwrap().plugin(id(1)).unwrap();
    let definition = plugin.content::<Assistant>().and_then(Assistant::definition);
    let Some(Body::Form(form)) = definition.map(|it| &it.body) else {
        panic!("{:?}", plugin.findings)
    };

    let drawn = form.components().map(|it| (it.name(), it.children().len(), it.is_editable()));
    assert_eq!(
        Vec::from_iter(drawn),
        [
            (Some("text"), 0, true),
            (Some("stack"), 2, false),
            (None, 0, false),
            (Some("out"), 0, false)
        ]
    );
}

#[test]
fn a_settings_file_that_cannot_be_adopted_has_a_remedy() {
    let hint = |text: &str| SettingsFile::parse(text.as_bytes()).unwrap_err().hint();
    assert!(hint(r#"{ "Version": "V1" }"#).contains("start AI Studio once"));
    assert!(hint("{}").starts_with("name the `settings.json`"));
}
