//! Chooses the proxy for an address. `ureq`'s own choice ignores the scheme, skips a malformed
//! variable in silence, and does not let `example.org` in `no_proxy` cover its subdomains.

use std::net::IpAddr;

use ureq::Proxy;
use ureq::http::Uri;

use super::{host, is_https};
use crate::network::Variable;
use crate::{Network, NetworkError};

pub(super) fn choose(network: &Network, uri: &Uri) -> Result<Option<Proxy>, NetworkError> {
    let host = host(uri);
    if is_loopback(host) || network.no_proxy.as_ref().is_some_and(|it| is_exempt(host, &it.value)) {
        return Ok(None);
    }
    let variable = if is_https(uri) { &network.https_proxy } else { &network.http_proxy };
    let Some(Variable { name, value }) = variable else { return Ok(None) };
    // The address is not quoted, since it may hold a password.
    Proxy::new(value)
        .map(Some)
        .map_err(|_| NetworkError::Proxy(format!("`{name}` is not a valid address")))
}

/// To a proxy, a loopback address means the proxy's own machine.
fn is_loopback(host: &str) -> bool {
    host.trim_end_matches('.').eq_ignore_ascii_case("localhost")
        || host.parse().is_ok_and(|address: IpAddr| address.to_canonical().is_loopback())
}

fn is_exempt(host: &str, list: &str) -> bool {
    let host = format!(".{}", host.trim_end_matches('.').to_ascii_lowercase());
    list.split([',', ' ']).any(|item| {
        let domain = item.trim_matches(['*', '.', '[', ']']).to_ascii_lowercase();
        item == "*" || host.ends_with(&format!(".{domain}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(url: &str, variables: &[(&str, &str)]) -> Option<String> {
        let network = Network::from_variables(|name| {
            variables.iter().find(|(known, _)| *known == name).map(|(_, value)| value.to_string())
        });
        choose(&network, &url.parse().unwrap()).unwrap().map(|proxy| proxy.host().to_owned())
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
            assert!(is_exempt("a.b.test", list), "{list}");
        }
        for list in ["", ",", "est", "a.b", "ab.test"] {
            assert!(!is_exempt("a.b.test", list), "{list}");
        }
    }
}
