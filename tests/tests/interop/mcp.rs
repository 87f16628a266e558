//! The official MCP TypeScript SDK as the client of `mcp`.

use std::process::Command;

use moonkeep_tests::{machine, repository};

#[test]
fn the_official_client_lists_calls_cancels_reads_and_hears() {
    let sdk = repository().join("tests/mcp-sdk");
    let mut install = Command::new("npm");
    install.args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]).current_dir(&sdk);
    assert!(install.status().expect("npm is installed").success());

    let mut machine = machine!();
    machine.set_variable("PATH", &std::env::var("PATH").unwrap());
    machine.copy_in("fixtures/acme/plugins", "home/plugins");
    machine.json(&["plugin", "grant", "Python", "shell"]);
    let server = machine.command(&["mcp", "--provider", "Acme Chat"]);
    let output = Command::new("node")
        .arg(sdk.join("client.mjs"))
        .arg(server.get_program())
        .args(server.get_args())
        .current_dir(machine.path(""))
        .env_clear()
        .envs(server.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .output()
        .expect("Node.js is installed");
    let steps = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{steps}{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(
        steps,
        "listed\ncalled\nread an artifact\nlisted and got a prompt\ncancelled\nsaw the list change\n"
    );
}
