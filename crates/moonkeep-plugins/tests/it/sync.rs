use std::time::Duration;

use insta::assert_snapshot;
use moonkeep_plugins::{
    Assignment, Client, DeploymentNames, DownloadErrorKind as Kind, Environment, ExtraRoots,
    Network, NetworkError, Package, PackageLimits, Policy, Revision,
};

use crate::server::{Authority, SILENCE, Server, answer};
use crate::tree::Tree;
use crate::zips::named;

const ID: &str = "9c1f3a52-0b7e-4d68-8a41-5e2d7c90b6f3";

fn assigned(url: &str) -> Assignment {
    let environment = Environment::empty().with_variable("APP_CONFIGS", format!("{ID}@{url}"));
    Policy::read(&DeploymentNames::new("app"), &environment).assignments()[0].clone()
}

fn client() -> Client {
    Client::new(direct())
}

fn direct() -> Network {
    Environment::empty().network()
}

fn get(client: &Client, server: &Server) -> Result<Vec<u8>, Kind> {
    let result = client.download(&assigned(&server.url), None);
    result.map(|download| download.archive.unwrap()).map_err(|error| error.kind().clone())
}

/// Downloads `count` times, storing the revision in between. `-` stands for "unchanged".
fn poll(url: &str, count: usize, revision: &mut Option<Revision>) -> String {
    let once = |_| {
        let download = client().download(&assigned(url), revision.as_ref()).unwrap();
        *revision =
            serde_json::from_str(&serde_json::to_string(&download.revision).unwrap()).unwrap();
        String::from_utf8(download.archive.unwrap_or(b"-".to_vec())).unwrap()
    };
    (0..count).map(once).collect()
}

fn conditions(server: &Server) -> Vec<String> {
    let condition = |head: &String| {
        head.lines().find_map(|it| it.strip_prefix("if-none-match: ")).unwrap_or("").to_owned()
    };
    server.requests().iter().map(condition).collect()
}

#[test]
fn an_etag_spares_the_transfer() {
    let server = Server::start([
        answer("200 OK\r\nETag: \"1\"", b"A"),
        answer("304 Not Modified", b""),
        answer("200 OK\r\nETag: W/\"2\"", b"A"),
        answer("200 OK\r\nETag: \"3\"", b"B"),
    ]);
    assert_eq!(poll(&server.url, 4, &mut None), "A--B");
    assert_eq!(conditions(&server), ["", "\"1\"", "\"1\"", "w/\"2\""]);
}

#[test]
fn without_an_etag_the_content_decides() {
    let server = Server::start([b"A", b"A", b"B", b"A"].map(|body| answer("200 OK", body)));
    assert_eq!(poll(&server.url, 4, &mut None), "A-BA");
    assert!(server.requests()[0].starts_with(&format!("get /{ID}.zip http/1.1")));
}

