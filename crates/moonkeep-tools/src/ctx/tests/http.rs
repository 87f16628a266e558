use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use super::*;

/// Serves on loopback, and returns the host with its port.
fn listen(serve: impl Fn(TcpStream) + Send + Sync + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || listener.incoming().flatten().for_each(serve));
    host
}

/// Echoes the request, unless its path asks for something else.
fn answer(stream: impl Read + Write) -> std::io::Result<()> {
    let (mut stream, mut request) = (BufReader::new(stream), String::new());
    while stream.read_line(&mut request)? > 2 {}
    let length = request.lines().find_map(|line| line.strip_prefix("content-length: "));
    let length = length.map_or(0, |length| length.parse().unwrap());
    stream.by_ref().take(length).read_to_string(&mut request)?;
    let path = request.split(' ').nth(1).unwrap_or_default();
    let head = match path.split_once("?to=") {
        Some((status, to)) => format!("{} Moved\r\nlocation: {to}", &status[status.len() - 3..]),
        None if path == "/loop" => "302 Again\r\nlocation: loop".to_owned(),
        None if path == "/missing" => "404 Missing\r\nX-Tag: a\r\nX-Tag: b".to_owned(),
        None if path == "/cut" => "200 OK\r\ncontent-length: 99999".to_owned(),
        None if path == "/silent" => return stream.read_line(&mut request).map(drop),
        None => format!("200 OK\r\ncontent-length: {}", request.len()),
    };
    stream.get_mut().write_all(format!("HTTP/1.1 {head}\r\n\r\n{request}").as_bytes())
}

fn server() -> String {
    listen(|stream| drop(answer(stream)))
}

fn granted(hosts: &[&str]) -> Plugin {
    let permissions = hosts.iter().map(|host| format!("net:{host}")).collect();
    Plugin { permissions, ..Plugin::with(&[]) }
}

fn echo(plugin: &Plugin, call: &str) -> String {
    plugin.run(&format!("return ctx.http.{call}.body")).as_str().unwrap().to_owned()
}

#[test]
fn a_request_arrives_as_it_was_written() {
    let (host, plugin) = (server(), granted(&["127.0.0.1"]));
    let options =
        "{ query = { q = 'a&b=ü', n = { 1, 2 } }, headers = { ['X-Key'] = 7 }, json = { 1 } }";
    let sent = echo(&plugin, &format!("post('http://{host}/a b?x=1#part', {options})"));
    assert!(sent.starts_with("POST /a%20b?x=1&n=1&n=2&q=a%26b%3D%C3%BC HTTP/1.1\r\n"), "{sent}");
    assert!(sent.contains("x-key: 7\r\n") && sent.contains("content-type: application/json\r\n"));
    assert!(sent.ends_with("\r\n\r\n[1]"));
    let sent = echo(&plugin, &format!("request('put', 'http://{host}', {{ body = 'raw' }})"));
    assert!(sent.starts_with("PUT / ") && sent.ends_with("raw"), "{sent}");
    assert_eq!(plugin.run("return ctx.http.escape('a/b c')"), "a%2Fb%20c");

    let missing = plugin.run(&format!("return ctx.http.get('http://{host}/missing')"));
    basics::assert_is("ToolHttpResponse", &missing);
    let seen = json!([missing["status"], missing["ok"], missing["headers"]["x-tag"]]);
    assert_eq!(seen, json!([404, false, "a, b"]));
}

#[test]
fn a_host_that_is_not_granted_is_never_contacted() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (host, other) = (server(), listener.local_addr().unwrap());
    let plugin = granted(&[&host]);
    for url in [format!("http://{other}/"), format!("http://{host}/302?to=http://{other}/")] {
        plugin.fails(&format!("ctx.http.get('{url}')"), &format!("`net:{other}` is missing"));
        assert_eq!(plugin.take_refusals(), [missing(&format!("net:{other}"))]);
    }
    plugin.fails(&format!("ctx.http.get('http://{host}@{other}/')"), "holds a user");
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());
}

