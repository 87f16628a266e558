//! Stored values that today's declarations would not have let in.

use std::collections::BTreeSet;

use moonkeep_contract::policy::{additive, no_override, organization_only, user_only};
use moonkeep_settings::{Author, Claims, Fate, Registry, UserSettings};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct App {
    plain: u8,
    text: String,
    #[schemars(transform = user_only)]
    personal: u8,
    #[schemars(transform = organization_only)]
    official: u8,
    #[schemars(transform = no_override)]
    firm: u8,
    #[schemars(transform = additive)]
    tags: BTreeSet<u8>,
}

impl Default for App {
    fn default() -> Self {
        Self { plain: 0, text: String::new(), personal: 0, official: 0, firm: 0, tags: [0].into() }
    }
}

fn registry() -> Registry {
    let mut registry = Registry::default();
    registry.add::<App>("App").unwrap();
    registry
}

/// The value and each layer's fate. The user chose `own` over an editable default.
fn check(field: &str, own: Option<Json>, claims: &[(Author, Json)]) -> String {
    let (registry, key) = (registry(), format!("App.{field}"));
    let setting = registry.get(&key).unwrap();
    let own = own.map(|value| (key.clone(), value));
    let user = UserSettings::new(own.into_iter().collect(), [key.clone()].into());
    let claims: Vec<(Author, Claims)> = (claims.iter())
        .map(|(author, claim)| (*author, serde_json::from_value(json!({ &key: claim })).unwrap()))
        .collect();
    let layers = setting.layers(&user, claims.iter().map(|(author, it)| ((), *author, it)));
    let resolved = setting.resolve(&layers);
    let fates: Vec<_> = layers.iter().map(|layer| layer.fate).collect();
    format!("{} {:?} {fates:?}", resolved.value, resolved.source)
}

fn deployed(claim: Json) -> (Author, Json) {
    (Author::Organization, claim)
}

#[test]
fn the_declaration_decides_who_has_a_say() {
    let (lock, default) = (json!({"lock": 1}), json!({"editable_default": 1}));
    assert_eq!(check("personal", None, &[deployed(lock.clone())]), "0 Default [Invalid, Applies]");
    assert_eq!(
        check("official", Some(json!(2)), &[(Author::Local, lock)]),
        "0 Default [Invalid, Invalid, Applies]"
    );
    assert_eq!(
        check("firm", Some(json!(2)), &[deployed(default)]),
        "1 Lock [Applies, UnderLock, Unused]"
    );
}

#[test]
fn only_a_valid_value_overrides_a_default() {
    let claims = [deployed(json!({"editable_default": 1})), deployed(json!({"lock": 3}))];
    assert_eq!(
        check("plain", Some(json!(2)), &claims),
        "2 User [Overridden, Outranked, Applies, Unused]"
    );
    assert_eq!(
        check("plain", Some(json!("two")), &claims),
        "1 EditableDefault [Applies, Outranked, Invalid, Unused]"
    );
}

#[test]
fn additions_join_the_user_s_entries_or_else_the_default_s() {
    let adding = |entries: Json| [deployed(json!({ "add": entries }))];
    assert_eq!(check("tags", None, &adding(json!([1]))), "[0,1] Added [Applies, Applies]");
    assert_eq!(
        check("tags", Some(json!([2])), &adding(json!([1]))),
        "[1,2] Added [Applies, Applies, Unused]"
    );
    assert_eq!(check("tags", None, &adding(json!([]))), "[0] Default [Applies, Applies]");
}

#[test]
fn a_value_that_was_not_chosen_over_a_default_waits_under_it() {
    let (registry, mut user) = (registry(), UserSettings::default());
    let setting = registry.get("App.plain").unwrap();
    user.set::<()>(setting, 2.into(), &[]).unwrap();
    let claims: Claims =
        serde_json::from_value(json!({"App.plain": {"editable_default": 1}})).unwrap();
    let layers = setting.layers(&user, [((), Author::Organization, &claims)]);
    assert_eq!(layers[1].fate, Fate::UnderDefault);
}

#[test]
fn debug_output_shows_no_encrypted_value() {
    let (registry, mut user) = (registry(), UserSettings::default());
    let setting = registry.get("App.text").unwrap();
    user.set::<()>(setting, "ENC:v1:AAAA".into(), &[]).unwrap();
    let layers = setting.layers::<()>(&user, []);
    let shown = format!("{user:?} {layers:?} {:?}", setting.resolve(&layers));
    assert_eq!(shown.matches("<secret>").count(), 3, "{shown}");
}
