//! A rollout through a real nginx on loopback, with TLS from a private root.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use moonkeep_tests::{Machine, configuration, id, machine};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

const POLICY: &str = "etc/mindwork-ai-studio";
const PAGE: &str = "DataApp.StartPage";

/// One process, which serves the machine's folder `www` until this is dropped.
struct Nginx(Child);

impl Nginx {
    fn start(machine: &Machine, port: u16) -> Self {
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
                     listen 127.0.0.1:{port} ssl;
                     ssl_certificate server.pem;
                     ssl_certificate_key server.key;
                     root ../www;
                 }}
             }}"
        );
        machine.write("nginx/nginx.conf", settings);
        let mut command = Command::new("nginx");
        command.arg("-p").arg(machine.path("nginx")).args(["-c", "nginx.conf", "-e", "stderr"]);
        let mut nginx = Self(command.spawn().expect("nginx is on the PATH; `.ci/run` installs it"));
        wait_until(|| {
            assert_eq!(nginx.0.try_wait().unwrap(), None, "nginx has ended");
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        nginx
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[track_caller]
fn wait_until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(30), "waited in vain");
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn write_certificates(machine: &Machine) {
    let mut root = CertificateParams::default();
    root.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    root.distinguished_name.push(DnType::CommonName, "Private root");
    let root = CertifiedIssuer::self_signed(root, KeyPair::generate().unwrap()).unwrap();
    let (key, server) =
        (KeyPair::generate().unwrap(), CertificateParams::new(["127.0.0.1".into()]));
    machine.write("root.pem", root.pem());
    machine.write("nginx/server.pem", server.unwrap().signed_by(&key, &root).unwrap().pem());
    machine.write("nginx/server.key", key.serialize_pem());
}

fn publish(machine: &Machine, page: &str) {
    machine.write("base/plugin.lua", configuration(1, "Base", &format!("S['{PAGE}'] = '{page}'")));
    machine.json(&["plugin", "pack", "base", "--output", "www"]);
}

/// Syncs, and checks the outcome, a part of the cause of any failure, and the page afterwards.
#[track_caller]
fn sync(machine: &Machine, outcome: &str, cause: &str, page: &str) {
    let run = machine.run(&["sync", "--json"]);
    assert_eq!(run.json()["configurations"][0]["outcome"], outcome, "{run}");
    let shown = machine.json(&["status"])["findings"].to_string();
    assert!(if cause.is_empty() { shown == "[]" } else { shown.contains(cause) }, "{shown}");
    assert_eq!(machine.json(&["get", PAGE])["value"], page);
}

#[test]
fn a_packed_plugin_is_rolled_out_updated_kept_and_withdrawn() {
    let machine = machine!();
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    write_certificates(&machine);
    publish(&machine, "CHAT");
    let nginx = Nginx::start(&machine, port);
    let assignment = format!("{POLICY}/config_1.yaml");
    machine.write(&assignment, format!("id: {}\nserver_url: https://127.0.0.1:{port}", id(1)));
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
    let roots = format!("enabled: true\nbundle_path: {bundle}\nallowed_hosts: 127.0.0.1");
    machine.write(&format!("{POLICY}/external_http_custom_root_certificates.yaml"), roots);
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