#[test]
fn a_stored_etag_counts_only_for_its_address() {
    let server = Server::start([answer("304 Not Modified", b""), answer("200 OK", b"B")]);
    let stored = format!(r#"{{"url":"{}/{ID}.zip","etag":"\"1\"","sha256":"00"}}"#, server.url);
    let mut revision = serde_json::from_str(&stored).unwrap();
    assert_eq!(poll(&server.url, 1, &mut revision), "-");
    assert_eq!(poll(&format!("{}/moved", server.url), 1, &mut revision), "B");
    assert_eq!(conditions(&server), ["\"1\"", ""]);
}

#[test]
fn an_outage_or_half_an_archive_never_yields_a_package() {
    let archive = named(&["plugin.lua"]);
    let (whole, half) = (answer("200 OK", &archive), &archive[..archive.len() / 2]);
    let server = Server::start([
        answer("500 Oops", &archive),
        answer("304 Not Modified", b""),
        whole[..whole.len() - 9].to_vec(),
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nPK\r\n".to_vec(),
        answer("200 OK", half),
    ]);
    for kind in [Kind::Status(500), Kind::Status(304), Kind::CutOff, Kind::CutOff] {
        assert_eq!(get(&client(), &server), Err(kind));
    }
    assert!(
        Package::from_zip(&get(&client(), &server).unwrap(), PackageLimits::default()).is_err()
    );
}

#[test]
fn an_error_names_address_cause_and_remedy() {
    let server = Server::start([answer("404 Not Found", b"")]);
    let error = client().download(&assigned(&server.url), None).unwrap_err();
    assert_snapshot!(error.to_string().replace(&server.url, "SERVER").replace(ID, "ID"), @"cannot download SERVER/ID.zip: the server answered with status 404; upload the archive under this name, in lower case");
}

#[test]
fn the_size_cap_holds_with_or_without_a_stated_length() {
    let server = Server::start([
        answer("200 OK", b"1234"),
        b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n".to_vec(),
        b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n12345".to_vec(),
    ]);
    let client = client().with_max_bytes(4);
    for expected in [Ok(b"1234".to_vec()), Err(Kind::TooLarge(4)), Err(Kind::TooLarge(4))] {
        assert_eq!(get(&client, &server), expected);
    }
}

#[test]
fn a_silent_server_times_out() {
    let moment = Duration::from_millis(50);
    for client in [client().with_idle_timeout(moment), client().with_total_timeout(moment)] {
        assert_eq!(get(&client, &Server::start([SILENCE])), Err(Kind::TimedOut));
    }
}

#[test]
fn extreme_timeouts_are_safe() {
    let patient = client().with_idle_timeout(Duration::MAX).with_total_timeout(Duration::MAX);
    assert_eq!(get(&patient, &Server::start([answer("200 OK", b"A")])).unwrap(), b"A");
    assert_eq!(
        get(&client().with_total_timeout(Duration::ZERO), &Server::start([SILENCE])),
        Err(Kind::TimedOut)
    );
}

#[test]
fn redirects_are_followed_but_not_forever() {
    let redirect = answer("302 Found\r\nLocation: /cdn", b"");
    let server = Server::start([redirect.clone(), answer("200 OK", b"A")]);
    assert_eq!(get(&client(), &server).unwrap(), b"A");
    assert!(server.requests()[1].starts_with("get /cdn "));
    assert_eq!(get(&client(), &Server::start(vec![redirect; 11])), Err(Kind::Redirect));
}

#[test]
fn proxy_variables_are_honoured() {
    let (server, proxy) = (
        Server::start([answer("200 OK", b"direct")]),
        Server::start([answer("200 OK", b"proxied")]),
    );
    let with =
        |name, value: &str| Client::new(Environment::empty().with_variable(name, value).network());
    let client = with("HTTP_PROXY", &proxy.url);
    assert_eq!(get(&client, &server).unwrap(), b"direct", "loopback takes no proxy");
    // Only the proxy hears this name. It is never looked up.
    let behind_proxy = assigned("http://files.test");
    assert_eq!(client.download(&behind_proxy, None).unwrap().archive.unwrap(), b"proxied");
    assert!(proxy.requests()[0].starts_with(&format!("get http://files.test/{ID}.zip ")));

    let malformed = with("all_proxy", "http://me:hunter2@ 127.0.0.1");
    let cause = NetworkError::Proxy("`all_proxy` is not a valid address".to_owned());
    assert_eq!(malformed.download(&behind_proxy, None).unwrap_err().kind(), &Kind::Network(cause));
    assert!(!format!("{malformed:?}").contains("hunter2"));
}

#[test]
fn a_private_root_counts_only_for_allowed_hosts_also_after_a_redirect() {
    let (authority, tree) = (Authority::new(), Tree::with(&["junk.pem"]));
    tree.write("root.pem", format!("\u{FEFF}{}", authority.root_pem.replace('\n', "\r\n")));
    let trusting = |file, hosts: &[&str]| {
        Client::new(
            direct().with_extra_roots(ExtraRoots::new(tree.path(file), hosts.iter().copied())),
        )
    };
    let server = Server::start_tls(&authority, vec![answer("200 OK", b"A"); 5]);

    assert_eq!(get(&trusting("root.pem", &["127.0.0.1"]), &server).unwrap(), b"A");
    assert!(matches!(get(&client(), &server), Err(Kind::Network(NetworkError::Tls(_)))));
    assert!(matches!(
        get(&trusting("root.pem", &["localhost"]), &server),
        Err(Kind::Network(NetworkError::Tls(_)))
    ));
    assert!(matches!(
        get(&trusting("junk.pem", &["127.0.0.1"]), &server),
        Err(Kind::Network(NetworkError::Bundle(..)))
    ));

    let redirect = answer(&format!("307 Moved\r\nLocation: {}/", server.url), b"");
    let mut front = Server::start_tls(&authority, vec![redirect; 2]);
    front.url = front.url.replace("127.0.0.1", "localhost");
    assert!(matches!(
        get(&trusting("root.pem", &["localhost"]), &front),
        Err(Kind::Network(NetworkError::Tls(_)))
    ));
    assert_eq!(get(&trusting("root.pem", &["localhost", "127.0.0.1"]), &front).unwrap(), b"A");
    assert_eq!(front.requests().len(), 2);
}

#[test]
fn a_proxy_gets_its_login_and_says_when_it_wants_one() {
    let proxy = Server::start([answer("200 OK", b"A"), answer("407 Login", b"")]);
    let address = proxy.url.replace("//", "//me:p%40ss@");
    let client = Client::new(Environment::empty().with_variable("http_proxy", address).network());
    let download = || client.download(&assigned("http://files.test"), None);
    download().unwrap();
    // `me:p@ss` in Base64, and then in lower case.
    assert!(proxy.requests()[0].contains("proxy-authorization: basic bwu6cebzcw==\r\n"));
    assert_snapshot!(download().unwrap_err().to_string().replace(ID, "ID"), @"cannot download http://files.test/ID.zip: the proxy cannot be used: it demands a login, or refuses the one that was given; write the proxy as `http://user:password@host:port`; only Basic logins work");
}

#[test]
fn gzip_is_decoded_and_the_limit_counts_the_result() {
    let gzip = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
        std::io::Write::write_all(&mut encoder, bytes).unwrap();
        encoder.finish().unwrap()
    };
    let encoded =
        |name: &str, body: &[u8]| answer(&format!("200 OK\r\nContent-Encoding: {name}"), body);
    let server = Server::start([
        encoded("gzip", &gzip(b"PK")),
        encoded("gzip", b"PK, and only labelled"),
        encoded("gzip", &gzip(&[0; 1001])),
        encoded("gzip", &gzip(b"PK")[..15]),
        encoded("br", b"\x1b"),
    ]);
    let client = client().with_max_bytes(1000);
    assert_eq!(get(&client, &server).unwrap(), b"PK");
    assert_eq!(get(&client, &server).unwrap(), b"PK, and only labelled");
    for kind in [Kind::TooLarge(1000), Kind::CutOff, Kind::Encoding("br".to_owned())] {
        assert_eq!(get(&client, &server), Err(kind));
    }
}

