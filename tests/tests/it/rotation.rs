//! Changing the organization's secret.

use insta::assert_snapshot;
use moonkeep_store::{EncryptionFormat, OrganizationKey};
use moonkeep_tests::{Machine, Run, configuration, id, machine};

use crate::syncing::{assigned, sync};

const OLD: &str = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=";
const NEW: &str = "Hx4dHBsaGRgXFhUUExIREA8ODQwLCgkIBwYFBAMCAQA=";
const OTHER: &str = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";
const SECRET_FILE: &str = "etc/mindwork-ai-studio/config_encryption_secret.yaml";
const VARIABLE: &str = "MINDWORK_AI_STUDIO_ENTERPRISE_CONFIG_ENCRYPTION_SECRET";

fn key(secret: &str) -> OrganizationKey {
    secret.parse().unwrap()
}

fn encrypted(secret: &str) -> String {
    key(secret).encrypt("sk-test", EncryptionFormat::V2).unwrap()
}

fn with_provider(value: &str) -> String {
    let provider = format!(
        "CONFIG.LLM_PROVIDERS = {{ {{ Id = '{}', InstanceName = 'Gateway', Host = 'NONE', \
         UsedLLMProvider = 'OPEN_AI', Hostname = '', APIKey = '{value}', \
         Model = {{ Id = 'a', DisplayName = 'A' }} }} }}",
        id(9)
    );
    configuration(1, "Base", &provider)
}

fn rotate(machine: &Machine, paths: &[&str]) -> Run {
    machine.write("old.txt", format!("\u{FEFF}{OLD}\r\n"));
    machine.write("new.yaml", format!("# Since May.\nconfig_encryption_secret: \"{NEW}\"\n"));
    machine.run(&[&["secret", "rotate", "--from", "old.txt", "--to", "new.yaml"], paths].concat())
}

#[test]
fn every_value_is_rotated_and_no_other_byte_changes() {
    let machine = machine!();
    let (v1, v2) = (key(OLD).encrypt("pässword", EncryptionFormat::V1).unwrap(), encrypted(OLD));
    let text =
        |v1: &str, v2: &str| format!("\u{FEFF}a = '{v1}' -- ü 😀\r\n\tb = [[{v2}]]\rc='{v2}'");
    let files = |v1: &str, v2: &str| -> [(&str, Vec<u8>); 5] {
        let text = text(v1, v2);
        [
            ("repo/plugin.lua", text.clone().into()),
            ("repo/lib/little.lua", text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            ("repo/lib/big.lua", text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
            ("repo/latin.json", [b"\xFC\0\"", v2.as_bytes(), b"\""].concat()),
            ("repo/README.md", "Write `ENC:v1:…` or ENC:v2:<Base64>.".into()),
        ]
    };
    files(&v1, &v2).iter().for_each(|(name, bytes)| machine.write(name, bytes));
    machine.write("repo/.git/patch", &v2);
    let permissions = || machine.path("repo/plugin.lua").metadata().unwrap().permissions();
    let before = permissions();

    let first = rotate(&machine, &["repo", "repo/lib"]);
    let rotated = machine.read("repo/plugin.lua");
    let [new_v1, new_v2] =
        [&v1, &v2].map(|old| &rotated[text(&v1, &v2).find(old).unwrap()..][..old.len()]);
    for (new, (prefix, plain)) in
        [new_v1, new_v2].iter().zip([("ENC:v1:", "pässword"), ("ENC:v2:", "sk-test")])
    {
        assert_eq!((&new[..7], key(NEW).decrypt(new).unwrap().expose()), (prefix, plain));
    }
    let second = rotate(&machine, &["repo"]);
    for (name, bytes) in files(new_v1, new_v2) {
        assert_eq!(std::fs::read(machine.path(name)).unwrap(), bytes, "{name}");
    }
    assert_eq!((machine.read("repo/.git/patch"), permissions()), (v2, before));
    assert_snapshot!(format!("{first}{second}"));
}

#[test]
fn one_value_that_does_not_open_changes_nothing() {
    let machine = machine!();
    let good = encrypted(OLD);
    machine.write("repo/a.lua", &good);
    machine
        .write("repo/b.lua", format!("-- {0}\nx = '{0}'\ny = 'ENC:v2:' .. rest", encrypted(OTHER)));
    machine.write("repo/dist/base.zip", "");
    machine.write("empty/plugin.lua", "");
    let mut story = [&["repo"][..], &["empty"], &["repo/a.lua", "missing"]]
        .map(|it| rotate(&machine, it).to_string())
        .concat();
    for (from, to) in [("old.txt", "old.txt"), ("old.txt", "repo/a.lua"), (OLD, "new.yaml")] {
        story += &machine
            .run(&["secret", "rotate", "repo/a.lua", "--from", from, "--to", to])
            .to_string();
    }
    assert_eq!(machine.read("repo/a.lua"), good);
    assert_snapshot!(story);
}

#[test]
fn a_device_keeps_its_keys_through_the_changeover_and_says_when_it_has_lost_them() {
    let (machine, server) = assigned();
    let reveal = || machine.run(&["secret", "show", "LLM_PROVIDERS", "Gateway", "APIKey"]).stdout;
    let warning = || machine.json(&["status"])["findings"][0]["message"].clone();
    let is_undecryptable = || machine.run(&["report", "--json"]).json()["undecryptable"].clone();
    machine.write("base/plugin.lua", with_provider(&encrypted(OLD)));
    server.upload(1, &machine.read("base/plugin.lua"));
    sync(&machine);
    assert_snapshot!(warning(), @r#""1 encrypted value of \"Base\" does not decrypt: this machine does not have the organization's secret""#);

    machine.write(SECRET_FILE, format!("config_encryption_secret: {NEW}"));
    assert_snapshot!(warning(), @r#""1 encrypted value of \"Base\" does not decrypt with the secret in etc/mindwork-ai-studio/config_encryption_secret.yaml""#);
    assert_eq!((is_undecryptable(), machine.run(&["report"]).code), (true.into(), 1));

    let both = format!("config_encryption_secret: {NEW}\nconfig_previous_encryption_secret: {OLD}");
    machine.write(SECRET_FILE, both);
    assert_eq!(
        (reveal(), warning(), is_undecryptable()),
        ("sk-test\n".into(), ().into(), false.into())
    );
    assert_eq!(machine.run(&["check", "base"]).code, 1, "a check asks for the new secret");

    assert_eq!(rotate(&machine, &["base"]).code, 0);
    server.upload(1, &machine.read("base/plugin.lua"));
    sync(&machine);
    assert_eq!(reveal(), "sk-test\n");
    machine.write(SECRET_FILE, format!("config_encryption_secret: {NEW}"));
    assert_eq!((reveal(), machine.run(&["report"]).code), ("sk-test\n".into(), 0));
}

#[test]
fn encrypting_says_which_of_two_secrets_it_took() {
    let mut machine = machine!();
    machine.write(SECRET_FILE, format!("config_encryption_secret: {OLD}"));
    machine.set_variable(VARIABLE, NEW);
    let run = machine.run_with_input(&["secret", "encrypt"], "sk-test");
    assert_eq!(key(OLD).decrypt(run.stdout.trim()).unwrap().expose(), "sk-test");
    assert_snapshot!(run.stderr);
}
