//! A section whose `Deserialize` has a rule across its fields.

use moonkeep_host::{Catalog, Checker, Host};
use moonkeep_settings::{Fate, Source};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::support::{Scratch, findings};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, remote = "Self")]
struct Range {
    min: u8,
    max: u8,
    step: u8,
}

impl Default for Range {
    fn default() -> Self {
        Self { min: 0, max: 100, step: 1 }
    }
}

impl Serialize for Range {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Range {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let range = Self::deserialize(deserializer)?;
        if range.min > range.max {
            return Err(serde::de::Error::custom("`min` exceeds `max`"));
        }
        Ok(range)
    }
}

fn catalog() -> Catalog {
    Catalog::builder("notes").settings::<Range>("Range").build().unwrap()
}

fn open(home: &Scratch) -> Host {
    Host::open(catalog(), home.path("")).unwrap()
}

fn typed(host: &Host) -> [u8; 3] {
    let Range { min, max, step } = host.settings();
    let by_key = ["Range.min", "Range.max", "Range.step"].map(|key| host.get(key).unwrap().value);
    assert_eq!(by_key, [min, max, step]);
    [min, max, step]
}

#[test]
fn an_edit_is_judged_by_where_it_ends() {
    let home = Scratch::new();
    let host = open(&home);
    host.set("Range.max", 20).unwrap();
    let before = home.stored();
    let refusal = host.set("Range.min", 30).unwrap_err();
    assert_eq!(refusal.to_string(), "`Range` is not valid: `min` exceeds `max`");
    assert_eq!(home.stored(), before);

    host.edit(|edit| edit.set("Range.min", 30).and_then(|()| edit.set("Range.max", 40))).unwrap();
    assert_eq!(typed(&host), [30, 40, 1]);
}

#[test]
fn the_users_value_gives_way_to_a_lock_and_returns_after_it() {
    let home = Scratch::new();
    let host = open(&home);
    host.set("Range.min", 30).unwrap();
    host.set("Range.step", 5).unwrap();
    home.deploy(1, "S['Range.max'] = 20");
    host.reload().unwrap();
    assert_eq!(typed(&host), [0, 20, 5]);
    assert_eq!(
        findings(&host),
        "warning[incompatible-settings] the value that the user gives `Range.min` does not go \
         with the others; change one of the values\n"
    );
    let layers = host.explain("Range.min").unwrap().layers;
    assert_eq!(
        layers.iter().map(|it| (it.source, it.fate)).collect::<Vec<_>>(),
        [(Source::User, Fate::Incompatible), (Source::Default, Fate::Applies)]
    );

    assert!(host.set("Range.min", 25).is_err());
    host.set("Range.step", 6).unwrap();
    home.remove("plugins/.config/p1");
    host.reload().unwrap();
    assert_eq!((typed(&host), findings(&host).as_str()), ([30, 100, 6], ""));
}

#[test]
fn the_weaker_of_two_locks_gives_way_with_an_error() {
    for (priority, expected, loser) in [(1, [30, 100, 5], 1), (-1, [0, 20, 5], 0)] {
        let home = Scratch::new();
        home.deploy(1, &format!("PRIORITY = {priority} S['Range.min'] = 30"));
        home.deploy(2, "S['Range.max'] = 20 S['Range.step'] = 5");
        let host = open(&home);
        assert_eq!(typed(&host), expected);
        assert!(!host.describe()[loser].editable);

        let findings = Checker::new(catalog()).check(&[home.path("plugins/.config")]).findings;
        assert!(matches!(&findings[..], [only] if only.is_error()), "{findings:?}");
        assert!(findings[0].message.contains(&host.describe()[loser].state.key));
    }
}