#[test]
fn redirects_resolve_and_keep_keys_at_their_origin() {
    let (host, other, plugin) = (server(), server(), granted(&["127.0.0.1"]));
    let follow = |status: u16, to: &str| {
        let options = "{ body = 'text', headers = { Key = 'hunter2', Accept = 'a/b' } }";
        let sent = echo(&plugin, &format!("post('http://{host}/x/{status}?to={to}', {options})"));
        assert!(sent.contains("accept: a/b"));
        let line = sent.split(" HTTP").next().unwrap();
        format!("{line}, key {}, body {}", sent.contains("hunter2"), sent.ends_with("text"))
    };
    assert_eq!(follow(307, "y"), "POST /x/y, key true, body true");
    assert_eq!(follow(303, "/y?a=b:c"), "GET /y?a=b:c, key true, body false");
    assert_eq!(follow(302, "?b"), "GET /x/302?b, key true, body false");
    assert_eq!(follow(308, &format!("//{other}/z")), "POST /z, key false, body true");
    plugin.fails(&format!("ctx.http.get('http://{host}/loop')"), "more than 10 times");
    plugin.fails(&format!("ctx.http.get('http://{host}/302?to=ftp://{host}/')"), "a redirect");
}

#[test]
fn a_bad_request_is_refused_without_quoting_it() {
    let (host, plugin) = (server(), granted(&["127.0.0.1"]));
    for (call, cause) in [
        ("get('HOST/?key=hunter2')", "write it as `https://"),
        ("get('http://HOST9999/?key=hunter2')", "no valid port"),
        ("get('http://ada:hunter2@HOST/')", "`Authorization`"),
        (r"get('http://HOST/', { headers = { A = 'hunter2\r\nB: c' } })", "line break"),
        ("get('http://HOST/', { headers = { Host = 'hunter2' } })", "set for you"),
        ("get('http://HOST/', { header = {} })", "`headers`"),
        ("post('http://HOST/', { body = '', json = 1 })", "not both"),
        ("request('CONNECT', 'http://HOST/')", "the method must be"),
    ] {
        let message = plugin.fails(&format!("ctx.http.{}", call.replace("HOST", &host)), cause);
        assert!(!message.contains("hunter2"), "{message}");
    }
}

#[test]
fn a_slow_large_or_cut_answer_is_an_error() {
    let plugin = granted(&["127.0.0.1"]);
    let get = |rest: &str| format!("ctx.http.get('http://{}/{rest})", server());
    plugin.fails(&get("silent', { timeoutMs = 100 }"), "within 100ms");
    plugin.fails(&get("cut'"), "cannot reach");
    assert!(run(&plugin.cancelled_after(100), &get("silent'")).unwrap_err().contains("cancelled"));
    plugin.limited(|it| it.with_response_bytes(20)).fails(&get("'"), "limit on a response");
}

#[test]
fn https_needs_a_trusted_certificate_and_is_never_dropped() {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let chain = vec![made.cert.der().clone()];
    #[allow(deprecated, reason = "the provider that the client uses")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(chain, made.signing_key.serialize_der().try_into().unwrap());
    let config = Arc::new(config.unwrap());
    let host = listen(move |stream| {
        let connection = rustls::ServerConnection::new(Arc::clone(&config)).unwrap();
        drop(answer(rustls::StreamOwned::new(connection, stream)));
    });
    let (plugin, get) = (granted(&[&host]), format!("return ctx.http.get('https://{host}/"));
    plugin.fails(&format!("{get}')"), "certificate");

    plugin.write("root.pem", made.cert.pem());
    let roots = ExtraRoots::new(plugin.path("root.pem"), ["127.0.0.1"]);
    let network = Network::from_variables(|_| None).with_extra_roots(roots);
    let call = Context { network: Box::new(move |_| network.clone()), ..plugin.context() }.start();
    assert_eq!(run(&call, &format!("{get}').status")), Ok(json!(200)));
    let downgrade = run(&call, &format!("{get}302?to=http://{host}/')"));
    assert!(downgrade.unwrap_err().contains("from HTTPS to HTTP"));
}

#[test]
fn a_compressed_answer_is_decoded_within_the_limit() {
    // What `gzip` makes of 100 times `a`.
    const PACKED: &[u8] = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x4b\x4c\xa4\x3d\x00\x00\x64\x7a\x70\xaf\x64\x00\x00\x00";
    let host = listen(|mut stream| {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        lines.take_while(|line| !line.is_empty()).for_each(drop);
        let head = "HTTP/1.1 200 OK\r\ncontent-encoding: gzip\r\nconnection: close\r\n\r\n";
        stream.write_all(&[head.as_bytes(), PACKED].concat()).unwrap();
    });
    let (call, plugin) =
        (format!("return ctx.http.get('http://{host}/')"), granted(&["127.0.0.1"]));
    let response = plugin.run(&call);
    assert_eq!(response["body"], "a".repeat(100));
    assert!(response["headers"].get("content-encoding").is_none());
    plugin.limited(|it| it.with_response_bytes(99)).fails(&call, "a response");
}
