//! Chooses the proxy for an address. The HTTP client's own choice skips a malformed variable in
//! silence, sends loopback addresses to the proxy, and knows no ports in `no_proxy`.

use std::net::IpAddr;

use http::Uri;
use hyper_util::client::proxy::matcher::Matcher;
use ipnet::IpNet;
use url::{Position, Url};

use super::{host, is_https};
use crate::network::Variable;
use crate::{Network, NetworkError};

const SOCKS_PORT: u16 = 1080;

pub(super) fn choose(network: &Network, uri: &Uri) -> Result<Option<Url>, NetworkError> {
    let (host, port) = (host(uri), uri.port_u16().unwrap_or(if is_https(uri) { 443 } else { 80 }));
    let is_exempt = |list: &Variable| is_exempt(host, port, &list.value);
    if is_loopback(host) || network.no_proxy.as_ref().is_some_and(is_exempt) {
        return Ok(None);
    }
    match if is_https(uri) { &network.https_proxy } else { &network.http_proxy } {
        // The address is not quoted, since it may hold a password.
        Some(Variable { name, value }) => parse(value)
            .map(Some)
            .ok_or_else(|| NetworkError::Proxy(format!("`{name}` is not a valid address"))),
        None if network.uses_system_proxy => Ok(of_system(&Matcher::from_system(), uri)),
        None => Ok(None),
    }
}

/// The system's settings name only proxies that are spoken to without TLS. Yet for the entry
/// `https=host:port` on Windows, the matcher gives an address that starts with `https://`.
fn of_system(settings: &Matcher, uri: &Uri) -> Option<Url> {
    parse(settings.intercept(uri)?.uri().authority()?.as_str())
}

fn parse(address: &str) -> Option<Url> {
    let (scheme, rest) = address.split_once("://").unwrap_or(("http", address));
    let scheme = scheme.to_ascii_lowercase();
    let scheme = if scheme == "socks" { "socks5" } else { &scheme };
    let mut url = Url::parse(&format!("{scheme}://{rest}")).ok()?;
    match scheme {
        "http" | "https" => {}
        "socks4" | "socks4a" | "socks5" | "socks5h" => {
            url.set_port(url.port().or(Some(SOCKS_PORT))).ok()?;
        }
        _ => return None,
    }
    // A `\`, `/` or `#` in the credentials would make a part of them the host.
    let is_whole = !url[Position::BeforePath..].contains('@');
    (is_whole && url.as_str().parse::<Uri>().is_ok()).then_some(url)
}

/// To a proxy, a loopback address means the proxy's own machine.
fn is_loopback(host: &str) -> bool {
    host.trim_end_matches('.').eq_ignore_ascii_case("localhost")
        || host.parse().is_ok_and(|address: IpAddr| address.to_canonical().is_loopback())
}

fn is_exempt(host: &str, port: u16, list: &str) -> bool {
    let address = host.parse::<IpAddr>().ok();
    let host = format!(".{}", host.trim_end_matches('.').to_ascii_lowercase());
    list.split([',', ' ']).any(|item| {
        let name = item
            .strip_suffix(&format!(":{port}"))
            .filter(|it| !it.contains(':') || it.ends_with(']'));
        let name = name.unwrap_or(item);
        let domain = name.trim_matches(['*', '.', '[', ']']).to_ascii_lowercase();
        let range = domain.parse().or(domain.parse::<IpAddr>().map(IpNet::from));
        match (address, range) {
            (Some(address), Ok(range)) => range.contains(&address),
            _ => name == "*" || host.ends_with(&format!(".{domain}")),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(url: &str, variables: &[(&str, &str)]) -> Option<String> {
        let network = Network::from_variables(|name| {
            variables.iter().find(|(known, _)| *known == name).map(|(_, value)| value.to_string())
        });
        choose(&network, &url.parse().unwrap()).unwrap().map(|it| it.host_str().unwrap().to_owned())
    }

    #[test]
    fn the_scheme_chooses_the_variable() {
        let variables = [("HTTPS_PROXY", "secure:1"), ("all_proxy", "any:1")];
        assert_eq!(check("https://a.test/", &variables).unwrap(), "secure");
        assert_eq!(check("http://a.test/", &variables).unwrap(), "any");
        assert_eq!(check("http://a.test/", &variables[..1]), None);
    }

    #[test]
    fn loopback_and_exempt_hosts_take_no_proxy() {
        let variables = [("all_proxy", " "), ("ALL_PROXY", "any:1"), ("NO_PROXY", "b.test")];
        for host in ["LocalHost.", "127.0.0.2:8", "[::1]", "[::ffff:127.0.0.1]", "a.b.test"] {
            assert_eq!(check(&format!("https://{host}/"), &variables), None, "{host}");
        }
        assert_eq!(check("https://localhost.test/", &variables).unwrap(), "any");
    }

    #[test]
    fn no_proxy_covers_whole_labels() {
        for list in ["*", "b.test", "x, .B.test", "*.b.test", "a.b.test"] {
            assert!(is_exempt("a.b.test", 80, list), "{list}");
        }
        for list in ["", ",", "est", "a.b", "ab.test"] {
            assert!(!is_exempt("a.b.test", 80, list), "{list}");
        }
    }

    #[test]
    fn no_proxy_takes_ranges_and_ports() {
        let is_direct =
            |url, list| check(url, &[("all_proxy", "any:1"), ("no_proxy", list)]).is_none();
        for (url, list, expected) in [
            ("http://10.1.2.3/", "x, 10.0.0.0/8", true),
            ("http://11.1.2.3/", "10.0.0.0/8", false),
            ("http://10.1.2.3:81/", "10.1.2.3:81", true),
            ("https://[fd00::5]/", "fc00::/7", true),
            ("https://[fd00::5]/", "fd00:0::5", true),
            ("https://[fd00::5]/", "[fd00::5]:443", true),
            ("https://[fd00::5]/", "fd00::5:443", false),
            ("https://a.b.test/", "b.test:443", true),
            ("https://a.b.test:8443/", "b.test:443", false),
            ("http://a.b.test/", "b.test:443", false),
        ] {
            assert_eq!(is_direct(url, list), expected, "{url} with {list}");
        }
    }

    #[test]
    fn an_address_is_completed_or_refused() {
        let check = |address| parse(address).map(String::from);
        assert_eq!(check("proxy:3128").unwrap(), "http://proxy:3128/");
        assert_eq!(check("HTTP://me:p@ss@proxy:1/").unwrap(), "http://me:p%40ss@proxy:1/");
        assert_eq!(check("socks://proxy").unwrap(), "socks5://proxy:1080");
        for address in ["ftp://proxy", r"http://DOMAIN\me:pass@proxy:1", "http://", "proxy:port"] {
            assert_eq!(check(address), None, "{address}");
        }
    }

    #[test]
    fn the_systems_proxy_is_spoken_to_without_tls_and_keeps_its_exceptions() {
        let settings = Matcher::builder().https("https://proxy:8080").no("b.test").build_lossy();
        let check = |url: &str| of_system(&settings, &url.parse().unwrap()).map(String::from);
        assert_eq!(check("https://a.test/").unwrap(), "http://proxy:8080/");
        assert_eq!([check("https://b.test/"), check("http://a.test/")], [None, None]);
    }
}
