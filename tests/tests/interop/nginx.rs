//! A rollout through a real nginx on loopback, with TLS from a private root.

use std::process::Command;
use std::time::Duration;

use moonkeep_tests::{Machine, configuration, id, machine};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use crate::programs::{Daemon, free_port, shell, wait_until};

const POLICY: &str = "etc/mindwork-ai-studio";
const PAGE: &str = "DataApp.StartPage";

/// Serves the machine's folder `www`, with TLS and without it.
pub(crate) fn start(machine: &Machine, tls_port: u16, plain_port: u16) -> Daemon {
    let temporary_folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path {kind};"))
        .concat();
    let settings = format!(
        "daemon off; master_process off; pid nginx.pid; events {{}}
         http {{
             {temporary_folders}
             log_format statuses '$status';
             access_log access.log statuses;
             server {{
                 listen 127.0.0.1:{tls_port} ssl;
                 listen 127.0.0.1:{plain_port};
                 ssl_certificate server.pem;
                 ssl_certificate_key server.key;
                 root ../www;
                 expires 1d;
             }}
         }}"
    );
    machine.write("nginx/nginx.conf", settings);
    let mut command = Command::new("nginx");
    command.arg("-p").arg(machine.path("nginx")).args(["-c", "nginx.conf", "-e", "stderr"]);
    Daemon::start(command, tls_port)
}

pub(crate) fn write_certificates(machine: &Machine) {
    let mut root = CertificateParams::default();
    root.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    root.distinguished_name.push(DnType::CommonName, "Private root");
    let root = CertifiedIssuer::self_signed(root, KeyPair::generate().unwrap()).unwrap();
    let (key, server) = (
        KeyPair::generate().unwrap(),
        CertificateParams::new(["127.0.0.1".into(), "configs.test".into()]),
    );
    machine.write("root.pem", root.pem());
    machine.write("nginx/server.pem", server.unwrap().signed_by(&key, &root).unwrap().pem());
    machine.write("nginx/server.key", key.serialize_pem());
}

pub(crate) fn publish(machine: &Machine, page: &str) {
    machine.write("base/plugin.lua", configuration(1, "Base", &format!("S['{PAGE}'] = '{page}'")));
    machine.json(&["plugin", "pack", "base", "--output", "www"]);
}

/// Gives the path of the policy file.
pub(crate) fn assign(machine: &Machine, server: &str) -> String {
    let file = format!("{POLICY}/config_1.yaml");
    machine.write(&file, format!("id: {}\nserver_url: {server}", id(1)));
    file
}

pub(crate) fn trust(machine: &Machine, bundle: &str) {
    let bundle = machine.path(bundle).display().to_string();
    let roots =
        format!("enabled: true\nbundle_path: {bundle}\nallowed_hosts: 127.0.0.1;configs.test");
    machine.write(&format!("{POLICY}/external_http_custom_root_certificates.yaml"), roots);
}

/// Syncs, and checks the outcome, a part of the cause of any failure, and the page afterwards.
#[track_caller]
pub(crate) fn sync(machine: &Machine, outcome: &str, cause: &str, page: &str) {
    let run = machine.run(&["sync", "--json"]);
    assert_eq!(run.json()["configurations"][0]["outcome"], outcome, "{run}");
    let shown = machine.json(&["status"])["findings"].to_string();
    assert!(if cause.is_empty() { shown == "[]" } else { shown.contains(cause) }, "{shown}");
    assert_eq!(machine.json(&["get", PAGE])["value"], page);
}

#[test]
fn a_packed_plugin_is_rolled_out_updated_kept_and_withdrawn() {
    let machine = machine!();
    let port = free_port();
    write_certificates(&machine);
    publish(&machine, "CHAT");
    let nginx = start(&machine, port, free_port());
    let assignment = assign(&machine, &format!("https://127.0.0.1:{port}"));
    sync(&machine, "failed", "the secure connection failed", "HOME");

    let bundle = machine.path("root.pem").display().to_string();
    let set = |key: &str, value: &str| {
        machine.json(&["set", &format!("DataApp.ExternalHttpCustomRoot{key}"), value])
    };
    set("CertificateBundlePath", &bundle);
    set("CertificateAllowedHosts", r#"["127.0.0.1"]"#);
    set("CertificatesEnabled", "true");
    sync(&machine, "updated", "", "CHAT");

    // From here on the root comes from the policy, which overrides the settings.
    set("CertificatesEnabled", "false");
    trust(&machine, "root.pem");
    sync(&machine, "unchanged", "", "CHAT");
    // nginx logs a request after it has answered.
    wait_until(|| machine.read("nginx/access.log").ends_with("200\n304\n"));

    // nginx makes its ETag from the file's size and its time in whole seconds.
    std::thread::sleep(Duration::from_secs(1));
    publish(&machine, "PLUGINS");
    sync(&machine, "updated", "", "PLUGINS");

    let served = format!("www/{}.zip", id(1));
    machine.write(&served, &std::fs::read(machine.path(&served)).unwrap()[..100]);
    sync(&machine, "failed", "cut off or damaged", "PLUGINS");

    drop(nginx);
    sync(&machine, "failed", "the connection failed", "PLUGINS");

    std::fs::remove_file(machine.path(&assignment)).unwrap();
    sync(&machine, "withdrawn", "", "HOME");
}

#[test]
fn a_plain_certificate_from_openssl_is_refused_with_a_remedy_that_works() {
    let machine = machine!();
    publish(&machine, "CHAT");
    trust(&machine, "root.cer");
    let (no_authority, name) =
        ("-addext basicConstraints=CA:FALSE", "-addext subjectAltName=IP:127.0.0.1");
    for (options, outcome, cause, page) in [
        (String::new(), "failed", no_authority, "HOME"),
        (no_authority.to_owned(), "failed", "does not name this host", "HOME"),
        (format!("{no_authority} {name}"), "updated", "", "CHAT"),
    ] {
        let script = format!(
            "mkdir -p nginx
             openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 {options} \
                 -keyout nginx/server.key -out nginx/server.pem
             openssl x509 -in nginx/server.pem -outform DER -out root.cer"
        );
        shell(&machine, &script);
        let port = free_port();
        let _nginx = start(&machine, port, free_port());
        assign(&machine, &format!("https://127.0.0.1:{port}"));
        sync(&machine, outcome, cause, page);
    }
}
