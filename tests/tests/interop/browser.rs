//! The local page in headless Chromium.

use std::path::Path;
use std::process::Command;

use moonkeep_tests::{PageServer, configuration, copy, machine, repository};

use crate::programs::{node_project, succeed};

/// It leaves a picture of each page in `target/tmp/screenshots`.
#[test]
fn chromium_uses_every_page_without_an_error_or_a_barrier() {
    let machine = machine!();
    machine.copy_in("fixtures/acme/plugins", "home/plugins");
    machine.write(
        "arriving/plugin.lua",
        configuration(
            9,
            "Night shift",
            "S['DataApp.ExternalHttpCustomRootCertificatesEnabled'] = false",
        ),
    );
    let server = PageServer::start(&machine, &[]);
    let pictures = Path::new(env!("CARGO_TARGET_TMPDIR")).join("screenshots");
    let mut node = Command::new("node");
    node.arg(node_project("browser").join("tour.mjs")).arg(&server.link).arg(&pictures);
    insta::assert_snapshot!(succeed(node.current_dir(machine.path(""))), @"
    saw every page
    changed a setting by keyboard
    met a lock
    kept a refused value
    saw a lock arrive, and kept what was typed
    imported a snippet
    filled an assistant
    called a tool
    heard that the server has stopped
    ");
    assert_eq!(machine.get("DataApp.IsSavingEnergy"), "true user");
    assert_eq!(
        machine.json(&["object", "list", "PROFILES"]).to_string().matches("Pasted").count(),
        2
    );
    if std::env::var_os("MOONKEEP_GENERATE").is_some() {
        copy(&pictures.join("readme.png"), &repository().join("assets/settings.png"));
    }
}
