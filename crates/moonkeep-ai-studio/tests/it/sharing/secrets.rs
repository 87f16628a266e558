//! Whose secret an object gets.

use std::fs;

use moonkeep_host::{Checker, SecretState};

use super::*;
use crate::support::{SECRET, lines};

/// Lua for a plugin with one provider for each of these changes.
fn providers(changes: &[Json]) -> String {
    let snippets: Vec<_> = changes.iter().map(|it| snippet(LLM, it.clone())).collect();
    format!("CONFIG.{LLM} = {{}}\n{}", snippets.join("\n"))
}

fn states(host: &Host) -> Vec<SecretState> {
    host.secrets().unwrap().iter().map(|it| it.state).collect()
}

fn withdraw(home: &Home, host: &Host) {
    fs::remove_dir_all(home.folder("1")).unwrap();
    host.reload().unwrap();
}

#[test]
fn a_managed_secret_is_revealed_on_request_and_never_stored_in_the_clear() {
    let ai_studios = "ENC:v1:SDhY526kbX2iGogTYJQcWKrSY1do5ivJ7uoLJRbbGSACho9Yk4seSPfsut1R1B3O";
    let home = Home::with(&[&providers(&[json!({ "APIKey": ai_studios })])]);
    let host = open(&home);
    assert_eq!(reveal(&host, LLM, id(7), "APIKey").unwrap(), "example-key-Grüße-123");
    assert_eq!(states(&host), [SecretState::Managed]);
    assert_eq!(host.objects_in(LLM).unwrap()[0].fields["APIKey"], "<secret>");
    assert!(!home.path().join("secrets.json").exists());
    insta::assert_snapshot!(refusal(host.set_secret(LLM, id(7), "APIKey", "mine")), @r#"`A.APIKey` is managed by "Test"; to have it changed, ask it@example.org"#);

    let without = builder(&home).environment(Environment::empty()).open().unwrap();
    let error = without.reveal_secret(LLM, id(7), "APIKey").unwrap_err();
    assert!(matches!(error, Error::NoOrganizationSecret { .. }));
}

#[test]
fn the_users_key_for_a_managed_provider_needs_its_leave_and_outlives_it() {
    let allowing =
        format!("ID = id(1)\n{}", providers(&[json!({ "AllowUserProvidedAPIKey": true })]));
    let home = Home::with(&[&providers(&[json!({})])]);
    let host = open(&home);
    assert!(matches!(host.set_secret(LLM, id(7), "APIKey", "a"), Err(Error::Managed { .. })));

    home.deploy("1", &allowing);
    host.reload().unwrap();
    assert_eq!(states(&host), [SecretState::Wanted]);
    host.set_secret(LLM, id(7), "APIKey", "mine").unwrap();
    assert_eq!(states(&host), [SecretState::Stored]);

    home.deploy("1", &format!("ID = id(1)\n{}", providers(&[json!({})])));
    host.reload().unwrap();
    assert_eq!(reveal(&host, LLM, id(7), "APIKey"), None);
    withdraw(&home, &host);
    assert_eq!(states(&host), [SecretState::Unused]);

    home.deploy("1", &allowing);
    host.reload().unwrap();
    assert_eq!(reveal(&host, LLM, id(7), "APIKey").unwrap(), "mine");
    withdraw(&home, &host);
    assert!(host.remove_secret(LLM, id(7), "APIKey").unwrap());
    assert_eq!(states(&host), []);
}

#[test]
fn an_object_that_shadows_another_never_gets_its_key() {
    let home = Home::with(&[]);
    let host = open(&home);
    let own = add(&host, LLM, json!({}));
    host.set_secret(LLM, own, "APIKey", "for mine").unwrap();

    let lua = providers(&[json!({ "Id": own, "AllowUserProvidedAPIKey": true })]);
    home.deploy("1", &format!("ID = id(1)\n{lua}"));
    host.reload().unwrap();
    assert_eq!(reveal(&host, LLM, own, "APIKey"), None);
    host.set_secret(LLM, own, "APIKey", "for theirs").unwrap();

    // The same plugin ID, installed locally.
    fs::rename(home.folder("1"), home.path().join("plugins/local")).unwrap();
    host.reload().unwrap();
    assert!(host.objects_in(LLM).unwrap()[0].origin.plugin.is_some());
    assert_eq!(reveal(&host, LLM, own, "APIKey"), None);

    fs::remove_dir_all(home.path().join("plugins/local")).unwrap();
    host.reload().unwrap();
    assert_eq!(reveal(&host, LLM, own, "APIKey").unwrap(), "for mine");
}

#[test]
fn one_prompted_key_serves_the_prompting_providers_of_one_plugin() {
    let prompting = |number| json!({ "Id": id(number), "PromptForUserAPIKey": true });
    let allowing = json!({ "Id": id(9), "AllowUserProvidedAPIKey": true });
    let home = Home::with(&[
        &providers(&[prompting(7), prompting(8), allowing]),
        &providers(&[prompting(6)]),
    ]);
    let host = open(&home);
    let served = || [6, 7, 8, 9].map(|it| reveal(&host, LLM, id(it), "APIKey").is_some());
    host.set_secret(LLM, id(7), "APIKey", "mine").unwrap();
    assert_eq!(served(), [false, true, true, false]);
    assert!(host.remove_secret(LLM, id(8), "APIKey").unwrap());
    assert_eq!(served(), [false; 4]);
}

#[test]
fn deleting_an_object_deletes_its_secrets_unless_the_edit_fails() {
    let home = Home::with(&[]);
    let host = open(&home);
    let [one, other] = [(); 2].map(|()| add(&host, SOURCES, json!({})));
    for (id, field) in [(one, "Token"), (one, "Password"), (other, "Token")] {
        host.set_secret(SOURCES, id, field, "mine").unwrap();
    }
    let failed = host.edit(|edit| edit.remove_object(SOURCES, one).and(edit.set("No.Such", 1)));
    assert!(failed.is_err());
    assert_eq!(states(&host).len(), 3);

    host.edit(|edit| edit.remove_object(SOURCES, one)).unwrap();
    assert_eq!(host.secrets().unwrap().iter().map(|it| it.id).collect::<Vec<_>>(), [other]);
}

#[test]
fn a_check_decrypts_where_it_can_and_says_so_where_it_cannot() {
    let home = Home::with(&[&providers(&[json!({ "APIKey": SECRET })])]);
    let check = |environment, is_demanded| {
        let checker = Checker::new(CATALOG.clone()).environment(environment);
        lines(
            &checker
                .demand_decryption(is_demanded)
                .check(&[home.path().join("plugins/.config")])
                .findings,
        )
    };
    assert_eq!(check(environment(KEY), true), "");
    let outcomes = [
        check(Environment::empty(), false),
        check(Environment::empty(), true),
        check(environment(&KEY.replace("AAEC", "BBBB")), false),
        check(environment("AAAA"), false),
    ];
    insta::assert_snapshot!(outcomes.join("\n"));
}
