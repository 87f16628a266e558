//! The whole job of the crate, without a host.

use std::path::PathBuf;

use moonkeep_settings::contract::policy::organization_only;
use moonkeep_settings::contract::{Mode, PluginPath, Reader};
use moonkeep_settings::{
    Author, Claim, Claims, Fate, RefusalKind, Registry, Resolution, Resolver, SectionError, Source,
    UserSettings,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Editor {
    width: u8,
    logo: PluginPath,
    #[schemars(transform = organization_only)]
    audited: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Bounds {
    low: u8,
    high: u8,
}

impl Default for Bounds {
    fn default() -> Self {
        Self { low: 0, high: 100 }
    }
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Bounds")]
struct Range(Bounds);

impl TryFrom<Bounds> for Range {
    type Error = &'static str;

    fn try_from(bounds: Bounds) -> Result<Self, Self::Error> {
        if bounds.low <= bounds.high { Ok(Self(bounds)) } else { Err("`low` is above `high`") }
    }
}

struct App {
    registry: Registry,
    user: UserSettings,
    /// Strongest first.
    plugins: Vec<(&'static str, Claims)>,
}

impl App {
    fn new() -> Self {
        let mut registry = Registry::default();
        registry.add::<Editor>("Editor").unwrap();
        registry.add::<Range>("Range").unwrap();
        Self { registry, user: UserSettings::default(), plugins: Vec::new() }
    }

    fn claim(&mut self, plugin: &'static str, key: &str, claim: Claim) {
        self.plugins.push((plugin, Claims::from_iter([(key, claim)])));
    }

    fn resolve(&self) -> Resolution<&'static str> {
        let mut resolver = Resolver::new(&self.registry, &self.user);
        for (name, claims) in &self.plugins {
            resolver = resolver.plugin(*name, Author::Organization, claims);
        }
        resolver.relative_to(|owner| Some(PathBuf::from("/").join(owner?))).resolve()
    }

    fn choose(&mut self, key: &str, value: Json) -> Result<(), RefusalKind> {
        let (now, mut reader) = (self.resolve(), Reader::new(Mode::UserInput));
        self.user
            .choose(now.get(key).unwrap(), &value, &mut reader)
            .map(drop)
            .map_err(|it| it.kind())
    }

    fn show(&self, key: &str) -> String {
        let it = self.resolve().get(key).unwrap().clone();
        let fates: Vec<Fate> = it.layers.iter().map(|layer| layer.fate).collect();
        format!("{} {:?} {:?} {fates:?}", it.resolved.value, it.resolved.source, it.resolved.plugin)
    }
}

#[test]
fn each_source_that_goes_uncovers_the_next_and_leaves_nothing() {
    let mut app = App::new();
    app.choose("Editor.width", json!(100)).unwrap();
    let before = app.user.clone();
    app.claim("site", "Editor.width", Claim::Lock(json!(80)));
    app.claim("team", "Editor.width", Claim::EditableDefault(json!(90)));

    let mut shown = vec![app.show("Editor.width")];
    while !app.plugins.is_empty() {
        app.plugins.remove(0);
        shown.push(app.show("Editor.width"));
    }
    insta::assert_snapshot!(shown.join("\n"), @r#"
    80 Lock Some("site") [Applies, Outranked, UnderLock, Unused]
    90 EditableDefault Some("team") [Applies, UnderDefault, Unused]
    100 User None [Applies, Unused]
    "#);
    assert_eq!(app.user, before);
    assert_eq!(app.resolve().section(), Ok(Editor { width: 100, ..Editor::default() }));
}

#[test]
fn a_refusal_has_its_kind_and_stores_nothing() {
    let mut app = App::new();
    assert_eq!(app.choose("Editor.width", json!(300)), Err(RefusalKind::Invalid));
    assert_eq!(app.choose("Editor.audited", json!(true)), Err(RefusalKind::OrganizationOnly));
    app.claim("site", "Editor.width", Claim::Lock(json!(80)));
    assert_eq!(app.choose("Editor.width", json!(300)), Err(RefusalKind::Locked));
    assert_eq!(app.user, UserSettings::default());
    let editable: Vec<bool> = app.resolve().settings().iter().map(|it| it.editable).collect();
    assert_eq!(editable, [false, true, false, true, true]);
}

#[test]
fn a_claim_that_was_never_read_is_still_checked() {
    let mut app = App::new();
    app.claim("site", "Editor.width", Claim::Lock(json!("wide")));
    assert_eq!(app.show("Editor.width"), "0 Default None [Invalid, Applies]");
}

#[test]
fn a_relative_path_starts_at_the_folder_of_its_source() {
    let mut app = App::new();
    app.claim("site", "Editor.logo", Claim::Lock(json!("art/logo.png")));
    let logo = app.resolve().section::<Editor>().unwrap().logo;
    assert_eq!(PathBuf::from(logo.as_str()), PathBuf::from("/site/art/logo.png"));
}

#[test]
fn of_values_that_do_not_go_together_the_weaker_gives_way() {
    let mut app = App::new();
    app.choose("Range.low", json!(50)).unwrap();
    let earlier = app.resolve();
    app.claim("site", "Range.high", Claim::Lock(json!(40)));

    let now = app.resolve();
    let Range(Bounds { low, high }) = now.section().unwrap();
    assert_eq!((low, high), (0, 40));
    assert_eq!(app.show("Range.low"), "0 Default None [Incompatible, Applies]");
    let conflict = now.new_conflict(&earlier).unwrap();
    assert_eq!((&*conflict.key, conflict.refused.source), ("Range.low", Source::User));
    assert_eq!(conflict.objection, "`Range` is not valid: `low` is above `high`");
    assert_eq!((now.new_conflict(&now), now.errors().count()), (None, 0));
}

#[test]
fn a_lock_that_gives_way_still_locks() {
    let mut app = App::new();
    app.claim("site", "Range.high", Claim::Lock(json!(40)));
    app.claim("team", "Range.low", Claim::Lock(json!(50)));
    assert_eq!(app.show("Range.low"), "0 Default None [Incompatible, Applies]");
    assert_eq!(app.choose("Range.low", json!(1)), Err(RefusalKind::Locked));
}

#[test]
fn a_struct_that_cannot_be_built_is_an_error() {
    #[derive(Default, Serialize, Deserialize, JsonSchema)]
    #[serde(default)]
    struct Files {
        #[serde(deserialize_with = "relative")]
        #[schemars(with = "PluginPath")]
        folder: Relative,
    }
    #[derive(Serialize)]
    struct Relative(PluginPath);
    impl Default for Relative {
        fn default() -> Self {
            Self("files".parse().unwrap())
        }
    }
    fn relative<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Relative, D::Error> {
        let path = Some(PluginPath::deserialize(deserializer)?).filter(PluginPath::is_relative);
        path.map(Relative).ok_or_else(|| serde::de::Error::custom("it must be relative"))
    }

    let mut app = App::new();
    assert!(matches!(app.resolve().section::<Files>(), Err(SectionError::Unregistered(_))));
    app.registry.add::<Files>("Files").unwrap();
    let resolver = Resolver::<()>::new(&app.registry, &app.user);
    let now = resolver.relative_to(|_| Some(std::env::temp_dir())).resolve();
    let error = now.section::<Files>().err().unwrap();
    insta::assert_snapshot!(error, @"`Files` is not valid: it must be relative; give the struct defaults that go together");
    assert_eq!(Vec::from_iter(now.errors()), [error]);
}
