//! Policy files that work here, and that AI Studio would read in another way.

use insta::assert_snapshot;
use moonkeep_tests::{CONFIGS, Machine, id};

use crate::syncing::assigned;

const FOLDER: &str = "etc/mindwork-ai-studio";

/// The warnings of a sync that succeeds while this file is there.
fn warnings(machine: &Machine, name: &str, content: impl AsRef<[u8]>) -> String {
    machine.write(&format!("{FOLDER}/{name}"), content);
    let synced = machine.json(&["sync"]);
    assert_eq!(synced["configurations"][0]["id"], id(1));
    machine.delete(&format!("{FOLDER}/{name}"));
    let findings = synced["findings"].as_array().unwrap().iter();
    findings.map(|it| format!("{name}: {}; {}\n", it["message"], it["help"])).collect()
}

#[test]
fn they_sync_with_a_warning() {
    let (mut machine, server) = assigned();
    let roots = "external_http_custom_root_certificates.yaml";
    let mut story = warnings(&machine, roots, "enabled: true\nbundle_path: /roots.pem");
    assert_eq!(warnings(&machine, roots, "enabled: false"), "");

    machine.set_variable(CONFIGS, "");
    let text = format!("id: {}\r\nserver_url: {}\r\n", id(1), server.url());
    let marked = format!("\u{FEFF}{text}");
    assert_eq!(warnings(&machine, "config_1.yaml", &text), "");
    story += &warnings(&machine, "Config_1.YAML", &text);
    story += &warnings(&machine, "config_1.yaml", &marked);
    let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_snapshot!(story + &warnings(&machine, "config_1.yaml", utf16));
}

#[test]
fn a_key_in_the_wrong_place_gets_a_warning() {
    let (machine, _server) = assigned();
    for name in ["it.pub", "trusted-keys/it.pub"] {
        assert!(warnings(&machine, name, "").contains("no key here is trusted"), "{name}");
    }
}
