//! Reading the app's own structs, and telling errors apart.

use std::sync::Arc;

use moonkeep_contract::PluginPath;
use moonkeep_host::{ErrorKind, Host, ImportOptions, ItemKind, RefusalKind};
use moonkeep_objects::{Descriptor, Import, LiveContent, Rules};
use moonkeep_value::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::support::{Note, Notice, Prefs, Scratch, app, findings, id};

#[test]
fn a_cached_read_decodes_once_for_each_change() {
    let scratch = Scratch::new();
    let host = scratch.open();
    let read = || {
        (
            host.cached_settings::<Prefs>(),
            host.cached_objects::<Note>(),
            host.cached_live::<Notice>(),
        )
    };
    let first = read();
    host.reload().unwrap();
    let second = read();
    assert!(Arc::ptr_eq(&first.0, &second.0) && Arc::ptr_eq(&first.1, &second.1));

    host.set("Prefs.Width", 7).unwrap();
    assert_eq!((first.0.width, read().0.width), (0, 7));
    for text in ["Be kind.", "Be quick."] {
        scratch
            .deploy(1, &format!("CONFIG.NOTICES = {{ {{ Id = '{}', Text = '{text}' }} }}", id(2)));
        host.reload().unwrap();
        assert_eq!(read().2[0].fields.text.as_str(), text);
    }
}

/// Takes the path that a plugin writes, but not the absolute one that the host makes of it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Picky {
    #[serde(deserialize_with = "relative")]
    #[schemars(with = "PluginPath")]
    file: PluginPath,
}

fn relative<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PluginPath, D::Error> {
    let path = Some(PluginPath::deserialize(deserializer)?).filter(PluginPath::is_relative);
    path.ok_or_else(|| serde::de::Error::custom("it must be relative"))
}

impl Descriptor for Picky {
    const TABLE: &str = "PICKY";
    const IMPORT: Import = Import::Never;

    fn name(&self) -> &str {
        "picky"
    }
}

impl LiveContent for Picky {
    const TABLE: &str = "PICKY_LIVE";
}

#[test]
fn what_a_type_refuses_has_a_finding() {
    let scratch = Scratch::new();
    let entries = format!("{{ {{ Id = '{}', File = 'plugin.lua' }} }}", id(2));
    scratch.deploy(1, &format!("CONFIG.PICKY = {entries} CONFIG.PICKY_LIVE = {entries}"));
    let catalog = app().objects::<Picky>().live::<Picky>().build().unwrap();
    let host = Host::open(catalog, scratch.path("")).unwrap();
    assert!(host.objects::<Picky>().is_empty() && host.live::<Picky>().is_empty());
    let findings = findings(&host);
    assert_eq!(findings.matches("it must be relative").count(), 2, "{findings}");
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Pane {
    width: u8,
}

impl Descriptor for Pane {
    const TABLE: &str = "PANES";
    const IMPORT: Import = Import::Allowed(&[]);

    fn name(&self) -> &str {
        "pane"
    }

    fn check(&mut self, _: &mut Rules<'_>) {
        self.width = self.width.max(1);
    }
}

#[test]
fn an_import_is_reviewed_with_the_host() {
    let catalog = app().objects::<Pane>().review_import(|pane: &mut Pane, host, importing| {
        assert!(std::ptr::eq(importing.app::<Host>().unwrap(), host));
        if pane.width > host.settings::<Prefs>().width {
            importing.refuse("Width", "it is too wide", "widen the window");
        }
    });
    let scratch = Scratch::new();
    let host = Host::open(catalog.build().unwrap(), scratch.path("")).unwrap();
    let text = format!(
        r#"CONFIG["PANES"][#CONFIG["PANES"]+1] = {{ ["Id"] = "{}", ["Width"] = 9 }}"#,
        id(1)
    );
    let preview =
        || host.preview_import(&Source::new("pasted", text.as_str()), &ImportOptions::default());
    assert_eq!(preview().unwrap_err().to_string(), "it is too wide");
    host.set("Prefs.Width", 9).unwrap();
    assert_eq!(preview().unwrap().preview().fields["Width"], 9);
}

#[test]
fn errors_and_refusals_have_kinds() {
    let scratch = Scratch::new();
    scratch.deploy(1, "S['Prefs.Width'] = 80");
    let host = scratch.open();
    let errors = [
        host.set("Prefs.Wdith", 1),
        host.set("Prefs.Width", 1),
        host.set("Prefs.Height", 300),
        host.set("Prefs.Audited", true),
        host.disable_plugin(id(1)),
        host.remove_plugin(id(1)).map(drop),
    ];
    let expected = [
        ErrorKind::Unknown(ItemKind::Setting),
        ErrorKind::Locked,
        ErrorKind::Invalid,
        ErrorKind::OrganizationOnly,
        ErrorKind::Refused(RefusalKind::Configuration),
        ErrorKind::Refused(RefusalKind::Managed),
    ];
    assert_eq!(errors.map(|it| it.unwrap_err().kind()), expected);
}
