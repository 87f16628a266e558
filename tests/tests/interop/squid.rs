//! Syncing through a real Squid with its default rules, from an nginx on loopback.

use std::os::unix::fs::PermissionsExt as _;
use std::process::Command;
use std::time::Duration;

use moonkeep_tests::{Machine, machine};

use crate::nginx::{self, assign, publish, sync, trust, write_certificates};
use crate::programs::{Daemon, free_port};

/// Starts the installed configuration on another port, with `more` before it, and makes it the
/// machine's proxy. Only Squid knows `configs.test`, so a sync that works has gone through it.
fn start(machine: &mut Machine, more: &str) -> Daemon {
    let defaults = std::fs::read_to_string("/etc/squid/squid.conf").expect("`.ci/run` installs it");
    let rules: Vec<&str> = defaults.lines().filter(|it| !it.starts_with("http_port")).collect();
    let (port, hosts, rules) = (free_port(), machine.path("hosts"), rules.join("\n"));
    machine.write("hosts", "127.0.0.1 configs.test\n");
    // Started as root, it goes on as another user.
    for path in [machine.path(""), hosts.clone()] {
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    let settings = format!(
        "{more}
         {rules}
         http_port 127.0.0.1:{port}
         hosts_file {}
         dns_nameservers 127.0.0.1
         visible_hostname proxy.test
         pinger_enable off
         pid_filename none
         access_log none
         cache_log /dev/null",
        hosts.display()
    );
    machine.write("squid.conf", settings);
    machine.set_variable("all_proxy", &format!("127.0.0.1:{port}"));
    let mut command = Command::new("squid");
    command.args(["-N", "-n", &format!("moonkeep{port}"), "-f"]).arg(machine.path("squid.conf"));
    Daemon::start(command, port)
}

#[test]
fn a_configuration_is_synced_through_it_and_never_from_its_cache() {
    let (mut machine, tls_port, plain_port) = (machine!(), free_port(), free_port());
    write_certificates(&machine);
    trust(&machine, "root.pem");
    publish(&machine, "CHAT");
    let _nginx = nginx::start(&machine, tls_port, plain_port);
    let squid = start(&mut machine, "");
    assign(&machine, &format!("http://configs.test:{plain_port}"));
    sync(&machine, "updated", "", "CHAT");
    sync(&machine, "unchanged", "", "CHAT");

    // nginx lets a proxy keep the file for a day, and makes its ETag from whole seconds.
    std::thread::sleep(Duration::from_secs(1));
    publish(&machine, "PLUGINS");
    sync(&machine, "updated", "", "PLUGINS");

    // By default it tunnels to port 443 only, on which a test cannot listen.
    assign(&machine, &format!("https://configs.test:{tls_port}"));
    sync(&machine, "failed", "it refuses to connect to this host and port", "PLUGINS");
    drop(squid);
    sync(&machine, "failed", "the proxy cannot be used", "PLUGINS");
    let _squid = start(&mut machine, &format!("acl SSL_ports port {tls_port}"));
    sync(&machine, "unchanged", "", "PLUGINS");
}
