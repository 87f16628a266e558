use moonkeep_store::EncryptionFormat::{self, V1, V2};
use moonkeep_store::{ErrorKind, FileSecrets, OrganizationKey, SecretName, SecretStore, fault};

use super::*;

/// The bytes 0 to 31.
const KEY: &str = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=";
const VALUE_1: &str = "ENC:v1:AAAAAAAAAAAAAAAAAAAAAH6ypy3yNiPEqmkC6PrNUW8=";
const VALUE_2: &str = "ENC:v2:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAEEl5xXw3909ynmvZrbZIEEmeSrJYckQ";

fn decrypt(key: &str, value: &str) -> String {
    match key.parse().and_then(|key: OrganizationKey| key.decrypt(value)) {
        Ok(text) => text.expose().to_owned(),
        Err(error) => format!("{:?}: {error}; {}", error.kind(), error.hint()),
    }
}

#[test]
fn known_values_decrypt() {
    assert_eq!(decrypt(KEY, VALUE_1), "sk-test");
    assert_eq!(decrypt(KEY, VALUE_2), "sk-test");
    let by_ai_studio = "ENC:v1:SDhY526kbX2iGogTYJQcWKrSY1do5ivJ7uoLJRbbGSACho9Yk4seSPfsut1R1B3O";
    assert_eq!(decrypt(KEY, by_ai_studio), "example-key-Grüße-123");
}

#[test]
fn white_space_from_pasting_does_not_count() {
    let wrapped = format!("{}\r\n  {}\n", &VALUE_2[..40], &VALUE_2[40..]);
    assert_eq!(decrypt(&format!(" {KEY}\r\n"), &wrapped), "sk-test");
}

#[test]
fn a_generated_key_reads_what_it_wrote() {
    let key = OrganizationKey::generate().unwrap();
    for (format, text) in [(V1, "sixteen bytes: ."), (V1, ""), (V2, "Grüße\0\n"), (V2, "")] {
        let value = key.encrypt(text, format).unwrap();
        assert_eq!(EncryptionFormat::of(&value).unwrap(), format);
        assert_eq!(decrypt(key.to_base64().expose(), &value), text);
    }
    assert_ne!(key.encrypt("a", V2).unwrap(), key.encrypt("a", V2).unwrap());
    assert_ne!(key.to_base64().expose(), OrganizationKey::generate().unwrap().to_base64().expose());
}