#[test]
fn a_root_is_read_as_common_tools_save_it() {
    use rustls::pki_types::CertificateDer;
    use rustls::pki_types::pem::PemObject as _;

    let (authority, tree) = (Authority::new(), Tree::with(&[]));
    let pem = &authority.root_pem;
    let utf16 = "\u{FEFF}".encode_utf16().chain(pem.encode_utf16()).flat_map(u16::to_le_bytes);
    let server = Server::start_tls(&authority, vec![answer("200 OK", b"A"); 3]);
    let get_with = |bundle: &[u8]| {
        tree.write("root.cer", bundle);
        let roots = ExtraRoots::new(tree.path("root.cer"), ["127.0.0.1"]);
        get(&Client::new(direct().with_extra_roots(roots)), &server)
    };
    for bundle in [
        CertificateDer::from_pem_slice(pem.as_bytes()).unwrap().to_vec(),
        [b"subject=O = M\xFCller\n", pem.as_bytes()].concat(),
        utf16.collect(),
    ] {
        assert_eq!(get_with(&bundle).unwrap(), b"A");
    }
    for (label, remedy) in [("PKCS7", "-print_certs"), ("TRUSTED CERTIFICATE", "openssl x509")] {
        let refusal = get_with(pem.replace("CERTIFICATE", label).as_bytes()).unwrap_err();
        assert!(refusal.to_string().contains(remedy), "{refusal}");
    }
}

#[test]
fn an_async_function_may_download() {
    let server = Server::start([answer("200 OK", b"A")]);
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    assert_eq!(runtime.block_on(async { get(&client(), &server) }).unwrap(), b"A");
}