#[test]
fn refusals_name_the_cause_and_not_the_value() {
    let other = KEY.replace("AAEC", "BBEC");
    let cases = [
        ("hunter2!", VALUE_1),
        ("AAECAwQF", VALUE_1),
        (KEY, "sk-test"),
        (KEY, "ENC:v3:AAAA"),
        (KEY, "ENC:v1:sk-test"),
        (KEY, &VALUE_1[..47]),
        (KEY, "ENC:v2:"),
        (&other, VALUE_1),
        (&other, VALUE_2),
        (KEY, &VALUE_2.replace("5xXw", "5xXx")),
    ];
    insta::assert_snapshot!(cases.map(|(key, value)| decrypt(key, value)).join("\n"), @"
    InvalidKey: the organization's secret is not Base64; it is 32 bytes in Base64: 44 characters, of which the last is `=`
    InvalidKey: the organization's secret has 6 bytes; it is 32 bytes in Base64: 44 characters, of which the last is `=`
    NotEncrypted: the value is not encrypted; encrypt it with the organization's secret
    InvalidEncryptedValue: the encrypted value has an unknown version; use `ENC:v1:` or `ENC:v2:`
    InvalidEncryptedValue: the encrypted value is not Base64; copy the whole value again, with any `=` at its end
    InvalidEncryptedValue: the encrypted value is cut short; copy the whole value again, with any `=` at its end
    InvalidEncryptedValue: the encrypted value is cut short; copy the whole value again, with any `=` at its end
    WrongKey: the value was encrypted with another secret, or has been changed; encrypt it again with the secret that this machine has
    WrongKey: the value was encrypted with another secret, or has been changed; encrypt it again with the secret that this machine has
    WrongKey: the value was encrypted with another secret, or has been changed; encrypt it again with the secret that this machine has
    ");
}

#[test]
fn debug_output_hides_secrets() {
    let key: OrganizationKey = KEY.parse().unwrap();
    let shown = format!("{key:?} {:?}", key.decrypt(VALUE_2));
    assert_eq!(shown, "OrganizationKey(..) Ok(Plaintext(..))");
}

fn name() -> SecretName {
    SecretName::new("PROVIDERS", "1", "APIKey")
}

fn get(store: &FileSecrets, name: &SecretName) -> Option<String> {
    store.get(name).unwrap().map(|secret| secret.expose().to_owned())
}

#[test]
fn each_owner_and_location_has_its_own_secret() {
    let fixture = Fixture::new();
    let store = FileSecrets::new(&fixture.home);
    assert!(store.list().unwrap().is_empty() && !store.remove(&name()).unwrap());
    assert!(!fixture.home.root().exists());

    let _held = fixture.home.lock().unwrap();
    let names = [name(), name().owned_by("org", "deployed"), name().owned_by("org", "local")];
    for (name, secret) in names.iter().zip(["sk-user", "sk-deployed", "sk-local"]) {
        store.set(name, "sk-replaced").unwrap();
        store.set(name, secret).unwrap();
    }
    assert_eq!(store.list().unwrap(), names);
    assert!(store.remove(&names[1]).unwrap());
    let left = names.map(|name| get(&store, &name));
    assert_eq!(left, [Some("sk-user".into()), None, Some("sk-local".into())]);
    let everything: String = files(fixture.home.root()).into_values().collect();
    assert!(!everything.contains("sk-deployed") && !everything.contains("sk-replaced"));
}

#[cfg(unix)]
#[test]
fn only_its_owner_reads_the_file() {
    let fixture = Fixture::new();
    let store = FileSecrets::new(&fixture.home);
    store.set(&name(), "one").unwrap();
    assert_eq!(mode(&fixture.path("secrets.json")), 0o600);
    set_mode(&fixture.path("secrets.json"), 0o644);
    store.set(&name(), "two").unwrap();
    assert_eq!(mode(&fixture.path("secrets.json")), 0o600);
}

#[test]
fn a_file_of_the_first_format_opens() {
    let text = r#"{"format": 1, "secrets": [{"secret": "sk-test", "name":
        {"owner": "org", "location": "local", "type": "PROVIDERS", "id": "1", "field": "APIKey"}}]}"#;
    let store = |fixture: &Fixture| FileSecrets::new(&fixture.home);
    let fixture = Fixture::with(&[("secrets.json", text)]);
    assert_eq!(get(&store(&fixture), &name().owned_by("org", "local")).unwrap(), "sk-test");
}

#[test]
fn a_malformed_file_is_neither_quoted_nor_replaced() {
    let before = [("secrets.json", r#"{"secrets": ["sk-test"]}"#)];
    let fixture = Fixture::with(&before);
    let error = FileSecrets::new(&fixture.home).set(&name(), "new").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Malformed);
    insta::assert_snapshot!(fixture.explain(&error), @"secrets.json:1:14: `secrets[0]` must be an object; correct that file of the home, or delete it and set its secrets again");
    assert_eq!(fixture.restart(), listing(&before));
}

#[test]
fn a_stopped_change_leaves_the_old_or_the_new_secret() {
    fault::at_every_step(|fault| {
        let fixture = Fixture::new();
        let store = FileSecrets::new(&fixture.home);
        store.set(&name(), "old").unwrap();
        let outcome = fault.during(|| store.set(&name(), "new"));
        let found = get(&store, &name()).unwrap();
        let expected = if outcome.is_ok() { "new" } else { "old" };
        assert!(found == expected || (fault.is_crash() && found == "new"), "{fault:?}");
    });
}
